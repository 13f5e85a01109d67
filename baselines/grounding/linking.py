"""From what is spotted in each picture to tracks over a whole clip.

At a few frames a second a car moves its own length between two, so pairs are judged on the ground, and by look too.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from baselines.grounding.grounder import interpolated
from baselines.grounding.spotting import Spotted
from baselines.grounding.steadying import carried
from sensors.arrays import Array

_LEAST_SCORE, _BIRTH_SCORE, _PATIENCE_S, _LEAST_SIGHTINGS = 0.12, 0.3, 2.5, 3
_NOISE_M, _AGILITY_MPS2, _FIRST_SPEED_MPS, _DEAREST = 0.8, 3.0, 6.0, 16


class Tracks(NamedTuple):
    """Arrays are (tracks, frames, ...). Short gaps are filled, and all is 0 before and after a track."""

    score: Array  # 0 in a gap
    middle: Array
    box_px: Array
    px_per_m: Array
    look: Array  # (tracks, looks)

    @property
    def xyxy(self) -> Array:
        return np.concatenate([self.middle - self.box_px / 2, self.middle + self.box_px / 2], 2)


@dataclass
class _Trail:
    frames: list[int] = field(default_factory=list)
    spots: list[Spotted] = field(default_factory=list)  # of one object each

    def expected(self, frame: int, views: Array, rate_hz: float) -> tuple[Array, float]:
        """Where its middle should be in a frame, and how far off that may be, in metres."""
        last, unseen_s = self._middles(frame, views, slice(-3, None)), (frame - self.frames[-1]) / rate_hz
        if len(last) == 1:
            return last[0], _NOISE_M + _FIRST_SPEED_MPS * unseen_s
        step = (last[-1] - last[0]) / (self.frames[-1] - self.frames[-len(last)])
        return last[-1] + step * (frame - self.frames[-1]), _NOISE_M + _AGILITY_MPS2 * unseen_s * (1 + unseen_s) / 2

    def filled(self, views: Array) -> list[Array]:
        """Its rows of `Tracks`. A gap is bridged on the ground, as the camera may swing meanwhile."""
        spots = Spotted(*map(np.array, zip(*self.spots, strict=True)))
        rows, span = np.zeros((len(views), 6)), np.arange(self.frames[0], self.frames[-1] + 1)
        rows[self.frames, 0], rows[self.frames, 1:3] = spots.score, spots.middle
        rows[span, 3:] = interpolated(self.frames, np.column_stack([spots.box_px, spots.px_per_m]), span)
        for frame in np.setdiff1d(span, self.frames):
            after = int(np.searchsorted(self.frames, frame))
            ends = slice(after - 1, after + 1)
            rows[frame, 1:3] = interpolated(self.frames[ends], self._middles(frame, views, ends), [frame])
        return [rows[:, 0], rows[:, 1:3], rows[:, 3:5], rows[:, 5], np.average(spots.look, 0, spots.score**2)]

    def _middles(self, frame: int, views: Array, which: slice) -> Array:
        """Where those places on the ground are in a frame."""
        homographies = views[frame] @ np.linalg.inv(views[self.frames[which]])
        return carried(homographies, np.array([spot.middle for spot in self.spots[which]]))


def link(spots: Sequence[Spotted], steps: Array, rate_hz: float) -> Tracks:
    """`steps` are those of `ground_steps`."""
    views = np.array(list(accumulate(steps, lambda so_far, step: step @ so_far)))
    trails: list[_Trail] = []
    for frame, found in enumerate(spots):
        found = found.take(found.score >= _LEAST_SCORE)
        live = [trail for trail in trails if frame - trail.frames[-1] <= _patience(trail, rate_hz)]
        costs = [_costs(trail, found, frame, views, rate_hz) for trail in live]
        cost = np.reshape(costs, (len(live), len(found.score)))
        pairs = zip(*linear_sum_assignment(np.minimum(cost, _DEAREST)), strict=True)
        owners = {column: live[row] for row, column in pairs if cost[row, column] < _DEAREST}
        for column, score in enumerate(found.score):
            if column not in owners and score >= _BIRTH_SCORE:
                trails.append(owners.setdefault(column, _Trail()))
        for column, trail in owners.items():
            trail.frames.append(frame)
            trail.spots.append(found.take(column))
    kept = [trail.filled(views) for trail in trails if len(trail.frames) >= min(_LEAST_SIGHTINGS, len(spots))]
    shapes = [(len(spots),), (len(spots), 2), (len(spots), 2), (len(spots),), spots[0].look.shape[1:]]
    return Tracks(*(np.reshape([own[place] for own in kept], (-1, *shape)) for place, shape in enumerate(shapes)))


def _patience(trail: _Trail, rate_hz: float) -> float:
    """In frames. What was seen once may have been a false alarm."""
    return max(_PATIENCE_S * rate_hz, 1) if len(trail.frames) > 1 else 2


def _costs(trail: _Trail, found: Spotted, frame: int, views: Array, rate_hz: float) -> Array:
    """Twice the negative log-likelihood, roughly, that each spot is this trail's object."""
    (middle, spread_m), last = trail.expected(frame, views, rate_hz), trail.spots[-1]
    spread_m += 0.08 * last.box_px.max() / last.px_per_m  # the middle of a bus is less sure
    apart = np.square((found.middle - middle) / last.px_per_m / spread_m).sum(1) + 4 * np.log(spread_m)
    look = np.mean([spot.look for spot in trail.spots[-5:]], 0)
    unlike = 2 * np.abs(found.look - look).sum(1) + 2 * np.abs(np.log(found.box_px / last.box_px)).sum(1)
    return apart + unlike - np.log(found.score)
