"""The camera's motion, from its pictures: how the ground moves from each to the next."""

from collections.abc import Sequence
from itertools import pairwise

import cv2
import numpy as np

from baselines.grounding.spotting import Spotted
from sensors.arrays import Array

_CORNERS, _LEAST_CORNERS, _SLACK_PX, _ROADSIDE_M, _SURE = 300, 12, 1.0, 8, 0.3


def carried(homography: Array, points: Array) -> Array:
    """Points (..., 2), by one homography or by one each."""
    moved = (homography[..., :2] @ points[..., None])[..., 0] + homography[..., 2]
    return moved[..., :2] / moved[..., 2:]


def ground_steps(pictures: Array, spots: Sequence[Spotted]) -> Array:
    """Homographies (frames, 3, 3) to each picture from the one before it. The first is the identity."""
    greys, steps = (cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY) for picture in pictures), [np.eye(3)]
    for (before, after), found in zip(pairwise(greys), spots, strict=False):
        corners = _ground_corners(before, found.take(found.score >= _SURE))
        tries = [_fitted(before, after, corners, steps[-1])]
        if tries[0][0] < len(corners) / 2:
            tries.append(_fitted(before, after, corners, np.eye(3)))
        steps.append(max(tries, key=lambda tried: tried[0])[1])
    return np.array(steps)


def _ground_corners(grey: Array, spots: Spotted) -> Array:
    """Beside the vehicles, as there the ground is; roofs move otherwise. Not on them, as they may move too."""
    beside = np.zeros_like(grey)
    for margin_m, value in ((_ROADSIDE_M, 1), (0.5, 0)):
        reach = spots.box_px / 2 + margin_m * spots.px_per_m[:, None]
        for corners in np.stack([spots.middle - reach, spots.middle + reach], 1).astype(int).tolist():
            cv2.rectangle(beside, *corners, value, cv2.FILLED)
    for mask in (beside, None):
        corners = cv2.goodFeaturesToTrack(grey, _CORNERS, 0.003, 6, mask=mask)
        if corners is not None and len(corners) >= 3 * _LEAST_CORNERS:
            break
    return np.zeros((0, 2), np.float32) if corners is None else corners[:, 0]


def _fitted(before: Array, after: Array, corners: Array, guess: Array) -> tuple[int, Array]:
    """How many corners agree, and on what. The guess is undone first, as optical flow bears little turning."""
    if len(corners) < _LEAST_CORNERS:
        return 0, guess
    to_index = np.array([[1, 0, -0.5], [0, 1, -0.5], [0, 0, 1]])  # OpenCV has whole numbers at pixels' centres
    guessed = to_index @ guess @ np.linalg.inv(to_index)
    undone = cv2.warpPerspective(after, guessed, after.shape[::-1], flags=cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR)
    moved, followed, _ = cv2.calcOpticalFlowPyrLK(before, undone, corners, None, winSize=(15, 15), maxLevel=3)
    if (followed := followed[:, 0] > 0).sum() < _LEAST_CORNERS:
        return 0, guess
    rest, agreeing = cv2.findHomography(corners[followed] + 0.5, moved[followed] + 0.5, cv2.RANSAC, _SLACK_PX)
    if rest is None or agreeing.sum() < _LEAST_CORNERS or not 0.5 < np.linalg.det(step := guess @ rest) < 2:
        return 0, guess
    return int(agreeing.sum()), step / step[2, 2]
