"""Rain and snow drawn into one exposure."""

import drjit as dr
import mitsuba as mi
import numpy as np

from sensors import jit
from sensors.arrays import Jit
from sensors.frames import unit
from sensors.precipitation import Streaks

OPAQUE = 2**16  # coverage is summed as integers, whose sum has no order
_DEFOCUS_PX = 0.5
_FAINTEST = 0.003  # a streak that hides less of a pixel is left to the medium


@jit.kernel
def _splat(table: Jit, index: Jit, width: Jit, height: Jit, canvas: Jit) -> Jit:
    """Walks each streak along its longer axis, and fills the pixels across it."""
    x, y, dx, dy, peak, sigma, length, reach = jit.row(table, index, 8)
    middle, way, steep = mi.Vector2f(x, y), mi.Vector2f(dx, dy), dr.abs(dy) > dr.abs(dx)
    major = dr.maximum(dr.abs(dx), dr.abs(dy))
    side, half_steps = mi.UInt32(2 * reach + 1), dr.ceil(length * major / 2) + reach

    def deposit(n: Jit) -> tuple[Jit]:
        step, tap = map(mi.Float, jit.divide(n, side))
        across = tap - reach
        cell = dr.floor(middle + way * ((step - half_steps) / major))
        cell += dr.select(steep, mi.Vector2f(across, 0), mi.Vector2f(0, across))
        offset = cell + 0.5 - middle
        along, aside = dr.abs(dr.dot(offset, way)), offset.x * dy - offset.y * dx
        ends = [jit.smoothstep(-2.2 * sigma, 2.2 * sigma, end * length / 2 - along) for end in (1, -1)]
        share = mi.UInt32(OPAQUE * peak * (ends[0] - ends[1]) * dr.exp(-0.5 * dr.square(aside / sigma)))
        inside = (cell.x >= 0) & (cell.x < width) & (cell.y >= 0) & (cell.y < height) & (share > 0)
        dr.scatter_add(canvas, share, mi.UInt32(cell.y) * width + mi.UInt32(cell.x), inside, mode=dr.ReduceMode.Direct)
        return (n + 1,)

    dr.while_loop((dr.zeros_like(index),), lambda n: n < mi.UInt32(2 * half_steps + 1) * side, deposit)
    return canvas


def coverage(streaks: Streaks, width: int, height: int) -> Jit:
    """For each pixel, the share of the exposure that particles hide it, in units of 1 / OPAQUE.

    A particle spreads its own area along its path (Garg and Nayar, 2007).
    """
    canvas, diameter = dr.zeros(mi.UInt32, width * height), np.minimum(streaks.diameter_px, 12)
    travel = streaks.travel_px + (0, 1e-3)
    sigma, length = np.hypot(diameter / 3, _DEFOCUS_PX), np.linalg.norm(travel, axis=1).clip(0.1, 2 * height)
    peak, reach = np.pi / 4 * diameter**2 / (length * sigma * np.sqrt(2 * np.pi)), np.round(2.4 * sigma)
    table = np.column_stack([streaks.start_px + travel / 2, unit(travel), peak, sigma, length, reach])
    order = np.argsort(length * reach)  # neighbours in a SIMD packet finish together
    order = order[peak[order] > _FAINTEST]
    dr.make_opaque(canvas)
    if not len(order):
        return canvas
    return _splat(jit.upload(table), jit.upload(order), jit.uniform(width), jit.uniform(height), canvas)
