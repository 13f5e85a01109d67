"""Signals that can be asked for from any sample on, so that pieces made apart join exactly.

Slow quantities are known at knots, every `KNOT` samples, and are straight between them. Filters work on frames:
frame i is centred on sample `i * HOP`, and overlaps each neighbour by half.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import fft, signal

from sensors.arrays import Array

KNOT = 256
HOP = 2 * KNOT
RAMP = np.arange(KNOT, dtype=np.float32) / KNOT
_AUDIBLE_HZ = np.geomspace(20, 20_000, 200)


class Band(NamedTuple):
    """The spectrum of a noise: it rises to `low_hz`, and beyond `high_hz` its power falls as f to the `-fall`."""

    low_hz: float
    high_hz: float
    fall: float

    def colour(self, sample_rate_hz: int) -> Array:
        """The filter that turns white noise of unit variance into 1 Pa of this noise."""
        density = self._power(bins_hz(sample_rate_hz)) / np.trapezoid(self._power(_AUDIBLE_HZ), _AUDIBLE_HZ)
        return np.sqrt(density * sample_rate_hz / 2).astype(np.float32)

    def _power(self, frequency_hz: Array) -> Array:
        return 1 / (1 + (self.low_hz / frequency_hz) ** 2) / (1 + (frequency_hz / self.high_hz) ** self.fall)


def bins_hz(sample_rate_hz: int) -> Array:
    """The frequencies of a frame's spectrum, with the first just above 0."""
    return np.maximum(fft.rfftfreq(2 * HOP, 1 / sample_rate_hz), 1).astype(np.float32)


@cache
def _window(length: int) -> Array:
    return np.sin(np.pi * np.arange(length) / length).astype(np.float32)


def analyse(samples: Array) -> Array:
    """The spectra (..., frames, bins) of a whole number of hops; there is one frame fewer than hops."""
    return fft.rfft(np.lib.stride_tricks.sliding_window_view(samples, 2 * HOP, -1)[..., ::HOP, :] * _window(2 * HOP))


def synthesise(spectra: Array, oversampling: int = 1) -> Array:
    """The samples from the middle of the first frame to the middle of the last."""
    hop = oversampling * HOP
    pieces = fft.irfft(spectra, 2 * hop)
    pieces *= oversampling * _window(2 * hop)
    return (pieces[..., :-1, hop:] + pieces[..., 1:, :hop]).reshape(*spectra.shape[:-2], -1)


def uniform(seed: int, first_knot: int, knots: int, channels: int = 1) -> Array:
    """(channels, samples) of one endless stream of numbers in [0, 1)."""
    bits = np.random.PCG64(seed).advance(first_knot * channels * KNOT // 2 % 2**128)  # a step gives two
    drawn = np.random.Generator(bits).random((knots, channels, KNOT), np.float32)
    return drawn.transpose(1, 0, 2).reshape(channels, -1)


def white(seed: int, first_knot: int, knots: int, channels: int = 1) -> Array:
    """Noise of unit variance. It is uniform, which is quick to draw, and any filter makes it Gaussian."""
    return (uniform(seed, first_knot, knots, channels) - 0.5) * 12**0.5


def wander(rng: np.random.Generator, shape: tuple[int, ...], knots_per_change: float) -> Array:
    """Smooth random curves of unit variance along the last axis."""
    kept, lead = np.exp(-1 / knots_per_change), int(4 * knots_per_change)
    steps = rng.standard_normal((*shape[:-1], shape[-1] + lead))
    scale = ((1 - kept**2) ** 3 / (1 + kept**2)) ** 0.5
    return signal.lfilter([scale], [1, -2 * kept, kept**2], steps)[..., lead:]


def mix(pieces: Array, gains: Array) -> Array:
    """Sum (knots, parts, KNOT) over its parts, whose gains (knots + 1, parts) change smoothly."""
    weights = np.stack([gains[:-1], gains[1:] - gains[:-1]], axis=1, dtype=np.float32)
    ends = weights @ pieces if pieces.shape[1] > 1 else weights * pieces  # the same, and quicker
    return (ends[:, 0] + RAMP * ends[:, 1]).ravel()
