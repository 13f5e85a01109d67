"""Buildings. Each stands on the origin with its front toward -y."""

from itertools import pairwise

import numpy as np

from sensors import frames
from sensors.arrays import Array
from sensors.surfaces import Surface
from simgen.meshes import Assembly, Shape, boxes, cylinder, lathe, quads, triangles, tubes
from simgen.stages.embedded.materials import CONCRETE, DARK_STEEL, STEEL, STONE, TIMBER, WHITE_PAINT, Material, matte
from simgen.stages.embedded.towns.town import Parts, pick

Rng = np.random.Generator
_PLASTERS = (
    (0.68, 0.62, 0.5),
    (0.7, 0.68, 0.63),
    (0.62, 0.46, 0.27),
    (0.55, 0.36, 0.28),
    (0.42, 0.48, 0.5),
    (0.5, 0.52, 0.4),
    (0.66, 0.55, 0.42),
)
_BRICKS = ((0.3, 0.115, 0.07), (0.22, 0.1, 0.07), (0.42, 0.29, 0.17), (0.34, 0.17, 0.1))
_PANELS = ((0.46, 0.45, 0.42), (0.55, 0.5, 0.42), (0.28, 0.28, 0.29), (0.6, 0.59, 0.56))
_TILES = ((0.3, 0.1, 0.05), (0.2, 0.08, 0.05), (0.08, 0.085, 0.095), (0.15, 0.12, 0.1))
_GLASS = ((0.05, 0.13, 0.2), (0.05, 0.14, 0.14), (0.1, 0.12, 0.15), (0.16, 0.11, 0.06), (0.03, 0.06, 0.13))
_SIGNS = (
    (0.45, 0.04, 0.03),
    (0.03, 0.2, 0.1),
    (0.04, 0.1, 0.35),
    (0.7, 0.45, 0.05),
    (0.6, 0.58, 0.5),
    (0.03, 0.03, 0.035),
)
_TRIMS = ((0.75, 0.75, 0.72), (0.75, 0.75, 0.72), (0.06, 0.06, 0.06), (0.15, 0.09, 0.05))
_FLAT_ROOF = matte(Surface.ROOF, (0.2, 0.2, 0.2), 0.4)
_FOOTING_M = -2.0


def _walling(rng: Rng, kinds: tuple[str, ...]) -> Material:
    kind, shade = pick(rng, kinds), rng.uniform(0.85, 1.12)
    if kind == "brick":
        wall = matte(
            Surface.WALL, shade * np.array(pick(rng, _BRICKS)), 0.3, tile_width_m=0.3, tile_height_m=0.11, joint=0.6
        )
    elif kind == "panel":
        wall = matte(Surface.WALL, shade * np.array(pick(rng, _PANELS)), 0.22, tile_width_m=1.7, tile_height_m=0.85)
    else:
        boards = {"tile_width_m": 5.0, "tile_height_m": 0.2} if kind == "boards" else {}
        wall = matte(Surface.WALL, shade * np.array(pick(rng, _PLASTERS)), 0.2, **boards)
    return wall._replace(trim=pick(rng, _TRIMS), patch_m=2.5)


def _tiling(rng: Rng) -> Material:
    return matte(Surface.ROOF, pick(rng, _TILES), 0.4, tile_width_m=0.32, tile_height_m=0.2, joint=-0.6, patch_m=1.5)


def _rectangle(width_m: float, depth_m: float) -> Array:
    return np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * (width_m / 2, depth_m / 2)


def _walls(outline: Array, floors: range, storey_m: float, bay_m: float, rng: Rng) -> Shape:
    """Walls round an anticlockwise outline, each with a whole number of bays."""
    ends = np.roll(outline, -1, axis=0)
    bays = np.maximum(np.round(np.linalg.norm(ends - outline, axis=1) / bay_m), 1)
    last = rng.integers(1000) + np.cumsum(bays)
    floor = np.broadcast_to([floors.start, floors.start, floors.stop, floors.stop], (len(outline), 4))
    corners = np.concatenate([np.stack([outline, ends, ends, outline], axis=1), storey_m * floor[..., None]], axis=-1)
    return quads(corners, np.stack([np.column_stack([last - bays, last, last, last - bays]), floor], axis=-1))


def _slab(width_m: float, depth_m: float, bottom_m: float, top_m: float, x: float = 0, y: float = 0) -> Shape:
    return boxes((x, y, (bottom_m + top_m) / 2), (width_m, depth_m, top_m - bottom_m))


