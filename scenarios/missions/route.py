"""A route: what every kind of mission file comes down to."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from pymap3d import enu2geodetic, geodetic2enu  # type: ignore[import-untyped]

from sensors.arrays import Array

MAX_EXTENT_M, MAX_LOG_S = 50_000, 86_400
_FASTEST_LOG_MPS = 200


@dataclass(frozen=True)
class Route:
    """Straight legs from point to point. A stay is a leg of no length."""

    points_m: Array  # east, north, up
    speeds_mps: Array  # of each leg; NaN where the file names none, and infinite where its time decides
    least_s: Array  # that each leg takes
    heights: Literal["ground", "sea", "none"] = "ground"  # what they are measured from
    notes: tuple[str, ...] = ()

    @property
    def timed(self) -> bool:
        return bool(np.isinf(self.speeds_mps).all())

    @property
    def lengths_m(self) -> Array:
        return np.linalg.norm(np.diff(self.points_m, axis=0), axis=1)

    @property
    def essence(self) -> tuple[Array, ...]:
        return self.points_m, self.speeds_mps, self.least_s, np.array(float(self.heights == "sea"))

    def legs_s(self, cruise_mps: float) -> Array:
        return np.maximum(
            self.least_s, self.lengths_m / np.where(np.isnan(self.speeds_mps), cruise_mps, self.speeds_mps)
        )


def planned(points_m: ArrayLike, speeds_mps: ArrayLike = np.nan, stays_s: ArrayLike = 0) -> Route:
    """From waypoints, each with the speed on the way to it and the time spent there."""
    points = _checked(points_m)
    speeds, stays = (np.broadcast_to(np.asarray(values, float), len(points)) for values in (speeds_mps, stays_s))
    least_s = np.column_stack([0 * stays, stays]).ravel()[1:]
    return Route(points.repeat(2, axis=0), speeds.repeat(2)[1:], least_s)


def logged(points_m: ArrayLike, times_s: ArrayLike, places: Sequence[str]) -> Route:
    """From positions with their times. `places` says where in the file each one stands."""
    points, steps_s = _checked(points_m), np.diff(np.asarray(times_s, float))
    lengths_m = np.linalg.norm(np.diff(points, axis=0), axis=1)
    faults = {
        "the time goes back; sort the file by time": steps_s < 0,
        "the time is that of the position before; give finer times": (steps_s == 0) & (lengths_m > 0),
        f"a jump at over {_FASTEST_LOG_MPS} m/s; remove a bad fix, or check the units": lengths_m
        > 10 + _FASTEST_LOG_MPS * steps_s,
    }
    for fault, found in faults.items():
        if found.any():
            raise ValueError(f"{places[found.argmax() + 1]}: {fault}")
    if not 0 < steps_s.sum() <= MAX_LOG_S:
        raise ValueError(
            f"its times span {steps_s.sum():,.0f} s, and must span more than 0 and at most {MAX_LOG_S:,}; "
            "if they are not seconds, name their unit, as in time_ms"
        )
    return Route(points, np.full(len(steps_s), np.inf), steps_s)


def _checked(points_m: ArrayLike) -> Array:
    points = np.asarray(points_m, float).reshape(-1, 3)
    if not len(points):
        raise ValueError("holds no positions")
    if not np.isfinite(points).all():
        raise ValueError(f"position {np.isfinite(points).all(axis=1).argmin() + 1} is not a number")
    if (extent_m := np.ptp(points, axis=0).max()) > MAX_EXTENT_M:
        raise ValueError(
            f"spans {extent_m / 1000:,.0f} km, and the limit is {MAX_EXTENT_M // 1000}; check its positions"
        )
    return points


def check_fix(latitude: float, longitude: float, place: str) -> None:
    if not (abs(latitude) <= 90 and abs(longitude) <= 180):
        raise ValueError(f"{place}: {latitude:g}, {longitude:g} is not a latitude and a longitude in degrees")


def east_north(latitude: ArrayLike, longitude: ArrayLike, origin: Sequence[float]) -> Array:
    """Metres (..., 2) from a latitude and longitude, on WGS 84."""
    latitudes, longitudes = np.asarray(latitude, float), np.asarray(longitude, float)
    return np.stack(geodetic2enu(latitudes, longitudes, 0, origin[0], origin[1], 0)[:2], axis=-1)


def latitude_longitude(points_m: Array, origin: Sequence[float]) -> Array:
    return np.stack(enu2geodetic(points_m[:, 0], points_m[:, 1], 0, origin[0], origin[1], 0)[:2], axis=-1)


def from_fixes(fixes: ArrayLike, places: Sequence[str]) -> Array:
    """Points from rows of latitude, longitude and height, with the first as the origin."""
    rows = np.asarray(fixes, float).reshape(-1, 3)
    if not len(rows):
        return rows
    for (latitude, longitude, _), place in zip(rows.tolist(), places, strict=True):
        check_fix(latitude, longitude, place)
    unset = ~rows[:, :2].any(axis=1)
    if unset.any() and (unset.all() or np.abs(rows[:, :2]).max() > 1):
        raise ValueError(f"{places[int(unset.argmax())]}: has no position (0, 0)")
    return np.column_stack([east_north(rows[:, 0], rows[:, 1], rows[0].tolist()), rows[:, 2]])
