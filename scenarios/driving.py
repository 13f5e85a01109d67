"""Drivers on their routes, step by step: they follow, take turns at junctions, pull out and overtake.

Speeds come from the Intelligent Driver Model (Treiber, Hennecke and Helbing, 2000). Level positions are complex
numbers. A route has a station each metre, and a vehicle's two axles both keep to it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from scenarios.flight import reachable
from scenarios.lanes import OPEN_ROAD, Roads, flat, leftward, lengths_m
from sensors import frames
from sensors.arrays import Array, Triple

STEP_S = 0.25
AXLE = 0.34  # of a vehicle's length, either side of its middle
PULL_OUT_M = 9.0
_BEHIND = 8  # stations of a route before the front axle's first
_LOOK_M = np.arange(0.5, 37, 2.0)
_BRAKING_MPS2, _HARDEST_MPS2, _SIDEWAYS_MPS2 = 2.8, 7.0, 3.3
_HEADWAY_S, _QUEUE_GAP_M, _LINE_GAP_M = 0.75, 1.8, 0.6
_GREEN_S, _AMBER_S = 7.5, 1.0
_LANE_M, _CHANGE_M, _CROSSING_M = 3.4, 18.0, 2.8
_FAR = 1e6


class Driver(NamedTuple):
    size_m: Triple
    front_m: Array  # where its front axle starts
    forward: Array
    point: int  # of the lane that it is in, or that it pulls out into
    cruise_mps: float
    leaves_s: float = -np.inf  # when it wants to leave its parking place
    halt_s: tuple[float, float] = (np.inf, np.inf)  # between these times it stands in its lane


class Drive:
    """Arrays have a row for each driver."""

    def __init__(
        self,
        roads: Roads,
        drivers: Sequence[Driver],
        home: tuple[complex, float],
        times_s: Array,
        rng: np.random.Generator,
    ) -> None:
        """Drivers tend back to `home`, a centre and a radius."""
        self.roads, self.home, self.times_s, self.rng = roads, home, times_s, rng
        sizes_m, _, _, _, self.cruise_mps, self.leaves_s, self.halt_s = map(np.array, zip(*drivers, strict=True))
        self.length_m, self.width_m, _ = sizes_m.T
        self.all, self.long = np.arange(len(drivers)), self.length_m > 6
        self.eager_mps2 = np.where(self.long, 1.7, 2.7) * rng.uniform(0.85, 1.15, len(drivers))
        shape = (len(drivers), int(self.cruise_mps.max() * np.ptp(times_s)) + 100)
        self.route_m, self.limit_mps = np.zeros((*shape, 3)), np.zeros(shape)
        # For each station: the point of a lane, the station at which the next junction starts, and where that ends.
        self.point, self.entry, self.exit = np.zeros((3, *shape), int)
        for index, driver in enumerate(drivers):
            self.route_m[index, : _BEHIND + 1] = driver.front_m + np.arange(-_BEHIND, 1)[:, None] * driver.forward
            self._route(index, _BEHIND, driver.point, PULL_OUT_M)
        self.front = np.full(len(drivers), float(_BEHIND))  # the station of the front axle
        self.parked = np.isfinite(self.leaves_s)
        self.speed_mps = np.where(self.parked, 0, self.cruise_mps)
        self.merged_at = np.zeros(len(drivers))  # the station at which its last change of lane ends
        self.cleared_to = np.zeros(len(drivers), int)  # and at which the last junction that it was let into ends
        self.crossing: dict[int, dict[int, tuple[int, int]]] = {}  # junction, driver: its lane and its last station
        self.signals: dict[int, tuple[complex, float]] = {}
        self.conflicts: dict[tuple[int, int], bool] = {}

    def run(self) -> tuple[Array, Array]:
        """The ground under the front axles and the rear ones (times, drivers, 2, 3), and when each driver set off."""
        axles_m, set_off_s = [], np.where(self.parked, np.inf, -np.inf)
        for time_s in self.times_s:
            axles_m.append(self._at(self.front[:, None] - self.length_m[:, None] * (0, 2 * AXLE)))
            self._step(time_s, axles_m[-1])
            set_off_s[~self.parked & (set_off_s > time_s)] = time_s
        return np.array(axles_m), set_off_s

    def _at(self, stations: Array) -> Array:
        whole = np.minimum(stations.astype(int), self.route_m.shape[1] - 2)
        before, after = (self.route_m[self.all[:, None], whole + step] for step in (0, 1))
        return before + (stations - whole)[..., None] * (after - before)

    def _route(self, index: int, station: int, point: int, merge_m: float) -> None:
        """Lay a route anew from a station, which eases over into the lane of `point` and wanders on from there."""
        roads, count = self.roads, self.route_m.shape[1] - station
        lane = roads.lane[point]
        runs = [np.arange(point, roads.first[lane + 1])]
        found = len(runs[0])
        while found < 1.2 * count and roads.onward[lane]:
            lane = self._choose(roads.onward[lane], self.long[index])
            runs.append(np.arange(roads.first[lane] + 1, roads.first[lane + 1]))
            found += len(runs[-1])
        points = np.concatenate(runs)
        line_m, metres = roads.points_m[points], np.arange(count, dtype=float)
        known_m = lengths_m(line_m)
        route_m = np.column_stack([np.interp(metres, known_m, axis) for axis in line_m.T])
        route_m += np.maximum(metres - known_m[-1], 0)[:, None] * roads.forward[points[-1]]
        eased = np.cos(np.pi / 2 * np.minimum(metres / merge_m, 1)) ** 2
        route_m += eased[:, None] * (self.route_m[index, station] - route_m[0])
        self.route_m[index, station:] = route_m
        self.point[index, station:] = points = points[np.searchsorted(known_m[:-1], metres)]

        steps = np.diff(flat(route_m))
        bend = np.abs(np.angle(steps[2:] * steps[:-2].conj())) / 2 + 1e-6
        limit_mps = np.minimum(np.sqrt(_SIDEWAYS_MPS2 / np.r_[bend[0], bend, 1e-6, 1e-6]), self.cruise_mps[index])
        self.limit_mps[index, station:] = reachable(np.maximum(limit_mps, 3), metres, 0.6 * _BRAKING_MPS2)

        inside = (roads.junction[points] != OPEN_ROAD) | (metres >= known_m[-1])  # a dead end is never entered
        entry = _next(inside & ~np.append(False, inside[:-1]))
        self.entry[index, station:] = station + entry
        self.exit[index, station:] = station + np.append(_next(~inside), _FAR)[np.minimum(entry, count)]

    def _choose(self, lanes: list[int], long: bool) -> int:
        if len(lanes) == 1:
            return lanes[0]
        roads, (centre, radius_m), weights = self.roads, self.home, []
        for lane in lanes:
            first, last = roads.first[lane], roads.first[lane + 1] - 1
            (x, y, _), (dx, dy, _) = roads.points_m[last].tolist(), roads.forward[last].tolist()
            strays_m = max(abs(complex(x + 40 * dx, y + 40 * dy) - centre) - radius_m, 0)
            straight = roads.forward[first] @ roads.forward[last] > 0.8
            weights.append((1.0 if long else -0.3) * straight - strays_m / 20 + self.rng.gumbel())
        return lanes[weights.index(max(weights))]

    def _step(self, time_s: float, axles_m: Array) -> None:
        front, rear = flat(axles_m).T
        self.centre, self.heading, self.level_m = (
            (front + rear) / 2,
            np.exp(1j * np.angle(front - rear)),
            axles_m[:, 0, 2],
        )
        station, nose = self.front.astype(int), self.front + (0.5 - AXLE) * self.length_m
        gap_m, leader = self._leaders(nose)
        leader_mps = self.speed_mps[leader] * np.maximum((self.heading[leader] / self.heading).real, 0)
        line_m = self._give_way(time_s, station, nose, gap_m, leader)
        if time_s == self.times_s[0]:
            room_m = np.maximum(np.minimum(gap_m, line_m) - _QUEUE_GAP_M, 0)
            self.speed_mps = np.minimum(self.speed_mps, np.sqrt(_BRAKING_MPS2 * room_m))

        speed = self.speed_mps

        def crowding(room_m: Array, closing_mps: Array, least_m: float, headway_s: float) -> Array:
            wanted_m = speed * (headway_s + closing_mps / (2 * np.sqrt(self.eager_mps2 * _BRAKING_MPS2)))
            return ((least_m + np.maximum(wanted_m, 0)) / np.maximum(room_m, 0.05)) ** 2

        crowded = np.maximum(
            crowding(gap_m, speed - leader_mps, _QUEUE_GAP_M, _HEADWAY_S), crowding(line_m, speed, _LINE_GAP_M, 0.2)
        )
        push = self.eager_mps2 * (1 - np.maximum((speed / self.limit_mps[self.all, station]) ** 4, crowded))
        open_road = (self.front - self.length_m > self.cleared_to) & (self.front > self.merged_at)
        halting = (self.halt_s[:, 0] < time_s) & (time_s < self.halt_s[:, 1]) & open_road
        push = np.where(halting, np.minimum(push, -_BRAKING_MPS2), push)
        # A driver who has all but stopped stands, and does not creep.
        stands = self.parked | ((speed < 0.35) & (push < 0.6))
        self.speed_mps = np.where(stands, 0, np.maximum(speed + np.maximum(push, -_HARDEST_MPS2) * STEP_S, 0))

        for index in np.flatnonzero(self.parked & (self.leaves_s <= time_s)).tolist():
            if self._is_free(index, self.point[index, _BEHIND]):
                self.parked[index], self.merged_at[index] = False, _BEHIND + PULL_OUT_M
        held_up = (gap_m < 10 + 2 * speed) & (leader_mps < self.cruise_mps - 2.5) & (gap_m > 5) & (speed > 2)
        for index in np.flatnonzero(held_up & open_road & ~halting & (line_m > gap_m + 14) & (line_m > 30)).tolist():
            self._overtake(index, station[index] + 1)
        self.front = self.front + self.speed_mps * STEP_S

    def _leaders(self, nose: Array) -> tuple[Array, Array]:
        """How far each driver's route is free, and who is in the way there. One who merges also claims room ahead."""
        merging = np.flatnonzero(self.front < self.merged_at)
        owner, centre, heading = np.append(self.all, merging), self.centre, self.heading
        if len(merging):
            claim = flat(self._at(self.front[:, None] + (4, 8))[merging])
            centre = np.append(centre, claim.mean(axis=1))
            heading = np.append(heading, np.exp(1j * np.angle(claim[:, 1] - claim[:, 0])))
        ahead = flat(self.route_m[self.all[:, None], (nose[:, None] + _LOOK_M).astype(int)])
        middle = ahead[:, len(_LOOK_M) // 2]
        own, other = (np.abs(centre - middle[:, None]) < _LOOK_M[-1] / 2 + 7).nonzero()
        apart = (own != owner[other]) & (np.abs(self.level_m[own] - self.level_m[owner[other]]) < 4.5)
        own, other = own[apart & ~self.parked[owner[other]]], other[apart & ~self.parked[owner[other]]]
        seen = (ahead[own] - centre[other, None]) * heading[other, None].conj()
        half_m, clear_m = self.length_m[owner[other]] / 2, (self.width_m[own] + self.width_m[owner[other]]) / 2 + 0.15
        inside = (np.abs(seen.imag) < clear_m[:, None]) & (np.abs(seen.real) < half_m[:, None] + 0.5)
        pair = np.flatnonzero(inside.any(axis=1))
        own, other, look = own[pair], other[pair], inside[pair].argmax(axis=1)
        aligned = (heading[other] / self.heading[own]).real > 0.8
        past_m = np.where(aligned, np.minimum(half_m[pair] + seen[pair, look].real, 2), 1.5)
        free_m = np.floor(nose[own] + _LOOK_M[look]) - nose[own] - past_m
        gap_m, leader = np.full(len(nose), _FAR), self.all.copy()
        order = np.argsort(-free_m)  # so that the nearest is written last
        gap_m[own[order]], leader[own[order]] = free_m[order], owner[other[order]]
        return gap_m, leader

    def _give_way(self, time_s: float, station: Array, nose: Array, gap_m: Array, leader: Array) -> Array:
        """Let drivers into junctions. Gives the way to the first line that each may not cross."""
        upcoming = np.minimum(np.maximum(station, self.cleared_to), self.entry.shape[1] - 1)
        entry, leave = self.entry[self.all, upcoming], self.exit[self.all, upcoming]
        line_m = entry - 1 - nose
        first = (gap_m > line_m) | (self.cleared_to[leader] > self.front[leader])
        near = (line_m < 3 + self.speed_mps * (1 + self.speed_mps / (2 * _BRAKING_MPS2))) & (leave < _FAR)
        for index in np.flatnonzero(near & first & ~self.parked).tolist():
            arrives_s = time_s + line_m[index] / max(self.speed_mps[index], 3)
            if self._admits(index, entry[index], leave[index], (time_s, arrives_s + _AMBER_S)):
                self.cleared_to[index], line_m[index] = leave[index], _FAR
        return line_m

    def _admits(self, index: int, entry: int, leave: int, span_s: tuple[float, float]) -> bool:
        """The two axes of a junction have green in turn, and no two drivers in it have ways that cross."""
        point = self.point[index, min(entry + 1, leave - 1)]
        junction, lane, way = (
            int(self.roads.junction[point]),
            int(self.roads.lane[point]),
            flat(self.roads.forward[point]),
        )
        if junction not in self.signals:
            self.signals[junction] = complex(way), self.rng.uniform(0, 2 * _GREEN_S)
        axis, phase_s = self.signals[junction]
        turn = abs((way / axis).real) > 0.7
        if any((time_s + phase_s) // _GREEN_S % 2 == turn for time_s in span_s):
            return False
        within = self.crossing.get(junction, {})
        self.crossing[junction] = within = {i: held for i, held in within.items() if self.front[i] < held[1]}
        if any(self._cross(lane, other, self.long[index] or self.long[i]) for i, (other, _) in within.items()):
            return False
        beyond = flat(self.route_m[index, min(leave + 3, self.route_m.shape[1] - 1)])
        if ((np.abs(self.centre - beyond) < 2.8) & (self.speed_mps < 1) & ~self.parked).any():
            return False
        within[index] = lane, leave - 3 + int(0.8 * self.length_m[index])
        return True

    def _cross(self, first: int, second: int, long: bool) -> bool:
        """Whether two lanes of a junction come too near. Long vehicles swing wide in a turn."""
        if (key := (first, second + len(self.roads.lanes) * bool(long))) not in self.conflicts:
            a, b = (flat(self.roads.lanes[lane].points_m) for lane in (first, second))
            turns = any(abs(line[-1] - line[0]) < 0.95 * np.abs(np.diff(line)).sum() for line in (a, b))
            self.conflicts[key] = abs(a[0] - b[0]) > 1 and np.abs(a[:, None] - b).min() < _CROSSING_M + 2 * (
                long and turns
            )
        return self.conflicts[key]

    def _is_free(self, index: int, point: int) -> bool:
        """Whether a lane has room at a point, and those who come up to it have time to brake."""
        way = flat(self.roads.forward[point])
        seen = (self.centre - flat(self.roads.points_m[point])) / way
        closing_mps = np.maximum(self.speed_mps - self.speed_mps[index], 0)
        behind_m = self.length_m[index] + 1 + closing_mps * (0.8 + closing_mps / (2 * _BRAKING_MPS2))
        ahead_m = 6 + 1.5 * np.maximum(self.speed_mps[index] - self.speed_mps, 0)
        abreast = np.abs(seen.imag) < np.where(self.front < self.merged_at, 5, 2.2)
        there = abreast & (seen.real > -behind_m - self.length_m / 2) & (seen.real < ahead_m + self.length_m / 2)
        return not (there & ~self.parked & (self.all != index)).any()

    def _overtake(self, index: int, station: int) -> None:
        roads, here = self.roads, self.point[index, station]
        if (station + index) % 2 or self.cleared_to[index] > station:  # a glance now and then is enough
            return
        forward = roads.forward[here]
        point = roads.point_near(self.route_m[index, station] + _LANE_M * leftward(forward), forward, 1.0)
        if point is not None and roads.to_end_m(point) > _CHANGE_M + 8 and self._is_free(index, point):
            self._route(index, station, point, _CHANGE_M)
            self.merged_at[index] = station + _CHANGE_M


def _next(marked: Array) -> Array:
    """For each place in a row, the first marked one from there on."""
    return np.minimum.accumulate(np.where(marked, np.arange(len(marked)), int(_FAR))[::-1])[::-1]


def poses_on(ground_m: Array, forward: Array, height_m: Array) -> Array:
    """Of vehicles that stand on these points."""
    forward = frames.unit(forward)
    left = leftward(forward)
    up = np.cross(forward, left)
    return frames.pose(np.stack([forward, left, up], axis=-1), ground_m + up * height_m[..., None] / 2)
