"""The look of a point on a surface: bricks, windows, road paint, crops, puddles and snow."""

from dataclasses import dataclass

import drjit as dr
import mitsuba as mi
import numpy as np

from sensors import jit
from sensors.arrays import Jit
from sensors.jit import smoothstep
from sensors.surfaces import Surface
from simgen.stages.embedded.materials import Pattern
from simgen.stages.embedded.scenery import Hit
from simgen.stages.embedded.textures import Texture
from simgen.stages.embedded.towns.land import FIELD_M, field_coordinates

_CROPS = np.array(
    [
        (0.4, 0.3, 0.1),
        (0.07, 0.15, 0.03),
        (0.13, 0.085, 0.05),
        (0.14, 0.2, 0.04),
        (0.3, 0.26, 0.11),
        (0.09, 0.14, 0.04),
        (0.36, 0.33, 0.03),
        (0.11, 0.17, 0.035),
    ]
)
_RECESS = 0.055  # of a window, in bays


@dataclass
class Season:
    noise: Texture
    wetness: Jit
    snow_cover: Jit
    lamps: Jit


@dataclass
class Look:
    albedo: Jit
    normal: Jit
    surface: Jit
    mirror: Jit
    glow: Jit


def _fraction(value: Jit) -> Jit:
    return value - dr.floor(value)


def _random_of(cell: Jit, salt: Jit) -> Jit:
    x, y = mi.Vector2u(mi.Vector2i(cell))
    return jit.random_unit(x * 7919 + y * 104_729 + salt)


def _detail(size_m: Jit, footprint_m: Jit) -> Jit:
    """1 while a pixel resolves this size, fading to 0 where it would only alias."""
    return 1 - smoothstep(0.35 * size_m, 1.1 * size_m + 1e-6, footprint_m)


