"""What the air, the ground and a barrier do to sound."""

import numpy as np

from sensors.arrays import Array

_ROOM_K = 293.15
_MOST_SCREENED = 100.0  # 20 dB; sound also finds its way round the sides

# Flow resistivity in Pa s/m2, and the standard deviation of the surface's height in metres.
GROUNDS = {"asphalt": (3e7, 0.002), "soil": (2e6, 0.006), "grass": (2e5, 0.008), "snow": (2e4, 0.008)}


def sound_speed_mps(air_k: float) -> float:
    return 343.2 * (air_k / _ROOM_K) ** 0.5


def absorption_db_per_m(frequency_hz: Array, air_k: float, humidity: float) -> Array:
    """ISO 9613-1, at sea level."""
    warmth, squared = air_k / _ROOM_K, frequency_hz**2
    vapour_percent = 100 * humidity * 10 ** (4.6151 - 6.8346 * (273.16 / air_k) ** 1.261)
    oxygen_hz = 24 + 4.04e4 * vapour_percent * (0.02 + vapour_percent) / (0.391 + vapour_percent)
    nitrogen_hz = warmth**-0.5 * (9 + 280 * vapour_percent * np.exp(-4.17 * (warmth ** (-1 / 3) - 1)))
    oxygen = 0.01275 * np.exp(-2239.1 / air_k) / (oxygen_hz + squared / oxygen_hz)
    nitrogen = 0.1068 * np.exp(-3352 / air_k) / (nitrogen_hz + squared / nitrogen_hz)
    return 8.686 * squared * (1.84e-11 * warmth**0.5 + warmth**-2.5 * (oxygen + nitrogen))


def ground_reflection(frequency_hz: Array, grazing_sine: Array, ground: str, speed_mps: float) -> Array:
    """The complex factor for a plane wave on porous ground, less what its roughness scatters."""
    resistivity, roughness_m = GROUNDS[ground]
    impedance = 1 + (0.070 - 0.107j) * (frequency_hz / resistivity) ** -0.632  # Miki's fit, over that of air
    mirrored = np.exp(-2 * (2 * np.pi * frequency_hz / speed_mps * roughness_m * grazing_sine) ** 2)
    return mirrored * (impedance * grazing_sine - 1) / (impedance * grazing_sine + 1)


def behind_barrier(frequency_hz: Array, detour_m: Array, speed_mps: float) -> Array:
    """The share of pressure that bends over an edge (Maekawa). The detour is negative while the source is in sight."""
    fresnel_number = 2 / speed_mps * detour_m * frequency_hz
    return 1 / np.sqrt((3 + 20 * fresnel_number).clip(1, _MOST_SCREENED))
