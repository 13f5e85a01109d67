"""The flaws of real RGB and thermal pairs, laid on a frame as it is read. The shard keeps the truth."""

from typing import NamedTuple

import cv2
import numpy as np
from pydantic import Field

from annotate.objects import ObjectLabel
from scenarios.plans import seed_for
from sensors.arrays import Array
from sensors.settings import Settings, Whole
from simgen.store.clips import Frame

_LEAST_VISIBLE_FRACTION = 0.5


class Outline(NamedTuple):
    label: ObjectLabel
    corners: Array
    difficult: bool  # DOTA's word for an object that is scored neither for nor against: here, one mostly out of sight


class Flaws(Settings):
    misalign_px: Whole = Field(0, ge=0, le=100)  # the most that an RGB picture is moved, across and down
    min_contrast: float = Field(0, ge=0)  # the least `contrast_to_noise` at which a camera's object is labelled

    def shift_px(self, frame: Frame, camera: str) -> Array:
        """The same whenever the frame is read. The thermal camera is the reference, and stays."""
        if not self.misalign_px or frame[camera].settings.kind != "rgb":
            return np.zeros(2, int)
        rng = np.random.default_rng(seed_for(frame.index, frame.clip.id))
        return rng.integers(-self.misalign_px, self.misalign_px, 2, endpoint=True)

    def outlines(self, frame: Frame, camera: str) -> list[Outline]:
        """The oriented boxes that are labelled, moved with their picture."""
        reading, shift_px = frame[camera], self.shift_px(frame, camera)
        size = np.array([reading.grid.width, reading.grid.height])
        return [
            Outline(
                frame.objects[box.track_id - 1], box.oriented + shift_px, box.visible_fraction < _LEAST_VISIBLE_FRACTION
            )
            for box in reading.boxes
            if box.contrast_to_noise >= self.min_contrast
            and (np.abs(box.xyxy[:2] + box.xyxy[2:] + 2 * shift_px - size) < size).all()  # its middle stays in view
        ]


def shifted(picture: Array, shift_px: Array) -> Array:
    """Black where nothing moves in."""
    warp = np.column_stack([np.eye(2), shift_px])
    return cv2.warpAffine(picture, warp, picture.shape[1::-1], flags=cv2.INTER_NEAREST).reshape(picture.shape)
