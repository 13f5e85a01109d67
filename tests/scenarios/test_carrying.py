"""Rigs that move, planned without a stage."""

import cv2
import numpy as np
import pytest

from scenarios import gimbal
from scenarios.errors import InputError, NoRoomError
from scenarios.loading import load_scenario
from scenarios.motion import plan_motion
from scenarios.plans import as_drawn, plan_clips
from scenarios.schema import Scenario
from scenarios.sites import HeightMap, Site, open_ground
from sensors import frames

TIMES_S = np.linspace(0, 10, 101)
AIRBORNE = {"towns": "Town01", "weathers": "clear_day", "duration_s": 10, "rig.mount": "airborne", "drones.count": 0}


def planned(keys, site=None):
    """Each clip's motion, and its rig's poses."""
    scenario = load_scenario("demo", AIRBORNE | {"clips": 4, "birds.count": 0} | keys)
    for plan in plan_clips(scenario):
        motion = plan_motion(as_drawn(scenario, plan), plan, site or open_ground())
        yield motion, np.array([motion.world_from_rig(time_s) for time_s in TIMES_S])


def seen_from(rig, points_m):
    """The range of points, and their angle off the rig's axis in degrees."""
    way_m = points_m - rig[:, :3, 3]
    return np.linalg.norm(way_m, axis=1), np.degrees(
        np.arccos(np.vecdot(frames.unit(way_m), rig[:, :3, 0]).clip(-1, 1))
    )


def towers(height_m):
    """On a grid of 40 m, round a site in the open."""
    built = np.abs((np.arange(800) - 400) % 40 - 20) < 5
    return Site(0, (0, 0, 0), HeightMap((-400, -400), 1, height_m * np.outer(built, built).astype(float)))


def test_a_head_lags_as_a_first_order_system_and_keeps_its_rate():
    times_s = np.arange(0, 4, gimbal.STEP_S)
    wanted_deg = np.outer(times_s, (10, 50))
    pan_deg, tilt_deg = gimbal.steered(times_s, wanted_deg, 0.3, 20)(times_s).T
    np.testing.assert_allclose(pan_deg, 10 * (times_s - 0.3 * (1 - np.exp(-times_s / 0.3))), atol=1e-9)
    assert np.diff(tilt_deg).max() / gimbal.STEP_S == pytest.approx(20) and tilt_deg[-1] < 80


@pytest.mark.parametrize("kind", ["ellipse", "pilot", "passing", "hover", "line"])
def test_a_drawn_path_has_the_site_in_mid_picture_at_mid_clip(kind):
    for motion, rig in planned({"rig.path": {"kind": kind}, "rig.height_m": 100, "rig.pitch_deg": -60}):
        assert rig[50, 2, 3] == pytest.approx(100) and seen_from(rig, np.zeros(3))[1][50] < 1e-3
        assert motion.rig_moves == (kind != "hover") and motion.target is None
        np.testing.assert_allclose(rig[:, 2, 1], 0, atol=1e-12)  # the horizon is level


def test_written_places_count_from_the_station_and_the_gimbal_may_turn_with_the_flight():
    path = {"kind": "waypoints", "points_m": [[0, 0, 0], [15, 0, 0], [15, 15, 10]]}
    for _, rig in planned({"rig.path": path, "rig.pitch_deg": -90, "rig.heading": "path"}):
        np.testing.assert_allclose(rig[[0, -1], 2, 3], (80, 90), atol=0.1)
        assert np.hypot(*rig[-1, :2, 3]) == pytest.approx(15 * 2**0.5, abs=0.1)
        assert np.cross(rig[0, :3, 1], rig[-1, :3, 1])[2] > 0.98  # a quarter turn to the left


@pytest.mark.parametrize("kind", ["follow", "circle"])
def test_an_escort_keeps_a_driving_vehicle_in_view_while_its_scale_changes(kind):
    ratios = []
    for motion, rig in planned({"rig.path": {"kind": kind}, "rig.target": "vehicle", "traffic": {"count": 20}}):
        states = motion.at(TIMES_S)
        range_m, off_deg = seen_from(rig, states.world_from_object[:, motion.target, :3, 3])
        assert off_deg.max() < 6 and np.abs(states.velocity_mps[:, motion.target]).max() > 1
        assert np.linalg.norm(np.diff(rig[:, :3, 3], axis=0), axis=1).max() / 0.1 < 23  # the carrier's top speed
        ratios.append(range_m.max() / range_m.min())
    assert np.median(ratios) > 1.4