def _pitched_roof(
    parts: Parts,
    wall: Material,
    roofing: Material,
    size_m: tuple[float, float],
    eaves_m: float,
    rise_m: float,
    hip_m: float = 0,
) -> None:
    """The ridge runs along x, and ends `hip_m` short of each gable."""
    (width_m, depth_m), over_m = size_m, 0.45
    low_m = eaves_m - over_m * rise_m / (depth_m / 2)
    a, b, c, d = np.column_stack([_rectangle(width_m + 2 * over_m, depth_m + 2 * over_m), [low_m] * 4])
    left, right = ((side * (width_m / 2 + over_m - hip_m), 0, eaves_m + rise_m) for side in (-1, 1))
    lift = (0, 0, 0.16)
    slopes = [quads([(a, b, right, left), (c, d, left, right)])]
    if hip_m:
        slopes.append(triangles([(b, c, right), (d, a, left)]))
    else:
        gables = [
            [(x, -depth_m / 2, eaves_m), (x, depth_m / 2, eaves_m), (x, 0, eaves_m + rise_m)]
            for x in (-width_m / 2, width_m / 2)
        ]
        parts.add(wall._replace(window_width=0), triangles(gables))
    rim = np.array([a, b, c, d] if hip_m else [a, b, right, c, d, left])
    onward = np.roll(rim, -1, axis=0)
    parts.add(WHITE_PAINT, *slopes, quads(np.stack([rim, onward, onward + lift, rim + lift], axis=1)))
    parts.add(roofing, *(slope.moved(lift) for slope in slopes), tubes(np.add(left, lift), np.add(right, lift), 0.09))


def house(rng: Rng) -> Parts:
    parts: Parts = Assembly()
    width_m, depth_m, floors = rng.uniform(8.5, 12), rng.uniform(7, 9), int(pick(rng, (1, 2, 2)))
    wall = _walling(rng, ("plaster", "plaster", "brick", "boards"))._replace(
        window_width=rng.uniform(0.36, 0.5), window_height=0.48
    )
    roofing, eaves_m, rise_m = _tiling(rng), 3.0 * floors, depth_m * rng.uniform(0.28, 0.48)
    parts.add(wall, _walls(_rectangle(width_m, depth_m), range(floors), 3.0, 2.9, rng))
    parts.add(STONE, _slab(width_m + 0.1, depth_m + 0.1, _FOOTING_M, 0.45))
    _pitched_roof(parts, wall, roofing, (width_m, depth_m), eaves_m, rise_m, pick(rng, (0, 0, 0.42 * depth_m)))
    chimney_x, top_m = rng.uniform(-0.2, 0.2) * width_m, eaves_m + rise_m + 0.9
    parts.add(_walling(rng, ("brick",)), _slab(0.7, 0.6, eaves_m, top_m, chimney_x, 0.8))
    parts.add(
        STEEL,
        tubes((chimney_x, 0.8, top_m), (chimney_x, 0.8, top_m + 1.6), 0.02),
        *(tubes((chimney_x - 0.4, 0.8, top_m + z), (chimney_x + 0.4, 0.8, top_m + z), 0.015) for z in (1.2, 1.5)),
    )
    parts.add(
        DARK_STEEL,
        tubes((width_m / 2 - 0.15, -depth_m / 2 - 0.08, 0), (width_m / 2 - 0.15, -depth_m / 2 - 0.08, eaves_m), 0.05),
    )

    # A wing or a porch holds the front door.
    wing: Parts = Assembly()
    wing_m, wing_floors = pick(rng, ((2.6, 1), (4.6, floors)))
    wing.add(
        wall._replace(window_width=wall.window_width * (wing_m > 3)),
        _walls(_rectangle(5, wing_m), range(wing_floors), 2.9, 4, rng),
    )
    wing.add(STONE, _slab(5.1, wing_m + 0.1, _FOOTING_M, 0.4))
    _pitched_roof(wing, wall, roofing, (5, wing_m), 2.9 * wing_floors, 0.3 * wing_m)
    wing_x = pick(rng, (-1, 1)) * (width_m / 2 - wing_m / 2 - 0.6)
    parts.include(wing, (wing_x, -depth_m / 2 + 0.7, 0), frames.rotation(90))
    door_x, door_y = (
        (wing_x, -depth_m / 2 - 1.85) if wing_m < 3 else (wing_x - np.sign(wing_x) * 3.1, -depth_m / 2 - 0.05)
    )
    parts.add(WHITE_PAINT, _slab(1.3, 0.1, 0.2, 2.5, door_x, door_y))
    parts.add(matte(Surface.WOOD, 0.6 * np.array(pick(rng, _SIGNS))), _slab(1.0, 0.16, 0.25, 2.35, door_x, door_y))
    parts.add(CONCRETE, _slab(1.7, 1.2, _FOOTING_M, 0.3, door_x, door_y - 0.3))
    return parts


