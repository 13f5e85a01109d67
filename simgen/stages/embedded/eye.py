"""A sensor in the town, and the geometry that it sees."""

from dataclasses import dataclass

import drjit as dr
import mitsuba as mi

from sensors import jit
from sensors.arrays import Array, Jit
from sensors.calibration import Grid
from sensors.surfaces import Surface
from simgen.stages.embedded.patterns import Season, look_of
from simgen.stages.embedded.scenery import Scenery


@dataclass
class Eye:
    """A sensor's grid in the world, for kernels."""

    grid: Grid
    position: Jit
    axes: list[Jit]
    cells: int

    @classmethod
    def of(cls, grid: Grid, world_from_sensor: Array) -> "Eye":
        *axes, position = map(jit.uniform, world_from_sensor[:3].T)
        return cls(jit.uniform(grid), position, axes, grid.width * grid.height)

    def place(self) -> Jit:
        """The column and row of every cell."""
        row, column = jit.divide(dr.arange(mi.UInt32, self.cells), self.grid.width)
        return mi.Vector2u(column, row)

    def direction(self, offset: Jit = (0.5, 0.5)) -> Jit:
        column, row = mi.Vector2f(self.place()) + offset
        return sum(axis * part for axis, part in zip(self.axes, self.grid.ray(column, row, dr), strict=True))


@dataclass
class Geometry:
    """What the ray through each cell's centre meets."""

    range_m: Jit
    surface: Jit
    normal: Jit
    cos_incidence: Jit


def trace_geometry(scenery: Scenery, eye: Eye, season: Season) -> Geometry:
    direction = eye.direction()
    met = scenery.cast(eye.position, direction)
    hit = scenery.describe(met, eye.position, direction)
    surface = dr.select(met.is_valid(), look_of(hit, direction, mi.Float(0), season).surface, int(Surface.SKY))
    geometry = Geometry(hit.range_m, surface, hit.normal, -dr.dot(hit.normal, direction))
    dr.eval(geometry)
    return geometry
