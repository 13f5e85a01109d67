import json
import os
import shutil
import subprocess
import sys

import av
import cv2
import numpy as np
import pytest
import torch
from click.testing import CliRunner

import baselines
import simgen
from baselines import catalogue
from baselines.loop import Learner
from simgen.cli import main
from tests.baselines.tiny import as_options, train_tiny
from tests.processes import ROOT, SIMGEN, in_namespaces

KEYS = {"ap_2d", "ap_3d", "position_error_m", "rotation_error_deg", "size_error_m"}
FOUR = ["rgb", "ir", "lidar", "radar"]


def call(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.mark.parametrize(
    ("model", "keys"),
    [
        ("center", {"sensors": ["dvs"]}),
        ("center", {"sensors": ["lidar"], "crop_px": None}),
        ("center", {"sensors": ["ir"], "jitter": 1, "rarity": 30}),
        ("yolo6d", {"sensors": FOUR}),
        *(("lgfusionnet", {"variant": name}) for name in ("rgb-branch", "ir-branch", "late", "mid-attention", "full")),
        ("rangefusion", {}),
    ],
    ids=str,
)
def test_every_model_trains_all_its_weights_and_is_scored(shards, tmp_path, monkeypatch, model, keys):
    untrained = []

    def look(learner):
        untrained.append([name for name, weights in learner.named_parameters() if weights.grad is None])

    monkeypatch.setattr(Learner, "on_after_backward", look)
    monkeypatch.setattr("baselines.pose.heads.LEAST_SCORE", 0)  # so that an untrained model predicts
    monkeypatch.setattr("baselines.pose.heads.MOST_DETECTIONS", 5)
    scores = train_tiny(model, shards, tmp_path, val_frames=1, **keys)
    assert untrained == [[], []] and set(scores) >= KEYS and scores["drones"] > 0
    parts = ["rgb_branch", "ir_branch"] if keys.get("variant") == "late" else FOUR if model == "yolo6d" else []
    assert list(scores.get("parts", [])) == parts
    assert {"curves.csv", "curves.png", "predictions.png"} < {path.name for path in tmp_path.iterdir()}


def test_a_backbone_is_cut_at_stride_4_or_refused(shards, tmp_path):
    assert train_tiny("center", shards, tmp_path / "a", backbone="convnext_atto", val_frames=1)["drones"]
    for backbone in ("vit_tiny_patch16_224", "resnet19"):
        with pytest.raises(simgen.InputError, match="no such model with strides of"):
            train_tiny("center", shards, tmp_path / "b", backbone=backbone)


def test_the_detector_overfits_a_handful_of_frames(shards, overfitted):
    scores = json.loads(call("evaluate", overfitted, "--data", shards.folder, "--split", "train", "--json").stdout)
    assert scores["ap_2d"] > 65 and scores["ap_3d"] > 80 and scores["position_error_m"] < 1


def test_scoring_a_runs_predictions_is_evaluating_it(shards, overfitted, tmp_path):
    assert call("predict", overfitted, shards.folder, "--out", tmp_path / "rows.json").exit_code == 0
    options = ("--data", shards.folder, "--split", "train")
    scored = call("score", "pose", "--predictions", tmp_path / "rows.json", *options).stdout
    assert "by_airframe" in scored and scored == call("evaluate", overfitted, *options).stdout
    assert baselines.evaluate(overfitted, shards.folder, progress=False)["split"] == "test"


def test_pictures_and_videos_of_any_size_and_depth_get_the_datasets_boxes(shards, overfitted, tmp_path):
    frame, folder = shards.split("train")[0][0], tmp_path / "mes vidéos"
    folder.mkdir()
    bgr = frame["rgb"].image[..., ::-1]
    (folder / "a.JPG").write_bytes(frame["rgb"].encoded)
    (folder / "._a.JPG").write_bytes(b"not a picture")
    cv2.imwrite(str(folder / "odd.png"), bgr[:177, :313])
    cv2.imwrite(str(folder / "deep.png"), bgr[..., 0].astype(np.uint16) * 20 + 9000)
    cv2.imwrite(str(folder / "dot.png"), bgr[:1, :1])
    with av.open(folder / "film.mkv", "w") as film:
        stream = film.add_stream("ffv1", 5, width=320, height=180, pix_fmt="bgr0")
        for picture in (np.zeros_like(bgr), bgr.copy()):
            film.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "bgr24")))
        film.mux(stream.encode())
    assert (
        call("predict", overfitted, folder, "--out", tmp_path / "o.json", "--draw", tmp_path / "drawn").exit_code == 0
    )

    def best(rows, **keys):
        return max((row for row in rows if keys.items() <= row.items()), key=lambda row: row["score"])["bbox"]

    rows = json.loads((tmp_path / "o.json").read_text())
    expected = best(baselines.predict(overfitted, shards.folder, "train", progress=False), frame=0)
    assert (
        best(rows, file_name=str(folder / "a.JPG"))
        == expected
        == best(rows, file_name=str(folder / "film.mkv"), frame=1)
    )
    assert best(rows, file_name=str(folder / "odd.png")) == pytest.approx(expected, abs=1)
    assert set(rows[0]) == {"file_name", "bbox", "score", "category"}
    assert len(list((tmp_path / "drawn").iterdir())) == 5


