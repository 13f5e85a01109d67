"""Expressions from a rendered clip to the commands that hand them on."""

import json

import av
import cv2
import numpy as np
import pytest

import simgen
from simgen.views.drawing import track_colour
from tests.clips import ahead, only, record
from tests.exports import call

SETTINGS = only("rgb") | {
    "duration_s": 4,
    "rate_hz": 5,
    "drones": {"count": 2, "airframes": "matrice_600"},
    "birds.count": 0,
    "rig.sensors.rgb": {"width": 320, "height": 180},
    "expressions": {},
}


@pytest.fixture(scope="module")
def clip(embedded):
    """The first drone hovers. The second climbs, and leaves the picture for the last frame or two."""

    def flights(recording):
        return [(ahead(recording, 9, 3), (0, 0, 0)), (ahead(recording, 12, -3, -3), (0, 0, 3.25))]

    return record(embedded, SETTINGS, flights)


@pytest.fixture(scope="module")
def folder(clip):
    return clip.path.parent.parent


def test_a_shard_holds_what_each_drone_does(clip, smoke):
    said = {(each.track_id, stage["event"]) for each in clip.expressions for stage in each.form["stages"]}
    assert said == {(1, "hovers"), (2, "climbs")}
    assert smoke[0].expressions == []


def test_info_counts_and_lists_them(clip, folder):
    assert f"sentences train {len(clip.expressions)};" in call("info", folder).stdout
    figures = json.loads(call("info", folder, "--json").stdout)["expressions"]
    assert figures["words"] == np.mean([len(each.text.split()) for each in clip.expressions])
    listed = call("info", folder, "--expressions").stdout
    assert all(each.text in listed for each in clip.expressions)


def test_a_preview_marks_the_target_of_its_sentence(clip, folder, tmp_path):
    options = "preview", folder, "--expression", 1, "--width", 640, "--out"
    assert call(*options, tmp_path / "a.png", "--frame", 3).exit_code == 0
    picture, track_id = cv2.imread(tmp_path / "a.png", cv2.IMREAD_COLOR_RGB)[:360], clip.expressions[1].track_id
    rows, columns = (picture == track_colour(track_id)).all(axis=-1).nonzero()
    assert np.allclose((columns.min(), rows.max()), 2 * clip[3]["rgb"].all_boxes[track_id - 1].xyxy[[0, 3]], atol=5)
    assert clip.expressions[1].text in call(*options, tmp_path / "sheet.jpg").stdout
    assert call(*options, tmp_path / "a.mp4").exit_code == 0
    with av.open(tmp_path / "a.mp4") as video:
        assert video.streams.video[0].frames == len(clip)


def test_the_export_has_a_case_for_each_expression(clip, folder, tmp_path):
    simgen.export_dataset(simgen.open_dataset(folder), "more-uav", tmp_path)
    entries = json.loads((tmp_path / "train/expression.json").read_text())
    assert [entry["expression"] for entry in entries] == [each.text for each in clip.expressions]
    absent = 0
    for entry in entries:
        case = tmp_path / "train" / entry["id"]
        boxes = json.loads((case / "bboxes.json").read_text())
        for frame, path in zip(clip, sorted((case / "images").iterdir()), strict=True):
            xyxy = frame["rgb"].all_boxes[entry["track_id"] - 1].xyxy
            assert path.read_bytes() == frame["rgb"].encoded
            assert boxes[path.stem] == (None if xyxy is None else xyxy.tolist())
            absent += xyxy is None
    assert absent and (tmp_path / "train/case_00000001/images/000001.jpg").is_file()


def test_what_has_no_expressions_is_refused_with_the_cure(folder, smoke, tmp_path):
    for arguments, cure in (
        (("export", smoke.folder, "--format", "more-uav", "--out", tmp_path / "out"), "expressions: {count"),
        (("info", smoke.folder, "--expressions"), "expressions: {count"),
        (("preview", folder, "--expression", 9, "--out", tmp_path / "a.png"), "no expression 9"),
        (("preview", folder, "--expression", -1, "--out", tmp_path / "a.png"), "no expression -1"),
        (("check", "mmaud", "--set", "expressions={}"), "camera"),
        (("check", "more-uav", "--set", "duration_s=90"), "60 s"),
    ):
        result = call(*arguments)
        assert result.exit_code == 2 and cure in result.stderr
    assert not list(tmp_path.iterdir())
