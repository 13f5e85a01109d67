"""The CARLA stage's plates. Tests that need the stand-in's known town are skipped on a live server."""

from contextlib import closing

import numpy as np
import pytest

import simgen
from scenarios.plans import SITES, plan_clips
from sensors import frames
from sensors.calibration import cell_rays
from sensors.ir.heat import apparent_temperature_k
from sensors.medium import LUMINANCE
from sensors.surfaces import Surface
from simgen.controllers.frame import FrameController
from simgen.controllers.weather import WeatherController
from simgen.stages.interface import Mounted, Tick
from tests.clips import only
from tests.standin import StandIn, town
from tests.standin.sensors import SKY_COLOUR

pytest.importorskip("carla")
from simgen.stages.carla.stage import CarlaStage

MIRROR = np.array([1, -1, 1])
SUNNY = {"name": "clear_day", "cloud_cover": 0, "sun_elevation_deg": 40}


@pytest.fixture(scope="module")
def server(request):
    if request.config.getoption("--carla"):
        pytest.skip("needs the stand-in's town")
    with closing(StandIn()) as server:
        yield server


@pytest.fixture(scope="module")
def known(server):
    with closing(CarlaStage(server.address)) as stage:
        yield stage


@pytest.fixture
def play(server):
    yield server.play
    server.play()


class Shoot:
    """A rig that the test places itself."""

    def __init__(self, stage, overrides=()):
        scenario = simgen.load_scenario("smoke", dict(overrides))
        plan = plan_clips(scenario)[0]
        self.stage, self.weather = stage, WeatherController(plan.conditions, scenario.ideal)
        self.sensors = {name: Mounted(s, s.grid(scenario.rate_hz)) for name, s in scenario.sensors.items()}
        stage.load(plan, self.weather)
        self.site = stage.site(0, 30)
        self.lighting = stage.mount(self.sensors, scenario.rate_hz)

    def frames(self, *rigs):
        poses = [{name: rig @ s.settings.rig_from_sensor for name, s in self.sensors.items()} for rig in rigs]
        ticks = [Tick(number, 0, pose) for number, pose in enumerate(poses)]
        return list(FrameController(self.stage, self.sensors).frames(ticks))

    def truth(self, frame, name):
        """Range, tag, normal, albedo and ray of each cell in the stand-in's town, in CARLA's axes."""
        pose = frame.tick.world_from_sensor[name]
        rays = (cell_rays(self.sensors[name].grid) @ pose[:3, :3].T * MIRROR).T
        return *town.cast((pose[:3, 3] * MIRROR)[:, None], rays), rays


def rig(yaw_deg=70, pitch_deg=-5, roll_deg=0, at=(5, -20, 8)):
    return frames.pose(frames.rotation(yaw_deg, pitch_deg, roll_deg), at)


def luminance(plate):
    return np.tensordot(LUMINANCE, plate.radiance, 1).ravel()


# It stands, so that sensors are dropped; moves, so that they are needed again; and stands once more.
TOUR = [rig(), rig(), rig(160, -12, 9, (0, -12, 7)), rig(-50, 6, -14, (-9, -25, 10)), rig(-50, 6, -14, (-9, -25, 10))]


@pytest.mark.parametrize("faults", [{}, {"late": True}, {"sweep_deg": -1e-4}], ids=str)
def test_every_plate_shows_the_town_from_its_own_ticks_pose(known, play, faults):
    play(**faults)
    shoot = Shoot(known, {"weathers": SUNNY, "rig.sensors.radar.range_m": 60})
    for frame in shoot.frames(*TOUR):
        for name, plate in frame.plates.items():
            range_m, tag, normal, _, rays = shoot.truth(frame, name)
            range_m[range_m > shoot.sensors[name].settings.reach_m] = np.inf
            right = np.isclose(plate.range_m.ravel(), range_m, rtol=1e-3)
            assert right.mean() > 0.999, name  # rays that graze an edge may go either way
            assert right.reshape(plate.range_m.shape).mean(axis=0).min() > 0.9, f"{name} lost a column"
            hit = right & np.isfinite(range_m)
            assert ((plate.surface.ravel() == Surface.ASPHALT) == (tag == town.ROAD))[hit].mean() > 0.999
            assert ((plate.surface.ravel() == Surface.SKY) == np.isinf(range_m))[right].all()
            if not plate.radiance:
                assert np.isclose(plate.cos_incidence.ravel(), -(normal * rays).sum(0), atol=1e-3)[hit].mean() > 0.999
        red, _, blue = frame.plates["rgb"].radiance
        sky = np.isinf(frame.plates["rgb"].range_m)
        assert np.isclose(blue / red, SKY_COLOUR[2] / SKY_COLOUR[0], rtol=0.15)[sky].mean() > 0.97