def _roof_clutter(parts: Parts, width_m: float, depth_m: float, roof_m: float, rng: Rng) -> None:
    count = rng.integers(2, 6)
    centres = np.column_stack([rng.uniform(-0.32, 0.32, (count, 2)) * (width_m, depth_m), np.full(count, roof_m + 0.7)])
    parts.add(STEEL, boxes(centres[1:], rng.uniform((1, 1, 1.4), (3, 2.4, 2.6), (count - 1, 3))))
    x, y, _ = centres[0]
    if rng.random() < 0.3:
        parts.add(
            TIMBER._replace(tile_width_m=0.2, tile_height_m=9),
            lathe([(0, 2), (1.4, 2), (1.4, 2), (1.4, 4.8), (1.55, 4.8), (0, 5.7)], 12).moved((x, y, roof_m)),
        )
        legs = np.pad(_rectangle(1.8, 1.8), ((0, 0), (0, 1))) + (x, y, roof_m)
        parts.add(DARK_STEEL, tubes(legs, legs + (0, 0, 2), 0.07, sides=4))
    else:
        parts.add(CONCRETE, _slab(3.5, 3, roof_m, roof_m + 2.8, x, y))
        parts.add(STEEL, tubes((x, y, roof_m), (x, y, roof_m + rng.uniform(4, 9)), 0.06, 0.02, 4))


def _shop_fronts(parts: Parts, width_m: float, depth_m: float, storey_m: float, bays: int, rng: Rng) -> None:
    front = -depth_m / 2
    for first in range(0, bays - 1, 2):
        left, colour = width_m * (first / bays - 0.5) + 0.3, pick(rng, _SIGNS)
        right = left + 2 * width_m / bays - 0.6
        if rng.random() < 0.5:
            top, out = 0.86 * storey_m, (front - 1.4, 0.68 * storey_m)
            cloth = [
                [(left, front, top), (right, front, top), (right, *out), (left, *out)],
                [(left, *out), (right, *out), (right, out[0], out[1] - 0.25), (left, out[0], out[1] - 0.25)],
            ]
            parts.add(matte(Surface.WOOD, colour, tile_width_m=0.35, tile_height_m=9, joint=1.5), quads(cloth))
        else:
            parts.add(
                matte(Surface.METAL, colour, other=(0.7, 0.68, 0.6), patch_m=0.25, glow_nits=9),
                _slab(right - left - 1, 0.3, 0.78 * storey_m, 0.95 * storey_m, (left + right) / 2, front),
            )


