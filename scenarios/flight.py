"""Flight: a loop flown within an airframe's limits, and the attitude that this takes."""

from typing import NamedTuple

import numpy as np
from scipy.interpolate import BSpline, CubicSpline

from scenarios.airframes import GRAVITY_MPS2, Airframe
from sensors import frames
from sensors.arrays import Array, Triple

KNOT_S, _DEGREE, _MARGIN_S = 0.2, 5, 1.0
MOST_STRAIN = 0.99  # the rest is for the moments between samples
_STATIONS = 256
_YAW_RAD_S = 2.0
_STRONGEST_WIND = 0.35  # of the top speed; nobody flies a toy in a gale
_GUST = 0.15  # of the mean wind, at each of these rates
_GUSTS_HZ = np.array([[0.23, 0.31, 0.17], [0.71, 0.59, 0.83]])


class Loop(NamedTuple):
    """Waypoints that close on themselves, each with the speed that is wanted there."""

    points_m: Array
    speeds_mps: Array


def trajectory(controls_m: Array) -> BSpline:
    """Position against time: a quintic spline, so that acceleration and attitude are smooth."""
    knots_s = (np.arange(len(controls_m) + _DEGREE + 1) - _DEGREE) * KNOT_S - _MARGIN_S
    return BSpline(knots_s, controls_m, _DEGREE)


def control_count(duration_s: float) -> int:
    return int((duration_s + 2 * _MARGIN_S) / KNOT_S) + _DEGREE + 1


def control_times_s(numbers: Array) -> Array:
    """When a trajectory passes each of these control points."""
    return (numbers - (_DEGREE - 1) / 2) * KNOT_S - _MARGIN_S


def yaws_along(controls_m: Array, first_rad: float) -> Array:
    """Control points of a yaw that turns toward the way flown, and holds while the craft hardly moves."""
    yaws_rad = [first_rad]
    for step, (x, y, _) in enumerate(np.diff(controls_m, axis=0) / KNOT_S):
        off_rad = (np.arctan2(y, x) - yaws_rad[-1] + np.pi) % (2 * np.pi) - np.pi
        most_rad = _YAW_RAD_S * KNOT_S if step else np.pi
        yaws_rad.append(yaws_rad[-1] + np.clip(off_rad, -most_rad, most_rad) * np.clip(np.hypot(x, y) - 0.3, 0, 1))
    return np.r_[yaws_rad[1], yaws_rad[1:]]


def felt_wind_mps(wind_mps: Triple, airframe: Airframe) -> Array:
    strongest_mps = _STRONGEST_WIND * airframe.max_speed_mps
    return np.array(wind_mps) * strongest_mps / max(float(np.linalg.norm(wind_mps)), strongest_mps)


def gusting(wind_mps: Array, position_m: Array, times_s: Array) -> Array:
    """The wind where each flyer is: its mean, and gusts of about a fifth of that."""
    phase = 2 * np.pi * times_s[..., None, None] * _GUSTS_HZ + 0.05 * position_m[..., None, ::-1]
    return wind_mps + _GUST * np.linalg.norm(wind_mps, axis=-1, keepdims=True) * np.sin(phase).sum(axis=-2)


def thrust_mps2(acceleration_mps2: Array, air_velocity_mps: Array, drag_per_m: Array | float) -> Array:
    """Thrust over mass: what accelerates the craft, carries it and beats its drag."""
    drag = drag_per_m * np.linalg.norm(air_velocity_mps, axis=-1, keepdims=True) * air_velocity_mps
    return acceleration_mps2 + (0, 0, GRAVITY_MPS2) + drag


def _cross(a: Array, b: Array) -> Array:
    return a[..., (1, 2, 0)] * b[..., (2, 0, 1)] - a[..., (2, 0, 1)] * b[..., (1, 2, 0)]


def attitude(thrust: Array, heading: Array, winged: Array) -> Array:
    """Rotations (..., 3, 3). Rotors point up the thrust; wings point along the heading and bank."""
    left = frames.unit(_cross(thrust, heading))
    forward = frames.unit(np.where(winged[..., None], heading, _cross(left, thrust)))
    return np.stack([forward, left, _cross(forward, left)], axis=-1)


