"""A clip as microphones need it: all flights at once, and the buildings that screen them."""

import numpy as np

from scenarios import flight
from scenarios.airframes import AIRFRAMES
from scenarios.errors import InputError
from scenarios.plans import ClipPlan
from scenarios.sites import Site
from scenarios.traffic import Traffic
from sensors import frames
from sensors.arrays import Array
from sensors.audio.scene import Flyer, RoadVehicle, Scene
from sensors.audio.settings import AudioSettings
from simgen.actors.cast import Cast

_STEP_S = 0.02
_NARROWEST_BARRIER_M = 7.0  # sound passes round poles and most trees
_CARRIER_ABOVE_M = 1.0
_SNOWY = 0.5
_VEHICLES_HEARD = 8


def sound_scene(plan: ClipPlan, site: Site, cast: Cast, duration_s: float, carrier: str | None) -> Scene:
    motion, times_s = cast.motion, np.arange(0, duration_s + 3 * _STEP_S, _STEP_S)
    poses, velocity = motion.flying(times_s)
    air_velocity = velocity - flight.gusting(motion.wind_mps, poses[..., :3, 3], times_s[:, None])
    thrust = flight.thrust_mps2(np.gradient(velocity, times_s, axis=0), air_velocity, motion.drag_per_m[:, None])
    flyers = []
    for index, actor in enumerate(plan.actors):
        airframe = cast.airframes[index]
        build = airframe.mass_kg, airframe.hubs_m, airframe.rotor_radius_m, airframe.blades
        states = (state[:, index] for state in (poses, velocity, air_velocity, thrust))
        flyers.append(Flyer(actor.model, *build, float(cast.rotor_rad_s[index]), *states, silent=airframe.crewed))
    barriers = site.heights.opened(_NARROWEST_BARRIER_M)
    rig = np.array([motion.world_from_rig(time_s) for time_s in times_s])
    snowy = plan.conditions.snow_cover > _SNOWY
    vehicles = _vehicles(motion.traffic, times_s, rig[:, :3, 3]) if motion.traffic else ()
    own = _carrier(carrier, plan, times_s, rig) if carrier and AIRFRAMES[carrier].hubs_m else None
    night = plan.conditions.night
    return Scene(plan.seed, times_s, flyers, rig, site.ground_m, barriers.at, snowy, night, vehicles, own)


def _carrier(model: str, plan: ClipPlan, times_s: Array, rig: Array) -> Flyer:
    airframe, position_m = AIRFRAMES[model], rig[:, :3, 3] + (0, 0, _CARRIER_ABOVE_M)
    velocity = np.gradient(position_m, times_s, axis=0, edge_order=2)
    air_velocity = velocity - flight.felt_wind_mps(plan.conditions.wind_velocity_mps, airframe)
    thrust = flight.thrust_mps2(np.gradient(velocity, times_s, axis=0), air_velocity, airframe.drag_per_m)
    poses = frames.pose(flight.attitude(thrust, np.cross(rig[:, :3, 1], (0, 0, 1)), np.array(False)), position_m)
    build = airframe.mass_kg, airframe.hubs_m, airframe.rotor_radius_m, airframe.blades
    return Flyer(model, *build, airframe.rotor_rad_s, poses, velocity, air_velocity, thrust)


def _vehicles(traffic: Traffic, times_s: Array, ear_m: Array) -> tuple[RoadVehicle, ...]:
    """Of those that are driven, the ones that come nearest are heard."""
    poses, velocity = traffic.at(times_s)
    position_m = poses[..., :3, 3]
    nearest_m = np.linalg.norm(position_m - ear_m[:, None], axis=-1).min(axis=0)
    heard = [index for index in np.argsort(nearest_m) if traffic.vehicles[index].driven][:_VEHICLES_HEARD]
    return tuple(
        RoadVehicle(position_m[:, index], velocity[:, index], vehicle.body.heavy, silent=index not in heard)
        for index, vehicle in enumerate(traffic.vehicles)
    )


def check_above_ground(name: str, settings: AudioSettings, scene: Scene) -> None:
    heights_m = frames.transform(scene.world_from_rig @ settings.rig_from_sensor, settings.microphones_m)[..., 2]
    if heights_m.min() < scene.ground_m[2] - 1e-9:
        raise InputError(f"rig.sensors.{name}.microphones: one is underground; raise it or rig.height_m")
