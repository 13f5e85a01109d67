"""What the towns' surfaces look like. One shader reads these numbers; there are no image textures."""

from enum import IntEnum
from typing import NamedTuple

import mitsuba as mi
import numpy as np

from sensors import jit
from sensors.arrays import Array, Jit, Triple
from sensors.surfaces import Surface

_COLUMNS = 32


class Pattern(IntEnum):
    NONE = 0
    STREET = 1  # uv is metres from the centre line and from the junction
    LANE = 2  # the same without crossings
    CROPS = 3
    RIPPLES = 4
    LEAVES = 5


class Material(NamedTuple):
    colour: Triple
    other: Triple  # shows in patches
    trim: Triple  # window frames and road paint
    surface: int
    patch_m: float = 5.0
    pattern: int = Pattern.NONE
    # Bricks, boards, slabs and tiles: their size, and how much lighter their joints are.
    tile_width_m: float = 0.0
    tile_height_m: float = 0.0
    joint: float = -0.4
    # Windows, as shares of a bay and of a storey. uv counts bays and storeys.
    window_width: float = 0.0
    window_height: float = 0.0
    glazing: float = 0.09  # the glass's reflectance, head on
    shops: float = 0.0  # 1 for shop fronts on the ground floor
    half_width_m: float = 0.0  # of a road
    mirror: float = 0.0  # reflectance head on; 0 for a matte surface
    glow_nits: float = 0.0  # at night
    tinted: float = 0.0  # 1 to take the tint of each placed copy


def matte(surface: Surface, colour: Triple | Array, patchiness: float = 0.25, **more: Jit) -> Material:
    red, green, blue = map(float, colour)
    other = tuple(part * (1 - patchiness) for part in (red, green, blue))
    return Material((red, green, blue), other, (0.75, 0.75, 0.72), surface)._replace(**more)  # type: ignore[arg-type]


def material_table(materials: list[Material]) -> Array:
    table = np.zeros((len(materials), _COLUMNS), np.float32)
    table[:, : len(Material._fields) + 6] = [(*m.colour, *m.other, *m.trim, *m[3:]) for m in materials]
    return table


def load_material(table: Jit, index: Jit) -> Jit:
    """A `Material` whose fields are Dr.Jit arrays."""
    row = list(jit.row(table, index, _COLUMNS))
    return Material(*(mi.Vector3f(row[start : start + 3]) for start in (0, 3, 6)), *row[9 : len(Material._fields) + 6])


ASPHALT = matte(Surface.ASPHALT, (0.115, 0.115, 0.12), 0.4, patch_m=7)
PAVEMENT = matte(Surface.CONCRETE, (0.36, 0.345, 0.32), 0.3, tile_width_m=0.9, tile_height_m=0.9)
CONCRETE = matte(Surface.CONCRETE, (0.42, 0.41, 0.38), 0.35, patch_m=2.5)
STONE = matte(Surface.CONCRETE, (0.34, 0.31, 0.26), 0.4, tile_width_m=0.9, tile_height_m=0.42, patch_m=3)
LAWN = matte(Surface.GRASS, (0.085, 0.15, 0.03), other=(0.17, 0.17, 0.055), patch_m=7)
FIELDS = LAWN._replace(pattern=Pattern.CROPS, patch_m=14)
GRAVEL = matte(Surface.SOIL, (0.33, 0.28, 0.2), 0.35, patch_m=3)
WATER = matte(Surface.WATER, (0.012, 0.03, 0.034), pattern=Pattern.RIPPLES, mirror=0.03, patch_m=40)
STEEL = matte(Surface.METAL, (0.3, 0.31, 0.32), patch_m=1)
DARK_STEEL = matte(Surface.METAL, (0.035, 0.04, 0.04), patch_m=1)
WHITE_PAINT = matte(Surface.WOOD, (0.74, 0.73, 0.7), 0.15, patch_m=2)
TIMBER = matte(Surface.WOOD, (0.15, 0.1, 0.06), 0.45, patch_m=0.7)
DARK_GLASS = matte(Surface.GLASS, (0.01, 0.013, 0.016), mirror=0.1)
RUBBER = matte(Surface.ASPHALT, (0.018, 0.018, 0.018))
