"""A route flown within an airframe's limits: at its own pace where that can be done, and slower where not."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np
from scipy.interpolate import Akima1DInterpolator, make_interp_spline
from scipy.ndimage import gaussian_filter1d

from scenarios import flight
from scenarios.airframes import Airframe
from scenarios.flight import KNOT_S
from scenarios.missions.route import Route
from sensors.arrays import Array

_STEP_S, _LEAD_S, _ROUNDS = 0.1, 3.0, 80
_ROUNDING_KNOTS = 1.0  # how far corners and the noise of a log are smoothed
_KNOTS_BEFORE = 7  # control points that come before the clip opens
_WINGS_MPS2 = 1.0  # with which they change their speed and their climb
_USED = 0.97  # of the limits of speed and climb


def arrivals_s(route: Route, airframe: Airframe, cruise_mps: float) -> Array:
    """When each point is reached, if turns and starts took no time."""
    fastest_s = route.lengths_m / airframe.max_speed_mps, np.abs(np.diff(route.points_m[:, 2])) / airframe.max_climb_mps
    return np.r_[0, np.cumsum(np.maximum(route.legs_s(cruise_mps), np.maximum(*fastest_s) / _USED))]


def looped(route: Route, cruise_mps: float, duration_s: float) -> Route:
    """Back to the first point and round again, for this long at least."""
    points_m = np.vstack([route.points_m, route.points_m[:1]])
    lap = Route(points_m, np.r_[route.speeds_mps, np.nan], np.r_[route.least_s, 0])
    laps = int((duration_s + _LEAD_S) / max(lap.legs_s(cruise_mps).sum(), _STEP_S)) + 1
    points_m = np.vstack([np.tile(route.points_m, (laps, 1)), route.points_m[:1]])
    return replace(
        route, points_m=points_m, speeds_mps=np.tile(lap.speeds_mps, laps), least_s=np.tile(lap.least_s, laps)
    )


def follow(
    route: Route, airframe: Airframe, wind_mps: Array, cruise_mps: float, start_s: float, duration_s: float
) -> Array | None:
    """Control points, from `start_s` into the route. At its end rotors hover, and wings go round again."""
    if airframe.min_speed_mps:
        return _on_wings(route, airframe, wind_mps, cruise_mps, start_s, duration_s)
    planned_s, points_m = _stretch(route, arrivals_s(route, airframe, cruise_mps), start_s, duration_s)
    lengths_m = np.linalg.norm(np.diff(points_m, axis=0), axis=1)
    along_m, caps_mps = np.cumsum(lengths_m) - lengths_m / 2, np.full(len(lengths_m), 2.0 * airframe.max_speed_mps)
    spare = round(_LEAD_S / KNOT_S) // 3
    knots_s = flight.control_times_s(np.arange(-spare, flight.control_count(duration_s) + spare))
    checks_s = np.arange(0, duration_s + KNOT_S, KNOT_S / 4)
    for _ in range(_ROUNDS):
        allowed_mps = flight.reachable(caps_mps, along_m, 0.45 * airframe.max_acceleration_mps2)
        legs_s = np.maximum(np.diff(planned_s), lengths_m / allowed_mps)
        flown_s = np.r_[0, np.cumsum(legs_s)]
        flown_s -= np.interp(start_s, planned_s, flown_s)
        controls_m = np.column_stack([np.interp(knots_s, flown_s, axis) for axis in points_m.T])
        controls_m = gaussian_filter1d(controls_m, _ROUNDING_KNOTS, axis=0)[spare:-spare]
        strain = flight.strain(controls_m, airframe, wind_mps, checks_s, anywhere=True)
        over = strain >= flight.MOST_STRAIN
        if not over.any():
            return controls_m
        # The cause of a strain may lie a little to either side of it.
        legs = np.searchsorted(flown_s, checks_s[over, None] + (-KNOT_S, 0, KNOT_S)).clip(1, len(legs_s)) - 1
        slower_mps = (lengths_m / legs_s)[legs] / strain[over, None].clip(1.2, 2) ** 0.5
        np.minimum.at(caps_mps, legs, np.where(slower_mps > 0.05, slower_mps, np.inf))
    return None


def _stretch(route: Route, times_s: Array, start_s: float, duration_s: float) -> tuple[Array, Array]:
    """Times and places, close together, of the part of a route that a clip can reach."""
    distinct = np.r_[True, np.diff(times_s) > 1e-6]
    times_s, points_m = times_s[distinct], route.points_m[distinct]
    wanted_s = np.arange(start_s - _LEAD_S, start_s + duration_s + _LEAD_S, _STEP_S)
    if len(times_s) == 1:
        return wanted_s, np.tile(points_m, (len(wanted_s), 1))
    line = make_interp_spline(times_s, points_m, k=1)  # it runs on backward, so a clip opens at speed
    if not route.timed:
        corners_s = times_s[(times_s > wanted_s[0]) & (times_s < wanted_s[-1])]
        wanted_s = np.unique(np.r_[wanted_s, corners_s].round(6))
    until_s = np.minimum(wanted_s, times_s[-1])
    if not route.timed or len(times_s) < 3:
        return wanted_s, line(until_s)
    curve = Akima1DInterpolator(times_s, points_m, method="makima")
    return wanted_s, np.where(until_s[:, None] < 0, line(until_s), curve(until_s))


def _on_wings(
    route: Route, airframe: Airframe, wind_mps: Array, cruise_mps: float, start_s: float, duration_s: float
) -> Array | None:
    times_s, count = arrivals_s(route, airframe, cruise_mps), flight.control_count(duration_s)
    for boldness in (0.7, 0.5, 0.35):
        steps = _steered(route, airframe, times_s, start_s % times_s[-1], boldness * airframe.max_acceleration_mps2)
        points_m = np.array(list(islice(steps, count)))
        before_m = points_m[0] + np.outer(
            flight.control_times_s(np.arange(_KNOTS_BEFORE)) / KNOT_S, points_m[1] - points_m[0]
        )
        controls_m = gaussian_filter1d(np.vstack([before_m, points_m]), _ROUNDING_KNOTS, axis=0)[:count]
        if flight.within_limits(controls_m, airframe, wind_mps, duration_s):
            return controls_m
    return None


def _steered(route: Route, airframe: Airframe, times_s: Array, start_s: float, turning_mps2: float) -> Iterator[Array]:
    """A place for each knot. Wings steer for the next point, and take the one after it from a turn's radius away."""
    points_m, most_climb_mps = route.points_m, 0.8 * airframe.max_climb_mps
    legs_mps = np.r_[0, route.lengths_m / np.maximum(np.diff(times_s), 1e-9)]
    legs_mps = legs_mps.clip(1.1 * airframe.min_speed_mps, 0.9 * airframe.max_speed_mps)
    position_m = np.array([np.interp(start_s, times_s, axis) for axis in points_m.T])
    goal = int(np.searchsorted(times_s, start_s, "right"))
    speed_mps, heading_rad, climb_mps, step_s = legs_mps[goal], 0.0, 0.0, np.inf  # the first step sets them at once
    while True:
        yield position_m
        for _ in points_m:
            east_m, north_m, up_m = points_m[goal] - position_m
            if (level_m := np.hypot(east_m, north_m) + 1e-6) > speed_mps**2 / turning_mps2:
                break
            goal = (goal + 1) % len(points_m)
        off_rad = (np.arctan2(north_m, east_m) - heading_rad + np.pi) % (2 * np.pi) - np.pi
        wanted_mps = np.clip(speed_mps * up_m / level_m, -most_climb_mps, most_climb_mps)
        most_rad, most_mps = step_s * turning_mps2 / speed_mps, step_s * _WINGS_MPS2
        heading_rad += np.clip(off_rad, -most_rad, most_rad)
        speed_mps += np.clip(legs_mps[goal] - speed_mps, -most_mps, most_mps)
        climb_mps += np.clip(wanted_mps - climb_mps, -most_mps, most_mps)
        step_s = KNOT_S
        position_m = position_m + step_s * np.array(
            [speed_mps * np.cos(heading_rad), speed_mps * np.sin(heading_rad), climb_mps]
        )


def refusal(route: Route, airframe: Airframe) -> str | None:
    if not airframe.min_speed_mps:
        return None
    level_m = np.linalg.norm(np.diff(route.points_m[:, :2], axis=0), axis=1)
    stays = (route.least_s * airframe.min_speed_mps / 2 > level_m).any() or level_m.sum() < 1
    return "it stays in one place or nearly so, and wings cannot" if stays else None
