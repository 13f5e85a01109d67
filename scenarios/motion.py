"""Motion: where the rig and every actor are at any moment of a clip."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.interpolate import BSpline

from scenarios import flight
from scenarios.airframes import Airframe
from scenarios.airspace import CLEARANCE_M, Airspace
from scenarios.carrying import Carrier, RigTrack
from scenarios.errors import NoRoomError
from scenarios.paths.ellipse import Ellipse
from scenarios.paths.interface import Path, Sortie
from scenarios.paths.passing import Passing
from scenarios.plans import ClipPlan, seed_for
from scenarios.schema import Scenario
from scenarios.sites import Site
from scenarios.traffic import Traffic, plan_traffic
from sensors import frames
from sensors.arrays import Array
from sensors.calibration import Pinhole

_HEADINGS, _VIEWS_TRIED = 24, 3
_YAW_WANDER_RAD, _YAW_WANDER_HZ = 0.08, 0.11
_TURRET_VIEW = Pinhole(1280, 720, 640)  # flights are planned in this, for a rig that turns after them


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
    yaws_rad: BSpline | None = None  # in place of `yaw_rad`, where a nose follows a path that stops
    rig: RigTrack | None = None  # in place of `rig_pose`, which is then the view that the flights were planned in
    traffic: Traffic | None = None

    @property
    def target(self) -> int | None:
        """The actor that the rig follows."""
        return self.rig.target if self.rig else None

    @property
    def rig_moves(self) -> bool:
        return self.rig is not None and self.rig.moves

    def world_from_rig(self, time_s: float) -> Array:
        return self.rig.pose(time_s) if self.rig else self.rig_pose

    def at(self, times_s: Array) -> States:
        """Of all that flies, and then of the vehicles."""
        flying = self.flying(times_s)
        return States(*map(np.hstack, zip(flying, self.traffic.at(times_s), strict=True))) if self.traffic else flying

    def flying(self, times_s: Array) -> States:
        position, velocity, acceleration = (self.positions(times_s, order) for order in range(3))
        air_velocity = velocity - flight.gusting(self.wind_mps, position, times_s[:, None])
        thrust = flight.thrust_mps2(acceleration, air_velocity, self.drag_per_m[:, None])
        sway = 2 * np.pi * _YAW_WANDER_HZ * times_s[:, None] + 2.4 * np.arange(len(self.yaw_rad))
        yaw = (self.yaw_rad if self.yaws_rad is None else self.yaws_rad(times_s)) + _YAW_WANDER_RAD * np.sin(sway)
        held = np.stack([np.cos(yaw), np.sin(yaw), np.zeros_like(yaw)], axis=-1)
        along = np.where(self.winged[:, None], velocity - 0.5 * self.wind_mps, velocity * (1, 1, 0))
        heading = np.where(self.faces_path[:, None], along, held)
        return States(frames.pose(flight.attitude(thrust, heading, self.winged), position), velocity)


def plan_motion(scenario: Scenario, plan: ClipPlan, site: Site) -> Motion:
    rng = np.random.default_rng(seed_for(plan.seed, "motion", site.number))
    airframes = [scenario.flyer(actor.model) for actor in plan.actors]
    winds = np.reshape([flight.felt_wind_mps(plan.conditions.wind_velocity_mps, a) for a in airframes], (-1, 3))
    pairs = zip(plan.actors, airframes, strict=True)
    paths = [
        scenario.drones.paths[actor.path] if a.category == "drone" else _others_path(scenario, a) for actor, a in pairs
    ]
    drawn = [path for path, airframe in zip(paths, airframes, strict=True) if airframe.category == "drone"]
    carrier = Carrier(scenario, plan, site) if scenario.rig.moves else None
    chases = scenario.rig.target == "drone" and bool(drawn)  # so it is planned after the flights, and not before
    traffic = plan_traffic(scenario, plan, site)
    vehicles_m = traffic.positions_m if traffic and traffic.vehicles else None
    rig = carrier.before_flights(vehicles_m, len(airframes)) if carrier and not chases else None
    if carrier and rig:
        views, taken = [carrier.view(rig)], [carrier.room_taken(rig)]
    else:
        views, taken = _open_views(scenario, list(dict.fromkeys(drawn or scenario.drones.paths)), site, rng), []
    for airspace in views:
        controls = _fly_all(scenario, paths, airframes, winds, airspace, taken, rng)
        if controls is None:
            continue
        ahead = airspace.world_from_level[:3, 0]
        spread_rad = np.pi if scenario.drones.heading == "random" else 0.25
        yaw_rad = np.arctan2(ahead[1], ahead[0]) + rng.uniform(-spread_rad, spread_rad, len(airframes))
        winged = np.array([airframe.min_speed_mps > 0 for airframe in airframes], bool)
        crewed = np.array([airframe.crewed for airframe in airframes], bool)
        drag = np.array([airframe.drag_per_m for airframe in airframes])
        along, hovers = scenario.drones.heading == "path", np.array([path.hovers for path in paths], bool)
        yaws = None
        if along and hovers.any():
            yaws = flight.trajectory(np.transpose(list(map(flight.yaws_along, controls.swapaxes(0, 1), yaw_rad))))
        positions, faces_path = flight.trajectory(controls), winged | crewed | (along & ~hovers)
        if carrier and chases:
            rig = carrier.after_flights(positions, airframes)
        return Motion(airspace.world_from_rig, positions, winds, drag, yaw_rad, faces_path, winged, yaws, rig, traffic)
    advice = ", ".join(dict.fromkeys(path.advice for path in drawn or paths))
    advice += ", lower aircraft.count or aircraft.size_px" * any(airframe.crewed for airframe in airframes)
    raise NoRoomError(
        f"{plan.id}: no room for {len(plan.actors)} flights in view, clear of the scenery and of each other; "
        f"{advice}, lower drones.count, or raise rig.height_m or rig.pitch_deg"
    )


def _others_path(scenario: Scenario, airframe: Airframe) -> Path:
    """Of a bird or an aircraft."""
    if airframe.crewed:
        return Passing(size_px=scenario.aircraft.size_px, range_m=(100, 30_000), speed_mps=(0, 90))
    if scenario.birds.size_px:
        return Passing(size_px=scenario.birds.size_px, range_m=(5, 1000), speed_mps=(5, 10))
    (near_m, far_m), path = scenario.drones.distances_m, scenario.drones.path
    oval = path if isinstance(path, Ellipse) else Ellipse()
    return oval.model_copy(update={"range_m": (max(near_m, 12), max(far_m, 40)), "speed_mps": (6, 14)})


def _open_views(scenario: Scenario, paths: list[Path], site: Site, rng: np.random.Generator) -> list[Airspace]:
    """The rig turned a few of the ways that leave room to fly, at random."""
    rig, keep_out = scenario.rig, site.keep_out(3 * CLEARANCE_M)
    rig_from_lead, grid = rig.sensors[rig.lead].rig_from_sensor, scenario.view_of(rig.lead)
    grid = _TURRET_VIEW if rig.target == "drone" else grid
    position_m = np.add(site.ground_m, (0, 0, rig.height_m))
    views, room = [], []
    for yaw_deg in (rng.permutation(_HEADINGS) + rng.random()) * 360 / _HEADINGS:
        world_from_rig = frames.pose(frames.rotation(yaw_deg, rig.pitch_deg), position_m)
        world_from_lead = world_from_rig @ rig_from_lead
        views.append(Airspace(world_from_rig, world_from_lead, grid, site.heights, keep_out, site.ground_m[2]))
        room.append(min(path.room(views[-1], rng) for path in paths))
    return [view for view, share in zip(views, room, strict=True) if share >= 0.7 * max(room)][:_VIEWS_TRIED]


def _fly_all(
    scenario: Scenario,
    paths: list[Path],
    airframes: list[Airframe],
    winds: Array,
    airspace: Airspace,
    taken: list[tuple[Array, float]],
    rng: np.random.Generator,
) -> Array | None:
    """Control points (count, actors, 3). Each flight gives way to those planned before it."""
    duration_s = scenario.time_ns(scenario.frames) * 1e-9
    controls = np.zeros((flight.control_count(duration_s), len(airframes), 3))
    taken = list(taken)
    for index, path in enumerate(paths):
        sortie = Sortie(airframes[index], airspace, winds[index], duration_s, taken, path in paths[:index])
        for flown in path.flights(sortie, rng):
            track_m, radius_m = sortie.track(flown)
            if sortie.clear(track_m, radius_m) and (
                not path.in_view or airspace.seen(track_m[::4]).mean() >= sortie.least_seen
            ):
                controls[:, index] = flown
                taken.append((track_m, radius_m))
                break
        else:
            return None
    return controls
