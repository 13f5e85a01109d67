"""How the scenery crosses the picture of a camera that moves, found from its range and the camera's own motion."""

import drjit as dr
import mitsuba as mi
import numpy as np

from sensors import jit
from sensors.arrays import Array, Jit
from sensors.calibration import Pinhole
from sensors.ego import Ego

_FAR_M, _SAMPLES_ACROSS = 1e5, 24
_MOST_TAPS = 24


def fastest_flow_px_s(grid: Pinhole, ego: Ego, range_m: Array) -> float:
    """Of all but a few pixels, such as those of a near twig."""
    if not ego.moves:
        return 0.0
    step = max(grid.width // _SAMPLES_ACROSS, 1)
    rows, columns = np.mgrid[: grid.height : step, : grid.width : step] + 0.5
    points_m = np.stack(grid.ray(columns, rows), axis=-1) * np.minimum(range_m[::step, ::step, None], _FAR_M)
    moved_px = grid.project(points_m + 1e-4 * ego.flow_mps(points_m)) - grid.project(points_m)
    return 1e4 * float(np.quantile(np.linalg.norm(moved_px, axis=-1), 0.95))


@jit.kernel
def _flow(grid: Pinhole, range_m: Jit, rate: list[Jit]) -> Jit:
    row, column = jit.divide(dr.arange(mi.UInt32, dr.width(range_m)), grid.width)
    sight = mi.Vector3f(grid.ray(mi.Float(column) + 0.5, mi.Float(row) + 0.5, dr))
    turn: Jit = -sum(axis * part for axis, part in zip(rate, (*sight, 1 / range_m), strict=True))
    place = mi.Vector2f(sight.x, sight.y) / sight.z
    flat = (mi.Vector2f(turn.x, turn.y) - place * turn.z) / sight.z
    r2 = dr.squared_norm(place)
    bent = flat * (1 + r2 * (grid.k1 + grid.k2 * r2)) + 2 * place * dr.dot(place, flat) * (grid.k1 + 2 * grid.k2 * r2)
    return grid.focal_px * bent


@jit.kernel
def _dragged(planes: list[Jit], flow: Jit, grid: Pinhole, delay_s: Jit, readout_s: Jit, exposure_s: Jit) -> list[Jit]:
    row, column = jit.divide(dr.arange(mi.UInt32, dr.width(flow)), grid.width)
    place, last = mi.Vector2f(column, row), mi.Vector2f(grid.width, grid.height) - 1.001
    delay_s = delay_s + (place.y / mi.Float(grid.height) - 0.5) * readout_s
    taps = dr.clip(dr.ceil(dr.norm(flow) * exposure_s / 1.25), 1, _MOST_TAPS)

    def add(tap: Jit, totals: list[Jit]) -> tuple[Jit, list[Jit]]:
        source = dr.clip(place - flow * (delay_s + exposure_s * ((tap + 0.5) / taps - 0.5)), 0, last)
        first, part = mi.UInt32(source.y) * grid.width + mi.UInt32(source.x), source - dr.floor(source)

        def sampled(plane: Jit) -> Jit:
            a, b, c, d = (dr.gather(mi.Float, plane, first + step) for step in (0, 1, grid.width, grid.width + 1))
            return dr.lerp(dr.lerp(a, b, part.x), dr.lerp(c, d, part.x), part.y)

        return tap + 1, [total + sampled(plane) for total, plane in zip(totals, planes, strict=True)]

    totals = dr.while_loop((mi.Float(0), [mi.Float(0) for _ in planes]), lambda tap, _: tap < taps, add)[1]
    return [total / taps for total in totals]


class Flow:
    """At one tick. What lies past the picture's edge is taken to be like the edge."""

    def __init__(self, grid: Pinhole, ego: Ego, range_m: Array) -> None:
        self.shape, self.grid = range_m.shape, jit.uniform(grid)
        self.px_s = _flow(self.grid, jit.upload(range_m), list(map(jit.uniform, ego.rate.T)))

    def seen(
        self, planes: tuple[Array, ...], delay_s: float = 0.0, readout_s: float = 0.0, exposure_s: float = 0.0
    ) -> tuple[Array, ...]:
        """The planes a little later, through a shutter that rolls down them and stays open a while."""
        times = (jit.uniform(float(time_s)) for time_s in (delay_s, readout_s, exposure_s))
        dragged = _dragged(list(map(jit.upload, planes)), self.px_s, self.grid, *times)
        return tuple(jit.download(plane, *self.shape) for plane in dragged)
