"""The sky: Hosek and Wilkie's clear-sky model, with one drifting layer of cloud."""

from dataclasses import dataclass
from functools import cache

import cv2
import drjit as dr
import mitsuba as mi
import numpy as np

from sensors import frames, jit
from sensors.air import transmission
from sensors.arrays import Array, Jit
from sensors.camera import air_in_band
from sensors.ir import heat
from sensors.medium import LUMINANCE
from simgen.controllers.weather import WeatherController
from simgen.stages.embedded.textures import Texture, fractal_noise

_CLOUD_TEXELS, _CLOUD_SLICES = 1024, 12
_TILE = 9.0  # the cloud texture's width, in cloud heights
_DOME = 0.13  # the layer bends down to the horizon
_MAP = 64
_ALOFT = 2.5  # the wind at the clouds, over that near the ground
_SUN_RAD = 0.0047


@dataclass
class Clouds:
    """What a tick needs to draw the clouds in one band."""

    texture: Texture  # opacity and brightness
    shaded: Jit
    bright: Jit
    airlight: Jit
    lining: Jit  # the share of the glow round the sun that clouds let through
    extinction: Jit
    ceiling_m: Jit

    def where(self, direction: Jit) -> tuple[Jit, Jit]:
        """A direction's place on the texture, and the transmission of the air under the clouds."""
        up = dr.maximum(direction.z, 0)
        place = mi.Vector2f(direction.x, direction.y) / ((up + _DOME) * _TILE)
        return place, transmission(self.extinction, self.ceiling_m / (up + 0.04))

    def over(self, clear: Jit, direction: Jit, drift: Jit = 0) -> Jit:
        """`clear` is the cloudless sky, as seen through the air."""
        place, haze = self.where(direction)
        opacity, brightness = self.texture.at(place + drift)
        cloud = dr.lerp(self.airlight, dr.lerp(self.shaded, self.bright, brightness), haze)
        return dr.lerp(clear, dr.maximum(cloud, self.lining * clear.x), opacity)


@dataclass
class Sky:
    """The sky in one band, for kernels."""

    clouds: Clouds
    clear_map: Jit  # by the direction's x and y; None in the thermal band
    to_sun: Jit
    sun_radiance: Jit  # far under the real one, which no sensor could tell
    air_k: Jit
    humidity: Jit

    def clear(self, direction: Jit) -> Jit:
        up = dr.maximum(direction.z, 0)
        off_sun = 2 * (1 - dr.minimum(dr.dot(direction, self.to_sun), 1)) / _SUN_RAD**2
        if self.clear_map is None:
            clear = heat.clear_sky_radiance(self.air_k, self.humidity, up) + self.sun_radiance * dr.exp(-off_sun)
        else:
            disc = 1e-3 * dr.exp(-off_sun / 3) + 1.2e-3 / (1 + off_sun) + 2e-5 * dr.exp(-off_sun / 900)
            clear = self._mapped(direction) + self.sun_radiance * disc
        return dr.lerp(self.clouds.airlight, clear, self.clouds.where(direction)[1])

    def radiance(self, direction: Jit) -> Jit:
        return self.clouds.over(self.clear(direction), direction)

    def _mapped(self, direction: Jit) -> Jit:
        texel = (mi.Vector2f(direction.x, direction.y) / (1 + dr.abs(direction.z)) * 0.5 + 0.5) * (_MAP - 1.001)
        corner, part = mi.Vector2u(texel), texel - dr.floor(texel)
        a, b, c, d = (
            mi.Vector3f(list(jit.row(self.clear_map, corner.x * _MAP + corner.y + step, 4))[:3])
            for step in (0, 1, _MAP, _MAP + 1)
        )
        return dr.lerp(dr.lerp(a, b, part.y), dr.lerp(c, d, part.y), part.x)


