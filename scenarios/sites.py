"""A site: a place for the rig and the free air round it, as a stage describes it."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import grey_opening, maximum_filter

from scenarios.lanes import Roads
from sensors.arrays import Array, Triple

_HEADROOM_M = 4.0


@dataclass(frozen=True)
class HeightMap:
    """The top of the scenery over a square. Beyond the square, its edge goes on."""

    corner_m: tuple[float, float]  # the least x and y
    cell_m: float
    top_m: Array  # [x index, y index]

    def at(self, points_m: Array) -> Array:
        index = ((points_m[..., :2] - self.corner_m) / self.cell_m).astype(int).clip(0, len(self.top_m) - 1)
        return self.top_m[index[..., 0], index[..., 1]]

    def widened(self, by_m: float) -> "HeightMap":
        size = 2 * int(np.ceil(by_m / self.cell_m)) + 1
        return HeightMap(self.corner_m, self.cell_m, maximum_filter(self.top_m, size))

    def opened(self, narrowest_m: float) -> "HeightMap":
        """Without what is narrower than this."""
        return replace(self, top_m=grey_opening(self.top_m, max(round(narrowest_m / self.cell_m), 1)))

    def stops_m(self, points_m: Array, toward: Array) -> Array:
        """The greatest height at which the line from each point meets scenery, or else -inf."""
        stops_m, step = np.full(len(points_m), -np.inf), toward / max(np.hypot(*toward[:2]), 0.2)
        for way_m in np.geomspace(1, 200, 64):
            reached_m = points_m + way_m * step
            stops_m = np.where(reached_m[:, 2] < self.at(reached_m), reached_m[:, 2], stops_m)
        return stops_m

    def clear_between(self, start_m: Array, ends_m: Array, steps: int = 48) -> Array:
        """Whether straight lines pass over everything. Samples crowd toward `start_m`."""
        share = (np.arange(1, steps + 1) / steps)[:, None] ** 1.5
        points = start_m[..., None, :] + share * (ends_m - start_m)[..., None, :]
        return (points[..., 2] > self.at(points)).all(axis=-1)


@dataclass(frozen=True)
class Site:
    number: int
    ground_m: Triple
    heights: HeightMap
    roads: Roads | None = None  # for a clip with traffic

    def keep_out(self, by_m: float) -> HeightMap:
        """What a flight must stay above: the scenery and the room that vehicles need, both widened."""
        top_m = self.heights.top_m.copy()
        if self.roads:
            ground_m = np.vstack([self.roads.points_m, *(place.ground_m for place in self.roads.places)])
            index = ((ground_m[:, :2] - self.heights.corner_m) // self.heights.cell_m).astype(int)
            inside = ((index >= 0) & (index < len(top_m))).all(axis=1)
            np.maximum.at(top_m, tuple(index[inside].T), ground_m[inside, 2] + _HEADROOM_M)
        return replace(self.heights, top_m=top_m).widened(by_m)


def open_ground() -> Site:
    """An endless plain, for plans that are made without a stage."""
    return Site(0, (0.0, 0.0, 0.0), HeightMap((0.0, 0.0), 1.0, np.zeros((1, 1))))


def spread_out(spots_m: Array, count: int) -> Array:
    """Pick spots that are far from each other, so that sites share little of their backdrop."""
    chosen, gap = [], np.full(len(spots_m), np.inf)
    for _ in range(count):
        chosen.append(int(gap.argmax()))
        gap = np.minimum(gap, np.linalg.norm(spots_m - spots_m[chosen[-1]], axis=1))
    return spots_m[chosen]