class Stopped(Exception):
    pass


def stop_at_step_5(shards, folder, monkeypatch, **keys):
    def stop(learner, *_):
        if learner.global_step == 5:
            raise Stopped

    with monkeypatch.context() as patch, pytest.raises(Stopped):
        patch.setattr(Learner, "on_train_batch_start", stop)
        train_tiny("center", shards, folder, **{"max_steps": 7, "checkpoint_steps": 2, "val_frames": 1} | keys)


def test_a_stopped_run_goes_on_from_its_checkpoint(shards, tmp_path, monkeypatch):
    stop_at_step_5(shards, tmp_path, monkeypatch)
    assert "not finished" in call("evaluate", tmp_path, "--data", shards.folder).stderr
    steps = []
    monkeypatch.setattr(Learner, "on_train_batch_start", lambda learner, *_: steps.append(learner.global_step))
    first, again = (train_tiny("center", shards, tmp_path, max_steps=7, val_frames=1) for _ in range(2))
    assert steps == [4, 5, 6] and first == again
    assert np.loadtxt(tmp_path / "curves.csv", delimiter=",", skiprows=1)[:, 0].tolist() == list(range(1, 8))


def test_a_run_in_epochs_keeps_its_length_when_it_resumes_on_other_devices(shards, tmp_path, monkeypatch):
    stop_at_step_5(shards, tmp_path, monkeypatch, max_steps=None, epochs=3.5)
    monkeypatch.setattr("baselines.training._steps", lambda *_: 3)
    train_tiny("center", shards, tmp_path, max_steps=None, epochs=3.5, val_frames=1)
    assert np.loadtxt(tmp_path / "curves.csv", delimiter=",", skiprows=1)[-1, 0] == 7


def test_a_split_that_lacks_clips_is_not_scored(shards, tmp_path):
    shutil.copytree(shards.folder, tmp_path / "data")
    (tmp_path / "data" / "shards" / shards.split("val")[0].path.name).unlink()
    assert baselines.score("pose", tmp_path / "data", [])["frames"] == 4
    with pytest.raises(simgen.InputError, match="finish it with the same"):
        baselines.score("pose", tmp_path / "data", [], "all")


def test_training_on_an_unfinished_dataset_says_so(tmp_path, capsys, shards):
    shutil.copytree(shards.folder, tmp_path / "data")
    (tmp_path / "data" / "shards" / shards.split("test")[0].path.name).unlink()
    with pytest.raises(simgen.InputError, match="set to read sonar"):
        baselines.train("center", tmp_path / "data", tmp_path / "run", "sim2real", {"sensors": "sonar"})
    assert "lacks 1 of its clips" in capsys.readouterr().err


def test_a_checkpoint_that_holds_code_is_not_run(shards, tmp_path, monkeypatch):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "sprung"),)

    stop_at_step_5(shards, tmp_path / "run", monkeypatch)
    torch.save({"state_dict": Trap()}, tmp_path / "run" / "resume.ckpt")
    with pytest.raises(simgen.RunError, match="holds more than numbers"):
        train_tiny("center", shards, tmp_path / "run", max_steps=7, val_frames=1)
    assert not (tmp_path / "sprung").exists()


