"""Clips that are recorded in this process, with flights that a test may lay down itself."""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.interpolate import make_interp_spline

import simgen
from scenarios.plans import plan_clips
from simgen.running.clip import Recording
from simgen.running.folder import claim_folder
from simgen.store.manifest import shard_path

_SCRATCH = tempfile.TemporaryDirectory()
NO_SENSORS = {f"rig.sensors.{name}": None for name in ("rgb", "ir", "dvs", "lidar", "radar")}


def only(*names):
    """Overrides that keep just these sensors."""
    return {key: None for key in NO_SENSORS if key.rpartition(".")[2] not in names}


def record(stage, overrides=(), flights=None):
    """The smoke preset's clip, read back from its shard.

    `flights(recording)` gives each actor's start and velocity in the world, in place of the planned ovals.
    """
    scenario = simgen.load_scenario("smoke", dict(overrides))
    plan, folder = plan_clips(scenario)[0], Path(tempfile.mkdtemp(dir=_SCRATCH.name))
    recording = Recording(scenario, plan, stage)
    if flights:
        starts, velocities = np.array(flights(recording), float).transpose(1, 0, 2)
        times = np.linspace(-1, 10, 6)
        lines = make_interp_spline(times, starts + times[:, None, None] * velocities, k=3)
        recording.motion = replace(recording.motion, positions=lines)
    claim_folder(folder, scenario, "test", [plan])
    recording.write(shard_path(folder, plan.id), "test")
    return simgen.open_dataset(folder)[0]


def ahead(recording, forward_m, left_m=0.0, up_m=0.0):
    """A world point, given in the rig's frame."""
    return (recording.motion.world_from_rig(0) @ (forward_m, left_m, up_m, 1))[:3]


def hovering(*offsets):
    """Flights that stay at these places in the rig's frame."""
    return lambda recording: [(ahead(recording, *offset), (0, 0, 0)) for offset in offsets]
