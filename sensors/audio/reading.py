from functools import cached_property

import numpy as np

from sensors.arrays import Array
from sensors.readings import Reading

LEVEL = np.dtype([("track_id", "<u2"), ("level_db", "<f4")])
FULL_SCALE = 32767


class AudioReading(Reading):
    @cached_property
    def samples(self) -> Array:
        """(channels, N) float32, with full scale at 1: all from the tick before up to this one."""
        rows = self.rows("samples")
        return np.ascontiguousarray(rows.T, np.float32) / (FULL_SCALE if rows.dtype.kind == "i" else 1)

    @property
    def pressure_pa(self) -> Array:
        return self.samples * self.settings.full_scale_pa

    @property
    def sample_rate_hz(self) -> int:
        return self.settings.sample_rate_hz

    @property
    def microphones_m(self) -> Array:
        """(channels, 3), forward-left-up."""
        return self.settings.microphones_m

    @cached_property
    def levels_db(self) -> dict[int, float]:
        """The sound pressure level of each object alone, by track id; 0 stands for all other sound."""
        return dict(self.rows("levels").tolist())