class Skies:
    """One clip's sky, in each band."""

    def __init__(self, weather: WeatherController, looking: Array, seed: int) -> None:
        self.weather = weather
        self.ceiling_m = 1100 - 850 * float(weather.overcast)
        self._texture = cache(lambda shrink: _cloud_texture(weather, looking, np.random.default_rng(seed), shrink))
        self._clear_map = cache(lambda: jit.upload(_clear_map(weather)))

    def drift(self, time_s: float) -> Array:
        return -_ALOFT * np.array(self.weather.medium.wind_mps[:2]) * time_s / (1100 * _TILE)

    def fastest_drift_rad_s(self, looking_up: float, half_angle_rad: float) -> float:
        """Of the clouds at the top of a camera's picture. `looking_up` is the sine of its pitch."""
        highest = np.sin(np.clip(np.arcsin(np.clip(looking_up, -1, 1)) + half_angle_rad, 0, np.pi / 2))
        return float(np.linalg.norm(self.drift(1)) * _TILE * (highest + _DOME))

    def in_band(self, band: str, rough: bool = False) -> Sky:
        weather, light, medium = self.weather, self.weather.lighting, self.weather.medium
        extinction, airlight = air_in_band(band, medium, light)
        sun, sky = np.array(light.sun_lux), np.array(light.sky_lux) / np.pi
        if band == "thermal":
            base_k = medium.air_k - 0.0065 * self.ceiling_m
            shaded, bright = (np.full(3, heat.band_radiance(base_k - colder)) for colder in (0.0, 5.0))
        elif light.night:  # the town lights the clouds' bases, and their tops are dark
            shaded, bright = 1.25 * sky, 0.6 * sky
        else:
            shaded = sky * (0.42 + 0.38 * (1 - weather.overcast)) + 0.012 * sun
            bright = sky * (1.55 - 0.6 * (1 - weather.overcast)) + 0.17 * np.sqrt(sun * np.dot(sun, LUMINANCE))
        lining = 0.8 * (1 - weather.overcast) * (band != "thermal")
        texture = self._texture(4 if rough else 1)
        clouds = Clouds(texture, *map(jit.uniform, (shaded, bright, airlight, lining, extinction, self.ceiling_m)))
        clear_map = None if band == "thermal" else self._clear_map()
        numbers = (
            light.to_sun,
            np.full(3, 300 * light.sunshine) if band == "thermal" else sun / (np.pi * _SUN_RAD**2),
            medium.air_k,
            weather.conditions.humidity,
        )
        return Sky(clouds, clear_map, *map(jit.uniform, numbers))


def _clear_map(weather: WeatherController) -> Array:
    """The cloudless sky over a stereographic map of the upper half sphere, scaled to the clip's daylight."""
    plane = np.stack(np.meshgrid(*[np.linspace(-1, 1, _MAP)] * 2, indexing="ij"), axis=-1).reshape(-1, 2)
    radius2 = (plane**2).sum(axis=1)
    directions = frames.unit(np.column_stack([2 * plane, np.maximum(1 - radius2, 0.03)]))
    to_sun = frames.unit(np.maximum(weather.lighting.to_sun, (-1, -1, 0.03)))
    turbidity = float(np.interp(weather.conditions.visibility_m, (3000, 15_000, 50_000), (5, 2.8, 2)))
    model = mi.load_dict({"type": "sunsky", "sun_direction": to_sun.tolist(), "sun_scale": 0.0, "turbidity": turbidity})
    probe = dr.zeros(mi.SurfaceInteraction3f, len(directions))
    probe.wi = mi.Vector3f(*map(jit.upload, -directions.T))
    radiance = np.maximum(model.eval(probe).numpy().T, 0)
    radiance *= (0.88, 1, 1.16)  # to a camera's daylight white
    solid_angle = (radius2 < 1) * (4 / (_MAP - 1) / (1 + radius2)) ** 2
    radiance *= 0.8 * weather.clear_sky_lux / (radiance @ LUMINANCE @ (solid_angle * directions[:, 2]))
    radiance += 0.03 * np.array([0.6, 0.85, 1.6]) * (0.6 + 1.6 * (1 - directions[:, 2:]) ** 3)  # the town's glow
    return np.pad(radiance, ((0, 0), (0, 1)))


def _cloud_texture(weather: WeatherController, looking: Array, rng: np.random.Generator, shrink: int) -> Texture:
    """Heaps of cloud, drawn slice by slice from their bases up, at the slant from which the rig sees them."""
    mix = rng.uniform(0, 2 * np.pi)
    first, second = (
        np.roll(fractal_noise(_CLOUD_TEXELS, seed, 1.72, 7), rng.integers(_CLOUD_TEXELS, size=2), (0, 1))[
            ::shrink, ::shrink
        ]
        for seed in (3, 4)
    )
    field = float(np.cos(mix)) * first + float(np.sin(mix)) * second
    cover, overcast = weather.conditions.cloud_cover, float(weather.overcast)
    depth = field - float(np.quantile(field[::8, ::8], 1 - cover**1.25)) + 3 * overcast**6 - 2 * (cover == 0)

    def shifted(image: Array, toward: Array, texels: float) -> Array:
        return np.roll(image, np.round(-texels / shrink * frames.unit(toward[:2])).astype(int), (0, 1))

    sunward = depth - shifted(depth, np.array(weather.lighting.to_sun), 6)
    sunward = cv2.blur(np.pad(sunward, 2, "wrap"), (3, 3))[2:-2, 2:-2]
    clear, light = np.ones_like(depth), np.zeros_like(depth)
    for level in np.linspace(0, 1, _CLOUD_SLICES).tolist():
        inside = shifted(depth, looking, 20 * level) - (1.3 * level**1.6 + 0.12 * (level == 0))
        density = np.clip(inside * 1.5, 0, 0.8)
        brightness = 0.2 + 1.25 * level + 0.5 * np.exp(-1.6 * np.maximum(inside, 0))
        light += clear * density * brightness
        clear *= 1 - density
    heaps = light / np.maximum(1 - clear, 1e-3) * 0.8 + 0.2 * sunward + 0.6 * (clear > 0.999)
    stratus = 0.5 - 0.17 * field + 0.07 * sunward
    return Texture.of(1 - clear, heaps + (stratus - heaps) * overcast)
