"""Street lamps: their light on surfaces, and their haloes in thick air."""

import drjit as dr
import mitsuba as mi

from sensors import jit
from sensors.air import transmission
from sensors.arrays import Jit
from sensors.surfaces import Surface
from simgen.stages.embedded.eye import Eye, Geometry
from simgen.stages.embedded.patterns import Look
from simgen.stages.embedded.scenery import FAR_M, LAMPS_PER_POINT, Hit, Scenery
from simgen.tracing import glint

_REACH_M = 42.0
_SHADOWS_FROM_LUX = (0.15, 0.45)


def lamplight(scenery: Scenery, hit: Hit, look: Look, direction: Jit, night: Jit, shadows: Jit) -> tuple[Jit, Jit]:
    """The lux that the nearest lamps put on a point, and the radiance of their glints in it."""

    def add(rank: Jit, lux: Jit, glints: Jit) -> tuple[Jit, Jit, Jit]:
        position, candela = scenery.lamp_near(hit.point, rank)
        distance_m = dr.norm(position - hit.point)
        to_lamp = (position - hit.point) / distance_m
        cosine = dr.dot(hit.normal, to_lamp)
        downward = 0.1 + 0.9 * jit.smoothstep(-0.05, 0.45, to_lamp.z)
        # Fading out hides where a lamp stops being one of the nearest.
        fading = (1 - jit.smoothstep(0.5, 1, distance_m / _REACH_M)) / (dr.square(distance_m) + 1)
        arriving = dr.select(cosine > 0, night * candela * downward * fading, 0)
        # In a crown rays are dear, so all but the nearest lamp are taken to be half hidden.
        in_crown = (look.surface == int(Surface.FOLIAGE)) & (rank > 0)
        arriving *= dr.select(in_crown, 0.5, 1.0)
        # Faint light casts faint shadows, which are not worth a ray.
        shadow = dr.select(shadows & ~in_crown, jit.smoothstep(*_SHADOWS_FROM_LUX, arriving.y * cosine), 0)
        arriving *= 1 - dr.select(scenery.blocked(hit.just_outside, to_lamp, distance_m - 0.5, shadow > 0), shadow, 0)
        wet_shine = 6 * dr.minimum(look.mirror, 0.03) * glint(look.normal, direction, to_lamp, 140)
        return rank + 1, lux + arriving * cosine, glints + arriving * wet_shine

    state = (dr.zeros_like(hit.face), mi.Vector3f(0), mi.Vector3f(0))
    return dr.while_loop(state, lambda rank, *_: (rank < LAMPS_PER_POINT) & (night > 0), add)[1:]


def lamp_haloes(eye: Eye, geometry: Geometry, lamps: Jit, count: Jit, extinction: Jit) -> Jit:
    """Lamplight that the air scatters once toward the eye, integrated along each ray in closed form."""
    direction = eye.direction()

    def add(index: Jit, total: Jit) -> tuple[Jit, Jit]:
        row = list(jit.row(lamps, index, 8))
        to_lamp = mi.Vector3f(row[:3]) - eye.position
        along_m = dr.dot(to_lamp, direction)
        aside = along_m * direction - to_lamp
        aside_m = dr.sqrt(dr.squared_norm(aside) + 0.05)
        angle = dr.atan2(dr.minimum(geometry.range_m, FAR_M) - along_m, aside_m) + dr.atan2(along_m, aside_m)
        downward = 0.55 - 0.35 * aside.z / aside_m
        fading = transmission(extinction, dr.norm(to_lamp) + aside_m) / (1 + aside_m / 8)
        return index + 1, total + mi.Vector3f(row[3:6]) * (
            extinction / (4 * dr.pi) * downward * fading * angle / aside_m
        )

    return dr.while_loop((dr.zeros(mi.UInt32, eye.cells), mi.Vector3f(0)), lambda index, _: index < count, add)[1]
