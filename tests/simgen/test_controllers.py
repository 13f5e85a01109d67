import numpy as np
import pytest

from scenarios.loading import load_scenario
from scenarios.plans import plan_clips
from sensors import frames
from sensors.medium import LUMINANCE
from simgen.controllers.coordinates import CarlaPose, CoordinateController
from simgen.controllers.frame import FrameController
from simgen.controllers.weather import WeatherController
from simgen.stages.interface import Answer, StageError, Tick

MIRROR = np.diag([1, -1, 1])


@pytest.mark.parametrize("seed", range(20))
def test_carla_poses_match_carlas_own_matrix(seed):
    rng = np.random.default_rng(seed)
    location, angles = rng.normal(0, 50, 3), rng.uniform((-89, -180, -180), (89, 180, 180))
    (cp, cy, cr), (sp, sy, sr) = np.cos(np.radians(angles)), np.sin(np.radians(angles))
    left_handed = [
        (cp * cy, cy * sp * sr - sy * cr, -cy * sp * cr - sy * sr),
        (cp * sy, sy * sp * sr + cy * cr, -sy * sp * cr + cy * sr),
        (sp, -cp * sr, cp * cr),
    ]
    ours = CoordinateController.from_carla(CarlaPose(location, angles))
    np.testing.assert_allclose(ours, frames.pose(MIRROR @ left_handed @ MIRROR, MIRROR @ location), atol=1e-12)
    np.testing.assert_allclose(CoordinateController.to_carla(ours), (location, angles), atol=1e-9)


def test_a_carla_camera_turned_right_looks_south_and_one_pitched_down_survives_the_trip():
    camera = CoordinateController.from_carla(CarlaPose((1, 2, 3), (0, 90, 0)), frames.RIGHT_DOWN_FORWARD)
    np.testing.assert_allclose(camera[:3].T, [(-1, 0, 0), (0, 0, -1), (0, -1, 0), (1, -2, 3)], atol=1e-12)
    down = frames.pose(frames.rotation(40, -90, 0))
    np.testing.assert_allclose(CoordinateController.from_carla(CoordinateController.to_carla(down)), down, atol=1e-9)


def test_one_point_in_every_sensors_frame():
    facing_north = frames.pose(frames.rotation(90), (100, 0, 2))
    coordinates = CoordinateController(load_scenario("smoke").sensors, lambda _: facing_north)
    expected = {
        "rig": (10, 1, 3),
        "rgb": (-1, -3, 10),
        "ir": (-0.85, -3, 10),
        "lidar": (10, 1, 2.8),
        "radar": (10, -1, -3.2),
    }
    for name, point in expected.items():
        np.testing.assert_allclose((coordinates.between(name, "world", 0) @ (99, 10, 5, 1))[:3], point, atol=1e-12)


class Scripted:
    def __init__(self, script):
        self.script = script

    def request(self, tick):
        self.number = tick.number

    def answers(self):
        return (Answer(tick, name, f"{name}{tick}") for name, tick in self.script[self.number])


def test_a_frame_holds_only_its_own_ticks_answers_and_needs_them_all():
    stage = Scripted({1: [("b", 1), ("a", 1)], 2: [("a", 2), ("b", 1), ("b", 2)], 3: [("a", 3), ("b", 2)]})
    emitted = FrameController(stage, ["a", "b"]).frames(Tick(number, 0, {}) for number in (1, 2, 3))
    assert [next(emitted).plates for _ in range(2)] == [{"a": "a1", "b": "b1"}, {"a": "a2", "b": "b2"}]
    with pytest.raises(StageError, match="from b for tick 3"):
        next(emitted)


def test_the_light_is_that_of_real_days_and_nights():
    ranges_lux = {"clear_day": (15e3, 130e3), "clear_night": (0.05, 0.6), "day": (1e3, 20e3), "night": (0.3, 3)}
    for plan in plan_clips(load_scenario("uav-mm3d", {"clips": 3})):
        light = WeatherController(plan.conditions).lighting
        level_lux = np.dot(np.multiply(light.sun_lux, light.to_sun[2]) + light.sky_lux, LUMINANCE)
        low, high = ranges_lux.get(plan.weather) or ranges_lux[plan.weather.partition("_")[2]]
        assert low < level_lux < high and light.night == plan.weather.endswith("night")
