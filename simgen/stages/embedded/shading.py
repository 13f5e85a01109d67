"""Traces a town for one sensor.

Sun, lamps and one mirror bounce are exact. All that is sampled at random is how open each point is to the
sky; that one number is smoothed across the picture, so plates have no grain.
"""

from dataclasses import dataclass

import drjit as dr
import mitsuba as mi

from sensors import jit
from sensors.air import transmission
from sensors.arrays import Array, Jit
from sensors.calibration import Grid
from sensors.ir import heat
from sensors.optics import luminance
from sensors.surfaces import Surface
from simgen.stages.embedded.materials import Pattern
from simgen.stages.embedded.patterns import Look, Season, look_of
from simgen.stages.embedded.scenery import FAR_M, LAMPS_PER_POINT, Hit, Scenery
from simgen.stages.embedded.sky import Sky
from simgen.tracing import fresnel, glint, lattice

_OCCLUSION_REACH_M, _LAMP_REACH_M = 25.0, 42.0
_SHADOWS_FROM_LUX = (0.15, 0.45)
_BRIGHTEST_MIRRORED_NITS = 30.0
_SMOOTHING_PX = 3


@dataclass
class Eye:
    """A sensor's grid in the world, for kernels."""

    grid: Grid
    position: Jit
    axes: list[Jit]
    cells: int

    @classmethod
    def of(cls, grid: Grid, world_from_sensor: Array) -> "Eye":
        *axes, position = map(jit.uniform, world_from_sensor[:3].T)
        return cls(jit.uniform(grid), position, axes, grid.width * grid.height)

    def place(self) -> Jit:
        """The column and row of every cell."""
        row, column = jit.divide(dr.arange(mi.UInt32, self.cells), self.grid.width)
        return mi.Vector2u(column, row)

    def direction(self, offset: Jit = (0.5, 0.5)) -> Jit:
        column, row = mi.Vector2f(self.place()) + offset
        return sum(axis * part for axis, part in zip(self.axes, self.grid.ray(column, row, dr), strict=True))


@dataclass
class Geometry:
    """What the ray through each cell's centre meets."""

    range_m: Jit
    surface: Jit
    normal: Jit
    cos_incidence: Jit


