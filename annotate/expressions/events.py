"""What an object does, judged twice: strictly for a sentence's target, and generously for its rivals.

A sentence says only what is clear and in view, and no rival may do it even arguably. The gap between the two
thresholds is the margin that keeps a 40 degree bend or a near stop from making it ambiguous.
"""

from collections.abc import Callable
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from annotate.expressions.tracks import Tracks, runs
from sensors.arrays import Array

_STILL_MPS, _MOVING_MPS, _CREEPING_MPS = 0.3, 2.0, 0.4
_SLOW_MPS = 2.0  # from afar, this may pass for standing
_LANE_M = 1.8  # to either side


class Span(NamedTuple):
    first: int
    last: int
    other: int  # the object that it relates to; 0 for an event that has none


class _Verdict(NamedTuple):
    clear: list[Span]
    arguable: Array  # (samples, 1), or (samples, objects) for a relation to each other object


class _Actor:
    """One object among the others. Its own signals are (samples, 1), and those toward others (samples, objects)."""

    def __init__(self, tracks: Tracks, index: int) -> None:
        self.tracks, self.index, self.on_road = tracks, index, bool(tracks.on_road[index])
        self.speed_mps, self.heading_deg = self.own(tracks.speed_mps), self.own(tracks.heading_deg)
        self.watched, self.steering = self.own(tracks.watched), self.own(tracks.steering)
        self._verdicts: dict[str, _Verdict] = {}

    def verdict(self, event: str) -> _Verdict:
        if event not in self._verdicts:
            self._verdicts[event] = EVENTS[event](self)
        return self._verdicts[event]

    def own(self, values: Array) -> Array:
        return values[:, self.index, None]

    def lasting(self, mask: Array, seconds: float) -> list[Span]:
        return [Span(*run) for run in runs(mask & self.watched) if run[1] - run[0] >= self.tracks.samples(seconds)]

    def rises(self, values: Array, per_s: float, where: Array | bool = True) -> list[tuple[Span, Array]]:
        """Each unbroken rise in view, with the values that it goes through."""
        usable = self.watched & where
        steps = (np.diff(values, axis=0) > per_s * self.tracks.step_s) & usable[:-1] & usable[1:]
        return [(Span(first, last + 1, other), values[first : last + 2, other]) for first, last, other in runs(steps)]

    @cached_property
    def others(self) -> Array:
        """Those that share its road, or its air."""
        return (self.tracks.on_road == self.on_road) & (np.arange(len(self.tracks.on_road)) != self.index)

    @cached_property
    def company(self) -> Array:
        """Where a relation can be seen: both are in view, and have a heading."""
        return self.others & self.tracks.watched & self.tracks.steering & self.steering

    @cached_property
    def offset_m(self) -> Array:
        offset_m = self.tracks.position_m - self.own(self.tracks.position_m)
        return offset_m * (1, 1, not self.on_road)

    @cached_property
    def ahead_m(self) -> Array:
        return (self.offset_m * self.own(self.tracks.forward)).sum(axis=-1)

    @cached_property
    def aside_m(self) -> Array:
        return np.linalg.norm(self.offset_m - self.ahead_m[..., None] * self.own(self.tracks.forward), axis=-1)

    @cached_property
    def angle_deg(self) -> Array:
        return np.abs((self.tracks.heading_deg - self.heading_deg + 180) % 360 - 180)

    @cached_property
    def touching_m(self) -> Array:
        """Between their centres, when they are nose to tail."""
        return (self.tracks.length_m + self.tracks.length_m[self.index]) / 2

    def next_in_line(self, way: int, gap_m: float) -> Array:
        """Which object is next in its lane: ahead for a `way` of 1, and behind for -1."""
        along_m = way * self.ahead_m
        in_lane = self.others & (along_m > 0) & (self.aside_m < _LANE_M)
        nearest = along_m <= np.where(in_lane, along_m, np.inf).min(axis=1, keepdims=True)
        return in_lane & nearest & self.company & (self.angle_deg < 20) & (along_m - self.touching_m < gap_m)

    def roughly_in_line(self, way: int) -> Array:
        along_m = way * self.ahead_m
        near = (along_m > 0) & (along_m - self.touching_m < 45) & (self.aside_m < 6 + 0.3 * along_m)
        return self.others & near & (self.angle_deg < 100)


