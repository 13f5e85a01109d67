"""What a scenario will give, worked out from its plans alone on open ground."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from scenarios.airframes import VEHICLES, Airframe
from scenarios.motion import Motion, plan_motion
from scenarios.plans import ClipPlan, as_drawn
from scenarios.schema import Scenario
from scenarios.sites import open_ground
from scenarios.traffic import standing_clear
from scenarios.vehicles import Vehicle
from sensors import frames
from sensors.arrays import Array
from sensors.calibration import Pinhole, in_view

_LABEL_BYTES, _VEHICLE_BYTES = 1500, 150
_WITHOUT_SKY = 1.7  # a picture that is all ground takes this many times the bytes
_EVENT_BYTES = 600  # for each of `_swept_px`: 450 to 1,000 on clear days in the embedded towns, and far less in fog
_MOST_TRAVEL_PX = 16  # in a tick: event cameras take no more steps than this over the scenery


@dataclass(frozen=True)
class Coverage:
    share: float  # of labels that are in a sensor's view and range
    per_frame: float  # how many of them there are
    median_cells: float  # pixels or beams across one that is; 0 for a sensor that has neither


def _sample(scenario: Scenario, plans: list[ClipPlan], clips: int) -> list[tuple[ClipPlan, Scenario, Motion]]:
    drawn = [(plan, as_drawn(scenario, plan)) for plan in plans[:: -(-len(plans) // clips)]]
    return [(plan, own, plan_motion(own, plan, standing_clear(own, open_ground()))) for plan, own in drawn]


def _swept_px(scenario: Scenario, motion: Motion) -> float:
    """Each event camera's side, times how far the scenery moves on it in a tick. Edges fire, and they are lines."""
    step_s, swept_px = 1 / scenario.rate_hz, 0.0
    times_s = np.linspace(0, max(scenario.duration_s - step_s, 0), 8)
    for name, sensor in scenario.sensors.items():
        if sensor.band == "luminance" and isinstance(grid := scenario.view_of(name), Pinhole):
            before, after = (
                np.array(list(map(motion.world_from_rig, times_s + later_s))) @ sensor.rig_from_sensor
                for later_s in (0, step_s)
            )
            places = (np.mgrid[:8, :8].reshape(2, -1).T + 0.5) / 8 * (grid.width, grid.height)
            rays = np.stack(grid.ray(*places.T), axis=-1)
            range_m = before[:, 2, 3:] / np.maximum(-before[:, 2, :3] @ rays.T, 1e-4)
            moved = grid.project(frames.transform(frames.invert(after) @ before, rays * range_m[..., None])) - places
            travel_px = np.minimum(np.linalg.norm(moved, axis=-1), _MOST_TRAVEL_PX).mean()
            swept_px += np.sqrt(grid.width * grid.height) * travel_px
    return swept_px


def expected_clip_bytes(scenario: Scenario, plans: list[ClipPlan]) -> float:
    drones = scenario.drones
    area_m2 = np.mean([max(scenario.flyer(name).size_m) ** 2 for name in drones.airframes])
    actors_sr = float(np.mean(drones.count) * area_m2 / np.prod(drones.distances_m))
    growth = dict.fromkeys(("colour", "thermal"), _WITHOUT_SKY) if scenario.rig.mount == "airborne" else {}
    readings = sum(
        sensor.expected_bytes(scenario.rate_hz, scenario.ideal, actors_sr) * growth.get(sensor.band, 1)
        for sensor in scenario.sensors.values()
    )
    if scenario.rig.moves and any(sensor.band == "luminance" for sensor in scenario.sensors.values()):
        readings += _EVENT_BYTES * float(np.mean([_swept_px(*each[1:]) for each in _sample(scenario, plans, 4)]))
    vehicles = float(np.mean(scenario.traffic.count)) if scenario.traffic else 0
    return scenario.frames * (readings + _LABEL_BYTES + _VEHICLE_BYTES * vehicles)


def coverage(scenario: Scenario, plans: list[ClipPlan], clips: int = 24) -> dict[str, dict[str, Coverage]]:
    """Of "drones" and "vehicles" by sensor, in a sample of the clips. Raises `NoRoomError` if one does not fit."""
    times_s = np.linspace(0, scenario.duration_s, 16)
    cells: dict[tuple[str, str], list[Array]] = defaultdict(list)  # NaN for what is not covered
    sample = _sample(scenario, plans, clips)
    for plan, drawn, motion in sample:
        flyers = [scenario.flyer(actor.model) for actor in plan.actors]
        kinds: list[Airframe | Vehicle] = [*flyers, *(motion.traffic.vehicles if motion.traffic else ())]
        sizes_m = np.array([max(kind.size_m) for kind in kinds])
        positions, rig = (
            motion.at(times_s).world_from_object[..., :3, 3],
            np.array(list(map(motion.world_from_rig, times_s))),
        )
        for name, sensor in drawn.sensors.items():
            grid = drawn.view_of(name)
            seen_from = frames.transform(frames.invert(rig @ sensor.rig_from_sensor), positions)
            range_m = np.linalg.norm(seen_from, axis=-1)
            covered = (range_m <= sensor.reach_m) & (grid is None or in_view(grid, seen_from))
            across = np.where(covered, sizes_m / range_m * (grid.cells_per_rad if grid else 0), np.nan)
            for group, categories in (("drones", ("drone",)), ("vehicles", VEHICLES if grid else ())):
                cells[group, name].append(across[:, np.isin([kind.category for kind in kinds], categories)].ravel())
    found: dict[str, dict[str, Coverage]] = defaultdict(dict)
    for (group, name), parts in cells.items():
        if len(labels := np.concatenate(parts)):
            own = labels[np.isfinite(labels)]
            median = float(np.median(own)) if len(own) else 0.0
            found[group][name] = Coverage(len(own) / len(labels), len(own) / len(sample) / len(times_s), median)
    return found
