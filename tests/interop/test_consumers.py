"""Exports, read by their consumers' own code in environments of their own: `make test-interop`."""

import cv2
import numpy as np
import pytest

from sensors import frames, rectangles
from simgen.views.preview import draw_frame
from tests.exports import call, export, xywh


def test_ultralytics_loads_every_picture_and_box_after_the_folder_has_moved(mixed, tmp_path, check):
    export(mixed, "yolo", tmp_path / "first", "--sensor", "rgb,ir,dvs")
    found = check("checkers", "read_yolo.py", (tmp_path / "first").rename(tmp_path / "moved"), "detect")
    assert len(found) == 3 * 18
    for frame in mixed.frames():
        for sensor in ("rgb", "ir", "dvs"):
            loaded, boxes = found[f"{frame.clip.id}-{sensor}-{frame.index:06d}"], frame[sensor].boxes
            assert loaded["split"] == frame.clip.split
            assert loaded["categories"] == [frame.objects[box.track_id - 1].category for box in boxes]
            expected = [[*box.xyxy.reshape(2, 2).mean(axis=0), *xywh(box)[2:]] for box in boxes]
            np.testing.assert_allclose(loaded["centre_and_size"], expected, atol=1e-3)


def test_ultralytics_trains_on_our_oriented_boxes(mixed, tmp_path, check):
    export(mixed, "yolo-obb", tmp_path / "obb")
    found, overlaps = check("checkers", "read_yolo.py", tmp_path / "obb", "obb"), []
    for frame in mixed.frames():
        loaded, camera = found[f"{frame.clip.id}-rgb-{frame.index:06d}"], frame["rgb"]
        assert loaded["categories"] == [frame.objects[box.track_id - 1].category for box in camera.boxes]
        # It fits a picture into the middle of a square.
        side, margin = camera.grid.width, (camera.grid.width - camera.grid.height) / 2
        theirs = rectangles.corners_of(np.array(loaded["as_trained"]) * (side, side, side, side, 1)) - (0, margin)
        overlaps += list(rectangles.overlap(theirs, np.array([box.oriented for box in camera.boxes])))
    assert np.median(overlaps) > 0.99 and min(overlaps) > 0.7  # the least are cut by the picture's edge


def test_the_dota_devkit_reads_our_corners_classes_and_flags(mixed, tmp_path, check):
    export(mixed, "dota", tmp_path / "dota", "--sensor", "rgb,ir")
    found = check("checkers", "read_dota.py", tmp_path / "dota")
    for frame in mixed.frames():
        for sensor in ("rgb", "ir"):
            for box, read in zip(
                frame[sensor].boxes, found[f"{frame.clip.id}-{sensor}-{frame.index:06d}"], strict=True
            ):
                assert read["name"] == frame.objects[box.track_id - 1].category
                assert int(read["difficult"]) == (box.visible_fraction < 0.5)
                np.testing.assert_allclose(read["poly"], box.oriented, atol=0.006)


@pytest.mark.parametrize("levels", ["easy,moderate,hard", "moderate"])
def test_trackeval_gives_full_marks_to_our_drones_and_fewer_to_a_tracker_that_swaps_them(
    mixed, tmp_path, check, levels
):
    export(mixed, "mot", tmp_path / "mot", "--difficulty", levels)
    (clip,) = mixed.split("val")
    seen = [(frame, frame.objects[box.track_id - 1], box) for frame in clip for box in frame["rgb"].boxes]
    drones = [each for each in seen if each[1].category == "drone"]
    for tracker, step in (("exact", 0), ("swapping", 10)):
        path = tmp_path / f"trackers/simgen-val/{tracker}/data/{clip.id}-rgb.txt"
        path.parent.mkdir(parents=True)
        rows = [[f.index + 1, box.track_id + step * f.index, *xywh(box), 1, -1, -1, -1] for f, _, box in drones]
        np.savetxt(path, rows, "%d", ",")
    scores = check("checkers", "score_mot.py", tmp_path / "mot", tmp_path / "trackers")
    assert scores["exact"] == [1, 1, sum(label.difficulty in levels for _, label, _ in drones)]
    assert scores["swapping"][0] < 0.8


