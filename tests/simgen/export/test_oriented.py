import json

import cv2
import numpy as np
import shapely

from tests.exports import export


def read_dota(folder, frame, sensor):
    stem, split = f"{frame.clip.id}-{sensor}-{frame.index:06d}", folder / frame.clip.split
    lines = [line.split() for line in (split / f"labelTxt/{stem}.txt").read_text().splitlines()]
    corners = np.array([line[:8] for line in lines], float).reshape(-1, 4, 2)
    return cv2.imread(split / f"images/{stem}.png", cv2.IMREAD_COLOR_RGB), corners, [line[8:] for line in lines]


def test_both_formats_hold_rectangles_round_our_masks(mixed, tmp_path):
    export(mixed, "dota", tmp_path / "dota")
    export(mixed, "yolo-obb", tmp_path / "yolo")
    classes = (tmp_path / "dota/classes.txt").read_text().split()
    for frame in mixed.frames():
        picture, corners, words = read_dota(tmp_path / "dota", frame, "rgb")
        yolo = np.loadtxt(tmp_path / f"yolo/labels/{frame.clip.split}/{frame.clip.id}-rgb-{frame.index:06d}.txt")
        np.testing.assert_array_equal(picture, frame["rgb"].image)
        for box, own, (category, difficult), line in zip(frame["rgb"].boxes, corners, words, yolo, strict=True):
            assert shapely.contains_xy(shapely.Polygon(own), np.argwhere(box.mask)[:, ::-1] + 0.5).all()
            assert shapely.Polygon(own).area <= (box.xyxy[2:] - box.xyxy[:2]).prod() + 0.5
            assert category == classes[int(line[0])] == frame.objects[box.track_id - 1].category
            assert int(difficult) == (box.visible_fraction < 0.5)
            np.testing.assert_allclose(line[1:], (own / picture.shape[1::-1]).clip(0, 1).ravel(), atol=1e-4)


def test_misalignment_moves_rgb_with_its_boxes_and_leaves_thermal(mixed, tmp_path):
    export(mixed, "dota", tmp_path, "--sensor", "rgb,ir", "--misalign-px", 3)
    shifts = set()
    for frame in mixed.frames():
        picture, corners, _ = read_dota(tmp_path, frame, "rgb")
        x, y = (corners[0] - frame["rgb"].boxes[0].oriented).mean(0).round().astype(int)
        np.testing.assert_array_equal(np.roll(picture, (-y, -x), (0, 1))[3:-3, 3:-3], frame["rgb"].image[3:-3, 3:-3])
        shifts |= {x, y}
        picture, corners, _ = read_dota(tmp_path, frame, "ir")
        np.testing.assert_array_equal(picture[..., 0], frame["ir"].image)
        np.testing.assert_allclose(corners, [box.oriented for box in frame["ir"].boxes], atol=0.006)
    assert shifts == set(range(-3, 4))
    assert json.loads((tmp_path / "export.json").read_text())["flaws"] == {"misalign_px": 3}


def test_each_camera_labels_only_what_it_makes_out(mixed, tmp_path):
    least = np.median([box.contrast_to_noise for frame in mixed.frames() for box in frame["rgb"].boxes])
    export(mixed, "dota", tmp_path, "--sensor", "rgb,ir", "--min-contrast", least)
    for frame in mixed.frames():
        for sensor in ("rgb", "ir"):
            kept = [box.oriented for box in frame[sensor].boxes if box.contrast_to_noise >= least]
            np.testing.assert_allclose(read_dota(tmp_path, frame, sensor)[1], np.reshape(kept, (-1, 4, 2)), atol=0.006)


def test_yolo_obb_has_the_same_flaws_as_dota(mixed, tmp_path):
    least = np.median([box.contrast_to_noise for frame in mixed.frames() for box in frame["rgb"].boxes])
    for name in ("dota", "yolo-obb"):
        export(mixed, name, tmp_path / name, "--misalign-px", 3, "--min-contrast", least)
    for frame in mixed.frames():
        picture, corners, _ = read_dota(tmp_path / "dota", frame, "rgb")
        name = f"{frame.clip.split}/{frame.clip.id}-rgb-{frame.index:06d}"
        (path,) = tmp_path.glob(f"yolo-obb/images/{name}.*")
        np.testing.assert_array_equal(cv2.imread(path, cv2.IMREAD_COLOR_RGB), picture)
        lines = np.array((tmp_path / f"yolo-obb/labels/{name}.txt").read_text().split(), float).reshape(-1, 9)
        np.testing.assert_allclose(lines[:, 1:], (corners / picture.shape[1::-1]).clip(0, 1).reshape(-1, 8), atol=1e-4)
