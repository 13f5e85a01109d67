"""Exports, read by the libraries that their users have. tests/interop has those that need their own environment."""

import json
import shutil

import cv2
import h5py
import numpy as np
import pytest
import yaml
from mcap.reader import make_reader
from mcap_protobuf.decoder import DecoderFactory
from pycocotools import mask as rle
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from scipy.spatial.transform import Rotation

import simgen
from sensors import frames
from simgen.export.coco import _run_lengths
from simgen.export.files import quaternion_wxyz
from tests.clips import only, record
from tests.exports import export, frame_at, xywh

pytestmark = pytest.mark.filterwarnings("ignore:__array__ implementation:DeprecationWarning")  # pycocotools' own


def average_precision(truth, found, kind):
    results = [{key: each[key] for key in ("image_id", "category_id", kind)} | {"score": 1} for each in found]
    evaluation = COCOeval(truth, truth.loadRes(results), "segm" if kind == "segmentation" else kind)
    evaluation.evaluate(), evaluation.accumulate(), evaluation.summarize()
    return evaluation.stats[0]


def test_coco_scores_1_against_itself_and_holds_our_masks_and_pictures(mixed, tmp_path):
    export(mixed, "coco", tmp_path, "--sensor", "rgb,ir", "--sensor", "dvs")
    for split in ("train", "val", "test"):
        coco = COCO(tmp_path / f"annotations/instances_{split}.json")
        assert len(coco.imgs) == 18
        for image in coco.imgs.values():
            frame, path = frame_at(mixed, image["clip"], image["frame"]), tmp_path / split / image["file_name"]
            reading = frame[image["sensor"]]
            assert frame.clip.split == split and cv2.imread(path).shape == (image["height"], image["width"], 3)
            assert image["sensor"] == "dvs" or path.read_bytes() == reading.encoded
            for found, box in zip(coco.imgToAnns[image["id"]], reading.boxes, strict=True):
                assert coco.cats[found["category_id"]]["name"] == frame.objects[box.track_id - 1].category
                assert np.array_equal(coco.annToMask(found), box.mask) and found["area"] == box.mask.sum()
                assert found["bbox"] == xywh(box) == rle.toBbox(found["segmentation"]).tolist()
                assert found["contrast_to_noise"] == pytest.approx(box.contrast_to_noise, abs=0.006)
        assert [
            average_precision(coco, coco.anns.values(), kind) for kind in ("bbox", "segmentation")
        ] == pytest.approx([1, 1])


@pytest.mark.parametrize(("left", "top", "width", "height"), [(0, 0, 2, 2), (3, 2, 2, 2), (1, 0, 3, 4), (0, 0, 5, 4)])
def test_masks_at_the_edges_are_coded_as_pycocotools_codes_them(left, top, width, height):
    whole = np.zeros((4, 5), np.uint8, order="F")
    whole[top : top + height, left : left + width] = 1
    assert (
        _run_lengths(np.ones((height, width), bool), left, top, 4, 5)["counts"] == rle.encode(whole)["counts"].decode()
    )


def test_coco_neither_asks_for_nor_punishes_the_other_difficulties(mixed, tmp_path):
    export(mixed, "coco", tmp_path, "--difficulty", "moderate")
    assert [path.name for path in (tmp_path / "annotations").iterdir()] == ["instances_val.json"]
    coco = COCO(tmp_path / "annotations/instances_val.json")
    moderate = [each for each in coco.anns.values() if each["difficulty"] == "moderate"]
    assert 0 < len(moderate) < len(coco.anns) and len(coco.imgs) < 6
    assert [average_precision(coco, found, "bbox") for found in (moderate, coco.anns.values())] == pytest.approx([1, 1])


def test_yolo_without_val_clips_says_what_stands_in(mixed, tmp_path):
    assert "images/train as val" in export(mixed, "yolo", tmp_path, "--split", "train", "--stride", 4).stderr
    data = yaml.safe_load((tmp_path / "data.yaml").read_text())
    assert data == {"train": "images/train", "val": "images/train", "names": {0: "drone", 1: "bird"}}
    first, last = sorted((tmp_path / "labels/train").iterdir())
    centres = [box.xyxy.reshape(2, 2).mean(axis=0) for box in mixed[0][4]["rgb"].boxes]
    np.testing.assert_allclose(np.loadtxt(last)[:, 1:3] * (320, 180), centres, atol=1e-3)
    assert (tmp_path / "images/train" / first.with_suffix(".jpg").name).read_bytes() == mixed[0][0]["rgb"].encoded


