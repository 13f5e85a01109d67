"""A sensor's own motion round one tick."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from sensors import frames
from sensors.arrays import Array

_STEP_S = 1e-3
_STILL = 1e-9  # poses that differ by less are one


def same_pose(first: Array, second: Array) -> bool:
    return bool(np.abs(first - second).max() < _STILL)


class Ego:
    """Vectors are in the sensor's frame at the tick."""

    def __init__(self, pose_at: Callable[[float], Array]) -> None:
        """`pose_at` gives `world_from_sensor`, for a time that is counted from the tick."""
        self.pose_at, self.pose = pose_at, pose_at(0.0)

    def poses(self, offsets_s: Array) -> Array:
        return np.array([self.pose_at(offset_s) if offset_s else self.pose for offset_s in offsets_s.tolist()])

    @cached_property
    def rate(self) -> Array:
        """The spin as a matrix (3, 3), and the velocity in a fourth column."""
        before, after = self.pose_at(-_STEP_S), self.pose_at(_STEP_S)
        if same_pose(before, after):
            return np.zeros((3, 4))
        return (frames.invert(self.pose) @ (after - before))[:3] / (2 * _STEP_S)

    @property
    def moves(self) -> bool:
        return bool(self.rate.any())

    @property
    def velocity_mps(self) -> Array:
        return self.rate[:, 3]

    def flow_mps(self, points_m: Array) -> Array:
        """How things that stand still at these points seem to move."""
        return -points_m @ self.rate[:, :3].T - self.velocity_mps
