"""Motion: where the rig and every actor are at any moment of a clip."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.interpolate import BSpline

from scenarios import flight
from scenarios.airframes import FLYERS, Airframe
from scenarios.airspace import Airspace, open_views
from scenarios.errors import InputError
from scenarios.paths import PATHS
from scenarios.plans import ClipPlan, seed_for
from scenarios.schema import Scenario
from scenarios.sites import Site
from sensors import frames
from sensors.arrays import Array

SEPARATION_M = 0.5  # between the spheres round two actors
_CHECK_S = 0.05
_TRIES, _VIEWS_TRIED = 240, 3
_SEEN_SHARE = {"drone": 0.85, "bird": 0.4}
_YAW_WANDER_RAD, _YAW_WANDER_HZ = 0.08, 0.11


class NoRoomError(InputError):
    """The flights do not fit the view from this site."""


class States(NamedTuple):
    """Arrays are (times, actors, ...)."""

    world_from_object: Array
    velocity_mps: Array


@dataclass(frozen=True)
class Motion:
    rig_pose: Array
    positions: BSpline
    wind_mps: Array
    drag_per_m: Array
    yaw_rad: Array
    faces_path: Array
    winged: Array

    def world_from_rig(self, time_s: float) -> Array:
        return self.rig_pose

    def at(self, times_s: Array) -> States:
        position, velocity, acceleration = (self.positions(times_s, order) for order in range(3))
        air_velocity = velocity - flight.gusting(self.wind_mps, position, times_s[:, None])
        thrust = flight.thrust_mps2(acceleration, air_velocity, self.drag_per_m[:, None])
        sway = 2 * np.pi * _YAW_WANDER_HZ * times_s[:, None] + 2.4 * np.arange(len(self.yaw_rad))
        yaw = self.yaw_rad + _YAW_WANDER_RAD * np.sin(sway)
        held = np.stack([np.cos(yaw), np.sin(yaw), np.zeros_like(yaw)], axis=-1)
        along = np.where(self.winged[:, None], velocity - 0.5 * self.wind_mps, velocity * (1, 1, 0))
        heading = np.where(self.faces_path[:, None], along, held)
        return States(frames.pose(flight.attitude(thrust, heading, self.winged), position), velocity)


def plan_motion(scenario: Scenario, plan: ClipPlan, site: Site) -> Motion:
    rng = np.random.default_rng(seed_for(plan.seed, "motion", site.number))
    airframes = [FLYERS[actor.model] for actor in plan.actors]
    winds = np.reshape([flight.felt_wind_mps(plan.conditions.wind_velocity_mps, a) for a in airframes], (-1, 3))
    for airspace in open_views(scenario, site, rng)[:_VIEWS_TRIED]:
        controls = _fly_all(scenario, airframes, winds, airspace, rng)
        if controls is None:
            continue
        ahead = airspace.world_from_rig[:3, 1]  # its left, which a pitch of 90 degrees leaves level
        spread_rad = np.pi if scenario.drones.heading == "random" else 0.25
        yaw_rad = np.arctan2(-ahead[0], ahead[1]) + rng.uniform(-spread_rad, spread_rad, len(airframes))
        winged = np.array([airframe.min_speed_mps > 0 for airframe in airframes], bool)
        drag = np.array([airframe.drag_per_m for airframe in airframes])
        faces_path = winged | (scenario.drones.heading == "path")
        return Motion(airspace.world_from_rig, flight.trajectory(controls), winds, drag, yaw_rad, faces_path, winged)
    raise NoRoomError(
        f"{plan.id}: no room for {len(plan.actors)} flights in view, clear of the scenery and of each other; "
        "widen drones.path.range_m, lower drones.count, or raise rig.height_m or rig.pitch_deg"
    )


def _fly_all(
    scenario: Scenario, airframes: list[Airframe], winds: Array, airspace: Airspace, rng: np.random.Generator
) -> Array | None:
    """Control points (count, actors, 3). Each flight gives way to those planned before it."""
    duration_s = scenario.time_ns(scenario.frames) * 1e-9
    times_s = np.arange(0, duration_s + _CHECK_S, _CHECK_S)
    controls = np.zeros((flight.control_count(duration_s), len(airframes), 3))
    # The rig is the first thing to keep clear of.
    taken = [(airspace.world_from_rig[:3, 3], 0.3)]
    for index, airframe in enumerate(airframes):
        radius_m, least_seen = float(np.linalg.norm(airframe.size_m)) / 2, _SEEN_SHARE[airframe.category]
        path = scenario.drones.path
        if airframe.category == "bird":
            near_m, far_m = max(path.range_m[0], 12), max(path.range_m[1], 40)
            path = path.model_copy(update={"range_m": (near_m, far_m), "speed_mps": (6, 14)})
        for attempt in range(_TRIES):
            if attempt % 20 == 0:
                range_m = rng.uniform(*path.range_m)
            loop = PATHS[path.kind](path, airframe, airspace, range_m, 1 - 0.7 * attempt / _TRIES, rng)
            if not airspace.free(loop.points_m, radius_m).all() or airspace.seen(loop.points_m).mean() < least_seen:
                continue
            flown = flight.fly(loop, airframe, winds[index], duration_s, rng)
            if flown is None:
                continue
            track = flight.trajectory(flown)(times_s)
            # Two may close in between samples, by up to a sample's travel.
            room_m = radius_m + SEPARATION_M + np.linalg.norm(np.diff(track, axis=0), axis=1).max() / 2
            apart = all(np.linalg.norm(track - other, axis=1).min() > room_m + size for other, size in taken)
            if apart and airspace.free(track, radius_m).all() and airspace.seen(track[::4]).mean() >= least_seen:
                controls[:, index] = flown
                taken.append((track, room_m - SEPARATION_M))
                break
        else:
            return None
    return controls
