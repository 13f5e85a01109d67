"""Trees with branches and single leaves."""

from functools import cache

import numpy as np

from sensors import frames
from sensors.arrays import Array
from sensors.surfaces import Surface
from simgen.meshes import Assembly, Shape, quads, triangles, tubes
from simgen.stages.embedded.materials import Material, Pattern, matte

VARIANTS = 2
# Radius and height.
CROWNS_M = {
    "oak": (6.0, 13.0),
    "lime": (3.6, 9.5),
    "birch": (3.0, 13.0),
    "poplar": (2.2, 20.0),
    "spruce": (3.4, 17.0),
    "palm": (3.2, 11.5),
    "bush": (1.6, 2.0),
    "tufts": (1.5, 0.4),
    "grove": (19.0, 19.0),
    "pinewood": (17.0, 20.0),
}
_GREENS = {
    "oak": (0.06, 0.115, 0.025),
    "lime": (0.095, 0.16, 0.03),
    "birch": (0.13, 0.19, 0.04),
    "poplar": (0.08, 0.14, 0.035),
    "spruce": (0.028, 0.065, 0.028),
    "palm": (0.07, 0.125, 0.03),
    "bush": (0.06, 0.12, 0.03),
    "tufts": (0.17, 0.21, 0.06),
}
_BARK = matte(Surface.WOOD, (0.12, 0.095, 0.07), 0.55, patch_m=0.25)
_BIRCH_BARK = matte(Surface.WOOD, (0.62, 0.6, 0.55), 0.8, patch_m=0.15)
_TWIGS = matte(Surface.FOLIAGE, (0.11, 0.08, 0.06))
_ROOT_M = -1.5  # trunks go on underground, so that none floats on a slope


def _foliage(kind: str) -> Material:
    return matte(Surface.FOLIAGE, _GREENS[kind], 0.2, pattern=Pattern.LEAVES, tinted=1)


def _directions(rng: np.random.Generator, count: int) -> Array:
    return frames.unit(rng.standard_normal((count, 3)))


def _blades(roots: Array, tips: Array, width_m: float, rng: np.random.Generator) -> Shape:
    """Pointed leaves, most of which face more up than sideways."""
    across = frames.unit(np.cross(tips - roots, _directions(rng, len(roots)) + (0, 0, 0.8))) * width_m / 2
    middles = 0.55 * roots + 0.45 * tips
    return quads(np.stack([roots, middles + across, tips, middles - across], axis=1))


def _slivers(roots: Array, tips: Array, width_m: float, rng: np.random.Generator) -> Shape:
    across = frames.unit(np.cross(tips - roots, _directions(rng, len(roots)))) * width_m / 2
    return triangles(np.stack([roots - across, roots + across, tips], axis=1))


def _sprout(starts: Array, ends: Array, each: int, length_m: float, rng: np.random.Generator) -> tuple[Array, Array]:
    """Shoots from the outer parts of branches, which go on roughly as those do, and a little upward."""
    starts, ends = starts.repeat(each, axis=0), ends.repeat(each, axis=0)
    roots = starts + (ends - starts) * rng.uniform(0.35, 1, (len(starts), 1))
    ways = frames.unit(0.7 * frames.unit(ends - starts) + _directions(rng, len(roots)) + (0, 0, 0.2))
    return roots, roots + ways * length_m * rng.uniform(0.6, 1.2, (len(roots), 1))


def _broadleaf(kind: str, rng: np.random.Generator, winter: bool, coarse: bool) -> Assembly[Material]:
    tree: Assembly[Material] = Assembly()
    (radius_m, height_m), bark = CROWNS_M[kind], _BIRCH_BARK if kind == "birch" else _BARK
    clear_m, limbs = (
        {"bush": 0.0, "poplar": 2.0}.get(kind, 0.25 * height_m),
        12 if coarse or kind == "bush" else 44 if kind == "poplar" else 28,
    )
    thick_m = 0.02 if kind == "bush" else 0.03 * radius_m + 0.011 * height_m
    spine = np.column_stack(
        [np.cumsum(rng.normal(0, 0.012 * height_m, (7, 2)), axis=0), np.linspace(_ROOT_M, 0.82 * height_m, 7)]
    )
    girth_m = thick_m * np.linspace(1.1, 0.12, 7)
    tree.add(bark, tubes(spine[:-1], spine[1:], girth_m[:-1], girth_m[1:], 4 if coarse else 9))

    rise, around = np.linspace(-0.75, 0.97, limbs), 2.4 * np.arange(limbs) + rng.uniform(0, 1, limbs)
    reach_m = 0.72 * radius_m * np.sqrt(1 - rise**2) * rng.uniform(0.65, 1.1, limbs)
    tips_z = clear_m + (0.92 * height_m - clear_m) * (rise + 1) / 2
    tips = np.column_stack([reach_m * np.cos(around), reach_m * np.sin(around), tips_z])
    forks_z = np.clip(tips_z - (2 if kind == "poplar" else 0.8) * reach_m, 0.8 * clear_m, 0.8 * height_m)
    forks = np.column_stack([*(np.interp(forks_z, spine[:, 2], spine[:, axis]) for axis in (0, 1)), forks_z])
    elbows = (forks + tips) / 2 + rng.normal(0, 0.06 * radius_m, (limbs, 3))
    limb_m = 0.45 * np.interp(forks_z, spine[:, 2], girth_m)
    tree.add(bark, tubes(forks, elbows, limb_m, 0.65 * limb_m, 4), tubes(elbows, tips, 0.65 * limb_m, 0.2 * limb_m, 4))
    twigs = branches = _sprout(elbows, tips, 5, 0.22 * radius_m + 0.3, rng)
    if not coarse:
        twigs = _sprout(*branches, 5, 0.09 * radius_m + 0.25, rng)
        tree.add(_TWIGS, tubes(*branches, 0.09 * thick_m + 0.004, 0.008, 3), _slivers(*twigs, 0.028, rng))
    leaf_m = 1.15 if coarse else 0.1 + 0.02 * radius_m + 0.011 * height_m
    if winter:
        tree.add(
            _TWIGS,
            _slivers(*_sprout(*twigs, 7 if coarse else 4, 1.7 * leaf_m + 0.15, rng), 0.09 if coarse else 0.016, rng),
        )
    else:
        roots, _ = _sprout(*twigs, 9 if coarse else 12, 0, rng)
        roots += rng.normal(0, 0.28 * leaf_m, roots.shape)
        tree.add(
            _foliage(kind),
            _blades(roots, roots + leaf_m * _directions(rng, len(roots)) * (1, 1, 0.7), 0.7 * leaf_m, rng),
        )
    return tree


