"""Segments of sound, from frames and from files, and their mel spectrograms."""

import struct
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

import numpy as np
from scipy import fft, signal, sparse
from scipy.io import wavfile

from scenarios.errors import InputError, choices
from sensors.arrays import Array
from sensors.audio.settings import AudioSettings
from simgen.store.clips import Clip, Frame
from simgen.store.sound import arrays_of

_KNEE_HZ, _KNEE_MEL, _MELS_PER_NEPER = 1000.0, 15.0, 27 / np.log(6.4)


def array_of(clip: Clip, name: str | None) -> tuple[str, AudioSettings]:
    """The audio sensor of this name, or without one the first."""
    arrays = arrays_of(clip)
    if not arrays:
        raise InputError("this needs sound, and the dataset has no audio sensor; the mmaud preset has one")
    if (name := name or next(iter(arrays))) not in arrays:
        raise InputError(f"the dataset has no audio sensor {name!r}; {choices(name, arrays)}")
    return name, arrays[name]


def segment(frame: Frame, sensor: str, count: int) -> Array:
    """The last `count` samples before the frame's tick. Silence stands for what is before the clip."""
    sound, index = frame[sensor].samples, frame.index
    while sound.shape[1] < count and (index := index - 1) >= 0:
        sound = np.hstack([Frame(frame.clip, index)[sensor].samples, sound])
    return np.pad(sound[:, -count:], ((0, 0), (max(count - sound.shape[1], 0), 0)))


def resampled(sound: Array, from_hz: int, to_hz: int) -> Array:
    return sound if from_hz == to_hz else signal.resample_poly(sound, to_hz, from_hz, axis=-1)


def wav_files(inputs: Sequence[Path], sample_rate_hz: int, least: int) -> Iterator[tuple[Path, Array]]:
    """Each file, or each in a folder, as (channels, samples) at this rate, with full scale at 1."""
    for given in inputs:
        found = sorted(p for p in given.rglob("*") if p.suffix.lower() == ".wav") if given.is_dir() else [given]
        if not found:
            raise InputError(f"{given} holds no .wav file")
        for path in found:
            try:
                rate_hz, rows = wavfile.read(path)
            except (ValueError, EOFError, struct.error) as error:
                raise InputError(f"{path} is not a WAV file that can be read ({error})") from None
            if rows.dtype.kind != "f":
                limits = np.iinfo(rows.dtype)
                half = (limits.max - limits.min + 1) / 2
                rows = (rows - (limits.min + half)) / half
            if len(rows) * sample_rate_hz < least * rate_hz or not np.isfinite(rows).all():
                raise InputError(f"{path} must hold at least {least / sample_rate_hz:g} s of finite samples")
            yield path, resampled(np.atleast_2d(rows.T), rate_hz, sample_rate_hz).astype(np.float32)


@cache
def mel_bank(bands: int, length: int, sample_rate_hz: int) -> sparse.csr_array:
    """Triangles of unit area on Slaney's scale, which is linear up to 1 kHz and logarithmic above."""
    mels = np.linspace(0, _KNEE_MEL + _MELS_PER_NEPER * np.log(sample_rate_hz / 2 / _KNEE_HZ), bands + 2)
    edges = _KNEE_HZ * np.where(mels < _KNEE_MEL, mels / _KNEE_MEL, np.exp((mels - _KNEE_MEL) / _MELS_PER_NEPER))
    hertz = fft.rfftfreq(length, 1 / sample_rate_hz)
    rows = [np.interp(hertz, edges[i : i + 3], (0, 2 / (edges[i + 2] - edges[i]), 0)) for i in range(bands)]
    return sparse.csr_array(np.array(rows, np.float32))


def power_spectra(sound: Array, length: int, hop: int) -> Array:
    """(..., frames, bins), under a Hann window."""
    frames = np.lib.stride_tricks.sliding_window_view(sound, length, -1)[..., ::hop, :]
    spectra = fft.rfft(frames * np.hanning(length + 1)[:-1].astype(np.float32))
    return spectra.real**2 + spectra.imag**2


def mel_db(sound: Array, sample_rate_hz: int, bands: int, frames: int, length: int) -> Array:
    """(channels, bands, frames). The frames share the segment evenly, and the outer ones reach into silence."""
    hop = sound.shape[1] // frames
    power = power_spectra(np.pad(sound, ((0, 0), ((length - hop + 1) // 2,) * 2)), length, hop)[:, :frames]
    mel = mel_bank(bands, length, sample_rate_hz) @ power.reshape(-1, power.shape[-1]).T
    return 10 * np.log10(mel.reshape(bands, -1, frames).swapaxes(0, 1) + 1e-12)
