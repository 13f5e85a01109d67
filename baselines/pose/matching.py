"""Pairing predictions with the truth, and average precision."""

from collections.abc import Iterable

import numpy as np

from sensors.arrays import Array

_RECALLS = np.linspace(0, 1, 101)


def pairs_in_frames(predicted_frame: Array, true_frame: Array) -> tuple[Array, Array]:
    """Each prediction with each true object of its frame, as two arrays of indices. `true_frame` is sorted."""
    first, last = (np.searchsorted(true_frame, predicted_frame, side) for side in ("left", "right"))
    counts = last - first
    prediction = np.repeat(np.arange(len(counts)), counts)
    return prediction, np.arange(len(prediction)) + (first - np.cumsum(counts) + counts)[prediction]


def overlap(a: Array, b: Array) -> Array:
    """Intersection over union of boxes (..., 4) as x1, y1, x2, y2."""
    common = (np.minimum(a[..., 2:], b[..., 2:]) - np.maximum(a[..., :2], b[..., :2])).clip(0).prod(-1)
    areas = (a[..., 2:] - a[..., :2]).prod(-1) + (b[..., 2:] - b[..., :2]).prod(-1)
    return common / np.maximum(areas - common, 1e-12)


def match(pairs: tuple[Array, Array], fit: Array, order: Array, thresholds: Iterable[float], count: int) -> Array:
    """For each threshold, the true object of each of `count` predictions, or -1.

    Pairs are taken in the given order, if they fit well enough and both sides are still free.
    """
    matches = []
    for threshold in thresholds:
        good = order[fit[order] >= threshold]
        found, taken = [-1] * count, set()
        for prediction, truth in zip(pairs[0][good].tolist(), pairs[1][good].tolist(), strict=True):
            if found[prediction] < 0 and truth not in taken:
                found[prediction] = truth
                taken.add(truth)
        matches.append(found)
    return np.array(matches, int)


def average_precision(hits: Array, truths: int) -> float:
    """From 0 to 100, interpolated at 101 recalls. `hits` says which predictions were right, the surest first."""
    right = np.cumsum(hits)
    best_ahead = np.maximum.accumulate((right / np.arange(1, len(hits) + 1))[::-1])[::-1]
    return float(100 * np.append(best_ahead, 0)[np.searchsorted(right / truths, _RECALLS)].mean())