def test_anti_uav_follows_each_drone_from_where_it_first_shows(mixed, tmp_path):
    export(mixed, "anti-uav", tmp_path, "--split", "train")
    lengths, absences = [], []
    for track_id, name in enumerate((tmp_path / "train/list.txt").read_text().split(), start=1):
        folder = tmp_path / "train" / name
        label, pictures = json.loads((folder / "IR_label.json").read_text()), sorted(folder.glob("*.jpg"))
        for frame, picture, exists, rectangle in zip(
            mixed[0][-len(pictures) :], pictures, label["exist"], label["gt_rect"], strict=True
        ):
            box = frame["ir"].all_boxes[track_id - 1]
            assert (exists, rectangle) == ((0, [0] * 4) if box.xyxy is None else (1, xywh(box)))
            assert picture.read_bytes() == frame["ir"].encoded
        assert label["exist"][0] and pictures[0].name == "000001.jpg"
        lengths.append(len(pictures)), absences.append(0 in label["exist"])
    assert absences == [False, True, False] and lengths[2] < lengths[0] == 6


def test_quaternions_are_scipys_even_at_half_turns():
    for turn in (*Rotation.random(50, 0), *Rotation.from_rotvec(np.pi * np.eye(3)), Rotation.identity()):
        assert abs(np.roll(turn.as_quat(), 1) @ quaternion_wxyz(turn.as_matrix())) == pytest.approx(1, abs=1e-12)


def test_kitti_says_what_it_loses(mixed, tmp_path):
    assert "roll and pitch" in export(mixed, "kitti", tmp_path, "--stride", 6).stderr
    assert "roll and pitch" in (notes := (tmp_path / "export.json").read_text()) and "tilted" not in notes


def test_each_clip_is_exported_with_its_own_lens(mixed, tmp_path):
    folder = shutil.copytree(mixed.folder, tmp_path / "copy")
    with h5py.File(folder / "shards" / mixed[2].path.name, "r+") as shard:
        sensors = json.loads(shard.attrs["sensors"])
        sensors["rgb"]["settings"] |= {"fov_deg": 40, "distortion": [0.05, 0]}
        shard.attrs["sensors"] = np.bytes_(json.dumps(sensors))
    dataset = simgen.open_dataset(folder)
    focals_px = pytest.approx([160, 160, 160 / np.tan(np.radians(20))], rel=0.01)
    for name in ("kitti", "nuscenes"):
        assert "distortion" in export(dataset, name, tmp_path / name, "--stride", 6, "--sensor", "rgb").stderr
    assert [float(path.read_text().split()[1]) for path in sorted(tmp_path.glob("kitti/*/calib/*"))] == focals_px
    lenses = json.loads((tmp_path / "nuscenes/v1.0-simgen/calibrated_sensor.json").read_text())
    assert [lens["camera_intrinsic"][0][0] for lens in lenses] == focals_px


def test_mcap_says_that_a_stride_loses_events(mixed, tmp_path):
    for sensor in ("dvs", "ir"):
        said = export(mixed, "mcap", tmp_path / sensor, "--stride", 6, "--sensor", sensor).stderr
        assert ("events has gaps" in said) == (sensor == "dvs")


