"""What a network finds in one picture, and the merging of what several find."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from baselines.task import Row
from sensors.arrays import Array
from sensors.calibration import Pinhole

_LEAST_REACH_PX = 5


class Detections(NamedTuple):
    """Each array has a row for each detection."""

    category: Array
    score: Array
    xyxy: Array
    camera_from_object: Array
    size_m: Array

    def take(self, chosen: Array) -> "Detections":
        return Detections(*(values[chosen] for values in self))

    def seen_from(self, shift_m: Array, grid: Pinhole) -> "Detections":
        """For a camera that faces the same way, and in whose frame this one is at `shift_m`."""
        poses = self.camera_from_object.copy()
        poses[:, :3, 3] += shift_m
        parallax = grid.project(poses[:, :3, 3]) - grid.project(self.camera_from_object[:, :3, 3])
        return self._replace(xyxy=self.xyxy + np.tile(parallax, 2), camera_from_object=poses)

    def leaders(self) -> Array:
        """For each detection, the most confident one that is taken for the same object; that may be itself."""
        middle = (self.xyxy[:, :2] + self.xyxy[:, 2:]) / 2
        reach = np.maximum((self.xyxy[:, 2:] - self.xyxy[:, :2]) / 2, _LEAST_REACH_PX)
        same = (np.abs(middle[:, None] - middle) <= reach[:, None]).all(2) & (self.category[:, None] == self.category)
        # A small drone may fly in front of a large one.
        same &= reach.max(1)[:, None] < 3 * reach.max(1)
        leaders = np.full(len(middle), -1)
        for index in np.argsort(-self.score, kind="stable"):
            if leaders[index] < 0:
                leaders[same[index] & (leaders < 0)] = index
        return leaders

    def distinct(self) -> "Detections":
        return self.take(self.leaders() == np.arange(len(self.score)))

    def rows(self, categories: Sequence[str], grid: Pinhole, posed: bool = True) -> list[Row]:
        rows = []
        boxes = self.xyxy.clip(0, (grid.width, grid.height) * 2)
        for index, (left, top, right, bottom) in enumerate(boxes.tolist()):
            bbox = [round(value, 2) for value in (left, top, right - left, bottom - top)]
            row = {
                "bbox": bbox,
                "score": round(float(self.score[index]), 4),
                "category": categories[self.category[index]],
            }
            if posed:
                row["camera_from_object"] = self.camera_from_object[index].round(5).tolist()
                row["size_m"] = self.size_m[index].round(5).tolist()
            if min(bbox[2:]) > 0:
                rows.append(row)
        return rows


def fuse_scores(found: Sequence[Detections], weights: Sequence[float]) -> Detections:
    """UAV-MM3D's equation 10: an object's score is the weighted mean over detectors; the surest gives the rest."""
    joined = Detections(*map(np.concatenate, zip(*found, strict=True)))
    detector = np.repeat(np.arange(len(found)), [len(own.score) for own in found])
    leaders, scores = joined.leaders(), np.zeros((len(detector), len(found)))
    np.maximum.at(scores, (leaders, detector), joined.score)
    return joined._replace(score=scores @ weights / sum(weights)).take(np.unique(leaders))
