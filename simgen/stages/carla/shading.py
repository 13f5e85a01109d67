"""What CARLA does not render: lying snow and heat, worked out from its depth, tags and colour."""

from dataclasses import dataclass

import drjit as dr
import mitsuba as mi

from sensors import jit
from sensors.arrays import Jit
from sensors.ir import heat
from sensors.optics import luminance
from sensors.surfaces import Surface
from simgen.stages.carla.tags import BUILDING_TAG

SNOW_ALBEDO = 0.7
_CLOUD_BASE_COLDER_K = 4.0


@dataclass
class Shape:
    """The scenery at each cell, in the world's axes."""

    surface: Jit
    albedo: Jit  # typical of what lies under any snow
    snow: Jit  # the share that it covers
    normal: Jit
    ray_up: Jit


@jit.kernel
def shape_of(rays: Jit, size: Jit, pose: list[Jit], range_m: Jit, tag: Jit, kinds: Jit, snow_cover: Jit) -> Shape:
    """`rays` are in the sensor's frame, and `pose` holds its axes and its position."""
    cell = dr.arange(mi.UInt32, dr.width(range_m))

    def point(index: Jit) -> Jit:
        ray = mi.Vector3f([dr.gather(mi.Float, part, index) for part in rays])
        return ray * dr.minimum(dr.gather(mi.Float, range_m, index), 1e4)

    def along(stride: Jit, has_before: Jit, has_after: Jit) -> Jit:
        """The step to the nearer neighbour, which is the likelier to be on the same surface."""
        back = here - point(dr.select(has_before, cell - stride, cell))
        on = point(dr.select(has_after, cell + stride, cell)) - here
        return dr.select(has_before & (~has_after | (dr.squared_norm(back) < dr.squared_norm(on))), back, on)

    def turned(vector: Jit) -> Jit:
        return sum(axis * part for axis, part in zip(pose, vector, strict=False))

    size = mi.Vector2u(size)
    here, column, row = point(cell), cell % size.x, cell // size.x
    normal = dr.cross(along(1, column > 0, column + 1 < size.x), along(size.x, row > 0, row + 1 < size.y))
    normal = turned(normal * -dr.sign(dr.dot(normal, here)) * dr.rsqrt(dr.squared_norm(normal) + 1e-30))
    x, y, _ = turned(here) + pose[3]
    surface, albedo, holds_snow, _ = jit.row(kinds, tag, 4)
    drifts = dr.sin(0.9 * x + 2 * dr.sin(0.6 * y)) * dr.sin(1.1 * y + 2 * dr.sin(0.5 * x))
    snow = jit.smoothstep(0.25, 0.55, snow_cover * holds_snow * jit.smoothstep(0.4, 0.8, normal.z) + 0.2 * drifts)
    surface = dr.select((tag == BUILDING_TAG) & (normal.z > 0.5), int(Surface.ROOF), mi.UInt32(surface))
    return Shape(dr.select(snow > 0.5, int(Surface.SNOW), surface), albedo, snow, normal, turned(rays).z)


def _nits(pixels: Jit, nits_of_level: Jit) -> Jit:
    return mi.Vector3f([dr.gather(mi.Float, nits_of_level, pixels >> shift & 255) for shift in (16, 8, 0)])


@jit.kernel
def light_of(pixels: Jit, nits_of_level: Jit, shape: Shape | None, snow_nits: Jit, colour: bool) -> list[Jit]:
    """Planes in cd/m2. Without `shape` there is no snow."""
    nits = _nits(pixels, nits_of_level)
    if shape is not None:
        # The root keeps CARLA's shadows and pools of lamplight, and flattens the texture beneath.
        lit = luminance(list(nits)) / shape.albedo * SNOW_ALBEDO / luminance(list(snow_nits))
        nits = dr.lerp(nits, snow_nits * dr.sqrt(lit), shape.snow)
    return list(nits) if colour else [luminance(list(nits))]


@jit.kernel
def heat_of(pixels: Jit, nits_of_level: Jit, shape: Shape, light: Jit, humidity: Jit) -> Jit:
    """W/m2/sr. What is far darker than its class would be in the sun is taken to be in shadow."""
    sky_view, facing = 0.5 + 0.5 * shape.normal.z, dr.maximum(dr.dot(shape.normal, light.to_sun), 0)
    shade_lux = luminance(list(dr.lerp(light.ground_lux, light.sky_lux, sky_view)))
    sun_lux = luminance(list(light.sun_lux)) * facing
    reflected_lux = dr.pi * luminance(list(_nits(pixels, nits_of_level)))
    lit = jit.smoothstep(0.1, 0.4, (reflected_lux / shape.albedo - shade_lux) / (sun_lux + 1e-3))
    albedo = dr.lerp(dr.clip(reflected_lux / (shade_lux + lit * sun_lux), 0.03, 0.9), shape.albedo, light.night)
    land = heat.scenery_radiance(shape.surface, dr.lerp(albedo, SNOW_ALBEDO, shape.snow), lit * facing, sky_view, light)
    clear = heat.clear_sky_radiance(light.air_k, humidity, shape.ray_up)
    sky = dr.lerp(heat.band_radiance(light.air_k - _CLOUD_BASE_COLDER_K), clear, light.clear_sky)
    return dr.select(shape.surface == int(Surface.SKY), sky, land)
