"""The scores of detection and pose. docs/baselines.md defines each."""

from collections.abc import Sequence
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import AfterValidator, NonNegativeFloat

from baselines.pose.matching import average_precision, match, overlap, pairs_in_frames
from baselines.splits import one_camera
from baselines.task import Prediction, Scores, Task
from scenarios.airframes import CATEGORIES
from scenarios.errors import InputError
from sensors import frames as transforms
from sensors.arrays import Array
from sensors.calibration import Pinhole
from sensors.settings import AnyCase
from simgen.store.dataset import Frame

OVERLAPS_2D, DISTANCES_3D_M = np.arange(1, 10) / 10, np.array([1, 2, 4, 6])
OVERLAPS_COCO = np.linspace(0.5, 0.95, 10)
FALSE_ALARMS_PER_FRAME = 0.1
_CAPS = {"position_error_m": 8, "rotation_error_deg": 30, "size_error_m": 1}
_Four = tuple[float, float, float, float]


def _rigid(matrix: tuple[_Four, ...]) -> tuple[_Four, ...]:
    axes = np.array(matrix)[:3, :3]
    if matrix[3] != (0, 0, 0, 1) or np.abs(axes @ axes.T - np.eye(3)).max() > 0.02 or np.linalg.det(axes) < 0:
        raise ValueError("must be a rotation and a translation, row by row, with a last row of 0, 0, 0, 1")
    return matrix


class Detection(Prediction):
    bbox: tuple[float, float, NonNegativeFloat, NonNegativeFloat]
    score: float
    category: Annotated[str, AnyCase] = "drone"
    sensor: str | None = None  # the rig's first camera


class Pose(Detection):
    camera_from_object: Annotated[tuple[_Four, _Four, _Four, _Four], AfterValidator(_rigid)]
    size_m: tuple[NonNegativeFloat, NonNegativeFloat, NonNegativeFloat]


class Objects(NamedTuple):
    """True or predicted. Each array has a row for each."""

    frame: Array
    xyxy: Array
    poses: Array
    size_m: Array


def _objects(frame: list[int], xyxy: list[Any], poses: list[Any], size_m: list[Any]) -> Objects:
    return Objects(
        np.array(frame, int), np.reshape(xyxy, (-1, 4)), np.reshape(poses, (-1, 4, 4)), np.reshape(size_m, (-1, 3))
    )


