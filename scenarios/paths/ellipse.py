"""UAV-MM3D's ovals, which birds fly too."""

from collections.abc import Iterator
from typing import Annotated, ClassVar

import numpy as np

from scenarios import flight
from scenarios.airframes import Airframe
from scenarios.airspace import Airspace
from scenarios.fields import CountSpan, within
from scenarios.flight import Loop
from scenarios.paths.interface import Path, Range, Sortie, Speeds
from sensors import frames
from sensors.arrays import Array

_TRIES = 240


class Ellipse(Path):
    hovers: ClassVar[bool] = False

    kind: str = "ellipse"
    waypoints: Annotated[CountSpan, within(6, 100)] = (15, 25)
    range_m: Range = (20, 60)
    speed_mps: Speeds = (3, 18)

    def flights(self, sortie: Sortie, rng: np.random.Generator) -> Iterator[Array]:
        airframe, airspace = sortie.airframe, sortie.airspace
        for attempt in range(_TRIES):
            if attempt % 20 == 0:
                range_m = rng.uniform(*self.range_m)
            loop = _oval(self, airframe, airspace, range_m, 1 - 0.7 * attempt / _TRIES, rng)
            free = airspace.free(loop.points_m, sortie.radius_m).all()
            if not free or airspace.seen(loop.points_m).mean() < sortie.least_seen:
                continue
            if (controls_m := flight.fly(loop, airframe, sortie.wind_mps, sortie.duration_s, rng)) is not None:
                yield controls_m


def _oval(
    path: Ellipse, airframe: Airframe, airspace: Airspace, range_m: float, scale: float, rng: np.random.Generator
) -> Loop:
    """UAV-MM3D's equation 1: an oval that runs away from the rig, about a point `range_m` off.

    A `scale` under 1 makes it smaller, for tight places.
    """
    sight, (across_rad, up_rad) = airspace.sight_lines(1, rng)[0], airspace.half_angles_rad
    near_m, far_m = path.range_m
    length_m = scale * max(min(rng.uniform(0.15, 0.45) * range_m, (far_m - near_m) / 2), 0.08 * range_m)
    range_m = min(max(range_m, near_m + length_m), far_m - length_m) if far_m - near_m > 2 * length_m else range_m
    width_m = min(length_m * rng.uniform(0.45, 0.95), scale * 0.6 * range_m * np.tan(min(across_rad, 1.0)))
    if airframe.category == "bird":  # birds wheel in and out of the picture
        width_m *= rng.uniform(1, 3)
    # Wings cannot turn on the spot, and an ellipse's tightest radius is its short axis squared over its long one.
    turn_m = 2.2 * airframe.min_speed_mps**2 / airframe.max_acceleration_mps2
    if turn_m:
        width_m = max(width_m, turn_m)
        length_m = np.clip(length_m, np.sqrt(turn_m * width_m), width_m**2 / turn_m)

    count = int(rng.integers(*path.waypoints, endpoint=True))
    angle = rng.choice((-1, 1)) * np.arange(count) * 2 * np.pi / count
    away = frames.unit(sight * (1, 1, 0) + (1e-9, 0, 0))
    side = np.array([-away[1], away[0], 0])
    # Through a narrow lens a level oval would leave the picture, so it leans toward the line of sight.
    away[2] = np.clip(sight[2], -0.5, 0.5) * (rng.uniform(0, 0.5) if up_rad > 0.3 else rng.uniform(0.6, 1))
    points = airspace.eye_m + range_m * sight + np.outer(length_m * np.cos(angle), away)
    points += np.outer(width_m * np.sin(angle), side)
    points[:, 2] += min(0.25 * length_m, 0.25 * range_m * up_rad) * rng.uniform(0.3, 1) * _wander(count, rng)
    if not turn_m and far_m - near_m >= 2 * length_m * (1 - 1e-9):  # its width and height must stay in range too
        distance_m = np.linalg.norm(points - airspace.eye_m, axis=1, keepdims=True)
        ends_m = np.array([distance_m.min(), distance_m.max()])
        points = (
            airspace.eye_m
            + (points - airspace.eye_m) * np.interp(distance_m, ends_m, ends_m.clip(near_m, far_m)) / distance_m
        )
    slow_mps, fast_mps = np.minimum(path.speed_mps, airframe.max_speed_mps)
    return Loop(points, slow_mps + (fast_mps - slow_mps) * (0.5 + 0.5 * _wander(count, rng)))


def _wander(count: int, rng: np.random.Generator) -> Array:
    """Random values in [-1, 1] round a loop, each like its neighbours."""
    values = rng.uniform(-1, 1, count)
    values = 2 * values + np.roll(values, 1) + np.roll(values, -1)
    return values / np.abs(values).max()
