"""A small dataset with something of everything, and what its exports should hold."""

from dataclasses import replace

import numpy as np
from click.testing import CliRunner
from scipy.interpolate import make_interp_spline

import simgen
from scenarios.plans import plan_clips
from simgen.cli import main
from simgen.running.clip import Recording
from simgen.running.folder import claim_folder
from simgen.store.manifest import shard_path
from tests.clips import ahead

# Start and velocity in the rig's frame: one drone stays, one leaves the picture, and one comes into it; then a bird.
_FLIGHTS = np.array(
    [[(7, 1, 0), (0, 1, 1)], [(6, -3, 1), (0, -14, 0)], [(10, 13, 2), (0, -14, 0)], [(5, -0.5, 1.7), (0, 2, 0)]]
)


def call(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def record_mixed(stage, folder):
    """Three clips of six frames: all is easy in the first and hard in the last, and the second turns moderate."""
    weights = {"plain": 1, "murk": 8, "soup": 100}
    overrides = {"weathers": [{"name": name, "weight": weight} for name, weight in weights.items()]}
    overrides |= {"duration_s": 0.4, "birds.count": 1, "drones.heading": "random", "rig.sensors.ir.codec": "png"}
    overrides |= {"drones.airframes": "matrice_210"}
    scenario = simgen.load_scenario("smoke", overrides)
    plans = plan_clips(scenario)
    claim_folder(folder, scenario, "embedded", plans)
    for plan in plans:
        recording, times = Recording(scenario, plan, stage), np.linspace(-1, 10, 6)
        places = [[ahead(recording, *(start + time * velocity)) for start, velocity in _FLIGHTS] for time in times]
        recording.motion = replace(recording.motion, positions=make_interp_spline(times, places, k=3))
        recording.write(shard_path(folder, plan.id), "embedded")
    return simgen.open_dataset(folder)


def export(dataset, name, out, *options):
    result = call("export", dataset.folder, "--format", name, "--out", out, *options)
    assert result.exit_code == 0, result.stderr
    return result


def xywh(box):
    return [*box.xyxy[:2], *(box.xyxy[2:] - box.xyxy[:2])]


def frame_at(dataset, clip_id, index):
    return next(clip for clip in dataset if clip.id == clip_id)[index]
