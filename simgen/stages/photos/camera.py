"""The RGB camera before a photograph, which has been exposed and focused already."""

from dataclasses import dataclass
from functools import cache
from typing import cast

import mitsuba as mi
import numpy as np

from sensors.arrays import Array
from sensors.rgb.model import MID_GREY, Exposure, RgbModel, expose, tone
from sensors.view import Capture, Plate, View


@dataclass(frozen=True)
class PhotoPlate(Plate):
    nits_per_unit: float = 1.0  # of the tone curve's input
    blur_px: float = 0.0


@cache
def untone() -> Array:
    """For each 8-bit level, the input that the tone curve turns into it."""
    inputs = np.linspace(0, 2, 4096, dtype=np.float32) ** 2
    levels, first = np.unique(tone(mi.Float(inputs)).numpy(), return_index=True)
    return np.interp(np.arange(256) / 255, levels, inputs[first]).astype(np.float32)


class PhotoCamera(RgbModel):
    """It gives the photograph back as it was, and the actors no sharper than that."""

    def capture(self, view: View) -> Capture:
        blur_px = cast(PhotoPlate, view.plate).blur_px
        if blur_px > self.settings.blur_px and not self.ideal:
            self.settings = self.settings.model_copy(update={"blur_px": blur_px})
        return super().capture(view)

    def _meter(self, planes: tuple[Array, ...], view: View) -> Exposure:
        return expose(MID_GREY * cast(PhotoPlate, view.plate).nits_per_unit, self.settings)
