import numpy as np
import pytest
from scipy.spatial.distance import pdist

from scenarios.loading import load_scenario
from scenarios.plans import SITES, plan_clips
from scenarios.schema import TOWNS
from sensors import frames
from sensors.surfaces import Surface
from simgen.running.clip import Recording
from simgen.stages.embedded.scenery import Scenery
from simgen.stages.embedded.towns import build_town
from simgen.stages.interface import Tick
from tests.clips import only, record


@pytest.mark.parametrize("name", TOWNS)
def test_sites_are_apart_and_the_same_in_winter_and_the_seed_moves_them(name):
    summer, winter, other = (Scenery(build_town(name, *key)).sites_m for key in ((5, False), (5, True), (6, False)))
    assert len(summer) == SITES and pdist(summer).min() > 25
    assert np.array_equal(summer, winter) and not np.array_equal(summer, other)


@pytest.mark.parametrize("name", TOWNS)
def test_a_town_has_many_surfaces_and_no_drone_flies_into_one(embedded, name):
    seen = set()
    for weather in ("clear_day", "rain_night", "snow_day"):
        settings = only("lidar") | {
            "towns": name,
            "weathers": weather,
            "ideal": True,
            "drones.count": 7,
            "duration_s": 3,
        }
        settings |= {"drones.path.range_m": [15, 60], "rig.sensors.lidar": {"channels": 256, "rays_per_second": 2.5e6}}
        for frame in record(embedded, settings)[::9]:
            lidar = frame["lidar"]
            scenery = frames.transform(lidar.world_from_sensor, lidar.points_m[lidar.track_id == 0])
            assert (
                min(np.linalg.norm(scenery - label.world_from_object[:3, 3], axis=1).min() for label in frame.objects)
                > 1
            )
        seen |= set(np.unique(next(embedded.answers()).plate.surface).tolist())
    assert len(seen) >= 8 and {Surface.FOLIAGE, Surface.SNOW} < seen


def test_plates_are_traced_again_when_the_rig_moves(embedded):
    scenario = load_scenario("smoke", only("lidar"))
    recording = Recording(scenario, plan_clips(scenario)[0], embedded)
    embedded.mount(recording.sensors, 15)

    def plate(height_m):
        embedded.request(
            Tick(
                1, 0, {"lidar": frames.pose(frames.rotation(0, -90), np.add(recording.site.ground_m, (0, 0, height_m)))}
            )
        )
        return next(embedded.answers()).plate

    low, again, high = plate(1), plate(1), plate(1.5)
    assert low is again and (low.range_m.min(), high.range_m.min()) == pytest.approx((1, 1.5), abs=0.05)
