"""Plates for one pose of one sensor: traced once, then brought to life at each tick."""

from dataclasses import dataclass, replace

import cv2
import drjit as dr
import mitsuba as mi
import numpy as np

from sensors import jit
from sensors.arrays import Array, Jit
from sensors.optics import luminance, through_lens
from sensors.settings import CameraSettings
from sensors.surfaces import Surface
from sensors.view import Plate
from simgen.controllers.weather import WeatherController
from simgen.stages.embedded.eye import Eye, Geometry, trace_geometry
from simgen.stages.embedded.lamps import lamp_haloes
from simgen.stages.embedded.patterns import Season
from simgen.stages.embedded.scenery import Scenery
from simgen.stages.embedded.shading import Shader
from simgen.stages.embedded.sky import Clouds, Skies
from simgen.stages.embedded.textures import fractal_noise, surface_noise
from simgen.stages.interface import Mounted

_SAMPLES = {"colour": 4, "luminance": 2, "thermal": 2}
_SKY_STEP_PX, _SKY_STEP_S = 2.0, (1 / 15, 60.0)
_HALO_LAMPS, _HALO_VISIBILITY_M = 40, 5000
_SWAY_M_PER_MPS, _SWAY_HZ, _MOST_SWAY_PX = 0.018, (0.43, 0.71), 2.0


@dataclass
class _Layers:
    land: list[Jit]  # weighted by its share of each pixel
    sky_share: Jit
    clear_sky: list[Jit]


