"""The kernel that traces and shades actors, one lane for each cell of each window."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import drjit as dr
import mitsuba as mi
import numpy as np

from sensors import jit
from sensors.air import seen_through, transmission
from sensors.arrays import Array, Jit
from sensors.calibration import Grid
from sensors.ir import heat
from sensors.medium import Lighting
from sensors.optics import luminance
from simgen.actors.hangar import ROTORS_ASIDE_M, Hangar
from simgen.actors.street import Stance, Street, vehicle_radiance
from simgen.tracing import FacePoint, face_point, facing, fresnel, glint, lattice

_COLUMNS, _VECTORS = 32, 7


class Shot(NamedTuple):
    """One actor at one moment, as a row of a table. Vectors are in the actor's frame."""

    x_axis: Jit  # the sensor's
    y_axis: Jit
    eye_m: Jit
    velocity_mps: Jit
    to_sun: Jit
    up: Jit
    paint: Jit
    radius_m: Jit
    bay_m: Jit
    rotor_rad: Jit
    sweep_rad: Jit
    sunlit: Jit
    warmth: Jit  # scales how far its parts are above the air's temperature
    rays: Jit  # for a whole cell
    first_rival: Jit  # the span of `Cells.rivals` that may hide it
    last_rival: Jit

    @classmethod
    def load(cls, table: Jit, index: Jit) -> "Shot":
        row = list(jit.row(table, index, _COLUMNS))
        vectors = [mi.Vector3f(row[start : start + 3]) for start in range(0, 3 * _VECTORS, 3)]
        return cls._make([*vectors, *row[3 * _VECTORS :]][: len(cls._fields)])

    def table(self) -> Array:
        """From fields that are NumPy arrays, with a row for each shot."""
        rows = np.zeros((len(self.rays), _COLUMNS), np.float32)
        rows[:, : len(self) + 2 * _VECTORS] = np.column_stack(self)
        return rows

    def aim(self, direction: Jit, delay_s: Jit) -> tuple[Jit, Jit, Jit, Jit]:
        """A ray from where it enters the actor's sphere, in its bay; the way there; whether it enters."""
        axes = (self.x_axis, self.y_axis, dr.cross(self.x_axis, self.y_axis))
        direction = sum(axis * part for axis, part in zip(axes, direction, strict=True))
        eye = self.eye_m - self.velocity_mps * delay_s
        middle_m = -dr.dot(eye, direction)
        enters = (dr.squared_norm(eye + middle_m * direction) < dr.square(self.radius_m)) & (middle_m > -self.radius_m)
        lead_m = dr.maximum(middle_m - self.radius_m, 0)
        return eye + lead_m * direction + mi.Vector3f(self.bay_m, 0, 0), direction, lead_m, enters


@dataclass
class Cells:
    shots: Jit
    bounds: Jit  # of each shot's outline on the grid: left, top, right, bottom
    rivals: Jit
    window: Jit
    column: Jit
    row: Jit
    scenery_m: Jit  # 0 off the grid
    behind: list[Jit]  # the plate's radiance
    street: Street | None = None  # in a clip with vehicles


@dataclass
class Optics:
    band: str
    grid: Grid
    footprint: Jit
    readout_s: Jit
    extinction: Jit
    airlight: Jit


def blade_share(place: Jit, blades: Jit, angle_rad: Jit, sweep_rad: Jit) -> Jit:
    """How much of an exposure a point of the unit disc spends behind a blade."""
    radius = dr.maximum(dr.norm(place), 0.02)
    chord = 0.2 * dr.sqrt(dr.maximum(1 - radius * radius, 0)) * dr.minimum(0.35 + 2.2 * radius, 1)
    chord *= dr.minimum(9 / dr.square(blades), 1)  # a helicopter's many blades are slender
    # In units of the gap from one blade to the next.
    gap_rad = dr.two_pi / dr.abs(blades)
    width, sweep = dr.minimum(chord / radius / gap_rad, 1), dr.clip(sweep_rad / gap_rad, 1e-3, 8)
    start = (dr.atan2(place.y, place.x) * dr.sign(blades) - angle_rad) / gap_rad + (width - sweep) / 2

    def covered(until: Jit) -> Jit:
        return dr.floor(until) * width + dr.minimum(until - dr.floor(until), width)

    return dr.clip((covered(start + sweep) - covered(start)) / sweep, 0, 1)


