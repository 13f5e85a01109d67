"""Planned traffic, checked with Shapely's geometry."""

from collections import Counter
from functools import cache

import numpy as np
import pytest
import shapely

from scenarios import traffic as planner
from scenarios.colours import colour_name
from scenarios.errors import InputError
from scenarios.lanes import OPEN_ROAD, Lane, Roads, flat, plain_grid
from scenarios.loading import load_scenario
from scenarios.motion import plan_motion
from scenarios.plans import plan_clips
from scenarios.sites import HeightMap, Site, open_ground
from sensors import frames
from simgen.stages.embedded.towns import LAYOUTS, build_town

TIMES_S = np.arange(0, 10, 0.037)


@cache
def town(name):
    return build_town(name, 3, False, traffic=True)


def planned(site=None, seed=0, keys=(), **traffic):
    scenario = load_scenario("smoke", {"seed": seed, "duration_s": 10, "traffic": traffic} | dict(keys))
    site = planner.standing_clear(scenario, site or open_ground())
    return site, planner.plan_traffic(scenario, plan_clips(scenario)[0], site)


def in_town(name, seed, **traffic):
    spots = town(name).spots
    return planned(Site(0, spots[97 * seed % len(spots)], open_ground().heights, town(name).roads), seed, **traffic)


def footprints(traffic, times_s=TIMES_S):
    corners = frames.box_corners(traffic.size_m)[:, [0, 2, 6, 4]]
    return shapely.polygons(frames.transform(traffic.at(times_s)[0], corners)[..., :2])


def touching(traffic):
    pairs = (shapely.STRtree(shapes).query(shapes, "intersects").T.tolist() for shapes in footprints(traffic))
    return {(a, b) for found in pairs for a, b in found if a < b}


@pytest.mark.parametrize("name", LAYOUTS)
def test_vehicles_keep_to_the_lanes_and_never_touch(name):
    roads = town(name).roads
    assert all(roads.onward) and not any(copy.prop.startswith("car") for copy in town(name).copies)
    places = shapely.multipoints([place.ground_m[:2] for place in roads.places])
    for seed in range(3):
        _, traffic = in_town(name, seed, count=70, mix={"car": 3, "van": 1, "bus": 1, "freight_car": 1})
        assert len(traffic.vehicles) >= 60 and not touching(traffic)
        poses, _ = traffic.at(TIMES_S[::20])
        driving = traffic.set_off_s == -np.inf
        assert roads.tree.query(traffic.axles_m(TIMES_S[::20])[:, driving].mean(axis=2))[0].max() < 2
        assert shapely.distance(places, shapely.points(poses[-1, traffic.set_off_s == np.inf, :2, 3])).max() < 0.2


def test_drivers_avoid_each_other_and_the_last_check_catches_the_rest(monkeypatch):
    crossing = Roads([Lane(np.array([way, np.negative(way)], float)) for way in ((99, 0, 0), (0, 99, 0), (-99, 1, 0))])
    lawless = Site(0, (0, 0, 0), open_ground().heights, crossing)
    assert not touching(planned(lawless, count=25)[1])
    monkeypatch.setattr(planner, "_untouched", lambda traffic, _: np.arange(len(traffic.vehicles)))
    assert touching(planned(lawless, count=25)[1])
    assert sum(len(touching(planned(seed=seed, count=60)[1])) for seed in range(4)) <= 2


def test_motion_is_smooth_and_forward():
    _, traffic = in_town("Town07", 1, count=50, speed_mps=[6, 11])
    poses, velocity = traffic.at(TIMES_S)
    np.testing.assert_allclose(np.gradient(poses[..., :3, 3], TIMES_S, axis=0)[1:-1], velocity[1:-1], atol=0.1)
    forward_mps = (velocity * poses[..., :3, 0]).sum(axis=-1)
    assert forward_mps.min() > -1e-6 and 9 < forward_mps.max() < 11.5
    assert np.abs(np.gradient(forward_mps, TIMES_S, axis=0)).max() < 7.5 and poses[..., 2, 2].min() > 0.97


