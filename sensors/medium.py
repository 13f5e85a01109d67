"""The air that sensors see through, and the light that falls on things."""

from dataclasses import dataclass, replace
from math import inf, log

from sensors.arrays import Triple

LUMINANCE = (0.2126, 0.7152, 0.0722)  # Rec. 709
_NEPERS_PER_M_PER_DB_PER_KM = log(10) / 10 / 1000


@dataclass(frozen=True)
class Medium:
    """Extinctions are one-way, for power, per metre."""

    visibility_m: float
    rain_mmph: float
    snow_mmph: float  # as melted water
    wind_mps: Triple
    air_k: float
    humidity: float
    wetness: float

    def cleared(self) -> "Medium":
        return replace(self, visibility_m=inf, rain_mmph=0.0, snow_mmph=0.0, humidity=0.0, wetness=0.0)

    @property
    def visible_extinction(self) -> float:
        """Koschmieder: at the visibility, 2 % of a black target's contrast is left."""
        return -log(0.02) / self.visibility_m

    @property
    def lidar_extinction(self) -> float:
        """Kim, McArthur and Korevaar (2001): haze spares 905 nm a little, and fog does not."""
        km = self.visibility_m / 1000
        exponent = 1.6 if km > 50 else 1.3 if km > 6 else 0.16 * km + 0.34 if km > 1 else max(km - 0.5, 0)
        return self.visible_extinction * (905 / 550) ** -exponent

    @property
    def thermal_extinction(self) -> float:
        """Water vapour, and particles: raindrops and flakes block 10 um as they do light, droplets less."""
        particles = 0.9 if self.rain_mmph or self.snow_mmph else 0.4
        return 2e-4 * self.humidity + particles * self.visible_extinction

    @property
    def radar_extinction(self) -> float:
        """At 77 GHz: rain by the power law of ITU-R P.838, fog by its water content as in P.840."""
        falling = self.rain_mmph + 0.3 * self.snow_mmph
        water_g_m3 = 0.0 if falling else (24 / self.visibility_m) ** 1.54
        return (1.13 * falling**0.72 + 3.15 * water_g_m3) * _NEPERS_PER_M_PER_DB_PER_KM


@dataclass
class Lighting:
    """What lights and warms a clip. Colours are linear RGB."""

    to_sun: Triple
    sun_lux: Triple  # square to the beam
    sky_lux: Triple  # on a surface that faces up
    ground_lux: Triple  # on a surface that faces down
    airlight: Triple  # cd/m2 of the air itself, over an endless path
    air_k: float
    sunshine: float  # share of a full sun's heat that arrives
    clear_sky: float  # share of the sky that is open to space
    night: float  # 0 by day, 1 after dusk
    lamps: float  # the same, but 0 where the town's lights are out
    dryness: float  # wet things stay near the air's temperature
