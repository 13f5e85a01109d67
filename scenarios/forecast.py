"""What a scenario will give, worked out from its plans alone on open ground."""

from dataclasses import dataclass

import numpy as np

from scenarios.motion import plan_motion
from scenarios.plans import ClipPlan, as_drawn
from scenarios.schema import Scenario
from scenarios.sites import open_ground
from sensors import frames
from sensors.arrays import Array
from sensors.calibration import in_view

_LABEL_BYTES = 1500


@dataclass(frozen=True)
class Coverage:
    share: float  # of drone labels that are in a sensor's view and range
    median_cells: float  # pixels or beams across a drone that is; 0 for a sensor that has neither


def expected_clip_bytes(scenario: Scenario) -> float:
    drones = scenario.drones
    area_m2 = np.mean([max(scenario.flyer(name).size_m) ** 2 for name in drones.airframes])
    actors_sr = float(np.mean(drones.count) * area_m2 / np.prod(drones.distances_m))
    readings = sum(s.expected_bytes(scenario.rate_hz, scenario.ideal, actors_sr) for s in scenario.sensors.values())
    return scenario.frames * (readings + _LABEL_BYTES)


def coverage(scenario: Scenario, plans: list[ClipPlan], clips: int = 24) -> dict[str, Coverage]:
    """Fly a sample of the clips. Raises `NoRoomError` if one does not fit even on open ground."""
    times_s = np.linspace(0, scenario.duration_s, 16)
    cells: dict[str, list[Array]] = {name: [] for name in scenario.sensors}
    labels = 0
    for plan in plans[:: -(-len(plans) // clips)]:
        drawn = as_drawn(scenario, plan)
        motion = plan_motion(drawn, plan, open_ground())
        drones = [index for index, actor in enumerate(plan.actors) if scenario.flyer(actor.model).category == "drone"]
        positions = motion.at(times_s).world_from_object[:, drones, :3, 3].reshape(-1, 3)
        sizes_m = np.tile([max(scenario.flyer(plan.actors[index].model).size_m) for index in drones], len(times_s))
        labels += len(sizes_m)
        for name, sensor in drawn.sensors.items():
            grid = drawn.view_of(name)
            seen_from = frames.transform(frames.invert(motion.world_from_rig(0) @ sensor.rig_from_sensor), positions)
            range_m = np.linalg.norm(seen_from, axis=1)
            covered = (range_m <= sensor.reach_m) & (grid is None or in_view(grid, seen_from))
            cells[name].append((sizes_m / range_m * (grid.cells_per_rad if grid else 0))[covered])
    joined = {name: np.concatenate(parts) for name, parts in cells.items() if labels}
    return {
        name: Coverage(len(own) / labels, float(np.median(own)) if len(own) else 0.0) for name, own in joined.items()
    }
