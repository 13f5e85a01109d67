"""The air that a rig can see into from a site."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scenarios.sites import HeightMap
from sensors import frames
from sensors.arrays import Array
from sensors.calibration import Grid, in_view

CLEARANCE_M = 1.0
# Flights are centred within these shares of the lead sensor's width and height, from its top left.
_CENTRES_FROM, _CENTRES_TO = (0.25, 0.2), (0.75, 0.8)
_ELEVATIONS_RAD = (0.1, 0.9)  # and at these angles, all round a rig that has no field of view


@dataclass(frozen=True)
class Airspace:
    world_from_rig: Array
    world_from_lead: Array
    grid: Grid | None  # without one, everything is in view
    scenery: HeightMap
    keep_out: HeightMap
    ground_m: float  # its height under the rig

    @property
    def eye_m(self) -> Array:
        return self.world_from_lead[:3, 3]

    @cached_property
    def _lead_from_world(self) -> Array:
        return frames.invert(self.world_from_lead)

    @cached_property
    def world_from_level(self) -> Array:
        """The rig's frame without its pitch."""
        left = self.world_from_rig[:3, 1]  # which even a pitch of 90 degrees leaves level
        return frames.pose(np.column_stack([(left[1], -left[0], 0), left, (0, 0, 1)]), self.world_from_rig[:3, 3])

    @property
    def half_angles_rad(self) -> tuple[float, float]:
        return self.grid.half_angles_rad if self.grid else (np.pi, np.pi / 2)

    def sight_lines(self, count: int, rng: np.random.Generator, to_edges: bool = False) -> Array:
        """Random directions well inside the view, or all over it."""
        if self.grid is None:
            azimuth, elevation = rng.uniform(0, 2 * np.pi, count), rng.uniform(*_ELEVATIONS_RAD, count)
            return frames.unit(np.column_stack([np.cos(azimuth), np.sin(azimuth), np.tan(elevation)]))
        least, most = ((0.05, 0.05), (0.95, 0.95)) if to_edges else (_CENTRES_FROM, _CENTRES_TO)
        cells = rng.uniform(least, most, (count, 2)) * (self.grid.width, self.grid.height)
        return np.stack(self.grid.ray(*cells.T), axis=-1) @ self.world_from_lead[:3, :3].T

    def points_in_view(self, count: int, range_m: tuple[float, float], rng: np.random.Generator) -> Array:
        return self.eye_m + self.sight_lines(count, rng) * rng.uniform(*range_m, (count, 1))

    def free(self, points_m: Array, radius_m: float = 0.0) -> Array:
        return points_m[..., 2] - radius_m > self.keep_out.at(points_m) + CLEARANCE_M

    def seen(self, points_m: Array) -> Array:
        if self.grid is None:
            return np.ones(points_m.shape[:-1], bool)
        framed = in_view(self.grid, frames.transform(self._lead_from_world, points_m))
        return framed & self.scenery.clear_between(self.eye_m, points_m)

    def open_share(self, level_m: Array) -> float:
        """Of points in the level frame, those that are in free air and not behind scenery, whether framed or not."""
        points_m = frames.transform(self.world_from_level, level_m)
        return float((self.free(points_m) & self.scenery.clear_between(self.eye_m, points_m)).mean())
