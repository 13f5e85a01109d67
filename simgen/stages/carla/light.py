"""Measures CARLA's light. It has no stated unit and its sun no stated bearing, so both are read off pictures."""

from dataclasses import dataclass, replace

import numpy as np

from sensors import frames
from sensors.arrays import Array, Triple
from sensors.calibration import Pinhole, cell_rays
from sensors.medium import LUMINANCE, Lighting
from simgen.controllers.carla_weather import CLEAR_AIR
from simgen.controllers.weather import WeatherController
from simgen.stages.carla.server import Server
from simgen.stages.carla.sources import colour_camera, read_colour
from simgen.stages.carla.taps import SETTLING_TICKS, glance

_METER = Pinhole(64, 64, focal_px=20.0)  # 116 degrees
_METER_HEIGHT_M = 120.0
_SKY_WEIGHT = 0.25  # the sky is about four times as bright as the ground
_AIM, _LEEWAY_STOPS, _MOST_STOPS, _TRIES = 0.1, 1.0, 20.0, 4
_UP, _DOWN = frames.rotation(pitch_deg=90), frames.rotation(pitch_deg=-90)


@dataclass(frozen=True)
class Light:
    stops: float  # the exposure of every colour camera in the clip
    nits_per_unit: float
    snow_nits: Array  # of level snow in the open
    lighting: Lighting


def _triple(values: Array) -> Triple:
    return tuple(values.tolist())


def _level(sky: Array, ground: Array) -> float:
    return float((ground + _SKY_WEIGHT * sky) @ LUMINANCE)


def _expose(server: Server, ground_m: Array) -> tuple[float, Array, Array]:
    """The exposure that suits the view from high above a place, and the pixels of sky and ground at it."""
    poses, stops = [frames.pose(turn, ground_m + (0, 0, _METER_HEIGHT_M)) for turn in (_UP, _DOWN)], 0.0
    for tries_left in reversed(range(_TRIES)):
        camera = colour_camera(_METER, stops)
        sky, ground = map(read_colour, glance(server, [(camera, pose) for pose in poses], SETTLING_TICKS))
        short_stops = float(np.log2(_AIM / _level(_typical(sky), _typical(ground))))
        if abs(short_stops) < _LEEWAY_STOPS or not tries_left:
            break
        stops = float(np.clip(stops + short_stops, -_MOST_STOPS, _MOST_STOPS))
    return stops, sky, ground


def _typical(pixels: Array) -> Array:
    """The mean colour, less the sun and the lamps themselves."""
    return np.minimum(pixels, np.quantile(pixels, 0.97, axis=0)).mean(axis=0, dtype=float)


def measure_light(server: Server, weather: WeatherController, ground_m: Array) -> Light:
    """CARLA's pictures take the brightness of the clip's weather, and actors take CARLA's sky and ground light."""
    stops, *pictures = _expose(server, ground_m)
    sky, ground = map(_typical, pictures)
    conditions, planned = weather.conditions, weather.lighting
    bare, white = (WeatherController(replace(conditions, snow_cover=cover)).lighting for cover in (0.0, 1.0))
    lux_per_unit = _level(np.array(planned.sky_lux), np.array(bare.ground_lux)) / _level(sky, ground)
    sky_lux, white_lux = lux_per_unit * sky, np.array(white.ground_lux)
    ground_lux = lux_per_unit * ground * (1 - conditions.snow_cover) + white_lux * conditions.snow_cover
    # Fog glows with the light of the sky above it, though never less than the lamps make it.
    glow = max(sky_lux @ LUMINANCE / np.dot(planned.sky_lux, LUMINANCE), 0.5)
    lighting = replace(
        planned,
        sky_lux=_triple(sky_lux),
        ground_lux=_triple(ground_lux),
        airlight=_triple(glow * np.array(planned.airlight)),
    )
    return Light(stops, lux_per_unit / np.pi, white_lux / np.pi, lighting)


@dataclass(frozen=True)
class Compass:
    """Where a map puts the sun."""

    zero_deg: float  # our azimuth at its azimuth of 0
    turning: float  # +1 if the two run the same way

    @classmethod
    def of(cls, server: Server, ground_m: Array) -> "Compass":
        rays, bearings = cell_rays(_METER) @ (_UP @ frames.RIGHT_DOWN_FORWARD).T, []
        for azimuth_deg in (0.0, 90.0):
            server.set_weather(CLEAR_AIR | {"sun_azimuth_angle": azimuth_deg}, lamps_on=False)
            sky = _expose(server, ground_m)[1] @ LUMINANCE
            x, y, _ = rays[sky >= np.quantile(sky, 0.995)].mean(axis=0)
            bearings.append(np.arctan2(y, x))
        return cls(float(np.degrees(bearings[0])), 1.0 if np.sin(bearings[1] - bearings[0]) > 0 else -1.0)

    def carla_azimuth_deg(self, azimuth_deg: float) -> float:
        return (azimuth_deg - self.zero_deg) * self.turning
