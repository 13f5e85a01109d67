"""HOTA (Luiten et al., 2021), MOTA (Bernardin and Stiefelhagen, 2008) and IDF1 (Ristani et al., 2016)."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from baselines.pose.matching import pairs_in_frames
from baselines.task import Scores
from sensors.arrays import Array

_SLACK = np.finfo(float).eps  # a likeness that is exactly a threshold reaches it, however it was rounded
_HOTA_LEVELS, _LEVEL = np.arange(0.05, 0.99, 0.05) - _SLACK, 0.5 - _SLACK


class Tracks(NamedTuple):
    """Of one sequence. Each array has a row for each sighting, in order of frames."""

    frame: Array
    identity: Array
    place: Array


class Tally(NamedTuple):
    """Counts, which add up over sequences."""

    truths: int = 0
    claims: int = 0
    hota_hits: Array = 0 * _HOTA_LEVELS
    association: Array = 0 * _HOTA_LEVELS  # summed over those hits
    hits: int = 0
    switches: int = 0
    identified: int = 0


def tally(truth: Tracks, found: Tracks, likeness: Callable[[Array, Array], Array]) -> Tally:
    """`likeness` takes two arrays of places, and gives 0 to 1 for each pair."""
    true_row, found_row = pairs_in_frames(truth.frame, found.frame)
    if not len(true_row):
        return Tally(len(truth.frame), len(found.frame))
    alike = likeness(truth.place[true_row], found.place[found_row])
    (_, true_id, true_lengths), (_, found_id, found_lengths) = (
        np.unique(tracks.identity, return_inverse=True, return_counts=True) for tracks in (truth, found)
    )
    pair = true_id[true_row] * len(found_lengths) + found_id[found_row]
    lengths = np.add.outer(true_lengths, found_lengths).ravel()
    matrices = list(_by_frame(truth.frame[true_row], true_row))

    def together(weights: Array) -> Array:
        """Summed for each true track and each found one."""
        return np.bincount(pair, weights, len(lengths))

    rivalry = np.bincount(true_row, alike)[true_row] + np.bincount(found_row, alike)[found_row] - alike
    shared = together(alike / np.maximum(rivalry, _SLACK))
    worth, matched = (shared / (lengths - shared))[pair] * alike, np.zeros(len(pair), bool)
    for matrix in matrices:
        matched[matrix[linear_sum_assignment(-worth[matrix])]] = True
    hits = np.array([together(matched & (alike >= level)) for level in _HOTA_LEVELS])

    near = together(alike >= _LEVEL).reshape(len(true_lengths), -1)
    identified = int(near[linear_sum_assignment(-near)].sum())
    clear = _clear(matrices, alike, true_id[true_row], found_id[found_row], len(true_lengths))
    association = (hits**2 / (lengths - hits)).sum(1)
    return Tally(len(truth.frame), len(found.frame), hits.sum(1), association, *clear, identified)


def _by_frame(frame: Array, true_row: Array) -> Iterator[Array]:
    """The numbers of each frame's pairs, as a matrix with a row for each true object."""
    for numbers in np.split(np.arange(len(frame)), np.flatnonzero(np.diff(frame)) + 1):
        yield numbers.reshape(true_row[numbers[-1]] - true_row[numbers[0]] + 1, -1)


def _clear(matrices: list[Array], alike: Array, true_id: Array, found_id: Array, tracks: int) -> tuple[int, int]:
    """Hits and switches. A pair of the frame before stays a pair for as long as it is near enough."""
    before, latest, hits, switches = np.full(tracks, -1), np.full(tracks, -1), 0, 0
    for matrix in matrices:
        worth = (alike[matrix] + 1000 * (before[true_id[matrix]] == found_id[matrix])) * (alike[matrix] >= _LEVEL)
        chosen = matrix[linear_sum_assignment(-worth)]
        chosen = chosen[alike[chosen] >= _LEVEL]
        true, found = true_id[chosen], found_id[chosen]
        hits += len(chosen)
        switches += int(((latest[true] >= 0) & (latest[true] != found)).sum())
        before[:] = -1
        before[true] = latest[true] = found
    return hits, switches


def summary(tallies: Iterable[Tally]) -> Scores:
    """From 0 to 100, and MOTA below 0 too. None where there is nothing to follow."""
    total = Tally(*map(sum, zip(Tally(), *tallies, strict=True)))  # type: ignore[arg-type]
    detection = total.hota_hits / np.maximum(total.truths + total.claims - total.hota_hits, 1)
    association = total.association / np.maximum(total.hota_hits, 1)
    shares = {
        "hota": np.sqrt(detection * association).mean(),
        "mota": (2 * total.hits - total.claims - total.switches) / max(total.truths, 1),
        "idf1": 2 * total.identified / max(total.truths + total.claims, 1),
        "det_a": detection.mean(),
        "ass_a": association.mean(),
    }
    scores = {name: float(100 * share) if total.truths else None for name, share in shares.items()}
    return scores | {"id_switches": total.switches}
