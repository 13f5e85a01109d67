"""Street furniture, vehicles and masts. Vehicles point along +x."""

import numpy as np

from sensors import frames
from sensors.arrays import Array, Triple
from sensors.surfaces import Surface
from simgen.meshes import Assembly, blob, boxes, cylinder, hull, lathe, quads, tubes
from simgen.stages.embedded.materials import DARK_GLASS, DARK_STEEL, RUBBER, STEEL, TIMBER, WHITE_PAINT, Material, matte
from simgen.stages.embedded.towns.town import Parts, Town, pick

Rng = np.random.Generator
CAR_PAINTS = (
    (0.7, 0.7, 0.7),
    (0.02, 0.02, 0.022),
    (0.25, 0.26, 0.28),
    (0.42, 0.43, 0.45),
    (0.35, 0.02, 0.02),
    (0.02, 0.06, 0.25),
    (0.06, 0.07, 0.08),
    (0.03, 0.12, 0.07),
    (0.6, 0.42, 0.03),
)
SODIUM, WHITE_LED = (1.0, 0.6, 0.22), (1.0, 0.92, 0.76)
_LAMP_M, _LAMP_ARM_M, _LAMP_CANDELA = 8.0, 1.9, 900.0
_PAINT = matte(Surface.METAL, (1, 1, 1), 0.05, mirror=0.05, tinted=1)
_Z_TO_Y = frames.rotation(roll_deg=90)


def car(rng: Rng) -> Parts:
    parts: Parts = Assembly()
    # Half the length, the heights of waist and roof, and where the cabin's foot and roof begin and end.
    half_m, waist_m, roof_m, foot, roof = pick(rng, (
        (2.3, 0.93, 1.43, (-1.6, 1.05), (-0.9, 0.25)), (2.0, 0.95, 1.48, (-1.92, 1.0), (-1.5, 0.2)),
        (2.3, 1.08, 1.7, (-2.22, 1.05), (-1.95, 0.4)), (2.5, 1.2, 2.05, (-2.45, 1.8), (-2.38, 1.1)),
    ))  # fmt: skip
    sections = [
        (-1, 0.68, 0.42, 0.8),
        (-0.96, 0.84, 0.28, 0.97),
        (-0.6, 0.9, 0.2, 1.02),
        (0.42, 0.9, 0.2, 1),
        (0.8, 0.87, 0.22, 0.9),
        (0.95, 0.78, 0.25, 0.78),
        (1, 0.6, 0.34, 0.64),
    ]
    parts.add(_PAINT, hull(np.array(sections) * (half_m, 1, 1, waist_m), 6, 24))
    low = np.array([(foot[0], -0.8), (foot[1], -0.8), (foot[1], 0.8), (foot[0], 0.8)])
    high = np.array([(roof[0], -0.63), (roof[1], -0.63), (roof[1], 0.63), (roof[0], 0.63)])
    low, high = np.c_[low, [waist_m - 0.08] * 4], np.c_[high, [roof_m - 0.04] * 4]
    parts.add(DARK_GLASS, quads(np.stack([low, np.roll(low, -1, 0), np.roll(high, -1, 0), high], axis=1)))
    middle = [(edge[[0, 2]] + edge[[1, 3]]) / 2 for edge in (low, high)]
    parts.add(
        _PAINT,
        tubes(low, high, 0.05),
        tubes(middle[0], middle[1], 0.05),
        blob((sum(roof) / 2, 0, roof_m - 0.04), (roof[1] - roof[0] + 0.2, 1.38, 0.12), 6),
    )
    for side in (-1, 1):
        for x in (-0.6 * half_m, 0.62 * half_m):
            parts.add(RUBBER, cylinder(0.35, -0.11, 0.11).moved((x, side * 0.8, 0.34), _Z_TO_Y))
            parts.add(
                RUBBER, cylinder(0.41, -0.1, 0.1).moved((x, side * 0.805, 0.4), _Z_TO_Y, (1, 0.9, 1))
            )  # the wheel arch
            parts.add(STEEL, cylinder(0.21, -0.12, 0.12, 10).moved((x, side * 0.8, 0.34), _Z_TO_Y))
        parts.add(
            WHITE_PAINT._replace(mirror=0.1), blob((0.945 * half_m, side * 0.56, 0.68 * waist_m), (0.2, 0.4, 0.14), 3)
        )
        parts.add(
            matte(Surface.GLASS, (0.35, 0.01, 0.01), mirror=0.05),
            blob((-0.975 * half_m, side * 0.6, 0.8 * waist_m), (0.14, 0.38, 0.14), 3),
        )
        parts.add(_PAINT, blob((foot[1] - 0.3, side * 0.95, waist_m + 0.06), (0.1, 0.2, 0.12)))
    parts.add(RUBBER, boxes((half_m - 0.03, 0, 0.48), (0.1, 0.85, 0.2)))
    parts.add(WHITE_PAINT, boxes((-half_m, 0, 0.6), (0.04, 0.5, 0.12)))
    return parts