def test_a_turret_stays_where_it_is_and_follows_a_drone_off_centre_if_asked():
    keys = {"rig.mount": "pan_tilt", "drones.count": 2, "rig.lag_s": 0, "rig.max_rate_dps": 720}
    for wander, (least_deg, most_deg) in ((0, (0, 0.05)), (0.5, (8, 28))):
        for motion, rig in planned(keys | {"rig.wander": wander}):
            np.testing.assert_allclose(rig[:, :3, 3], np.tile((0, 0, 1.8), (101, 1)), atol=1e-9)
            off_deg = seen_from(rig, motion.at(TIMES_S).world_from_object[:, motion.target, :3, 3])[1]
            assert least_deg <= off_deg.max() < most_deg


def test_a_turret_follows_a_vehicle_that_it_can_see():
    top_m = np.zeros((800, 800))
    top_m[402:404] = 30  # a wall that hides the east
    site = Site(0, (0, 0, 0), HeightMap((-400, -400), 1, top_m))
    keys = {"rig.mount": "pan_tilt", "rig.target": "vehicle", "traffic.count": 20, "duration_s": 2, "clips": 8}
    for motion, _ in planned(keys, site):
        assert motion.at(np.ones(1)).world_from_object[0, motion.target, 0, 3] < 2


# A circle must also see the site, which these towers hide from low down.
@pytest.mark.parametrize("path", [{"kind": "line"}, {"kind": "circle", "range_m": [20, 60], "elevation_deg": [45, 80]}])
def test_an_airborne_rig_keeps_clear_of_towers_and_of_drones(path):
    site = towers(32)
    for motion, rig in planned(
        {"rig.path": path, "rig.height_m": 30, "drones.count": 2, "drones.path.range_m": [4, 15]}, site
    ):
        assert (rig[:, 2, 3] > site.heights.widened(2).at(rig[:, :3, 3]) + 1).all()
        assert np.linalg.norm(motion.positions(TIMES_S) - rig[:, None, :3, 3], axis=-1).min() > 1


def test_a_rig_with_no_room_says_what_to_change():
    solid = Site(0, (0, 0, 0), HeightMap((0, 0), 1, np.full((1, 1), 90.0)))
    with pytest.raises(NoRoomError, match=r"raise rig\.height_m"):
        next(planned({}, solid))


def test_a_circle_that_is_too_fast_says_so():
    with pytest.raises(NoRoomError, match=r"lower rig\.path\.speed_mps"):
        next(planned({"rig.path": {"kind": "circle", "speed_mps": 50}}))


def test_each_clip_chooses_among_the_listed_numbers():
    scenario = load_scenario("drone-vehicle")
    rigs = [as_drawn(scenario, plan).rig for plan in plan_clips(scenario)[:60]]
    assert {rig.height_m for rig in rigs} == {80, 100, 120} and {rig.pitch_deg for rig in rigs} == {-90, -75, -60, -45}
    assert Scenario.model_validate(scenario.model_dump()).model_dump() == scenario.model_dump()


def test_splits_share_no_ground_from_the_air():
    for mount, layouts in (("airborne", 3), ("pan_tilt", 1)):
        plans = plan_clips(load_scenario("smoke", {"rig.mount": mount, "clips": 14}))
        assert len({plan.town_seed for plan in plans}) == layouts
        assert len({(plan.town_seed, plan.split) for plan in plans}) == 3
    on_carla = plan_clips(load_scenario("drone-vehicle", backend="carla"))
    assert len({(plan.town, plan.split) for plan in on_carla}) == 4 and len({plan.split for plan in on_carla}) == 3
    with pytest.raises(InputError, match="three towns"):
        load_scenario("drone-vehicle", {"towns": "Town01"}, "carla")
    assert load_scenario("drone-vehicle", {"towns": "Town01", "split.by": "site"}, "carla").split.by == "site"


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"rig.mount": "ground", "rig.path": {"kind": "line"}}, r"rig\.path: does nothing on a ground rig"),
        ({"rig.path": {"kind": "follow"}}, r"set rig\.target"),
        ({"rig.target": "drone"}, "no drone to follow"),
        ({"rig.target": "vehicle"}, "traffic"),
        ({"rig.carrier": "fixed_wing"}, "wings cannot hover"),
        ({"rig.height_m": [80, 100, 120]}, "one_of"),
        ({"rig.height_m": {"one_of": [80, 900]}}, r"rig\.height_m: must be less than or equal to 500"),
        ({"drones.path": {"kind": "circle"}}, "unknown path kind"),
    ],
)
def test_keys_that_cannot_work_are_refused_by_name(keys, message):
    with pytest.raises(InputError, match=message):
        load_scenario("smoke", AIRBORNE | keys)


def test_photographs_refuse_a_rig_that_moves(tmp_path):
    cv2.imwrite(str(tmp_path / "field.png"), np.full((360, 640, 3), 128, np.uint8))
    with pytest.raises(InputError, match=r"rig\.mount: .*photos.*pan_tilt"):
        load_scenario("smoke", {"photos": str(tmp_path), "rig.mount": "pan_tilt"})
