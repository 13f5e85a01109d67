"""A map's lanes, from its waypoints, and its places to park."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import numpy as np

from scenarios.lanes import OPEN_ROAD, Lane, Place, Roads, lengths_m
from sensors.arrays import Array
from simgen.stages.carla.link import carla
from simgen.stages.carla.taps import pose_of

_STEP_M, _PLACE_STEPS = 1.0, 7
_NARROWEST_PLACE_M, _CAR_LENGTHS_M, _PLACE_FROM_LANE_M = 1.9, (3.0, 6.5), 2.3


def read_roads(town: Any, parked: Iterable[Any]) -> Roads:
    """`town` is a `carla.Map`, and `parked` are the bounding boxes of the vehicles in its scenery."""
    lanes, places = [], list(_left_free(parked))
    for waypoints in _chains(town):
        points_m = np.array([pose_of(waypoint.transform)[:3, 3] for waypoint in waypoints])
        if lengths_m(points_m)[-1] > 0.01:
            lanes.append(Lane(points_m, waypoints[0].junction_id if waypoints[0].is_junction else OPEN_ROAD))
        if not waypoints[0].is_junction:
            places += filter(None, map(_parking_beside, waypoints[_PLACE_STEPS:-_PLACE_STEPS:_PLACE_STEPS]))
    roads = Roads(lanes)
    roads.places = [place for place in places if roads.tree.query(place.ground_m)[0] > _PLACE_FROM_LANE_M]
    return roads


def _section(waypoint: Any) -> tuple[int, int, int]:
    return waypoint.road_id, waypoint.section_id, waypoint.lane_id


def _chains(town: Any) -> Iterator[list[Any]]:
    """Waypoints along each lane. CARLA cuts lanes into sections, which are joined here between forks and junctions."""
    starts, ends = {}, defaultdict(list)
    # The start of each section, with the start of one that follows; or at a dead end, with its own end.
    for start, end in town.get_topology():
        starts[_section(start)] = start
        ends[_section(start)].append(end)
    # It leaves out some dead ends.
    for waypoint in [*chain(*ends.values()), *town.generate_waypoints(_STEP_M)]:
        if (section := _section(waypoint)) not in starts:
            starts[section] = _walk(waypoint, "previous")[-1]
            ends[section] = _walk(starts[section])[-1:]
    entered = Counter(_section(end) for section in ends for end in ends[section] if _section(end) != section)
    following = {
        section: after
        for section, (end, *others) in ends.items()
        if not others and (after := _section(end)) in starts and after != section and entered[after] == 1
        if end.junction_id == starts[section].junction_id
    }
    joined, left = set(following.values()), set(starts)
    for first in sorted(starts, key=lambda section: (section in joined, section)):  # a closed ring has no first
        waypoints, section = [], first
        while section in left:
            left.remove(section)
            waypoints += _walk(starts[section])
            last, section = section, following.get(section, section)
        if waypoints:
            yield [*waypoints, ends[last][0]]


def _walk(start: Any, way: str = "next") -> list[Any]:
    """To the end of its section."""
    waypoints = [start]
    while (ahead := getattr(waypoints[-1], way)(_STEP_M)) and _section(ahead[0]) == _section(start):
        if abs(ahead[0].s - start.s) <= abs(waypoints[-1].s - start.s):  # it has come round a ring
            break
        waypoints.append(ahead[0])
    return waypoints


def _parking_beside(waypoint: Any) -> Place | None:
    beside = waypoint.get_right_lane()
    while beside and beside.lane_type == carla.LaneType.Shoulder and beside.lane_id * waypoint.lane_id > 0:
        beside = beside.get_right_lane()
    if beside and beside.lane_type == carla.LaneType.Parking and beside.lane_width > _NARROWEST_PLACE_M:
        return Place(pose_of(beside.transform)[:3, 3], pose_of(waypoint.transform)[:3, 0])
    return None


def _left_free(parked: Iterable[Any]) -> Iterator[Place]:
    """Where the scenery's cars stood. A car may have more boxes, for its wheels and glass."""
    taken: list[Array] = []
    for box in parked:
        pose, half_m = pose_of(box), (box.extent.x, box.extent.y)
        ground_m = pose[:3, 3] - box.extent.z * pose[:3, 2]
        new = all(np.linalg.norm(ground_m - other) > 2 for other in taken)
        if new and _CAR_LENGTHS_M[0] < 2 * max(half_m) < _CAR_LENGTHS_M[1]:
            taken.append(ground_m)
            yield Place(ground_m, pose[:3, np.argmax(half_m)])
