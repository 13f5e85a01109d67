import json
import shutil

import numpy as np
import pytest

import baselines
from baselines.splits import Frames, by_clip
from baselines.tracking.association import Associator, Rules
from baselines.tracking.multiple import Seen, follow
from baselines.tracking.onestream import Followed, _settle
from baselines.tracking.regions import Pairs, region
from baselines.tracking.single import Mil, SingleRecipe, box_of
from scenarios.motion import Motion
from sensors.frames import pose, rotation
from tests.clips import hovering, only, record
from tests.exports import call

STEP_S = 1 / 15
TINY = {"pretrained": False, "blocks": 1, "search_px": 64, "batch_size": 8, "pool": 32, "learning_rate": 3e-3}


def sightings(*middles):
    return np.array([[*middle, *np.log([20, 8, 30])] for middle in middles]).reshape(-1, 5)


def identities(frames, **rules):
    """For each frame, the reported tracks' places by id."""
    associator = Associator(Rules(**rules))
    steps = (associator.step(STEP_S, sightings(*own), np.full(len(own), 0.9)) for own in frames)
    return [{int(track["id"]): track["value"][:2] for track in tracks} for tracks in steps]


@pytest.mark.parametrize("seed", range(5))
def test_two_alike_drones_keep_their_tracks_through_a_crossing_that_hides_one(seed):
    rng = np.random.default_rng(seed)
    paths = [[(100 + 6 * step, 100), (280 - 6 * step, 102)] + rng.normal(0, 0.7, (2, 2)) for step in range(30)]
    first, *_, last = identities([own[:1] if 13 < n < 17 else rng.permutation(own) for n, own in enumerate(paths)])
    assert first.keys() == last.keys() == {1, 2}
    assert all(abs(last[name][0] - first[name][0]) == pytest.approx(174, abs=4) for name in first)


@pytest.mark.parametrize(("hidden", "name"), [(10, 1), (20, 2)])
def test_a_hidden_drone_is_not_reported_and_is_waited_for_only_so_long(hidden, name):
    found = identities([[] if 10 <= step < 10 + hidden else [(100 + 3 * step, 100)] for step in range(40)])
    assert not found[9 + hidden] and list(found[-1]) == [name]


def test_a_weak_detection_goes_on_with_a_track_and_begins_none():
    associator, both = Associator(Rules()), sightings((100, 100), (300, 100))
    associator.step(STEP_S, both[:1], np.array([0.9]))
    steps = [associator.step(STEP_S, both, np.array([0.28, 0.28]))["id"].tolist() for _ in range(20)]
    assert steps == [[1]] * 20


def truly_seen(clip):
    """Its first drone."""
    for frame in clip:
        box, focal_px = frame["rgb"].all_boxes[0], frame["rgb"].grid.focal_px
        middle, size = box_of(box.xyxy)
        sighting = np.r_[middle, np.log(size), np.log(focal_px / box.camera_from_object[2, 3])]
        yield Seen(clip, frame.index, sighting[None], np.ones(1))


def test_true_detections_give_tracks_at_the_true_places(mixed):
    (clip,) = mixed.split("test")
    places_m = [row["position_m"] for row in follow(truly_seen(clip), "rgb", Rules())]
    np.testing.assert_allclose(places_m, [frame.objects[0].world_from_object[:3, 3] for frame in clip], atol=0.15)


def test_a_track_outlasts_a_jerk_of_the_rig(embedded, monkeypatch):
    def jerking(motion, time_s):
        return motion.rig_pose @ pose(rotation(20 * (time_s > 0.3)), (2 * (time_s > 0.3), 0, 0))

    monkeypatch.setattr(Motion, "world_from_rig", jerking)
    keys = only("rgb") | {"drones.count": 1, "duration_s": 0.6, "rig.height_m": 60, "rig.pitch_deg": 40}
    clip = record(embedded, keys, hovering((12, 0, 0)))
    rows = list(follow(truly_seen(clip), "rgb", Rules()))
    assert [row["track_id"] for row in rows] == [1] * len(clip)
    np.testing.assert_allclose(rows[4]["position_m"], clip[4].objects[0].world_from_object[:3, 3], atol=0.2)


