"""The airframes' meshes, built to their published sizes. They are likenesses, not the makers' models."""

from collections.abc import Callable

import numpy as np

from scenarios.airframes import Airframe
from sensors import frames
from sensors.arrays import Triple
from simgen.actors.multirotors import DESIGNS
from simgen.actors.parts import (
    ALLOY,
    BATTERY,
    BLACK,
    BRIGHT_MOTOR,
    CARBON,
    DARK_BLADES,
    GREEN_LIGHT,
    GREY,
    LENS,
    MOTOR,
    ORANGE,
    PAINT,
    RED,
    RED_LIGHT,
    WARM_PAINT,
    WHITE_BLADES,
    Craft,
    Finish,
    Light,
    aerofoil,
    both_sides,
    disc,
    forward_cylinder,
)
from simgen.meshes import Shape, blob, boxes, cylinder, hull, lathe, tubes


def _camera(craft: Craft, centre: Triple, size_m: float, finish: Finish = BLACK) -> None:
    craft.body.add(finish, blob(centre, (size_m, size_m, 0.85 * size_m), 4))
    craft.body.add(BLACK, forward_cylinder(np.add(centre, (0.45 * size_m, 0, 0)), 0.36 * size_m, 0.3 * size_m))
    craft.body.add(LENS, blob(np.add(centre, (0.58 * size_m, 0, 0)), (0.14 * size_m, 0.56 * size_m, 0.56 * size_m)))


def _gimbal(craft: Craft, centre: Triple, size_m: float, hung_from_m: float, finish: Finish = BLACK) -> None:
    _camera(craft, centre, size_m, finish)
    x, y, z = centre
    yoke = [
        (x, y + 0.6 * size_m, z),
        (x - 0.7 * size_m, y + 0.6 * size_m, z),
        (x - 0.7 * size_m, y, z),
        (x - 0.3 * size_m, y, hung_from_m),
    ]
    craft.body.add(
        finish, tubes(yoke[:-1], yoke[1:], 0.13 * size_m, sides=8), *(blob(p, [0.36 * size_m] * 3) for p in yoke)
    )


def _arms(airframe: Airframe, root: float, root_z: float, tip_z: float, radius_m: float, tip_radius_m: float) -> Shape:
    hubs = np.array(airframe.hubs_m)
    return tubes(np.c_[root * hubs, [root_z] * len(hubs)], np.c_[hubs, [tip_z] * len(hubs)], radius_m, tip_radius_m, 10)


def _skids(craft: Craft, hip: Triple, foot_y: float, floor_m: float, length_m: float, radius_m: float) -> None:
    foot = (hip[0], foot_y, floor_m + 1.5 * radius_m)
    pads = [
        forward_cylinder(np.add(foot, (end * 0.42 * length_m, 0, 0)), 1.5 * radius_m, 0.16 * length_m)
        for end in (-1, 1)
    ]
    craft.body.add(
        CARBON, *both_sides(tubes(hip, foot, radius_m, sides=10), forward_cylinder(foot, 0.9 * radius_m, length_m))
    )
    craft.body.add(BLACK, *both_sides(*pads, blob(foot, [3 * radius_m] * 3, 3)))


def avata_2(airframe: Airframe) -> Craft:
    craft = Craft(((0.11, 0.115, 0.125), (0.16, 0.165, 0.175)))
    duct = lathe(
        [
            (0.04, -0.026),
            (0.0425, -0.026),
            (0.043, -0.012),
            (0.044, -0.004),
            (0.042, -0.003),
            (0.04, -0.009),
            (0.04, -0.026),
        ],
        24,
    )
    for x, y in airframe.hubs_m:
        spokes = [
            (x + 0.041 * np.cos(a), y + 0.041 * np.sin(a), -0.006) for a in np.arctan2(y, x) + np.array([0, 2.1, 4.2])
        ]
        craft.body.add(PAINT, duct.moved((x, y, 0)), tubes((x, y, -0.004), spokes, 0.002))
    craft.body.add(
        WARM_PAINT,
        hull(
            [
                (-0.07, 0.014, -0.012, 0.012),
                (-0.055, 0.021, -0.028, 0.02),
                (0, 0.024, -0.032, 0.028),
                (0.04, 0.023, -0.028, 0.032),
                (0.058, 0.02, -0.012, 0.03),
            ],
            4,
        ),
    )
    craft.body.add(BATTERY, blob((-0.052, 0, 0.004), (0.07, 0.036, 0.03), 5))
    _camera(craft, (0.062, 0, 0.014), 0.03)
    craft.add_motors(airframe, 0.009, -0.016, -0.002)
    craft.add_rotors(airframe, -0.018, (0.1, 0.1, 0.11))
    return craft


