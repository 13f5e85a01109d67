"""Weathers: each is a set of ranges, from which every clip draws its conditions."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from pydantic import Field, model_validator

from scenarios.fields import Span, known_name, within
from sensors.settings import AnyCase, Settings, canonical

_DAY = {"sun_elevation_deg": (12, 60)}
_NIGHT = {"sun_elevation_deg": (-40, -12)}
_CLEAR = {
    "cloud_cover": (0.05, 0.6), "visibility_m": (15_000, 50_000), "rain_mmph": 0, "snow_mmph": 0, "wetness": 0,
    "snow_cover": 0, "wind_mps": (1, 6), "air_temperature_c": (8, 28), "humidity": (0.3, 0.7),
}  # fmt: skip
_RAIN = _CLEAR | {
    "cloud_cover": (0.9, 1), "visibility_m": (900, 4000), "rain_mmph": (4, 25), "wetness": (0.7, 1),
    "wind_mps": (2, 8), "air_temperature_c": (5, 18), "humidity": (0.9, 1),
}  # fmt: skip
_FOG = _CLEAR | {
    "cloud_cover": 1, "visibility_m": (100, 350), "wetness": (0.1, 0.4), "wind_mps": (0.3, 2),
    "air_temperature_c": (1, 12), "humidity": 1,
}  # fmt: skip
_SNOW = _CLEAR | {
    "cloud_cover": (0.9, 1), "visibility_m": (400, 1500), "snow_mmph": (0.8, 3), "snow_cover": (0.7, 1),
    "wetness": (0.1, 0.3), "wind_mps": (1, 4), "air_temperature_c": (-10, -1), "humidity": (0.8, 0.95),
}  # fmt: skip

PAPER_WEATHERS: dict[str, dict[str, Any]] = {
    "clear_day": {**_CLEAR, **_DAY, "weight": 1.0},
    "clear_night": {**_CLEAR, **_NIGHT, "weight": 1.5, "air_temperature_c": (3, 18)},
    "rain_day": {**_RAIN, **_DAY, "weight": 1.4},
    "rain_night": {**_RAIN, **_NIGHT, "weight": 2.1},
    "fog_day": {**_FOG, **_DAY, "weight": 2.5},
    "fog_night": {**_FOG, **_NIGHT, "weight": 3.75},
    "snow_day": {**_SNOW, "sun_elevation_deg": (10, 30), "weight": 1.8},
    "snow_night": {**_SNOW, **_NIGHT, "weight": 2.7},
}
WEATHERS = PAPER_WEATHERS | {"dark_night": PAPER_WEATHERS["clear_night"] | {"lamps": False, "weight": 2.5}}


@dataclass(frozen=True)
class Conditions:
    """One draw from a weather. Azimuths run anticlockwise from east."""

    sun_elevation_deg: float
    cloud_cover: float
    visibility_m: float
    rain_mmph: float
    snow_mmph: float
    wetness: float
    snow_cover: float
    wind_mps: float
    air_temperature_c: float
    humidity: float
    sun_azimuth_deg: float
    wind_azimuth_deg: float  # where it blows to
    lamps: bool = True

    @property
    def wind_velocity_mps(self) -> tuple[float, float, float]:
        azimuth = np.radians(self.wind_azimuth_deg)
        return self.wind_mps * float(np.cos(azimuth)), self.wind_mps * float(np.sin(azimuth)), 0.0

    @property
    def night(self) -> bool:
        return self.sun_elevation_deg < 0


class Weather(Settings):
    name: Annotated[str, AnyCase, Field(pattern=r"^[a-z][a-z0-9_]{0,39}$")]
    extends: str
    weight: float = Field(gt=0, le=100)
    sun_elevation_deg: Annotated[Span, within(-90, 90)]
    cloud_cover: Annotated[Span, within(0, 1)]
    visibility_m: Annotated[Span, within(10, 200_000)]
    rain_mmph: Annotated[Span, within(0, 150)]
    snow_mmph: Annotated[Span, within(0, 10)]
    wetness: Annotated[Span, within(0, 1)]
    snow_cover: Annotated[Span, within(0, 1)]
    wind_mps: Annotated[Span, within(0, 20)]
    air_temperature_c: Annotated[Span, within(-40, 50)]
    humidity: Annotated[Span, within(0, 1)]
    lamps: bool = True  # the town's, at night

    @model_validator(mode="before")
    @classmethod
    def _inherit(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            given = {"name": known_name(given, WEATHERS, "weather")}
        name = canonical(given.get("name"))
        own = name if isinstance(name, str) and name in WEATHERS else "clear_day"
        base = known_name(given.get("extends", own), WEATHERS, "weather")
        return WEATHERS[base] | given | {"extends": base}

    def sample(self, rng: np.random.Generator) -> Conditions:
        drawn = {name: float(rng.uniform(*span)) for name, span in self if isinstance(span, tuple)}
        sun_deg, wind_deg = rng.uniform(0, 360), rng.uniform(0, 360)
        return Conditions(**drawn, sun_azimuth_deg=sun_deg, wind_azimuth_deg=wind_deg, lamps=self.lamps)
