"""Every actor's mesh, parked side by side in one scene that never changes.

Rays are moved into an actor's frame and over to its bay, so nothing is rebuilt when actors move.
"""

from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import product
from typing import NamedTuple

import mitsuba as mi
import numpy as np
from scipy.spatial import HalfspaceIntersection

from scenarios.airframes import AIRCRAFT, AIRFRAMES, BIRDS
from scenarios.own_airframes import OwnAirframe
from scenarios.vehicles import BODIES
from sensors import jit
from sensors.arrays import Array, Jit
from simgen.actors.aircraft import AIRCRAFT_BUILDERS
from simgen.actors.airframes import BUILDERS
from simgen.actors.birds import BEAT_POSES, bird
from simgen.actors.imported import imported
from simgen.actors.parts import Craft, Finish
from simgen.actors.vehicles import vehicle
from simgen.meshes import Assembly
from simgen.tracing import mitsuba_mesh, ray

ROTORS_ASIDE_M = 256.0  # bays run along x; the rotors of each are parked this far off in y
_OUTLINE_POINTS = 48  # the most corners that 26 planes can make


@cache
def crafts(model: str) -> list[Craft]:
    """One craft for a drone, and one for each pose of a bird."""
    if model in BODIES:
        return [vehicle(model, BODIES[model])]
    if model in BIRDS:
        return [bird(model, BIRDS[model], pose) for pose in range(BEAT_POSES)]
    return [(BUILDERS | AIRCRAFT_BUILDERS)[model]((AIRFRAMES | AIRCRAFT)[model])]


def _own_variant() -> str:
    """Replaying a kernel walks every shape of its scene's variant, so the hangar does not share the town's."""
    return mi.variant().replace("_rgb", "_mono")


@dataclass
class Hangar:
    scene: Jit
    faces: Jit
    finishes: Jit
    lamps: Jit  # the last two fields of each finish

    # A packet spans most of a small mesh, so Embree's traversal for coherent rays would be the slower one.
    def hit(self, origin: Jit, direction: Jit, length_m: Jit, active: Jit) -> Jit:
        probe = ray(origin, direction, length_m, getattr(mi, _own_variant()))
        return self.scene.ray_intersect_preliminary(probe, coherent=False, active=active)

    def blocked(self, origin: Jit, direction: Jit, length_m: Jit, active: Jit) -> Jit:
        return self.scene.ray_test(ray(origin, direction, length_m, getattr(mi, _own_variant())), False, active)


class Bays(NamedTuple):
    first: dict[str, int]  # of each model
    outlines_m: Array  # (bays, points, 3): the corners of a convex body round each mesh
    places_m: Array  # of each bay, along x
    looks: dict[str, Craft]  # the first of each model


def _outline(craft: Craft) -> Array:
    """A box with its edges and corners cut off. Its picture is far smaller than the box's own."""
    points = np.vstack([shape.vertices for shape, _ in craft.body.parts + craft.rotors.parts])
    normals = np.array([normal for normal in product((-1.0, 0, 1), repeat=3) if any(normal)])
    planes = np.column_stack([normals, -(points @ normals.T).max(axis=0)])
    return np.resize(HalfspaceIntersection(planes, points.mean(axis=0)).intersections, (_OUTLINE_POINTS, 3))


@lru_cache(maxsize=2)
def hangar(*own: tuple[str, OwnAirframe], traffic: bool = False) -> tuple[Hangar, Bays]:
    """With the user's own airframes, by name."""
    fleet = {model: crafts(model) for model in AIRFRAMES | BIRDS} | {name: [imported(each)] for name, each in own}
    fleet |= {model: crafts(model) for model in BODIES if traffic}
    fleet |= {model: crafts(model) for model in AIRCRAFT}  # last, as float32 is coarser far out
    parked: Assembly[Finish] = Assembly()
    first_bay: dict[str, int] = {}
    outlines: list[Array] = []
    places_m, end_m = [], 0.0
    for model, poses in fleet.items():
        first_bay[model] = len(outlines)
        for craft in poses:
            outlines.append(_outline(craft))
            # A shadow ray may end three radii from its actor's middle, and must not reach the next bay's mesh.
            half_m = np.ceil(3 * np.linalg.norm(np.abs(outlines[-1]).max(axis=0)))
            places_m.append(end_m + half_m)
            end_m += 2 * half_m
            parked.include(craft.body, (places_m[-1], 0, 0))
            parked.include(craft.rotors, (places_m[-1], ROTORS_ASIDE_M, 0))
    finishes: dict[Finish, int] = {}
    mesh = parked.mesh(finishes)
    table = np.array([(*finish.colour, *finish[1:]) for finish in finishes], np.float32)
    with mi.variant_context(_own_variant()):
        scene = mi.load_dict({"type": "scene", "mesh": mitsuba_mesh(mesh)})
    bays = Bays(first_bay, np.array(outlines), np.array(places_m), {model: poses[0] for model, poses in fleet.items()})
    return Hangar(scene, jit.upload(mesh.face_table), jit.upload(table[:, :8]), jit.upload(table[:, 8:])), bays
