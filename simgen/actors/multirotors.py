"""Common types of multirotor, each a few proportions of one design. They keep a detector from learning seven shapes."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from scenarios.airframes import Airframe
from sensors.arrays import Triple
from simgen.actors.parts import BATTERY, CARBON, LENS, PAINT, WARM_PAINT, Craft, Finish, both_sides, forward_cylinder
from simgen.meshes import blob, lathe, tubes

_BLACK, _GREY, _WHITE, _RED = (0.03, 0.03, 0.033), (0.17, 0.175, 0.18), (0.8, 0.8, 0.8), (0.55, 0.03, 0.03)
_PALE_ARM = Finish(_WHITE, 6)


@dataclass(frozen=True)
class Design:
    """Lengths and widths are shares of the distance to the farthest hub, and heights of the airframe's height."""

    paints: tuple[Triple, ...]
    body: Triple
    body_top: float  # below the top of the airframe
    arm_radius: float
    arms: tuple[Finish, Finish] = (CARBON, CARBON)  # front and rear
    legs: str = ""  # `motors`, `splayed` or `skids`
    load: Triple | None = None  # a camera, a tank or a parcel
    guard: float = 0  # the height of a ring round each rotor
    blades: Triple = _BLACK

    def __call__(self, airframe: Airframe) -> Craft:
        craft, hubs = Craft(self.paints), np.array(airframe.hubs_m)
        reach, height = np.hypot(*hubs.T).max(), airframe.size_m[2]
        scale, top, radius = np.array([reach, reach, height]), height / 2, self.arm_radius * reach
        body = scale * self.body
        middle = top - self.body_top * height - body[2] / 2
        motor_m = min(0.11 * reach, 0.25 * height)
        rotor_z = top - 0.03 * airframe.rotor_radius_m - self.guard * height / 2
        arm_z = rotor_z - motor_m - radius

        craft.body.add(WARM_PAINT, blob((0, 0, middle), body, 3))
        craft.body.add(BATTERY, blob((-0.15 * body[0], 0, middle - 0.2 * body[2]), body * (0.7, 0.7, 0.6), 6))
        craft.body.add(LENS, blob((0.49 * body[0], 0, middle), [0.3 * min(body)] * 3))
        for x, y in airframe.hubs_m:
            finish = self.arms[x < 0]
            craft.body.add(finish, tubes((0, 0, middle), (x, y, arm_z), radius, 0.8 * radius, 8))
            craft.body.add(finish, blob((x, y, arm_z), [2.4 * radius] * 3))
            if self.legs == "motors":
                craft.body.add(finish, tubes((x, y, arm_z), (x, y, -top), radius, 0.4 * radius))
            if self.legs == "splayed":
                craft.body.add(CARBON, tubes((0.2 * x, 0.2 * y, middle), (0.55 * x, 0.55 * y, -top), 0.025 * reach))
            if self.guard:
                profile = np.array([(0.94, 0), (1, 0), (1, -1), (0.94, -1), (0.94, 0)])
                ring = lathe(profile * (airframe.rotor_radius_m, self.guard * height))
                craft.body.add(PAINT, ring.moved((x, y, top)))
        if self.legs == "skids":
            foot, thin = (0, 0.45 * reach, 0.02 * reach - top), 0.02 * reach
            skid = tubes((0, 0.3 * body[1], middle), foot, thin), forward_cylinder(foot, thin, 0.9 * reach)
            craft.body.add(CARBON, *both_sides(*skid))
        if self.load:
            load = scale * self.load
            craft.body.add(
                PAINT._replace(colour=(0.6, 0.6, 0.6)), blob((0, 0, middle - (body[2] + load[2]) / 2), load, 4)
            )
        craft.add_motors(airframe, max(0.1 * airframe.rotor_radius_m, radius), arm_z, rotor_z - 0.1 * motor_m)
        craft.add_rotors(airframe, rotor_z, self.blades)
        return craft.fitted(airframe.size_m, axes=(2,))


DESIGNS: dict[str, Callable[[Airframe], Craft]] = {
    "whoop": Design((_WHITE, _BLACK), (1, 0.6, 0.9), 0.05, 0.07, (PAINT, PAINT), guard=0.45),
    "toy_quad": Design((_WHITE, _RED, _BLACK), (1, 0.5, 0.6), 0.1, 0.07, (PAINT, PAINT), "motors", guard=0.06),
    "camera_quad": Design((_BLACK, _WHITE), (1.1, 0.55, 0.7), 0.1, 0.09, (PAINT, PAINT), "motors"),
    "folding_quad": Design((_GREY, _BLACK), (1.2, 0.5, 0.75), 0.08, 0.055, (PAINT, PAINT), "motors"),
    "kit_quad": Design((_RED, _BLACK), (0.6, 0.55, 0.6), 0.05, 0.07, (PAINT, _PALE_ARM), "motors"),
    "kit_hexa": Design((_RED, _BLACK), (0.7, 0.65, 0.35), 0.05, 0.055, (PAINT, _PALE_ARM), "splayed"),
    "shell_quad": Design((_WHITE,), (0.9, 0.8, 0.35), 0.05, 0.11, (PAINT, PAINT), "skids", (0.3, 0.3, 0.3), 0, _WHITE),
    "cine_quad": Design((_WHITE, _GREY), (1.2, 0.4, 0.35), 0.35, 0.045, legs="motors", load=(0.3, 0.3, 0.3)),
    "octocopter": Design((_BLACK,), (0.6, 0.6, 0.22), 0.12, 0.025, legs="skids", load=(0.35, 0.35, 0.45)),
    "sprayer": Design((_GREY, _WHITE), (0.7, 0.5, 0.25), 0.08, 0.035, legs="splayed", load=(0.45, 0.45, 0.5)),
    "courier": Design((_WHITE, _GREY), (0.8, 0.45, 0.3), 0.05, 0.035, legs="splayed", load=(0.6, 0.5, 0.6)),
}
