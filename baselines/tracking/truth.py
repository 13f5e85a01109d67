"""Where the drones of a clip truly are."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from baselines.splits import by_clip
from sensors.arrays import Array
from simgen.store.clips import Clip, Frame


class Drones(NamedTuple):
    """Arrays are (frames, drones, ...)."""

    track_ids: list[int]
    xyxy: Array  # all 0 where the camera sees nothing of it
    position_m: Array  # in the world

    @property
    def present(self) -> Array:
        return self.xyxy[..., 2] > 0


class Target(NamedTuple):
    """One drone, from the first frame that shows it: a sequence of the `got10k` export."""

    clip: Clip
    camera: str
    track_id: int
    indices: Sequence[int]
    xyxy: Array

    @property
    def name(self) -> str:
        return f"{self.clip.id}-{self.camera}-{self.track_id}"


def drones_of(clip: Clip, camera: str, indices: Sequence[int] | slice = slice(None)) -> Drones:
    columns = [column for column, track in enumerate(clip.tracks) if track["category"] == "drone"]
    boxes, objects = (clip.stacked(table)[indices][:, columns] for table in (f"sensors/{camera}/boxes", "objects"))
    return Drones(
        objects["track_id"][0].tolist(), boxes["xyxy"].astype(float), objects["world_from_object"][..., :3, 3]
    )


def targets_in(frames: Iterable[Frame], camera: str) -> Iterator[Target]:
    for clip, indices in by_clip(frames):
        drones = drones_of(clip, camera, indices)
        for track_id, xyxy, present in zip(drones.track_ids, drones.xyxy.swapaxes(0, 1), drones.present.T, strict=True):
            if present[:-1].any():
                start = int(present.argmax())
                yield Target(clip, camera, track_id, indices[start:], xyxy[start:])


def corners(xywh: Sequence[Sequence[float]] | Array) -> Array:
    boxes = np.reshape(np.asarray(xywh, float), (-1, 4))
    return np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]])


def bbox_of(middle: Array, size: Array, picture_size: Sequence[int]) -> list[float] | None:
    """The part of a box that is in the picture, as a prediction gives it."""
    low, high = (np.clip(middle + side * size, 0, picture_size).round(2) for side in (-0.5, 0.5))
    return [*low.tolist(), *(high - low).round(2).tolist()] if (high > low).all() else None
