"""The voice of a drone, from its build and from the thrust that its flight takes."""

import zlib

import numpy as np
from scipy.interpolate import make_interp_spline

from sensors.arrays import Array
from sensors.audio.scene import Flyer
from sensors.audio.signals import Band
from sensors.audio.sources import Clock, Source, Tone, Voice, course, scattered

_GRAVITY_MPS2, _AIR_KG_M3, _AIR_RAYL = 9.81, 1.225, 413.0
# Rotors whose tips move at this speed radiate this share of their ideal power, which grows as its square.
_TIP_MPS, _RADIATED = 70.0, 1e-5
_CRUISE_LOAD = 0.2  # a propeller's thrust over the weight, in level flight
_LEAST_LOAD = 0.15  # motors idle, and never stop
_ORDERS = np.arange(1, 257)  # harmonics of the shaft


def rotor_loads(flyer: Flyer, times_s: Array) -> Array:
    """(rotors, times): each rotor's thrust, over what it gives in hover or cruise."""
    axes = flyer.world_from_object[:, :3, :3]
    thrust, air = (np.einsum("tij,ti->tj", axes, world) for world in (flyer.thrust_mps2, flyer.air_velocity_mps))
    if not flyer.hubs_m:
        return np.maximum(1 + thrust[None, :, 0] / (_CRUISE_LOAD * _GRAVITY_MPS2), _LEAST_LOAD)
    hubs_m = np.array(flyer.hubs_m)
    # To swing its axis toward one side, a craft pushes harder on the other. Its mass sits at half an arm's length.
    swing = np.einsum("tij,ti->tj", axes, np.gradient(np.gradient(axes[:, :, 2], times_s, axis=0), times_s, axis=0))
    turning = -0.5 * hubs_m @ swing[:, :2].T / _GRAVITY_MPS2
    # The oncoming air lifts the leading side, so the trailing rotors work harder.
    arm_m = max(np.linalg.norm(hubs_m, axis=1).max(), flyer.rotor_radius_m)
    trim = -hubs_m / arm_m @ air[:, :2].T / (flyer.rotor_rad_s * flyer.rotor_radius_m)
    return np.maximum(np.linalg.norm(thrust, axis=1) / _GRAVITY_MPS2 * (1 + trim) + turning, _LEAST_LOAD)


def pressure_at_1m_pa(thrust_n: float, radius_m: float, tip_mps: float) -> float:
    """Of one rotor, averaged over all directions."""
    ideal_w = thrust_n**1.5 / np.sqrt(2 * _AIR_KG_M3 * np.pi * radius_m**2)
    return float(np.sqrt(_RADIATED * (tip_mps / _TIP_MPS) ** 2 * ideal_w * _AIR_RAYL / (4 * np.pi)))


def _timbre(blades: int, radius_m: float, rng: np.random.Generator) -> Array:
    """Blade passes, the weak orders of blades that are not quite alike, and the motor's whine."""
    passing = _ORDERS % blades == 0
    levels = np.maximum(_ORDERS / blades, 1) ** -rng.uniform(0.6, 1.1) / (1 + (_ORDERS / blades / 30) ** 2)
    levels *= np.where(passing, 1, rng.uniform(0.05, 0.25))
    poles = 12 if radius_m < 0.07 else 14 if radius_m < 0.2 else 28
    levels[poles * np.array([1, 3, 6]) - 1] += rng.uniform((0.05, 0.2, 0.2), (0.25, 0.6, 0.7))
    return np.abs(scattered(levels, 3, rng))


def drone(flyer: Flyer, times_s: Array, clock: Clock, wind_mps: float, rng: np.random.Generator) -> Source:
    """What a model's name seeds is the same in every clip. `rng` tells one craft of that model from another."""
    make = np.random.default_rng(zlib.crc32(flyer.model.encode()))
    radius_m = flyer.rotor_radius_m or _TIP_MPS / flyer.rotor_rad_s
    tip_mps, hover_hz = flyer.rotor_rad_s * radius_m, flyer.rotor_rad_s / (2 * np.pi)
    timbre, hiss_share = _timbre(flyer.blades, radius_m, make), make.uniform(0.4, 0.7)
    band = Band(2 * flyer.blades * hover_hz, make.uniform(2, 4) * tip_mps / radius_m, make.uniform(1.1, 1.6))

    loads = np.array([np.interp(clock.times_s, times_s, load) for load in rotor_loads(flyer, times_s)])
    count = len(loads)
    # No craft is quite balanced, and its controller answers every eddy.
    unrest = (0.004 + 0.002 * wind_mps) * (clock.wander(rng, count, 0.15) + 0.4 * clock.wander(rng, count, 0.02))
    speeds = np.sqrt(loads) * np.exp(rng.normal(0, 0.02, (count, 1)) + unrest)
    thrust_n = flyer.mass_kg * _GRAVITY_MPS2 / count * (1 if flyer.hubs_m else _CRUISE_LOAD)
    pressures_pa = pressure_at_1m_pa(thrust_n, radius_m, tip_mps) * speeds**2.5
    tonal_pa = (1 - hiss_share) ** 0.5 * pressures_pa * np.exp(0.2 * clock.wander(rng, count, 0.03))
    tones = [Tone(scattered(timbre, 2, rng), hover_hz * speed, pa) for speed, pa in zip(speeds, tonal_pa, strict=True)]
    hiss_pa = hiss_share**0.5 * np.linalg.norm(pressures_pa, axis=0) * np.exp(0.08 * clock.wander(rng, 1, 0.06)[0])
    voice = Voice(clock, tones, hiss_pa, band, int(rng.integers(2**63)), chop=0.3 * np.eye(flyer.blades)[-1])

    axis = make_interp_spline(times_s, flyer.world_from_object[:, :3, 2 if flyer.hubs_m else 0], k=1)
    path = course(times_s, flyer.world_from_object[:, :3, 3], flyer.velocity_mps)
    return Source(voice, path, lambda at_s: axis(at_s.clip(times_s[0], times_s[-1])))
