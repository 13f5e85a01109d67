"""What airframes and birds are made of."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from scenarios.airframes import Airframe
from sensors.arrays import Array, Triple
from simgen.meshes import Assembly, Shape, cylinder, lathe, sheets


class Finish(NamedTuple):
    colour: Triple
    heat_k: float = 4.0  # above the air, in flight
    gloss: float = 0.5
    painted: bool = False  # takes the colour of each craft's own paint
    # Rotor discs only: blades, signed by the way that they turn, and the angle that they start at.
    blades: float = 0
    phase_rad: float = 0
    # A vehicle's lamps only: their luminance when its lights are on, and what braking adds.
    night_nits: float = 0
    brake_nits: float = 0


PAINT = Finish((1, 1, 1), 7, 0.7, painted=True)
WARM_PAINT = PAINT._replace(heat_k=14)
CARBON = Finish((0.022, 0.022, 0.025), 3, 0.8)
BLACK = Finish((0.03, 0.03, 0.033), 8, 0.4)
GREY = Finish((0.2, 0.21, 0.22), 6)
ALLOY = Finish((0.5, 0.5, 0.52), 5, 1)
MOTOR = Finish((0.04, 0.04, 0.045), 32, 0.9)
BRIGHT_MOTOR = Finish((0.45, 0.45, 0.47), 32, 1)
BATTERY = Finish((0.07, 0.072, 0.078), 20)
LENS = Finish((0.004, 0.008, 0.02), 9, 1)
RED = Finish((0.6, 0.02, 0.02))
ORANGE = Finish((0.85, 0.22, 0.02))
DARK_BLADES, WHITE_BLADES = (0.03, 0.03, 0.035), (0.75, 0.75, 0.75)

RED_LIGHT, GREEN_LIGHT = (0.3, 0.008, 0.005), (0.005, 0.12, 0.03)  # candela


class Light(NamedTuple):
    position_m: Triple
    candela: Triple


@dataclass
class Craft:
    """An actor's looks, centred on its box, with its nose on +x."""

    paints: tuple[Triple, ...]
    body: Assembly[Finish] = field(default_factory=Assembly)
    rotors: Assembly[Finish] = field(default_factory=Assembly)
    lights: list[Light] = field(default_factory=list)

    def colour(self, paint: Array) -> Array:
        """The reflectance of the largest finish that takes the paint, or of the largest of all if none does."""
        largest = self._largest_finish
        return np.multiply(largest.colour, paint if largest.painted else 1)

    @cached_property
    def _largest_finish(self) -> Finish:
        areas: dict[Finish, float] = defaultdict(float)
        for shape, finish in self.body.parts:
            a, b, c = shape.vertices[shape.faces].swapaxes(0, 1)
            areas[finish] += np.linalg.norm(np.cross(b - a, c - a), axis=1).sum()
        return max(areas, key=lambda finish: (finish.painted, areas[finish]))

    def add_motors(
        self, airframe: Airframe, radius_m: float, bottom_m: float, top_m: float, finish: Finish = MOTOR
    ) -> None:
        """A motor at each hub, with a red light under the front ones and a green one under the others."""
        for x, y in airframe.hubs_m:
            self.body.add(finish, cylinder(radius_m, bottom_m, top_m).moved((x, y, 0)))
            self.lights.append(Light((x, y, bottom_m), RED_LIGHT if x > 0 else GREEN_LIGHT))

    def add_disc(self, airframe: Airframe, index: int, hub_m: ArrayLike, colour: Triple) -> None:
        finish = Finish(colour, 2, 0.3, blades=airframe.blades * (-1) ** index, phase_rad=2.1 * index)
        self.rotors.add(finish, disc(airframe.rotor_radius_m).moved(hub_m))

    def add_rotors(self, airframe: Airframe, height_m: float, colour: Triple) -> None:
        radius_m = airframe.rotor_radius_m
        for index, (x, y) in enumerate(airframe.hubs_m):
            self.add_disc(airframe, index, (x, y, height_m), colour)
            self.body.add(
                BLACK,
                cylinder(0.07 * radius_m, height_m - 0.05 * radius_m, height_m + 0.02 * radius_m, 8).moved((x, y, 0)),
            )

    def fitted(self, size_m: Triple, axes: tuple[int, ...] = (0, 1, 2)) -> "Craft":
        """Centred and stretched along these axes, to fill a box."""
        points = np.vstack([shape.vertices for shape, _ in self.body.parts + self.rotors.parts])
        chosen = np.isin(range(3), axes)
        scale = np.where(chosen, np.divide(size_m, np.ptp(points, axis=0)), 1)
        shift = -scale * (points.min(axis=0) + points.max(axis=0)) / 2 * chosen
        body, rotors = (
            Assembly([(shape.moved(shift, scale=scale), finish) for shape, finish in group.parts])
            for group in (self.body, self.rotors)
        )
        lights = [Light(tuple(position_m * scale + shift), candela) for position_m, candela in self.lights]
        return Craft(self.paints, body, rotors, lights)


def disc(radius_m: float) -> Shape:
    """Blades are not meshes: a ray that meets the disc works out their share from its place on it."""
    shape = lathe([(0, 0), (1, 0)], sides=24)
    return shape._replace(uv=shape.vertices[:, :2]).moved(scale=radius_m)


def both_sides(*shapes: Shape) -> list[Shape]:
    return [shape.moved(scale=(1, side, 1)) for shape in shapes for side in (1, -1)]


def forward_cylinder(centre: ArrayLike, radius_m: float, length_m: float) -> Shape:
    z_to_x = np.array([[0, 0, 1.0], [0, 1, 0], [-1, 0, 0]])
    return cylinder(radius_m, -length_m / 2, length_m / 2).moved(centre, z_to_x)


def aerofoil(stations: list[tuple[float, float, float, float]]) -> Shape:
    """A wing through stations of (leading edge's x, y, z, chord)."""
    x, y, z, chord = np.transpose(stations)[:, :, None]
    back = np.array([0, 0.06, 0.3, 0.65, 1, 0.6, 0.25, 0.05])
    thickness = np.array([0, 0.04, 0.075, 0.05, 0, -0.015, -0.025, -0.02])
    return sheets(np.stack([x - chord * back, y + 0 * back, z + chord * thickness], axis=-1), closed=True)
