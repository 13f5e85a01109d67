"""The air that a rig can see into from a site."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scenarios.schema import Scenario
from scenarios.sites import HeightMap, Site
from sensors import frames
from sensors.arrays import Array
from sensors.calibration import Grid, in_view

CLEARANCE_M = 1.0
_HEADINGS = 24
# Flights are centred within these shares of the lead sensor's width and height, from its top left.
_CENTRES_FROM, _CENTRES_TO = (0.25, 0.2), (0.75, 0.8)


@dataclass(frozen=True)
class Airspace:
    world_from_rig: Array
    world_from_lead: Array
    grid: Grid
    scenery: HeightMap
    keep_out: HeightMap

    @property
    def eye_m(self) -> Array:
        return self.world_from_lead[:3, 3]

    @cached_property
    def _lead_from_world(self) -> Array:
        return frames.invert(self.world_from_lead)

    def sight_lines(self, count: int, rng: np.random.Generator) -> Array:
        """Random directions well inside the view."""
        cells = rng.uniform(_CENTRES_FROM, _CENTRES_TO, (count, 2)) * (self.grid.width, self.grid.height)
        return np.stack(self.grid.ray(*cells.T), axis=-1) @ self.world_from_lead[:3, :3].T

    def free(self, points_m: Array, radius_m: float = 0.0) -> Array:
        return points_m[..., 2] - radius_m > self.keep_out.at(points_m) + CLEARANCE_M

    def seen(self, points_m: Array) -> Array:
        framed = in_view(self.grid, frames.transform(self._lead_from_world, points_m))
        return framed & self.scenery.clear_between(self.eye_m, points_m)


def open_views(scenario: Scenario, site: Site, rng: np.random.Generator) -> list[Airspace]:
    """The rig turned each way that leaves room to fly, in random order."""
    rig, keep_out = scenario.rig, site.heights.widened(3 * CLEARANCE_M)
    lead = rig.sensors[rig.lead]
    position_m, grid = np.add(site.ground_m, (0, 0, rig.height_m)), lead.grid(scenario.rate_hz)
    views, room = [], []
    for yaw_deg in (rng.permutation(_HEADINGS) + rng.random()) * 360 / _HEADINGS:
        world_from_rig = frames.pose(frames.rotation(yaw_deg, rig.pitch_deg), position_m)
        view = Airspace(world_from_rig, world_from_rig @ lead.rig_from_sensor, grid, site.heights, keep_out)
        points = view.eye_m + view.sight_lines(96, rng) * rng.uniform(*scenario.drones.path.range_m, (96, 1))
        views.append(view)
        room.append((view.free(points) & view.seen(points)).mean())
    return [view for view, share in zip(views, room, strict=True) if share >= 0.7 * max(room)]