def _spruce(rng: np.random.Generator, coarse: bool) -> Assembly[Material]:
    tree: Assembly[Material] = Assembly()
    (radius_m, height_m), count = CROWNS_M["spruce"], 60 if coarse else 210
    tree.add(_BARK, tubes((0, 0, _ROOT_M), (0, 0, height_m), 0.26, 0.02))
    up, around = np.linspace(0.1, 0.99, count), 2.4 * np.arange(count)
    reach_m = (radius_m * (1 - up) ** 0.9 + 0.1) * rng.uniform(0.7, 1.05, count)
    roots = np.column_stack([0 * up, 0 * up, up * height_m])
    tips = roots + reach_m[:, None] * np.column_stack([np.cos(around), np.sin(around), 0.7 * up - 0.5])
    starts, ends = _sprout(roots, tips, 5 if coarse else 22, 1.3 if coarse else 0.55, rng)
    size = 0.35 + 0.9 * (1 - starts[:, 2:] / height_m)
    sprays = _blades(starts, starts + (ends - starts - (0, 0, 0.3)) * size, 0.55 if coarse else 0.16, rng)
    tree.add(_foliage("spruce"), sprays, _blades(roots, tips, 0.35, rng))
    return tree


def _palm(rng: np.random.Generator) -> Assembly[Material]:
    tree: Assembly[Material] = Assembly()
    up = np.linspace(0, 1, 9)
    spine = np.column_stack([0.7 * up**2, 0 * up, _ROOT_M + 11 * up])
    tree.add(
        _BARK._replace(colour=(0.24, 0.19, 0.14), tile_width_m=9, tile_height_m=0.16),
        tubes(spine[:-1], spine[1:], 0.24 - 0.09 * up[:-1], 0.24 - 0.09 * up[1:], 9),
    )
    along = np.linspace(0.03, 1, 24)[:, None]
    for index, lift in enumerate(np.linspace(-0.5, 1.35, 34)):
        out = np.array([np.cos(2.4 * index), np.sin(2.4 * index), 0])
        rib = spine[-1] + 3 * along * (np.cos(lift) * out + (0, 0, np.sin(lift))) - 1.2 * along**2 * (0, 0, 1)
        tree.add(_foliage("palm"), tubes(rib[:-3:4], rib[3::4], 0.02, sides=3))
        for side in (-1, 1):
            leaflet = side * np.array([-out[1], out[0], 0]) + 0.5 * out - (0, 0, 0.45)
            tree.add(_foliage("palm"), _blades(rib, rib + 0.6 * np.sin(0.4 + 2.4 * along) * leaflet, 0.1, rng))
    return tree


@cache
def grown(kind: str, variant: int, winter: bool) -> Assembly[Material]:
    rng = np.random.default_rng([list(CROWNS_M).index(kind), variant])
    plants: Assembly[Material] = Assembly()
    if kind == "tufts":
        roots = np.pad(rng.normal(0, 0.8, (25, 2)), ((0, 0), (0, 1))).repeat(22, axis=0) - (0, 0, 0.05)
        tips = roots + rng.normal((0, 0, 0.3), (0.12, 0.12, 0.09), roots.shape)
        plants.add(
            _foliage(kind)._replace(colour=(0.25, 0.19, 0.1)) if winter else _foliage(kind),
            _slivers(roots, tips, 0.022, rng),
        )
    elif kind in ("grove", "pinewood"):  # coarse trees, for woods that are seen from afar
        for index in range(16):
            conifer = kind == "pinewood" or index % 7 == 0
            tree = _spruce(rng, True) if conifer else _broadleaf(("oak", "oak", "birch")[index % 3], rng, winter, True)
            place = 3.5 * np.sqrt(index + 0.5) * np.array([np.cos(2.4 * index), np.sin(2.4 * index), 0]) - (0, 0, 1)
            plants.include(tree, place, frames.rotation(77 * index) * rng.uniform(0.85, 1.25))
    else:
        return (
            _spruce(rng, False)
            if kind == "spruce"
            else _palm(rng)
            if kind == "palm"
            else _broadleaf(kind, rng, winter, False)
        )
    return plants
