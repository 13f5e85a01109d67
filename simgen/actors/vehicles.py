"""Cars, vans, buses and lorries. They are drawn standing on z = 0, and then fitted to their boxes.

A vertex's texture coordinates are the kelvins that a warm engine and rolling wheels add there.
"""

from collections.abc import Callable
from functools import partial
from itertools import pairwise

import numpy as np

from scenarios.vehicles import Body
from sensors import frames
from sensors.arrays import Array
from simgen.actors.parts import Craft, Finish, both_sides
from simgen.meshes import Assembly, Shape, blob, boxes, cylinder, hull, quads, tubes

PAINT = Finish((1, 1, 1), 0, 0.9, painted=True)
DULL_PAINT = PAINT._replace(gloss=0.3)
SHADED_PAINT = Finish((0.62, 0.62, 0.62), 0, 0.2, painted=True)
GLASS = Finish((0.012, 0.017, 0.022), -2.5, 1.6)
TYRE = Finish((0.018, 0.018, 0.018), 1, 0.1)
TRIM = Finish((0.03, 0.03, 0.033), 1, 0.3)
STEEL = Finish((0.42, 0.43, 0.45), -1, 0.8)
PLATE = Finish((0.75, 0.75, 0.7), 0, 0.3)
TIMBER, GRAVEL = Finish((0.36, 0.24, 0.12), 1, 0), Finish((0.2, 0.175, 0.14), 2, 0)
HEADLAMP = Finish((0.8, 0.76, 0.66), 2, 1, night_nits=900)
TAIL_LAMP = Finish((0.4, 0.008, 0.005), 1, 1, night_nits=45, brake_nits=220)
_Z_TO_Y = frames.rotation(roll_deg=90)


def _span(back: float, front: float, half: float, bottom: float, top: float) -> Shape:
    return boxes(((back + front) / 2, 0, (bottom + top) / 2), (front - back, 2 * half, top - bottom))


def _shell(back: float, front: float, half: float, bottom: float, top: float, round_m: float = 0.12) -> Shape:
    """A box with rounded edges, and with sections enough along it to carry the engine's heat."""
    ends = [(back, half - round_m, bottom + round_m / 2, top - round_m), (front, half - round_m, bottom, top - round_m)]
    middle = [(x, half, bottom, top) for x in np.linspace(back + round_m, front - round_m, 10)]
    return hull([ends[0], ends[0], *middle, ends[1], ends[1]], 14, 32)


def _wheels(parts: Assembly[Finish], axles: tuple[float, ...], half: float, radius: float) -> None:
    for x in axles:
        tyre, hub = cylinder(radius, -0.3, 0, 14), cylinder(0.58 * radius, -0.1, 0.008, 10)
        arch = cylinder(1.16 * radius, -0.3, -0.012, 14).moved(scale=(1, 0.86, 1))
        for finish, shape, z in ((TYRE, tyre, radius), (STEEL, hub, radius), (TRIM, arch, 1.3 * radius)):
            parts.add(finish, *both_sides(shape.moved((x, -half, z), _Z_TO_Y)))


def _lamps(parts: Assembly[Finish], nose: float, tail: float, half: float, front_z: float, back_z: float) -> None:
    parts.add(HEADLAMP, *both_sides(blob((nose - 0.13, half - 0.3, front_z), (0.28, 0.38, 0.16), 4)))
    parts.add(TAIL_LAMP, *both_sides(blob((tail + 0.09, half - 0.27, back_z), (0.22, 0.38, 0.17), 4)))
    parts.add(TRIM, _span(nose - 0.2, nose + 0.004, 0.42 * half, front_z - 0.24, front_z))
    parts.add(PLATE, _span(tail - 0.006, tail + 0.1, 0.25, back_z - 0.3, back_z - 0.18))


