"""Poles with floodlights, aerials and cameras. Against the sky, these are what detectors most often take for drones."""

import numpy as np

from sensors import frames
from sensors.surfaces import Surface
from simgen.meshes import Assembly, Shape, blob, boxes, cylinder, tubes
from simgen.stages.embedded.materials import DARK_STEEL, STEEL, TIMBER, WHITE_PAINT, matte
from simgen.stages.embedded.towns.town import Parts, Town, pick

Rng = np.random.Generator
_COATS = (STEEL, STEEL, DARK_STEEL, WHITE_PAINT, matte(Surface.METAL, (0.45, 0.04, 0.03)))
# The share of each prop that gets a pole, and how far to its left that stands. A house's rises from its roof.
_BESIDE = {"_lamp_post": (0.15, 2.5), "house": (0.2, 0), "barn": (0.7, 0), "silo": (0.5, 0), "hay_bale": (0.3, 3)}


def _floodlights(rng: Rng) -> list[Shape]:
    across = np.linspace(-1, 1, rng.integers(2, 5)) * rng.uniform(0.4, 1.1)
    lamps = [(0.15, y, -0.6 * row) for y in across for row in range(rng.integers(1, 3))]
    return [tubes((0, across[0], 0), (0, across[-1], 0), 0.05, sides=4), boxes(lamps, (0.3, 0.4, 0.4))]


def _television_aerial(rng: Rng) -> list[Shape]:
    along = np.linspace(-0.7, 0.9, rng.integers(3, 8))
    rods = np.column_stack([along, 0.4 - 0.15 * along, 0 * along])
    return [tubes((-0.8, 0, 0), (1, 0, 0), 0.025, sides=4), tubes(rods, rods * (1, -1, 1), 0.018, sides=3)]


def _camera(rng: Rng) -> list[Shape]:
    end = (rng.uniform(0.4, 1), 0, rng.uniform(-0.2, 0.3))
    return [tubes((0, 0, -0.2), end, 0.03, sides=4), blob(end, rng.uniform(0.15, 0.55, 3), 3)]


def _dish(rng: Rng) -> list[Shape]:
    return [cylinder(rng.uniform(0.25, 0.6), 0.15, 0.35, 10).moved((0, 0, 0), frames.rotation(pitch_deg=90))]


def _cross_arm(rng: Rng) -> list[Shape]:
    """With insulators, whip aerials or wind gauges."""
    half_m, tall_m, radius_m = rng.uniform((0.4, 0.15, 0.025), (1.1, 0.8, 0.09))
    feet = np.outer(np.linspace(-half_m, half_m, rng.integers(2, 5)), (0, 1, 0))
    return [tubes(feet[0], feet[-1], 0.04, sides=4), tubes(feet, feet + (0, 0, tall_m), radius_m, sides=5)]


def _cabinet(rng: Rng) -> list[Shape]:
    return [boxes((rng.uniform(0, 0.3), 0, 0), rng.uniform(0.2, (0.5, 0.5, 1.2)))]


_FITTINGS = (_floodlights, _television_aerial, _camera, _dish, _cross_arm, _cabinet)


def fitted_pole(rng: Rng) -> Parts:
    parts: Parts = Assembly()
    top_m, radius_m = rng.uniform((10, 0.05), (20, 0.14))
    parts.add(pick(rng, (*_COATS, TIMBER)), tubes((0, 0, -1), (0, 0, top_m), 1.5 * radius_m, 0.7 * radius_m, 6))
    for below_m in rng.uniform(0, 1.3, rng.integers(1, 5)).cumsum() - 0.3:
        place, turn = (0, 0, top_m - max(below_m, 0)), frames.rotation(rng.uniform(0, 360))
        parts.add(pick(rng, _COATS), *(shape.moved(place, turn) for shape in pick(rng, _FITTINGS)(rng)))
    return parts


def raise_poles(town: Town) -> None:
    for copy in list(town.copies):
        share, left_m = _BESIDE.get(copy.prop.rpartition("_")[0], (0, 0))
        if share and town.rng.random() < share:
            foot_m = copy.position_m + left_m * frames.rotation(copy.yaw_deg)[:, 1]
            town.place(fitted_pole, foot_m, town.rng.uniform(0, 360), variants=40)
