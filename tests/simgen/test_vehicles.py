"""Vehicles that a test lays down itself on a road of each stage."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from scipy.interpolate import make_interp_spline

import simgen
from scenarios.traffic import Ghost, Traffic
from scenarios.vehicles import PAINTS, Vehicle
from sensors import frames, rectangles
from sensors.calibration import Pinhole, extent_px
from simgen.cli import main
from simgen.running import clip as running
from simgen.views.statistics import gather
from tests.clips import only, record

CAMERA = {"width": 160, "height": 160, "fov_deg": 50}
SUN = {"name": "clear_day", "cloud_cover": 0, "sun_elevation_deg": 45}
ABOVE = {"traffic.count": 0, "drones.count": 0, "birds.count": 0, "duration_s": 0.07, "ideal": True, "towns": "Town03"}
ABOVE |= {"rig.sensors.rgb": CAMERA, "rig.sensors.ir": CAMERA | {"radiometric": True}, "weathers": SUN}


def filmed(stage, monkeypatch, model=None, keys=(), ghost=False, speed_mps=0.0, eye=((0, -90, 0), (0, 0, 40))):
    """The first frame of a vehicle that heads east from the middle of the picture, and that place."""
    found, weather = running.find_room, running.WeatherController

    def laid_down(scenario, plan, stage):
        site = found(scenario, plan, stage)[0]
        near_m = site.roads.points_m[np.linalg.norm(site.roads.points_m - site.ground_m, axis=1) < 40]
        around_m = np.mgrid[-6:13:2, -6:7:2, :1].reshape(3, -1).T
        spots_m = near_m[:, None] + around_m + (0, 0, 0.5)
        ground_m = near_m[site.heights.clear_between(spots_m, spots_m + (0, 60, 60)).sum(axis=1).argmax()]
        motion = replace(
            found(scenario, plan, stage)[1], rig_pose=frames.pose(frames.rotation(*eye[0]), ground_m + eye[1])
        )
        filmed.ground_m = ground_m
        if not model:
            return site, motion
        vehicle, times = Vehicle(model, "red", PAINTS["red"][0], True, 1.0), np.linspace(-1, 2, 4)
        axles = ground_m + (times[:, None, None, None] * speed_mps + [[1], [-1]]) * (1, 0, 0)
        ghosts = (Ghost(frames.pose(position_m=ground_m + (9, 0, 0.7)), np.array([4.7, 1.8, 1.4]), -1.0),) * ghost
        traffic = Traffic((vehicle,), np.array([vehicle.size_m]), make_interp_spline(times, axles), -np.ones(1), ghosts)
        return site, replace(motion, traffic=traffic)

    with monkeypatch.context() as patch:
        patch.setattr(running, "find_room", laid_down)
        patch.setattr(running, "WeatherController", lambda c, ideal: weather(replace(c, sun_azimuth_deg=90), ideal))
        return record(stage, ABOVE | only("rgb", "ir") | dict(keys))[0]


def at(reading, picture, east_m, north_m, up_m=0.0):
    point_m = frames.transform(frames.invert(reading.world_from_sensor), filmed.ground_m + [(east_m, north_m, up_m)])
    column, row = reading.grid.project(point_m)[0].astype(int)
    return picture[row, column].astype(float)


def test_by_day_a_shadow_ends_where_the_sun_says_and_a_ghost_is_cool(stage, monkeypatch):
    bare, frame = (filmed(stage, monkeypatch, model, ghost=True) for model in (None, "box_lorry"))
    (label,), rgb, ir = frame.objects, frame["rgb"], frame["ir"]
    assert (label.category, label.colour, label.lights) == ("freight_car", "red", False)
    red, green, blue = np.median(rgb.image[rgb.boxes[0].coverage > 0.99], axis=0)
    assert red > 2 * max(green, blue)
    kept, tip_m = rgb.image / np.maximum(bare["rgb"].image, 1), label.size_m[1] / 2 + label.size_m[2]
    assert at(rgb, kept, -1, 0.4 - tip_m)[0] < 0.7 * at(rgb, kept, -1, -0.4 - tip_m)[0]
    assert at(rgb, kept, -1, -0.4 - tip_m) == pytest.approx(at(rgb, kept, -1, 3), abs=0.05)
    rise_k = ir.temperature_k - bare["ir"].temperature_k
    assert at(ir, rise_k, 9, 0) < -3 and abs(at(ir, rise_k, 9, 3)) < 0.05


def test_by_night_lamps_light_the_road_an_engine_glows_and_a_ghost_is_warm(stage, monkeypatch):
    night = {"weathers": {"name": "clear_night", "cloud_cover": 0}}
    bare, frame = (filmed(stage, monkeypatch, model, night, ghost=True) for model in (None, "saloon"))
    rgb, ir = frame["rgb"], frame["ir"]
    gain = (rgb.image + 1.0) / (bare["rgb"].image + 1.0)
    assert frame.objects[0].lights and at(rgb, gain, 6, 0)[1] > 1.3 * at(rgb, gain, 6, 5)[1]
    assert at(rgb, gain, -3.3, 0)[0] > 1.08 * at(rgb, gain, -3.3, 0)[1]
    assert at(ir, ir.temperature_k, 1.7, 0, 0.9) > at(ir, ir.temperature_k, -0.4, 0, 1.4) + 12
    assert at(ir, ir.temperature_k - bare["ir"].temperature_k, 9, 0) > 1


def test_a_bus_that_drives_off_is_in_every_sensor(embedded, monkeypatch):
    keys = {f"rig.sensors.{name}": {} for name in ("lidar", "radar", "audio")} | {"rig.sensors.dvs": CAMERA}
    frame = filmed(embedded, monkeypatch, "coach", keys, speed_mps=8, eye=((0, 0, 0), (-16, 0, 1.8)))
    (label,), lidar, radar = frame.objects, frame["lidar"], frame["radar"]
    own_m = frames.transform(frames.invert(label.world_from_object) @ lidar.world_from_sensor, lidar.points_m)
    assert (lidar.track_id == 1).sum() > 500 and (np.abs(own_m[lidar.track_id == 1]) < label.size_m / 2 + 0.01).all()
    assert np.median(radar.radial_velocity_mps[radar.track_id == 1]) == pytest.approx(8, abs=0.2)
    assert len(frame["dvs"].events) > 20 and frame["audio"].levels_db[1] > 50


@pytest.mark.parametrize("roll_deg", [0, 20])
def test_a_car_that_comes_down_the_street_has_an_upright_box(embedded, monkeypatch, roll_deg):
    rgb = filmed(embedded, monkeypatch, "saloon", eye=((180, 0, roll_deg), (14, 1, 1.8)))["rgb"]
    (box,), level = rgb.boxes, np.diff(rgb.project(filmed.ground_m + [(0, 1, 0), (0, -1, 0)]), axis=0)[0]
    angle = rectangles.boxes_of(box.oriented)[4]
    assert np.dot((np.cos(angle), np.sin(angle)), frames.unit(level)) > 0.999
    assert rectangles.area(box.oriented) < 1.4 * box.mask.sum()


def test_radar_does_not_see_through_a_bus(embedded, monkeypatch):
    def behind(model):
        keys = {"rig.sensors.radar": {}, "ideal": False}
        x, y, z = filmed(embedded, monkeypatch, model, keys, eye=((90, 0, 0), (0, -6, 1.8)))["radar"].points_m.T
        return ((x > 8) & (np.abs(y / x) < 0.6) & (np.abs(z / x) < 0.2)).sum()

    assert behind("coach") < 0.1 * behind(None)


def test_without_drones_the_vehicles_are_exported_and_counted(embedded):
    keys = ABOVE | only("rgb") | {"traffic.count": 60, "rig.mount": "airborne", "rig.sensors.audio": {}}
    clip = record(embedded, keys)
    dataset, seen = simgen.open_dataset(folder := clip.path.parents[1]), len(clip[0]["rgb"].boxes)
    for name in ("mot", "wav"):
        assert (
            CliRunner().invoke(main, ["export", str(folder), "--format", name, "--out", f"{folder}-{name}"]).exit_code
            == 0
        )
    assert len(next(Path(f"{folder}-mot").rglob("gt.txt")).read_text().splitlines()) == seen > 3
    assert gather(dataset).models.total() == len(clip.tracks)


def test_what_reaches_behind_a_camera_runs_off_the_picture():
    low, high = extent_px(Pinhole(100, 100, 50), np.array([[(1, 0.1, 9), (-0.01, 0.1, -1)]]))
    assert low[0, 1] > 50 and high[0, 0] > 100