def _at_both_ends(steps: Array) -> Array:
    """The samples that these steps start or end at."""
    samples = np.zeros((len(steps) + 1, steps.shape[1]), bool)
    samples[:-1] = steps
    samples[1:] |= steps
    return samples


def _rising_by(values: Array, amount: float, per_step: float) -> Array:
    """Where the values are rising, on a way that takes them up by this much in all."""
    gain = np.maximum.accumulate(values[::-1])[::-1][1:] - np.minimum.accumulate(values)[:-1]
    return _at_both_ends((np.diff(values, axis=0) > per_step) & (gain >= amount))


def _stands(actor: _Actor) -> _Verdict:
    still_mps = _STILL_MPS if actor.on_road else 2 * _STILL_MPS  # the wind moves a drone that hovers
    return _Verdict(actor.lasting(actor.speed_mps < still_mps, 2), actor.speed_mps < _SLOW_MPS)


def _all_through(actor: _Actor, clearly: bool, arguably: bool) -> _Verdict:
    shape = actor.speed_mps.shape
    return _Verdict([Span(0, shape[0] - 1, 0)] if clearly else [], np.full(shape, arguably))


def _keeps_still(actor: _Actor) -> _Verdict:
    """A rival is cleared only by being seen to drive."""
    drives = actor.lasting(actor.speed_mps >= _MOVING_MPS, 1)
    return _all_through(actor, actor.speed_mps.max() < _STILL_MPS / 3, not drives)


def _starts_or_stops(actor: _Actor, sign: int) -> _Verdict:
    """A stop is a start with time reversed. Its clear span is the part between rest and a brisk walk."""
    speed, clear, rest = actor.speed_mps, [], actor.tracks.samples(0.6)
    resting = ((speed < _STILL_MPS) & actor.watched)[:, 0]
    for span, values in actor.rises(sign * speed, 0.02):
        moments, speeds = np.arange(span.first, span.last + 1)[::sign], sign * values[::sign]
        if speeds[0] < _STILL_MPS and speeds[-1] >= 1.5 * _MOVING_MPS:
            still, moving = moments[speeds < _STILL_MPS][-1], moments[speeds >= _MOVING_MPS][0]
            low, high = sorted((still, still - sign * rest))
            if low >= 0 and high < len(resting) and resting[low : high + 1].all():
                clear.append(Span(int(min(still, moving)), int(max(still, moving)), 0))
    slow = _at_both_ends(np.minimum(speed[:-1], speed[1:]) < _SLOW_MPS)
    return _Verdict(clear, slow & _rising_by(sign * speed, 0.7, 0))


def _changes_speed(actor: _Actor, sign: int) -> _Verdict:
    rises = actor.rises(sign * actor.speed_mps, 0.3)
    ends = [(span, sorted(np.abs(values[[0, -1]]))) for span, values in rises]
    clear = [span for span, (slow, fast) in ends if slow >= 1 and fast >= max(2 * slow, slow + 4)]
    return _Verdict(clear, _rising_by(sign * actor.speed_mps, 1.5, 0))


def _level(actor: _Actor, slope: float) -> Array:
    return np.abs(actor.own(actor.tracks.velocity_mps)[..., 2]) <= slope * actor.speed_mps


def _goes_straight(actor: _Actor) -> _Verdict:
    turn_dps = np.abs(np.diff(actor.heading_deg, axis=0)) / actor.tracks.step_s
    steady = ~_at_both_ends(turn_dps > 2.5) & (actor.speed_mps >= _MOVING_MPS) & _level(actor, 0.25)
    return _Verdict(actor.lasting(steady, 2), _at_both_ends(turn_dps < 15) & (actor.speed_mps > _CREEPING_MPS))


def _keeps_straight(actor: _Actor) -> _Verdict:
    """A rival is cleared only by a turn or a stand that is seen."""
    speed, heading, watched = actor.speed_mps, actor.heading_deg, actor.watched
    holds = speed.min() >= _MOVING_MPS and np.ptp(heading) <= 12 and _level(actor, 0.25).all()
    turns = watched.any() and np.ptp(heading[watched]) >= 55
    return _all_through(actor, bool(holds), not turns and not actor.lasting(speed < _STILL_MPS, 1))


