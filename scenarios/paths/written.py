"""Paths that are written in the scenario: a hover, a line, and waypoints."""

from collections.abc import Iterator
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from scenarios import following
from scenarios.airframes import Airframe
from scenarios.airspace import Airspace
from scenarios.fields import KeyedError, Point, Span, within
from scenarios.missions.route import Route, planned
from scenarios.paths.interface import PROBES, Path, Range, Sortie, Speeds
from sensors import frames
from sensors.arrays import Array

_TRIES = 60

Stay = Annotated[Span, within(0, 600)]


class _Written(Path):
    """A flight through places in the rig's level frame. Where the user names none, they are drawn in view."""

    @property
    def places_m(self) -> Array | None:
        raise NotImplementedError

    def flight(self, points_m: Array, sortie: Sortie, rng: np.random.Generator) -> Array | None:
        raise NotImplementedError

    @property
    def in_view(self) -> bool:
        return self.places_m is None

    @property
    def advice(self) -> str:
        return super().advice if self.in_view else "move the places of drones.path up and away from the rig"

    @property
    def distances_m(self) -> tuple[float, float]:
        if self.places_m is None:
            return super().distances_m
        distances_m = np.linalg.norm(self._probes_m(self.places_m), axis=1).clip(2)
        return float(distances_m.min()), float(distances_m.max())

    def room(self, airspace: Airspace, rng: np.random.Generator) -> float:
        if self.places_m is None:
            return super().room(airspace, rng)
        return airspace.open_share(self._probes_m(self.places_m)) ** 8  # one building in the way is too many

    @staticmethod
    def _probes_m(places_m: Array) -> Array:
        along = np.linspace(0, len(places_m) - 1, PROBES)
        return np.column_stack([np.interp(along, np.arange(len(places_m)), axis) for axis in places_m.T])

    def flights(self, sortie: Sortie, rng: np.random.Generator) -> Iterator[Array]:
        airspace = sortie.airspace
        if self.places_m is None:
            for _ in range(_TRIES):
                points_m = airspace.points_in_view(2, self.distances_m, rng)
                if airspace.seen(points_m).all() and (controls_m := self.flight(points_m, sortie, rng)) is not None:
                    yield controls_m
        elif (
            controls_m := self.flight(frames.transform(airspace.world_from_level, self.places_m), sortie, rng)
        ) is None:
            return
        elif not sortie.follower:
            yield controls_m
        else:  # it keeps company with the first, beside or above it, and as near as there is room
            for gap_m in np.geomspace(2, 30, _TRIES):
                east, north, up = gap_m * frames.unit(rng.normal(size=3))
                yield controls_m + (east, north, abs(up))


class Hover(_Written):
    at_m: Point | None = None
    range_m: Range = (20, 60)

    @property
    def places_m(self) -> Array | None:
        return None if self.at_m is None else np.array([self.at_m])

    def refusal(self, airframe: Airframe) -> str | None:
        return "wings cannot hover" if airframe.min_speed_mps else None

    def flight(self, points_m: Array, sortie: Sortie, rng: np.random.Generator) -> Array | None:
        return following.follow(planned(points_m[:1]), sortie.airframe, sortie.wind_mps, 1, 0, sortie.duration_s)


class _Legs(_Written):
    speed_mps: Speeds = (5, 5)
    hold_s: Stay = (0, 0)  # at each place after the first
    loop: bool = False

    def route(self, points_m: Array, hold_s: float) -> Route:
        return planned(points_m, stays_s=[0] + [hold_s] * (len(points_m) - 1))

    def refusal(self, airframe: Airframe) -> str | None:
        return following.refusal(
            self.route(np.eye(3) if self.places_m is None else self.places_m, self.hold_s[1]), airframe
        )

    def flight(self, points_m: Array, sortie: Sortie, rng: np.random.Generator) -> Array | None:
        speed_mps, hold_s = rng.uniform(*self.speed_mps), rng.uniform(*self.hold_s)
        route = self.route(points_m, hold_s)
        if self.loop:
            route = following.looped(
                self.route(np.vstack([points_m, points_m[:1]]), hold_s), speed_mps, sortie.duration_s
            )
        return following.follow(route, sortie.airframe, sortie.wind_mps, speed_mps, 0, sortie.duration_s)


class Line(_Legs):
    loop: bool = True
    from_m: Point | None = None
    to_m: Point | None = None
    range_m: Range = (20, 60)

    @property
    def places_m(self) -> Array | None:
        return None if self.from_m is None else np.array([self.from_m, self.to_m])

    @model_validator(mode="after")
    def _both_ends(self) -> Self:
        if (self.from_m is None) != (self.to_m is None):
            raise KeyedError(("to_m" if self.to_m is None else "from_m",), "is missing; give both ends, or neither")
        return self


class Waypoints(_Legs):
    points_m: tuple[Point, ...] = Field(min_length=2, max_length=1000)

    @property
    def places_m(self) -> Array:
        return np.array(self.points_m)
