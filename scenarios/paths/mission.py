"""A mission file, flown at true scale in front of the rig."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from scenarios import following
from scenarios.airframes import Airframe
from scenarios.airspace import CLEARANCE_M
from scenarios.fields import KeyedError, Span, within
from scenarios.files import Own, read_by
from scenarios.missions import read_mission
from scenarios.missions.route import MAX_LOG_S, Route
from scenarios.paths.interface import Path, Range, Sortie
from sensors import frames
from sensors.arrays import Array

_CRUISE_MPS = 5.0
_STARTS, _BEARINGS, _DISTANCES, _SAMPLES = 3, 12, 40, 48
_FARTHEST_M = 1500.0
_UNEVEN_M = 3.0  # a flight is raised by more than this only if it fits no other way
_HIGHEST_LIKELY_M = 150.0


class Mission(Path):
    file: Annotated[Own[Route], read_by(read_mission)]
    range_m: Range = (20, 60)  # the least distance: it goes as much farther as it must to be in view
    start_s: Annotated[Span, within(0, MAX_LOG_S)] | None = None
    cruise_mps: float | None = Field(None, ge=0.1, le=60)  # in place of the file's speeds
    height_m: float | None = Field(None, ge=0, le=1000)  # of its lowest point

    @model_validator(mode="after")
    def _can_be_flown(self) -> Self:
        route = self.file.content
        if route.heights == "none" and self.height_m is None:
            raise KeyedError(("file",), f"{self.file.name} holds no heights; add them, or set height_m beside `file`")
        if self.cruise_mps and route.timed:
            raise KeyedError(("cruise_mps",), f"{self.file.name} has its own times; remove this key")
        if self.start_s and self.start_s[1] > self._length_s:
            raise KeyedError(("start_s",), f"{self.file.name} lasts only {self._length_s:,.0f} s")
        return self

    @property
    def route(self) -> Route:
        route = self.file.content
        if self.height_m is not None or route.heights == "sea" or route.points_m[:, 2].min() < 0:
            route = replace(route, points_m=route.points_m + (0, 0, (self.height_m or 0) - route.points_m[:, 2].min()))
        return replace(route, speeds_mps=np.full_like(route.speeds_mps, self.cruise_mps)) if self.cruise_mps else route

    @property
    def _length_s(self) -> float:
        return float(self.route.legs_s(_CRUISE_MPS).sum())

    @property
    def notes(self) -> list[str]:
        route = self.route
        (east_m, north_m, _), heights_m = np.ptp(route.points_m, axis=0), route.points_m[:, 2]
        notes = [
            f"{route.lengths_m.sum():,.0f} m in {self._length_s:,.0f} s, over {east_m:,.0f} m east by "
            f"{north_m:,.0f} m north, {round(heights_m.min()):,} to {round(heights_m.max()):,} m up"
        ]
        if np.isnan(route.speeds_mps[route.lengths_m > 0]).any():
            notes.append(f"legs without a speed are flown at {_CRUISE_MPS:g} m/s; set cruise_mps to change that")
        if self.height_m is None and route.heights == "sea":
            notes.append(
                "its heights are not from the ground, so its lowest point is put there; set height_m to raise it"
            )
        elif self.height_m is None and (depth_m := -self.file.content.points_m[:, 2].min()) > _UNEVEN_M:
            notes.append(f"it goes {depth_m:,.0f} m under the ground, and is raised by that; heights must count upward")
        elif self.height_m is None and heights_m.min() > _HIGHEST_LIKELY_M:
            notes.append("its heights are taken as above the ground; if they are above the sea, set height_m")
        return [f"{self.file.name}: {note}" for note in notes] + self.file.notes

    @property
    def distances_m(self) -> tuple[float, float]:
        points_m = self.route.points_m
        size_m = max(np.ptp(points_m, axis=0).max(), points_m[:, 2].max())
        return self.range_m[0], float(min(self.range_m[1] + 5 * size_m, _FARTHEST_M))

    @property
    def advice(self) -> str:
        return "shorten duration_s, widen the lens, raise the far end of drones.path.range_m"

    def refusal(self, airframe: Airframe) -> str | None:
        return following.refusal(self.file.content, airframe)

    def flights(self, sortie: Sortie, rng: np.random.Generator) -> Iterator[Array]:
        route, airframe = self.route, sortie.airframe
        if not route.timed:  # take-offs and landings end just above the ground
            floor_m = CLEARANCE_M + sortie.radius_m + 0.1
            route = replace(route, points_m=np.maximum(route.points_m, (-np.inf, -np.inf, floor_m)))
        asked_s, able_s = (
            np.r_[0, np.cumsum(route.legs_s(_CRUISE_MPS))],
            following.arrivals_s(route, airframe, _CRUISE_MPS),
        )
        for _ in range(_STARTS):
            start_s = rng.uniform(0, max(able_s[-1] - sortie.duration_s, 0))
            if self.start_s:
                start_s = float(np.interp(rng.uniform(*self.start_s), asked_s, able_s))
            controls_m = following.follow(route, airframe, sortie.wind_mps, _CRUISE_MPS, start_s, sortie.duration_s)
            if controls_m is not None:
                yield from (
                    controls_m + shift_m for shift_m in self._shifts_m(sortie.track(controls_m)[0], sortie, rng)
                )

    def _shifts_m(self, track_m: Array, sortie: Sortie, rng: np.random.Generator) -> Iterator[Array]:
        """Ways to move a track, without turning it, to near the nearest place where it is in view."""
        airspace, least_m = sortie.airspace, rng.uniform(*self.range_m)
        few = np.linspace(0, len(track_m) - 1, _SAMPLES).astype(int)
        middle_m = (track_m.min(axis=0) + track_m.max(axis=0)) / 2
        under_eye_m = np.r_[airspace.eye_m[:2] - middle_m[:2], airspace.ground_m]
        steps_m = np.geomspace(1, self.distances_m[1], _DISTANCES)
        for most_lift_m, least_seen in ((_UNEVEN_M, 1), (_UNEVEN_M, sortie.least_seen), (np.inf, sortie.least_seen)):
            for sight in airspace.sight_lines(_BEARINGS, rng):
                shifts_m = under_eye_m + np.outer(steps_m * rng.uniform(1, 1.2), frames.unit(sight * (1, 1, 0)))
                points_m = track_m[::4] + shifts_m[:, None]
                needed_m = airspace.keep_out.at(points_m) + CLEARANCE_M + sortie.radius_m + 0.05 - points_m[..., 2]
                shifts_m[:, 2] += (lifts_m := needed_m.max(axis=1).clip(0))
                points_m = track_m[few] + shifts_m[:, None]
                fits = (lifts_m <= most_lift_m) & (
                    np.linalg.norm(points_m - airspace.eye_m, axis=2).min(axis=1) >= least_m
                )
                fits[fits] = airspace.seen(points_m[fits]).mean(axis=1) >= least_seen
                if fits.any():
                    yield shifts_m[rng.choice(np.flatnonzero(fits)[:3])]
