"""What a clip shows, and what its expressions are about."""

from collections.abc import Sequence

import numpy as np

from baselines.pose.inputs import picture_of
from baselines.splits import cameras_of
from scenarios.errors import InputError
from sensors.arrays import Array
from simgen.store.clips import Clip


def with_expressions(clips: Sequence[Clip]) -> list[Clip]:
    if not (described := [clip for clip in clips if clip.expressions]):
        raise InputError("these clips have no expressions; generate more-uav, or a scenario with expressions.count")
    return described


def pictures_of(clip: Clip, indices: Sequence[int] | Array) -> Array:
    """(frames, height, width, 3), from the camera that expressions refer to."""
    camera = cameras_of(clip)[0]
    return np.stack([picture_of(clip[int(index)][camera]).take([0, 1, 2], axis=2, mode="wrap") for index in indices])


def true_boxes(clip: Clip) -> Array:
    """(objects, frames, 4) as x1, y1, x2, y2, and all 0 where an object is absent."""
    return clip.stacked(f"sensors/{cameras_of(clip)[0]}/boxes")["xyxy"].swapaxes(0, 1).astype(float)


def target_boxes(clip: Clip) -> Array:
    """The same, for the target of each expression."""
    return true_boxes(clip)[[expression.track_id - 1 for expression in clip.expressions]]


def has_area(xyxy: Array) -> Array:
    return (xyxy[..., 2] > xyxy[..., 0]) & (xyxy[..., 3] > xyxy[..., 1])
