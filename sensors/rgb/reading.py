from functools import cached_property

import cv2

from sensors.arrays import Array
from sensors.readings import PictureReading


class RgbReading(PictureReading):
    @cached_property
    def image(self) -> Array:
        """(height, width, 3) uint8: red, green, blue."""
        return cv2.imdecode(self.rows("encoded"), cv2.IMREAD_COLOR_RGB)

    @property
    def exposure_s(self) -> float:
        return float(self.rows("exposure_s")[0])