def test_the_got10k_toolkit_reads_each_drone_from_png_pictures_too(mixed, tmp_path, check):
    export(mixed, "got10k", tmp_path / "got", "--sensor", "rgb,ir")
    found, (clip,) = check("checkers", "read_got10k.py", tmp_path / "got"), mixed.split("val")
    assert len(found) == 6
    for name, sequence in found.items():
        *_, sensor, track_id = name.split("-")
        boxes = [frame[sensor].all_boxes[int(track_id) - 1] for frame in clip[-len(sequence["boxes"]) :]]
        assert sequence["boxes"] == [[0] * 4 if box.xyxy is None else xywh(box) for box in boxes]
        assert sequence["absence"] == [box.xyxy is None for box in boxes] == [not level for level in sequence["cover"]]
    stays, enters = found[f"{clip.id}-rgb-1"], found[f"{clip.id}-rgb-3"]
    assert (stays["cover"], stays["cut_by_image"], enters["cut_by_image"][0]) == ([8] * 6, [0] * 6, 1)


def test_the_nuscenes_devkit_projects_our_boxes_onto_our_drones(mixed, tmp_path, check):
    export(mixed, "nuscenes", tmp_path / "nuscenes")
    found, (clip,) = check("nuscenes", "read_nuscenes.py", tmp_path / "nuscenes"), mixed.split("val")
    for frame, seen in zip(clip, found, strict=True):
        np.testing.assert_allclose(seen["velocity"], [label.velocity_mps for label in frame.objects], atol=0.01)
        for sensor, channel in (("rgb", "CAM_FRONT"), ("ir", "CAM_FRONT_IR"), ("dvs", "CAM_FRONT_DVS")):
            for box in frame[sensor].boxes:
                corners = np.array(seen[channel][box.track_id - 1], np.float32)
                ours = frame[sensor].project(frame.objects[box.track_id - 1].corners_m)
                np.testing.assert_allclose(np.sort(corners, axis=0), np.sort(ours, axis=0), atol=0.01)
                centres = np.argwhere(box.coverage > 0.5)[:, ::-1] + 0.5
                assert all(cv2.pointPolygonTest(cv2.convexHull(corners), tuple(each), True) > -1 for each in centres)
        lidar = frame["lidar"]
        assert seen["LIDAR_TOP"] == pytest.approx([len(lidar.points_m), *lidar.returns.values()], abs=1)
        assert seen["RADAR_FRONT"][0] == len(frame["radar"].points_m) and max(seen["RADAR_FRONT nearest"][:2]) < 0.5


def test_a_kitti_reader_finds_our_drones_in_the_picture_and_in_the_cloud(mixed, tmp_path, check):
    export(mixed, "kitti", tmp_path / "kitti")
    assert (tmp_path / "kitti/ImageSets/val.txt").read_text().split() == [f"{number:06d}" for number in range(6, 12)]
    for frame, found in zip(mixed.frames(), check("nuscenes", "read_kitti.py", tmp_path / "kitti"), strict=True):
        for box, seen in zip(frame["rgb"].boxes, found, strict=True):
            label = frame.objects[box.track_id - 1]
            pose = frames.invert(frame["lidar"].world_from_sensor) @ label.world_from_object
            assert (seen["name"].lower(), seen["xyxy"]) == (label.category, box.xyxy.tolist())
            np.testing.assert_allclose([seen["centre"], seen["wlh"]], [pose[:3, 3], label.size_m[[1, 0, 2]]], atol=1e-3)
            np.testing.assert_allclose(seen["nose"], frames.unit(pose[:3, 0] * (1, 1, 0)), atol=1e-3)
            np.testing.assert_allclose(
                seen["pixel"], frame["rgb"].project(label.world_from_object[None, :3, 3])[0], atol=0.05
            )
        assert found[0]["points"] > 0.7 * frame["lidar"].returns[1] > 0


def test_chromium_shows_the_report_and_plays_the_video_in_its_colours(mixed, tmp_path, check):
    call("report", mixed.folder, "--out", tmp_path / "report.html")
    call("preview", mixed.folder, "--out", tmp_path / "clip.mp4", "--clip", 0)
    found = check("checkers", "browse.py", tmp_path / "report.html", tmp_path / "clip.mp4")
    assert len(found["widths"]) == 10 and all(found["widths"]) and "54\ndrone labels" in found["text"]
    assert (found["requests"], found["errors"], found["narrow_width"]) == ([], [], 400)
    assert found["video"] == pytest.approx([1920, 880, 0.4], abs=0.01)
    shown, drawn = cv2.imread(tmp_path / "video.png", cv2.IMREAD_COLOR_RGB), draw_frame(mixed[0][-1], 640, 3)
    assert np.abs(cv2.blur(shown, (9, 9)).astype(int) - cv2.blur(drawn, (9, 9)))[:360, :640].mean() < 3
