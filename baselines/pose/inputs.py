"""How each kind of sensor is shown to a network: as channels of uint8."""

from typing import Any

import numpy as np

from sensors.arrays import Array

CHANNELS = {"rgb": 3, "ir": 1, "dvs": 2, "lidar": 2, "radar": 4}
BEAMS = ("lidar", "radar")
_EVENT_WINDOW_NS = 1e9 / 30  # older events show where a drone was, not where it is
_FULL_SPEED_MPS = 6


def picture_of(reading: Any) -> Array:
    if reading.settings.kind == "dvs":
        events = reading.events[np.searchsorted(reading.events["t_ns"], reading.time_ns - _EVENT_WINDOW_NS) :]
        height, width = reading.grid.height, reading.grid.width
        cells = (events["y"].astype(int) * width + events["x"]) * 2 + (events["polarity"] < 0)
        counts = np.bincount(cells, minlength=height * width * 2).reshape(height, width, 2)
        return (255 * (1 - 0.6 ** np.arange(16))).astype(np.uint8).take(counts, mode="clip")
    return eight_bit(np.atleast_3d(reading.image))


def eight_bit(picture: Array) -> Array:
    """Deeper pictures, such as radiometric ones, are stretched as a camera's automatic gain would."""
    if picture.dtype == np.uint8:
        return picture
    low, high = np.percentile(picture[::2, ::2], (0.5, 99.99))
    return ((picture - low) * (255 / max(high - low, 1e-9))).clip(0, 255).astype(np.uint8)


def beam_channels(reading: Any, chosen: Array, px_per_m: Array) -> list[Array]:
    """For the chosen returns: that there is one, its nearness, and for a radar how fast it approaches or recedes.

    Nearness is in pixels to the metre, as a drone's size in the picture is, so it means the same through any lens.
    """
    channels = [np.full(len(chosen), 255), 45 * np.log1p(px_per_m)]
    if reading.settings.kind == "radar":
        speed = 255 * np.tanh(reading.radial_velocity_mps[chosen] / _FULL_SPEED_MPS)
        channels += [-speed, speed]
    return [channel.clip(0, 255).round().astype(np.uint8) for channel in channels]
