"""Traces a town for one sensor.

Sun, lamps and one mirror bounce are exact. All that is sampled at random is how open each point is to the
sky; that one number is smoothed across the picture, so plates have no grain.
"""

from dataclasses import dataclass, replace
from functools import partial

import drjit as dr
import mitsuba as mi

from sensors import jit
from sensors.air import transmission
from sensors.arrays import Jit
from sensors.ir import heat
from sensors.optics import luminance
from sensors.surfaces import Surface
from simgen.stages.embedded.eye import Eye, Geometry
from simgen.stages.embedded.lamps import lamplight
from simgen.stages.embedded.materials import Pattern
from simgen.stages.embedded.patterns import Look, Season, look_of
from simgen.stages.embedded.scenery import FAR_M, Hit, Scenery
from simgen.stages.embedded.sky import Sky
from simgen.tracing import fresnel, lattice

_OCCLUSION_REACH_M = 25.0
_BRIGHTEST_MIRRORED_NITS = 30.0
_SMOOTHING_PX = 3


@dataclass
class _Sums:
    shut: Jit  # radiance, with each first hit shut off from the sky
    opened: Jit  # what an open sky would add
    tally: Jit  # samples that hit, those that probed for the sky, and those that found it


@dataclass
class _Path:
    going: Jit
    mirrored: Jit
    origin: Jit
    direction: Jit
    way_m: Jit
    weight: Jit


