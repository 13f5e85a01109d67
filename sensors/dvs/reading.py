from functools import cached_property

import numpy as np

from sensors.arrays import Array
from sensors.readings import CameraReading

EVENT = np.dtype([("x", "<u2"), ("y", "<u2"), ("t_ns", "<i8"), ("polarity", "i1")])


class DvsReading(CameraReading):
    @cached_property
    def events(self) -> Array:
        """All events since the tick before, in order of time. Polarity is +1 for brighter and -1 for darker."""
        return self.rows("events")

    @property
    def image(self) -> Array:
        """(height, width) int16: the sum of each pixel's polarities."""
        events, height, width = self.events, self.grid.height, self.grid.width
        pixel = events["y"].astype(int) * width + events["x"]
        return np.bincount(pixel, events["polarity"], height * width).astype(np.int16).reshape(height, width)
