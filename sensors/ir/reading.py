from functools import cached_property

import cv2
import numpy as np

from sensors.arrays import Array
from sensors.readings import PictureReading

KELVIN_PER_COUNT = 0.01


class IrReading(PictureReading):
    @cached_property
    def image(self) -> Array:
        """(height, width), white hot: uint8 after automatic gain, or uint16 when radiometric."""
        return cv2.imdecode(self.rows("encoded"), cv2.IMREAD_UNCHANGED)

    @property
    def temperature_k(self) -> Array:
        """The temperature of a black body that would look the same."""
        if not self.settings.radiometric:
            raise ValueError("this camera stored grey levels; generate it with `radiometric: true`")
        return self.image * np.float32(KELVIN_PER_COUNT)