def trace_geometry(scenery: Scenery, eye: Eye, season: Season) -> Geometry:
    direction = eye.direction()
    hit = scenery.hit(eye.position, direction)
    surface = dr.select(hit.found, look_of(hit, direction, mi.Float(0), season).surface, int(Surface.SKY))
    geometry = Geometry(hit.range_m, surface, hit.normal, -dr.dot(hit.normal, direction))
    dr.eval(geometry)
    return geometry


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

        def sample(index: Jit, shut: Jit, opened: Jit, tally: Jit) -> tuple[Jit, ...]:
            direction = eye.direction(lattice(index, mi.Float(count)))
            toward_sky = mi.warp.square_to_cosine_hemisphere(
                lattice(index // 2 * 16 + turn, mi.Float((count + 1) // 2 * 16))
            )
            more = self._path(eye.position, direction, 1 / eye.grid.cells_per_rad, toward_sky, index % 2 == 0)
            return index + 1, shut + more[0], opened + more[1], tally + more[2]

        state = (dr.zeros(mi.UInt32, eye.cells), mi.Vector3f(0), mi.Vector3f(0), mi.Vector3f(0))
        _, shut, opened, tally = dr.while_loop(state, lambda index, *_: index < count, sample)
        dr.eval(shut, opened, tally)
        return (shut + opened * _smoothed(tally, eye, geometry)) / mi.Float(count), 1 - tally.x / mi.Float(count)

    def _path(self, origin: Jit, direction: Jit, pixel_rad: Jit, toward_sky: Jit, probes: Jit) -> tuple[Jit, Jit, Jit]:
        """Radiance with the first hit shut off from the sky; what an open sky adds; and counts: hit, probed, open."""

        def bounce(
            depth: Jit,
            going: Jit,
            origin: Jit,
            direction: Jit,
            way_m: Jit,
            weight: Jit,
            shut: Jit,
            opened: Jit,
            tally: Jit,
        ) -> tuple[Jit, ...]:
            hit, first = self.scenery.hit(origin, direction), depth == 0

            def on_surface(shut: Jit, opened: Jit, tally: Jit) -> tuple[Jit, ...]:
                look = look_of(hit, direction, pixel_rad * (way_m + hit.range_m), self.season)
                start = hit.point + hit.normal * (0.004 + 2e-5 * hit.range_m)
                dark, bright = self._radiance(hit, look, start, direction, first)
                cosine = -dr.dot(look.normal, direction)
                mirrored = dr.minimum(look.mirror / 0.025, 1) * fresnel(look.mirror, cosine)
                mirrored = dr.select(first & (mirrored > 0.004), mirrored, 0)
                through = transmission(self.sky.clouds.extinction, hit.range_m)
                kept = weight * through * (1 - mirrored)
                shut = (
                    shut
                    + weight * (1 - through) * self.sky.clouds.airlight
                    + kept * dr.select(first, dark, dr.lerp(dark, bright, 0.7))
                )
                blocked = self.scenery.blocked(
                    start, mi.Frame3f(hit.normal).to_world(toward_sky), _OCCLUSION_REACH_M, first & probes
                )
                opened = dr.select(first, kept * (bright - dark), opened)
                tally = dr.select(first, mi.Vector3f(1, mi.Float(probes), mi.Float(probes & ~blocked)), tally)
                onward = direction + 2 * cosine * look.normal
                onward = dr.normalize(onward + hit.normal * dr.maximum(0.005 - dr.dot(onward, hit.normal), 0))
                return start, onward, weight * through * mirrored, shut, opened, tally

            def in_sky(shut: Jit, opened: Jit, tally: Jit) -> tuple[Jit, ...]:
                # The sky seen directly is added at each tick, when the clouds have moved.
                reflected = dr.if_stmt((), first, lambda: mi.Vector3f(0), lambda: weight * self.sky.radiance(direction))
                return origin, direction, mi.Float(0), shut + reflected, opened, tally

            start, onward, left, *sums = dr.if_stmt((shut, opened, tally), hit.found, on_surface, in_sky)
            return depth + 1, left > 0, start, onward, way_m + hit.range_m, left, *sums

        zero = mi.Vector3f(0)
        state = (
            mi.UInt32(0),
            mi.Bool(True),
            mi.Vector3f(origin),
            mi.Vector3f(direction),
            mi.Float(0),
            mi.Float(1),
            zero,
            mi.Vector3f(zero),
            mi.Vector3f(zero),
        )
        return dr.while_loop(state, lambda depth, going, *_: going, bounce)[-3:]

    def _radiance(self, hit: Hit, look: Look, start: Jit, direction: Jit, direct: Jit) -> tuple[Jit, Jit]:
        """Of a point that is shut off from the sky, and of one that is open to it."""
        light, leaves = self.light, hit.material.pattern == int(Pattern.LEAVES)
        cosine = dr.dot(hit.normal, light.to_sun)
        faces_sun = dr.select(leaves, dr.maximum(cosine, -0.45 * cosine), cosine)  # leaves let light through
        start_sunward = dr.select(cosine < 0, 2 * hit.point - start, start)
        lit = (faces_sun > 0) & (light.sunshine > 0)
        lit &= ~self.scenery.blocked(start_sunward, light.to_sun, FAR_M, lit)
        sun_cosine, sky_view = dr.select(lit, faces_sun, 0), dr.select(leaves, 0.75, 0.5 + 0.5 * hit.normal.z)
        if self.thermal:
            albedo = dr.minimum(luminance(list(look.albedo)), 1)
            shut, opened = (
                heat.scenery_radiance(look.surface, albedo, sun_cosine, view, light) for view in (0.0, sky_view)
            )
            return mi.Vector3f(shut), mi.Vector3f(opened)
        lamps, lamp_glints = self._lamplight(hit, look, start, direction, direct)
        # A lamp in a ripple would be a single blinding sample; `lamp_glints` stands for it.
        glow = dr.select(direct, look.glow, look.glow / (1 + look.glow.x / _BRIGHTEST_MIRRORED_NITS))
        own = look.albedo * (light.sun_lux * sun_cosine + lamps) / dr.pi + glow + lamp_glints
        open_lux = dr.lerp(light.ground_lux, light.sky_lux, sky_view) + light.night * 0.25
        # What blocks the sky is itself lit, and sends some light on.
        shut_lux = 0.3 * light.ground_lux + 0.12 * light.sky_lux + 0.035 * light.sun_lux * dr.select(leaves, 2.0, 1.0)
        return own + look.albedo * shut_lux / dr.pi, own + look.albedo * open_lux / dr.pi

    def _lamplight(self, hit: Hit, look: Look, start: Jit, direction: Jit, direct: Jit) -> tuple[Jit, Jit]:
        def add(rank: Jit, lux: Jit, glints: Jit) -> tuple[Jit, Jit, Jit]:
            position, candela = self.scenery.lamp_near(hit.point, rank)
            distance_m = dr.norm(position - start)
            to_lamp = (position - start) / distance_m
            cosine = dr.dot(hit.normal, to_lamp)
            spread = (0.1 + 0.9 * jit.smoothstep(-0.05, 0.45, to_lamp.z)) * (
                1 - jit.smoothstep(0.5, 1, distance_m / _LAMP_REACH_M)
            )
            arriving = dr.select(cosine > 0, self.light.night * candela * spread / (dr.square(distance_m) + 1), 0)
            # Faint light casts faint shadows, which are not worth a ray.
            shadow = dr.select(direct, jit.smoothstep(*_SHADOWS_FROM_LUX, arriving.y * cosine), 0)
            arriving *= 1 - dr.select(self.scenery.blocked(start, to_lamp, distance_m - 0.5, shadow > 0), shadow, 0)
            wet_shine = dr.minimum(look.mirror, 0.03) * glint(look.normal, direction, to_lamp, 140) * 6
            return rank + 1, lux + arriving * cosine, glints + arriving * wet_shine

        state = (mi.UInt32(0), mi.Vector3f(0), mi.Vector3f(0))
        return dr.while_loop(
            state, lambda rank, *_: (rank < LAMPS_PER_POINT) & (self.light.night > 0) & hit.found, add
        )[1:]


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
