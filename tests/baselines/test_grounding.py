"""The grounding task, and both models from end to end."""

import json

import av
import numpy as np
import pytest
from click.testing import CliRunner

import baselines
import simgen
from annotate.expressions import Expression
from baselines.grounding.grounder import in_all_frames
from baselines.grounding.metrics import KEYS, frame_scores
from baselines.grounding.more import MoreGround
from baselines.grounding.truth import pictures_of
from baselines.loop import Learner
from simgen.cli import main
from simgen.store.clips import Clip
from tests.baselines.tiny import train_tiny

BOX, ABSENT = (10, 10, 30, 20), (0, 0, 0, 0)
MINIATURE = {"pretrained": False, "picture_px": 128, "key_frames": 3, "width": 32, "max_steps": 2, "precision": "32"}


@pytest.fixture
def described(shards, monkeypatch):
    """The small shards, with a made-up sentence for two objects of each clip."""
    said = [Expression(n, f"The drone that {act}.", "The drone.", {}) for n, act in enumerate(("climbs", "waits"), 1)]
    monkeypatch.setattr(Clip, "expressions", said)
    return shards


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


def call(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def train_more(data, out, **keys):
    return baselines.train("more-ground", data.folder, out, "cpu", MINIATURE | keys, progress=False)


def truth_as_rows(clip):
    rows = []
    for number, expression in enumerate(clip.expressions):
        for frame in clip:
            xyxy = frame["rgb"].all_boxes[expression.track_id - 1].xyxy
            bbox = None if xyxy is None else [*xyxy[:2].tolist(), *(xyxy[2:] - xyxy[:2]).tolist()]
            rows.append({"clip": clip.id, "frame": frame.index, "expression": number, "bbox": bbox})
    return rows


@pytest.mark.parametrize(
    ("found", "truth", "expected"),
    [
        (BOX, BOX, (1, 1, 1, 1)),
        (ABSENT, ABSENT, (1, 1, 1, 1)),
        (ABSENT, BOX, (0, 0, 0, 1 / 101)),  # an overlap of 0 reaches the first threshold
        (BOX, ABSENT, (0, 0, 0, 1 / 101)),
        ((10, 10, 20, 20), BOX, (0.5, 1, 26 / 51, 51 / 101)),  # the left half: off by 0.25 of the width
        ((12, 14, 32, 24), BOX, (108 / 292, 0, 11 / 51, 37 / 101)),  # off by 0.1 and 0.4: the larger counts
        ((50, 10, 70, 20), BOX, (0, 0, 0, 1 / 101)),
    ],
)
def test_a_frames_scores_have_known_answers(found, truth, expected):
    assert frame_scores(np.array(found, float), np.array(truth, float)) == pytest.approx(100 * np.array(expected))


def test_boxes_are_interpolated_and_absence_goes_by_the_nearest_frame():
    boxes = in_all_frames(np.array([0, 2, 5]), np.array([BOX, (14, 10, 34, 20), ABSENT], float), 6)
    assert boxes[:, 0].tolist() == [10, 12, 14, 14, 0, 0]


def test_scores_pool_all_frames_and_a_row_left_out_says_absent(described):
    rows = truth_as_rows(described.split("test")[0])
    assert [baselines.score("grounding", described.folder, rows)[key] for key in KEYS] == pytest.approx([100] * 4)
    lost = sum(row["bbox"] is not None for row in rows[5:])
    assert baselines.score("grounding", described.folder, rows[:5])["acc_50"] == pytest.approx(
        100 - 100 * lost / len(rows)
    )
    for wrong, message in (([rows[0]] * 2, "two boxes"), ([rows[0] | {"expression": 9}], "has no expression 9")):
        with pytest.raises(simgen.InputError, match=message):
            baselines.score("grounding", described.folder, wrong)


def test_clips_without_expressions_are_refused(shards, tmp_path):
    refusal = call("train", "track-ground", "--data", shards.folder, "--out", tmp_path / "run")
    assert refusal.exit_code == 2 and "no expressions" in refusal.output


@pytest.mark.parametrize(
    "keys", [{"backbone": "qwen"}, {"prefix_adapter": False}, {"alignment_adapter": False}], ids=str
)
def test_more_ground_trains_all_its_weights_with_either_adapter(described, tmp_path, monkeypatch, keys):
    trained = {}

    def look(learner):
        trained.update({name: bool(weights.grad.any()) for name, weights in learner.model.named_parameters()})

    monkeypatch.setattr(Learner, "on_after_backward", look)
    assert set(train_more(described, tmp_path / "run", **keys)["parts"]["without_motion"]) >= set(KEYS)
    parts = {name.split(".")[0] for name in trained}
    assert all(trained.values()) and "backbone" not in parts
    assert [name in parts for name in ("prefix", "alignment")] == [
        f"{n}_adapter" not in keys for n in ("prefix", "alignment")
    ]


def test_a_val_split_without_expressions_is_refused_before_training(described, tmp_path, monkeypatch):
    said = Clip.expressions
    monkeypatch.setattr(Clip, "expressions", property(lambda clip: [] if clip.split == "val" else said))
    with pytest.raises(simgen.InputError, match="no expressions"):
        train_more(described, tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_more_ground_overfits_a_clip(described, tmp_path):
    train_more(described, tmp_path / "run", key_frames=8, picture_px=256, max_steps=200, learning_rate=5e-3)
    scores = baselines.evaluate(tmp_path / "run", described.folder, "train", progress=False)
    assert scores["expressions"] > 1 and scores["acc_50"] > 60


def test_a_run_refuses_a_backbone_with_other_weights(described, tmp_path):
    train_more(described, run := tmp_path / "run")
    description = json.loads((run / "run.json").read_text())
    description["facts"]["digest"] = "0"
    (run / "run.json").write_text(json.dumps(description))
    with pytest.raises(simgen.RunError, match="other weights"):
        baselines.evaluate(run, described.folder, progress=False)


def test_track_ground_trains_and_its_predictions_score_as_it_evaluates(described, tmp_path):
    train_tiny("track-ground", described, tmp_path, max_steps=150, batch_size=8, learning_rate=5e-3, matcher_steps=30)
    scores = baselines.evaluate(tmp_path, described.folder, "train", progress=False)
    rows = baselines.predict(tmp_path, described.folder, "train", progress=False)
    assert scores["miou"] > 20
    assert baselines.score("grounding", described.folder, rows, "train") | {"parts": scores["parts"]} == scores


def test_a_sentence_is_grounded_in_every_frame_of_a_video(described, tmp_path, monkeypatch):
    train_more(described, run := tmp_path / "run")
    height, width = (pictures := pictures_of(described[0], [0] * 7)).shape[1:3]
    with av.open(video := tmp_path / "flight.mp4", "w") as file:
        stream = file.add_stream("mpeg4", 45, width=2 * width, height=2 * height)
        for picture in pictures:
            file.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        file.mux(stream.encode())

    def ground(self, pictures, rate_hz, sentences):
        assert (pictures.shape, rate_hz, sentences) == ((3, height, width, 3), 15, ["A bus stops."])
        return np.array([[BOX, (13, 10, 33, 20), ABSENT]], float)

    monkeypatch.setattr(MoreGround, "ground", ground)
    asked = ("predict", run, video, "--out", out := tmp_path / "found.json")
    assert call(*asked, "--sentence", "A bus stops.", "--draw", tmp_path / "drawn").exit_code == 0
    assert [row["bbox"] for row in json.loads(out.read_text())] == [[x, 20, 40, 20] for x in (20, 22, 24, 26, 26)]
    assert (tmp_path / "drawn" / "flight.mp4").exists()
    for wrong in (
        asked,
        (*asked, "--sentence", " "),
        ("predict", run, described.folder, *asked[3:], "--sentence", "A"),
    ):
        refusal = call(*wrong)
        assert refusal.exit_code == 2 and "--sentence" in refusal.output
