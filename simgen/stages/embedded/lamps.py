"""Street lamps: their light on surfaces, and their haloes in thick air."""

from collections.abc import Callable

import drjit as dr
import mitsuba as mi

from sensors import jit
from sensors.air import transmission
from sensors.arrays import Jit
from simgen.stages.embedded.eye import Eye, cells_of
from simgen.stages.embedded.scenery import FAR_M, LAMPS_PER_POINT, Lamps, Scenery, Spot
from simgen.stages.embedded.waves import Seen
from simgen.tracing import glint

_REACH_M = 42.0
_SHADOWS_FROM_LUX = (0.15, 0.45)


def _shining(lamps: Lamps, spot: Spot, rank: Jit) -> tuple[Jit, Jit, Jit]:
    """The way to one of a point's nearest lamps, its distance, and its lux square to that way."""
    position, candela = lamps.near(spot.point, rank)
    distance_m = dr.norm(position - spot.point)
    to_lamp = (position - spot.point) / distance_m
    downward = 0.1 + 0.9 * jit.smoothstep(-0.05, 0.45, to_lamp.z)
    # Fading out hides where a lamp stops being one of the nearest.
    fading = (1 - jit.smoothstep(0.5, 1, distance_m / _REACH_M)) / (dr.square(distance_m) + 1)
    return to_lamp, distance_m, dr.select(dr.dot(spot.normal, to_lamp) > 0, candela * downward * fading, 0)


def _sum_over_lamps(term: Callable[[Jit], Jit], spot: Spot, zero: Jit) -> Jit:
    state = (dr.zeros(mi.UInt32, dr.width(spot.range_m)), zero)
    return dr.while_loop(
        state, lambda rank, _: rank < LAMPS_PER_POINT, lambda rank, total: (rank + 1, total + term(rank))
    )[1]


def lamplight(lamps: Lamps, seen: Seen) -> Jit:
    """The radiance that the nearest lamps give a point, glints included, if nothing shades it."""
    look = seen.look

    def radiance(rank: Jit) -> Jit:
        to_lamp, _, lux = _shining(lamps, seen.spot, rank)
        wet_shine = 6 * dr.minimum(look.mirror, 0.03) * glint(look.normal, seen.direction, to_lamp, 140)
        return lux * (look.albedo * dr.dot(seen.spot.normal, to_lamp) / dr.pi + wet_shine)

    return _sum_over_lamps(radiance, seen.spot, mi.Vector3f(0))


def lamplit_share(scenery: Scenery, spot: Spot, leaves: Jit, close: bool) -> Jit:
    """The share of that light which is not shaded."""

    def all_and_shaded(rank: Jit) -> Jit:
        to_lamp, distance_m, lux = _shining(scenery.lamps, spot, rank)
        lux = dr.select(dr.isfinite(spot.range_m), lux.y * dr.dot(spot.normal, to_lamp), 0)
        # In a crown rays are dear, so all but the nearest lamp are taken to be half hidden.
        in_crown = leaves & (rank > 0)
        # Faint light casts faint shadows, which are not worth a ray.
        shadow = dr.select(in_crown, 0, jit.smoothstep(*_SHADOWS_FROM_LUX, lux))
        blocked = scenery.blocked(spot.just_outside, to_lamp, distance_m - 0.5, shadow > 0, close)
        return lux * mi.Vector2f(1, dr.select(in_crown, 0.5, dr.select(blocked, shadow, 0)))

    lux, shaded = _sum_over_lamps(all_and_shaded, spot, mi.Vector2f(0))
    return 1 - shaded / (lux + 1e-9)


@jit.kernel
def lamp_haloes(eye: Eye, range_m: Jit, lamps: Jit, count: Jit, extinction: Jit) -> Jit:
    """Lamplight that the air scatters once toward the eye, integrated along each ray in closed form."""
    direction = eye.direction(cells_of(range_m))

    def add(index: Jit, total: Jit) -> tuple[Jit, Jit]:
        row = list(jit.row(lamps, index, 8))
        to_lamp = mi.Vector3f(row[:3]) - eye.position
        along_m = dr.dot(to_lamp, direction)
        aside = along_m * direction - to_lamp
        aside_m = dr.sqrt(dr.squared_norm(aside) + 0.05)
        angle = dr.atan2(dr.minimum(range_m, FAR_M) - along_m, aside_m) + dr.atan2(along_m, aside_m)
        downward = 0.55 - 0.35 * aside.z / aside_m
        fading = transmission(extinction, dr.norm(to_lamp) + aside_m) / (1 + aside_m / 8)
        return index + 1, total + mi.Vector3f(row[3:6]) * (
            extinction / (4 * dr.pi) * downward * fading * angle / aside_m
        )

    return dr.while_loop((dr.zeros(mi.UInt32, dr.width(range_m)), mi.Vector3f(0)), lambda index, _: index < count, add)[
        1
    ]