def test_a_distorting_lens_sees_the_town_along_its_bent_rays(known):
    shoot = Shoot(known, only("rgb") | {"rig.sensors.rgb.distortion": [-0.22, 0.06], "weathers": SUNNY})
    (frame,) = shoot.frames(rig(pitch_deg=-20, roll_deg=10))
    plate, (range_m, tag, *_) = frame.plates["rgb"], shoot.truth(frame, "rgb")
    assert np.isclose(plate.range_m.ravel(), range_m, rtol=0.025).mean() > 0.97
    red, green, _ = (plane.ravel() for plane in plate.radiance)
    assert (green > 1.5 * red)[tag == town.TERRAIN].mean() > 0.95 > 0.05 > (green > 1.5 * red)[tag == town.ROAD].mean()


@pytest.mark.parametrize("weather", ["clear_day", "clear_night"])
def test_colour_is_linear_and_as_bright_as_the_light_that_actors_get(known, weather):
    shoot = Shoot(known, only("rgb", "dvs") | {"weathers": weather})
    (frame,) = shoot.frames(rig())
    _, tag, _, albedo, _ = shoot.truth(frame, "rgb")
    colour = np.reshape(frame.plates["rgb"].radiance, (3, -1))
    # Road and grass have the same light, so only their albedos differ.
    road, grass = (np.quantile(colour[:, tag == kind], 0.9, axis=1) for kind in (town.ROAD, town.TERRAIN))
    np.testing.assert_allclose(grass / road, albedo[:, tag == town.TERRAIN][:, 0] / 0.13, rtol=0.06)
    sky = np.median(colour[:, tag == town.SKY], axis=1)
    np.testing.assert_allclose(np.pi * sky, shoot.lighting.sky_lux, rtol=0.25)
    assert 0.4 < np.pi * road @ LUMINANCE / np.dot(shoot.weather.lighting.ground_lux, LUMINANCE) < 2.5
    assert frame.plates["dvs"].radiance[0].mean() == pytest.approx(luminance(frame.plates["rgb"]).mean(), rel=0.05)


def test_shadows_fall_as_the_actors_sun_casts_them_and_are_cool(known):
    shoot = Shoot(known, only("rgb", "ir") | {"weathers": SUNNY, "rig.sensors.ir.position_m": [0, 0, 0]})
    (frame,) = shoot.frames(rig(0, -90, at=(0, -20, 90)))
    range_m, tag, _, _, rays = shoot.truth(frame, "rgb")
    grass = tag == town.TERRAIN
    points = np.array([[0], [20], [90.01]]) + rays[:, grass] * range_m[grass]
    shaded = np.isfinite(town.cast(points, (shoot.lighting.to_sun * MIRROR)[:, None] + 0 * points)[0])
    nits = luminance(frame.plates["rgb"])[grass]
    assert (nits < 0.5 * nits.max())[shaded].mean() > 0.95 and (nits > 0.5 * nits.max())[~shaded].mean() > 0.97
    kelvin = np.array([apparent_temperature_k(float(x)) for x in frame.plates["ir"].radiance[0].ravel()[grass]])
    assert np.median(kelvin[~shaded]) > np.median(kelvin[shaded]) + 2
    assert np.median(kelvin[shaded]) == pytest.approx(shoot.lighting.air_k, abs=4)
    assert (frame.plates["ir"].surface == Surface.ROOF).any() and (frame.plates["ir"].surface == Surface.WALL).any()


