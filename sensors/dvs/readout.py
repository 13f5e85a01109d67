"""The event camera's read-out: one stream on a microsecond clock."""

import numpy as np

from sensors.arrays import Array
from sensors.dvs.pixel import Events
from sensors.dvs.reading import EVENT
from sensors.view import View

# An event is sorted as one integer: two fields in either order, then its polarity.
_TIME_BITS, _PIXEL_BITS = 32, 24


def _swapped(keys: Array, low_bits: int, high_bits: int) -> Array:
    return (keys & (2 << low_bits) - 2) << high_bits | (keys >> low_bits + 1) << 1 | keys & 1


class Readout:
    def __init__(self, width: int, refractory_s: float) -> None:
        self.width, self.refractory_us = width, round(refractory_s * 1e6)
        # Events that belong to the next tick, and those just before it that still blind their pixels.
        self.carried = np.zeros(0, np.int64)

    def read(self, sources: list[Events], view: View) -> Array:
        """The tick's events in order of time, without those that follow another of their pixel too soon."""
        first_us, last_us = view.since_ns // 1000 + 1, view.time_ns // 1000
        by_pixel = [_swapped(self.carried, _PIXEL_BITS, _TIME_BITS)]
        for pixel, time_s, on in sources:
            time_us = first_us + (time_s * 1e6).astype(np.int64)
            by_pixel.append((pixel.astype(np.int64) << _TIME_BITS | time_us) << 1 | on)
        keys = np.sort(np.concatenate(by_pixel))
        keys = keys[np.diff(keys >> 1, prepend=-(1 << _TIME_BITS)) >= self.refractory_us]
        keys = np.sort(_swapped(keys, _TIME_BITS, _PIXEL_BITS))

        bounds_us = np.array([first_us, last_us + 1, last_us + 1 - self.refractory_us])
        start, stop, carry = np.searchsorted(keys, bounds_us << _PIXEL_BITS + 1)
        keys, self.carried = keys[start:stop], keys[carry:]
        low = keys.astype(np.uint32)
        events = np.empty(len(keys), EVENT)
        events["y"], events["x"] = np.divmod(low >> 1 & (1 << _PIXEL_BITS) - 1, self.width)
        events["t_ns"], events["polarity"] = (keys >> _PIXEL_BITS + 1) * 1000, 2 * (low & 1).astype(np.int8) - 1
        return events
