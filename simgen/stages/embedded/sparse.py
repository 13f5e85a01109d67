"""Light that is found at some cells of a picture and blended between them, along surfaces.

How open a point is to the sky is the one thing that is sampled at random. It is smoothed, so plates have no grain.
"""

from collections.abc import Callable
from typing import NamedTuple

import drjit as dr
import mitsuba as mi
import numpy as np

from sensors import jit
from sensors.arrays import Array, Jit
from sensors.surfaces import Surface
from simgen.stages.embedded.eye import Eye, cells_of
from simgen.stages.embedded.scenery import Scenery, Spot
from simgen.tracing import lattice

_REACH_M = 25.0
_SMOOTHING = 3  # probed cells to either side
_UNKNOWN = 0.7


class Geometry(NamedTuple):
    """What the ray through each cell's centre meets. Arrays are (height, width), and (3, height, width)."""

    range_m: Array
    surface: Array
    normal: Array


class _Cells:
    """Every `stride`-th cell of every `stride`-th row, on the device."""

    def __init__(self, geometry: Geometry, stride: int) -> None:
        range_m, surface, normal = (part[..., ::stride, ::stride] for part in geometry)
        self.size, self.stride = jit.uniform(range_m.shape[::-1]), jit.uniform(stride)
        self.arrays = [jit.upload(range_m), jit.upload(surface), mi.Vector3f(*map(jit.upload, normal))]

    def spots(self, eye: Eye) -> Spot:
        return _spots(eye, self.arrays, self.size, self.stride)

    def blend(self, known: "_Cells", values: Jit, reach: int) -> Jit:
        scale = mi.Float(self.stride) / mi.Float(known.stride)
        return _blended(self.arrays, self.size, _guide(known.arrays, values), known.size, scale, reach)


def _places(geometry: list[Jit], size: Jit) -> Jit:
    row, column = jit.divide(cells_of(geometry[0]), mi.UInt32(size.x))
    return mi.Vector2u(column, row)


@jit.kernel
def _spots(eye: Eye, geometry: list[Jit], size: Jit, stride: Jit) -> Spot:
    (range_m, _, normal), (column, row) = geometry, _places(geometry, size) * stride
    return Spot(range_m, eye.position + range_m * eye.direction(row * eye.grid.width + column), normal)


@jit.kernel
def _ways_out(geometry: list[Jit], size: Jit, probe: Jit, probes: Jit) -> Jit:
    # Each cell of a 4 x 4 tile looks at other parts of the sky, and smoothing brings them together.
    column, row = _places(geometry, size) & 3
    on_disc = lattice(probe * 16 + (column * 5 + row * 4 & 15), mi.Float(probes * 16))
    return mi.Frame3f(geometry[2]).to_world(mi.warp.square_to_cosine_hemisphere(on_disc))


@jit.kernel
def _blended(geometry: list[Jit], own_size: Jit, guide: Jit, size: Jit, scale: Jit, reach: int) -> Jit:
    """The mean, under a tent, of the cells of `guide` that are round each cell and on its surface."""
    (range_m, surface, normal), centre = geometry, mi.Vector2f(_places(geometry, own_size)) * scale
    side, nearness, first = 2 * reach + 1 + (reach == 0), 1 / range_m, dr.floor(centre) - reach

    def add(tap: Jit, total: Jit) -> tuple[Jit, Jit]:
        place = first + mi.Vector2f(mi.Float(tap % side), mi.Float(tap // side))
        column, row = mi.Vector2u(dr.clip(place, 0, size - 1))
        x, y, z, near, share, *_ = jit.row(guide, row * mi.UInt32(size.x) + column, 8)
        alike = jit.smoothstep(0.6, 0.95, dr.dot(normal, mi.Vector3f(x, y, z)))
        alike = dr.select(surface == int(Surface.FOLIAGE), 1, alike)
        alike *= 1 - jit.smoothstep(0.04, 0.15, dr.abs(near - nearness) / (nearness + 1e-9))
        # The widest tent weighs each place of the 4 x 4 tile the same.
        weight = dr.select(near > 0, alike + 1e-3, 0) * dr.prod(reach + 1 - dr.abs(place - centre))
        return tap + 1, total + weight * mi.Vector2f(1, share)

    total = dr.while_loop((mi.UInt32(0), mi.Vector2f(0)), lambda tap, _: (tap < side * side) & (nearness > 0), add)[1]
    return (total.y + _UNKNOWN * 1e-6) / (total.x + 1e-6)


def _guide(geometry: list[Jit], share: Jit) -> Jit:
    return dr.ravel(mi.ArrayXf(*geometry[2], 1 / geometry[0], share, 0, 0, 0))


class SparseLight:
    """Each method gives a number for every cell of the picture, row by row."""

    def __init__(self, eye: Eye, geometry: Geometry) -> None:
        self.eye, self.geometry, self.all = eye, geometry, _Cells(geometry, 1)

    def openness(self, scenery: Scenery, stride: int, probes: int) -> Array:
        cells = self.all if stride == 1 else _Cells(self.geometry, stride)
        spot, shut = cells.spots(self.eye), mi.Float(0)
        for probe in range(probes):
            way_out = _ways_out(cells.arrays, cells.size, jit.uniform(probe), jit.uniform(probes))
            shut += mi.Float(scenery.blocked(spot.just_outside, way_out, _REACH_M, dr.isfinite(spot.range_m)))
        share = cells.blend(cells, 1 - shut / probes, _SMOOTHING)
        return np.asarray((share if stride == 1 else self.all.blend(cells, share, 0)).numpy())

    def lit_share(self, at_spots: Callable[[Spot, Jit], Jit], stride: int) -> Array:
        """`at_spots` is given points, and which of them are leaves."""
        cells = _Cells(self.geometry, stride)
        share = at_spots(cells.spots(self.eye), cells.arrays[1] == int(Surface.FOLIAGE))
        return np.asarray(self.all.blend(cells, share, 0).numpy())
