"""A sensor in the town, and the geometry that it sees."""

from dataclasses import dataclass

import drjit as dr
import mitsuba as mi

from sensors import jit
from sensors.arrays import Array, Jit
from sensors.calibration import Grid


@dataclass
class Eye:
    """A sensor's grid in the world, for kernels. Cells are numbered row by row."""

    grid: Grid
    position: Jit
    axes: list[Jit]

    @classmethod
    def of(cls, grid: Grid, world_from_sensor: Array) -> "Eye":
        *axes, position = map(jit.uniform, world_from_sensor[:3].T)
        return cls(jit.uniform(grid), position, axes)

    def place(self, cell: Jit) -> Jit:
        row, column = jit.divide(cell, self.grid.width)
        return mi.Vector2u(column, row)

    def direction(self, cell: Jit, offset: Jit = (0.5, 0.5)) -> Jit:
        column, row = mi.Vector2f(self.place(cell)) + offset
        return sum(axis * part for axis, part in zip(self.axes, self.grid.ray(column, row, dr), strict=True))


def cells_of(plane: Jit) -> Jit:
    return dr.arange(mi.UInt32, dr.width(plane))
