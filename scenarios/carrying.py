"""How a rig moves: the flight of its carrier, and the turning of its head."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import islice
from typing import NoReturn, TypeAlias

import numpy as np
from scipy.interpolate import BSpline

from scenarios import flight, gimbal
from scenarios.airframes import AIRFRAMES, Airframe
from scenarios.airspace import CLEARANCE_M, Airspace
from scenarios.errors import NoRoomError
from scenarios.paths.escort import Escort
from scenarios.paths.interface import CHECK_S, Path, Sortie
from scenarios.paths.mission import Mission
from scenarios.plans import ClipPlan, seed_for
from scenarios.schema import Scenario
from scenarios.sites import Site
from sensors import frames
from sensors.arrays import Array

Places: TypeAlias = Callable[[Array], Array]  # from times to positions (times, actors, 3)

_HEADINGS, _FLIGHTS_A_HEADING, _TARGETS = 16, 3, 4
_SIGHT_S, _RUN_UP_S = 0.2, 1.0
_LEAST_SEEN = 0.93
_OVER_TARGET_M = 1.5  # a line of sight ends here, clear of the cell of the height map that a vehicle stands in
_WANDER_HZ = (0.03, 0.11)


@dataclass(frozen=True)
class RigTrack:
    place_m: BSpline
    angles_deg: BSpline  # yaw and pitch; a gimbal keeps the horizon level
    target: int | None = None  # the actor that it follows

    @cached_property
    def moves(self) -> bool:
        """A hover with a fixed gimbal does not."""
        return any(np.ptp(spline.c, axis=0).max() > 1e-10 for spline in (self.place_m, self.angles_deg))

    def pose(self, time_s: float) -> Array:
        return frames.pose(frames.rotation(*self.angles_deg(time_s)), self.place_m(time_s))


class _LevelAir(Airspace):
    """Paths that draw their places in a view draw them all round the station, at its height."""

    def sight_lines(self, count: int, rng: np.random.Generator, to_edges: bool = False) -> Array:
        return frames.unit(super().sight_lines(count, rng) * (1, 1, 0))


class Carrier:
    """Plans one clip's moving rig at one site."""

    def __init__(self, scenario: Scenario, plan: ClipPlan, site: Site) -> None:
        self.rig, self.site, self.grid = scenario.rig, site, scenario.view_of(scenario.rig.lead)
        self.clip_id = plan.id
        self.rng = np.random.default_rng(seed_for(plan.seed, "carrier", site.number))
        self.path = self.rig.paths[np.random.default_rng(seed_for(plan.seed, "rig path")).integers(len(self.rig.paths))]
        self.duration_s = scenario.time_ns(scenario.frames) * 1e-9
        self.airframe = AIRFRAMES[self.rig.carrier]
        self.wind_mps = flight.felt_wind_mps(plan.conditions.wind_velocity_mps, self.airframe)
        self.keep_out = site.keep_out(3 * CLEARANCE_M)
        self.controls_s = flight.control_times_s(np.arange(flight.control_count(self.duration_s)))

    def before_flights(self, vehicles_m: Places | None = None, first_vehicle: int = 0) -> RigTrack | None:
        """For a rig that follows no drone. None for a turret with nothing to follow, which stands still."""
        if self.rig.target == "vehicle" and vehicles_m and (candidates := self._liveliest(vehicles_m)):
            if self.rig.mount == "pan_tilt":  # which cannot go round what hides a target
                seen_m = vehicles_m(np.linspace(0, self.duration_s, 9)) + (0, 0, _OVER_TARGET_M)
                eye_m = np.add(self.site.ground_m, (0, 0, self.rig.height_m))
                seen = self.site.heights.clear_between(eye_m, seen_m).mean(axis=0)
                candidates.sort(key=lambda vehicle: seen[vehicle] < 0.75 * seen.max())
            track = self._after(vehicles_m, candidates, [])
            return replace(track, target=first_vehicle + (track.target or 0))
        return None if self.rig.mount == "pan_tilt" else self._track(self._site_m, None, []) or self._give_up()

    def after_flights(self, places_m: Places, airframes: list[Airframe]) -> RigTrack:
        """For a rig that follows a drone: the first that it can."""
        tracks_m = places_m(np.arange(0, self.duration_s + CHECK_S, CHECK_S)).swapaxes(0, 1)
        others = [(track_m, max(airframe.size_m)) for track_m, airframe in zip(tracks_m, airframes, strict=True)]
        drones = [index for index, airframe in enumerate(airframes) if airframe.category == "drone"]
        return self._after(places_m, drones, others)

    def view(self, track: RigTrack) -> Airspace:
        """At mid-clip."""
        world_from_rig, site = track.pose(self.duration_s / 2), self.site
        world_from_lead = world_from_rig @ self.rig.sensors[self.rig.lead].rig_from_sensor
        return Airspace(world_from_rig, world_from_lead, self.grid, site.heights, self.keep_out, site.ground_m[2])

    def room_taken(self, track: RigTrack) -> tuple[Array, float]:
        """For flights to give way to."""
        return self._sortie(0, []).track(track.place_m.c)

    def _give_up(self) -> NoReturn:
        advice = self.path.advice if isinstance(self.path, Escort) else "raise rig.height_m, or shorten rig.path"
        raise NoRoomError(
            f"{self.clip_id}: no room for the rig's flight, clear of the scenery, within the limits of "
            f"{self.rig.carrier} and in sight of any target; {advice}"
        )

    def _after(self, places_m: Places, candidates: list[int], others: list[tuple[Array, float]]) -> RigTrack:
        for target in candidates[:_TARGETS]:
            if track := self._track(partial(_continued, places_m, target, self.duration_s), target, others):
                return track
        self._give_up()

    def _liveliest(self, places_m: Places) -> list[int]:
        """Actors in a random order, in which those that go far and turn, near the site, tend to come first."""
        track_m = places_m(np.linspace(0, self.duration_s, 9))
        steps = np.diff(track_m[..., 0] + 1j * track_m[..., 1], axis=0)
        turn_rad = np.abs(np.angle(steps[1:] * steps[:-1].conj()) * (np.abs(steps[1:] * steps[:-1]) > 0.1)).sum(axis=0)
        near = np.exp(-np.linalg.norm(track_m[4] - self.site.ground_m, axis=-1) / 40)
        appeal = np.minimum(np.abs(steps).sum(axis=0) / self.duration_s + 1e-3, 4) * (1 + 2 * turn_rad) * near
        return np.argsort(self.rng.exponential(size=len(appeal)) / appeal).tolist()

    def _site_m(self, times_s: Array) -> Array:
        return np.tile(self.site.ground_m, (len(times_s), 1))

    def _track(self, target_m: Places, target: int | None, others: list[tuple[Array, float]]) -> RigTrack | None:
        checks_s = np.arange(0, self.duration_s + _SIGHT_S, _SIGHT_S)
        aims = target is not None or self.rig.target == "site" or isinstance(self.path, Escort)
        seen_m = target_m(checks_s) + (0, 0, _OVER_TARGET_M)
        for yaw_deg, controls_m in self._flights(target_m, others):
            place_m = flight.trajectory(controls_m)
            # A turret cannot look for a better place, and flights are planned in its view anyway.
            must_see = aims and self.rig.mount == "airborne"
            if not must_see or self.site.heights.clear_between(seen_m, place_m(checks_s)).mean() >= _LEAST_SEEN:
                times_s = np.arange(-_RUN_UP_S, self.duration_s + _RUN_UP_S, gimbal.STEP_S)
                if aims:
                    wanted_deg = gimbal.sight_deg(target_m(times_s) - place_m(times_s))
                else:
                    wanted_deg = self._held_deg(yaw_deg, controls_m, times_s)
                wanted_deg += self._wander_deg(times_s)
                return RigTrack(
                    place_m, gimbal.steered(times_s, wanted_deg, self.rig.lag_s, self.rig.max_rate_dps), target
                )
        return None

    def _flights(self, target_m: Places, others: list[tuple[Array, float]]) -> Iterator[tuple[float, Array]]:
        """Headings, each with the control points of a flight that is clear of everything."""
        if self.rig.mount == "pan_tilt":
            yield 0.0, self._site_m(self.controls_s) + (0, 0, self.rig.height_m)
            return
        for yaw_deg in (self.rng.permutation(_HEADINGS) + self.rng.random()) * 360 / _HEADINGS:
            sortie = self._sortie(yaw_deg, others)
            if isinstance(self.path, Escort):
                tries = self.path.beside(target_m(self.controls_s), sortie, self.rng)
            else:
                tries = islice(self._placed(self.path, sortie), _FLIGHTS_A_HEADING)
            yield from ((yaw_deg, each) for each in tries if sortie.clear(*sortie.track(each)))
            if isinstance(self.path, Escort):  # it has no use for a heading
                return

    def _sortie(self, yaw_deg: float, others: list[tuple[Array, float]]) -> Sortie:
        """From the station: the place at the rig's height from which it looks at the site."""
        axes = frames.rotation(yaw_deg)
        station = frames.pose(axes, self.site.ground_m + axes @ (-self.rig.standoff_m, 0, self.rig.height_m))
        air = _LevelAir(station, station, None, self.site.heights, self.keep_out, self.site.ground_m[2])
        return Sortie(self.airframe, air, self.wind_mps, self.duration_s, others, carries=True)

    def _placed(self, path: Path, sortie: Sortie) -> Iterator[Array]:
        """A drawn flight is moved to pass the station at mid-clip. A mission keeps its heights, and places stay."""
        if not path.in_view and path.kind != "passing":
            yield from path.flights(sortie, self.rng)
            return
        nothing = replace(self.site.heights, top_m=np.full((1, 1), -1e4))
        unbounded = replace(sortie, airspace=replace(sortie.airspace, scenery=nothing, keep_out=nothing))
        for controls_m in path.flights(unbounded, self.rng):
            shift_m = sortie.airspace.eye_m - flight.trajectory(controls_m)(self.duration_s / 2)
            yield controls_m + shift_m * (1, 1, not isinstance(path, Mission))

    def _held_deg(self, yaw_deg: float, controls_m: Array, times_s: Array) -> Array:
        yaws_deg = np.full(len(times_s), yaw_deg)
        if self.rig.heading == "path":
            yaws_deg = np.degrees(flight.trajectory(flight.yaws_along(controls_m, np.radians(yaw_deg)))(times_s))
        return np.column_stack([yaws_deg, np.full(len(times_s), self.rig.pitch_deg)])

    def _wander_deg(self, times_s: Array) -> Array:
        """A hand on the gimbal, so that the target is not always in the middle of the picture."""
        hz, phase = self.rng.uniform(*_WANDER_HZ, 2), self.rng.uniform(0, 2 * np.pi, 2)
        half_deg = np.degrees(self.grid.half_angles_rad) if self.grid else 0
        return self.rig.wander * half_deg * np.sin(2 * np.pi * hz * times_s[:, None] + phase)


def _continued(places_m: Places, actor: int, duration_s: float, times_s: Array) -> Array:
    """An actor's places. Before and after the clip it goes straight on."""
    within_s = times_s.clip(0, duration_s)
    step_s = min(CHECK_S, duration_s)
    start_m, after_m, before_m, end_m = places_m(np.array([0, step_s, duration_s - step_s, duration_s]))[:, actor]
    beyond = ((times_s - within_s) / step_s)[:, None]
    return places_m(within_s)[:, actor] + beyond * np.where(beyond < 0, after_m - start_m, end_m - before_m)
