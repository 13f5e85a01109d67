"""From the bytes of CARLA's sensors to one of our sensors' plates."""

from dataclasses import replace

import cv2
import mitsuba as mi
import numpy as np

from sensors import jit
from sensors.arrays import Array, Jit
from sensors.calibration import Fan, Grid, Pinhole, cell_rays
from sensors.view import Plate
from simgen.controllers.weather import WeatherController
from simgen.stages.carla import sources
from simgen.stages.carla.light import Light
from simgen.stages.carla.shading import heat_of, light_of, shape_of
from simgen.stages.carla.tags import KINDS
from simgen.stages.carla.taps import Source
from simgen.stages.interface import Mounted

_WIDEST_PX = 4096


class Plates:
    """`fixed` sources show what changes only with the pose, and `live` ones what changes at every tick."""

    fixed: list[Source]
    live: list[Source]
    still: Plate

    def __init__(self, grid: Grid, weather: WeatherController) -> None:
        self.grid, self.snow_cover = grid, weather.conditions.snow_cover
        self.rays = cell_rays(grid).T.astype(np.float32)
        self._rays, self._kinds = mi.Vector3f(*map(jit.upload, self.rays)), jit.upload(KINDS)

    def place(self, world_from_sensor: Array, sent: list[Array]) -> None:
        """Take what the `fixed` sources sent from a new pose."""
        raise NotImplementedError

    def plate(self, sent: list[Array]) -> Plate:
        """From what the `live` sources sent."""
        return self.still

    def _lay_out(self, world_from_sensor: Array, range_m: Array, tag: Array) -> Plate:
        size, pose = jit.uniform((self.grid.width, self.grid.height)), list(map(jit.uniform, world_from_sensor[:3].T))
        cells = jit.upload(range_m), jit.upload(tag)
        self.shape = shape_of(self._rays, size, pose, *cells, self._kinds, jit.uniform(self.snow_cover))
        surface = self._picture(self.shape.surface).astype(np.uint8)
        return Plate(range_m.reshape(surface.shape), surface)

    def _picture(self, values: Jit) -> Array:
        return jit.download(values, self.grid.height, self.grid.width)


class BeamPlates(Plates):
    """Radar too is served by a LiDAR, since CARLA's radar scatters its rays at random and tells no class."""

    grid: Fan

    def __init__(self, sensor: Mounted, weather: WeatherController, step_s: float) -> None:
        super().__init__(sensor.grid, weather)
        self.axes = sensor.settings.axes
        self.fixed, self.live = [sources.scanner(self.grid, sensor.settings.reach_m, step_s)], []

    def place(self, world_from_sensor: Array, sent: list[Array]) -> None:
        range_m, tag, cosine = sources.read_scan(sent[0], self.grid, self.axes)
        plate = self._lay_out(world_from_sensor, range_m, tag)
        self.still = replace(plate, cos_incidence=cosine.reshape(plate.range_m.shape))


class CameraPlates(Plates):
    """They hold no air, lens or precipitation: the models add those to scenery and actors alike."""

    grid: Pinhole
    bend: Array | None

    def __init__(self, lens: Pinhole, band: str, weather: WeatherController, light: Light) -> None:
        straight, self.bend = _straightened(lens) if lens.distorts else (lens, None)
        super().__init__(straight, weather)
        self.band, self.humidity = band, jit.uniform(weather.conditions.humidity)
        self.nits_of_level = jit.upload(sources.LIGHT_OF_LEVEL * light.nits_per_unit)
        self.snow_nits, self.lighting = jit.uniform(light.snow_nits), jit.uniform(light.lighting)
        shape, colour = sources.shape_cameras(straight), [sources.colour_camera(straight, light.stops)]
        self.fixed, self.live = (shape + colour, []) if band == "thermal" else (shape, colour)

    def place(self, world_from_sensor: Array, sent: list[Array]) -> None:
        plate = self._lay_out(world_from_sensor, *sources.read_shape(sent[0], sent[1], self.rays[2]))
        self.still = Plate(self._bent(plate.range_m, cv2.INTER_NEAREST), self._bent(plate.surface, cv2.INTER_NEAREST))
        if self.band == "thermal":
            heat = heat_of(_pixels(sent[2]), self.nits_of_level, self.shape, self.lighting, self.humidity)
            self.heat = self._bent(self._picture(heat), cv2.INTER_LINEAR)

    def plate(self, sent: list[Array]) -> Plate:
        if self.band == "thermal":
            return replace(self.still, radiance=(self.heat.copy(),))
        snowy = self.shape if self.snow_cover else None
        planes = light_of(_pixels(sent[0]), self.nits_of_level, snowy, self.snow_nits, self.band == "colour")
        return replace(self.still, radiance=tuple(self._bent(self._picture(p), cv2.INTER_LINEAR) for p in planes))

    def _bent(self, picture: Array, interpolation: int) -> Array:
        return picture if self.bend is None else cv2.remap(picture, self.bend, None, interpolation)


def _pixels(sent: Array) -> Jit:
    return jit.upload(sent.view("<u4"))


def _straightened(lens: Pinhole) -> tuple[Pinhole, Array]:
    """A camera without distortion that sees all that the lens does, and where each of the lens's pixels is in it."""
    rays = cell_rays(lens)
    reach = np.abs(rays[:, :2] / rays[:, 2:]).max(axis=0)
    focal_px = min(lens.focal_px, (_WIDEST_PX / 2 - 2) / float(reach.max()))
    width, height = (2 * np.ceil(reach * focal_px + 1)).astype(int).tolist()
    straight = Pinhole(width, height, focal_px)
    return straight, (straight.project(rays) - 0.5).astype(np.float32).reshape(lens.height, lens.width, 2)
