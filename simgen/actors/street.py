"""What a vehicle has that a flyer has not: the scenery's shade, lamplight, lamps of its own, and engine heat."""

from dataclasses import dataclass
from typing import NamedTuple

import drjit as dr
import mitsuba as mi
import numpy as np

from scenarios.traffic import Traffic
from sensors import jit
from sensors.arrays import Array, Jit
from sensors.ir.heat import band_radiance
from sensors.medium import Lighting
from sensors.optics import luminance
from simgen.actors.shade import Shade
from simgen.tracing import FacePoint

STANCE_COLUMNS = 16
GROUND, FORWARD, SIZE, LAMPLIGHT = slice(0, 3), slice(3, 6), slice(6, 9), slice(13, 16)
BAY, WARMTH, LIGHTS = 9, 10, 11
_GHOST_FADES_S = 200.0


class Stance(NamedTuple):
    """A vehicle at one tick, as a row of a table. A flyer's row is all zeros."""

    ground_m: Jit  # under its middle
    forward: Jit
    size_m: Jit
    bay_m: Jit  # 0 for a ghost
    warmth: Jit  # of its engine; or how much of a ghost is left
    lights: Jit
    braking: Jit
    lamplight_lux: Jit

    @classmethod
    def load(cls, table: Jit, index: Jit) -> "Stance":
        row = list(jit.row(table, index, STANCE_COLUMNS))
        ground_m, forward, size_m, lux = (mi.Vector3f(row[part]) for part in (GROUND, FORWARD, SIZE, LAMPLIGHT))
        return cls(ground_m, forward, size_m, *row[BAY : LAMPLIGHT.start], lux)  # type: ignore[call-arg]

    @property
    def axes(self) -> list[Jit]:
        left = mi.Vector3f(-self.forward.y, self.forward.x, 0)
        left *= dr.rsqrt(dr.squared_norm(left) + 1e-12)
        return [self.forward, left, dr.cross(self.forward, left)]

    def to_own(self, vector: Jit) -> Jit:
        return mi.Vector3f([dr.dot(axis, vector) for axis in self.axes])


def _stances(poses: Array, size_m: Array) -> Array:
    rows = np.zeros((len(poses), STANCE_COLUMNS), np.float32)
    rows[:, GROUND] = poses[:, :3, 3] - poses[:, :3, 2] * size_m[:, 2:] / 2
    rows[:, FORWARD], rows[:, SIZE] = poses[:, :3, 0], size_m
    return rows


def vehicle_stances(traffic: Traffic, poses: Array, bays_m: Array, night: bool, time_s: float) -> Array:
    rows = _stances(poses, traffic.size_m)
    states = np.array([(vehicle.warmth, night and vehicle.driven) for vehicle in traffic.vehicles])
    rows[:, BAY : LAMPLIGHT.start] = np.column_stack([bays_m, states, traffic.braking(np.array([time_s]))[0]])
    return rows


def ghost_stances(traffic: Traffic, time_s: float) -> Array:
    if not traffic.ghosts:
        return np.zeros((0, STANCE_COLUMNS), np.float32)
    poses, size_m, left_s = map(np.array, zip(*traffic.ghosts, strict=True))
    rows = _stances(poses, size_m)
    rows[:, WARMTH] = np.exp(np.minimum(left_s - time_s, 0) / _GHOST_FADES_S)
    return rows


@dataclass
class Street:
    """For the actors' kernel."""

    stances: Jit  # a row for each window
    shade: Shade

    def sunlit(self, stance: Stance, in_bay_m: Jit) -> Jit:
        own_m = in_bay_m + mi.Vector3f(-stance.bay_m, 0, stance.size_m.z / 2)
        point_m = stance.ground_m + sum(axis * part for axis, part in zip(stance.axes, own_m, strict=True))
        return dr.select(stance.bay_m > 0, self.shade.sunlit(point_m), 1)


def vehicle_radiance(
    band: str,
    stance: Stance,
    point: FacePoint,
    lamps: Jit,
    albedo: Jit,
    sun_cosine: Jit,
    sky_view: Jit,
    light: Lighting,
) -> Jit:
    """What is added to the radiance that a flyer of this finish would have."""
    if band == "thermal":
        # Thin metal follows the sun and the night sky closely, though less so in a headwind.
        absorbed = (1 - 0.8 * luminance(list(albedo))) * (light.sunshine * sun_cosine + 0.3 * (1 - light.night))
        weather_k = light.dryness * (17 * absorbed - 2 * light.clear_sky * sky_view) * (1 - 0.3 * stance.warmth)
        rise_k = dr.select(stance.bay_m > 0, weather_k, 0) + stance.warmth * (point.uv.x + stance.warmth * point.uv.y)
        return 0.92 * (band_radiance(light.air_k + rise_k) - band_radiance(light.air_k))
    glow_nits = stance.lights * lamps[0] + stance.braking * lamps[1] * dr.lerp(30, 1, light.night)
    # Gloss sends a little of the lamps' light back, even from black paint.
    return (albedo + 0.015) * stance.lamplight_lux * (0.2 + 0.8 * sky_view) / dr.pi + albedo * glow_nits
