from collections import Counter
from itertools import combinations

import numpy as np
import pytest

from scenarios.errors import NoRoomError
from scenarios.loading import load_scenario
from scenarios.plans import plan_clips
from sensors.radar.settings import RadarSettings
from tests.scenarios.flights import Flown

BOX_M = np.array([[-3, 4], [-12, 13], [1, 23]])


@pytest.mark.parametrize("seed", range(4))
def test_a_pilot_keeps_the_limits_the_view_and_the_range(seed):
    path = {"kind": "pilot", "range_m": [25, 120], "speed_mps": [2, 40]}
    flown = Flown(path, seed=seed, drones__airframes="all", drones__count=9, drones__heading="path")
    flown.check_limits()
    rotors = [not airframe.min_speed_mps for airframe in flown.airframes]
    distance_m = np.linalg.norm(flown.level_m[:, rotors], axis=-1)
    assert flown.framed()[:, rotors].all() and distance_m.min() > 24.9 and distance_m.max() < 120.1
    way = flown.velocity_mps[..., :2] / flown.speed_mps[..., None]
    assert np.median((flown.poses[..., :2, 0] * way).sum(axis=-1)[flown.speed_mps > 3]) > 0.85


def test_a_pilot_hovers_dashes_reverses_and_climbs():
    flown = Flown({"kind": "pilot"}, duration_s=300)
    speed, velocity = flown.speed_mps[:, 0], flown.velocity_mps[:, 0]
    assert 0.03 < (speed < 0.3).mean() < 0.3 and speed.max() > 7 and np.abs(velocity[:, 2]).max() > 1.5
    assert (velocity[:-150] * velocity[150:]).sum(axis=1).min() < -9


def test_a_box_round_the_rig_is_covered_evenly_and_never_left():
    places = []
    for seed in range(30):
        flown = Flown({"kind": "pilot", "volume_m": BOX_M}, seed=seed, drones__count=4, rig__pitch_deg=90)
        for a, b in combinations(range(4), 2):
            assert np.linalg.norm(flown.world_m[:, a] - flown.world_m[:, b], axis=1).min() > 1.2
        places.append(flown.level_m.reshape(-1, 3))
    for values, (low, high) in zip(np.vstack(places).T, BOX_M, strict=True):
        shares = np.histogram(values, 5, (low, high))[0] / len(values)
        assert shares.sum() == pytest.approx(1) and shares.min() > 0.13 and shares.max() < 0.28


def test_a_box_under_the_ground_is_refused():
    with pytest.raises(NoRoomError, match="volume_m"):
        Flown({"kind": "pilot", "volume_m": [[5, 9], [5, 9], [-9, -5]]})


def test_each_drone_draws_a_path_that_it_can_fly():
    paths = [{"kind": "pilot", "volume_m": [[-30, -10], [-9, 9], [3, 9]]}, {"range_m": [60, 150]}]
    scenario = load_scenario("uav-mm3d", {"drones.path": paths, "drones.airframes": "all", "birds.count": 0})
    assert type(scenario).model_validate(scenario.model_dump(mode="json")) == scenario
    drawn = Counter((a.model == "fixed_wing", a.path) for plan in plan_clips(scenario) for a in plan.actors)
    assert drawn[True, 0] == 0 < drawn[True, 1] and drawn[False, 0] == pytest.approx(drawn[False, 1], rel=0.1)
    flown = Flown(paths, drones__count=8)
    assert {(actor.path, x < 0) for actor, x in zip(flown.plan.actors, flown.level_m[0, :, 0], strict=True)} == {
        (0, True),
        (1, False),
    }


@pytest.mark.parametrize("kind", ["ellipse", "pilot"])
def test_a_sensor_without_a_view_leads_only_alone_and_then_has_drones_all_round(kind, monkeypatch):
    monkeypatch.setattr(RadarSettings, "band", "sound")
    monkeypatch.setattr(RadarSettings, "grid", None)
    others = dict.fromkeys(("rgb", "ir", "dvs", "lidar"))
    assert load_scenario("smoke", {"rig.sensors": others | {"last": {"kind": "lidar"}}}).rig.lead == "last"
    x, y, _ = Flown({"kind": kind}, drones__count=16, rig__sensors=others).level_m[0].T
    assert len(set(zip(x > 0, y > 0, strict=True))) == 4