def park(town: Town, position_m: Array | Triple, yaw_deg: float) -> None:
    town.place(car, position_m, yaw_deg, town.rng.uniform(0.95, 1.03), pick(town.rng, CAR_PAINTS), variants=8)


def _lamp_post(rng: Rng) -> Parts:
    parts: Parts = Assembly()
    bend = [(0, 0, -1), (0, 0, _LAMP_M - 0.8), (0.4, 0, _LAMP_M - 0.1), (_LAMP_ARM_M - 0.3, 0, _LAMP_M + 0.1)]
    parts.add(STEEL, tubes(bend[:-1], bend[1:], [0.1, 0.055, 0.045], [0.055, 0.045, 0.04], 8), cylinder(0.14, -1, 1, 8))
    parts.add(STEEL, blob((_LAMP_ARM_M, 0, _LAMP_M + 0.1), (0.9, 0.36, 0.16), 3))
    parts.add(
        matte(Surface.LAMP, (0.8, 0.72, 0.55), 0, glow_nits=2500), blob((_LAMP_ARM_M, 0, _LAMP_M), (0.55, 0.26, 0.18))
    )
    return parts


def street_lamp(town: Town, foot_m: Array | Triple, yaw_deg: float, colour: Triple) -> None:
    """Its arm reaches out along the yaw."""
    town.place(_lamp_post, foot_m, yaw_deg)
    bulb_m = np.add(foot_m, frames.rotation(yaw_deg) @ (_LAMP_ARM_M, 0, _LAMP_M - 0.2))
    town.lamps.append((*bulb_m, *(_LAMP_CANDELA * np.array(colour))))


def traffic_light(rng: Rng) -> Parts:
    parts: Parts = Assembly()
    parts.add(
        DARK_STEEL,
        tubes([(0, 0, -1), (0, 0, 5.5)], [(0, 0, 5.8), (4.5, 0, 5.9)], [0.1, 0.06], sides=8),
        boxes([(4.2, 0, 5.5), (0.2, 0, 2.9)], (0.36, 0.3, 1.05)),
    )
    colour, height_m = pick(rng, (((1, 0.03, 0.01), 0.33), ((0.02, 0.9, 0.35), -0.33)))
    for x, z in ((4.2, 5.5), (0.2, 2.9)):
        parts.add(matte(Surface.LAMP, colour, 0, glow_nits=150), blob((x, 0, z + height_m), (0.22, 0.38, 0.22)))
    parts.add(matte(Surface.METAL, (0.02, 0.2, 0.1)), boxes((1.9, 0, 6), (1.5, 0.04, 0.38)))
    return parts


def road_sign(rng: Rng) -> Parts:
    parts: Parts = Assembly()
    parts.add(STEEL, tubes((0, 0, -1), (0, 0, 2.9), 0.035))
    parts.add(
        matte(Surface.METAL, pick(rng, ((0.55, 0.03, 0.02), (0.03, 0.12, 0.5)))),
        cylinder(0.33, -0.04, 0.04).moved((0, 0, 2.6), _Z_TO_Y),
    )
    parts.add(WHITE_PAINT, cylinder(0.22, -0.045, 0.045).moved((0, 0, 2.6), _Z_TO_Y))
    return parts


def bench(rng: Rng) -> Parts:
    parts: Parts = Assembly()
    parts.add(TIMBER, boxes([(0, 0, 0.45), (0, 0.25, 0.75)], [(1.8, 0.45, 0.05), (1.8, 0.05, 0.3)]))
    parts.add(
        DARK_STEEL,
        boxes([(-0.75, 0.05, 0.2), (0.75, 0.05, 0.2)], (0.06, 0.45, 0.5)),
        cylinder(0.22, 0, 0.85, 10).moved((1.5, 0, 0)),
    )
    return parts


