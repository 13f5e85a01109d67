"""What CARLA's semantic tags tell of a surface."""

from typing import NamedTuple

import numpy as np

from sensors.surfaces import Surface

NO_TAG, BUILDING_TAG, SKY_TAG = 0, 3, 11


class Kind(NamedTuple):
    surface: Surface
    albedo: float  # a typical one
    holds_snow: float


_UNKNOWN, _METAL = Kind(Surface.CONCRETE, 0.25, 1), Kind(Surface.METAL, 0.3, 0.8)
_KINDS = {
    1: Kind(Surface.ASPHALT, 0.12, 0.5),  # roads
    2: Kind(Surface.CONCRETE, 0.25, 0.9),  # pavements
    BUILDING_TAG: Kind(Surface.WALL, 0.3, 1),
    4: Kind(Surface.WALL, 0.3, 1),
    5: Kind(Surface.WOOD, 0.2, 0.8),  # fences
    9: Kind(Surface.FOLIAGE, 0.08, 0.7),
    10: Kind(Surface.GRASS, 0.13, 1),  # terrain
    SKY_TAG: Kind(Surface.SKY, 1, 0),
    23: Kind(Surface.WATER, 0.05, 0),
    24: Kind(Surface.ASPHALT, 0.5, 0.5),  # road paint
    25: Kind(Surface.SOIL, 0.18, 1),
    # Poles, traffic lights and signs; vehicles; rails and guard rails.
    **dict.fromkeys((6, 7, 8, 14, 15, 16, 17, 18, 19, 27, 28), _METAL),
}
# A row of `Kind` for each value of a byte, padded to four.
KINDS = np.array([(*_KINDS.get(tag, _UNKNOWN), 0) for tag in range(256)], np.float32)