@dataclass
class Shader:
    scenery: Scenery
    sky: Sky
    season: Season
    light: Jit  # a `Lighting` of kernel inputs
    thermal: bool

    def trace(self, eye: Eye, geometry: Geometry, samples: int) -> tuple[Jit, Jit]:
        """The scenery's radiance, weighted by its share of each pixel, and the sky's share."""
        count, (column, row) = jit.uniform(samples), eye.place()
        # Each pixel of a 4 x 4 tile looks at other parts of the sky, and smoothing brings them together.
        turn = (column & 3) * 5 + (row & 3) * 4 & 15

        def sample(index: Jit, sums: _Sums) -> tuple[Jit, _Sums]:
            direction = eye.direction(lattice(index, mi.Float(count)))
            on_disc = lattice(index // 2 * 16 + turn, mi.Float((count + 1) // 2 * 16))
            probe = mi.warp.square_to_cosine_hemisphere(on_disc), index % 2 == 0
            path = _Path(mi.Bool(True), mi.Bool(False), mi.Vector3f(eye.position), direction, mi.Float(0), mi.Float(1))
            follow = partial(self._follow, 1 / eye.grid.cells_per_rad, *probe)
            return index + 1, dr.while_loop((path, sums), lambda path, _: path.going, follow)[1]

        state = (dr.zeros(mi.UInt32, eye.cells), _Sums(mi.Vector3f(0), mi.Vector3f(0), mi.Vector3f(0)))
        _, sums = dr.while_loop(state, lambda index, _: index < count, sample)
        dr.eval(sums)
        radiance = sums.shut + sums.opened * _smoothed(sums.tally, eye, geometry)
        return radiance / mi.Float(count), 1 - sums.tally.x / mi.Float(count)

    def _follow(self, pixel_rad: Jit, toward_sky: Jit, probes: Jit, path: _Path, sums: _Sums) -> tuple[_Path, _Sums]:
        """One leg of a path: from the sensor, or from a mirror."""
        met, direction, first = self.scenery.cast(path.origin, path.direction), path.direction, ~path.mirrored

        def on_surface() -> tuple[_Path, _Sums]:
            hit = self.scenery.describe(met, path.origin, direction)
            look = look_of(hit, direction, pixel_rad * (path.way_m + hit.range_m), self.season)
            dark, bright = self._radiance(hit, look, direction, first)
            cosine = -dr.dot(look.normal, direction)
            mirrored = dr.minimum(look.mirror / 0.025, 1) * fresnel(look.mirror, cosine)
            mirrored = dr.select(first & (mirrored > 0.004), mirrored, 0)
            through = path.weight * transmission(self.sky.clouds.extinction, hit.range_m)
            kept, airlight = through * (1 - mirrored), (path.weight - through) * self.sky.clouds.airlight

            probing, way_out = first & probes, mi.Frame3f(hit.normal).to_world(toward_sky)
            finds_sky = probing & ~self.scenery.blocked(hit.just_outside, way_out, _OCCLUSION_REACH_M, probing)
            added = _Sums(
                sums.shut + airlight + kept * dr.select(first, dark, dr.lerp(dark, bright, 0.7)),
                sums.opened + dr.select(first, kept * (bright - dark), 0),
                sums.tally + mi.Vector3f(mi.Float(first), mi.Float(probing), mi.Float(finds_sky)),
            )
            onward = direction + 2 * cosine * look.normal
            onward = dr.normalize(onward + hit.normal * dr.maximum(0.005 - dr.dot(onward, hit.normal), 0))
            return _Path(mirrored > 0, first, hit.just_outside, onward, hit.range_m, through * mirrored), added

        def in_sky() -> tuple[_Path, _Sums]:
            # The sky seen directly is added at each tick, when the clouds have moved.
            sky = dr.if_stmt((), first, lambda: mi.Vector3f(0), lambda: path.weight * self.sky.radiance(direction))
            return replace(path, going=mi.Bool(False)), replace(sums, shut=sums.shut + sky)

        return dr.if_stmt((), met.is_valid(), on_surface, in_sky)

    def _radiance(self, hit: Hit, look: Look, direction: Jit, direct: Jit) -> tuple[Jit, Jit]:
        """Of a point that is shut off from the sky, and of one that is open to it."""
        light, leaves = self.light, hit.material.pattern == int(Pattern.LEAVES)
        cosine = dr.dot(hit.normal, light.to_sun)
        faces_sun = dr.select(leaves, dr.maximum(cosine, -0.45 * cosine), cosine)  # leaves let light through
        start_sunward = dr.select(cosine < 0, 2 * hit.point - hit.just_outside, hit.just_outside)
        lit = (faces_sun > 0) & (light.sunshine > 0)
        lit &= ~self.scenery.blocked(start_sunward, light.to_sun, FAR_M, lit)
        sun_cosine, sky_view = dr.select(lit, faces_sun, 0), dr.select(leaves, 0.75, 0.5 + 0.5 * hit.normal.z)
        if self.thermal:
            albedo = dr.minimum(luminance(list(look.albedo)), 1)
            shut, opened = (
                heat.scenery_radiance(look.surface, albedo, sun_cosine, view, light) for view in (0.0, sky_view)
            )
            return mi.Vector3f(shut), mi.Vector3f(opened)
        lamps, lamp_glints = lamplight(self.scenery, hit, look, direction, light.night, shadows=direct)
        # A lamp in a ripple would be a single blinding sample; `lamp_glints` stands for it.
        glow = dr.select(direct, look.glow, look.glow / (1 + look.glow.x / _BRIGHTEST_MIRRORED_NITS))
        own = look.albedo * (light.sun_lux * sun_cosine + lamps) / dr.pi + glow + lamp_glints
        open_lux = dr.lerp(light.ground_lux, light.sky_lux, sky_view) + light.night * 0.25
        # What blocks the sky is itself lit, and sends some light on.
        shut_lux = 0.3 * light.ground_lux + 0.12 * light.sky_lux + 0.035 * light.sun_lux * dr.select(leaves, 2.0, 1.0)
        return own + look.albedo * shut_lux / dr.pi, own + look.albedo * open_lux / dr.pi


def _smoothed(tally: Jit, eye: Eye, geometry: Geometry) -> Jit:
    """The open share of each pixel's neighbours that lie on the same surface."""
    side, place, size = 2 * _SMOOTHING_PX + 1, mi.Vector2i(eye.place()), mi.Vector2i(eye.grid.width, eye.grid.height)
    leaves = geometry.surface == int(Surface.FOLIAGE)
    nearness = 1 / geometry.range_m
    guide = dr.ravel(mi.ArrayXf(*geometry.normal, nearness, tally.y, tally.z, 0, 0))

    def add(tap: Jit, total: Jit) -> tuple[Jit, Jit]:
        step = mi.Vector2i(mi.Int32(tap % side), mi.Int32(tap // side)) - _SMOOTHING_PX
        column, row = dr.clip(place + step, 0, size - 1)
        x, y, z, near, hits, opens, *_ = jit.row(guide, mi.UInt32(row * size.x + column), 8)
        alike = dr.select(leaves, 1, jit.smoothstep(0.6, 0.95, dr.dot(geometry.normal, mi.Vector3f(x, y, z))))
        alike *= 1 - jit.smoothstep(0.04, 0.15, dr.abs(near - nearness) / (nearness + 1e-9))
        # This tent weighs each place of the 4 x 4 tile the same.
        tent = dr.prod(_SMOOTHING_PX + 1 - dr.abs(mi.Vector2f(step)))
        return tap + 1, total + (alike + 1e-3) * tent * mi.Vector2f(hits, opens)

    total = dr.while_loop((mi.UInt32(0), mi.Vector2f(0)), lambda tap, _: (tap < side * side) & (tally.x > 0), add)[1]
    return (total.y + 0.7e-6) / (total.x + 1e-6)
