"""What a scenario will give, worked out from its plans alone on open ground."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from scenarios.airframes import VEHICLES, Airframe
from scenarios.motion import plan_motion
from scenarios.plans import ClipPlan, as_drawn
from scenarios.schema import Scenario
from scenarios.sites import open_ground
from scenarios.traffic import standing_clear
from scenarios.vehicles import Vehicle
from sensors import frames
from sensors.arrays import Array
from sensors.calibration import in_view

_LABEL_BYTES, _VEHICLE_BYTES = 1500, 150


@dataclass(frozen=True)
class Coverage:
    share: float  # of labels that are in a sensor's view and range
    per_frame: float  # how many of them there are
    median_cells: float  # pixels or beams across one that is; 0 for a sensor that has neither


def expected_clip_bytes(scenario: Scenario) -> float:
    drones = scenario.drones
    area_m2 = np.mean([max(scenario.flyer(name).size_m) ** 2 for name in drones.airframes])
    actors_sr = float(np.mean(drones.count) * area_m2 / np.prod(drones.distances_m))
    readings = sum(s.expected_bytes(scenario.rate_hz, scenario.ideal, actors_sr) for s in scenario.sensors.values())
    vehicles = float(np.mean(scenario.traffic.count)) if scenario.traffic else 0
    return scenario.frames * (readings + _LABEL_BYTES + _VEHICLE_BYTES * vehicles)


def coverage(scenario: Scenario, plans: list[ClipPlan], clips: int = 24) -> dict[str, dict[str, Coverage]]:
    """Of "drones" and "vehicles" by sensor, in a sample of the clips. Raises `NoRoomError` if one does not fit."""
    times_s = np.linspace(0, scenario.duration_s, 16)
    cells: dict[tuple[str, str], list[Array]] = defaultdict(list)  # NaN for what is not covered
    sample = plans[:: -(-len(plans) // clips)]
    for plan in sample:
        drawn = as_drawn(scenario, plan)
        motion = plan_motion(drawn, plan, standing_clear(drawn, open_ground()))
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