def _cabin(
    parts: Assembly[Finish], low: Array, high: Array, pillars: int, blind_to: float = 0, post_m: float = 0.045
) -> None:
    """Glass between two outlines of (back, front, half width, z), under a roof. The first panes may be panels."""

    def outline(back: float, front: float, half: float, z: float) -> Array:
        side = np.array([(x, half, z) for x in np.linspace(back, front, pillars)])
        return np.vstack([side, side[::-1] * (1, -1, 1), side[:1]])

    foot, head = outline(*low), outline(*high)
    for (a, b), (d, c) in zip(pairwise(foot), pairwise(head), strict=True):
        blind = (a[0] + b[0]) / 2 < low[0] + blind_to * (low[1] - low[0]) and blind_to
        parts.add(PAINT if blind else GLASS, quads([a, b, c, d]))
    back, front, half, z = high
    parts.add(PAINT, tubes(foot[:-1], head[:-1], post_m))
    ends = [(back - 0.08, 0.9, -0.03, 0), (back + 0.15, 1, -0.04, 0.04), (front - 0.2, 1, -0.04, 0.05)]
    roof = np.array([*ends, (front + 0.08, 0.9, -0.03, 0)]) * (1, half + 0.06, 1, 1) + (0, 0, z, z)
    parts.add(PAINT, hull(roof, 5, 16))


def _car(
    waist_m: float,
    foot: tuple[float, float],
    roof: tuple[float, float],
    pillars: int,
    body: Body,
    blind_to: float = 0,
    rails: bool = False,
    ribs: bool = False,
) -> Assembly[Finish]:
    """`foot` and `roof` are where the cabin begins and ends, in half lengths."""
    parts: Assembly[Finish] = Assembly()
    nose, half, top = body.size_m[0] / 2, body.size_m[1] / 2 - 0.02, body.size_m[2] - 0.05 - 0.04 * rails
    sections = [(-1, 0.8, 0.4, 0.86), (-0.96, 0.95, 0.26, 0.98), (-0.6, 1, 0.2, 1.01), (0, 1, 0.2, 1)]
    sections += [(0.42, 1, 0.2, 1), (0.62, 1, 0.2, 0.97), (0.8, 0.98, 0.2, 0.91), (0.94, 0.9, 0.22, 0.81)]
    parts.add(PAINT, hull(np.array([*sections, (1, 0.68, 0.3, 0.66)]) * (nose, half, 1, waist_m), 7, 24))
    roof_half = half * (0.84 if body.category == "van" else 0.7)
    low = np.array([foot[0] * nose, foot[1] * nose, 0.91 * half, 0.9 * waist_m])
    _cabin(parts, low, np.array([roof[0] * nose, roof[1] * nose, roof_half, top]), pillars, blind_to)
    _wheels(parts, (-0.6 * nose, 0.62 * nose), half + 0.012, 0.2 + 0.13 * waist_m)
    _lamps(parts, nose - 0.03, -nose, half, 0.69 * waist_m, 0.8 * waist_m)
    if rails:
        back, front = ((x * nose, roof_half - 0.06, top + 0.065) for x in roof)
        parts.add(TRIM, *both_sides(tubes(back, front, 0.025)))
        parts.add(GLASS, _span(roof[1] * nose - 0.85, roof[1] * nose - 0.35, 0.36, top, top + 0.053))
    for y in (-0.45, -0.15, 0.15, 0.45) if ribs else ():
        rib = _span(roof[0] * nose + 0.25, roof[1] * nose - 0.7, 0.025, top, top + 0.055)
        parts.add(SHADED_PAINT, rib.moved((0, y, 0)))
    return parts


def _bus(sill_m: float, panes: int, hatches: tuple[float, ...], body: Body) -> Assembly[Finish]:
    parts: Assembly[Finish] = Assembly()
    nose, half, top = body.size_m[0] / 2, body.size_m[1] / 2 - 0.015, body.size_m[2] - 0.22
    parts.add(PAINT, _shell(-nose + 0.01, nose - 0.02, half, 0.32, top, 0.16))
    for back, front in pairwise(np.linspace(-nose + 0.5, nose - 0.3, panes + 1)):
        parts.add(GLASS, _span(back + 0.05, front - 0.05, half + 0.006, sill_m, top - 0.42))
    parts.add(GLASS, _span(nose - 0.3, nose, half - 0.2, sill_m - 0.3, top - 0.35))
    parts.add(GLASS, _span(-nose, -nose + 0.3, half - 0.35, sill_m + 0.4, top - 0.45))
    parts.add(GLASS, boxes((nose - 1.1, -half, sill_m / 2 + 0.3), (1.0, 0.02, sill_m - 0.3)))  # the door
    parts.add(PLATE, blob((0.12 * nose, 0, top + 0.06), (0.42 * nose, 1.4 * half, 0.32), 6))
    parts.add(TRIM, *(cylinder(0.24, top, top + 0.225, 10).moved((0.12 * nose + x, 0, 0)) for x in (-0.3, 0.3)))
    parts.add(STEEL, *(_span(x * nose - 0.35, x * nose + 0.35, 0.3, top - 0.05, top + 0.06) for x in hatches))
    _wheels(parts, (-0.52 * nose, 0.58 * nose), half + 0.012, 0.3 + 0.03 * nose)
    _lamps(parts, nose, -nose, half - 0.05, 0.8, 1.05)
    return parts


