"""Flights by hand: dashes, stops, turns, reversals and climbs, one after another."""

from collections.abc import Iterator
from typing import Annotated, NamedTuple

import numpy as np

from scenarios import flight
from scenarios.airframes import GRAVITY_MPS2, Airframe
from scenarios.airspace import Airspace
from scenarios.fields import Span, Three, within
from scenarios.flight import KNOT_S
from scenarios.paths.ellipse import Ellipse
from scenarios.paths.interface import PROBES, Path, Range, Sortie, Speeds
from sensors import frames
from sensors.arrays import Array

# A dash ends at rest, and a pass gives way to the next move at speed.
_MOVES = {"dash": 0.18, "pass": 0.2, "curve": 0.34, "reverse": 0.12, "climb": 0.08, "hover": 0.08}
_STARTS, _TRIES_A_MOVE = 40, 5
_RUN_UP_KNOTS = 15  # at most, flown before the clip so that it opens in mid-flight
_RESPONSE_S = 0.55
_ON_WALLS = 0.45

Side = Annotated[Span, within(-1500, 1500)]


class Pilot(Path):
    range_m: Range = (20, 60)
    volume_m: Annotated[tuple[Side, Side, Side], Three] | None = None  # in place of the view and `range_m`
    speed_mps: Speeds = (1.5, 12)

    @property
    def distances_m(self) -> tuple[float, float]:
        if self.volume_m is None:
            return self.range_m
        low, high = np.transpose(self.volume_m)
        nearest, farthest = np.linalg.norm([np.clip(0, low, high), np.maximum(-low, high)], axis=1).tolist()
        return max(nearest, 2), max(farthest, 2)

    @property
    def in_view(self) -> bool:
        return self.volume_m is None

    @property
    def advice(self) -> str:
        return super().advice if self.in_view else "widen or raise drones.path.volume_m"

    def room(self, airspace: Airspace, rng: np.random.Generator) -> float:
        if self.volume_m is None:
            return super().room(airspace, rng)
        low, high = np.transpose(self.volume_m)
        return airspace.open_share(rng.uniform(low, high, (PROBES, 3)))

    def refusal(self, airframe: Airframe) -> str | None:
        return "wings cannot stop and turn inside `volume_m`" if airframe.min_speed_mps and self.volume_m else None

    def flights(self, sortie: Sortie, rng: np.random.Generator) -> Iterator[Array]:
        if sortie.airframe.min_speed_mps:
            yield from Ellipse(range_m=self.range_m, speed_mps=self.speed_mps).flights(sortie, rng)
            return
        for _ in range(_STARTS):
            controls_m = _Hand(self, sortie, rng).fly()
            if controls_m is not None and flight.within_limits(
                controls_m, sortie.airframe, sortie.wind_mps, sortie.duration_s
            ):
                yield controls_m


class _Leg(NamedTuple):
    """What one move has flown, and the state that it ends in."""

    points_m: Array
    velocity_mps: Array
    acceleration_mps2: Array
    knot: int


