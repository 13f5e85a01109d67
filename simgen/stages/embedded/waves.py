"""Waves of rays through a town, and what they meet.

A recorded kernel that holds a town walks all its shapes at each replay, and one that is not recorded takes longer to
write out than to run. So rays are cast by kernels of a few lines, and all the work between them is recorded.
"""

from dataclasses import dataclass
from typing import NamedTuple

import drjit as dr
import numpy as np

from sensors import jit
from sensors.arrays import Array, Jit
from simgen.stages.embedded.materials import Pattern
from simgen.stages.embedded.patterns import Look, Season, look_of
from simgen.stages.embedded.scenery import Met, Scenery, Spot, Tables


@dataclass
class Rays:
    origin: Jit
    direction: Jit
    way_m: Jit  # from the sensor to `origin`


@dataclass
class Seen:
    """The points that rays met."""

    direction: Jit
    spot: Spot
    look: Look
    leaves: Jit


class Wave(NamedTuple):
    hits: Array | slice  # the rays that met something
    seen: Seen | None


def some_of(values: Jit, lanes: Array | slice) -> Jit:
    """These lanes of every array in a structure. What all lanes share stays as it is."""
    return values if isinstance(lanes, slice) else _gathered(values, jit.upload(lanes))


def _gathered(value: Jit, index: Jit) -> Jit:
    if hasattr(value, "__dataclass_fields__"):
        return type(value)(*(_gathered(field, index) for field in vars(value).values()))
    return value if dr.width(value) == 1 else dr.gather(type(value), value, index)


@jit.kernel
def _look(tables: Tables, season: Season, rays: Rays, met: Met, pixel_rad: Jit) -> Seen:
    hit = tables.describe(met, rays.origin, rays.direction)
    look = look_of(hit, rays.direction, pixel_rad * (rays.way_m + hit.range_m), season)
    leaves = hit.material.pattern == int(Pattern.LEAVES)
    return Seen(rays.direction, Spot(hit.range_m, hit.point, hit.normal), look, leaves)


def send(scenery: Scenery, season: Season, rays: Rays, pixel_rad: Jit) -> Wave:
    met = scenery.cast(rays.origin, rays.direction)
    dr.eval(*vars(met).values(), rays.direction)
    found = np.isfinite(met.range_m.numpy())
    hits = slice(None) if found.all() else np.flatnonzero(found)
    if not found.any():
        return Wave(hits, None)
    return Wave(hits, _look(scenery.tables, season, some_of(rays, hits), some_of(met, hits), pixel_rad))
