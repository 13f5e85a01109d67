"""Roads as plain data: lanes that lead into each other, and places to park."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from sensors import frames
from sensors.arrays import Array

OPEN_ROAD = -1
_JOINT_M = 0.75
_TURN_LEGS_M = (6.5, 11.0)  # from where a turn begins to its corner: to the right, and to the left


class Lane(NamedTuple):
    points_m: Array  # (N, 3): along its middle, the way that it is driven
    junction: int = OPEN_ROAD  # lanes that cross one junction share a number


class Place(NamedTuple):
    """Room for a car or a van."""

    ground_m: Array
    forward: Array


def flat(points: Array) -> Array:
    """The level part of points or vectors, as complex numbers."""
    return points[..., 0] + 1j * points[..., 1]


def leftward(forward: Array) -> Array:
    return frames.unit(forward[..., (1, 0, 2)] * (-1, 1, 0))


def lengths_m(points_m: Array) -> Array:
    """From the start of a line to each of its points."""
    return np.append(0, np.abs(np.diff(flat(points_m))).cumsum())


def along(points_m: Array, distances_m: Array) -> Array:
    known_m = lengths_m(points_m)
    return np.column_stack([np.interp(distances_m, known_m, axis) for axis in points_m.T])


def evenly(points_m: Array, trim_m: float = 0.0) -> Array:
    """A line with a point about each metre, less `trim_m` at both ends."""
    end_m = lengths_m(points_m)[-1] - trim_m
    return along(points_m, np.linspace(trim_m, end_m, max(round(end_m - trim_m), 1) + 1))


class Roads:
    """A lane leads into those that start where it ends. The points of all lanes are numbered in one run."""

    def __init__(self, lanes: Sequence[Lane], places: Sequence[Place] = ()) -> None:
        self.lanes, self.places = [lane._replace(points_m=evenly(lane.points_m)) for lane in lanes], list(places)
        counts = [len(lane.points_m) for lane in self.lanes]
        self.first = np.append(0, np.cumsum(counts))
        self.points_m = np.vstack([lane.points_m for lane in self.lanes])
        self.lane = np.repeat(np.arange(len(counts)), counts)
        self.junction = np.repeat([lane.junction for lane in self.lanes], counts)
        steps_m = np.diff(self.points_m, axis=0, append=self.points_m[-1:])
        steps_m[self.first[1:] - 1] = steps_m[self.first[1:] - 2]
        self.forward = frames.unit(steps_m)

    @cached_property
    def tree(self) -> KDTree:
        return KDTree(self.points_m, balanced_tree=False)

    @cached_property
    def onward(self) -> list[list[int]]:
        starts, ends = self.first[:-1], self.first[1:] - 1
        joined = KDTree(self.points_m[starts]).query_ball_point(self.points_m[ends], _JOINT_M, return_sorted=True)
        return [
            [lane for lane in lanes if lane != own and self.forward[starts[lane]] @ self.forward[ends[own]] > 0.5]
            for own, lanes in enumerate(joined)
        ]

    def point_near(self, position_m: Array, forward: Array, within_m: float) -> int | None:
        """The nearest point of an open road that runs this way."""
        near = np.array(self.tree.query_ball_point(position_m, within_m, return_sorted=True), int)
        near = near[(self.junction[near] == OPEN_ROAD) & (self.forward[near] @ forward > 0.95)]
        return int(near[np.linalg.norm(self.points_m[near] - position_m, axis=1).argmin()]) if len(near) else None

    def to_end_m(self, point: int) -> int:
        """From a point to the end of its lane."""
        return int(self.first[self.lane[point] + 1] - 1 - point)


class Street(NamedTuple):
    """A two-way road between junctions, driven on the right. Streets whose ends meet are joined."""

    centre_m: Array
    offsets_m: tuple[float, ...]  # of the lanes from the centre, the innermost first
    setback_m: float  # from the middle of a junction to where vehicles wait


def lanes_of(streets: Sequence[Street]) -> list[Lane]:
    lanes: list[Lane] = []
    arriving, leaving = defaultdict(list), defaultdict(list)
    for (number, street), way in product(enumerate(streets), (1, -1)):
        centre_m = evenly(street.centre_m[::way], street.setback_m)
        right = -leftward(np.gradient(centre_m, axis=0))
        abreast = [centre_m + offset_m * right for offset_m in street.offsets_m]
        lanes += map(Lane, abreast)
        start, end = (tuple(point[:2].round(1)) for point in street.centre_m[[0, -1]][::way])
        leaving[start].append((number, abreast))
        arriving[end].append((number, abreast))
    for junction, (node, arrivals) in enumerate(arriving.items()):
        for (come, ins), (go, outs) in product(arrivals, leaving[node]):
            if come != go:
                lanes += (Lane(line, junction) for line in _ways_across(ins, outs, only_way=len(arrivals) == 2))
    return lanes


def _ways_across(ins: list[Array], outs: list[Array], only_way: bool) -> Iterator[Array]:
    """Left turns are made from the innermost lane, and right turns from the outermost."""
    before, after = frames.unit(ins[0][-1] - ins[0][-2]), frames.unit(outs[0][1] - outs[0][0])
    sine = (flat(after) / flat(before)).imag
    pairs = [(line_in[-1], line_out[0]) for line_in, line_out in zip(ins, outs, strict=False)]
    if abs(sine) < 0.5:
        yield from map(np.array, pairs)
        return
    share = np.linspace(0, 1, 17)[:, None]
    for start, end in pairs if only_way else [pairs[0 if sine > 0 else -1]]:
        corner = start + before * (flat(after) * flat(end - start).conj()).imag / sine
        leg_m = min(_TURN_LEGS_M[int(sine > 0)], *np.abs(flat(np.array([start, end]) - corner)).tolist())
        yield np.vstack([start, corner - leg_m * (before * (1 - share) ** 2 - after * share**2), end])


def grid_streets(xs: Array, ys: Array, half_m: float) -> list[Street]:
    """Streets that are `half_m` from centre to kerb, of which 2.2 m is for parking."""
    ends = [((a, y, 0), (b, y, 0)) for a, b in pairwise(xs) for y in ys]
    ends += [((x, a, 0), (x, b, 0)) for a, b in pairwise(ys) for x in xs]
    return [Street(np.array(pair, float), (1.7, 4.9) if half_m > 7 else (1.7,), half_m + 6.2) for pair in ends]


@cache
def plain_grid() -> Roads:
    """Avenues that cross at the origin, for plans that are made without a stage."""
    lines = np.arange(-3, 4) * 96.0
    lanes = lanes_of(grid_streets(lines, lines, 8.8))
    kerbs = [
        (lane.points_m[8:-8:6], frames.unit(lane.points_m[1] - lane.points_m[0]))
        for lane in lanes[1::2]
        if lane.junction == OPEN_ROAD
    ]
    return Roads(lanes, [Place(point - 2.75 * leftward(way), way) for points, way in kerbs for point in points])
