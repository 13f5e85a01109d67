"""The actors of one clip, and how they stand at each tick."""

from collections.abc import Callable
from dataclasses import asdict
from functools import cached_property

import numpy as np

from scenarios.airframes import Airframe
from scenarios.colours import colour_name
from scenarios.motion import Motion, States
from scenarios.plans import Actor, ClipPlan, seed_for
from scenarios.schema import Scenario
from scenarios.sites import HeightMap
from scenarios.vehicles import Vehicle
from sensors.arrays import Array
from sensors.medium import Lighting
from simgen.actors.birds import beat_pose
from simgen.actors.hangar import hangar
from simgen.actors.shade import shade_over
from simgen.actors.street import STANCE_COLUMNS, ghost_stances, vehicle_stances

_SHADOW_REACH_M = 300.0
_PROPELLER_RAD_S = 800.0


def _any_paint(rng: np.random.Generator) -> Array:
    """Mostly a grey from black to white, as most drones are; else a colour."""
    return np.full(3, 0.02 * 42 ** rng.beta(0.6, 0.6)) if rng.random() < 0.7 else 0.02 + 0.8 * rng.random(3) ** 3


class Cast:
    """Arrays have a row for each actor."""

    def __init__(
        self, scenario: Scenario, plan: ClipPlan, motion: Motion, heights: HeightMap, lighting: Lighting
    ) -> None:
        self.motion, self.heights, self.lighting = motion, heights, lighting
        rng = np.random.default_rng(seed_for(plan.seed, "looks"))
        self.hangar, bays = hangar(
            *((name, own) for name, own in scenario.airframes.items() if name in scenario.drones.airframes),
            traffic=plan.traffic,
        )
        self.airframes = airframes = [scenario.flyer(actor.model) for actor in plan.actors]
        self.outlines_m, self.places_m = bays.outlines_m, bays.places_m
        looks = [bays.looks[actor.model] for actor in plan.actors]
        self.size_m = np.reshape([airframe.size_m for airframe in airframes], (-1, 3))
        self.cross_section_m2 = np.array([airframe.cross_section_m2 for airframe in airframes])
        self.flap_hz = np.array([airframe.flap_hz for airframe in airframes])
        rad_s = [(a.rotor_rad_s or _PROPELLER_RAD_S) * (a.category in ("drone", "helicopter")) for a in airframes]
        self.rotor_rad_s = np.array(rad_s) * rng.uniform(0.95, 1.1, len(looks))
        self.blade_pass_hz = self.rotor_rad_s / (2 * np.pi) * [airframe.blades for airframe in airframes]
        self.blade_tip_mps = self.rotor_rad_s * [airframe.rotor_radius_m for airframe in airframes]
        self.paint = np.reshape([craft.paints[rng.integers(len(craft.paints))] for craft in looks], (-1, 3))
        self.lights = {index: np.array(looks[index].lights) for index, actor in enumerate(plan.actors) if actor.lights}
        self._first_bay = np.array([bays.first[actor.model] for actor in plan.actors], int)
        self._beat_phase = rng.random(len(looks))
        for index, airframe in enumerate(airframes):
            if airframe.category == "drone" and rng.random() < scenario.drones.repainted:
                self.paint[index] = _any_paint(rng)

        self.flyers, self.vehicles = len(airframes), motion.traffic.vehicles if motion.traffic else ()
        if self.vehicles:
            self._add_vehicles(bays.first)
        self.warmth = np.ones(len(self.size_m))
        drones = [index for index, airframe in enumerate(airframes) if airframe.category == "drone"]
        self.warmth[drones] = rng.uniform(*scenario.drones.warmth, len(drones))
        self.night, self._duration_s = plan.conditions.night, scenario.time_ns(scenario.frames) * 1e-9
        actors = [*plan.actors, *(Actor(vehicle.model, self.night and vehicle.driven) for vehicle in self.vehicles)]
        colours = [colour_name(craft.colour(paint)) for craft, paint in zip(looks, self.paint, strict=False)]
        colours += [vehicle.colour for vehicle in self.vehicles]
        kinds: list[Airframe | Vehicle] = [*airframes, *self.vehicles]
        self.tracks = [
            {"track_id": number, "category": kind.category, **asdict(actor), "colour": colour, "size_m": kind.size_m}
            | {"published_size_m": getattr(kind, "published_size_m", kind.size_m)}
            for number, (actor, kind, colour) in enumerate(zip(actors, kinds, colours, strict=True), start=1)
        ]

    def _add_vehicles(self, first_bay: dict[str, int]) -> None:
        vehicles = self.vehicles
        self.size_m = np.vstack([self.size_m, *(vehicle.size_m for vehicle in vehicles)])
        self.paint = np.vstack([self.paint, *(vehicle.paint for vehicle in vehicles)])
        self.cross_section_m2 = np.append(self.cross_section_m2, [each.body.cross_section_m2 for each in vehicles])
        self._first_bay = np.append(self._first_bay, [first_bay[vehicle.model] for vehicle in vehicles])
        self.flap_hz, self._beat_phase, self.rotor_rad_s, self.blade_pass_hz, self.blade_tip_mps = (
            np.pad(values, (0, len(vehicles)))
            for values in (self.flap_hz, self._beat_phase, self.rotor_rad_s, self.blade_pass_hz, self.blade_tip_mps)
        )

    def light(self, lighting: Lighting, sun_stops_m: Callable[[Array], Array] | None) -> None:
        """Take the light that a stage has, and its shade."""
        self.lighting = lighting
        if self.motion.traffic and self.vehicles:
            stops_m = sun_stops_m if lighting.sunshine else None
            self.shade = shade_over(self.motion.traffic, self._duration_s, lighting.to_sun, stops_m)

    def bays(self, times_s: Array) -> Array:
        return self._first_bay + (self.flap_hz > 0) * beat_pose(times_s[:, None], self.flap_hz, self._beat_phase)


class Moment:
    """What all sensors share at one tick."""

    def __init__(self, cast: Cast, time_s: float) -> None:
        self.cast, self.time_s = cast, time_s
        self.states = cast.motion.at(np.array([time_s]))

    def around(self, offsets_s: Array) -> States:
        return self.cast.motion.at(self.time_s + offsets_s) if offsets_s.any() else self.states

    @cached_property
    def sunlit(self) -> Array:
        """0 in the shadow of the scenery, 1 in the sun. A vehicle's shade is found point by point."""
        cast = self.cast
        position_m, lighting = self.states.world_from_object[0, : cast.flyers, :3, 3], cast.lighting
        if not lighting.sunshine:
            return np.zeros(len(cast.size_m))
        lit = cast.heights.clear_between(position_m, position_m + _SHADOW_REACH_M * np.array(lighting.to_sun))
        return np.append(lit, np.ones(len(cast.vehicles)))

    @cached_property
    def stances(self) -> Array:
        """A row of `Stance` fields for each actor, and then for each ghost."""
        cast, poses = self.cast, self.states.world_from_object[0]
        traffic = cast.motion.traffic
        assert traffic
        bays_m = cast.places_m[cast.bays(np.zeros(1))[0, cast.flyers :]]
        vehicles = vehicle_stances(traffic, poses[cast.flyers :], bays_m, cast.night, self.time_s)
        flyers = np.zeros((cast.flyers, STANCE_COLUMNS), np.float32)
        return np.vstack([flyers, vehicles, ghost_stances(traffic, self.time_s)])