def _turns(
    actor: _Actor, sign: int, least_deg: float = 65, most_deg: float = 125, arguably_deg: float = 25
) -> _Verdict:
    heading = sign * actor.heading_deg
    clear = [
        span
        for span, values in actor.rises(heading, 4, actor.steering)
        if least_deg <= np.ptp(values) <= most_deg and np.diff(values).max() < 0.7 * np.ptp(values)
    ]
    return _Verdict(clear, _rising_by(heading, arguably_deg, 1e-3))


def _turns_around(actor: _Actor) -> _Verdict:
    left, right = (_turns(actor, sign, 160, 200, 115) for sign in (1, -1))
    return _Verdict(left.clear + right.clear, left.arguable | right.arguable)


def _changes_height(actor: _Actor, sign: int) -> _Verdict:
    height_m = sign * actor.own(actor.tracks.position_m)[..., 2]
    steep = ~_level(actor, 0.3)
    clear = [span for span, values in actor.rises(height_m, 0.5, steep) if np.ptp(values) >= 3]
    return _Verdict(clear, _rising_by(height_m, 1, 0))


def _changes_range(actor: _Actor, sign: int) -> _Verdict:
    """A flyer's size in the picture shows its range, so this goes by ratios. Its own flight must be the cause."""
    outward_m = actor.own(actor.tracks.position_m) - actor.tracks.camera_m[:, None]
    range_m = np.linalg.norm(outward_m, axis=-1)
    its_doing = sign * (actor.own(actor.tracks.velocity_mps) * outward_m).sum(-1) / range_m > 0.6 * actor.speed_mps
    rises = actor.rises(sign * np.log(range_m), 0.02, its_doing & (actor.speed_mps > 1))
    clear = [span for span, values in rises if np.ptp(values) >= np.log(1.4)]
    return _Verdict(clear, _rising_by(sign * np.log(range_m), np.log(1.1), 0) | (its_doing & (actor.speed_mps > 1)))


def _in_file(actor: _Actor, way: int) -> _Verdict:
    slower_mps = np.minimum(actor.speed_mps, actor.tracks.speed_mps)
    clear = actor.lasting(actor.next_in_line(way, 22) & (slower_mps >= _MOVING_MPS), 2.5)
    return _Verdict(clear, actor.roughly_in_line(way) & (slower_mps > _CREEPING_MPS))


def _goes_by(actor: _Actor, clearly: Array, arguably: Array) -> _Verdict:
    """The other goes from ahead of its nose to behind its tail, close beside it."""
    beside = actor.company & clearly & (actor.aside_m < 9) & (actor.speed_mps >= _MOVING_MPS)
    clear = []
    for span, behind_m in actor.rises(-actor.ahead_m, 0.3, beside):
        before, after = (np.flatnonzero(side * behind_m >= actor.touching_m[span.other]) for side in (-1, 1))
        if len(before) and len(after):
            clear.append(Span(span.first + int(before[-1]), span.first + int(after[0]), span.other))
    ahead_m, reach_m = actor.ahead_m, actor.touching_m + 2
    draws_level = _at_both_ends((ahead_m[:-1] > -reach_m) & (ahead_m[1:] < np.minimum(reach_m, ahead_m[:-1])))
    return _Verdict(
        clear, actor.others & arguably & draws_level & (actor.aside_m < 20) & (actor.speed_mps > _CREEPING_MPS)
    )


def _overtakes(actor: _Actor) -> _Verdict:
    return _goes_by(actor, (actor.angle_deg < 25) & (actor.tracks.speed_mps > 1), actor.angle_deg < 70)


def _passes(actor: _Actor) -> _Verdict:
    return _goes_by(actor, actor.tracks.speed_mps < _STILL_MPS, actor.tracks.speed_mps < _SLOW_MPS)


def _meets(actor: _Actor) -> _Verdict:
    return _goes_by(actor, (actor.angle_deg > 155) & (actor.tracks.speed_mps >= _MOVING_MPS), actor.angle_deg > 100)