def _lit(finish: Jit, normal: Jit, sunlit: Jit, shot: Shot) -> tuple[Jit, Jit, Jit]:
    """A point's albedo, the cosine of the sun on it, and the share of its view that is sky."""
    albedo = mi.Vector3f(finish[0], finish[1], finish[2]) * dr.select(finish[5] > 0, shot.paint, 1)
    return albedo, sunlit * dr.maximum(dr.dot(normal, shot.to_sun), 0), 0.5 + 0.5 * dr.dot(normal, shot.up)


def _shade(band: str, finish: Jit, normal: Jit, direction: Jit, sunlit: Jit, shot: Shot, light: Lighting) -> Jit:
    """Radiance; or for a beam, reflectance times the cosine of incidence."""
    albedo, sun_cosine, sky_view = _lit(finish, normal, sunlit, shot)
    heat_k, gloss, toward = finish[3] * shot.warmth, finish[4], -dr.dot(normal, direction)
    if band == "beam":
        return mi.Vector3f((0.08 + 0.8 * luminance(list(albedo))) * toward)
    if band == "thermal":
        sun_k = 6 * (1 - luminance(list(albedo))) * light.sunshine * sun_cosine
        return mi.Vector3f(
            heat.grey_body(light.air_k + heat_k + sun_k, 0.92, heat.surroundings_radiance(light, sky_view))
        )
    matte = albedo * (light.sun_lux * sun_cosine + dr.lerp(light.ground_lux, light.sky_lux, sky_view)) / dr.pi
    mirrored_up = dr.dot(direction + 2 * toward * normal, shot.up)
    mirrored = dr.lerp(light.ground_lux, light.sky_lux, jit.smoothstep(-0.2, 0.2, mirrored_up)) / dr.pi
    shine = 0.04 * gloss * sunlit * glint(normal, direction, shot.to_sun, 10 + 70 * gloss) * light.sun_lux
    return dr.lerp(matte, mirrored, 0.6 * gloss * fresnel(0.06, toward)) + shine


def _cast(hangar: Hangar, shot: Shot, origin: Jit, direction: Jit, length_m: Jit, active: Jit) -> tuple[Jit, Jit]:
    """Where a ray meets a rotor's disc in front of the body, and where it meets the body."""
    body = hangar.hit(origin, direction, length_m, active)
    beside = origin + mi.Vector3f(0, ROTORS_ASIDE_M, 0)
    return hangar.hit(beside, direction, dr.minimum(body.t, length_m), active & (shot.sweep_rad >= 0)), body


def _surface(hangar: Hangar, hit: Jit) -> tuple[FacePoint, Jit]:
    point = face_point(hangar.faces, dr.select(hit.is_valid(), hit.prim_index, 0), hit.prim_uv)
    return point, jit.row(hangar.finishes, point.material, 8)


def _blades(shot: Shot, point: FacePoint, finish: Jit) -> Jit:
    return blade_share(point.uv, finish[6], shot.rotor_rad + finish[7], shot.sweep_rad)


def _past_rivals(hangar: Hangar, cells: Cells, shot: Shot, sight: Jit, delay_s: Jit, range_m: Jit) -> Jit:
    """The share of a ray that other actors let through."""

    def test(index: Jit, clear: Jit) -> tuple[Jit, Jit]:
        rival = Shot.load(cells.shots, dr.gather(mi.UInt32, cells.rivals, index))
        origin, direction, lead_m, enters = rival.aim(sight, delay_s)
        length_m = dr.minimum(range_m - lead_m, 2 * rival.radius_m)
        rotor, body = _cast(hangar, rival, origin, direction, length_m, enters & (length_m > 0))
        hidden = dr.select(rotor.is_valid(), _blades(rival, *_surface(hangar, rotor)), 0)
        return index + 1, dr.select(body.is_valid(), 0, clear * (1 - hidden))

    state = (mi.UInt32(shot.first_rival), dr.select(dr.isfinite(range_m), 1.0, 0.0))
    return dr.while_loop(state, lambda index, clear: (index < mi.UInt32(shot.last_rival)) & (clear > 0), test)[1]


