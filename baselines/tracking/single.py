"""What the single-object trackers share, and `mil`, their floor."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Annotated, Any, ClassVar

import cv2
import numpy as np

from baselines.baseline import Baseline, Facts
from baselines.pose.inputs import picture_of
from baselines.recipe import Recipe
from baselines.splits import cameras_of
from baselines.task import Row
from baselines.tracking import drawing
from baselines.tracking.single_metrics import SOT
from baselines.tracking.truth import bbox_of, drones_of
from scenarios.errors import InputError
from sensors.arrays import Array
from sensors.settings import AnyCase
from simgen.store.clips import Clip, Frame

Box = tuple[Array, Array]  # middle and size
_LEAST_MIL_PX = 12  # OpenCV's search for features never ends in a box of a few pixels


class SingleRecipe(Recipe):
    sensor: Annotated[str, AnyCase] | None = None  # the rig's first camera


def chosen_camera(clip: Clip, name: str | None) -> str:
    cameras = cameras_of(clip)
    if not cameras or name not in (None, *cameras):
        raise InputError(
            f"this model reads {name or 'a camera'}, and the dataset's cameras are {', '.join(cameras) or 'none'}; "
            "generate a dataset with it, or train with --set sensor=NAME"
        )
    return name or cameras[0]


def colour_picture(frame: Frame, camera: str) -> Array:
    picture = picture_of(frame[camera])
    return picture if picture.shape[2] == 3 else np.ascontiguousarray(picture.take([0, 1, 2], axis=2, mode="wrap"))


def box_of(xyxy: Array) -> Box:
    return (xyxy[:2] + xyxy[2:]) / 2, xyxy[2:] - xyxy[:2]


class SingleTracker(Baseline):
    """It is given each drone's first box and no other label. A clip's drones share its decoding, and nothing else."""

    task = SOT
    recipe_kind: ClassVar[type[Recipe]] = SingleRecipe

    def begin(self, picture: Array, box: Box) -> Any:
        """What is kept about one target."""
        raise NotImplementedError

    def follow(self, picture: Array, targets: Sequence[Any]) -> Sequence[Box | None]:
        raise NotImplementedError

    @classmethod
    def survey(cls, recipe: SingleRecipe, clips: Sequence[Clip]) -> Facts:
        return {"camera": chosen_camera(clips[0], recipe.sensor)}

    def check(self, clips: Sequence[Clip]) -> None:
        chosen_camera(clips[0], self.facts["camera"])

    def predict(self, frames: Iterable[Frame]) -> Iterator[Row]:
        camera = self.facts["camera"]
        for clip, own in groupby(frames, lambda frame: frame.clip):
            drones, targets = drones_of(clip, camera), dict[int, Any]()
            for frame in own:
                picture = colour_picture(frame, camera)
                boxes = dict(zip(targets, self.follow(picture, list(targets.values())), strict=True)) if targets else {}
                for track_id, xyxy in zip(drones.track_ids, drones.xyxy[frame.index], strict=True):
                    if track_id not in targets and xyxy.any():
                        targets[track_id], boxes[track_id] = self.begin(picture, box_of(xyxy)), box_of(xyxy)
                for track_id, box in boxes.items():
                    bbox = bbox_of(*box, picture.shape[1::-1]) if box else None
                    yield {"clip": clip.id, "frame": frame.index, "sensor": camera, "track_id": track_id, "bbox": bbox}

    def draw(self, frames: Sequence[Frame], rows: Sequence[Row]) -> Array:
        return drawing.trails(frames, rows, self.facts["camera"])


class Mil(SingleTracker):
    """OpenCV's TrackerMIL, the one that needs no file of weights. It keeps the first box's size."""

    descends = False
    presets: ClassVar[dict[str, dict[str, Any]]] = {"cpu": {"val_frames": 60}, "paper": {}}

    def begin(self, picture: Array, box: Box) -> Any:
        (middle, size), grey = box, self._grey(picture)
        patch = np.maximum(size, _LEAST_MIL_PX).astype(int)
        corner = (middle - patch / 2).astype(int) + _LEAST_MIL_PX
        tracker = cv2.TrackerMIL.create()
        tracker.init(grey, (*corner.tolist(), *patch.tolist()))
        return tracker, middle - corner, size

    def follow(self, picture: Array, targets: Sequence[Any]) -> list[Box | None]:
        grey, boxes = self._grey(picture), list[Box | None]()
        for tracker, offset, size in targets:
            found, patch = tracker.update(grey)
            boxes.append((patch[:2] + offset, size) if found else None)
        return boxes

    @staticmethod
    def _grey(picture: Array) -> Array:
        """With a margin, as the tracker refuses a box that touches the edge."""
        return np.pad(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), _LEAST_MIL_PX, "edge")