def boat(rng: Rng) -> Parts:
    parts: Parts = Assembly()
    white = WHITE_PAINT._replace(mirror=0.04)
    parts.add(
        white,
        hull([(-4.5, 1.2, -0.3, 0.9), (-1, 1.55, -0.6, 0.95), (2.5, 1.15, -0.5, 1.1), (5, 0.08, 0.7, 1.3)], 4),
        blob((-0.5, 0, 1.2), (4, 2, 1.1), 5),
    )
    parts.add(DARK_GLASS, blob((-0.3, 0, 1.35), (3.2, 2.06, 0.35), 6))
    parts.add(
        STEEL,
        tubes(
            [(0.8, 0, 1), (0.8, 0, 2.3), (5, 0, 1.3), (-4.4, 0, 1)],
            [(0.8, 0, 13), (-3.6, 0, 2.3), (0.8, 0, 12.8), (0.8, 0, 12.8)],
            [0.08, 0.14, 0.025, 0.015],
        ),
    )
    return parts


def hay_bale(rng: Rng) -> Parts:
    parts: Parts = Assembly()
    parts.add(
        matte(Surface.GRASS, (0.42, 0.32, 0.12), patch_m=0.2), cylinder(0.8, -0.6, 0.6).moved((0, 0, 0.7), _Z_TO_Y)
    )
    return parts


def mast(rng: Rng) -> Parts:
    """A lattice mast with aerials and a warning light."""
    parts: Parts = Assembly()
    top_m = rng.uniform(34, 48)
    heights = np.linspace(-2, top_m, 16)
    legs = np.array(
        [
            [(x * half, y * half, z) for x, y in ((1, 1), (-1, 1), (-1, -1), (1, -1))]
            for z, half in zip(heights, np.linspace(2.4, 0.5, 16), strict=True)
        ]
    )
    beside = np.roll(legs, 1, axis=1)
    parts.add(
        STEEL,
        tubes(legs[:-1], legs[1:], 0.09, sides=4),
        *(tubes(a, b, 0.045, sides=3) for a, b in ((legs[:-1], beside[1:]), (beside[:-1], legs[1:]), (legs, beside))),
    )
    parts.add(
        WHITE_PAINT,
        boxes(legs[-2] * (1.5, 1.5, 1), (0.35, 0.35, 2.4)),
        cylinder(0.8, -0.2, 0.2).moved((0, 1.2, top_m - 8), _Z_TO_Y),
    )
    parts.add(matte(Surface.LAMP, (1, 0.03, 0.02), glow_nits=120), blob((0, 0, top_m + 0.2), (0.9, 0.9, 0.5)))
    return parts


def wind_turbine(rng: Rng) -> Parts:
    parts: Parts = Assembly()
    white, hub = WHITE_PAINT._replace(surface=Surface.METAL), np.array([4.0, 0, 70])
    parts.add(white, lathe([(2.2, -6), (1.2, 69)]), blob((0.5, 0, 70), (9, 3.2, 3.2), 3))
    blade = hull([(0, 0.6, -0.6, 0.6), (6, 1.5, -0.3, 0.3), (32, 0.25, -0.08, 0.08)], sides=8)
    first_deg = rng.uniform(0, 120)
    parts.add(
        white,
        *(blade.moved(hub, frames.rotation(roll_deg=first_deg + 120 * n) @ frames.rotation(90)) for n in range(3)),
    )
    return parts


def power_line(town: Town, feet_m: Array) -> None:
    """Poles at these places, with three sagging wires from each to the next."""
    across = frames.unit(np.cross(np.gradient(feet_m, axis=0), (0, 0, 1)))
    tops = feet_m + (0, 0, 8.6)
    town.fixed.add(
        TIMBER,
        tubes(feet_m - (0, 0, 1), tops + (0, 0, 0.5), 0.15, 0.1, 8),
        tubes(tops - across, tops + across, 0.06, sides=4),
    )
    along = np.linspace(0, 1, 13)[:, None, None]
    for side in (-0.9, 0.3, 0.9):
        hooks = tops + side * across + (0, 0, 0.18)
        wire = hooks[:-1] + along * np.diff(hooks, axis=0) - 3.2 * along * (1 - along) * (0, 0, 1)
        town.fixed.add(
            DARK_STEEL, tubes(wire[:-1], wire[1:], 0.014, sides=3), tubes(hooks - (0, 0, 0.18), hooks, 0.045, sides=4)
        )


def fence(town: Town, posts_m: Array, material: Material, height_m: float = 1.05) -> None:
    town.fixed.add(material, tubes(posts_m - (0, 0, 0.4), posts_m + (0, 0, height_m + 0.05), 0.05, sides=4))
    for share in (0.35, 0.68, 1):
        rail = posts_m + (0, 0, share * height_m)
        town.fixed.add(material, tubes(rail[:-1], rail[1:], 0.03, sides=4))