@jit.kernel
def _with_sky(layers: _Layers, eye: Eye, clouds: Clouds, drift: Jit) -> list[Jit]:
    clear = mi.Vector3f(layers.clear_sky * (3 // len(layers.land)))
    direction = eye.direction()
    sky = dr.if_stmt((), direction.z > -0.02, lambda: clouds.over(clear, direction, drift), lambda: clear)
    return [plane + layers.sky_share * sky[channel] for channel, plane in enumerate(layers.land)]


@jit.kernel
def _animate(early: list[Jit], late: list[Jit], between: Jit, sway_px: Jit, phases: Jit) -> list[Jit]:
    def swayed() -> list[Jit]:
        """Two slow waves, whose phases differ from bough to bough as their reach does."""
        shift = sway_px * dr.mean(dr.sin(phases + mi.Vector2f(5, -3) * sway_px))
        left = mi.UInt32(mi.Int32(pixel) + mi.Int32(dr.floor(shift)))
        pairs = [[dr.gather(mi.Float, plane, left + step) for step in (0, 1)] for plane in early]
        return [dr.lerp(*pair, shift - dr.floor(shift)) for pair in pairs]

    pixel = dr.arange(mi.UInt32, dr.width(sway_px))
    moved = dr.if_stmt((), sway_px != 0, swayed, lambda: [mi.Float(plane) for plane in early])
    return [dr.maximum(m + between * (b - a), 0) for m, a, b in zip(moved, early, late, strict=True)]


class Plates:
    def __init__(self, scenery: Scenery, skies: Skies, sensor: Mounted, world_from_sensor: Array) -> None:
        self.scenery, self.skies, self.world_from_sensor = scenery, skies, world_from_sensor
        self.grid, weather = sensor.grid, skies.weather
        self.eye = Eye.of(sensor.grid, world_from_sensor)
        state = (weather.conditions.wetness, weather.conditions.snow_cover, weather.lighting.night)
        season = Season(surface_noise(), *map(jit.uniform, state))
        geometry = trace_geometry(scenery, self.eye, season)
        self.range_m, self.surface = self._picture(geometry.range_m), self._picture(geometry.surface).astype(np.uint8)
        self.still = Plate(self.range_m, self.surface, cos_incidence=self._picture(geometry.cos_incidence))
        self.layers = None
        self.drawn: dict[float, list[Jit]] = {}
        drift_px_s = (
            skies.fastest_drift_rad_s(world_from_sensor[2, 2], self.grid.half_angles_rad[1]) * self.grid.cells_per_rad
        )
        self.sky_step_s = float(np.clip(_SKY_STEP_PX / (drift_px_s + 1e-9), *_SKY_STEP_S))
        if isinstance(sensor.settings, CameraSettings):
            self.layers = self._trace(sensor.settings, geometry, season, weather)
            self.sway_px = self._sway(weather)

    def at(self, time_s: float) -> Plate:
        if self.layers is None:
            return self.still
        # Clouds are soft and slow, so they are drawn each time they have moved a little, and blended between.
        step, between = divmod(time_s / self.sky_step_s, 1)
        self.drawn = {n: self.drawn.get(n) or self._draw(n * self.sky_step_s) for n in (step, step + 1)}
        phases = jit.uniform(2 * np.pi * (np.array(_SWAY_HZ) * time_s % 1))
        planes = _animate(self.drawn[step], self.drawn[step + 1], jit.uniform(between), self.sway_px, phases)
        return Plate(self.range_m, self.surface, tuple(map(self._picture, planes)), holds=frozenset({"air", "optics"}))

    def _draw(self, time_s: float) -> list[Jit]:
        assert self.layers
        return _with_sky(self.layers, self.eye, self.clouds, jit.uniform(self.skies.drift(time_s)))

    def _picture(self, values: Jit) -> Array:
        return jit.download(values, self.grid.height, self.grid.width)

    def _trace(self, lens: CameraSettings, geometry: Geometry, season: Season, weather: WeatherController) -> _Layers:
        sky, thermal = self.skies.in_band(lens.band), lens.band == "thermal"
        shader = Shader(self.scenery, sky, season, jit.uniform(weather.lighting), thermal)
        land, sky_share = shader.trace(self.eye, geometry, _SAMPLES[lens.band])
        dr.eval(land, sky_share)
        if weather.lighting.night and weather.medium.visibility_m < _HALO_VISIBILITY_M and not thermal:
            land += lamp_haloes(self.eye, geometry, *self._lamps_in_sight(), sky.clouds.extinction)
        clear = sky.clear(self.eye.direction())
        dr.eval(land, clear)

        def in_band(colour: Jit) -> list[Jit]:
            return {"colour": list(colour), "luminance": [luminance(list(colour))], "thermal": [colour.x]}[lens.band]

        def softened(planes: list[Jit]) -> list[Jit]:
            return [jit.upload(through_lens(self._picture(plane), lens)) for plane in planes]

        def tone(colour: Jit) -> Jit:
            planes = in_band(colour)
            return jit.uniform([plane[0] for plane in planes] * (3 // len(planes)))

        clouds = sky.clouds
        self.clouds = replace(
            clouds, shaded=tone(clouds.shaded), bright=tone(clouds.bright), airlight=tone(clouds.airlight)
        )
        return _Layers(softened(in_band(land)), softened([sky_share])[0], softened(in_band(clear)))

    def _lamps_in_sight(self) -> tuple[Jit, Jit]:
        lamps = np.array(self.scenery.town.lamps)
        offsets = lamps[:, :3] - self.world_from_sensor[:3, 3]
        nearest = np.argsort(
            np.linalg.norm(offsets, axis=1) - 0.6 * offsets @ self.world_from_sensor[:3, 2], kind="stable"
        )
        chosen = lamps[nearest[:_HALO_LAMPS]]
        return jit.upload(np.pad(chosen, ((0, 0), (0, 2)))), jit.uniform(len(chosen))

    def _sway(self, weather: WeatherController) -> Jit:
        """Foliage slides sideways on the plate, by what the wind would move it at its range."""
        reach_px = _SWAY_M_PER_MPS * weather.conditions.wind_mps * self.grid.cells_per_rad / self.range_m
        reach_px = np.minimum(reach_px, _MOST_SWAY_PX) * (self.surface == Surface.FOLIAGE)
        reach_px = cv2.blur(cv2.dilate(reach_px.astype(np.float32), np.ones((3, 3))), (5, 5))
        reach_px[reach_px < 0.05] = reach_px[:, :3] = reach_px[:, -3:] = 0
        boughs = cv2.resize(fractal_noise(128, 5, 1.0, 16), reach_px.shape[::-1], interpolation=cv2.INTER_CUBIC)
        return jit.upload(reach_px * boughs.clip(-1, 1))
