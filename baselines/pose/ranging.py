"""Depth from the LiDAR and radar returns that lie on a detection."""

from collections.abc import Sequence

import numpy as np

from baselines.pose.detections import Detections
from baselines.pose.scene import View
from sensors.arrays import Array

_DOUBT = 0.3  # how far off a regressed depth is taken to be, as a share of it
_RING = 2.0  # returns out to this many box widths tell scenery from a drone
_LEAST_SUPPORT = 0.1


def measured_depth_m(
    xyxy: Array, guess_m: float, span_m: float, returns: Sequence[tuple[Array, ...]], slack_px: Sequence[float]
) -> float:
    """The depth at which returns fill the box and not its surroundings; `guess_m` where there is none."""
    middle, half = (xyxy[:2] + xyxy[2:]) / 2, (xyxy[2:] - xyxy[:2]) / 2
    for (columns, rows, depth_m), slack in zip(returns, slack_px, strict=True):
        reach = half + slack
        near = np.flatnonzero(np.abs(columns - middle[0]) < _RING * reach[0])
        near = near[np.abs(rows[near] - middle[1]) < _RING * reach[1]]
        out = np.maximum(np.abs(columns[near] - middle[0]) / reach[0], np.abs(rows[near] - middle[1]) / reach[1])
        depths, inside = depth_m[near], out < 1
        if not inside.any():
            continue
        candidates = np.unique(np.quantile(depths[inside], np.linspace(0, 1, 32), method="nearest"))
        together = np.abs(depths - candidates[:, None]) < 0.3 + span_m / 2
        on, around = together @ np.where(inside, 1 - out**2 / 2, 0), together @ (~inside * 1.0)
        support = np.sqrt(on) * (on / (on + around)) ** 3 * np.exp(-0.5 * (np.log(candidates / guess_m) / _DOUBT) ** 2)
        if support.max() > _LEAST_SUPPORT:
            return float(depths[together[support.argmax()] & inside].mean())
    return guess_m


def with_measured_depth(found: Detections, view: View, sensors: Sequence[str]) -> Detections:
    """Each object slides along its line of sight; its size in the picture stays. Sensors are tried in order."""
    returns = [view.returns(sensor) for sensor in sensors]
    slack_px = [view.grid.focal_px / view.frame[sensor].grid.cells_per_rad for sensor in sensors]
    guesses_m, poses = found.camera_from_object[:, 2, 3], found.camera_from_object.copy()
    objects = zip(found.xyxy, guesses_m, found.size_m.max(1), strict=True)
    ratios = np.array([measured_depth_m(*one, returns, slack_px) for one in objects]) / guesses_m
    poses[:, :3, 3] *= ratios[:, None]
    return found._replace(camera_from_object=poses, size_m=found.size_m * ratios[:, None])
