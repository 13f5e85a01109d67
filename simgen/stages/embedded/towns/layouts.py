"""The three towns that have a street grid."""

import numpy as np

from sensors.arrays import Array
from simgen.meshes import boxes, cylinder, lathe, quads
from simgen.stages.embedded.materials import ASPHALT, CONCRETE, DARK_STEEL, LAWN, PAVEMENT, STONE, TIMBER, WHITE_PAINT
from simgen.stages.embedded.towns import buildings, props
from simgen.stages.embedded.towns.land import Land, hills, ramp
from simgen.stages.embedded.towns.streets import (
    KERB_M,
    Plot,
    Side,
    Streets,
    car_park,
    fountain,
    green,
    houses,
    street_lines,
    terraces,
    towers,
)
from simgen.stages.embedded.towns.town import Town

_WATER_M = -2.0


def _embankment(streets: Streets, side: Side, width_m: float) -> None:
    """A promenade that runs inward from `side`, and ends in a wall and a railing over the water."""
    town = streets.town
    ends = np.array([side.at(0, 0)[:2], side.at(side.length_m, width_m)[:2]])
    walk = Plot(ends.min(axis=0), ends.max(axis=0))
    walk.cover(town, PAVEMENT, KERB_M)
    walk.inset(-0.02).cover(town, STONE, -0.02, -6)
    streets.furnish_side(side)
    props.fence(town, np.array([side.at(along_m, width_m - 0.3) for along_m in side.every(2, 0.1)]), DARK_STEEL)
    town.spots += [tuple(side.at(along_m, 0.65 * width_m)) for along_m in side.every(14, 6)]


def _bridge(town: Town, y: float, half_span_m: float, half_m: float) -> None:
    """Three stone arches under a street that runs along x."""
    x = np.linspace(-half_span_m, half_span_m, 73)
    soffit_m = _WATER_M - 0.6 + 2.1 * np.abs(np.sin(3 * np.pi * (x / half_span_m + 1) / 2)) ** 0.55
    near, far = (np.column_stack([x, 0 * x + y + side * (half_m + 0.4), soffit_m]) for side in (-1, 1))
    town.fixed.add(STONE, quads(np.stack([near[:-1], near[1:], far[1:], far[:-1]], axis=1)))
    for edge in (near, far):
        top = edge * (1, 1, 0)
        town.fixed.add(STONE, quads(np.stack([edge[:-1], edge[1:], top[1:], top[:-1]], axis=1)))
        town.fixed.add(
            STONE, boxes((0, y + np.sign(edge[0, 1] - y) * (half_m + 0.25), 0.4), (2 * half_span_m, 0.5, 1.2))
        )


def _outskirts(town: Town, land: Land, from_m: float, homes: int, blocks: int = 0, tall: int = 0) -> None:
    for make, count, to_m in (
        (buildings.house, homes, 900),
        (buildings.far_block, blocks, 1000),
        (buildings.far_tower, tall, 1100),
    ):
        for point in land.scatter(count, from_m, to_m):
            town.place(make, point, 90 * int(town.rng.integers(4)), variants=14)
    for point in land.scatter(4, from_m, 800):
        town.place(props.mast, point)
    for point in land.scatter(500, from_m - 18, from_m + 60):
        town.plant(["oak", "oak", "poplar", "birch", "spruce"], point)


def river_town(town: Town) -> None:
    """Town01: low houses and an old centre, on both banks of a river with stone bridges."""
    rng, bank_m, half_m = town.rng, 24.0, 5.6
    ground = hills(rng, 380, 55)

    def relief(x: Array, y: Array) -> Array:
        return np.where(
            (np.abs(x) < bank_m + 1) & (np.abs(y) < 1700),
            -4,
            ground(x, y) * ramp(np.abs(x) + np.abs(y) / 12, 40, 420) - 0.06,
        )

    land = Land(town, relief, 40, extra_x=(-bank_m - 3, -bank_m - 0.5, bank_m + 0.5, bank_m + 3))
    land.flood(_WATER_M)
    quay_m = bank_m + 8 + half_m
    xs = np.r_[street_lines(rng, -quay_m, -310, 90), street_lines(rng, quay_m, 310, 90)]
    streets = Streets(
        town, xs, street_lines(rng, -300, 300, 86), half_m, ["lime", "birch", "lime", "poplar"], props.SODIUM
    )
    streets.pave()
    for y in streets.ys:
        _bridge(town, y, bank_m + 1, half_m)
    inland = sorted(
        (plot for plot in streets.plots() if abs(plot.centre_m[0]) > quay_m), key=lambda plot: np.hypot(*plot.centre_m)
    )
    for plot in streets.plots():
        for side in plot.sides()[1::2] if abs(plot.centre_m[0]) < quay_m else ():
            _embankment(streets, side, 8)
    for rank, plot in enumerate(inland):
        inside = streets.furnish(plot)
        if rank == 2:
            inside.cover(town, LAWN, KERB_M + 0.02)
            town.build(buildings.church(rng), (*inside.centre_m, KERB_M))
            town.spots += map(tuple, inside.anywhere(rng, 10))
        elif rank % 8 == 5:
            green(town, inside, ["lime", "birch"])
        elif rank < 10:
            terraces(town, inside, (2, 4))
        else:
            houses(town, inside)
            side = plot.sides()[0]
            props.power_line(town, np.array([side.at(along_m, 3.2) for along_m in side.every(32, 3)]))
    _outskirts(town, land, 345, homes=160)
    land.grow_woods(390, 2600)