def test_mcap_alone_is_enough_to_project_its_boxes_and_points_onto_our_drones(mixed, tmp_path):
    def matrix(place, turn):
        return frames.pose(
            Rotation.from_quat([turn.x, turn.y, turn.z, turn.w]).as_matrix(), (place.x, place.y, place.z)
        )

    export(mixed, "mcap", tmp_path, "--weather", "plain")
    frame = mixed[0][2]
    with (tmp_path / "train" / f"{frame.clip.id}.mcap").open("rb") as file:
        reader = make_reader(file, validate_crcs=True, decoder_factories=[DecoderFactory()])
        summary = reader.get_summary()
        found = reader.iter_decoded_messages()
        topics = {channel.topic: message for _, channel, raw, message in found if raw.log_time == frame.time_ns}
    assert set(summary.statistics.channel_message_counts.values()) == {6} and len(topics) == 14
    assert all(schema.name.startswith("foxglove.") for schema in summary.schemas.values())
    assert (topics["/rgb/image"].data, topics["/ir/image"].format) == (frame["rgb"].encoded, "png")
    assert topics["/ir/image"].timestamp.ToNanoseconds() == frame.time_ns
    world_from = {"world": np.eye(4)}
    for link in topics["/tf"].transforms:
        world_from[link.child_frame_id] = world_from[link.parent_frame_id] @ matrix(link.translation, link.rotation)

    def rows(cloud):
        types = {1: "u1", 2: "i1", 3: "<u2", 5: "<u4", 7: "<f4"}
        names, formats, offsets = zip(*((f.name, types[f.type], f.offset) for f in cloud.fields), strict=True)
        layout = {"names": names, "formats": formats, "offsets": offsets, "itemsize": cloud.point_stride}
        return np.frombuffer(cloud.data, layout)

    lens, stays = topics["/ir/calibration"], frame["ir"].boxes[0]
    pose = topics["/objects"].entities[0].cubes[0].pose
    places = [matrix(pose.position, pose.orientation)[None, :3, 3]]
    for cloud in (topics["/lidar/points"], topics["/radar/points"]):
        on_drone = rows(cloud)[rows(cloud)["track_id"] == 1]
        places.append(frames.transform(world_from[cloud.frame_id], np.column_stack([on_drone[axis] for axis in "xyz"])))
    for world_m in places:
        x, y, depth = np.reshape(lens.K, (3, 3)) @ frames.transform(
            frames.invert(world_from[lens.frame_id]), world_m
        ).mean(0)
        assert stays.xyxy[0] < x / depth < stays.xyxy[2] and stays.xyxy[1] < y / depth < stays.xyxy[3]
    corners = topics["/ir/boxes"].points[0].points
    assert [corners[0].x, corners[0].y, corners[2].x, corners[2].y] == stays.xyxy.tolist()
    events = rows(topics["/dvs/events"])
    assert np.array_equal(events["polarity"], frame["dvs"].events["polarity"]) and len(events)
    assert np.abs(frame.time_ns - 1000 * events["age_us"].astype(int) - frame["dvs"].events["t_ns"]).max() < 1000


def test_open3d_reads_our_clouds(mixed, tmp_path):
    open3d = pytest.importorskip("open3d")
    export(mixed, "pcd", tmp_path, "--split", "test")
    for name, field in (("lidar", "intensity"), ("radar", "radial_velocity_mps")):
        reading, path = mixed[2][3][name], tmp_path / "test" / mixed[2].id / name / "000003.pcd"
        cloud = open3d.t.io.read_point_cloud(str(path))
        assert np.array_equal(cloud.point.positions.numpy(), reading.points_m)
        assert np.array_equal(cloud.point[field].numpy().ravel(), getattr(reading, field))
        pose = np.array(json.loads(path.with_suffix(".json").read_text())["objects"][0]["sensor_from_object"])
        centre_m = np.asarray(open3d.io.read_point_cloud(str(path)).points)[
            cloud.point.track_id.numpy().ravel() == 1
        ].mean(0)
        assert np.linalg.norm(centre_m - pose[:3, 3]) < 0.4


def test_a_cloud_without_points_still_has_its_file(embedded, tmp_path):
    open3d = pytest.importorskip("open3d")
    clip = record(
        embedded,
        only("lidar")
        | {"rig.height_m": 50, "rig.sensors.lidar.range_m": 15, "drones.count": 0, "duration_s": 0.07, "ideal": True},
    )
    simgen.export_dataset(simgen.open_dataset(clip.path.parents[1]), "pcd", tmp_path)
    (path,) = tmp_path.rglob("*.pcd")
    assert not len(clip[0]["lidar"].points_m) and open3d.io.read_point_cloud(str(path)).is_empty()