def test_snow_lies_on_level_ground_for_every_sensor(known):
    shoot = Shoot(known, {"weathers": {"name": "snow_day", "snow_cover": 1}})
    (frame,) = shoot.frames(rig(roll_deg=20))
    for name, plate in frame.plates.items():
        _, tag, normal, *_ = shoot.truth(frame, name)
        snow, seen = plate.surface.ravel() == Surface.SNOW, np.isfinite(plate.range_m.ravel())
        assert snow[seen & (tag == town.TERRAIN)].mean() > 0.9 and snow[seen & (normal[2] == 0)].mean() < 0.05, name
    grass = shoot.truth(frame, "rgb")[1] == town.TERRAIN
    white = np.dot(shoot.lighting.ground_lux, LUMINANCE) / np.pi
    assert np.median(luminance(frame.plates["rgb"])[grass]) == pytest.approx(white, rel=0.35)


def test_the_server_gets_the_weather_but_for_fog_and_rain_which_the_models_add(known, server):
    def sent(**overrides):
        shoot = Shoot(known, only("rgb") | overrides)
        assert not shoot.frames(rig())[0].plates["rgb"].holds
        found = server.state["found"]
        return found["weather"], [light[5] for light in found["lights"]], found["settings"][:3], shoot.weather

    (cloud, rain, puddles, _, _, altitude, fog, _, _, wetness, *_), lamps, clock, weather = sent(weathers="rain_night")
    assert cloud > 89 and rain == fog == 0 and puddles > 10 and wetness > 69 and lamps == [True, True]
    assert altitude == pytest.approx(weather.conditions.sun_elevation_deg) and clock == [True, False, [True, 1 / 15]]
    fields, lamps, clock, _ = sent(weathers="rain_day", ideal=True, rate_hz=25)
    assert fields[2] == fields[9] == 0 and lamps == [False, False] and clock[2] == [True, 1 / 25]


def test_heights_hold_the_town_and_sites_are_under_open_sky(known):
    Shoot(known, only("lidar"))
    heights = known.site(0, 130).heights
    for _, low, high, _ in town.BOXES[2:]:  # the pole is thinner than the gap between two rays
        assert heights.at(np.add(low, high) / 2 * MIRROR) == pytest.approx(high[2], abs=0.01)
    sites = np.array([known.site(number, 3).ground_m for number in range(SITES)])
    assert len(np.unique(sites, axis=0)) == SITES
    np.testing.assert_allclose(heights.at(sites), sites[:, 2], atol=0.01)
    assert (town.cast((sites * MIRROR + (0, 0, 30)).T, np.tile([[0.0], [0], [-1]], SITES))[1] == town.ROAD).all()


def test_a_still_rig_costs_the_server_only_its_colour_cameras(known, server):
    Shoot(known).frames(rig(), rig())
    assert server.state["found"]["actors"] == ["sensor.camera.rgb"] * 2


def test_sites_are_the_same_in_every_weather(carla):
    day = Shoot(carla, only("lidar")).site
    carla.known.clear()
    night = Shoot(carla, only("lidar") | {"weathers": "snow_night", "rate_hz": 7, "seed": 3}).site
    assert day.ground_m == night.ground_m != carla.site(1, 30).ground_m
    np.testing.assert_array_equal(day.heights.top_m, night.heights.top_m)


def test_radiance_is_new_each_tick_and_a_still_beam_plate_is_not(carla):
    shoot = Shoot(carla)
    first, second = shoot.frames(*[rig(at=np.add(shoot.site.ground_m, (0, 0, 2)))] * 2)
    assert first.plates["lidar"] is second.plates["lidar"]
    for name, planes in (("rgb", 3), ("dvs", 1), ("ir", 1)):
        assert len(first.plates[name].radiance) == planes
        for before, after in zip(first.plates[name].radiance, second.plates[name].radiance, strict=True):
            before[:] = -1
            assert after.dtype == np.float32 and after.shape == (180, 320) and after.min() > 0