def mavic_mini(airframe: Airframe) -> Craft:
    craft = Craft(((0.62, 0.63, 0.63), (0.5, 0.51, 0.52)))
    craft.body.add(
        WARM_PAINT,
        hull(
            [
                (-0.07, 0.017, -0.012, 0.014),
                (-0.058, 0.024, -0.022, 0.021),
                (0.005, 0.028, -0.024, 0.026),
                (0.04, 0.027, -0.016, 0.025),
                (0.048, 0.026, 0.004, 0.023),
                (0.07, 0.02, 0.007, 0.016),
            ],
            4.5,
        ),
    )
    craft.body.add(BLACK, *both_sides(blob((0.066, 0.013, 0.012), (0.01, 0.014, 0.006), 3)))
    _gimbal(craft, (0.06, 0, -0.009), 0.02, 0.008, GREY)
    x, y = airframe.hubs_m[0]
    craft.body.add(
        PAINT,
        *both_sides(
            tubes((0.035, 0.022, 0.012), (x, y, 0.011), 0.007, 0.005),
            tubes((-0.03, 0.02, -0.014), (-x, y, 0.011), 0.007, 0.005),
            tubes((x, y, 0.012), (x + 0.003, y, -0.0273), 0.006, 0.003),
            blob((x, y, 0.011), (0.018, 0.018, 0.01)),
            blob((-x, y, 0.011), (0.018, 0.018, 0.01)),
        ),
    )
    craft.add_motors(airframe, 0.009, 0.014, 0.024, BRIGHT_MOTOR)
    craft.add_rotors(airframe, 0.026, (0.1, 0.1, 0.105))
    return craft


def phantom_4(airframe: Airframe) -> Craft:
    craft = Craft(((0.84, 0.84, 0.83),))
    craft.body.add(WARM_PAINT, blob((0, 0, 0.046), (0.175, 0.115, 0.082), 2.6))
    craft.body.add(
        PAINT,
        _arms(airframe, 0.15, 0.05, 0.056, 0.03, 0.0135),
        *(blob((x, y, 0.056), (0.041, 0.041, 0.03), 2.6) for x, y in airframe.hubs_m),
    )
    craft.body.add(GREY._replace(colour=(0.45, 0.46, 0.47), heat_k=20), blob((-0.012, 0, 0.012), (0.13, 0.08, 0.04), 4))
    leg = [
        (0.045, 0.04, 0.02),
        (0.062, 0.068, -0.03),
        (0.07, 0.08, -0.092),
        (-0.07, 0.08, -0.092),
        (-0.062, 0.068, -0.03),
        (-0.045, 0.04, 0.02),
    ]
    craft.body.add(PAINT, *both_sides(tubes(leg[:-1], leg[1:], 0.006, sides=8), *(blob(p, [0.012] * 3) for p in leg)))
    craft.body.add(LENS, *both_sides(blob((0.054, 0.05, 0.003), [0.009] * 3)))
    _gimbal(craft, (0.034, 0, -0.042), 0.042, 0.0, PAINT)
    craft.add_motors(airframe, 0.014, 0.066, 0.091, BRIGHT_MOTOR)
    craft.add_rotors(airframe, 0.0955, WHITE_BLADES)
    return craft


def matrice_210(airframe: Airframe) -> Craft:
    craft = Craft(((0.075, 0.078, 0.085),))
    craft.body.add(
        WARM_PAINT,
        hull(
            [
                (-0.1, 0.05, 0.04, 0.12),
                (-0.08, 0.068, 0.025, 0.135),
                (0.07, 0.068, 0.025, 0.135),
                (0.125, 0.055, 0.05, 0.12),
                (0.14, 0.04, 0.07, 0.105),
            ],
            5,
        ),
    )
    craft.body.add(BATTERY, *both_sides(blob((-0.085, 0.04, 0.02), (0.15, 0.07, 0.065), 6)))
    craft.body.add(
        CARBON,
        _arms(airframe, 0.22, 0.095, 0.11, 0.012, 0.012),
        *both_sides(tubes((-0.02, 0.05, 0.125), (-0.02, 0.15, 0.172), 0.006)),
    )
    craft.body.add(
        GREY._replace(colour=(0.7, 0.7, 0.7)), *both_sides(cylinder(0.026, 0.168, 0.199).moved((-0.02, 0.15, 0)))
    )
    craft.body.add(RED, *both_sides(tubes((0.075, 0.0755, 0.097), (0.095, 0.0955, 0.099), 0.016, sides=10)))
    craft.body.add(LENS, *both_sides(blob((0.136, 0.028, 0.09), [0.016] * 3)))
    for side in (-1, 1):
        _gimbal(craft, (0.135, side * 0.052, -0.035), 0.062, 0.055)
    _skids(craft, (0, 0.055, 0.035), 0.17, -0.199, 0.3, 0.008)
    craft.add_motors(airframe, 0.024, 0.094, 0.142)
    craft.add_rotors(airframe, 0.148, DARK_BLADES)
    return craft