def _open_bed(parts: Assembly[Finish], back: float, front: float, half: float, floor: float, top: float) -> None:
    wall = _span(back, front, 0.04, floor, top).moved((0, half - 0.04, 0))
    ends = (_span(x, x + 0.08, half, floor, top) for x in (back, front - 0.08))
    parts.add(DULL_PAINT, *both_sides(wall), *ends)
    parts.add(SHADED_PAINT, _span(back, front, half - 0.02, floor - 0.08, floor + 0.02))


def _flatbed(parts: Assembly[Finish], back: float, front: float, half: float, floor: float, top: float) -> None:
    _open_bed(parts, back, front, half, floor, floor + 0.45)
    parts.add(TIMBER, boxes([(front - 0.8, 0.35, floor + 0.4), (front - 2.1, -0.3, floor + 0.4)], (1.1, 0.95, 0.8)))


def _tipper(parts: Assembly[Finish], back: float, front: float, half: float, floor: float, top: float) -> None:
    _open_bed(parts, back, front, half, floor, top - 0.3)
    parts.add(DULL_PAINT, _span(front - 0.1, front + 0.7, half - 0.1, top - 0.1, top))
    parts.add(DULL_PAINT, _span(front - 0.1, front, half - 0.1, floor, top))
    parts.add(GRAVEL, blob(((back + front) / 2, 0, top - 0.8), (front - back - 0.3, 2 * half - 0.2, 1.2), 2.6))


def _tank(parts: Assembly[Finish], back: float, front: float, half: float, floor: float, top: float) -> None:
    ends = [(back, 0.5, 0.5), (back + 0.3, 1, 0), (front - 0.3, 1, 0), (front, 0.5, 0.5)]
    parts.add(PAINT, hull([(x, wide * half, floor + less, top - 0.15 - less) for x, wide, less in ends], 2.4))
    parts.add(STEEL, _span(back + 0.6, front - 0.6, 0.3, top - 0.25, top - 0.12))
    parts.add(TRIM, *(cylinder(0.24, top - 0.2, top, 10).moved((x, 0, 0)) for x in np.linspace(back, front, 5)[1:-1]))


def _box(
    rib_m: float, parts: Assembly[Finish], back: float, front: float, half: float, floor: float, top: float
) -> None:
    parts.add(DULL_PAINT, _span(back + 0.02, front, half - 0.02, floor, top - 0.02))
    ribs = np.linspace(back + 0.04, front - 0.04, round((front - back) / rib_m) + 1)
    parts.add(SHADED_PAINT, *(_span(x - 0.035, x + 0.035, half, floor, top) for x in ribs))
    parts.add(STEEL, *both_sides(tubes((back, 0.3, floor), (back, 0.3, top - 0.1), 0.02)))


