"""What the cross-correlations between microphones say: the drone's direction, and from the ground's echo its range.

The echo comes from the drone's mirror image, which is as far to the side as the drone but farther away. So it crosses
a level array more steeply: its delays between microphones are those of the direct sound times `range / echo's range`.
Its lag gives the difference of the two ranges, and the two together give the range, whatever the array's height.
"""

from typing import NamedTuple

import numpy as np
from scipy import fft, signal
from scipy.ndimage import uniform_filter1d

from sensors.arrays import Array
from sensors.audio.settings import AudioSettings

RANGES_M = np.geomspace(1, 100, 160)
_GROUPS = 10
EVIDENCE = 8 + 2 * _GROUPS  # numbers, beside the directions and the likelihoods

_SPEED_MPS = 340.0
_WINDOW_S, _HOP_S = 0.064, 0.0225
_LOWEST_HZ, _HIGHEST_HZ, _BAND_BINS, _SMOOTHED_BANDS = 350, 19_000, 24, 5
_LAGS = 3072  # in one window
_RATIOS = np.array([0.45, 0.65, 0.78, 0.87])  # of the range to the echo's, in the search for the echo
_EXTRA_M = (0.4, 6.0)  # the echo's extra way, and how fast it may change
_DRIFTS_MPS = np.linspace(-1.5, 1.5, 31)


def _sky(count: int) -> Array:
    """Directions above the array, whose level parts fill the unit disc evenly."""
    level, turn = np.sqrt((np.arange(count) + 0.5) / count), np.arange(count) * np.pi * (3 - 5**0.5)
    return np.column_stack([level * np.cos(turn), level * np.sin(turn), np.sqrt(1 - level**2)])


def _turns(ways_m: Array, wavenumbers: Array) -> Array:
    angle = ways_m[..., None].astype(np.float32) * wavenumbers
    return np.cos(angle) + 1j * np.sin(angle)


def _rise(level: Array) -> Array:
    return np.sqrt(1 - np.vecdot(level, level).clip(max=1))


def _in_bands(spectra: Array) -> Array:
    """From (microphones, frames, bins) to (bands, microphones, all of a band's frames and bins)."""
    bands = spectra.reshape(*spectra.shape[:2], -1, _BAND_BINS).transpose(2, 0, 1, 3)
    return bands.reshape(*bands.shape[:2], -1)


def _coarse(by_band: Array) -> Array:
    """Means over a few groups of bands, which widen toward the top."""
    edges = 1 + np.linspace(0, 1, _GROUPS + 1) ** 1.6 * (len(by_band) - 1)
    return np.diff(np.interp(edges, np.arange(len(by_band) + 1), np.r_[0, by_band.cumsum(dtype=float)])) / np.diff(
        edges
    )


class _Echo(NamedTuple):
    extra_m: float  # its way, less that of the direct sound
    drift_mps: float
    height: float  # of its peak, over the noise
    strengths: Array  # by band, beside the direct sound
    likelihoods: Array  # the logarithm, for each of `RANGES_M`