def block(rng: Rng, width_m: float, depth_m: float, floors: int) -> Parts:
    """Flats or offices in a row, most with shops under them."""
    parts: Parts = Assembly()
    storey_m, bay_m, shops = rng.uniform(3.1, 3.7), rng.uniform(2.6, 3.5), rng.random() < 0.75
    wall = _walling(rng, ("plaster", "brick", "brick", "panel", "plaster"))
    wall = wall._replace(window_width=rng.uniform(0.38, 0.7), window_height=rng.uniform(0.46, 0.62), shops=shops)
    base = pick(
        rng,
        (wall, wall._replace(colour=STONE.colour, other=STONE.other, tile_width_m=1.1, tile_height_m=0.5, joint=-0.4)),
    )
    outline, top_m, bays = _rectangle(width_m, depth_m), floors * storey_m, max(round(width_m / bay_m), 1)
    parts.add(base, _walls(outline, range(1), storey_m, bay_m, rng))
    parts.add(wall, _walls(outline, range(1, floors), storey_m, bay_m, rng))
    ledge = pick(rng, (CONCRETE, WHITE_PAINT._replace(surface=Surface.WALL)))
    courses = range(1, floors) if rng.random() < 0.35 else (1,)
    parts.add(
        ledge,
        *(_slab(width_m + 0.02, depth_m + 0.26, floor * storey_m - 0.1, floor * storey_m + 0.1) for floor in courses),
    )
    parts.add(CONCRETE, _slab(width_m + 0.02, depth_m + 0.1, _FOOTING_M, 0.3))
    if floors <= 5 and rng.random() < 0.55:
        _pitched_roof(
            parts,
            wall,
            _tiling(rng),
            (width_m, depth_m),
            top_m,
            0.28 * depth_m,
            pick(rng, (0, 0.3 * min(depth_m, width_m))),
        )
        parts.add(
            _walling(rng, ("brick",)),
            *(_slab(0.8, 1.3, top_m, top_m + 0.28 * depth_m + 1.1, side * 0.2 * width_m, -1) for side in (-1, 1)),
        )
    else:
        parts.add(ledge, _slab(width_m + 0.3, depth_m + 0.9, top_m, top_m + 0.3))
        parts.add(wall._replace(window_width=0), _slab(width_m - 0.02, depth_m, top_m + 0.3, top_m + 0.9))
        parts.add(_FLAT_ROOF, _slab(width_m - 0.6, depth_m - 0.6, top_m, top_m + 0.93))
        _roof_clutter(parts, width_m, depth_m, top_m + 0.9, rng)
    if shops:
        _shop_fronts(parts, width_m, depth_m, storey_m, bays, rng)
    if rng.random() < 0.45 and floors > 2:
        x, z = np.meshgrid(
            width_m * ((np.arange(bays)[bays % 2 :: pick(rng, (2, 3))] + 0.5) / bays - 0.5),
            storey_m * np.arange(2, floors),
        )
        decks = np.column_stack([x.ravel(), np.full(x.size, -depth_m / 2 - 0.55), z.ravel() + 0.2])
        parts.add(ledge, boxes(decks, (0.85 * bay_m, 1.1, 0.14)))
        rails = decks[:, None] + [(x, -0.52, 0.55) for x in np.linspace(-0.42, 0.42, 9) * bay_m]
        parts.add(
            DARK_STEEL,
            boxes(decks + (0, -0.52, 1.05), (0.85 * bay_m, 0.05, 0.05)),
            tubes(rails - (0, 0, 0.5), rails + (0, 0, 0.5), 0.025, sides=3),
        )
    return parts


def tower(rng: Rng, width_m: float, depth_m: float, floors: int) -> Parts:
    """A shaft of glass or of stone that steps back as it rises."""
    parts: Parts = Assembly()
    storey_m, glass = 3.7, rng.random() < 0.6
    if glass:
        wall = matte(
            Surface.WALL,
            pick(rng, _GLASS),
            0.1,
            window_width=0.95,
            window_height=rng.uniform(0.6, 0.9),
            glazing=rng.uniform(0.2, 0.42),
            mirror=0.1,
            trim=pick(rng, _PANELS),
        )
    else:
        wall = _walling(rng, ("panel", "panel", "brick"))._replace(
            window_width=pick(rng, (0.5, 0.62, 0.97)), window_height=rng.uniform(0.48, 0.66), glazing=0.16
        )
    bay_m, ribs, rounded = rng.uniform(2.2, 3.2), rng.random() < 0.5, glass and rng.random() < 0.22
    parts.add(
        _walling(rng, ("panel",))._replace(window_width=0.8, window_height=0.6, shops=1),
        _walls(_rectangle(width_m, depth_m), range(2), 4.6, 4, rng),
    )
    parts.add(
        CONCRETE, _slab(width_m + 0.6, depth_m + 0.6, 9.2, 9.9), _slab(width_m + 0.1, depth_m + 0.1, _FOOTING_M, 0.3)
    )
    steps = sorted(
        {2, floors, *(() if rounded else (floors * rng.uniform(0.55, 0.92, rng.integers(3))).astype(int).tolist())}
    )
    for step, (low, high) in enumerate(pairwise(steps)):
        width_m, depth_m, top_m = (0.82 if step else 0.9) * width_m, (0.82 if step else 0.9) * depth_m, high * storey_m
        if rounded:
            angle = np.arange(28) * 2 * np.pi / 28
            outline = np.column_stack([np.cos(angle) * width_m / 2, np.sin(angle) * depth_m / 2])
            parts.add(CONCRETE, cylinder(0.51, top_m, top_m + 1.4, 28).moved(scale=(width_m, depth_m, 1)))
        else:
            outline = _rectangle(width_m, depth_m)
            parts.add(CONCRETE, _slab(width_m + 0.5, depth_m + 0.5, top_m, top_m + 1.3))
        parts.add(wall, _walls(outline, range(low, high), storey_m, bay_m, rng))
        if ribs and not rounded:
            sides = zip(outline, np.roll(outline, -1, axis=0), strict=True)
            feet = np.vstack(
                [np.linspace(a, b, round(np.linalg.norm(b - a) / bay_m), endpoint=False)[::2] for a, b in sides]
            )
            parts.add(
                matte(Surface.WALL, _PANELS[floors % 4]),
                boxes(np.c_[feet, [(low + high) / 2 * storey_m] * len(feet)], (0.55, 0.55, (high - low) * storey_m)),
            )
    _roof_clutter(parts, width_m, depth_m, top_m + 1.3, rng)
    if floors > 20:
        parts.add(
            STEEL,
            _slab(0.4 * width_m, 0.4 * depth_m, top_m, top_m + 5),
            tubes((0, 0, top_m), (0, 0, top_m + 20), 0.45, 0.1),
        )
        parts.add(matte(Surface.LAMP, (1, 0.03, 0.02), glow_nits=60), _slab(0.7, 0.7, top_m + 20, top_m + 20.7))
    return parts


