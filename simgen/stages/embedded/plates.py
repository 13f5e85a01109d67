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
from simgen.stages.embedded.patterns import Season
from simgen.stages.embedded.scenery import Scenery
from simgen.stages.embedded.shading import Eye, Geometry, Shader, lamp_haloes, trace_geometry
from simgen.stages.embedded.sky import Clouds, Skies
from simgen.stages.embedded.textures import fractal_noise, surface_noise
from simgen.stages.interface import Mounted

_SAMPLES = {"colour": 4, "luminance": 2, "thermal": 2}
_STILL_SKY_SHARE = 0.02
_HALO_LAMPS, _HALO_VISIBILITY_M = 40, 5000
_SWAY_M_PER_MPS, _SWAY_HZ, _MOST_SWAY_PX = 0.012, (0.43, 0.71), 2.0


@dataclass
class _Layers:
    land: list[Jit]  # weighted by its share of each pixel; the last plane is the sky's share
    clear_sky: list[Jit]
    cloud_place: Jit
    haze: Jit
    sway_px: Jit  # the sideways reach of two waves in the foliage


@jit.kernel
def _animate(layers: _Layers, clouds: Clouds, drift: Jit, waves: Jit) -> list[Jit]:
    pixel, shift = dr.arange(mi.UInt32, dr.width(layers.haze)), dr.dot(layers.sway_px, waves)

    def swayed() -> list[Jit]:
        left = mi.UInt32(mi.Int32(pixel) + mi.Int32(dr.floor(shift)))
        pairs = [[dr.gather(mi.Float, plane, left + step) for step in (0, 1)] for plane in layers.land]
        return [dr.lerp(*pair, shift - dr.floor(shift)) for pair in pairs]

    *land, sky_share = dr.if_stmt((), shift != 0, swayed, lambda: [mi.Float(plane) for plane in layers.land])
    clear = mi.Vector3f(layers.clear_sky * (3 // len(land)))
    sky = dr.if_stmt(
        (), sky_share > 0, lambda: clouds.over(clear, layers.cloud_place + drift, layers.haze), lambda: clear
    )
    return [plane + sky_share * sky[channel] for channel, plane in enumerate(land)]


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
        if isinstance(sensor.settings, CameraSettings):
            self.layers = self._trace(sensor.settings, geometry, season, weather)

    def at(self, time_s: float) -> Plate:
        if self.layers is None:
            return self.still
        waves = np.sin(2 * np.pi * np.array(_SWAY_HZ) * time_s)
        planes = _animate(self.layers, self.clouds, jit.uniform(self.skies.drift(time_s)), jit.uniform(waves))
        return Plate(self.range_m, self.surface, tuple(map(self._picture, planes)), holds=frozenset({"air", "optics"}))

    def _picture(self, values: Jit) -> Array:
        return jit.download(values, self.grid.height, self.grid.width)

    def _trace(self, lens: CameraSettings, geometry: Geometry, season: Season, weather: WeatherController) -> _Layers:
        sky, thermal = self.skies.in_band(lens.band), lens.band == "thermal"
        shader = Shader(self.scenery, sky, season, jit.uniform(weather.lighting), thermal)
        land, sky_share = shader.trace(self.eye, geometry, _SAMPLES[lens.band])
        dr.eval(land, sky_share)
        if weather.lighting.night and weather.medium.visibility_m < _HALO_VISIBILITY_M and not thermal:
            land += lamp_haloes(self.eye, geometry, *self._lamps_in_sight(), sky.extinction)
        clear, place, haze = sky.layers(self.eye.direction())
        dr.eval(land, clear, place, haze)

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
        *planes, share = softened([*in_band(land), sky_share])
        # Glare spreads a trace of sky over everything. That trace need not drift, and would cost as much as the sky.
        trace = dr.select(share < _STILL_SKY_SHARE, share, 0)
        planes = [
            plane + trace * still for plane, still in zip(planes, in_band(clouds.over(clear, place, haze)), strict=True)
        ]
        layers = _Layers([*planes, share - trace], softened(in_band(clear)), place, haze, self._sway(weather))
        dr.eval(layers)
        return layers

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
        reach_px = np.minimum(reach_px, _MOST_SWAY_PX / 2) * (self.surface == Surface.FOLIAGE)
        reach_px = cv2.blur(cv2.dilate(reach_px.astype(np.float32), np.ones((3, 3))), (5, 5))
        reach_px[reach_px < 0.03] = reach_px[:, :3] = reach_px[:, -3:] = 0
        gusts = [cv2.resize(fractal_noise(64, seed, 1.0, 8), reach_px.shape[::-1]).clip(-1, 1) for seed in (5, 6)]
        return mi.Vector2f([jit.upload(reach_px * gust) for gust in gusts])
