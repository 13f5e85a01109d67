import pickle

import numpy as np
import pytest

import simgen
from sensors import frames
from tests.clips import hovering, only, record


def test_filters_narrow_clips_sensors_and_frames(mixed):
    chosen = mixed.select(weather=["Murk", "soup"], sensor=["lidar", "ir"], stride=2).select(split="val", stride=2)
    (clip,) = pickle.loads(pickle.dumps(chosen))
    assert (clip.weather, [frame.index for frame in clip], list(clip[0])) == ("murk", [0, 4], ["lidar", "ir"])
    assert clip[1]["ir"].encoded == mixed[1][4]["ir"].encoded and chosen.rate_hz == 15 / 4
    with pytest.raises(KeyError, match="lidar, ir"):
        clip[0]["rgb"]
    assert [len(clip) for clip in mixed] == [6, 6, 6] and len(mixed.sensors) == 5


def test_difficulty_keeps_the_frames_in_which_the_chosen_sensors_see_that_level(mixed):
    def kept(**filters):
        return [(frame.clip.weather, frame.index) for frame in mixed.select(difficulty="moderate", **filters).frames()]

    in_rgb = [
        f for f in mixed.frames() if any(f.objects[b.track_id - 1].difficulty == "moderate" for b in f["rgb"].boxes)
    ]
    assert kept(sensor="rgb") == [(frame.clip.weather, frame.index) for frame in in_rgb]
    assert 0 < len(in_rgb) < 6 and kept() == [("murk", index) for index in range(6)]  # the LiDAR's view is wider


def test_microphones_do_not_make_an_unseen_drone_count_as_seen(embedded):
    keys = only("rgb") | {"rig.sensors.audio": {}, "drones.count": 1, "duration_s": 0.14}
    dataset = simgen.open_dataset(record(embedded, keys, hovering((-6, 0, 3))).path.parents[1])
    with pytest.raises(simgen.InputError, match="no frame matches"):
        dataset.select(difficulty="easy")
    assert len(dataset.select(difficulty="easy", sensor="audio")[0]) == 2


def test_the_table_says_what_the_frames_say(mixed):
    table = mixed.labels()
    pairs = [(frame, label) for frame in mixed.frames() for label in frame.objects]
    assert len(table) == 72 and table.rgb_x1.isna().any()
    for row, (frame, label) in zip(table.itertuples(), pairs, strict=True):
        assert (row.clip, row.split, row.frame, row.time_ns) == (
            frame.clip.id,
            frame.clip.split,
            frame.index,
            frame.time_ns,
        )
        assert (row.track_id, row.model, row.difficulty) == (label.track_id, label.model, label.difficulty)
        pose = frames.pose(frames.rotation(row.yaw_deg, row.pitch_deg, row.roll_deg), (row.x_m, row.y_m, row.z_m))
        np.testing.assert_allclose(pose, label.world_from_object, atol=1e-9)
        rig_heading_deg = np.degrees(np.arctan2(*frame.world_from_rig[1::-1, 0]))
        assert np.cos(np.radians(rig_heading_deg + row.yaw_from_rig_deg - row.yaw_deg)) == pytest.approx(1)
        box = frame["ir"].all_boxes[row.track_id - 1]
        np.testing.assert_array_equal(
            [row.ir_x1, row.ir_y1, row.ir_x2, row.ir_y2], np.nan if box.xyxy is None else box.xyxy
        )
        assert (row.radar_returns, row.height_m) == (frame["radar"].returns[row.track_id], label.size_m[2])
    some = mixed.select(difficulty="moderate", sensor="lidar").labels()
    assert set(some.difficulty) == {"moderate"} and "rgb_x1" not in some


def test_a_sky_without_drones_gives_a_table_without_rows(embedded):
    clip = record(embedded, only("rgb") | {"drones.count": 0, "duration_s": 0.14})
    table = simgen.open_dataset(clip.path.parents[1]).labels()
    assert len(table) == 0 and "rgb_x1" in table


def test_a_cloud_in_the_world_has_its_drones_inside_their_boxes(mixed):
    open3d = pytest.importorskip("open3d")
    frame = mixed[0][2]
    cloud = simgen.to_open3d(frame["lidar"], world=True)
    for label in frame.objects:
        pose = label.world_from_object
        box = open3d.geometry.OrientedBoundingBox(pose[:3, 3], pose[:3, :3], label.size_m + 0.2)
        inside = box.get_point_indices_within_bounding_box(cloud.to_legacy().points)
        assert (
            (cloud.point.track_id.numpy()[inside] == label.track_id).sum() == frame["lidar"].returns[label.track_id] > 0
        )
    with pytest.raises(simgen.InputError, match="no points"):
        simgen.to_open3d(frame["rgb"])