class Correlator:
    """Spectra are (microphones, frames, bins)."""

    def __init__(self, array: AudioSettings, samples: int) -> None:
        rate_hz, self.facings = array.sample_rate_hz, array.facings
        self.places_m = array.microphones_m - array.microphones_m.mean(axis=0)
        self.length, self.hop = round(_WINDOW_S * rate_hz), round(_HOP_S * rate_hz)
        self.window = signal.get_window(("tukey", 0.5), self.length).astype(np.float32)
        hertz = np.arange(int(min(_HIGHEST_HZ, 0.42 * rate_hz) * _WINDOW_S) // _BAND_BINS * _BAND_BINS) / _WINDOW_S
        self.heard, self.lag_m = hertz > _LOWEST_HZ, _SPEED_MPS * self.length / rate_hz / _LAGS
        self.wavenumbers = (2 * np.pi * np.arange(len(hertz)) / (_LAGS * self.lag_m)).astype(np.float32)
        starts = np.arange(0, samples - self.length + 1, self.hop)
        self.times_s = (starts - starts.mean()) / rate_hz
        self.pairs, self.sky = np.triu_indices(len(self.places_m), 1), _sky(6000)
        # How much earlier each microphone hears each frame, for each unit of a direction and of its change.
        still_m = np.repeat(self.places_m[:, None], len(starts), axis=1)
        self.leads_m = np.dstack([still_m, still_m * self.times_s[:, None]])
        self.slopes_m = self.leads_m[self.pairs[0]] - self.leads_m[self.pairs[1]]
        self.sky_lags = np.rint(-2 * self.slopes_m[:, 0, :3] @ self.sky.T / self.lag_m).astype(int)

    def __call__(self, sound: Array) -> dict[str, Array]:
        frames = np.lib.stride_tricks.sliding_window_view(sound, self.length, -1)[:, :: self.hop]
        spectra = fft.rfft(frames * self.window)[..., : len(self.heard)] * self.heard
        motion, coherence = self._direction(spectra / (np.abs(spectra) + 1e-12))
        direction = np.r_[motion[:2], _rise(motion[:2])]

        # Whiten, but keep the echo's ripple: only tones are cut down. Then line the direct sound up.
        power = (np.abs(spectra) ** 2).mean(axis=0)
        smooth = uniform_filter1d(power.mean(axis=0), _BAND_BINS + 1).clip(0) + 1e-20
        lined_up = spectra / np.sqrt(np.maximum(power / 3, smooth)) * _turns(-self.leads_m @ motion, self.wavenumbers)
        cells = _in_bands(lined_up)
        covariance = cells @ cells.conj().mT / cells.shape[-1]
        echo = self._echo(cells, covariance, direction)

        # What the microphones have in common is the drone alone, free of their own noise and their directivity.
        shares = np.prod(self._gains(direction)[np.array(self.pairs)], axis=0)
        common = covariance[:, *self.pairs].real @ shares / (shares @ shares + 1e-6)
        levels = np.log10(_coarse(common.clip(0.01) * _in_bands(smooth[None, None]).mean(axis=(1, 2))) + 1e-12) + 4
        level = np.hypot(*direction[:2])
        evidence = [level, np.log(level + 0.01) / 2, 2 * coherence, np.log(coherence) + 1.5, echo.extra_m / 2 - 2]
        evidence += [echo.drift_mps, np.log(echo.height / 6), np.log1p(echo.likelihoods.max()) / 2 - 2]
        return {
            "directions": np.array([direction, 5 * motion[3:]], np.float32).clip(-3, 3),
            "evidence": np.r_[evidence, levels, 5 * _coarse(echo.strengths) - 1].astype(np.float32).clip(-6, 6),
            "likelihoods": (echo.likelihoods - echo.likelihoods.max()).astype(np.float32),
        }

    def _gains(self, toward: Array) -> Array:
        return (1 - np.linalg.norm(self.facings, axis=1) + toward @ self.facings.T).astype(np.float32)

    def _direction(self, phases: Array) -> tuple[Array, float]:
        """The direction, and its change in a second, at which the pairs' correlations sum highest (SRP-PHAT)."""
        cross = phases[self.pairs[0]] * phases[self.pairs[1]].conj()
        power = np.take_along_axis(fft.irfft(cross.sum(axis=1), 2 * _LAGS), self.sky_lags, axis=1).sum(axis=0)
        motion, slopes_m = np.r_[self.sky[power.argmax()], 0, 0, 0], self.slopes_m.reshape(-1, 6)
        for _ in range(3):  # Newton's method, with each frequency weighted by its coherence
            left = cross * _turns(-self.slopes_m @ motion, self.wavenumbers)
            coherence = uniform_filter1d(left.real.mean(axis=(0, 1)), _SMOOTHED_BANDS * _BAND_BINS).clip(0.01, 0.9)
            weights = coherence / (1 - coherence**2) * self.wavenumbers
            curvature = (weights * coherence) @ self.wavenumbers * slopes_m.T @ slopes_m + 10 * np.eye(6)
            motion += np.linalg.solve(curvature, (left.imag @ weights).ravel() @ slopes_m)
        return motion, float(coherence.mean())

    def _echo(self, cells: Array, covariance: Array, direction: Array) -> _Echo:
        inverse = np.linalg.inv(covariance + 1e-3 * np.eye(len(self.places_m), dtype=np.float32))
        centres = self.wavenumbers.reshape(len(cells), -1).mean(axis=1)

        def beams(toward: Array) -> Array:
            """(bands, directions, microphones): each passes one direction and shuts out the rest, as far as it can."""
            ways = self._gains(toward)[..., None] * _turns((direction - toward) @ self.places_m.T, centres)
            ways = ways.transpose(2, 0, 1)
            weights = ways @ inverse
            return weights / np.sqrt(np.vecdot(ways, weights).real.clip(1e-9))[..., None]

        def mirrored(ratios: Array) -> Array:
            level = ratios[:, None] * direction[:2]
            return np.column_stack([level, -_rise(level)])

        cross = cells * (beams(direction[None]) @ cells).conj()
        extra_m, drift_mps, height = self._peak(beams(mirrored(_RATIOS)) @ cross)
        back = _in_bands(_turns(extra_m + drift_mps * self.times_s, self.wavenumbers)[None])
        echo = cross @ back.mT
        found = (beams(mirrored(RANGES_M / (RANGES_M + extra_m))) @ echo)[..., 0] / cells.shape[-1] ** 0.5
        # Noise alone gives a power of about 1, and bands with no more than that count for little.
        weights = 1 - 1.5 / uniform_filter1d(np.abs(found) ** 2, _SMOOTHED_BANDS, axis=0).max(axis=1).clip(1.53)
        likelihoods = weights @ np.abs(uniform_filter1d(found, _SMOOTHED_BANDS, axis=0)) ** 2
        strengths = np.abs(echo.sum(axis=(1, 2))) / (np.abs(cross.sum(axis=(1, 2))) + 1e-6)
        return _Echo(extra_m, drift_mps, height, strengths, likelihoods)

    def _peak(self, cross: Array) -> tuple[float, float, float]:
        """Of beams' cross-spectra in bands, the lag and drift along which the frames' correlations sum highest."""
        frames = len(self.times_s)
        cross = cross.reshape(*cross.shape[:2], frames, -1).transpose(1, 2, 0, 3).reshape(cross.shape[1], frames, -1)
        correlations = fft.irfft(cross / np.sqrt(np.abs(cross) + 1e-9), _LAGS)  # the root subdues tones
        first, count = round(_EXTRA_M[0] / self.lag_m), round(np.ptp(_EXTRA_M) / self.lag_m)
        shifts = first + np.rint(_DRIFTS_MPS[:, None] * self.times_s / self.lag_m).astype(int)
        sums = np.lib.stride_tricks.sliding_window_view(correlations, count, -1)[:, range(frames), shifts].sum(axis=2)
        _, drift, lag = np.unravel_index(sums.argmax(), sums.shape)
        height = 1 + sums.max() / (sums.std() + 1e-12)
        return float((first + lag) * self.lag_m), float(_DRIFTS_MPS[drift]), float(height)
