from functools import cached_property

import numpy as np

from sensors.arrays import Array
from sensors.readings import BeamReading

DETECTION = np.dtype(
    [
        ("point_m", "<f4", 3),
        ("radial_velocity_mps", "<f4"),
        ("cross_section_dbsm", "<f4"),
        ("track_id", "<u2"),
        ("micro_doppler", "u1"),
    ]
)


class RadarReading(BeamReading):
    @cached_property
    def _detections(self) -> Array:
        return self.rows("detections")

    @property
    def points_m(self) -> Array:
        """(N, 3), forward-right-down."""
        return self._detections["point_m"].copy()

    @property
    def radial_velocity_mps(self) -> Array:
        """Positive when receding."""
        return self._detections["radial_velocity_mps"].copy()

    @property
    def cross_section_dbsm(self) -> Array:
        return self._detections["cross_section_dbsm"].copy()

    @property
    def track_id(self) -> Array:
        """0 for scenery and false alarms."""
        return self._detections["track_id"].copy()

    @property
    def micro_doppler(self) -> Array:
        """True for an echo of a rotor blade, whose velocity is not its drone's."""
        return self._detections["micro_doppler"].astype(bool)
