"""Terrain out to the horizon, with its fields and woods."""

from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np

from sensors.arrays import Array
from simgen.meshes import quads, sheets
from simgen.stages.embedded.materials import FIELDS, WATER
from simgen.stages.embedded.towns.town import Town

FIELD_M = (120.0, 90.0)
EDGE_M = 7000.0
Relief = Callable[[Array, Array], Array]


def field_coordinates(x: Any, y: Any, xp: ModuleType = np) -> tuple[Any, Any]:
    """Fields are the unit squares of this bent grid. The shader and the hedges both follow it."""
    return (x + 22 * xp.sin(y / 140)) / FIELD_M[0], (y + 16 * xp.sin(x / 110)) / FIELD_M[1]


def from_field_coordinates(u: Array | float, v: Array | float) -> Array:
    target = np.stack(np.broadcast_arrays(u, v), axis=-1)
    points = target * FIELD_M
    for _ in range(8):
        points = points + (target - np.stack(field_coordinates(points[..., 0], points[..., 1]), axis=-1)) * FIELD_M
    return points


def swell(rng: np.random.Generator, wavelength_m: float, octaves: int = 3) -> Relief:
    """Smooth random relief, about -1 to 1."""
    scales = 2.0 ** -np.arange(octaves).repeat(4)
    angle, phase = rng.uniform(0, 2 * np.pi, (2, len(scales)))
    waves = 2 * np.pi / (wavelength_m * scales * rng.uniform(0.7, 1.4, len(scales))) * [np.cos(angle), np.sin(angle)]
    return lambda x, y: np.sin(np.stack([x, y], axis=-1) @ waves + phase) @ scales / 3


def ramp(value: Array, low: float, high: float) -> Array:
    share = np.clip((value - low) / (high - low), 0, 1)
    return share * share * (3 - 2 * share)


def hills(rng: np.random.Generator, from_m: float, height_m: float) -> Relief:
    """Level ground out to `from_m`, then hills that grow toward a range on the horizon."""
    near, far = swell(rng, 1100), swell(rng, 4200, 4)

    def relief(x: Array, y: Array) -> Array:
        out_m = np.maximum(np.abs(x), np.abs(y))
        foothills = height_m * ramp(out_m, from_m, from_m + 700) * np.maximum(0.7 + 0.6 * near(x, y), 0.05)
        return foothills + 4.5 * height_m * ramp(out_m, 1800, 5000) * np.maximum(0.9 + 0.7 * far(x, y), 0.15) - 0.06

    return relief


class Land:
    """A height field on lines that crowd round the town. `extra_x` and `extra_y` add lines, for shores."""

    def __init__(
        self,
        town: Town,
        relief: Relief,
        step_m: float,
        extra_x: tuple[float, ...] = (),
        extra_y: tuple[float, ...] = (),
    ) -> None:
        self.town = town
        outward = np.r_[np.arange(step_m, 480, step_m), np.geomspace(490, EDGE_M, 50)]
        self.x, self.y = (np.unique(np.r_[-outward, 0, outward, extra]) for extra in (extra_x, extra_y))
        x, y = np.meshgrid(self.x, self.y, indexing="ij")
        self.z = relief(x, y)
        town.fixed.add(FIELDS, sheets(np.stack([x, y, self.z], axis=-1)))

    def on_ground(self, points_m: Array) -> Array:
        """Points (..., 2) with the height of the mesh's own triangles."""
        x, y = points_m[..., 0], points_m[..., 1]
        u, v = np.interp(x, self.x, np.arange(len(self.x))), np.interp(y, self.y, np.arange(len(self.y)))
        i, j = u.astype(int), v.astype(int)
        u, v = u - i, v - j
        corner = np.where(u > v, self.z[i + 1, j], self.z[i, j + 1])
        z = self.z[i, j] * (1 - np.maximum(u, v)) + corner * np.abs(u - v) + self.z[i + 1, j + 1] * np.minimum(u, v)
        return np.stack([x, y, z], axis=-1)

    def flood(self, level_m: float) -> None:
        self.town.fixed.add(
            WATER, quads([(x * EDGE_M, y * EDGE_M, level_m) for x, y in ((-1, -1), (1, -1), (1, 1), (-1, 1))])
        )

    def scatter(self, count: int, from_m: float, to_m: float, lowest_m: float = -0.2) -> Array:
        """Dry places outside the square of half-width `from_m`, closer together near the town."""
        rng = self.town.rng
        angle, out_m = rng.uniform(0, 2 * np.pi, count), from_m * (to_m / from_m) ** rng.random(count) ** 1.3
        way = np.column_stack([np.cos(angle), np.sin(angle)])
        points = self.on_ground(way / np.abs(way).max(axis=1, keepdims=True) * out_m[:, None])
        around = [self.on_ground(points[:, :2] + step)[:, 2] for step in ((25, 0), (-25, 0), (0, 25), (0, -25))]
        return points[np.min(around, axis=0) > lowest_m]

    def grow_woods(self, from_m: float, count: int, lowest_m: float = -0.2) -> None:
        wooded, conifers = swell(self.town.rng, 600), swell(self.town.rng, 900, 1)
        points = self.scatter(count, from_m, 2200, lowest_m)
        for point in points[wooded(*points.T[:2]) > -0.1]:
            kind = "pinewood" if conifers(*point[:2]) > 0.1 else "grove"
            self.town.plant([kind], point, 1 + np.hypot(*point[:2]) / 4000)
