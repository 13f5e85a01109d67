from itertools import combinations

import numpy as np
import pytest
from scipy.spatial import KDTree

from scenarios.airframes import AIRFRAMES
from scenarios.errors import InputError
from scenarios.sites import HeightMap, Site
from tests.scenarios.flights import STEP_S, Flown

SQUARE_M = np.array([(20, -10, 5), (40, -10, 5), (40, 10, 12), (20, 10, 12.0)])
ROTORS = [name for name, airframe in AIRFRAMES.items() if not airframe.min_speed_mps]


def mission(folder, header, rows, **keys):
    np.savetxt(folder / "m.csv", rows, delimiter=",", header=header, comments="")
    return {"kind": "mission", "file": folder / "m.csv"} | keys


def test_a_hover_stays_at_its_place_in_the_level_frame_whatever_the_heading():
    flown = Flown({"kind": "hover", "at_m": [12, -3, 4]}, rig__pitch_deg=40, drones__heading="path")
    np.testing.assert_allclose(flown.level_m - (12, -3, 4), 0, atol=1e-9)
    flown.check_limits()


def test_a_line_is_flown_at_its_speed_from_the_first_moment_and_back():
    flown = Flown({"kind": "line", "from_m": [30, -20, 5], "to_m": [30, 20, 5], "speed_mps": 4}, duration_s=30)
    times_s = flown.times_s[flown.times_s < 8]
    expected_m = (30, -20, 5) + np.outer(times_s, (0, 4, 0))
    np.testing.assert_allclose(flown.level_m[: len(times_s), 0], expected_m, atol=1e-6)
    assert flown.level_m[:, 0, 1].max() > 19 and flown.level_m[flown.times_s > 15, 0, 1].min() < -19


@pytest.mark.parametrize("kind", ["hover", "line"])
def test_without_places_they_are_drawn_in_view(kind):
    flown = Flown({"kind": kind}, drones__count=5)
    assert flown.framed().all() and np.linalg.norm(flown.level_m, axis=-1).max() <= 60
    assert (flown.speed_mps.max() > 4) == (kind == "line")


@pytest.mark.parametrize("airframe", ROTORS)
def test_waypoints_are_passed_in_order_within_the_limits_however_fast_they_are_asked_for(airframe):
    path = {"kind": "waypoints", "points_m": SQUARE_M, "speed_mps": 60}
    flown = Flown(path, drones__airframes=airframe, duration_s=40, drones__heading="path")
    flown.check_limits()
    missed_m, when = KDTree(flown.level_m[:, 0]).query(SQUARE_M)
    assert missed_m.max() < 1 and (np.diff(when) > 0).all() and flown.speed_mps[-1, 0] < 1e-6
    assert flown.speed_mps.max() > 0.3 * flown.airframes[0].max_speed_mps


def test_waypoints_hold_and_loop_and_further_drones_keep_company():
    path = {"kind": "waypoints", "points_m": SQUARE_M, "hold_s": 4, "loop": True}
    flown = Flown(path, duration_s=60, drones__count=4)
    there = np.linalg.norm(flown.level_m[:, 0] - SQUARE_M[1], axis=1) < 0.05
    assert np.diff(there.astype(int)).clip(0).sum() == 2 and there.sum() * STEP_S == pytest.approx(8, abs=1.5)
    for a, b in combinations(range(4), 2):
        assert 1.2 < np.linalg.norm(flown.world_m[:, a] - flown.world_m[:, b], axis=1).min() < 15


def test_wings_round_the_corners_and_refuse_to_stop():
    flown = Flown({"kind": "waypoints", "points_m": 8 * SQUARE_M}, drones__airframes="fixed_wing", duration_s=70)
    flown.check_limits()
    assert KDTree(flown.level_m[:, 0, :2]).query(8 * SQUARE_M[:, :2])[0].max() < 12
    for path in ({"kind": "hover"}, {"kind": "line", "hold_s": 2}):
        with pytest.raises(InputError, match="fixed_wing cannot fly it"):
            Flown(path, drones__airframes="fixed_wing")


def test_a_log_is_replayed_in_time_at_its_height_and_bearing_unless_the_airframe_is_too_slow(tmp_path):
    def helix(times_s):
        return np.column_stack([20 * np.cos(0.4 * times_s), 20 * np.sin(0.4 * times_s), 20 + 0.5 * times_s])

    times_s = np.cumsum(np.random.default_rng(0).uniform(0.1, 0.7, 120))
    path = mission(tmp_path, "t,x,y,z", np.c_[times_s, helix(times_s)], start_s=10)
    flown = Flown(path)
    off_m = flown.world_m[:, 0] - helix(flown.times_s + times_s[0] + 10)
    assert np.ptp(off_m, axis=0).max() < 0.25 and np.abs(off_m[:, 2]).max() < 0.01 and flown.framed().all()
    slow = Flown(path, drones__airframes="k3_mini")
    slow.check_limits()
    along_m = slow.world_m[:, 0] - helix((slow.world_m[:, 0, 2] - 20) / 0.5)
    assert np.ptp(along_m, axis=0).max() < 0.25 and slow.speed_mps.mean() > 2.5


@pytest.mark.parametrize("seed", range(3))
def test_clips_show_different_parts_of_a_mission_in_view_and_over_the_scenery(tmp_path, seed):
    tops = np.full((200, 200), 14.0)
    tops[92:108, 92:108] = 0
    site = Site(0, (0, 0, 0), HeightMap((-200, -200), 2, tops))
    rows = [(0, 0, 0), (0, 0, 10), (300, 0, 10), (300, 300, 10), (0, 300, 10)]
    flown = Flown(mission(tmp_path, "x,y,z", rows), site, seed=seed, drones__count=6, rig__height_m=15, duration_s=10)
    flown.check_limits()
    assert flown.framed().mean(axis=0).min() > 0.8 and flown.world_m[..., 2].min() > 15
    assert len(np.unique(flown.velocity_mps[0].round(), axis=0)) > 1
