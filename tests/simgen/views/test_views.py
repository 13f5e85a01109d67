import json
import re
import shutil
from base64 import b64decode
from collections import Counter
from html.parser import HTMLParser

import av
import cv2
import numpy as np
import pytest

import simgen
from sensors import kinds
from simgen.views import pictures
from simgen.views.drawing import track_colour
from simgen.views.preview import draw_frame
from simgen.views.statistics import gather
from tests.clips import only, record
from tests.exports import call, export


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def everything(dataset, folder):
    """Runs each command that shows a dataset."""
    for arguments in (
        ("preview", "--out", "a.png"),
        ("preview", "--out", "a.mp4"),
        ("report", "--out", "a.html"),
        ("view", "--save", "a.rrd"),
    ):
        command, option, name = arguments
        result = call(command, dataset.folder, option, folder / name)
        assert result.exit_code == 0 and (folder / name).stat().st_size, result.stderr


def test_a_sheet_has_a_panel_for_each_sensor_with_the_drone_boxed_and_magnified(mixed, tmp_path):
    frame = mixed[0][2]
    assert (
        f"frame 2 of {frame.clip.id}"
        in call("preview", mixed.folder, "--out", tmp_path / "p.png", "--clip", 0, "--frame", 2).output
    )
    sheet = cv2.imread(tmp_path / "p.png", cv2.IMREAD_COLOR_RGB)
    panels = [
        sheet[row * 660 : (row + 1) * 660, column * 960 : (column + 1) * 960] for row in range(3) for column in range(2)
    ]
    for panel, name in zip(panels, ("rgb", "ir", "dvs"), strict=False):
        left, top, right, bottom = (3 * frame[name].boxes[0].xyxy).astype(int)
        assert (panel[top - 3, left:right] == track_colour(1)).all() and (
            panel[top:bottom, left - 3] == track_colour(1)
        ).all()
    hottest = frame["ir"].image[frame["ir"].boxes[0].mask].max()
    assert (panels[1][540:, :120] == hottest).all(axis=2).sum() >= 4
    for panel in panels[3:5]:
        assert (np.abs(panel[:540].astype(int) - track_colour(1)).max(axis=2) < 70).sum() > 30


def test_events_are_red_for_brighter_and_blue_for_darker(mixed):
    reading = mixed[0][2]["dvs"]
    picture = pictures.picture_of(reading).astype(int)
    last = {(y, x): polarity for x, y, _, polarity in reading.events.tolist()}
    assert {(polarity, np.sign(picture[pixel][0] - picture[pixel][2])) for pixel, polarity in last.items()} == {
        (1, 1),
        (-1, -1),
    }
    assert (picture.max(axis=2) > 100).sum() == len(last)


def test_lidar_points_lie_on_the_drone_that_the_camera_shows(mixed):
    frame = mixed[0][2]
    camera, lidar = frame["rgb"], frame["lidar"]
    painted = (pictures.ranges_over(camera, lidar) != cv2.convertScaleAbs(camera.image, alpha=0.55)).any(axis=2)
    world_m = lidar.points_m[lidar.track_id == 1] @ lidar.world_from_sensor[:3, :3].T + lidar.world_from_sensor[:3, 3]
    column, row = camera.project(world_m).astype(int).T
    assert painted[row, column].all() and camera.boxes[0].mask[row, column].mean() > 0.7 and not painted[:5].any()


def test_a_video_is_h264_with_its_index_first_and_the_sheets_of_its_frames(mixed, tmp_path):
    path = tmp_path / "new: folder" / "p.mp4"
    call("preview", mixed.folder, "--out", path, "--clip", mixed[1].id, "--stride", 2, "--width", 333)
    assert 0 < path.read_bytes().index(b"moov") < path.read_bytes().index(b"mdat")
    with av.open(path) as container:
        (stream,) = container.streams
        codec = stream.codec_context
        assert (codec.name, codec.pix_fmt, stream.average_rate) == ("h264", "yuv420p", 7.5)
        shown = [each.to_ndarray(format="rgb24").astype(int) for each in container.decode(stream)]
    sheets = [draw_frame(frame, 333, 3)[:, :998] for frame in mixed[1]]
    assert [np.argmin([np.abs(picture - sheet).mean() for sheet in sheets]) for picture in shown] == [0, 2, 4]


def test_the_statistics_count_each_drone_in_each_frame(mixed):
    found = gather(mixed)
    drones = [(frame, label) for frame in mixed.frames() for label in frame.objects if label.category == "drone"]
    assert found.categories == {"drone": 54, "bird": 18}
    assert found.difficulty == Counter(label.difficulty for _, label in drones)
    assert found.distance_m.quantile(1) == pytest.approx(max(label.distance_m for _, label in drones), rel=0.005)
    boxes = [frame["ir"].all_boxes[label.track_id - 1].xyxy for frame, label in drones]
    assert found.box_px["ir"] == Counter(max(box[2:] - box[:2]) for box in boxes if box is not None)
    assert found.returns["lidar"] == Counter(filter(None, (f["lidar"].returns[label.track_id] for f, label in drones)))


