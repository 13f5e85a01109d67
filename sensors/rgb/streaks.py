"""Rain and snow drawn into one exposure."""

import drjit as dr
import mitsuba as mi
import numpy as np

from sensors import jit
from sensors.arrays import Array, Jit
from sensors.precipitation import Streaks

OPAQUE = 2**16  # coverage is summed as integers, whose sum has no order
_DEFOCUS_PX = 0.5


@jit.kernel
def _splat(table: Jit, index: Jit, width: Jit, height: Jit, canvas: Jit) -> Jit:
    x, y, dx, dy, area, sigma, steps, reach = jit.row(table, index, 8)
    reach = mi.UInt32(reach)
    side = 2 * reach + 1
    weight = OPAQUE * area / (steps * dr.two_pi * sigma * sigma)

    def deposit(n: Jit) -> tuple[Jit]:
        step, tap = n // (side * side), n % (side * side)
        along = (mi.Float(step) + 0.5) / steps
        centre = mi.Vector2f(x + along * dx, y + along * dy)
        cell = dr.floor(centre) + mi.Vector2f(mi.Float(tap % side), mi.Float(tap // side)) - mi.Float(reach)
        share = weight * dr.exp(-dr.squared_norm(cell + 0.5 - centre) / (2 * sigma * sigma))
        inside = (cell.x >= 0) & (cell.x < width) & (cell.y >= 0) & (cell.y < height)
        target = mi.UInt32(cell.y) * width + mi.UInt32(cell.x)
        dr.scatter_add(canvas, mi.UInt32(share), target, inside, mode=dr.ReduceMode.Direct)
        return (n + 1,)

    dr.while_loop((dr.zeros_like(index),), lambda n: n < mi.UInt32(steps) * side * side, deposit)
    return canvas


def coverage(streaks: Streaks, width: int, height: int) -> Jit:
    """For each pixel, the share of the exposure that particles hide it, in units of 1 / OPAQUE.

    A particle spreads its own area along its path (Garg and Nayar, 2007).
    """
    canvas = jit.upload(np.zeros(width * height, np.uint32))
    if not len(streaks.diameter_px):
        return canvas
    diameter = np.minimum(streaks.diameter_px, 12)
    sigma = np.hypot(diameter / 3, _DEFOCUS_PX)
    steps = np.ceil(np.clip(np.linalg.norm(streaks.travel_px, axis=1) / (2 * sigma), 1, height))
    reach = np.round(2.2 * sigma)
    table: Array = np.column_stack([streaks.start_px, streaks.travel_px, np.pi / 4 * diameter**2, sigma, steps, reach])
    order = np.argsort(steps * reach**2)  # neighbours in a SIMD packet finish together
    return _splat(jit.upload(table), jit.upload(order), jit.uniform(width), jit.uniform(height), canvas)
