from dataclasses import astuple
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from sensors.arrays import Array
from sensors.calibration import Fan, cell_rays
from sensors.readings import BeamReading

RANGE_COUNTS = 32767  # the stored value of a return at the sensor's `range_m`
ACTOR_RETURN = np.dtype([("beam", "<u4"), ("track_id", "<u2")])


@lru_cache(maxsize=8)
def _rays(*fan: Any) -> Array:
    return cell_rays(Fan(*fan)).astype(np.float32)


class LidarReading(BeamReading):
    @cached_property
    def range_image_m(self) -> Array:
        """(channels, columns) from the top left; 0 where nothing came back."""
        stored = self.rows("range")
        return stored if stored.dtype.kind == "f" else stored * np.float32(self.settings.range_m / RANGE_COUNTS)

    @cached_property
    def _beams(self) -> Array:
        return np.flatnonzero(self.range_image_m > 0)

    @cached_property
    def points_m(self) -> Array:
        """(N, 3), forward-left-up."""
        return _rays(*astuple(self.grid)).take(self._beams, axis=0) * self.range_image_m.take(self._beams)[:, None]

    @cached_property
    def intensity(self) -> Array:
        """Apparent reflectance, 0 to 1."""
        return self.rows("intensity").take(self._beams) / np.float32(255)

    @cached_property
    def track_id(self) -> Array:
        """0 for scenery and weather."""
        track_id, on_actors = np.zeros(len(self._beams), np.uint16), self.rows("actor_returns")
        track_id[np.searchsorted(self._beams, on_actors["beam"])] = on_actors["track_id"]
        return track_id