def _lorry(
    load: Callable[..., None], cab_m: tuple[float, float], axles: tuple[float, ...], body: Body
) -> Assembly[Finish]:
    """`cab_m` is the cab's length and height, and `axles` are in half lengths."""
    parts: Assembly[Finish] = Assembly()
    (cab_long, cab_top), nose, half = cab_m, body.size_m[0] / 2, body.size_m[1] / 2
    radius, cab_half, sill = 0.17 * cab_top, half - 0.09, 0.6 * cab_top
    parts.add(PAINT, _shell(nose - cab_long, nose - 0.01, cab_half, 0.4, sill + 0.08, 0.08))
    low = np.array([nose - cab_long + 0.06, nose - 0.08, cab_half - 0.06, sill])
    _cabin(parts, low, np.array([low[0], nose - 0.42, cab_half - 0.14, cab_top - 0.05]), 3, 0.3, 0.06)
    parts.add(TRIM, _span(-nose + 0.05, nose - 0.5, 0.55 * half, radius, 2.2 * radius))
    parts.add(TRIM, _span(-nose + 0.03, -nose + 0.2, half - 0.05, radius, 1.9 * radius))
    parts.add(STEEL, *both_sides(blob((nose - cab_long - 1, half - 0.35, 1.4 * radius), (1.1, 0.55, 0.5), 4)))
    load(parts, -nose + 0.02, nose - cab_long - 0.25, half, 2.35 * radius, body.size_m[2])
    _wheels(parts, tuple(nose * x for x in axles), half - 0.04, radius)
    _lamps(parts, nose, -nose, cab_half, 0.85, 1.6 * radius)
    return parts


_BUILDERS: dict[str, Callable[[Body], Assembly[Finish]]] = {
    "city_car": partial(_car, 0.95, (-0.95, 0.6), (-0.76, 0.14), 3),
    "hatchback": partial(_car, 0.93, (-0.94, 0.52), (-0.66, 0.08), 3),
    "saloon": partial(_car, 0.92, (-0.72, 0.46), (-0.4, 0.07), 3),
    "estate": partial(_car, 0.92, (-0.96, 0.46), (-0.76, 0.08), 4, rails=True),
    "suv": partial(_car, 1.1, (-0.96, 0.45), (-0.8, 0.13), 4, rails=True),
    "microvan": partial(_car, 1.08, (-0.97, 0.8), (-0.92, 0.52), 4, ribs=True),
    "passenger_van": partial(_car, 1.14, (-0.97, 0.73), (-0.93, 0.43), 4, ribs=True),
    "panel_van": partial(_car, 1.25, (-0.98, 0.72), (-0.96, 0.42), 5, blind_to=0.75, ribs=True),
    "minibus": partial(_bus, 1.4, 5, (-0.6,)),
    "city_bus": partial(_bus, 1.3, 7, (-0.7, -0.35, 0.65)),
    "coach": partial(_bus, 1.9, 6, (-0.55, 0.6)),
    "flatbed_truck": partial(_lorry, _flatbed, (1.7, 2.35), (-0.5, 0.68)),
    "tipper": partial(_lorry, _tipper, (2.0, 2.85), (-0.68, -0.38, 0.7)),
    "tanker": partial(_lorry, _tank, (2.0, 2.85), (-0.68, -0.4, 0.72)),
    "box_truck": partial(_lorry, partial(_box, 5), (1.7, 2.3), (-0.5, 0.68)),
    "box_lorry": partial(_lorry, partial(_box, 1.8), (2.0, 2.85), (-0.52, 0.72)),
    "container_lorry": partial(_lorry, partial(_box, 0.45), (2.2, 3.1), (-0.72, -0.5, 0.5, 0.78)),
}


def _warmed(shape: Shape, finish: Finish, body: Body) -> Shape:
    """A bus has its engine at the back, and the others at the front. Tyres and what is near the road warm up too."""
    (length, _, height), (x, _, z) = body.size_m, shape.vertices.T
    engine_x = (length / 2 - 0.65) * (-1 if body.category == "bus" else 1)
    engine_k = 24 * np.exp(-(((x - engine_x) / 0.85) ** 2) - (np.maximum(z - 0.7, 0) / (0.5 * height)) ** 2)
    rolling_k = 20 + 0 * z if finish == TYRE else 9 * np.exp(-((z / 0.55) ** 2))
    return shape._replace(uv=np.column_stack([3 + engine_k * (finish != GLASS), rolling_k]))


def vehicle(model: str, body: Body) -> Craft:
    parts = Assembly([(_warmed(shape, finish, body), finish) for shape, finish in _BUILDERS[model](body).parts])
    return Craft((), parts).fitted(body.size_m)