def matrice_300(airframe: Airframe) -> Craft:
    craft = Craft(((0.13, 0.135, 0.145),))
    craft.body.add(
        WARM_PAINT,
        hull(
            [
                (-0.15, 0.06, 0.07, 0.17),
                (-0.125, 0.08, 0.045, 0.195),
                (0.1, 0.08, 0.045, 0.195),
                (0.17, 0.065, 0.075, 0.17),
            ],
            7,
        ),
    )
    craft.body.add(BATTERY, *both_sides(blob((-0.075, 0.085, 0.075), (0.19, 0.075, 0.1), 7)))
    craft.body.add(CARBON, _arms(airframe, 0.2, 0.15, 0.15, 0.016, 0.016))
    craft.body.add(
        BLACK, *(blob((x, y, 0.152), (0.07, 0.07, 0.045), 3) for x, y in airframe.hubs_m), cylinder(0.02, 0.19, 0.208)
    )
    # The rotors hang under the arms, and the rear motors carry the RTK antennas.
    craft.body.add(
        GREY, *(cylinder(0.022 if x < 0 else 0.008, 0.17, 0.215).moved((x, y, 0)) for x, y in airframe.hubs_m)
    )
    craft.body.add(LENS, *both_sides(blob((0.168, 0.04, 0.135), [0.02] * 3)))
    craft.body.add(BLACK, boxes((0.17, 0, 0.06), (0.12, 0.08, 0.012)))
    _gimbal(craft, (0.2, 0, -0.04), 0.105, 0.055, GREY)
    _skids(craft, (0, 0.06, 0.05), 0.2, -0.215, 0.42, 0.01)
    craft.add_motors(airframe, 0.034, 0.102, 0.135)
    craft.add_rotors(airframe, 0.094, DARK_BLADES)
    return craft


def matrice_600(airframe: Airframe) -> Craft:
    craft = Craft(((0.035, 0.036, 0.04),))
    craft.body.add(
        CARBON,
        cylinder(0.2, 0.135, 0.145, 6),
        cylinder(0.2, 0.19, 0.2, 6),
        _arms(airframe, 0.2, 0.168, 0.2, 0.017, 0.017),
    )
    craft.body.add(WARM_PAINT, lathe([(0.16, 0.2), (0.15, 0.235), (0.1, 0.262), (0, 0.27)], 18))
    for x, y in airframe.hubs_m:
        turn = frames.rotation(np.degrees(np.arctan2(y, x)))
        craft.body.add(BATTERY, blob((0.115, 0, 0.085), (0.13, 0.085, 0.09), 7).moved(turn=turn @ frames.rotation(30)))
        craft.body.add(RED, forward_cylinder((0.215, 0, 0.175), 0.024, 0.05).moved(turn=turn))
        craft.body.add(RED if x > 0.5 else BLACK, blob((0.545, 0, 0.195), (0.13, 0.07, 0.05), 4).moved(turn=turn))
    for x, y in ((0.09, 0), (-0.06, 0.085), (-0.06, -0.085)):
        craft.body.add(CARBON, tubes((x, y, 0.24), (x, y, 0.35), 0.004))
        craft.body.add(GREY._replace(colour=(0.6, 0.6, 0.6)), cylinder(0.03, 0.347, 0.3635).moved((x, y, 0)))
    craft.body.add(ALLOY, boxes((0.02, 0, 0.025), (0.2, 0.16, 0.01)))
    _gimbal(craft, (0.07, 0, -0.14), 0.15, 0.02)
    _skids(craft, (0, 0.12, 0.13), 0.29, -0.3635, 0.52, 0.012)
    craft.add_motors(airframe, 0.035, 0.215, 0.25)
    craft.add_rotors(airframe, 0.258, DARK_BLADES)
    return craft


