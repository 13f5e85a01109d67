"""Every flyer's mesh, parked side by side in one scene that never changes.

Rays are moved into an actor's frame and over to its bay, so nothing is rebuilt when actors move.
"""

from dataclasses import dataclass
from functools import cache

import mitsuba as mi
import numpy as np

from scenarios.airframes import AIRFRAMES, BIRDS
from sensors import jit
from sensors.arrays import Jit
from simgen.actors.airframes import BUILDERS
from simgen.actors.birds import BEAT_POSES, bird
from simgen.actors.parts import Craft, Finish
from simgen.meshes import Assembly
from simgen.tracing import mitsuba_mesh, ray

BAY_M = 4.0  # bays run along x; the rotors of each are parked one bay over in y


@cache
def crafts(model: str) -> list[Craft]:
    """One craft for a drone, and one for each pose of a bird."""
    if model in BIRDS:
        return [bird(model, BIRDS[model], pose) for pose in range(BEAT_POSES)]
    return [BUILDERS[model](AIRFRAMES[model])]


def _own_variant() -> str:
    """Replaying a kernel walks every shape of its scene's variant, so the hangar does not share the town's."""
    return mi.variant().replace("_rgb", "_mono")


@dataclass
class Hangar:
    scene: Jit
    faces: Jit
    finishes: Jit

    def hit(self, origin: Jit, direction: Jit, length_m: Jit, active: Jit) -> Jit:
        probe = ray(origin, direction, length_m, getattr(mi, _own_variant()))
        return self.scene.ray_intersect_preliminary(probe, coherent=True, active=active)

    def blocked(self, origin: Jit, direction: Jit, length_m: Jit, active: Jit) -> Jit:
        return self.scene.ray_test(ray(origin, direction, length_m, getattr(mi, _own_variant())), True, active)


@cache
def hangar() -> tuple[Hangar, dict[str, int]]:
    """The scene, and each model's first bay."""
    parked: Assembly[Finish] = Assembly()
    first_bay, bay = {}, 0
    for model in AIRFRAMES | BIRDS:
        first_bay[model] = bay
        for craft in crafts(model):
            parked.include(craft.body, (bay * BAY_M, 0, 0))
            parked.include(craft.rotors, (bay * BAY_M, BAY_M, 0))
            bay += 1
    finishes: dict[Finish, int] = {}
    mesh = parked.mesh(finishes)
    table = np.array([(*finish.colour, *finish[1:]) for finish in finishes], np.float32)
    with mi.variant_context(_own_variant()):
        scene = mi.load_dict({"type": "scene", "mesh": mitsuba_mesh(mesh)})
    return Hangar(scene, jit.upload(mesh.face_table), jit.upload(table)), first_bay
