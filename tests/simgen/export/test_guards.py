import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import simgen
from simgen import progress
from simgen.export import FORMATS, yolo
from simgen.outputs import new_folder
from tests.exports import call, export
from tests.processes import ROOT


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--format cocoa", "did you mean coco"),
        ("--format coco --sensor thermal", "choose from rgb, ir, dvs, lidar, radar"),
        ("--format coco --sensor rgb,lidar", "coco holds camera data, and none of lidar"),
        ("--format wav", "wav holds audio data"),
        ("--format pcd --sensor ir", "none of ir"),
        ("--format kitti --sensor rgb,ir", "one camera"),
        ("--format kitti --sensor lidar", "one camera"),
        ("--format yolo --weather fog_day", "choose from plain, murk, soup"),
        ("--format yolo --town Town03", "unknown town"),
        ("--format yolo --split dev", "choose from train, val, test"),
        ("--format yolo --split train --weather soup", "no frame matches split train, weather soup"),
        ("--format mot --split train --difficulty hard", "no frame matches"),
        ("--format mot --difficulty tough", "easy, moderate, hard"),
        ("--format got10k --stride 6", "no drone to follow"),
        ("--format coco --min-contrast 3", "are for yolo-obb and dota"),
        ("--format dota --sensor ir --misalign-px 3", "moves RGB pictures"),
        ("--format dota --misalign-px 101", "less than or equal to 100"),
        ("--format yolo-obb --min-contrast nan", "finite"),
        ("--format mot --stride 0", "1 or more"),
    ],
)
def test_bad_input_exits_with_2_and_writes_nothing(mixed, tmp_path, options, message):
    result = call("export", mixed.folder, "--out", tmp_path / "new/deep", *options.split())
    assert result.exit_code == 2 and message in result.stderr and not list(tmp_path.iterdir())


def test_a_list_of_clips_is_refused_with_the_way_to_choose_them(mixed, tmp_path):
    with pytest.raises(simgen.InputError, match="`select` returns, not a list"):
        simgen.export_dataset(mixed.split("train"), "coco", tmp_path)


def test_other_files_are_never_written_over(mixed, tmp_path):
    (mine := tmp_path / "data.yaml").write_text("mine")
    for out in (tmp_path, mine, mine / "below", mixed.folder):
        result = call("export", mixed.folder, "--format", "yolo", "--out", out)
        assert result.exit_code == 2 and ("holds other files" in result.stderr or "not a folder" in result.stderr)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_an_interrupted_export_leaves_nothing(mixed, tmp_path, monkeypatch):
    def lines(job, frame, sensor):
        if frame.index == 3:
            raise KeyboardInterrupt
        return []

    monkeypatch.setattr(yolo, "_lines", lines)
    with pytest.raises(KeyboardInterrupt):
        simgen.export_dataset(mixed, "yolo", tmp_path / "new")
    assert not list(tmp_path.iterdir())


def test_a_killed_export_leaves_only_hidden_files_which_the_next_clears(mixed, tmp_path):
    script = """
import os, sys, simgen, simgen.export.yolo
simgen.export.yolo._lines = lambda job, frame, sensor: os._exit(9) if frame.index == 3 else []
simgen.export_dataset(simgen.open_dataset(sys.argv[1]), "yolo", sys.argv[2])
"""
    assert subprocess.run([sys.executable, "-c", script, mixed.folder, tmp_path], cwd=ROOT).returncode == 9
    assert list(tmp_path.rglob("*.jpg")) and all(path.name.startswith(".") for path in tmp_path.iterdir())
    export(mixed, "mot", tmp_path, "--split", "val")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["export.json", "seqmaps", "simgen-val"]


def test_two_exports_do_not_share_a_folder(mixed, tmp_path):
    with new_folder(tmp_path) as draft:
        (draft / "first").touch()
        result = call("export", mixed.folder, "--format", "yolo", "--out", tmp_path)
    assert result.exit_code == 2 and "another export" in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["first"]


def test_a_damaged_shard_is_named_and_a_missing_one_is_noted(mixed, tmp_path):
    folder = shutil.copytree(mixed.folder, tmp_path / "copy")
    (shard := folder / "shards" / mixed[2].path.name).write_bytes(b"")
    result = call("export", folder, "--format", "coco", "--out", tmp_path / "new")
    assert result.exit_code == 1 and shard.name in result.stderr and not (tmp_path / "new").exists()
    shard.unlink()
    assert "lacks 1 of its clips" in export(simgen.open_dataset(folder), "coco", tmp_path / "new").stderr


def test_an_edited_name_cannot_lead_out_of_the_folder(mixed, tmp_path):
    folder = shutil.copytree(mixed.folder, tmp_path / "copy")
    manifest = json.loads((folder / "dataset.json").read_text())
    manifest["clips"][0]["split"] = "../../elsewhere"
    (folder / "dataset.json").write_text(json.dumps(manifest))
    assert call("export", folder, "--format", "mcap", "--out", tmp_path / "new").exit_code == 2
    assert [path.name for path in tmp_path.iterdir()] == ["copy"]


@pytest.mark.parametrize("name", [name for name in FORMATS if name != "more-uav"])  # which needs expressions
def test_every_format_shows_progress_closes_its_shards_and_records_its_filters(mixed, tmp_path, monkeypatch, name):
    if not any(kind in FORMATS[name].takes for kind in ("camera", "lidar")):
        pytest.skip("the rig has no sensor for it")
    monkeypatch.setattr(progress, "DELAY_S", 0)
    assert "3/3" in export(mixed, name, tmp_path, "--weather", "murk", "--stride", 2).stderr
    assert not [path for path in Path("/proc/self/fd").iterdir() if path.resolve() == mixed[1].path]  # or memory grows
    record = json.loads((tmp_path / "export.json").read_text())
    assert (record["frames"], record["filters"]["weather"]) == (3, ["murk"])


def test_a_missing_extra_says_what_to_install(mixed, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "open3d", None)
    result = call("export", mixed.folder, "--format", "pcd", "--out", tmp_path / "new")
    assert result.exit_code == 1 and "pip install '.[view]'" in result.stderr and not list(tmp_path.iterdir())