def far_block(rng: Rng) -> Parts:
    return block(rng, rng.uniform(22, 40), rng.uniform(14, 20), int(rng.integers(4, 10)))


def far_tower(rng: Rng) -> Parts:
    return tower(rng, rng.uniform(26, 42), rng.uniform(26, 42), int(rng.integers(12, 38)))


def church(rng: Rng) -> Parts:
    parts: Parts = Assembly()
    wall, roofing = (
        STONE._replace(surface=Surface.WALL, window_width=0.3, window_height=0.55, trim=(0.3, 0.28, 0.24)),
        _tiling(rng),
    )
    parts.add(
        wall,
        _walls(_rectangle(22, 11), range(1), 8, 4.4, rng),
        _walls(_rectangle(6, 6) - (13, 0), range(4), 5.5, 6, rng),
    )
    parts.add(
        STONE,
        _slab(22.2, 11.2, _FOOTING_M, 0.6),
        _slab(6.2, 6.2, _FOOTING_M, 0.6, -13),
        _slab(6.6, 6.6, 21.8, 22.3, -13),
    )
    _pitched_roof(parts, wall, roofing, (22, 11), 8, 5.5)
    parts.add(
        matte(Surface.ROOF, (0.13, 0.27, 0.22), patch_m=1),
        lathe([(3.4, 22.3), (2.2, 24.5), (0.05, 36), (0.05, 38)], 8).moved((-13, 0, 0)),
    )
    return parts


def barn(rng: Rng) -> Parts:
    parts: Parts = Assembly()
    width_m, depth_m = rng.uniform(16, 24), rng.uniform(10, 13)
    colour = pick(rng, ((0.3, 0.04, 0.025), (0.26, 0.05, 0.03), (0.17, 0.13, 0.1)))
    wall = matte(
        Surface.WOOD,
        colour,
        0.4,
        tile_width_m=0.28,
        tile_height_m=12,
        patch_m=1.2,
        window_width=0.18,
        window_height=0.18,
    )
    parts.add(wall, _walls(_rectangle(width_m, depth_m), range(1), 5.2, 5, rng))
    parts.add(STONE, _slab(width_m + 0.1, depth_m + 0.1, _FOOTING_M, 0.6))
    sheet = matte(
        Surface.METAL, (0.33, 0.34, 0.35), other=(0.2, 0.12, 0.08), tile_width_m=0.7, tile_height_m=12, patch_m=2
    )
    _pitched_roof(parts, wall, sheet, (width_m, depth_m), 5.2, 0.4 * depth_m)
    y = -depth_m / 2 - 0.1
    parts.add(wall._replace(window_width=0), _slab(5.6, 0.12, 0, 4, 0, y))
    frame = np.array(
        [
            (-2.8, y, 0.1),
            (-2.8, y, 4),
            (2.8, y, 4),
            (2.8, y, 0.1),
            (-2.8, y, 4),
            (0, y, 4),
            (0, y, 0.1),
            (-2.8, y, 0.1),
            (2.8, y, 4),
        ]
    )
    parts.add(WHITE_PAINT, tubes(frame[:-1], frame[1:], 0.12, sides=4))
    return parts


def silo(rng: Rng) -> Parts:
    parts: Parts = Assembly()
    top_m = rng.uniform(10, 16)
    skin = matte(Surface.METAL, (0.5, 0.51, 0.52), tile_width_m=30, tile_height_m=1.1, patch_m=2)
    parts.add(
        skin,
        lathe(
            [(2.8, _FOOTING_M), (2.8, top_m), (2.9, top_m), (2.3, top_m + 1.2), (1.2, top_m + 2), (0, top_m + 2.2)], 20
        ),
    )
    parts.add(DARK_STEEL, *(tubes((x, -2.95, 0), (x, -2.95, top_m), 0.04) for x in (-0.25, 0.25)))
    return parts