@jit.kernel
def trace_cells(hangar: Hangar, cells: Cells, optics: Optics, light: Lighting) -> list[Jit]:
    """For each cell: the shares `full`, `visible` and `rotor`, then three channels of `value`."""
    shot, band = Shot.load(cells.shots, cells.window), optics.band
    delay_s = (cells.row / optics.grid.height - 0.5) * optics.readout_s
    airlight = optics.airlight
    if band in ("colour", "luminance"):
        # Far scenery and the sky are mostly the air's own light, so an actor fades into just what is behind it.
        behind = mi.Vector3f(cells.behind * (3 // len(cells.behind)))
        if cells.street:  # but a lamp must not shine through a lorry
            is_vehicle = Stance.load(cells.street.stances, cells.window).bay_m > 0
            behind = dr.select(is_vehicle, dr.minimum(behind, 3 * airlight), behind)
        airlight = dr.lerp(behind, airlight, transmission(optics.extinction, cells.scenery_m))

    # Rays go only to the part of a cell that the outline covers, so an actor far under a pixel is still found.
    centre, bounds = mi.Vector2f(cells.column, cells.row) + 0.5, list(jit.row(cells.bounds, cells.window, 4))
    least, most = centre - optics.footprint / 2, centre + optics.footprint / 2
    low, high = dr.clip(mi.Vector2f(bounds[:2]), least, most), dr.clip(mi.Vector2f(bounds[2:]), least, most)
    sampled = dr.prod(dr.select(optics.footprint > 0, (high - low) / optics.footprint, 1))
    rays = dr.select(sampled > 0, shot.rays, 0)

    def sample(index: Jit, shares: Jit, value: Jit) -> tuple[Jit, Jit, Jit]:
        column, row = low + (high - low) * lattice(index, rays)
        sight = optics.grid.ray(column, row, dr)
        origin, direction, lead_m, enters = shot.aim(sight, delay_s)
        rotor, body = _cast(hangar, shot, origin, direction, 2 * shot.radius_m, enters)

        nearest_m = lead_m + dr.minimum(body.t, rotor.t)
        clear = _past_rivals(hangar, cells, shot, sight, delay_s, nearest_m)

        def add(hit: Jit, shares: Jit, value: Jit, left: Jit) -> tuple[Jit, Jit, Jit]:
            (point, finish), range_m, sunlit = _surface(hangar, hit), lead_m + hit.t, shot.sunlit
            normal, share = facing(point.normal, direction), left if hit is body else _blades(shot, point, finish)
            street = cells.street if hit is body else None
            if street:
                stance = Stance.load(street.stances, cells.window)
                sunlit = sunlit * street.sunlit(stance, origin + hit.t * direction)
            if hit is body and band in ("colour", "luminance"):
                start = origin + hit.t * direction + 0.01 * shot.radius_m * normal
                lit = (sunlit > 0) & (dr.dot(normal, shot.to_sun) > 0)
                sunlit = dr.select(hangar.blocked(start, shot.to_sun, 2 * shot.radius_m, lit), 0, sunlit)
            shaded = _shade(band, finish, normal, direction, sunlit, shot, light)
            if street:
                beamed = 0.1 + 0.9 * dr.square(direction.x)  # lamps shine along the road
                lamps = jit.row(hangar.lamps, point.material, 2) * beamed
                shaded += vehicle_radiance(band, stance, point, lamps, *_lit(finish, normal, sunlit, shot), light)
            if band == "beam":
                shaded.x = range_m
            else:
                shaded = seen_through(shaded, airlight, optics.extinction, range_m)
            shown = dr.select(range_m < cells.scenery_m, clear, 0)
            shares = shares + mi.Vector3f(share, shown * share, shown * float(hit is rotor))
            return shares, value + shown * share * shaded, left - share

        sums = (shares, value, mi.Float(1))
        for hit in (rotor, body):
            sums = dr.if_stmt(sums, hit.is_valid(), partial(add, hit), lambda *unchanged: unchanged)
        return index + 1, sums[0], sums[1]

    state = (mi.UInt32(0), mi.Vector3f(0), mi.Vector3f(0))
    _, shares, value = dr.while_loop(state, lambda index, *_: index < mi.UInt32(rays), sample)
    weight = dr.minimum(sampled, 1) / dr.maximum(rays, 1)
    value = list(value * weight)
    channels = {"colour": value, "luminance": [luminance(value)], "thermal": value[:1], "beam": value[:2]}[band]
    return [*(shares * weight), *channels]
