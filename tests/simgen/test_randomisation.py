"""What is varied so that a detector carries over to real footage: rigs, cameras, paint, and aircraft."""

import pickle

import cv2
import numpy as np
import pytest
import yaml

import simgen
from scenarios.motion import plan_motion
from scenarios.plans import as_drawn, plan_clips
from scenarios.sites import open_ground
from sensors.ir.model import RADIANCE_PER_K, flattened, gain_curve
from sensors.processing import Processor
from sensors.rgb.settings import RgbSettings
from tests.clips import only, record

BRIEF = only("rgb") | {"duration_s": 0.07}


def test_each_clip_draws_its_own_rig_and_its_cameras_zoom_together():
    scenario = pickle.loads(pickle.dumps(simgen.load_scenario("sim2real", {"clips": 3})))
    rigs = [as_drawn(scenario, plan).rig for plan in plan_clips(scenario)]
    lenses = np.array([[rig.sensors[name].fov_deg for name in ("rgb", "ir")] for rig in rigs])
    assert 20 <= lenses.min() < 23 and 47 < lenses.max() <= 50 and (lenses[:, 0] == lenses[:, 1]).all()
    assert abs(np.corrcoef(lenses[:, 0], [rig.height_m for rig in rigs])[0, 1]) < 0.4
    assert {type(rig.sensors["rgb"].video_crf) for rig in rigs} == {int}
    rolls = np.array([[rig.sensors[name].rotation_deg.roll for name in ("rgb", "ir")] for rig in rigs])
    assert -25 <= rolls.min() < -20 and 20 < rolls.max() <= 25 and (rolls[:, 0] == rolls[:, 1]).all()


def test_ranges_survive_being_written_out_and_read_again(tmp_path):
    written = simgen.load_scenario("smoke", ["rig.sensors.rgb.fov_deg=[20, 6e1]"]).model_dump(mode="json")
    assert written["rig"]["sensors"]["rgb"]["fov_deg"] == [20, 60]
    (tmp_path / "again.yaml").write_text(yaml.safe_dump(written, sort_keys=False))
    assert simgen.load_scenario(tmp_path / "again.yaml").model_dump(mode="json") == written


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"rig.sensors.rgb.fov_deg": [60, 20]}, r"rig.sensors.rgb.fov_deg: the range is reversed; write \[20, 60\]"),
        ({"rig.sensors.rgb.fov_deg": [20, 170]}, "rig.sensors.rgb.fov_deg: must be less than or equal to 150"),
        ({"rig.sensors.rgb.rotation_deg.roll": [0, 200]}, "rotation_deg.roll: must be less than or equal to 180"),
        ({"rig.sensors.rgb.width": [320, 640]}, "rig.sensors.rgb.width: must be a whole number"),
        ({"rig.height_m": [0.5, 9], "rig.sensors.rgb.position_m": [0, 0, -1]}, "position_m: is underground"),
    ],
)
def test_a_bad_range_is_named(keys, message):
    with pytest.raises(simgen.InputError, match=message):
        simgen.load_scenario("smoke", keys)


def test_a_shard_holds_the_lens_that_was_drawn(embedded):
    clip = record(embedded, BRIEF | {"rig.sensors.rgb.fov_deg": [40, 100], "rig.height_m": [2, 9]})
    camera = clip[0]["rgb"]
    assert 40 < camera.settings.fov_deg < 100 and camera.settings.fov_deg != 70 and camera.boxes
    for box in camera.boxes:
        (centre,) = camera.project(clip[0].objects[box.track_id - 1].world_from_object[None, :3, 3])
        assert (box.full_xyxy[:2] < centre).all() and (centre < box.full_xyxy[2:]).all()


def test_passing_flyers_have_the_size_that_is_asked_for_whatever_the_lens():
    scenario = simgen.load_scenario("sim2real", {"clips": 1, "towns": "Town01"})
    sizes_px = {}
    for plan in plan_clips(scenario):
        drawn = as_drawn(scenario, plan)
        motion, focal_px = plan_motion(drawn, plan, open_ground()), drawn.view_of("rgb").focal_px
        places_m = motion.at(np.array([scenario.duration_s / 2])).world_from_object[0, :, :3, 3]
        for actor, place_m in zip(plan.actors, places_m, strict=True):
            flyer, range_m = scenario.flyer(actor.model), np.linalg.norm(place_m - motion.rig_pose[:3, 3])
            sizes_px.setdefault(flyer.category, []).append(max(flyer.size_m) * focal_px / range_m)
            assert not flyer.crewed or place_m[2] > 29
    assert set(sizes_px) == {"drone", "bird", "aeroplane", "helicopter"}
    assert 7.9 < min(sizes_px["drone"]) < 12 and 50 < max(sizes_px["drone"]) < 65 and max(sizes_px["bird"]) < 31