def look_of(hit: Hit, direction: Jit, pixel_m: Jit, season: Season) -> Look:
    material, (x, y, z) = hit.material, hit.point
    level = dr.abs(hit.normal.z) > 0.95
    rightward = dr.normalize(mi.Vector3f(-hit.normal.y, hit.normal.x + 1e-9, 0))
    place = dr.select(level, mi.Vector2f(x, y), mi.Vector2f(dr.dot(hit.point, rightward), z))
    footprint_m = pixel_m * dr.rsqrt(dr.maximum(dr.abs(dr.dot(hit.normal, direction)), 0.02))

    patches = season.noise.at(place / (12 * material.patch_m))
    grain = season.noise.at(place * dr.select(level, 1 / 9, mi.Vector2f(1 / 6, 1 / 40)))  # on walls, streaks of rain
    rough = (material.surface == int(Surface.GRASS)) | (material.surface == int(Surface.SOIL))
    albedo = dr.lerp(material.colour, material.other, smoothstep(0.3, 0.75, patches.x))
    albedo = dr.select(material.pattern == int(Pattern.CROPS), _crops(hit, albedo, footprint_m, season), albedo)
    albedo *= 1 + dr.select(rough, 1.9, dr.select(material.mirror > 0, 0.08, 0.55)) * (
        (grain.y - 0.5) * _detail(0.25, footprint_m) + 0.5 * (patches.y - 0.5)
    )
    albedo *= _tiles(material, place, footprint_m) * dr.select(material.tinted > 0, hit.tint, 1)
    leaf = 0.65 + 0.7 * jit.random_unit(hit.face // 2)
    albedo *= dr.select(material.pattern == int(Pattern.LEAVES), leaf, 1)

    look = Look(
        albedo,
        hit.normal,
        mi.UInt32(material.surface),
        material.mirror,
        material.glow_nits * season.lamps * material.colour,
    )
    tracks = _paint_road(look, hit, grain, pixel_m)
    _glaze(look, hit, direction, rightward, season)
    _weather(look, hit, patches, grain, tracks, footprint_m, season)
    return look


def _tiles(material: Jit, place: Jit, footprint_m: Jit) -> Jit:
    size = dr.maximum(mi.Vector2f(material.tile_width_m, material.tile_height_m), 1e-3)
    tile = place / size
    tile.x += dr.select(size.x > 1.2 * size.y, 0.5 * dr.floor(tile.y), 0)  # bricks are laid in bond
    joint_m = dr.minimum(0.16 * dr.min(size), 0.035)
    in_joint = dr.any(_fraction(tile) * size < joint_m)
    joints = dr.select(in_joint, material.joint, 0) * _detail(0.7 * dr.min(size), footprint_m)
    each = (_random_of(dr.floor(tile), 0) - 0.5) * dr.select(size.y < 0.3, 0.45, 0.2) * _detail(size.x, footprint_m)
    return dr.select(material.tile_width_m > 0, 1 + joints + each, 1)


def _crops(hit: Hit, meadow: Jit, footprint_m: Jit, season: Season) -> Jit:
    field = mi.Vector2f(field_coordinates(hit.point.x, hit.point.y, dr))
    choice, within_m = _random_of(dr.floor(field), hit.seed), _fraction(field) * mi.Vector2f(FIELD_M)
    crop = mi.Vector3f([jit.lookup(channel, mi.UInt32(choice * len(_CROPS))) for channel in _CROPS.T])
    across_m = dr.select(_fraction(choice * 64) < 0.5, within_m.x, within_m.y)
    rows = 0.22 * dr.sin(across_m * (dr.two_pi / 0.8)) * _detail(0.6, footprint_m)
    tramlines = dr.select(dr.abs(dr.abs(_fraction(across_m / 14) * 14 - 7) - 0.9) < 0.22, -0.4, 0)
    edge_m = dr.min(dr.minimum(within_m, mi.Vector2f(FIELD_M) - within_m))
    tilled = dr.lerp(meadow, crop * (1 + rows + tramlines), 0.85 * smoothstep(5.5, 7, edge_m))
    # The far hills are wooded; near ones have real trees.
    wooded = smoothstep(1200, 3000, dr.norm(hit.point)) * dr.select(_fraction(choice * 9) < 0.75, 1, 0.4)
    stands, crowns = season.noise.at(mi.Vector2f(hit.point.x, hit.point.y) / 3000)
    canopy = dr.lerp(mi.Vector3f(0.012, 0.03, 0.015), mi.Vector3f(0.06, 0.1, 0.025), smoothstep(0.4, 0.6, stands))
    return dr.lerp(tilled, canopy * (0.2 + 1.6 * smoothstep(0.3, 0.7, crowns)), wooded)


def _paint_road(look: Look, hit: Hit, grain: Jit, pixel_m: Jit) -> Jit:
    """Adds markings and wear. Gives how much the point lies in the tracks of wheels."""
    material, side_m, along_m = hit.material, dr.abs(hit.uv.x), hit.uv.y
    street = material.pattern == int(Pattern.STREET)
    road, half_m = street | (material.pattern == int(Pattern.LANE)), material.half_width_m
    open_road, lanes = ~street | (along_m > 6.2), half_m > 7
    dashes = _fraction(along_m / 9) < 0.38

    def stripe(off_m: Jit, half_width_m: float, where: Jit) -> Jit:
        """The share of a pixel that it fills. From the air a line is thinner than one, and a ray might miss it."""
        near_m, far_m = (dr.clip(off_m + side * pixel_m, -half_width_m, half_width_m) for side in (-0.5, 0.5))
        return dr.select(road & where, (far_m - near_m) / pixel_m, 0)

    yellow, on_crossing = stripe(side_m - 0.16, 0.06, lanes & open_road), street & (side_m < half_m - 0.4)
    white = (
        stripe(side_m, 0.07, ~lanes & dashes & open_road)
        + stripe(side_m - half_m + dr.select(street, 2.2, 0.3), 0.06, open_road)
        + stripe(side_m - 3.3, 0.06, lanes & dashes & open_road)
        + stripe(_fraction(hit.uv.x + 0.25) - 0.5, 0.25, on_crossing & (along_m > 1) & (along_m < 4.2))
        + stripe(along_m - 5.9, 0.22, on_crossing & (hit.uv.x > 0))
    )
    tracks = dr.select(
        road & (side_m < half_m - dr.select(street, 2, 0.2)),
        0.5 + 0.5 * dr.cos((side_m - 0.85) * (dr.two_pi / 1.65)),
        0,
    )
    colour = dr.select(yellow > 0, mi.Vector3f(0.62, 0.43, 0.06), 0.85 * material.trim)
    look.albedo = dr.lerp(look.albedo * (1 - 0.22 * tracks), colour, (yellow + white) * smoothstep(0.1, 0.5, grain.y))
    return tracks


def _glaze(look: Look, hit: Hit, direction: Jit, rightward: Jit, season: Season) -> None:
    """Windows are set back into the wall by parallax, and each has its own blind and its own light."""
    material, cell = hit.material, dr.floor(hit.uv)
    shop = (material.shops > 0) & (cell.y == 0)
    half = 0.5 * dr.select(shop, mi.Vector2f(0.86, 0.66), mi.Vector2f(material.window_width, material.window_height))
    offset = hit.uv - cell - mi.Vector2f(0.5, dr.select(shop, 0.41, 0.52))
    opening = dr.all(dr.abs(offset) < half) & (material.window_width > 0)
    slant = mi.Vector2f(dr.dot(direction, rightward), direction.z) / dr.maximum(-dr.dot(direction, hit.normal), 0.15)
    curtain_wall = material.window_width > 0.85
    deep = offset + slant * dr.select(curtain_wall, 0.01, _RECESS)
    inset = dr.min(half - dr.abs(deep))
    reveal = opening & (inset < 0)
    bars = ~curtain_wall & ((dr.abs(deep.x) < 0.011) | (dr.abs(deep.y - 0.45 * half.y) < 0.008))
    frame = opening & ~reveal & ((inset < dr.select(curtain_wall, 0.008, 0.02)) | bars)
    glass = opening & ~reveal & ~frame
    under = -half.y - offset.y
    sill = ~curtain_wall & (half.x > 0) & (dr.abs(offset.x) < half.x + 0.03) & (under > 0)

    first, second, third = (_random_of(cell, hit.seed + salt) for salt in (1, 2, 3))
    room = deep + 0.35 * slant
    blind = ~shop & (deep.y > half.y * (1 - 3.2 * (first - 0.45))) | (
        ~curtain_wall & (first < 0.3) & (dr.abs(deep.x) > 0.55 * half.x)
    )
    inside = dr.select(blind, (0.12 + 0.25 * second) * mi.Vector3f(1, 0.95, 0.85), 0.012 + 0.03 * second)
    inside = dr.lerp(inside, 0.3 * material.colour, dr.select(curtain_wall, 0.7, 0))
    wall = look.albedo * dr.select(sill & (under < 0.3), 0.72 + 0.9 * under, 1) * dr.select(reveal, 0.5, 1)
    look.albedo = dr.select(glass, inside, dr.select(frame | (sill & (under < 0.03)), material.trim, wall))
    look.surface = dr.select(glass, int(Surface.GLASS), look.surface)
    look.mirror = dr.select(glass, material.glazing, look.mirror)
    # No two panes are quite in one plane.
    warp = rightward * (second - 0.5) + mi.Vector3f(0, 0, third - 0.5)
    look.normal = dr.select(glass, dr.normalize(look.normal + 0.025 * warp), look.normal)

    storey = _random_of(mi.Vector2f(dr.floor(cell.x / 3), cell.y), hit.seed)
    lit = glass & (dr.select(curtain_wall | shop, storey, third) < dr.select(shop, 0.65, 0.3))
    warmth = dr.lerp(
        mi.Vector3f(1, 0.58, 0.24),
        mi.Vector3f(0.85, 0.95, 1),
        smoothstep(0.55, 0.9, dr.select(curtain_wall, 0.4 + 2 * storey, second)),
    )
    furniture = season.noise.at((cell * 0.37 + room) * 0.06).x
    brightness = dr.select(
        blind, 0.55, dr.clip(0.7 + 0.8 * room.y, 0.25, 1.3) * (0.3 + smoothstep(0.35, 0.6, furniture))
    )
    look.glow += dr.select(
        lit, season.lamps * warmth * brightness * (0.5 + 3.2 * first * first + dr.select(shop, 2.0, 0.0)), 0
    )


def _weather(look: Look, hit: Hit, patches: Jit, grain: Jit, tracks: Jit, footprint_m: Jit, season: Season) -> None:
    water, up = hit.material.pattern == int(Pattern.RIPPLES), hit.normal.z
    paved = ((look.surface == int(Surface.ASPHALT)) | (look.surface == int(Surface.CONCRETE))) & (up > 0.95)
    puddle = smoothstep(0, 0.05, patches.x + 0.1 * tracks + 0.1 * grain.x - 1.05 + 0.42 * season.wetness)
    look.albedo *= 1 - season.wetness * dr.select(paved, 0.55, 0.25)
    look.mirror = dr.select(paved, 0.025 * smoothstep(0.3, 0.9, season.wetness) * (0.3 + 0.7 * puddle), look.mirror)
    waves = season.noise.at(mi.Vector2f(hit.point.x, hit.point.y) * (1 / 37)) - 0.5
    bumps = dr.select(
        water,
        0.22 * mi.Vector2f(waves.x + grain.x - 0.5, waves.y + 0.5 * grain.y - 0.25),
        0.12 * (1.08 - puddle) * (grain - 0.5),
    )
    bumped = dr.normalize(look.normal + mi.Vector3f(bumps.x, bumps.y, 0) * (0.35 + 0.65 * _detail(1.5, footprint_m)))
    look.normal = dr.select(water | paved, bumped, look.normal)

    leaves = hit.material.pattern == int(Pattern.LEAVES)
    holds = dr.select(leaves, dr.select(jit.random_unit(hit.face) < 0.35, dr.abs(up), 0), smoothstep(0.35, 0.7, up))
    cleared = 0.55 * tracks + dr.select(look.surface == int(Surface.ASPHALT), 0.22, 0)
    depth = season.snow_cover * (holds - cleared) + 0.5 * (patches.x - 0.5) + 0.45 * (grain.y - 0.5)
    snow = dr.select(water | (season.snow_cover == 0), 0, smoothstep(0.25, 0.55, depth) * holds)
    look.albedo = dr.lerp(look.albedo, mi.Vector3f(0.8, 0.82, 0.86) * (0.86 + 0.14 * patches.y + 0.12 * grain.x), snow)
    look.surface = dr.select(snow > 0.5, int(Surface.SNOW), look.surface)
    look.mirror *= 1 - snow
