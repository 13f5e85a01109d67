"""Town07: rolling fields, hedges, farms and forest."""

from itertools import pairwise, product

import numpy as np
from scipy.interpolate import BSpline

from scenarios.lanes import Lane, Place, Street, evenly, leftward
from sensors import frames
from sensors.arrays import Array
from sensors.surfaces import Surface
from simgen.meshes import sheets
from simgen.stages.embedded.materials import ASPHALT, GRAVEL, TIMBER, Material, Pattern, matte
from simgen.stages.embedded.towns import buildings, props
from simgen.stages.embedded.towns.land import FIELD_M, Land, field_coordinates, from_field_coordinates, hills, swell
from simgen.stages.embedded.towns.town import Town, pick

_LANE = ASPHALT._replace(pattern=Pattern.LANE, half_width_m=3.1, colour=(0.15, 0.148, 0.145))
_FOREST_FLOOR = matte(Surface.GRASS, (0.075, 0.055, 0.03), other=(0.04, 0.07, 0.02), patch_m=2)
_ACROSS_A_WOOD = np.linspace(0.06, 0.94, 24)
_FIELDS = (3, 4)  # out from the centre, along x and y
_SETBACK_M, _LANE_OFFSET_M = 10.0, 1.5


class _Boundary:
    """A line between fields, in steps of about 3 m."""

    def __init__(self, land: Land, axis: int, line: int, start: float, end: float) -> None:
        along = np.linspace(start, end, round(35 * (end - start)))
        self.land, self.points = land, from_field_coordinates(*((line, along), (along, line))[axis])
        self.ahead = frames.unit(np.gradient(self.points, axis=0))

    def beside(self, left_m: float) -> Array:
        return self.land.on_ground(self.points + left_m * self.ahead[:, ::-1] * (-1, 1))

    def yaw_deg(self, index: int) -> float:
        return float(np.degrees(np.arctan2(*self.ahead[index, ::-1])))

    def surface(self, material: Material, half_m: float, lift_m: float) -> None:
        across_m = np.linspace(-half_m, half_m, 5)
        points = np.stack([self.beside(left_m) for left_m in across_m], axis=1) + (0, 0, lift_m)
        uv = np.stack(np.broadcast_arrays(across_m, 3.0 * np.arange(len(points))[:, None]), axis=-1)
        self.land.town.fixed.add(material, sheets(points, uv))


def _farm(town: Town, road: _Boundary, index: int, side: int) -> None:
    yaw_deg = road.yaw_deg(index) + 180 * (side < 0)
    town.place(buildings.house, road.beside(side * 17)[index], yaw_deg, variants=10)
    town.place(buildings.barn, road.beside(side * 27)[index + 8], yaw_deg + pick(town.rng, (0, 90)), variants=5)
    for silo in range(town.rng.integers(3)):
        town.place(buildings.silo, road.beside(side * (22 + 7 * silo))[index + 14], variants=3)
    props.park(town, road.beside(side * 8)[index + 3], yaw_deg + 70)
    props.street_lamp(town, road.beside(side * 5)[index + 1], yaw_deg - 90, props.SODIUM)
    props.street_lamp(town, road.beside(side * 12)[index + 10], yaw_deg + 90, props.WHITE_LED)
    for _ in range(5):
        place = road.beside(side * town.rng.uniform(10, 42))[index - town.rng.integers(4, 7)]
        town.plant(["oak", "birch", "spruce", "lime"], place)


def _turning_circle(land: Land, centre_m: Array) -> None:
    """A gravel loop at the end of a road, from the lane that arrives to the one that leaves."""
    forward = frames.unit((centre_m[-1] - centre_m[-2]) * (1, 1, 0))
    half = np.array([(0, _LANE_OFFSET_M), (8, _LANE_OFFSET_M), (16, _LANE_OFFSET_M), (24, 12), (38, 10)])
    curve = BSpline(np.r_[0, 0, 0, np.linspace(0, 1, 8), 1, 1, 1], np.vstack([half * (1, -1), half[::-1]]), 3)
    loop_m = centre_m[-1] + curve(np.linspace(0, 1, 60)) @ np.array([forward, leftward(forward)])
    land.town.lanes.append(Lane(land.on_ground(loop_m) + (0, 0, 0.07)))
    across_m = np.linspace(-2.4, 2.4, 3)[:, None] * leftward(np.gradient(loop_m, axis=0))[:, None]
    lift_m = np.linspace(0.04, 0.07, len(loop_m))[:, None, None] * (0, 0, 1)  # where it overlaps itself
    land.town.fixed.add(GRAVEL, sheets(land.on_ground(loop_m[:, None] + across_m) + lift_m))