def test_aircraft_kilometres_away_are_drawn_and_labelled(embedded):
    keys = {
        "drones.count": 0,
        "aircraft": {"count": 8, "size_px": 12},
        "rig.sensors.rgb.fov_deg": 10,
        "rig.height_m": 60,
    }
    frame = record(embedded, BRIEF | keys)[0]
    assert {label.category for label in frame.objects} == {"aeroplane", "helicopter"}
    assert min(label.distance_m for label in frame.objects) > 1500 and len(frame["rgb"].boxes) >= 6
    assert all(4 <= (box.full_xyxy[2:] - box.full_xyxy[:2]).max() <= 16 for box in frame["rgb"].boxes)


def test_an_aircraft_is_silent_and_has_a_level_like_any_object(embedded):
    keys = {"drones.count": 1, "aircraft.count": 1, "rig.sensors.audio": {}}
    levels_db = record(embedded, BRIEF | keys)[0]["audio"].levels_db
    assert levels_db[1] > 20 and levels_db[2] == -np.inf


def test_exposure_white_balance_and_paint_change_what_they_say(embedded):
    plain, brighter, warmer, repainted = (
        record(embedded, BRIEF | {"drones.airframes": "phantom_4"} | keys)[0]["rgb"]
        for keys in ({}, {"rig.sensors.rgb.exposure_ev": 1}, {"rig.sensors.rgb.warmth": 0.5}, {"drones.repainted": 1})
    )
    dark = (plain.image > 40).all(2) & (plain.image < 110).all(2)  # where the tone curve is a square root

    def ratios(other):
        return other.image[dark].mean(0) / plain.image[dark].mean(0)

    assert ratios(brighter) == pytest.approx(2**0.5, rel=0.04)
    assert ratios(warmer) == pytest.approx([2**0.25, 1, 2**-0.25], rel=0.04)
    changed = cv2.absdiff(plain.image, repainted.image).max(2) > 25
    drones = cv2.dilate(np.any([box.mask for box in plain.boxes], 0).astype(np.uint8), np.ones((9, 9)))
    assert changed.any() and drones[changed].all()


def test_warmth_scales_how_far_a_drone_is_above_the_air(embedded):
    def temperatures_k(warmth):
        keys = {"drones.warmth": warmth, "drones.path.range_m": [3, 4], "rig.sensors.ir.radiometric": True}
        return record(embedded, BRIEF | keys)[0]["ir"].temperature_k

    cold, half, warm = map(temperatures_k, (0, 0.5, 1))
    assert (warm - cold).max() > 10 and (half - cold).max() == pytest.approx((warm - cold).max() / 2, rel=0.15)


def test_thermal_gain_narrows_the_range_about_the_median():
    scene = RADIANCE_PER_K * np.linspace(20, 70, 1000)
    wide, narrow = (gain_curve(scene, gain)[:2] - 45 * RADIANCE_PER_K for gain in (1, 2))
    assert narrow == pytest.approx(wide / 2)


def test_flattening_removes_a_slope_and_keeps_a_speck():
    scene = np.tile(np.linspace(0, 40, 320, dtype=np.float32), (256, 1))
    scene[100, 160] += 5
    flat = flattened(scene, 1)
    assert np.ptp(flat[50, 80:240]) < 0.3 and flat[100, 160] - flat[50, 160] == pytest.approx(5, abs=0.05)


def test_sharpening_overshoots_an_edge_and_no_saturation_is_grey():
    edge = np.full((32, 32, 4), (60, 80, 100, 0), np.uint8)
    edge[:, 16:] += 80
    assert Processor(RgbSettings(kind="rgb"))(edge) is edge
    for keys in ({"sharpen": 1}, {"local_contrast": 1}):
        row = Processor(RgbSettings(kind="rgb", **keys))(edge)[16, :, 1]
        assert row[15] < 70 and row[16] > 170 and (row[0], row[-1]) == (80, 160)
    assert not np.ptp(Processor(RgbSettings(kind="rgb", saturation=0))(edge)[..., :3], axis=2).any()


@pytest.mark.parametrize("shape", [(45, 63), (48, 64, 4)])
def test_video_compression_keeps_frames_in_step_and_loses_more_as_it_is_raised(shape):
    rng = np.random.default_rng(0)
    film = [cv2.GaussianBlur(rng.integers(60, 200, shape, np.uint8), (0, 0), 1) + np.uint8(15 * n) for n in range(4)]

    def errors(crf):
        process = Processor(RgbSettings(kind="rgb", video_crf=crf))
        return [np.atleast_3d(cv2.absdiff(process(picture), picture))[..., :3].mean() for picture in film]

    assert errors(30) == errors(30) and max(errors(8)) < 6 and np.mean(errors(40)) > 1.5 * np.mean(errors(8))
