"""Where the scenery keeps the sun off the roads: a shadow map, made once for a clip."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import drjit as dr
import mitsuba as mi
import numpy as np

from scenarios.traffic import Traffic
from sensors import jit
from sensors.arrays import Array, Jit, Triple

_CELL_M, _MOST_CELLS = 0.4, 1024
_BLOCK_M = 4.0  # only blocks of the map that a vehicle comes near are asked for
_STEP_S = 0.3
_BIAS_M = (0.2, 0.45)  # of kerbs and slopes
_NOTHING_M = -1e4


@dataclass
class Shade:
    """A cell is a ray of the sun, named by where it meets z = 0. It holds the height at which scenery stops it."""

    stops_m: Jit
    corner_m: Jit
    cell_m: Jit
    cells: Jit
    slant: Jit  # how far a ray goes sideways for each metre up

    def sunlit(self, point_m: Jit) -> Jit:
        place = (mi.Vector2f(point_m.x, point_m.y) - point_m.z * self.slant - self.corner_m) / self.cell_m - 0.5
        place = dr.clip(place, 0, mi.Float(self.cells) - 1.01)
        cell, share = mi.Vector2u(place), place - dr.floor(place)

        def lit(x: int, y: int) -> Jit:
            stop_m = dr.gather(mi.Float, self.stops_m, (cell.x + x) * self.cells + cell.y + y)
            return 1 - jit.smoothstep(*_BIAS_M, stop_m - point_m.z)

        return dr.lerp(*(dr.lerp(lit(x, 0), lit(x, 1), share.y) for x in (0, 1)), share.x)


def shade_over(
    traffic: Traffic, duration_s: float, to_sun: Triple, sun_stops_m: Callable[[Array], Array] | None
) -> Shade:
    """`sun_stops_m` is the stage's, or None when no sun shines."""
    if sun_stops_m is None:
        return Shade(jit.upload(np.full(4, _NOTHING_M)), *map(jit.uniform, ((0.0, 0.0), 1.0, 2, (0.0, 0.0))))
    slant = np.divide(to_sun[:2], max(to_sun[2], 0.02))
    axles_m = traffic.axles_m(np.arange(0, duration_s + _STEP_S, _STEP_S)).reshape(-1, 3)
    ghosts_m = [ghost.world_from_object[:3, 3] for ghost in traffic.ghosts]
    points_m = np.vstack([axles_m, *ghosts_m])
    rays_m = np.vstack([points_m[:, :2] - (points_m[:, 2:] + up_m) * slant for up_m in (0, 1.3, 2.6, 3.9)])
    corner_m = rays_m.min(axis=0) - 2 * _BLOCK_M
    blocks = int((rays_m - corner_m).max() / _BLOCK_M) + 3
    wanted = np.zeros((blocks, blocks), np.uint8)
    wanted[tuple(((rays_m - corner_m) // _BLOCK_M).astype(int).T)] = 1
    cells = min(round(blocks * _BLOCK_M / _CELL_M), _MOST_CELLS)
    wanted = cv2.resize(cv2.dilate(wanted, np.ones((3, 3))), (cells, cells), interpolation=cv2.INTER_NEAREST)
    cell_m, asked = blocks * _BLOCK_M / cells, np.flatnonzero(wanted)
    level_m = float(points_m[:, 2].mean())
    x, y = (np.divmod(asked, cells) + np.array([[0.5], [0.5]])) * cell_m + (corner_m + level_m * slant)[:, None]
    stops_m = np.full(cells * cells, _NOTHING_M, np.float32)
    stops_m[asked] = np.maximum(sun_stops_m(np.column_stack([x, y, np.full(len(x), level_m)])), _NOTHING_M)
    return Shade(jit.upload(stops_m), *map(jit.uniform, (corner_m, cell_m, cells, slant)))
