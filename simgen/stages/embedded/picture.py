"""A town from one pose: a ray through the centre of every cell, and more rays where they show."""

from functools import lru_cache
from typing import NamedTuple

import cv2
import drjit as dr
import mitsuba as mi
import numpy as np

from sensors import jit
from sensors.arrays import Array, Jit
from sensors.calibration import Grid
from sensors.surfaces import Surface
from simgen.stages.embedded.eye import Eye
from simgen.stages.embedded.shading import Shader
from simgen.stages.embedded.sparse import Geometry, SparseLight
from simgen.stages.embedded.waves import Rays, Seen

_RAYS_A_WAVE = 2**17  # bounds the memory, whatever the size of the picture
_FAINTEST_EDGE = 0.12
_LEAF_EDGES = 0.35  # jagged leaves look like leaves
_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


class _Sent(NamedTuple):
    cells: Array  # of the rays that met something
    hits: Array | slice
    seen: Seen | None


class Effort(NamedTuple):
    more_rays: int  # 2 or 4, for each cell that gets any
    refined: float  # the share of the cells that may, strongest edges first
    shadow_stride: int  # cells from one shadow ray to the next
    probe_stride: int  # and from one probe for the sky to the next
    probes: int


class Picture:
    """A shader without bands gives the geometry alone."""

    def __init__(self, shader: Shader, eye: Eye, grid: Grid, effort: Effort) -> None:
        self._shader, self._eye, self._effort = shader, eye, effort
        shape, order = (grid.height, grid.width), _in_tiles(grid.height, grid.width)
        waves = [self._send(part, (0.5, 0.5)) for part in _parts(order, _RAYS_A_WAVE)]
        self.geometry = _geometry(waves, shape)
        # The scenery's channels are weighted by its share of each pixel.
        self.land = np.zeros((shader.channel_count, *shape), np.float32)
        self.sky_share = np.isinf(self.geometry.range_m).astype(np.float32)
        if not shader.skies:
            return
        sparse = SparseLight(eye, self.geometry)
        self._opened = sparse.openness(shader.scenery, effort.probe_stride, effort.probes)
        self._lit = sparse.lit_share(shader.lit_share, effort.shadow_stride) if effort.shadow_stride > 1 else None
        while waves:
            cells, _, seen = waves.pop()
            for plane, values in zip(self.land, self._radiance(cells, seen, exact=False), strict=True):
                plane.ravel()[cells] = values
        for part in _parts(order[self._edges().ravel()[order]], _RAYS_A_WAVE // effort.more_rays):
            self._refine(part)

    def _send(self, cells: Array, offsets: Jit) -> _Sent:
        rays = Rays(self._eye.position, self._eye.direction(jit.upload(cells), offsets), jit.uniform(0.0))
        hits, seen = self._shader.send(rays)
        return _Sent(cells[hits], hits, seen)

    def _radiance(self, cells: Array, seen: Seen | None, exact: bool) -> Array:
        if seen is None:
            return np.zeros((len(self.land), 0), np.float32)
        if exact or self._lit is None:
            lit = self._shader.lit_share(seen.spot, seen.leaves, close=True)
        else:
            lit = jit.upload(self._lit[cells])
        return self._shader.radiance(seen, jit.upload(self._opened[cells]), lit)

    def _edges(self) -> Array:
        """The cells that differ most from a neighbour, in the first band."""
        if self._effort.refined >= 1:
            return np.ones(self.sky_share.shape, bool)
        band, own = next(iter(self._shader.channels.items()))
        plane = self.land[(own.start + own.stop) // 2]
        few = plane[::8, ::8]
        # As a camera will show it: heat across its range, and light by its root.
        shown = plane / (4 * few.std() + 1e-9) if band == "thermal" else np.sqrt(np.abs(plane) / (few.mean() + 1e-9))
        strength = cv2.morphologyEx(shown, cv2.MORPH_GRADIENT, _CROSS)
        np.multiply(strength, _LEAF_EDGES, out=strength, where=self.geometry.surface == Surface.FOLIAGE)
        return strength > max(np.quantile(strength.ravel()[::61], 1 - self._effort.refined), _FAINTEST_EDGE)

    def _refine(self, chosen: Array) -> None:
        """With the centre's, the rays stand like rooks: no two in one column or row of the cell."""
        rays = self._effort.more_rays
        cells = chosen.repeat(rays)
        steps = mi.Vector2f(1, 2) * mi.Float(dr.arange(mi.UInt32, len(cells)) % rays + 1) / (rays + 1) + 0.5
        met, hits, seen = self._send(cells, steps - dr.floor(steps))
        samples = np.zeros((len(self.land) + 1, len(cells)), np.float32)
        samples[-1] = 1
        # The sun's shadows are sharp, and the lamps' are soft.
        for row, values in zip(
            samples, (*self._radiance(met, seen, bool(self._shader.lighting.sunshine)), 0), strict=True
        ):
            row[hits] = values
        for plane, row in zip((*self.land, self.sky_share), samples, strict=True):
            plane.ravel()[chosen] = sum((row[ray::rays] for ray in range(rays)), plane.ravel()[chosen]) / (rays + 1)


@lru_cache(maxsize=16)
def _in_tiles(height: int, width: int) -> Array:
    """All cells, in tiles of 4 x 4: a CPU traces 16 rays at once, and fastest if they keep together."""
    row, column = np.divmod(np.arange(height * width), width)
    return np.argsort(row // 4 * width + column // 4, kind="stable")


def _parts(cells: Array, most: int) -> list[Array]:
    return [cells[start : start + most] for start in range(0, len(cells), most)]


def _geometry(waves: list[_Sent], shape: tuple[int, int]) -> Geometry:
    range_m, surface = np.full(shape, np.inf, np.float32), np.full(shape, Surface.SKY, np.uint8)
    normal = np.zeros((3, *shape), np.float32)
    planes: list[Array] = [range_m, surface, *normal]
    for cells, _, seen in waves:
        if seen:
            for whole, part in zip(planes, (seen.spot.range_m, seen.look.surface, *seen.spot.normal), strict=True):
                whole.ravel()[cells] = part.numpy().astype(whole.dtype, copy=False)
    return Geometry(range_m, surface, normal)
