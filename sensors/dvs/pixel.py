"""The event pixel: threshold crossings and brief pulses."""

from typing import NamedTuple

import numpy as np

from sensors.arrays import Array

DARK_NITS = 0.1  # the photodiode's dark current, as a luminance


class Events(NamedTuple):
    pixel: Array
    time_s: Array  # since the tick before
    on: Array


def log_level(nits: Array) -> Array:
    return np.log(np.maximum(nits, 0) + DARK_NITS)


def bandwidth_hz(nits: Array) -> Array:
    """The photoreceptor slows down in dim light (Hu, Liu and Delbruck, 2021)."""
    return 3000 * (nits + 3) / (nits + 300)


def _expand(counts: Array) -> tuple[Array, Array]:
    """For each of sum(counts) items: its group, and its rank in the group."""
    group = np.repeat(np.arange(len(counts)), counts)
    return group, np.arange(len(group)) - np.repeat(np.cumsum(counts) - counts, counts)


def crossings(pixel: Array, levels: Array, duration_s: float) -> tuple[Events, Array]:
    """Events of pixels whose level runs straight from one even sample to the next.

    `levels` is (samples, pixels), in thresholds above each pixel's reference. Also gives by how many
    thresholds each reference has moved.
    """
    lowest, highest = np.floor(levels), np.ceil(levels)
    reference = np.zeros_like(levels)
    for step in range(1, len(levels)):
        np.minimum(np.maximum(reference[step - 1], lowest[step]), highest[step], out=reference[step])
    moves = np.diff(reference, axis=0).ravel()
    moved = np.flatnonzero(moves)
    group, rank = _expand(np.abs(moves[moved]).astype(int))
    at = moved[group]
    sign, before, after = np.sign(moves[at]), levels.ravel()[at], levels.ravel()[at + len(pixel)]
    crossed = reference.ravel()[at] + sign * (rank + 1)
    within = np.clip((crossed - before) / np.where(after == before, 1, after - before), 0, 1)
    step_of, pixel_of = np.divmod(at, max(len(pixel), 1))
    return Events(pixel[pixel_of], (step_of + within) * duration_s / (len(levels) - 1), sign > 0), reference[-1]


def pulses(pixel: Array, start_s: Array, width_s: Array, thresholds: Array) -> Events:
    """Events of levels that leave by a signed number of thresholds and are back after `width_s`."""
    firing = np.flatnonzero(np.abs(thresholds) >= 1)
    counts = np.abs(thresholds[firing]).astype(int)
    group, rank = _expand(counts)
    pulse, share = firing[group], (rank + 0.5) / counts[group]
    pixel, half_s, brighter = pixel[pulse], width_s[pulse] / 2, thresholds[pulse] > 0
    leaving_s = start_s[pulse] + half_s * share
    return Events(np.tile(pixel, 2), np.r_[leaving_s, leaving_s + half_s], np.r_[brighter, ~brighter])


def pulse_trains(pixel: Array, begin_s: Array, end_s: Array, hz: Array, phase: Array, thresholds: Array) -> Events:
    """Pulses that follow each other at `hz`, for those that start between two times."""
    first, last = np.ceil(begin_s * hz - phase), np.ceil(end_s * hz - phase)
    train, rank = _expand(np.where(np.abs(thresholds) >= 1, last - first, 0).astype(int))
    period_s = 1 / hz[train]
    return pulses(pixel[train], (first[train] + rank + phase[train]) * period_s, period_s, thresholds[train])


def low_pass(signal_hz: Array | float, nits: Array) -> Array:
    return 1 / np.sqrt(1 + (signal_hz / bandwidth_hz(nits)) ** 2)