def _fill_city(streets: Streets, plots: list[Plot], heart_m: Array, core_m: float, floors: tuple[int, int]) -> None:
    town = streets.town
    for plot in plots:
        inside, lot = streets.furnish(plot), town.rng.random()
        if lot < 0.2:
            green(town, inside, streets.trees)
        elif lot < 0.3:
            car_park(town, inside)
        elif np.linalg.norm(plot.centre_m - heart_m) < core_m * town.rng.uniform(0.7, 1.3):
            towers(town, inside, floors)
        else:
            terraces(town, inside, (3, 7))


def _roundabout(town: Town, plot: Plot) -> None:
    """A whole block given over to a ring road round a planted island."""
    radius_m, centre = plot.size_m.min() / 2 - 13, (*plot.centre_m, 0)
    plot.cover(town, ASPHALT, 0)
    town.fixed.add(CONCRETE, cylinder(radius_m, -0.1, 0.2, 64).moved(centre))
    town.fixed.add(LAWN, lathe([(radius_m - 0.5, 0.21), (0, 0.3)], 64).moved(centre))
    for out_m in (0.8, 4.6, 8.4, 12.2):
        town.fixed.add(
            WHITE_PAINT, lathe([(radius_m + out_m, 0.006), (radius_m + out_m + 0.14, 0.006)], 96).moved(centre)
        )
    fountain(town, plot.centre_m, 9)
    for index in range(24):
        way = np.array([np.cos(np.radians(15 * index)), np.sin(np.radians(15 * index)), 0])
        town.plant(["bush"], centre + 11 * way, 0.7)
        if index % 3 == 0:
            props.street_lamp(town, centre + (radius_m - 1) * way, 15 * index, props.WHITE_LED)
            town.spots.append(tuple(centre + (radius_m + 9) * way))


def city(town: Town) -> None:
    """Town03: wide avenues, a roundabout at the centre, and towers round it."""
    rng = town.rng
    land = Land(town, hills(rng, 1050, 60), 60)
    xs, ys = (street_lines(rng, -335, 335, 96) for _ in range(2))
    streets = Streets(town, xs, ys, 8.8, ["lime", "lime", "birch", "oak"], props.WHITE_LED, signals=True)
    streets.pave()
    centre, *others = sorted(streets.plots(), key=lambda plot: np.hypot(*plot.centre_m))
    _roundabout(town, centre)
    _fill_city(streets, others, rng.uniform(-90, 90, 2), 170, (11, 32))
    _outskirts(town, land, 375, homes=120, blocks=420, tall=45)
    land.grow_woods(700, 1200)


def waterfront(town: Town) -> None:
    """Town10HD: a downtown on a bay, with a palm-lined promenade, piers and a far shore."""
    rng, half_m, shore_m = town.rng, 8.8, -190.0
    ground = hills(rng, 1000, 70)

    def relief(x: Array, y: Array) -> Array:
        bay = (y < shore_m + 1) * (1 - ramp(np.hypot(x / 1.5, y - shore_m), 750, 1000))
        return ground(x, y) * (1 - bay) - 6 * bay

    land = Land(town, relief, 60, extra_y=(shore_m + 0.5, shore_m + 4))
    land.flood(_WATER_M)
    xs, ys = street_lines(rng, -335, 335, 96), street_lines(rng, shore_m + 20 + half_m, 320, 94)
    streets = Streets(town, xs, ys, half_m, ["palm", "palm", "lime"], props.WHITE_LED, signals=True)
    streets.pave()
    for start_m, end_m in zip(xs[1:] + half_m, np.r_[xs[0] - half_m, xs[1:-1] + half_m], strict=True):
        side = Side(np.array([start_m, ys[0] - half_m]), np.array([-1.0, 0]), start_m - end_m)
        _embankment(streets, side, 20)
        for along_m in side.every(15, 7):
            town.plant(["palm"], side.at(along_m, 5.5))
        pier_m = rng.uniform(0.2, 0.8) * side.length_m
        town.fixed.add(
            TIMBER._replace(tile_width_m=4, tile_height_m=0.2), boxes(side.at(pier_m, 48, -1.1), (3.5, 56, 0.3))
        )
        for out_m in range(26, 76, 7):
            town.fixed.add(
                TIMBER, *(cylinder(0.18, -4, -0.1, 6).moved(side.at(pier_m + x, out_m, 0)) for x in (-1.8, 1.8))
            )
            for x in (-7.5, 7.5):
                if rng.random() < 0.45:
                    town.place(props.boat, side.at(pier_m + x, out_m, _WATER_M), 90 + 12 * x, rng.uniform(0.75, 1.1))
    _fill_city(streets, list(streets.plots()), np.array([rng.uniform(-80, 80), 0]), 230, (14, 44))
    _outskirts(town, land, 375, homes=80, blocks=480, tall=80)
    for point in land.scatter(260, 1000, 1500):
        town.place(buildings.far_block, point, variants=14)
    land.grow_woods(750, 1500)