def test_two_processes_train_together(shards, tmp_path):
    # PyTorch's rendezvous listens on every address, so it gets a network that has only loopback.
    isolated = [*in_namespaces("--net"), sys.executable, "-m", "tests.loopback"]
    options = as_options(max_steps=2, devices=2, device="cpu", checkpoint_steps=1, val_frames=1)
    command = [*isolated, *SIMGEN, "train", "lgfusionnet", "--data", shards.folder, "--out", tmp_path, *options]
    environment = os.environ | {
        "GLOO_SOCKET_IFNAME": "lo",
        "TORCH_DISTRIBUTED_DEBUG": "INFO",
        "TORCH_CPP_LOG_LEVEL": "INFO",
    }
    result = subprocess.run(command, capture_output=True, text=True, cwd=ROOT, env=environment, timeout=300)
    assert result.returncode == 0, result.stderr
    assert "[Rank 1]" in result.stderr and result.stdout.count("by_airframe") == 1


@pytest.fixture(scope="module")
def lacking(shards, tmp_path_factory):
    """A dataset of one clip, with RGB alone."""
    keys = {f"rig.sensors.{name}": None for name in ("ir", "dvs", "lidar", "radar")} | {"duration_s": 0.07}
    return simgen.generate(
        "smoke", tmp_path_factory.mktemp("lacking"), overrides=keys, workers=1, progress=False
    ).folder


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["lgfusionnet"], "set to read ir, and the dataset has rgb"),
        (["center"], "no clips in the val split; generate it again with more `clips`"),
        (["centre"], "did you mean center?"),
        (["center", "--set", "max_step=3"], "did you mean max_steps?"),
        (["center", "--set", "crop_px=100"], "multiple of 32"),
        (["center", "--set", "sensors=[rgb,rgb]"], "listed twice"),
        (["rangefusion", "--set", "sensors=RGB"], "needs a LiDAR or a radar"),
    ],
)
def test_bad_input_to_train_is_refused_before_anything_is_written(lacking, tmp_path, arguments, message):
    result = call("train", *arguments, "--data", lacking, "--out", tmp_path / "run")
    assert result.exit_code == 2 and message in result.stderr and not (tmp_path / "run").exists()


def test_a_run_is_not_written_over_nor_fed_what_it_cannot_read(shards, lacking, tmp_path):
    train_tiny("center", shards, tmp_path / "run", sensors=["ir"], val_frames=1)
    (tmp_path / "broken.jpg").write_text("no picture")
    (tmp_path / "precious.json").write_text('[{"my": "labels"}]')
    refused = {
        "holds another run": ("train", "yolo6d", "--data", shards.folder, "--out", tmp_path / "run"),
        "holds other files": ("train", "center", "--data", shards.folder, "--out", tmp_path),
        "reads the ir sensor 'ir'": ("evaluate", tmp_path / "run", "--data", lacking, "--split", "train"),
        "is not a run": ("evaluate", tmp_path, "--data", shards.folder),
        "broken.jpg is damaged": ("predict", tmp_path / "run", tmp_path / "broken.jpg", "--out", tmp_path / "o.json"),
        "other than predictions": ("predict", tmp_path / "run", shards.folder, "--out", tmp_path / "precious.json"),
    }
    for message, arguments in refused.items():
        result = call(*arguments)
        assert result.exit_code == 2 and message in result.stderr


def test_without_the_extra_train_says_how_to_get_it_and_score_needs_none(shards, tmp_path, monkeypatch):
    monkeypatch.setattr(catalogue, "find_spec", lambda name: None)
    result = call("train", "center", "--data", shards.folder, "--out", tmp_path)
    assert result.exit_code == 2 and "pip install '.[train]'" in result.stderr
    script = (
        f"import sys, baselines; baselines.score('pose', {str(shards.folder)!r}, []); print('torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True, cwd=ROOT).strip() == "False"