def test_mot_keeps_its_detector_and_follows_the_drones_that_it_knows(shards, overfitted, tmp_path):
    detector, run = shutil.copytree(overfitted, tmp_path / "detector"), tmp_path / "run"
    assert call("train", "mot", "--data", shards.folder, "--out", run, "--set", f"detector={detector}").exit_code == 0
    shutil.rmtree(detector)
    scores = baselines.evaluate(run, shards.folder, "train", progress=False)
    assert scores["hota"] > 40 and scores["hota_3d"] > 40
    rows = baselines.predict(run, shards.folder, progress=False)
    assert baselines.score("mot", shards.folder, rows, "train") == scores
    assert json.loads((run / "run.json").read_bytes())["facts"]["rules"].keys() == set(Rules._fields)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["mot"], "--set detector=RUN"),
        (["mot", "--set", "detector=nowhere"], "is not a run"),
        (["mil", "--set", "sensor=lidar"], "cameras are rgb, ir, dvs"),
        (["onestream", "--set", "backbone=resnet18"], "plain ViTs"),
    ],
)
def test_bad_input_is_refused(shards, tmp_path, arguments, message):
    result = call("train", *arguments, "--data", shards.folder, "--out", tmp_path)
    assert result.exit_code == 2 and message in result.stderr and not (tmp_path / "run.json").exists()


def test_onestream_learns_to_follow_a_handful_of_frames(shards, tmp_path):
    baselines.train("onestream", shards.folder, tmp_path, "cpu", TINY | {"max_steps": 120}, progress=False)
    scores = baselines.evaluate(tmp_path, shards.folder, "train", progress=False)
    assert scores["precision"] == 100 and scores["auc"] > 60


def test_a_search_regions_box_stays_on_the_drone_through_every_variation(mixed, monkeypatch):
    monkeypatch.setattr(
        "baselines.tracking.regions.colour_picture",
        lambda frame, camera: np.dstack([frame[camera].all_boxes[0].mask * np.uint8(255)] * 3),
    )
    monkeypatch.setattr("baselines.tracking.regions._ELSEWHERE", 0)
    pairs, rng = Pairs(mixed[:1], "rgb", 96), np.random.default_rng(0)
    for example in (pairs.augment(pairs[index % 6][0], rng) for index in range(20)):
        rows, columns = (example["search"][..., 0] > 100).nonzero()
        middle, size = np.split(example["box"], 2)
        drawn = [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
        assert example["present"] and np.r_[middle - size / 2, middle + size / 2].clip(0, 96) == pytest.approx(
            drawn, abs=1.2
        )


def test_a_region_at_the_pictures_own_scale_is_a_slice_of_it():
    picture = np.random.default_rng(0).integers(255, size=(30, 40, 3), dtype=np.uint8)
    assert (region(picture, np.array([14, 10]), 8, 8) == picture[6:14, 10:18]).all()


@pytest.mark.parametrize(("odds", "expected"), [([5, 6], 100), ([-20, 20], 120), ([-20, -20], None)])
def test_onestream_prefers_the_near_of_two_alike_drones_and_says_when_it_sees_none(odds, expected):
    target = Followed(None, np.array([100.0, 100]), np.array([4.0, 4]), None, doubt=0.1)
    found = _settle(target, np.array(odds), np.array([[0, 0, 0.1, 0.1], [1 / 3, 0, 0.1, 0.1]]))
    assert (found and found[0][0]) == pytest.approx(expected)


@pytest.mark.parametrize("xyxy", [(40, 30, 60, 44), (0, 0, 1, 1), (110, 70, 120, 80), (0, 0, 120, 80)])
def test_the_floor_follows_a_picture_that_slides_from_any_box(xyxy):
    picture, mil = np.full((80, 120, 3), 200, np.uint8), Mil(SingleRecipe(), {})
    picture[33:41, 44:56] = 20
    middle, size = box_of(np.array(xyxy, float))
    (found,) = mil.follow(np.roll(picture, 18, 1), [mil.begin(picture, (middle, size))])
    assert xyxy[0] != 40 or found[0] == pytest.approx(middle + (18, 0), abs=7)


def test_stretches_are_unbroken_and_spread_over_the_clips(mixed):
    frames = Frames(mixed)
    assert [indices for _, indices in by_clip(frames.stretches(13))] == [list(range(6))] * 2
    assert [frame.index for frame in frames.stretches(2)] == [2, 3] and len(frames.stretches(None)) == 18