@pytest.mark.parametrize("seed", range(4))
def test_ten_seconds_have_turns_starts_stops_and_a_ghost(seed):
    _, traffic = planned(seed=seed, count=80)
    poses, velocity = traffic.at(TIMES_S)
    moves, stands = np.linalg.norm(velocity, axis=-1) > 2, ~velocity.any(axis=-1)
    assert (np.ptp(np.unwrap(np.angle(flat(poses[..., :3, 0])), axis=0), axis=0) > 1.2).sum() >= 2
    assert (np.maximum.accumulate(stands) & moves).any(axis=0).sum() >= 3
    assert (np.maximum.accumulate(moves) & stands).any(axis=0).sum() >= 2
    assert any(-2 < ghost.left_s < 10 for ghost in traffic.ghosts)


def test_a_fast_driver_overtakes_on_the_left():
    lanes = [Lane(np.array([(-500, y, 0), (900, y, 0)], float)) for y in (0, 3.4)]
    site, passes = Site(0, (0, -9, 0), open_ground().heights, Roads(lanes)), 0
    for seed in range(4):
        _, traffic = planned(site, seed, count=8, speed_mps=[3, 15])
        (x0, y0), (x1, y1) = traffic.positions_m(np.array([-5.0, 10]))[..., :2].swapaxes(1, 2)
        assert (y1 > y0 - 0.01).all()
        passes += ((x0[:, None] < x0) & (x1[:, None] > x1) & (y1 - y0 > 3)[:, None] & (y1 < 1)).sum()
    assert passes >= 2


def test_a_rig_on_the_ground_stands_clear_of_the_traffic():
    site, traffic = planned(count=120)
    assert np.hypot(*site.ground_m[:2]) < 15
    assert shapely.distance(shapely.points(site.ground_m[:2]), footprints(traffic, TIMES_S[::4])).min() > 1
    road = plain_grid().points_m[plain_grid().junction == OPEN_ROAD][:1]
    heights = HeightMap((-400, -400), 1, np.zeros((800, 800)))
    assert Site(0, (0, 0, 0), heights, plain_grid()).keep_out(1).at(road) > traffic.size_m[:, 2].max()


def test_the_keys_shape_the_fleet():
    def commonest(look_alikes):
        vehicles = planned(count=80, parked=0.5, look_alikes=look_alikes, mix={"car": 1, "Van": 1})[1].vehicles
        assert {vehicle.category for vehicle in vehicles} == {"car", "van"}
        assert sum(not vehicle.driven for vehicle in vehicles) == pytest.approx(40, abs=4)
        assert all(colour_name(vehicle.paint) == vehicle.colour for vehicle in vehicles)
        return sum(count for _, count in Counter((v.category, v.colour) for v in vehicles).most_common(4))

    assert commonest(0) < 50 and commonest(0.9) > 68
    assert planned(count=0)[1].at(TIMES_S)[0].shape == (len(TIMES_S), 0, 4, 4)
    assert all(not vehicle.driven for vehicle in planned(count=5, parked=1, mix={"car": 1})[1].vehicles)


def test_vehicles_follow_the_flyers_and_repeat():
    scenario = load_scenario("smoke", {"traffic.count": 9, "drones.count": 2})
    first, again = (plan_motion(scenario, plan_clips(scenario)[0], open_ground()) for _ in range(2))
    poses = first.at(np.zeros(1)).world_from_object
    assert poses.shape[1] == 11 and np.array_equal(poses, again.at(np.zeros(1)).world_from_object)
    np.testing.assert_allclose(poses[0, 2:, 2, 3], first.traffic.size_m[:, 2] / 2)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"traffic.mix": {"lorry": 1}}, "unknown vehicle"),
        ({"traffic.mix": {"car": 0}}, "at least one class"),
        ({"traffic.lookalikes": 1}, "did you mean look_alikes"),
        ({"traffic.count": 5000}, "between 0 and 400"),
        ({"rig.mount": "airborne", "rig.target": "vehicle"}, "no vehicle to follow"),
    ],
)
def test_bad_traffic_is_refused(keys, message):
    with pytest.raises(InputError, match=message):
        load_scenario("smoke", keys)