class Comparison:
    """Predicted drones, the surest first, matched with those that the camera sees at least in part."""

    def __init__(self, frames: Sequence[Frame], predictions: Sequence[Any], posed: bool) -> None:
        camera, self.frames = one_camera(frames[0].clip, (p.sensor for p in predictions)), len(frames)
        self.weathers = np.array([frame.clip.weather for frame in frames])
        seen = [
            (number, box, frame.objects[box.track_id - 1])
            for number, frame in enumerate(frames)
            for box in frame[camera].boxes
            if frame.objects[box.track_id - 1].category == "drone"
        ]
        self.labels = [label for _, _, label in seen]
        self.truth = _objects(
            [number for number, _, _ in seen],
            [box.xyxy for _, box, _ in seen],
            [box.camera_from_object for _, box, _ in seen],
            [label.size_m for label in self.labels],
        )
        drones = sorted((p for p in predictions if p.category == "drone"), key=lambda p: -p.score)
        if predictions and not {p.category for p in predictions} & set(CATEGORIES):
            raise InputError(f"no prediction has the category drone; the first has {predictions[0].category!r}")
        numbers = {(frame.clip.id, frame.index): number for number, frame in enumerate(frames)}
        self.scores = np.array([p.score for p in drones])
        self.found = _objects(
            [numbers[p.clip, p.frame] for p in drones],
            [(*p.bbox[:2], p.bbox[0] + p.bbox[2], p.bbox[1] + p.bbox[3]) for p in drones],
            [p.camera_from_object for p in drones if posed],
            [p.size_m for p in drones if posed],
        )
        self._pairs = pairs_in_frames(self.found.frame, self.truth.frame)
        coco = self._by_overlap(self.found.xyxy, self.truth.xyxy, [0.1, *OVERLAPS_COCO])
        self.loosely = coco[0]
        self.matches: dict[str, Array] = {}
        self.errors: dict[str, Array] = {}
        if posed:
            self._compare_poses([frame[camera].grid for frame in frames])
        self.matches |= {"coco_ap": coco[1:], "coco_ap_50": coco[1:2]}

    def _by_overlap(self, found: Array, truth: Array, thresholds: Any) -> Array:
        fit = overlap(found[self._pairs[0]], truth[self._pairs[1]])
        return match(self._pairs, fit, np.lexsort((-fit, self._pairs[0])), thresholds, len(found))

    def _compare_poses(self, grids: Sequence[Pinhole]) -> None:
        def rectangles(objects: Objects) -> Array:
            corners_m = transforms.transform(objects.poses, transforms.box_corners(objects.size_m))
            # Each clip may have a lens of its own.
            corners = np.reshape(
                [grids[n].project(own) for n, own in zip(objects.frame, corners_m, strict=True)], (-1, 8, 2)
            )
            return np.hstack([corners.min(1), corners.max(1)])

        found, truth = self.found, self.truth
        apart_m = np.linalg.norm(found.poses[self._pairs[0], :3, 3] - truth.poses[self._pairs[1], :3, 3], axis=1)
        nearest_first = np.argsort(apart_m, kind="stable")
        self.matches["ap_2d"] = self._by_overlap(rectangles(found), rectangles(truth), OVERLAPS_2D)
        self.matches["ap_3d"] = match(self._pairs, -apart_m, nearest_first, -DISTANCES_3D_M, len(found.frame))
        paired = self.matches["ap_2d"][0] >= 0
        self.paired = self.matches["ap_2d"][0][paired]
        ours, theirs = found.poses[paired], truth.poses[self.paired]
        cosines = ((ours[:, :3, :3] * theirs[:, :3, :3]).sum((1, 2)) - 1) / 2
        self.errors = {
            "position_error_m": np.linalg.norm(ours[:, :3, 3] - theirs[:, :3, 3], axis=1),
            "rotation_error_deg": np.degrees(np.arccos(cosines.clip(-1, 1))),
            "size_error_m": np.abs(found.size_m[paired] - truth.size_m[self.paired]).mean(1),
        }

    def summary(self, drones: Array, frames: Array) -> Scores:
        """Of some drones, in some frames. A prediction that found another drone is neither right nor wrong."""
        count, in_frames = int(drones.sum()), frames[self.found.frame]
        wanted = np.append(drones, True)  # -1, a false alarm, counts in every group
        precisions = {
            name: _mean([average_precision(row[in_frames & wanted[row]] >= 0, count) for row in rows if count])
            for name, rows in self.matches.items()
        }
        errors = {name: _mean(values[drones[self.paired]]) for name, values in self.errors.items()}
        coco = {name: precisions.pop(name) for name in ("coco_ap", "coco_ap_50")}
        return {"drones": count} | precisions | errors | coco

    def chance_by_range(self) -> Scores:
        """At the lowest score that keeps within the rate of false alarms."""
        false_scores = self.scores[self.loosely < 0]
        allowed = int(FALSE_ALARMS_PER_FRAME * self.frames)
        floor = false_scores[allowed] if len(false_scores) > allowed else -np.inf
        detected = np.isin(np.arange(len(self.labels)), self.loosely[self.scores > floor])
        range_m = np.array([label.distance_m for label in self.labels])
        step = next((step for step in (5, 10, 20, 50, 100) if range_m.max(initial=0) < 10 * step), 200)
        bins = (range_m // step).astype(int)
        return {
            f"{number * step}-{(number + 1) * step}": {
                "drones": int((bins == number).sum()),
                "detected": _mean(100 * detected[bins == number]),
            }
            for number in np.unique(bins).tolist()
        }


def _mean(values: Any) -> float | None:
    return float(np.mean(values)) if len(values) else None


def _score(frames: Sequence[Frame], predictions: Sequence[Detection], posed: bool) -> Scores:
    compared = Comparison(frames, predictions, posed)
    all_frames, labels = np.ones(len(frames), bool), compared.labels
    scores = compared.summary(np.ones(len(labels), bool), all_frames)
    if posed:
        turned = compared.errors["rotation_error_deg"]
        scores["folded_rotation_error_deg"] = _mean(np.minimum(turned, 180 - turned))
        accuracies = [_mean(100 * (1 - compared.errors[name] / cap).clip(0)) or 0 for name, cap in _CAPS.items()]
        scores["ads"] = _mean([scores["ap_2d"], scores["ap_3d"], *accuracies]) if labels else None
    groups = {
        "by_difficulty": np.array([label.difficulty for label in labels]),
        "by_weather": compared.weathers[compared.truth.frame],
        "by_airframe": np.array([label.model for label in labels]),
    }
    for title, names in groups.items():
        scores[title] = {
            name: compared.summary(names == name, compared.weathers == name if title == "by_weather" else all_frames)
            for name in np.unique(names).tolist()
        }
    return scores | {"false_alarms_per_frame": FALSE_ALARMS_PER_FRAME, "by_range_m": compared.chance_by_range()}


DETECTION = Task(Detection, lambda frames, predictions: _score(frames, predictions, posed=False))
POSE = Task(Pose, lambda frames, predictions: _score(frames, predictions, posed=True))
