"""The weather controller: from one clip's conditions to its air and its light."""

import numpy as np

from scenarios.weathers import Conditions
from sensors.arrays import Array, Triple
from sensors.ir.heat import FREEZING_K
from sensors.medium import LUMINANCE, Lighting, Medium

_SUN_ABOVE_AIR_LUX = 128_000
_OPTICAL_DEPTH = np.array([0.15, 0.2, 0.3])  # of a clear atmosphere, straight up
_STREET_LUX = 2.5  # lamplight, averaged over a town


def _tint(*rgb: float) -> Array:
    return np.array(rgb) / np.dot(rgb, LUMINANCE)


def _triple(values: Array) -> Triple:
    return float(values[0]), float(values[1]), float(values[2])


class WeatherController:
    """Stages take their settings from here, and sensors their medium, so that the two agree."""

    def __init__(self, conditions: Conditions, ideal: bool = False) -> None:
        self.conditions = c = conditions
        air_k = FREEZING_K + c.air_temperature_c
        medium = Medium(c.visibility_m, c.rain_mmph, c.snow_mmph, c.wind_velocity_mps, air_k, c.humidity, c.wetness)
        self.medium = medium.cleared() if ideal else medium
        # How much of the sun the clouds and the fog take away.
        self.overcast = max(
            np.interp(c.cloud_cover, (0.55, 0.92), (0, 1)), np.interp(c.visibility_m, (500, 3000), (1, 0))
        )
        self._sine = float(np.sin(np.radians(max(c.sun_elevation_deg, 0))))
        self._twilight = 10 ** (0.42 * min(c.sun_elevation_deg, 0))  # a hundredfold fall in five degrees
        self.lighting = self._lighting()

    @property
    def skyglow_lux(self) -> Array:
        """The town's own light, sent back by the air and, far more, by cloud."""
        returned = 0.7 * self.conditions.cloud_cover**2 * (1 + self.conditions.snow_cover) * self.conditions.lamps
        return 0.1 * _tint(0.62, 0.8, 1.35) + returned * _tint(1.2, 0.96, 0.85)

    @property
    def clear_sky_lux(self) -> float:
        """Daylight from a cloudless sky, by the IES daylight model."""
        return (800 + 15_500 * self._sine**0.5) * self._twilight

    @property
    def sun_above_clouds_lux(self) -> Array:
        """With the air mass of Kasten and Young (1989)."""
        elevation = self.conditions.sun_elevation_deg
        if elevation <= 0:
            return np.zeros(3)
        air_mass = 1 / (self._sine + 0.50572 * (elevation + 6.07995) ** -1.6364)
        return _SUN_ABOVE_AIR_LUX * np.exp(-_OPTICAL_DEPTH * air_mass)

    def _lighting(self) -> Lighting:
        c = self.conditions
        elevation, azimuth = np.radians([c.sun_elevation_deg, c.sun_azimuth_deg])
        to_sun = np.array([np.cos(elevation) * np.cos(azimuth), np.cos(elevation) * np.sin(azimuth), np.sin(elevation)])
        sun = self.sun_above_clouds_lux * (1 - self.overcast)
        blue = self.clear_sky_lux * (_tint(0.72, 0.98, 1.5) * (1 - c.cloud_cover) + 1.5 * c.cloud_cover)
        grey = (300 + 21_000 * self._sine) * self._twilight * _tint(0.94, 1, 1.1) / (1 + c.rain_mmph / 12)
        sky = blue + (grey - blue) * self.overcast + self.skyglow_lux
        night = float(np.interp(c.sun_elevation_deg, (-4, 0), (1, 0)))
        albedo = 0.15 * _tint(1.05, 1, 0.8) * (1 - c.snow_cover) + 0.7 * c.snow_cover
        ground = albedo * (sky + sun * self._sine + night * c.lamps * _STREET_LUX * _tint(1.2, 0.97, 0.7))
        horizon = _tint(0.8, 0.99, 1.25) * 1.45 * (1 - self.overcast) + 0.85 * self.overcast
        airlight = horizon * (sky * self.overcast + np.dot(sky, LUMINANCE) * (1 - self.overcast)) / np.pi
        return Lighting(
            to_sun=_triple(to_sun),
            sun_lux=_triple(sun),
            sky_lux=_triple(sky),
            ground_lux=_triple(ground),
            airlight=_triple(airlight),
            air_k=self.medium.air_k,
            sunshine=float(np.dot(sun, LUMINANCE)) / 100_000,
            clear_sky=float((1 - 0.8 * c.cloud_cover) * (1 - 0.7 * self.overcast)),
            night=night,
            lamps=night * c.lamps,
            dryness=1 - 0.6 * c.wetness,
        )