class _Hand:
    """One pilot, with a temper of their own, in the level frame of the rig."""

    def __init__(self, path: Pilot, sortie: Sortie, rng: np.random.Generator) -> None:
        self.path, self.sortie, self.rng = path, sortie, rng
        self.world_from_level = sortie.airspace.world_from_level
        self.wind_mps = sortie.wind_mps @ self.world_from_level[:3, :3]
        self.push_mps2 = rng.uniform(0.35, 0.8) * min(sortie.airframe.max_acceleration_mps2, 12)
        self.climb_mps = rng.uniform(0.4, 0.85) * sortie.airframe.max_climb_mps

    def fly(self) -> Array | None:
        """A move that leaves the room or meets something is taken back, and after several, the one before it."""
        knots, run_up = flight.control_count(self.sortie.duration_s), int(self.rng.integers(_RUN_UP_KNOTS))
        legs = [_Leg(self._start()[None], np.zeros(3), np.zeros(3), -run_up)]
        failures = [0]
        for _ in range(40 + knots):
            if self._allowed(leg := self._move(legs[-1])):
                legs.append(leg)
                failures.append(0)
                if leg.knot >= knots:
                    points_m = np.vstack([leg.points_m for leg in legs])[run_up : run_up + knots]
                    return frames.transform(self.world_from_level, points_m)
                continue
            failures[-1] += 1
            while failures[-1] >= _TRIES_A_MOVE:
                del legs[-1], failures[-1]
                if not legs:
                    return None
                failures[-1] += 1
        return None

    def _start(self) -> Array:
        if self.path.volume_m:
            return self.rng.uniform(*np.transpose(self.path.volume_m))
        point_m = self.sortie.airspace.points_in_view(1, self.path.range_m, self.rng)
        return frames.transform(frames.invert(self.world_from_level), point_m)[0]

    def _in_room(self, points_m: Array) -> Array:
        if self.path.volume_m:
            low, high = np.transpose(self.path.volume_m)
            return ((points_m >= low - 1e-6) & (points_m <= high + 1e-6)).all(axis=1)
        airspace, world_m = self.sortie.airspace, frames.transform(self.world_from_level, points_m)
        (near_m, far_m), distance_m = self.path.range_m, np.linalg.norm(world_m - airspace.eye_m, axis=1)
        slack_m = max(0.08 * far_m - (far_m - near_m) / 2, 0)  # a narrow range gives way, as it does to an oval
        return (distance_m >= near_m - slack_m) & (distance_m <= far_m + slack_m) & airspace.seen(world_m)

    def _allowed(self, leg: _Leg) -> bool:
        times_s = flight.control_times_s(np.arange(leg.knot - len(leg.points_m), leg.knot) + 1)
        world_m = frames.transform(self.world_from_level, leg.points_m)
        radius_m = self.sortie.radius_m + np.linalg.norm(np.diff(world_m, axis=0), axis=1).max() / 2
        return bool(self._in_room(leg.points_m).all()) and self.sortie.clear(world_m, radius_m, times_s)

    def _goal(self, move: str, last: _Leg, reach_m: float) -> Array:
        here_m, rng = last.points_m[-1], self.rng
        if move == "hover":
            return here_m + last.velocity_mps * (0.5 + np.linalg.norm(last.velocity_mps) / self.push_mps2)
        way = rng.normal(size=3) * ((0.1, 0.1, 1) if move == "climb" else (1, 1, 0.3))
        if move == "reverse":
            way = 0.25 * way - frames.unit(last.velocity_mps)
        step_m = reach_m * frames.unit(way)
        if self.path.volume_m:
            # A goal beyond a wall is mirrored back. Some stay on it, since crossings favour the middle.
            low, high = np.transpose(self.path.volume_m)
            size_m, inset_m = high - low + 1e-9, np.minimum(0.15, (high - low) / 2)
            mirrored_m = high - np.abs((here_m + step_m - low) % (2 * size_m) - size_m)
            return np.where(rng.random(3) < _ON_WALLS, here_m + step_m, mirrored_m).clip(low + inset_m, high - inset_m)
        goals_m = here_m + np.outer([1, 0.6, 0.3, -1, -0.6, -0.3, 0.1, -0.1], step_m)
        return goals_m[self._in_room(goals_m).argmax()]

    def _move(self, last: _Leg) -> _Leg:
        rng, airframe = self.rng, self.sortie.airframe
        move = rng.choice(list(_MOVES), p=list(_MOVES.values()))
        speed_mps = rng.uniform(*np.minimum(self.path.speed_mps, 0.85 * airframe.max_speed_mps))
        seconds = rng.uniform(2, 5)
        goal_m = self._goal(move, last, seconds * (self.climb_mps if move == "climb" else speed_mps))
        stops = move in ("dash", "climb", "hover")
        # A curve sets off toward its goal, and then keeps turning about as hard as the pilot dares.
        turn_rad_s = rng.choice((-1, 1)) * min(rng.uniform(0.5, 1) * self.push_mps2 / speed_mps, 1.2)
        turn = frames.rotation(np.degrees(turn_rad_s * KNOT_S))
        position, velocity, acceleration = last.points_m[-1], last.velocity_mps, last.acceleration_mps2
        points: list[Array] = []
        for tremor in rng.normal(0, 0.12, (round((seconds + 1.5 * stops) / KNOT_S), 3)):
            left_m = float(np.linalg.norm(goal_m - position)) + 1e-9
            braking_mps = min(np.sqrt(0.8 * self.push_mps2 * left_m), 0.7 * left_m)
            if move != "hover" and len(points) > 4 and left_m < (0.3 if stops else 1 + 1.2 * np.linalg.norm(velocity)):
                break
            if move == "curve":
                goal_m = position + turn @ (goal_m - position + velocity * KNOT_S * (1, 1, 0))
            wanted = (goal_m - position) * min(speed_mps, braking_mps) / left_m
            wanted = wanted / max(abs(wanted[2]) / self.climb_mps, 1) + tremor * self._loose
            acceleration = (acceleration + 1.5 * self._push((wanted - velocity) / _RESPONSE_S, velocity)) / 2.5
            velocity = velocity + acceleration * KNOT_S
            points.append(position := position + velocity * KNOT_S)
        return _Leg(np.array(points), velocity, acceleration, last.knot + len(points))

    @property
    def _loose(self) -> Array | float:
        """Along which axes a hand may tremble: not across a box that is flat."""
        return np.minimum(np.ptp(self.path.volume_m, axis=1), 1) if self.path.volume_m else 1.0

    def _push(self, wanted_mps2: Array, velocity_mps: Array) -> Array:
        """As much of an acceleration as the pilot dares, and as drag leaves of the tilt."""
        airframe = self.sortie.airframe
        push = wanted_mps2 / max(np.linalg.norm(wanted_mps2) / self.push_mps2, abs(wanted_mps2[2]) / 3, 1)
        thrust = flight.thrust_mps2(push, velocity_mps - self.wind_mps, airframe.drag_per_m)
        most_mps2 = 0.8 * airframe.max_acceleration_mps2 * thrust[2] / GRAVITY_MPS2
        return push - thrust * (1, 1, 0) * max(1 - most_mps2 / (np.hypot(*thrust[:2]) + 1e-9), 0)
