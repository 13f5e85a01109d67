"""A source of sound: a point that moves, with a voice of tones and hiss."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import fft
from scipy.interpolate import CubicHermiteSpline, PPoly

from sensors.arrays import Array
from sensors.audio import signals
from sensors.audio.signals import KNOT, Band

_WAVE_BITS = 14
_WAVE = 1 << _WAVE_BITS
_HIGHEST = 0.46  # of the sample rate
_FAR_OFF_S = 1e3


class Clock(NamedTuple):
    """A run of knots."""

    sample_rate_hz: int
    first: int
    knots: int

    @classmethod
    def over(cls, start_s: float, stop_s: float, sample_rate_hz: int) -> "Clock":
        first = int(start_s * sample_rate_hz // KNOT)
        return cls(sample_rate_hz, first, int(stop_s * sample_rate_hz // KNOT) + 2 - first)

    @property
    def rate_hz(self) -> float:
        return self.sample_rate_hz / KNOT

    @property
    def times_s(self) -> Array:
        return (self.first + np.arange(self.knots)) / self.rate_hz

    def wander(self, rng: np.random.Generator, curves: int, change_s: float) -> Array:
        return signals.wander(rng, (curves, self.knots), change_s * self.rate_hz)


class Tone(NamedTuple):
    """A periodic sound. Arrays over time have a value for each knot."""

    harmonics: Array  # complex, from the first on; only their proportions count
    pitch_hz: Array
    pressure_pa: Array  # RMS at 1 m


@dataclass
class Voice:
    """Silent outside its clock."""

    clock: Clock
    tones: list[Tone]
    hiss_pa: Array
    hiss_band: Band
    seed: int
    chop: Array | None = None  # harmonics of the first tone, by which the hiss swells and fades

    def __post_init__(self) -> None:
        rate_hz = self.clock.sample_rate_hz
        self.colour = self.hiss_band.colour(rate_hz)
        self._waves = np.concatenate([_wave(tone, rate_hz) for tone in self.tones])
        # Phases are 32-bit fractions of a period, which wrap by themselves.
        self._steps = (np.array([tone.pitch_hz for tone in self.tones]).T / rate_hz % 1 * 2**32).astype(np.uint32)
        self._phases = np.cumsum(self._steps * KNOT, axis=0, dtype=np.uint32) - self._steps * KNOT
        self._gains = np.array([self.hiss_pa, *(tone.pressure_pa for tone in self.tones)], np.float32).T
        self._gains[[0, -1]] = 0

    @cached_property
    def _swell(self) -> Array:
        swell = np.maximum(1 + fft.irfft(np.r_[0, self.chop], _WAVE) * _WAVE / 2, 0)
        return (swell / np.mean(swell**2) ** 0.5).astype(np.float32)

    def sounds_in(self, first_knot: int, knots: int) -> bool:
        start = first_knot - self.clock.first
        return bool(self._gains[max(start, 0) : max(start + knots + 1, 0)].any())

    def emit(self, first_knot: int, knots: int) -> tuple[Array, Array]:
        """The tones, and the hiss before it is coloured, in pascals at 1 m."""
        at = (first_knot - self.clock.first + np.arange(knots + 1)).clip(0, self.clock.knots - 1)
        places = self._steps[at[:-1], :, None] * np.arange(KNOT, dtype=np.uint32)
        places += self._phases[at[:-1], :, None]
        places >>= 32 - _WAVE_BITS
        places += _WAVE * np.arange(len(self.tones), dtype=np.uint32)[:, None]
        hiss = signals.white(self.seed, first_knot, knots).reshape(knots, 1, KNOT)
        if self.chop is not None:
            hiss *= self._swell.take(places[:, :1])
        gains = self._gains[at]
        return signals.mix(self._waves.take(places), gains[:, 1:]), signals.mix(hiss, gains[:, :1])


def _wave(tone: Tone, sample_rate_hz: int) -> Array:
    """One period, of unit RMS before it loses the harmonics that the sample rate cannot hold."""
    harmonics = tone.harmonics / np.linalg.norm(tone.harmonics)
    held = harmonics[: int(_HIGHEST * sample_rate_hz / tone.pitch_hz.max())]
    return (fft.irfft(np.r_[0, held], _WAVE) * _WAVE / 2**0.5).astype(np.float32)


def scattered(amplitudes: Array, spread_db: float, rng: np.random.Generator) -> Array:
    """Harmonics of about these amplitudes, with random phases."""
    count = len(amplitudes)
    return amplitudes * 10 ** (rng.normal(0, spread_db / 20, count)) * np.exp(2j * np.pi * rng.random(count))


class Source(NamedTuple):
    voice: Voice
    position_m: PPoly
    axis: Callable[[Array], Array] | None = None  # of its rotors; without one it sounds the same all round
    track_id: int = 0


def course(times_s: Array, position_m: Array, velocity_mps: Array) -> PPoly:
    """A smooth path, which goes straight on beyond both ends: what is heard at first was sent before the clip."""
    ends = position_m[[0, -1]] + [[-_FAR_OFF_S], [_FAR_OFF_S]] * velocity_mps[[0, -1]]
    return CubicHermiteSpline(
        np.r_[times_s[0] - _FAR_OFF_S, times_s, times_s[-1] + _FAR_OFF_S],
        np.vstack([ends[0], position_m, ends[1]]),
        np.vstack([velocity_mps[0], velocity_mps, velocity_mps[-1]]),
    )