def test_a_report_needs_no_other_file_and_keeps_names_as_text(mixed, tmp_path):
    odd = '"><b id=odd>$x^{{ 7 * 7 }}'
    folder = shutil.copytree(mixed.folder, tmp_path / "<u>&amp;")
    manifest = json.loads((folder / "dataset.json").read_text())
    manifest["clips"][1] |= {"weather": odd, "town": odd}
    (folder / "dataset.json").write_text(json.dumps(manifest))
    assert call("report", folder, "--out", tmp_path / "r.html").exit_code == 0
    page = Page(tmp_path / "r.html")
    assert page.text.count(odd) == 2 and "<u>&amp;" in page.text
    assert not [tag for tag, keys in page.tags if tag in ("u", "script", "link") or keys.get("id") == "odd"]
    images = {keys["alt"]: keys["src"] for tag, keys in page.tags if tag == "img"}
    assert len(images) == 1 + 6 + 3 and all(source.startswith("data:image/") for source in images.values())
    assert "matrice_210" in b64decode(images["Chart: Airframes"].partition(",")[2]).decode()
    assert re.search(r"soup\s+0 / 0 / 1\s+0 / 0 / 0", page.text)


def test_a_recording_has_every_sensor_at_every_tick(mixed, tmp_path):
    rerun = pytest.importorskip("rerun")
    assert call("view", mixed.folder, "--save", tmp_path / "v.rrd", "--clip", 2).exit_code == 0
    reader, times = rerun.chunk.RrdReader(tmp_path / "v.rrd"), {}
    for chunk in reader.stream():
        stamps = [] if chunk.is_static else chunk.to_record_batch()["time"].cast("int64").to_pylist()
        times.setdefault(chunk.entity_path, []).extend(stamps)
    changing = ["objects", "sensors/lidar/points", "sensors/radar/points"]
    changing += [f"sensors/{name}{part}" for name in ("rgb", "ir", "dvs") for part in ("", "/image", "/boxes")]
    assert all(sorted(times[f"/world/{path}"]) == [frame.time_ns for frame in mixed[2]] for path in changing)
    assert {f"/world/paths/{number}" for number in (1, 2, 3, 4)} <= set(times) and reader.blueprints()


def test_the_3d_view_opens_on_the_drones_alone(mixed):
    pytest.importorskip("rerun")
    from simgen.views.recording import _subject_m

    drones = [label for frame in mixed[0] for label in frame.objects if label.category == "drone"]
    assert _subject_m(mixed[0]) == pytest.approx(np.mean([each.world_from_object[:3, 3] for each in drones], axis=0))


def test_the_viewer_starts_on_this_machine_alone_with_analytics_off(mixed, tmp_path, monkeypatch):
    pytest.importorskip("rerun")
    (viewer := tmp_path / "viewer").write_text('#!/bin/sh\necho "$CI$FORCE_RERUN_ANALYTICS $*" > "$0.log"\n')
    viewer.chmod(0o755)
    for key, value in {
        "RERUN_CLI_PATH": str(viewer),
        "FORCE_RERUN_ANALYTICS": "yes",
        "CI": "",
        "DISPLAY": "",
        "WAYLAND_DISPLAY": "",
    }.items():
        monkeypatch.setenv(key, value)
    result = call("view", mixed.folder)
    assert result.exit_code == 2 and "--save" in result.stderr
    monkeypatch.setenv("DISPLAY", "unused")
    assert call("view", mixed.folder).exit_code == 0
    assert re.fullmatch(r"1 --bind 127.0.0.1 --port auto \S+\.rrd\n", (tmp_path / "viewer.log").read_text())


def test_a_rig_without_a_camera_and_a_sky_without_drones(embedded, tmp_path):
    clip = record(embedded, only("lidar") | {"drones.count": 0, "duration_s": 0.14})
    dataset = simgen.open_dataset(clip.path.parents[1])
    everything(dataset, tmp_path)
    assert "no drones" in Page(tmp_path / "a.html").text
    export(dataset, "nuscenes", tmp_path / "nuscenes"), export(dataset, "mcap", tmp_path / "mcap")
    assert "holds camera data" in call("export", dataset.folder, "--format", "coco", "--out", tmp_path / "c").stderr


def test_a_kind_with_no_picture_and_no_labels_of_its_own(embedded, tmp_path, monkeypatch):
    clip = record(embedded, only("radar") | {"duration_s": 0.14})
    monkeypatch.setitem(kinds.KINDS, "radar", kinds.KINDS["radar"]._replace(reading="sensors.readings:Reading"))
    monkeypatch.delitem(pictures.PICTURES, "radar")
    dataset = simgen.open_dataset(clip.path.parents[1])
    everything(dataset, tmp_path)
    assert len(dataset.select(difficulty="easy").labels()) == 6


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("preview --out a.gif", ".png or .jpg or .mp4"),
        ("preview --out a.png --clip 3", "clips are 0 to 2"),
        ("preview --out a.png --frame 6", "frames 0 to 5"),
        ("preview --out a.png --frame 1 --stride 2", "left out by stride 2"),
        ("preview --out a.mp4 --frame 1", "whole clip"),
        ("preview --out a.mp4 --sensor audio", "unknown sensor"),
        ("preview --out taken.png", "is a folder"),
        ("report --out dataset.json", ".html"),
        ("report --out a.html --split val --weather soup", "no frame matches"),
        ("view --save a.h5", ".rrd"),
    ],
)
def test_bad_input_exits_with_2_and_writes_nothing(mixed, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "taken.png").mkdir()
    result = call(*arguments.split(), mixed.folder)
    assert result.exit_code == 2 and message in result.stderr and len(list(tmp_path.rglob("*"))) == 1
