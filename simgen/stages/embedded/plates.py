"""Plates for one pose: traced once, then brought to life at each tick for as long as the rig stays there."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property

import cv2
import drjit as dr
import mitsuba as mi
import numpy as np

from sensors import jit
from sensors.arrays import Array, Jit
from sensors.ego import same_pose
from sensors.optics import through_lens
from sensors.settings import CameraSettings
from sensors.surfaces import Surface
from sensors.view import Plate
from simgen.stages.embedded.eye import Eye, cells_of
from simgen.stages.embedded.lamps import lamp_haloes
from simgen.stages.embedded.patterns import Season
from simgen.stages.embedded.picture import Effort, Picture
from simgen.stages.embedded.scenery import Scenery
from simgen.stages.embedded.shading import CHANNELS, Shader, in_band
from simgen.stages.embedded.sky import Clouds, Skies
from simgen.stages.embedded.textures import fractal_noise, surface_noise
from simgen.stages.interface import Mounted

# By whether the rig moves, and whether a colour camera looks. What is traced once can afford more.
_EFFORTS = {
    (False, True): Effort(more_rays=4, refined=1, shadow_stride=1, probe_stride=1, probes=2),
    (False, False): Effort(more_rays=4, refined=0.12, shadow_stride=1, probe_stride=2, probes=1),
    (True, True): Effort(more_rays=4, refined=0.06, shadow_stride=2, probe_stride=4, probes=1),
    (True, False): Effort(more_rays=2, refined=0.06, shadow_stride=2, probe_stride=4, probes=1),
}
_SKY_STEP_PX, _SKY_STEP_S = 2.0, (1 / 15, 60.0)
_HALO_LAMPS, _HALO_VISIBILITY_M = 40, 5000
_SWAY_M_PER_MPS, _SWAY_HZ, _MOST_SWAY_PX = 0.018, (0.43, 0.71), 2.0


@jit.kernel
def _with_sky(land: list[Jit], share: Jit, clear_sky: list[Jit], eye: Eye, clouds: Clouds, drift: Jit) -> list[Jit]:
    clear, direction = mi.Vector3f(clear_sky * (3 // len(land))), eye.direction(cells_of(share))
    sky = dr.if_stmt((), direction.z > -0.02, lambda: clouds.over(clear, direction, drift), lambda: clear)
    return [plane + share * sky[channel] for channel, plane in enumerate(land)]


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


class Viewpoint:
    """The sensors that have one grid and one place on the rig, and so share their rays. It lasts for a clip."""

    def __init__(self, scenery: Scenery, skies: Skies, sensors: Mapping[str, Mounted], moving: bool) -> None:
        self.scenery, self.skies, self.sensors, self.moving = scenery, skies, sensors, moving
        self.grid, weather = next(iter(sensors.values())).grid, skies.weather
        bands = [band for band in CHANNELS if any(sensor.settings.band == band for sensor in sensors.values())]
        state = (weather.conditions.wetness, weather.conditions.snow_cover, weather.lighting.lamps)
        season = Season(surface_noise(), *map(jit.uniform, state))
        # A rig that looks down sees clouds in mirrors only, where rough ones do.
        mirrored = {band: skies.in_band(band, rough=moving) for band in bands}
        self.shader = Shader(scenery, season, weather.lighting, mirrored, jit.uniform(1 / self.grid.cells_per_rad))
        self.effort, self.pose = _EFFORTS[moving, "colour" in bands], np.zeros((4, 4))

    def plates(self, world_from_sensor: Array, time_s: float) -> dict[str, Plate]:
        if not same_pose(world_from_sensor, self.pose):
            self.pose, self.eye = world_from_sensor, Eye.of(self.grid, world_from_sensor)
            picture = Picture(self.shader, self.eye, self.grid, self.effort)
            self.traced = {
                name: _CameraPlates(self, lens, picture)
                if isinstance(lens, CameraSettings)
                else self._of_beams(picture)
                for name, (lens, _) in self.sensors.items()
            }
        return {name: each if isinstance(each, Plate) else each.at(time_s) for name, each in self.traced.items()}

    def _of_beams(self, picture: Picture) -> Plate:
        range_m, surface, normal = picture.geometry
        normal = mi.Vector3f(*map(jit.upload, normal))
        cosine = -dr.dot(normal, self.eye.direction(cells_of(normal)))
        return Plate(range_m, surface, cos_incidence=jit.download(cosine, *range_m.shape))


class _CameraPlates:
    def __init__(self, view: Viewpoint, lens: CameraSettings, picture: Picture) -> None:
        self.eye, self.grid, self.skies, self.moving, self.lens = view.eye, view.grid, view.skies, view.moving, lens
        self.range_m, self.surface, _ = picture.geometry
        land, weather = list(picture.land[view.shader.channels[lens.band]]), view.skies.weather
        if weather.lighting.lamps and weather.medium.visibility_m < _HALO_VISIBILITY_M and lens.band != "thermal":
            extinction = jit.uniform(weather.medium.visible_extinction)
            haloes = lamp_haloes(self.eye, jit.upload(self.range_m), *_lamps_in_sight(view), extinction)
            land = [plane + self._picture(halo) for plane, halo in zip(land, in_band(haloes, lens.band), strict=True)]
        self.land = [through_lens(plane, lens) for plane in land]
        self.sky_share = jit.upload(through_lens(picture.sky_share, lens)) if picture.sky_share.any() else None
        self.drawn: dict[float, list[Jit]] = {}
        drift_rad_s = self.skies.fastest_drift_rad_s(view.pose[2, 2], self.grid.half_angles_rad[1])
        self.sky_step_s = float(np.clip(_SKY_STEP_PX / (drift_rad_s * self.grid.cells_per_rad + 1e-9), *_SKY_STEP_S))

    def at(self, time_s: float) -> Plate:
        if not self.moving:
            # Clouds are soft and slow, so they are drawn each time they have moved a little, and blended between.
            step, between = divmod(time_s / self.sky_step_s, 1)
            self.drawn = {n: self.drawn.get(n) or self._draw(n * self.sky_step_s) for n in (step, step + 1)}
            phases = jit.uniform(2 * np.pi * (np.array(_SWAY_HZ) * time_s % 1))
            planes = _animate(self.drawn[step], self.drawn[step + 1], jit.uniform(between), self._sway_px, phases)
            radiance = tuple(map(self._picture, planes))
        elif self.sky_share is None:
            radiance = tuple(plane.copy() for plane in self.land)
        else:
            radiance = tuple(map(self._picture, self._draw(time_s)))
        return Plate(self.range_m, self.surface, radiance, holds=frozenset({"air", "optics"}))

    def _draw(self, time_s: float) -> list[Jit]:
        if self.sky_share is None:
            return self._land
        clear_sky, clouds = self._sky
        return _with_sky(self._land, self.sky_share, clear_sky, self.eye, clouds, jit.uniform(self.skies.drift(time_s)))

    def _picture(self, values: Jit) -> Array:
        return jit.download(values, self.grid.height, self.grid.width)

    @cached_property
    def _land(self) -> list[Jit]:
        return list(map(jit.upload, self.land))

    @cached_property
    def _sky(self) -> tuple[list[Jit], Clouds]:
        band, sky = self.lens.band, self.skies.in_band(self.lens.band)
        clear = in_band(sky.clear(self.eye.direction(cells_of(self.sky_share))), band)
        dr.eval(clear)

        def tone(colour: Jit) -> Jit:
            return jit.uniform([plane[0] for plane in in_band(colour, band)] * (3 // len(clear)))

        tones = {name: tone(getattr(sky.clouds, name)) for name in ("shaded", "bright", "airlight")}
        softened = [jit.upload(through_lens(self._picture(plane), self.lens)) for plane in clear]
        return softened, replace(sky.clouds, **tones)

    @cached_property
    def _sway_px(self) -> Jit:
        """Foliage slides sideways on the plate, by what the wind would move it at its range."""
        wind_mps = self.skies.weather.conditions.wind_mps
        reach_px = _SWAY_M_PER_MPS * wind_mps * self.grid.cells_per_rad / self.range_m
        reach_px = np.minimum(reach_px, _MOST_SWAY_PX) * (self.surface == Surface.FOLIAGE)
        reach_px = cv2.blur(cv2.dilate(reach_px.astype(np.float32), np.ones((3, 3))), (5, 5))
        reach_px[reach_px < 0.05] = reach_px[:, :3] = reach_px[:, -3:] = 0
        boughs = cv2.resize(fractal_noise(128, 5, 1.0, 16), reach_px.shape[::-1], interpolation=cv2.INTER_CUBIC)
        return jit.upload(reach_px * boughs.clip(-1, 1))


def _lamps_in_sight(view: Viewpoint) -> tuple[Jit, Jit]:
    lamps = view.scenery.lamp_rows
    offsets = lamps[:, :3] - view.pose[:3, 3]
    nearest = np.argsort(np.linalg.norm(offsets, axis=1) - 0.6 * offsets @ view.pose[:3, 2], kind="stable")
    chosen = lamps[nearest[:_HALO_LAMPS]]
    return jit.upload(chosen), jit.uniform(len(chosen))
