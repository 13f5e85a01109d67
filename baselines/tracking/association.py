"""From each frame's detections to tracks: a Kalman filter for each track, and one assignment for each frame.

A sighting is five numbers: the column and row of a box's middle, and the logarithms of its width, its height and the
pixels that a metre takes at its depth. Depth is far less sure than direction, so the five are filtered apart.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from sensors.arrays import Array

_TRACK = np.dtype(
    [("id", int), ("evidence", float), ("unseen_s", float)]
    + [(name, float, 5) for name in ("value", "rate", "variance", "covariance", "rate_variance")]
)
_MIDDLE_NOISE_PX, _MIDDLE_NOISE_SHARE, _LOG_NOISE = 0.7, 0.05, (0.12, 0.15, 0.03)
_LOG_AGILITY, _FIRST_SPEED_MPS, _FIRST_LOG_RATE = (0.6, 1.0, 0.6), 5.0, 0.3
_GATE = 20  # of the middle's squared distance, in standard deviations


class Rules(NamedTuple):
    least_score: float = 0.1  # of a detection that goes on with a track
    birth_score: float = 0.3  # of one that begins a track
    report_score: float = 0.25  # of a track's evidence: the running mean of its scores, with 0 for a miss
    memory_s: float = 0.2  # of that mean
    patience_s: float = 1.0  # for a track that is not seen
    agility_mps2: float = 8.0


class Associator:
    """It looks at no later frame, so it can run live."""

    def __init__(self, rules: Rules) -> None:
        self.rules, self.tracks, self.born = rules, np.zeros(0, _TRACK), 0

    def step(self, step_s: float, sightings: Array, scores: Array) -> Array:
        """The tracks that are reported: records with `id`, `evidence`, and the filtered sighting as `value`."""
        rules, usable = self.rules, scores >= self.rules.least_score
        sightings, scores = sightings[usable], scores[usable]
        noise = np.empty_like(sightings)
        noise[:, :2], noise[:, 2:] = _MIDDLE_NOISE_PX + _MIDDLE_NOISE_SHARE * np.exp(sightings[:, 2:4]), _LOG_NOISE
        self._predict(step_s)
        rows, columns = self._assign(sightings, noise**2, scores)
        self._correct(rows, sightings[columns], noise[columns] ** 2)
        weight = 1 - np.exp(-step_s / rules.memory_s)
        self.tracks["evidence"] *= 1 - weight
        self.tracks["evidence"][rows] += weight * scores[columns]
        fresh = scores >= rules.birth_score
        fresh[columns] = False
        # A track that was never reported is a false alarm as soon as it is missed.
        alive = self.tracks["unseen_s"] <= np.where(self.tracks["id"] > 0, rules.patience_s, step_s)
        if fresh.any() or not alive.all():
            self.tracks = np.concatenate([self.tracks[alive], _begun(sightings[fresh], noise[fresh], scores[fresh])])
        reported = self.tracks["evidence"] >= rules.report_score
        for row in np.flatnonzero(reported & (self.tracks["id"] == 0)):
            self.tracks["id"][row] = self.born = self.born + 1
        return self.tracks[reported]

    def _predict(self, step_s: float) -> None:
        tracks = self.tracks
        push = _per_axis(self.rules.agility_mps2, _LOG_AGILITY, tracks["value"]) ** 2 * step_s**2
        tracks["value"] += step_s * tracks["rate"]
        tracks["variance"] += step_s * (2 * tracks["covariance"] + step_s * (tracks["rate_variance"] + push / 4))
        tracks["covariance"] += step_s * (tracks["rate_variance"] + push / 2)
        tracks["rate_variance"] += push
        tracks["unseen_s"] += step_s

    def _assign(self, sightings: Array, noise: Array, scores: Array) -> tuple[Array, Array]:
        """The likeliest pairs. Size and depth have heavy tails, as a half-hidden drone gets both wrong."""
        spread = self.tracks["variance"][:, None] + noise
        surprise = (sightings - self.tracks["value"][:, None]) ** 2 / spread
        apart, unlike = surprise[..., :2].sum(2), 4 * np.log1p(surprise[..., 2:] / 3).sum(2)
        cost = apart + unlike + np.log(spread[..., :2]).sum(2) - 2 * np.log(scores + 1e-6)
        cost += 4 * (self.tracks["id"] == 0)[:, None]
        # Each track may also stay without a detection, so that it is not pushed onto a poor one.
        cost = np.where(apart < _GATE, np.minimum(cost - 2 * _GATE, 0), 0)
        rows, columns = linear_sum_assignment(cost)
        paired = cost[rows, columns] < 0
        return rows[paired], columns[paired]

    def _correct(self, rows: Array, sightings: Array, noise: Array) -> None:
        tracks = self.tracks[rows]
        off, spread = sightings - tracks["value"], tracks["variance"] + noise
        spread[:, 2:] = np.maximum(spread, off**2 / 4)[:, 2:]  # an outlier moves it little
        gain, rate_gain = tracks["variance"] / spread, tracks["covariance"] / spread
        tracks["value"] += gain * off
        tracks["rate"] += rate_gain * off
        tracks["rate_variance"] -= rate_gain * tracks["covariance"]
        tracks["covariance"] *= 1 - gain
        tracks["variance"] *= 1 - gain
        tracks["unseen_s"] = 0
        self.tracks[rows] = tracks


def _per_axis(metres: float, logarithms: float | tuple[float, ...], sightings: Array) -> Array:
    values = np.empty_like(sightings)
    values[:, :2], values[:, 2:] = metres * np.exp(sightings[:, 4:]), logarithms
    return values


def _begun(sightings: Array, noise: Array, scores: Array) -> Array:
    tracks = np.zeros(len(scores), _TRACK)
    tracks["value"], tracks["variance"], tracks["evidence"] = sightings, noise**2, scores / 2
    tracks["rate_variance"] = _per_axis(_FIRST_SPEED_MPS, _FIRST_LOG_RATE, sightings) ** 2
    return tracks