def _crosses(actor: _Actor) -> _Verdict:
    """From one side of the other's way to the other side, in front of it."""
    forward, offset_m = actor.tracks.forward, -actor.offset_m
    front_m, level = (offset_m * forward).sum(axis=-1), np.abs(offset_m[..., 2])
    left_m = forward[..., 0] * offset_m[..., 1] - forward[..., 1] * offset_m[..., 0]
    square = (np.abs(actor.angle_deg - 90) < 30) & (front_m > 0) & (front_m < 22) & (level < 3) & (np.abs(left_m) < 12)
    square &= actor.company & (actor.speed_mps >= _MOVING_MPS)
    rises = [rise for sign in (1, -1) for rise in actor.rises(sign * left_m, 1, square)]
    near = (front_m > -3) & (front_m < 45) & (np.abs(left_m) < 8 + actor.speed_mps * actor.tracks.step_s)
    arguable = actor.others & near & (np.abs(actor.angle_deg - 90) < 65) & (actor.speed_mps > _CREEPING_MPS)
    return _Verdict([span for span, values in rises if values[0] <= -2 and values[-1] >= 2], arguable)


def _behind(actor: _Actor, event: str, gap_m: float) -> _Verdict:
    """It does this with the other in front all the while, and ends up next in line."""
    own, in_line = actor.verdict(event), actor.next_in_line(1, gap_m)
    distance_m = np.linalg.norm(actor.offset_m, axis=-1) - actor.touching_m
    in_front = actor.company & (actor.ahead_m > 0) & (distance_m < 1.5 * gap_m)
    clear = [
        Span(first, last, int(other))
        for first, last, _ in own.clear
        for other in np.flatnonzero(in_line[last] & in_front[first : last + 1].all(axis=0))
    ]
    near = actor.others & (actor.ahead_m > 0) & (distance_m < 20)
    return _Verdict(clear, own.arguable & (near | actor.roughly_in_line(1)))


_Judges = dict[str, Callable[[_Actor], _Verdict]]
_OF_ALL: _Judges = {
    "starts": partial(_starts_or_stops, sign=1),
    "stops": partial(_starts_or_stops, sign=-1),
    "speeds_up": partial(_changes_speed, sign=1),
    "slows_down": partial(_changes_speed, sign=-1),
    "goes_straight": _goes_straight,
    "keeps_straight": _keeps_straight,
    "turns_left": partial(_turns, sign=1),
    "turns_right": partial(_turns, sign=-1),
    "turns_around": _turns_around,
    "follows": partial(_in_file, way=1),
    "leads": partial(_in_file, way=-1),
    "overtakes": _overtakes,
    "meets": _meets,
    "crosses": _crosses,
}
_ON_ROADS: _Judges = {
    "waits": _stands,
    "keeps_still": _keeps_still,
    "passes": _passes,
    "waits_behind": partial(_behind, event="waits", gap_m=6),
    "stops_behind": partial(_behind, event="stops", gap_m=8),
    "turns_left_behind": partial(_behind, event="turns_left", gap_m=18),
    "turns_right_behind": partial(_behind, event="turns_right", gap_m=18),
}
_IN_THE_AIR: _Judges = {
    "hovers": _stands,
    "climbs": partial(_changes_height, sign=1),
    "descends": partial(_changes_height, sign=-1),
    "approaches": partial(_changes_range, sign=-1),
    "recedes": partial(_changes_range, sign=1),
}
EVENTS = _OF_ALL | _ON_ROADS | _IN_THE_AIR
RELATIONS = frozenset(
    {"follows", "leads", "overtakes", "meets", "crosses", "passes", *(name for name in EVENTS if "behind" in name)}
)


class Conduct(NamedTuple):
    """All that one object does, by event."""

    clear: dict[str, list[Span]]
    arguable: dict[str, tuple[Array, ...]]  # the samples, and for each the other object


def conduct_of(tracks: Tracks, index: int) -> Conduct:
    actor = _Actor(tracks, index)
    verdicts = {event: actor.verdict(event) for event in _OF_ALL | (_ON_ROADS if actor.on_road else _IN_THE_AIR)}
    return Conduct(
        {event: verdict.clear for event, verdict in verdicts.items()},
        {event: verdict.arguable.nonzero() for event, verdict in verdicts.items()},
    )
