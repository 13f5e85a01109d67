"""Aeroplanes and helicopters. They are seen from afar, so an outline is all that they need."""

from collections.abc import Callable
from functools import partial

import numpy as np

from scenarios.airframes import Airframe
from sensors import frames
from simgen.actors.parts import (
    BLACK,
    GREEN_LIGHT,
    GREY,
    LENS,
    PAINT,
    RED_LIGHT,
    Craft,
    Finish,
    Light,
    aerofoil,
    both_sides,
    disc,
    forward_cylinder,
)
from simgen.meshes import Shape, blob, hull, tubes

_LIVERIES = ((0.8, 0.8, 0.8), (0.8, 0.8, 0.8), (0.25, 0.27, 0.3), (0.03, 0.06, 0.25), (0.6, 0.05, 0.03))
_ENGINE = Finish((0.35, 0.35, 0.37), 45, 1)
_SKIN = PAINT._replace(heat_k=-6)  # an aeroplane takes the temperature of the air aloft
_WHITE_SKIN = _SKIN._replace(colour=(0.8, 0.8, 0.8), painted=False)
_STRONGER = 200  # their navigation lights, against a drone's


def _fin(leading_x: float, root_z: float, chord: float, height: float) -> Shape:
    wing = aerofoil([(leading_x, 0, 0, chord), (leading_x - 0.75 * chord, height, 0, 0.45 * chord)])
    return wing.moved((0, 0, root_z), frames.rotation(roll_deg=90))


def _lit(craft: Craft, x: float, y: float, z: float) -> Craft:
    for side, light in ((1, RED_LIGHT), (-1, GREEN_LIGHT)):
        craft.lights.append(Light((x, side * y, z), tuple(_STRONGER * np.array(light))))
    return craft


def aeroplane(
    girth: float, wing_z: float, sweep: float, engines_y: tuple[float, ...], airframe: Airframe, t_tail: bool = False
) -> Craft:
    """Built one long and one wide, then stretched. `wing_z` runs from -1, a low wing, to 1."""
    craft, r, z = Craft(_LIVERIES), girth / 2, wing_z * girth / 2
    sections = [(-0.5, 0.1, 0.5, 0.8), (-0.2, 0.85, -0.7, 0.95), (0, 1, -1, 1), (0.33, 1, -1, 1), (0.5, 0.25, -0.5, 0)]
    craft.body.add(_WHITE_SKIN if t_tail else _SKIN, hull(np.array(sections) * (1, r, r, r), sides=12))
    craft.body.add(_SKIN, _fin(-0.33, 0.6 * r, 0.15, 0.17))
    root_x = 0.18 - 0.25 * sweep
    wing = aerofoil([(root_x, 0, z, 0.17), (root_x - sweep, 0.5, z + 0.03, 0.12 - 0.3 * sweep)])
    tail = aerofoil([(-0.38, 0, 0.6 * r, 0.1), (-0.42 - 0.12 * sweep, 0.18, 0.7 * r, 0.05)])
    craft.body.add(
        _SKIN._replace(colour=(0.8, 0.8, 0.8)), *both_sides(wing, tail.moved((-0.04 * t_tail, 0, 0.16 * t_tail)))
    )
    craft.body.add(LENS, blob((0.39, 0, 0.35 * r), (0.08, 1.4 * r, 0.8 * r)))
    for y in engines_y:
        place = (root_x - 2 * sweep * y, y, z - 0.4 * r) if y else (0.45, 0, -0.3 * r)
        craft.body.add(_ENGINE, *both_sides(forward_cylinder(place, 0.5 * r, 0.11)))
    if wing_z > 0:  # these fly low and slowly, with their wheels down
        wheel = (0.12, 1.8 * r, -1.6 * r)
        craft.body.add(BLACK, *both_sides(tubes((0.12, 0, -r), wheel, 0.006), blob(wheel, (0.05, 0.02, 0.05))))
    return _lit(craft, root_x - sweep, 0.49, z + 0.03).fitted(airframe.size_m)


def helicopter(airframe: Airframe) -> Craft:
    craft, ((hub_x, _),), r = Craft(_LIVERIES), airframe.hubs_m, airframe.rotor_radius_m
    tail_x = (-airframe.size_m[0] / 2 - hub_x) / r
    cabin = [(tail_x, 0.015, -0.2, -0.16), (-0.45, 0.05, -0.27, -0.15), (-0.25, 0.15, -0.45, -0.12)]
    cabin += [(0.25, 0.17, -0.48, -0.14), (0.48, 0.1, -0.46, -0.28), (0.55, 0.03, -0.42, -0.36)]
    tailplane = aerofoil([(0.7 * tail_x, 0, -0.18, 0.09), (0.7 * tail_x, 0.22, -0.18, 0.08)])
    skid = (
        forward_cylinder((0.08, 0.2, -0.56), 0.01, 0.6),
        tubes([(-0.1, 0.1, -0.45), (0.25, 0.1, -0.45)], [(-0.1, 0.2, -0.56), (0.25, 0.2, -0.56)], 0.01),
    )
    parts = {
        PAINT: [hull(cabin, 2.5, 12), _fin(tail_x + 0.21, -0.2, 0.17, 0.19), *both_sides(tailplane)],
        _ENGINE: [blob((-0.1, 0, -0.13), (0.45, 0.2, 0.13), 3)],
        LENS: [blob((0.35, 0, -0.27), (0.26, 0.27, 0.17))],
        GREY: [tubes((0, 0, -0.1), (0, 0, 0.01), 0.02), *both_sides(*skid)],
    }
    for finish, shapes in parts.items():
        craft.body.add(finish, *(shape.moved((hub_x, 0, 0), scale=r) for shape in shapes))
    craft.rotors.add(Finish((0.04, 0.04, 0.04), 6, 0.3, blades=airframe.blades), disc(r).moved((hub_x, 0, 0)))
    return _lit(craft, hub_x, 0.18 * r, -0.3 * r).fitted(airframe.size_m, axes=(2,))


AIRCRAFT_BUILDERS: dict[str, Callable[[Airframe], Craft]] = {
    "airliner": partial(aeroplane, 0.11, -0.6, 0.24, (0.17,)),
    "wide_body": partial(aeroplane, 0.09, -0.6, 0.33, (0.18, 0.32)),
    "business_jet": partial(aeroplane, 0.12, -0.8, 0.2, (0.09,), t_tail=True),
    "turboprop": partial(aeroplane, 0.11, 0.9, 0.02, (0.15,), t_tail=True),
    "light_aeroplane": partial(aeroplane, 0.14, 0.95, 0, (0,)),
    "light_helicopter": helicopter,
    "heavy_helicopter": helicopter,
}
