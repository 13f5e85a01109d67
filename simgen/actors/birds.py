"""Birds, as one mesh for each moment of a wing beat."""

import numpy as np

from scenarios.airframes import Airframe
from sensors.arrays import Array
from simgen.actors.parts import Craft, Finish, both_sides
from simgen.meshes import blob, hull, sheets, tubes

BEAT_POSES = 16
_PLUMAGE = {
    "pigeon": ((0.2, 0.21, 0.25), (0.12, 0.12, 0.14)),
    "crow": ((0.015, 0.015, 0.02),),
    "gull": ((0.75, 0.75, 0.75), (0.5, 0.5, 0.52)),
}
# Feathers insulate, so a bird is little warmer than the air.
_BODY, _WING = Finish((1, 1, 1), 5, 0.1, painted=True), Finish((0.75, 0.75, 0.78), 2, 0.1, painted=True)


def beat_pose(times_s: Array, flap_hz: Array, phase: Array) -> Array:
    """Which mesh to show. Birds beat four times, then glide for the length of two beats."""
    beats = (times_s * flap_hz + 6 * phase) % 6
    return np.where(beats < 4, beats % 1 * BEAT_POSES, 0).astype(int)


def bird(species: str, airframe: Airframe, pose: int) -> Craft:
    length, span, _ = airframe.size_m
    craft, body = Craft(_PLUMAGE[species]), (length, length, length)
    trunk = [
        (-0.3, 0.03, -0.015, 0.02),
        (-0.1, 0.09, -0.085, 0.07),
        (0.12, 0.11, -0.11, 0.08),
        (0.28, 0.06, -0.045, 0.07),
    ]
    craft.body.add(
        _BODY, hull(trunk, sides=10).moved(scale=body), blob((0.34, 0, 0.03), (0.17, 0.12, 0.12)).moved(scale=body)
    )
    craft.body.add(
        Finish((0.3, 0.2, 0.05), 14), tubes((0.4, 0, 0.03), (0.498, 0, 0.015), 0.022, 0.002).moved(scale=body)
    )
    tail = np.array([[(-0.22, y, 0.01) for y in (-0.04, 0, 0.04)], [(-0.47, -0.12, 0), (-0.5, 0, 0), (-0.47, 0.12, 0)]])
    craft.body.add(_WING, sheets(tail).moved(scale=body))

    # The hand follows the arm a little late.
    beat, out = 2 * np.pi * pose / BEAT_POSES, np.linspace(0, 1, 7)
    lift = 0.1 + 0.56 * np.sin(beat - 0.9 * out[1:]) + 0.2 * out[1:] * (pose == 0)
    y, z = (np.r_[0, np.cumsum(part(lift))] * span / 12 for part in (np.cos, np.sin))
    leading = length * np.array([0.2, 0.23, 0.26, 0.25, 0.2, 0.1, -0.08])
    chord = length * np.array([0.38, 0.4, 0.4, 0.37, 0.32, 0.22, 0.03])
    wing = [
        np.column_stack([leading - back * chord, y, z + camber * chord])
        for back, camber in ((0, 0), (0.35, 0.06), (1, 0))
    ]
    craft.body.add(_WING, *both_sides(sheets(np.array(wing))))
    return craft
