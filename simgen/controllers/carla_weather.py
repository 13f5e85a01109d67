"""A clip's weather in CARLA's terms."""

from simgen.controllers.weather import WeatherController

# CARLA's fog and rain have no physical scale and would miss the actors, so the sensor models add both.
CLEAR_AIR = {
    "cloudiness": 0.0, "precipitation": 0.0, "precipitation_deposits": 0.0, "wind_intensity": 0.0,
    "sun_azimuth_angle": 0.0, "sun_altitude_angle": 50.0, "fog_density": 0.0, "fog_distance": 0.0, "fog_falloff": 0.1,
    "wetness": 0.0, "scattering_intensity": 1.0, "mie_scattering_scale": 0.03, "rayleigh_scattering_scale": 0.0331,
    "dust_storm": 0.0,
}  # fmt: skip
_STRONGEST_WIND_MPS = 15.0


def carla_weather(weather: WeatherController, sun_azimuth_deg: float) -> dict[str, float]:
    """All 14 fields. The azimuth is the map's own."""
    conditions, medium = weather.conditions, weather.medium
    return CLEAR_AIR | {
        "cloudiness": 100 * float(max(conditions.cloud_cover, weather.overcast)),
        "precipitation_deposits": 100 * medium.wetness * min(medium.rain_mmph / 20, 1),
        "wetness": 100 * medium.wetness,
        "wind_intensity": 100 * min(conditions.wind_mps / _STRONGEST_WIND_MPS, 1),
        "sun_azimuth_angle": sun_azimuth_deg % 360,
        "sun_altitude_angle": conditions.sun_elevation_deg,
    }
