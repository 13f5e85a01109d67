"""Hands one clip's town and view to Cycles."""

import json
import subprocess
from pathlib import Path

import numpy as np

from sensors import frames
from simgen.running.clip import Recording
from simgen.stages.embedded.stage import EmbeddedStage


def export(scenario, plan, path):
    recording = Recording(scenario, plan, stage := EmbeddedStage())
    town, arrays = stage.scenery.town, {}
    for name, parts in (town.props | {"fixed": town.fixed}).items():
        mesh = parts.mesh(materials := {})
        colours = np.array([material.colour for material in materials], np.float32)[mesh.face_table[:, 15].astype(int)]
        arrays |= {f"{name}/vertices": mesh.vertices, f"{name}/faces": mesh.faces, f"{name}/colours": colours}
    grid = recording.sensors["rgb"].grid
    np.savez(
        path,
        names=["fixed", *(copy.prop for copy in town.copies)],
        poses=[np.eye(4), *(frames.pose(frames.rotation(c.yaw_deg) * c.scale, c.position_m) for c in town.copies)],
        world_from_camera=recording.motion.world_from_rig(scenario.duration_s / 2)
        @ scenario.sensors["rgb"].rig_from_sensor,
        size_px=(grid.width, grid.height),
        fov_rad=2 * grid.half_angles_rad[0],
        to_sun=recording.weather.lighting.to_sun,
        **arrays,
    )


def time_cycles(python, scenario, plan, scratch, samples=(1, 16)):
    """Blender's version, and its seconds for one frame by the number of samples."""
    scene, result = scratch / f"{plan.town}.npz", scratch / "cycles.json"
    export(scenario, plan, scene)
    subprocess.run(
        [python, Path(__file__).with_name("blender_frame.py"), scene, result, *map(str, samples)],
        check=True,
        stdout=subprocess.DEVNULL,
    )
    found = json.loads(result.read_text())
    return found["version"], {int(samples): seconds for samples, seconds in found["seconds"].items()}