def k3_mini(airframe: Airframe) -> Craft:
    craft = Craft(((0.03, 0.03, 0.035), (0.3, 0.31, 0.33), (0.75, 0.2, 0.03)))
    craft.body.add(
        WARM_PAINT,
        hull(
            [
                (-0.065, 0.014, -0.004, 0.01),
                (-0.045, 0.028, -0.016, 0.018),
                (0.005, 0.035, -0.019, 0.0255),
                (0.04, 0.03, -0.012, 0.018),
                (0.065, 0.016, 0, 0.008),
            ],
            3,
        ),
    )
    craft.body.add(BATTERY, blob((-0.02, 0, -0.018), (0.06, 0.03, 0.014), 5))
    craft.body.add(ORANGE._replace(colour=(0.1, 0.35, 0.8)), blob((0.058, 0, 0.008), (0.012, 0.03, 0.005), 3))
    _camera(craft, (0.05, 0, -0.012), 0.018)
    craft.body.add(
        BLACK,
        _arms(airframe, 0.33, 0.004, 0.008, 0.007, 0.006),
        *(tubes((x, y, 0.004), (x, y, -0.0275), 0.005, 0.002) for x, y in airframe.hubs_m),
    )
    craft.add_motors(airframe, 0.008, 0.0, 0.023, MOTOR._replace(heat_k=20))
    craft.add_rotors(airframe, 0.026, DARK_BLADES)
    return craft


def racer(airframe: Airframe) -> Craft:
    craft = Craft(((0.8, 0.08, 0.02), (0.05, 0.5, 0.1), (0.05, 0.15, 0.7), (0.8, 0.6, 0.02)))
    craft.body.add(
        CARBON,
        _arms(airframe, 0.05, -0.036, -0.036, 0.0065, 0.0055),
        boxes([(0, 0, -0.036), (0, 0, -0.008)], (0.13, 0.04, 0.003)),
    )
    craft.body.add(
        PAINT,
        *both_sides(*(tubes((x, 0.016, -0.036), (x, 0.016, -0.008), 0.003) for x in (-0.055, 0.02, 0.055))),
        blob((0.045, 0, 0.012), (0.036, 0.046, 0.04), 5),
    )
    craft.body.add(MOTOR, boxes((-0.005, 0, -0.024), (0.036, 0.034, 0.016)))
    craft.body.add(BATTERY._replace(heat_k=28), blob((-0.018, 0, 0.012), (0.078, 0.036, 0.038), 8))
    craft.body.add(RED, tubes((-0.062, 0, -0.01), (-0.1, 0, 0.034), 0.002), blob((-0.1, 0, 0.035), [0.015] * 3))
    _camera(craft, (0.058, 0, -0.021), 0.02)
    _camera(craft, (0.052, 0, 0.016), 0.026)
    craft.add_motors(airframe, 0.014, -0.034, -0.014, MOTOR._replace(heat_k=45))
    craft.add_rotors(airframe, -0.01, (0.1, 0.45, 0.6))
    return craft


def fixed_wing(airframe: Airframe) -> Craft:
    craft = Craft(((0.82, 0.82, 0.8), (0.3, 0.32, 0.34)))
    craft.body.add(
        WARM_PAINT,
        hull(
            [
                (-0.5, 0.012, -0.05, -0.025),
                (-0.12, 0.022, -0.065, -0.015),
                (0, 0.06, -0.125, 0.005),
                (0.25, 0.07, -0.14, 0.01),
                (0.43, 0.055, -0.12, -0.015),
                (0.51, 0.025, -0.09, -0.045),
            ],
            2.5,
        ),
    )
    craft.body.add(
        PAINT, *both_sides(aerofoil([(0.26, 0, 0.005, 0.26), (0.25, 0.45, 0.015, 0.23), (0.22, 0.78, 0.035, 0.17)]))
    )
    craft.body.add(
        ORANGE, *both_sides(aerofoil([(0.22, 0.78, 0.035, 0.17), (0.19, 0.88, 0.05, 0.12), (0.13, 0.9, 0.07, 0.04)]))
    )
    craft.body.add(PAINT, *both_sides(aerofoil([(-0.36, 0, -0.035, 0.16), (-0.45, 0.24, 0.1324, 0.1)])))
    craft.body.add(MOTOR, forward_cylinder((0.525, 0, -0.05), 0.018, 0.05))
    craft.body.add(LENS, blob((0.36, 0, -0.02), (0.16, 0.075, 0.06)))
    craft.rotors.add(
        Finish(DARK_BLADES, 2, blades=2), disc(0.088).moved((0.535, 0, -0.05), frames.rotation(pitch_deg=90))
    )
    craft.lights += [Light((0.17, 0.88, 0.04), RED_LIGHT), Light((0.17, -0.88, 0.04), GREEN_LIGHT)]
    return craft


_DRAWN_ONE_BY_ONE = (avata_2, mavic_mini, phantom_4, matrice_210, matrice_300, matrice_600, k3_mini, racer, fixed_wing)
BUILDERS: dict[str, Callable[[Airframe], Craft]] = {build.__name__: build for build in _DRAWN_ONE_BY_ONE} | DESIGNS
