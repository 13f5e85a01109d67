"""The classes of surface that a stage may report, and how each looks outside the visible band."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from sensors.arrays import Array


class Surface(IntEnum):
    SKY = 0
    ASPHALT = 1
    CONCRETE = 2
    WALL = 3
    ROOF = 4
    GLASS = 5
    METAL = 6
    WOOD = 7
    FOLIAGE = 8
    GRASS = 9
    SOIL = 10
    WATER = 11
    SNOW = 12
    LAMP = 13


class Properties(NamedTuple):
    emissivity: float  # 8 to 14 um
    sun_gain_k: float  # rise of a black surface square to a full sun
    stored_k: float  # rise from heating and from the day's heat, felt at night
    sky_loss_k: float  # fall under an open, clear sky
    reflectance: float  # 905 nm
    backscatter: float  # radar cross-section per area facing the beam


PROPERTIES = {
    Surface.SKY: Properties(1.0, 0, 0, 0, 0, 0),
    Surface.ASPHALT: Properties(0.95, 24, 6, 3, 0.14, 0.003),
    Surface.CONCRETE: Properties(0.92, 20, 5, 3, 0.35, 0.01),
    Surface.WALL: Properties(0.92, 19, 4.5, 4, 0.4, 0.1),
    Surface.ROOF: Properties(0.9, 30, 1.5, 5, 0.25, 0.05),
    Surface.GLASS: Properties(0.84, 7, 7, 3, 0.06, 0.05),
    Surface.METAL: Properties(0.8, 24, 0.5, 4, 0.45, 2.0),
    Surface.WOOD: Properties(0.9, 15, 2, 3, 0.4, 0.03),
    Surface.FOLIAGE: Properties(0.97, 5, 1, 2.5, 0.45, 0.03),
    Surface.GRASS: Properties(0.97, 10, 0, 3.5, 0.45, 0.02),
    Surface.SOIL: Properties(0.94, 18, 2.5, 3, 0.3, 0.02),
    Surface.WATER: Properties(0.96, 1, 3, 0.5, 0.004, 0.0002),
    Surface.SNOW: Properties(0.98, 6, -1, 4, 0.7, 0.02),
    Surface.LAMP: Properties(0.9, 12, 30, 2, 0.5, 1.0),
}


def column(name: str) -> Array:
    """One property of every class, indexed by `Surface`."""
    return np.array([getattr(PROPERTIES[surface], name) for surface in Surface], np.float32)
