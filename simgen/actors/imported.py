"""The looks of an airframe that comes from the user's mesh."""

import numpy as np

from scenarios.own_airframes import OwnAirframe
from scenarios.surfaces import linear
from sensors.arrays import Array
from simgen.actors.parts import DARK_BLADES, GREEN_LIGHT, MOTOR, RED_LIGHT, WARM_PAINT, Craft, Finish, Light
from simgen.meshes import triangles

_MOST_COLOURS, _LEVELS = 1024, 15
_DARKEST, _BRIGHTEST = 0.015, 0.85  # no paint is quite black or white
_MOTOR_SIZE = 0.2  # of a rotor's radius


def imported(own: OwnAirframe) -> Craft:
    """A mesh says nothing of heat, so all is as warm as a shell, but for the motors of the rotors that were named."""
    (corners_m, hubs_m), airframe, craft = own.placed_m(), own.airframe, Craft(((1, 1, 1),))
    centres_m, colours = corners_m.mean(axis=1), own.mesh.content.colours
    colours = np.where(np.isnan(colours), linear(np.array(own.colour)), colours)
    if len(np.unique(colours @ (1, np.pi, np.e))) > _MOST_COLOURS:
        colours = (np.round(np.sqrt(colours) * _LEVELS) / _LEVELS) ** 2
    heat_k = np.full(len(colours), WARM_PAINT.heat_k)
    for index, hub_m in enumerate(hubs_m):
        craft.add_disc(airframe, index, hub_m, DARK_BLADES)
        off_m = (centres_m - hub_m) * (1, 1, 0.5)
        heat_k[np.linalg.norm(off_m, axis=1) < _MOTOR_SIZE * airframe.rotor_radius_m] = MOTOR.heat_k
    looks, look_of = np.unique(np.c_[colours.clip(_DARKEST, _BRIGHTEST), heat_k], axis=0, return_inverse=True)
    groups = np.split(corners_m[look_of.argsort(kind="stable")], np.cumsum(np.bincount(look_of))[:-1])
    for (red, green, blue, kelvin), group_m in zip(looks.tolist(), groups, strict=True):
        craft.body.add(Finish((red, green, blue), kelvin), triangles(group_m))
    craft.lights += _lights(centres_m, winged=airframe.min_speed_mps > 0)
    return craft


def _lights(points_m: Array, winged: bool) -> list[Light]:
    """On the tips of the wings, or at the four corners."""
    ways = [(0, 1, 0), (0, -1, 0)] if winged else [(1, 1, 0), (-1, 1, 0), (1, -1, 0), (-1, -1, 0)]
    places_m = points_m[(points_m @ np.transpose(ways)).argmax(axis=0)].tolist()
    return [Light(tuple(place_m), (RED_LIGHT, GREEN_LIGHT)[index % 2]) for index, place_m in enumerate(places_m)]