def fly(loop: Loop, airframe: Airframe, wind_mps: Array, duration_s: float, rng: np.random.Generator) -> Array | None:
    """The control points of a trajectory round the loop, or None if the airframe cannot fly it."""
    closed = np.vstack([loop.points_m, loop.points_m[:1]])
    curve = CubicSpline(np.linspace(0, 1, len(closed)), closed, bc_type="periodic")
    stations = np.linspace(0, 1, _STATIONS + 1)
    tangent, bend = curve(stations, 1), curve(stations, 2)
    rate = np.linalg.norm(tangent, axis=1)
    distance_m = np.r_[0, np.cumsum(rate[1:] + rate[:-1]) / (2 * _STATIONS)]
    curvature = np.linalg.norm(_cross(tangent, bend), axis=1) / rate**3 + 1e-9
    wanted_mps = np.interp(stations, np.linspace(0, 1, len(closed)), np.r_[loop.speeds_mps, loop.speeds_mps[0]])
    climbing_mps = 0.95 * airframe.max_climb_mps * rate / (np.abs(tangent[:, 2]) + 1e-9)
    three_laps_m = np.concatenate([distance_m + lap * distance_m[-1] for lap in range(3)])
    start, boldness = rng.random(), rng.uniform(0.55, 1)
    for care in 0.8 ** np.arange(6):
        turning_mps2 = care * boldness * airframe.max_acceleration_mps2
        speed_mps = np.minimum.reduce([care**0.5 * wanted_mps, np.sqrt(turning_mps2 / curvature), climbing_mps])
        speed_mps = reachable(np.tile(speed_mps, 3), three_laps_m, 0.6 * turning_mps2)[len(rate) : 2 * len(rate)]
        speed_mps = np.maximum(speed_mps, 1.05 * airframe.min_speed_mps)
        arrival_s = np.r_[0, np.cumsum(2 * np.diff(distance_m) / (speed_mps[1:] + speed_mps[:-1]))]
        times_s = (start * arrival_s[-1] + np.arange(control_count(duration_s)) * KNOT_S) % arrival_s[-1]
        controls_m = curve(CubicSpline(arrival_s, stations)(times_s))
        if within_limits(controls_m, airframe, wind_mps, duration_s):
            return controls_m
    return None


def reachable(speed_mps: Array, distance_m: Array, acceleration_mps2: float) -> Array:
    """Lower the speeds along a way until each can be reached from its neighbours."""
    energy, work = speed_mps**2, 2 * acceleration_mps2 * distance_m
    speeding_up = np.minimum.accumulate(energy - work) + work
    slowing_down = np.minimum.accumulate((energy + work)[::-1])[::-1] - work
    return np.sqrt(np.minimum(speeding_up, slowing_down))


def strain(controls_m: Array, airframe: Airframe, wind_mps: Array, times_s: Array, anywhere: bool = False) -> Array:
    """At each time, the largest share that is used of a limit: speed, climb, acceleration or tilt.

    Gusts differ from place to place. `anywhere` takes the worst of them, for a flight that is yet to be moved.
    """
    spline = trajectory(controls_m)
    velocity, acceleration = spline(times_s, 1), spline(times_s, 2)
    if anywhere:
        winds_mps = wind_mps + frames.box_corners([2 * len(_GUSTS_HZ) * _GUST * np.linalg.norm(wind_mps)] * 3)[:, None]
    else:
        winds_mps = gusting(wind_mps, spline(times_s), times_s)[None]
    upright = frames.unit(thrust_mps2(acceleration, velocity - winds_mps, airframe.drag_per_m))[..., 2].min(axis=0)
    used = (
        np.linalg.norm(velocity, axis=1) / airframe.max_speed_mps,
        np.abs(velocity[:, 2]) / airframe.max_climb_mps,
        np.linalg.norm(acceleration, axis=1) / airframe.max_acceleration_mps2,
        np.degrees(np.arccos(upright)) / airframe.max_tilt_deg,
    )
    return np.max(used, axis=0)


def within_limits(controls_m: Array, airframe: Airframe, wind_mps: Array, duration_s: float) -> bool:
    times_s = np.arange(0, duration_s + KNOT_S, KNOT_S / 4)
    return bool(strain(controls_m, airframe, wind_mps, times_s).max() < MOST_STRAIN)
