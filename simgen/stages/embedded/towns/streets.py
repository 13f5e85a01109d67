"""A grid of streets, and what fills the blocks between them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from scenarios.lanes import Place, grid_streets
from sensors import frames
from sensors.arrays import Array, Triple
from sensors.surfaces import Surface
from simgen.meshes import boxes, lathe, quads
from simgen.stages.embedded.materials import (
    ASPHALT,
    GRAVEL,
    LAWN,
    PAVEMENT,
    STONE,
    WATER,
    WHITE_PAINT,
    Material,
    Pattern,
    matte,
)
from simgen.stages.embedded.towns import buildings, props
from simgen.stages.embedded.towns.town import Town, pick

KERB_M = 0.14
_PAVEMENT_M = 3.8
_PLAZA = matte(Surface.CONCRETE, (0.4, 0.34, 0.28), 0.3, tile_width_m=1.2, tile_height_m=0.6)
_SHEDS = [
    matte(Surface.ROOF, colour, 0.4, tile_width_m=0.9, tile_height_m=3, patch_m=2)
    for colour in ((0.07, 0.07, 0.075), (0.22, 0.23, 0.24), (0.2, 0.09, 0.06), (0.08, 0.13, 0.2))
]


class Side(NamedTuple):
    """One edge of a block, walked anticlockwise."""

    start_m: Array
    along: Array
    length_m: float

    @property
    def yaw_deg(self) -> float:
        return float(np.degrees(np.arctan2(self.along[1], self.along[0])))

    def at(self, along_m: float, inward_m: float, z: float = KERB_M) -> Array:
        return np.append(self.start_m + along_m * self.along + inward_m * self.along[::-1] * (-1, 1), z)

    def every(self, gap_m: float, margin_m: float) -> Array:
        return np.linspace(
            margin_m, self.length_m - margin_m, max(round((self.length_m - 2 * margin_m) / gap_m), 0) + 1
        )


class Plot(NamedTuple):
    low_m: Array
    high_m: Array

    @property
    def centre_m(self) -> Array:
        return (self.low_m + self.high_m) / 2

    @property
    def size_m(self) -> Array:
        return self.high_m - self.low_m

    def inset(self, by_m: float) -> "Plot":
        return Plot(self.low_m + by_m, self.high_m - by_m)

    def sides(self) -> list[Side]:
        (x0, y0), (x1, y1) = self
        corners = np.array([(x0, y0), (x1, y0), (x1, y1), (x0, y1), (x0, y0)])
        return [Side(a, frames.unit(b - a), float(np.linalg.norm(b - a))) for a, b in pairwise(corners)]

    def cover(self, town: Town, material: Material, top_m: float, bottom_m: float = -0.5) -> None:
        town.fixed.add(material, boxes((*self.centre_m, (top_m + bottom_m) / 2), (*self.size_m, top_m - bottom_m)))

    def anywhere(self, rng: np.random.Generator, count: int) -> Array:
        return np.c_[rng.uniform(self.low_m, self.high_m, (count, 2)), [KERB_M] * count]


def street_lines(rng: np.random.Generator, start_m: float, end_m: float, gap_m: float) -> Array:
    gaps = rng.uniform(0.85, 1.2, round(abs(end_m - start_m) / gap_m))
    return np.sort(start_m + (end_m - start_m) * np.r_[0, np.cumsum(gaps)] / gaps.sum())


@dataclass
class Streets:
    town: Town
    xs: Array
    ys: Array
    half_m: float
    trees: Sequence[str]
    lamplight: Triple
    signals: bool = False

    def pave(self) -> None:
        """Each stretch is laid as two halves, whose markings run from the junction at their end."""
        half_m, road = self.half_m, ASPHALT._replace(pattern=Pattern.STREET, half_width_m=self.half_m)
        junctions = np.stack(np.meshgrid(self.xs, self.ys, indexing="ij"), axis=-1)
        self.town.fixed.add(ASPHALT, boxes(np.insert(junctions, 2, -0.25, axis=-1), (2 * half_m, 2 * half_m, 0.5)))
        self.town.streets += grid_streets(self.xs, self.ys, half_m)
        # From the outermost streets a rig would face open country.
        self.town.spots += [(x, y, 0) for x, y in junctions[1:-1, 1:-1].reshape(-1, 2)]
        for first, second in ((junctions[:-1], junctions[1:]), (junctions[:, :-1], junctions[:, 1:])):
            for start, end in ((first, second), (second, first)):
                start, way = start.reshape(-1, 1, 2), (end - start).reshape(-1, 1, 2)
                along, length_m = frames.unit(way), np.linalg.norm(way, axis=-1) / 2 - half_m
                uv = np.stack(np.broadcast_arrays(half_m * np.array([-1, 1, 1, -1]), length_m * (0, 0, 1, 1)), axis=-1)
                corners = start + uv[..., :1] * along[..., ::-1] * (-1, 1) + (uv[..., 1:] + half_m) * along
                self.town.fixed.add(road, quads(np.insert(corners, 2, 0, axis=-1), uv))
            between = np.array([first + share * (second - first) for share in np.linspace(0.2, 0.8, 7)]).reshape(-1, 2)
            inner = ((between > junctions[0, 0] + 40) & (between < junctions[-1, -1] - 40)).all(axis=1)
            self.town.spots += [(x, y, 0) for x, y in between[inner]]

    def plots(self) -> Iterator[Plot]:
        for x0, x1 in pairwise(self.xs):
            for y0, y1 in pairwise(self.ys):
                yield Plot(np.array([x0, y0]), np.array([x1, y1])).inset(self.half_m)

    def furnish(self, plot: Plot) -> Plot:
        """The pavement round a block, with its lamps, trees, signs and parked cars. Gives what is left inside."""
        plot.cover(self.town, PAVEMENT, KERB_M)
        for side in plot.sides():
            self.furnish_side(side)
        return plot.inset(_PAVEMENT_M)

    def furnish_side(self, side: Side) -> None:
        town, rng = self.town, self.town.rng
        lamps = side.every(34, 14)
        for along_m in lamps:
            props.street_lamp(town, side.at(along_m, 0.5), side.yaw_deg - 90, self.lamplight)
        if rng.random() < 0.6:
            kind = [pick(rng, self.trees)]
            for along_m in side.every(12, 9):
                if np.abs(lamps - along_m).min() > 3.5 and rng.random() < 0.85:
                    town.plant(kind, side.at(along_m, 1.1), 0.85)
        for along_m in side.every(6.2, 12):
            town.places.append(Place(side.at(along_m, -1.15, 0), np.append(-side.along, 0)))
            if rng.random() < 0.33:
                props.park(town, side.at(along_m, -1.15, 0), side.yaw_deg + 180)
        town.place(
            props.traffic_light if self.signals else props.road_sign, side.at(2, 0.6), side.yaw_deg - 90, variants=4
        )
        town.place(props.bench, side.at(rng.uniform(8, side.length_m - 8), 2.6), side.yaw_deg)


def houses(town: Town, plot: Plot) -> None:
    rng = town.rng
    plot.cover(town, LAWN, KERB_M + 0.02)
    for index, side in enumerate(plot.sides()):
        for along_m in side.every(18, 26 if index % 2 else 9):
            town.place(buildings.house, side.at(along_m, rng.uniform(9, 11)), side.yaw_deg, variants=24)
            town.plant(["bush", "bush", "lime", "birch"], side.at(along_m + rng.uniform(7, 9), 2.5), 0.8)
            front = np.array([side.at(along_m + x, 0.3) for x in np.linspace(-7, 4.5, 7)])
            if rng.random() < 0.5:
                props.fence(town, front, WHITE_PAINT, 0.9)
            else:
                for point in front:
                    town.plant(["bush"], point, 0.6)
    for point in plot.inset(20).anywhere(rng, 5):
        town.plant(["oak", "birch", "spruce", "lime"], point)


def terraces(town: Town, plot: Plot, floors: tuple[int, int]) -> None:
    rng, depth_m = town.rng, 14.0
    for index, side in enumerate(plot.sides()):
        margin_m = (depth_m + 0.6) * (index % 2)
        for start_m, end_m in pairwise(street_lines(rng, margin_m, side.length_m - margin_m, 17)):
            deep_m = depth_m - rng.uniform(0, 1)
            building = buildings.block(rng, end_m - start_m - 0.1, deep_m, int(rng.integers(*floors, endpoint=True)))
            town.build(building, side.at((start_m + end_m) / 2, depth_m - deep_m / 2), side.yaw_deg)
    _courtyard(town, plot.inset(depth_m + 1.5))


def _courtyard(town: Town, yard: Plot) -> None:
    """Gardens, yards and sheds, which show from the air."""
    rng = np.random.default_rng([town.salt, len(town.copies)])
    xs, ys = (street_lines(rng, low_m, high_m, 13) for low_m, high_m in zip(*yard, strict=True))
    for (x0, x1), (y0, y1) in product(pairwise(xs), pairwise(ys)):
        patch = Plot(np.array([x0, y0]), np.array([x1, y1])).inset(0.6)
        patch.cover(town, pick(rng, (LAWN, LAWN, LAWN, GRAVEL, ASPHALT, _PLAZA)), KERB_M + 0.03)
        if rng.random() < 0.35:
            shed = Plot(patch.low_m, patch.low_m + patch.size_m * rng.uniform(0.4, 0.9, 2))
            shed.cover(town, pick(rng, _SHEDS), rng.uniform(2.4, 4))


def towers(town: Town, plot: Plot, floors: tuple[int, int]) -> None:
    rng, quarter_m = town.rng, plot.size_m / 2
    plot.cover(town, _PLAZA, KERB_M + 0.01)
    for corner in ((0, 0), (0, 1), (1, 0), (1, 1)):
        centre_m = (*(plot.low_m + quarter_m * np.add(corner, 0.5)), KERB_M)
        width_m, depth_m = quarter_m * rng.uniform(0.72, 0.94, 2)
        if rng.random() < 0.55:
            town.build(buildings.tower(rng, width_m, depth_m, int(rng.integers(*floors))), centre_m)
        else:
            town.build(buildings.block(rng, width_m, depth_m, int(rng.integers(4, 10))), centre_m, 180 * corner[1])


def fountain(town: Town, centre_m: Array, radius_m: float) -> None:
    basin = [(1, 0), (1, 0.1), (1, 0.1), (0.92, 0.1), (0.92, 0.1), (0.92, 0)]
    column = [
        (0.22, 0),
        (0.18, 0.2),
        (0.07, 0.26),
        (0.06, 0.5),
        (0.3, 0.58),
        (0.3, 0.6),
        (0.05, 0.6),
        (0.03, 1.1),
        (0, 1.16),
    ]
    town.fixed.add(STONE, *(lathe(profile, 28).moved((*centre_m, 0), scale=radius_m) for profile in (basin, column)))
    town.fixed.add(WATER, lathe([(0, 0.08), (0.93, 0.08)], 28).moved((*centre_m, 0), scale=radius_m))


def green(town: Town, plot: Plot, trees: Sequence[str]) -> None:
    """A park or a paved square: open air in the middle of a town."""
    rng, paved = town.rng, town.rng.random() < 0.4
    plot.cover(town, _PLAZA if paved else LAWN, KERB_M + 0.02)
    for axis in () if paved else (0, 1):
        half_m = np.where(np.arange(2) == axis, plot.size_m / 2, 1.6)
        Plot(plot.centre_m - half_m, plot.centre_m + half_m).cover(town, GRAVEL, KERB_M + 0.03 + 0.01 * axis)
    fountain(town, plot.centre_m, 5)
    for side in plot.inset(5).sides():
        for along_m in side.every(11, 3):
            if rng.random() < 0.5:
                town.plant(
                    trees if paved else [*trees, "oak", "bush", "spruce"],
                    side.at(along_m, rng.uniform(0, 1 if paved else 7)),
                )
        props.street_lamp(town, side.at(side.length_m / 2 + 3, 14), side.yaw_deg + 180, props.WHITE_LED)
        town.place(props.bench, side.at(side.length_m / 2 - 3, 18), side.yaw_deg + 90)
    for point in plot.anywhere(rng, 0 if paved else 25):
        town.plant(["tufts"], point, 0.6)
    town.spots += map(tuple, plot.inset(6).anywhere(rng, 14))


def car_park(town: Town, plot: Plot) -> None:
    rng = town.rng
    plot.cover(town, ASPHALT, KERB_M + 0.01)
    front = plot.sides()[0]
    for inward_m in np.arange(6, plot.size_m[1] - 24, 15):
        bays = front.every(2.7, 6)
        town.fixed.add(
            WHITE_PAINT._replace(surface=Surface.ASPHALT),
            boxes([front.at(x + 1.35, inward_m) for x in bays], (0.12, 5, 0.03)),
        )
        for bay, along_m in enumerate(bays):
            town.places.append(Place(front.at(along_m, inward_m), np.array([0, (-1.0) ** (bay // 2), 0])))
        for along_m in bays[rng.random(len(bays)) < 0.4]:
            props.park(town, front.at(along_m, inward_m), pick(rng, (90, -90)))
        props.street_lamp(town, front.at(rng.uniform(0.2, 0.8) * front.length_m, inward_m + 3.2), 90, props.WHITE_LED)
    town.build(buildings.block(rng, 0.8 * front.length_m, 15, 2), front.at(front.length_m / 2, plot.size_m[1] - 8))
    town.spots += map(tuple, plot.anywhere(rng, 10))