def _streets(land: Land, axis: int, line: int, stops: list[float]) -> None:
    """A road's stretches between its ends and its crossings, with lay-bys on both verges."""
    for start, end in pairwise(stops):
        centre_m = _Boundary(land, axis, line, start, end).beside(0) + (0, 0, 0.09)
        land.town.streets.append(Street(centre_m, (_LANE_OFFSET_M,), _SETBACK_M))
        for way in (1, -1):
            line_m = evenly(centre_m[::way], _SETBACK_M + 8)
            verge_m = land.on_ground(line_m - 3.95 * leftward(np.gradient(line_m, axis=0))) + (0, 0, 0.05)
            lay_bys = np.flatnonzero(np.arange(len(verge_m)) % 91 < 50)[::7]
            land.town.places += map(Place, verge_m[lay_bys], frames.unit(np.gradient(verge_m, axis=0))[lay_bys])
            if (end, start)[way < 0] in (stops[0], stops[-1]):
                _turning_circle(land, evenly(centre_m[::way], _SETBACK_M))


def _in_the_way(town: Town, points_m: Array, axis: int) -> Array:
    """Of points beside a road, those where traffic may cross it."""
    across = field_coordinates(points_m[:, 0], points_m[:, 1])[1 - axis]
    return town.traffic & (np.abs(across[:, None] - (-2, -1, 1, 2)).min(axis=1) * FIELD_M[1 - axis] < _SETBACK_M)


def _road(town: Town, road: _Boundary, axis: int) -> None:
    rng = town.rng
    road.surface(GRAVEL, 3.9, 0.05 + 0.005 * axis)
    road.surface(_LANE, 3.1, 0.08 + 0.02 * axis)
    poles = road.beside(5.6)[4::13]
    props.power_line(town, poles[~_in_the_way(town, poles, axis)])
    verge = road.beside(-6.2)
    for start in range(3, len(verge) - 35, 35):
        posts = verge[start : start + 22]
        gaps = np.flatnonzero(_in_the_way(town, posts, axis))
        for run in (posts[: gaps[0]], posts[gaps[-1] + 1 :]) if len(gaps) else (posts,):
            if len(run) > 1:
                props.fence(town, run, TIMBER)
        if rng.random() < 0.42:
            _farm(town, road, start + 9, pick(rng, (-1, 1)))
    for point in np.vstack([road.beside(5.2), verge]):
        town.plant(["tufts"], point)
    town.spots += map(tuple, road.beside(-1)[::6] + (0, 0, 0.1))


def farmland(town: Town) -> None:
    rng = town.rng
    rolling, far = swell(rng, 620, 2), hills(rng, 330, 75)
    land = Land(town, lambda x, y: 7 * rolling(x, y) + far(x, y), 8)
    roads = {}
    for axis in (0, 1):
        reach, lines = _FIELDS[1 - axis], range(-_FIELDS[axis], _FIELDS[axis] + 1)
        roads[axis] = (int(rng.integers(-2, 0)), int(rng.integers(1, 3)))
        for line in lines:
            if line in roads[axis]:
                _road(town, _Boundary(land, axis, line, -reach - 0.7, reach + 0.7), axis)
                continue
            for start in range(-reach, reach):
                hedge = _Boundary(land, axis, line, start + 0.1, start + 0.9).beside(0)
                kinds, step = pick(
                    rng,
                    (
                        (["bush"] * 9 + ["oak"], 1),
                        (["poplar"], 3),
                        (["oak", "birch", "bush"], 4),
                        (["tufts"], 1),
                        (["tufts"] * 12 + ["bush"], 1),
                    ),
                )
                for point in hedge[::step]:
                    town.plant(kinds, point + (*rng.normal(0, 0.4, 2), 0), 1.15)
    for axis, which in product((0, 1), repeat=2) if town.traffic else ():
        _streets(land, axis, roads[axis][which], [-_FIELDS[1 - axis] - 0.7, *roads[1 - axis], _FIELDS[1 - axis] + 0.7])
    for u in range(-_FIELDS[0], _FIELDS[0]):
        for v in range(-_FIELDS[1], _FIELDS[1]):
            inside, use = (
                land.on_ground(from_field_coordinates(*(rng.uniform(0.15, 0.85, (2, 45)) + ((u,), (v,))))),
                rng.random(),
            )
            if use < 0.14:
                floor = from_field_coordinates(*np.meshgrid(u + _ACROSS_A_WOOD, v + _ACROSS_A_WOOD))
                town.fixed.add(_FOREST_FLOOR, sheets(land.on_ground(floor) + (0, 0, 0.12)))
            for point in inside if use < 0.14 else ():
                town.plant(["spruce", "spruce", "oak", "birch"], point, 1.1)
            for point in inside[:9] if use > 0.8 else ():
                town.place(props.hay_bale, point, rng.uniform(0, 180))
            town.spots += map(tuple, inside[-2:] if use > 0.14 else ())
    for make, count, from_m in (
        (props.wind_turbine, 7, 600),
        (props.mast, 3, 380),
        (buildings.barn, 20, 420),
        (buildings.house, 40, 420),
    ):
        for point in land.scatter(count, from_m, 1300, -50):
            town.place(make, point, rng.uniform(0, 40), variants=3)
    land.grow_woods(400, 3400, -50)
