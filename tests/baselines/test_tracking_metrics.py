import json
import subprocess
import sys

import numpy as np
import pytest

import baselines
from baselines.pose.matching import overlap
from baselines.tracking.identities import Tracks, summary, tally
from baselines.tracking.multiple_metrics import nearness
from baselines.tracking.single_metrics import one_pass
from baselines.tracking.truth import corners
from simgen import InputError
from tests.exports import call, export, xywh
from tests.processes import ROOT

BOX, NONE, PERFECT_AUC = [100, 100, 40, 20], [0, 0, 0, 0], 100 * 20 / 21


@pytest.mark.parametrize(
    ("found", "truth", "expected"),
    [
        ([BOX], [BOX], [PERFECT_AUC, 100, 100, 100]),
        ([[107, 100, 40, 20]], [BOX], [100 * 15 / 21, 100, 100, 100 * 33 / 47]),
        ([[100, 107, 40, 20]], [BOX], [100 * 10 / 21, 100, 0, 100 * 13 / 27]),  # a third of its height
        ([[112, 116, 40, 20], [112, 117, 40, 20]], [BOX] * 2, [100 * 2 / 21, 50, 0, 50 * (112 / 1488 + 84 / 1516)]),
        ([BOX, NONE], [BOX, NONE], [PERFECT_AUC, 100, 100, 100]),
        ([BOX, BOX], [BOX, NONE], [PERFECT_AUC, 100, 100, 50]),
        ([NONE], [[0, 0, 4, 4]], [0, 0, 0, 0]),  # no box is not a box in the corner
    ],
)
def test_one_pass_scores_by_hand(found, truth, expected):
    assert one_pass(corners(found), corners(truth)) == pytest.approx(expected)


def line(frames, identity, left=100):
    return [(frame, identity, [left, 100, left + 40, 120]) for frame in frames]


def tracks(points):
    frame, identity, place = zip(*sorted(points), strict=True) if points else ((), (), ())
    return Tracks(np.array(frame, int), np.array(identity, int), np.array(place, float))


TWO = line(range(10), 1) + line(range(10), 2, 300)


@pytest.mark.parametrize(
    ("truth", "found", "expected"),
    [
        (TWO, TWO, [100, 100, 100, 0]),
        (TWO, [], [0, 0, 0, 0]),
        ([], TWO, [None, None, None, 0]),
        (TWO, line(range(10), 7), [100 * 0.5**0.5, 50, 100 * 2 / 3, 0]),
        (line(range(10), 1), line(range(5), 1) + line(range(5, 10), 2), [100 * 0.5**0.5, 90, 50, 1]),
        (TWO, [(frame, identity ^ 3 * (frame > 4), box) for frame, identity, box in TWO], [100 / 3**0.5, 90, 50, 2]),
        (line(range(10), 1), line(range(10), 1, 107), [100 * 14 / 19, 100, 100, 0]),  # overlap 0.70
        (line(range(10), 1), line(range(10), 1, 119), [100 * 7 / 19, -100, 0, 0]),  # overlap 0.36
        # A drone that is hidden for four frames: followed through them, or taken for a new one afterwards.
        (line([0, 1, 2, 7, 8, 9], 1), line(range(10), 1), [60, 100 / 3, 75, 0]),
        (line([0, 1, 2, 7, 8, 9], 1), line([0, 1, 2], 1) + line([7, 8, 9], 2), [100 * 0.5**0.5, 500 / 6, 50, 1]),
    ],
)
def test_identity_scores_by_hand(truth, found, expected):
    scores = summary([tally(tracks(truth), tracks(found), overlap)])
    assert [scores[key] for key in ("hota", "mota", "idf1", "id_switches")] == pytest.approx(expected)


def test_a_pair_is_kept_when_a_better_box_comes_by():
    found = line(range(10), 1, 105) + line([5], 2)
    assert summary([tally(tracks(line(range(10), 1)), tracks(found), overlap)])["id_switches"] == 0


@pytest.mark.parametrize("seed", range(5))
def test_the_names_of_tracks_and_the_side_that_is_true_do_not_matter(seed):
    rng = np.random.default_rng(seed)
    a, b = (
        tracks([(f, i, tuple(rng.normal(i, 0.5, 3))) for f in range(30) for i in range(4) if rng.random() < 0.8])
        for _ in range(2)
    )
    renamed = b._replace(identity=rng.permutation(100)[b.identity] - 50)
    plain, other, swapped = (summary([tally(*pair, nearness)]) for pair in ((a, b), (a, renamed), (b, a)))
    assert 10 < plain["hota"] < 90 and plain == pytest.approx(other)
    assert [plain["hota"], plain["idf1"]] == pytest.approx([swapped["hota"], swapped["idf1"]])


def true_rows(dataset, split="test"):
    return [
        {"clip": clip.id, "frame": frame.index, "track_id": box.track_id, "bbox": xywh(box)}
        | {"position_m": label.world_from_object[:3, 3].tolist()}
        for clip in dataset.split(split)
        for frame in clip
        for box in frame["rgb"].boxes
        if (label := frame.objects[box.track_id - 1]).category == "drone"
    ]


def test_the_truth_gets_full_marks_and_nothing_gets_none(mixed):
    rows = true_rows(mixed)
    single, multiple = (baselines.score(task, mixed.folder, rows) for task in ("sot", "mot"))
    assert [single[key] for key in ("sequences", "auc", "state_accuracy")] == pytest.approx([3, PERFECT_AUC, 100])
    assert multiple["drones"] == len(rows) < 18
    assert [multiple[name + end] for name in ("hota", "mota", "idf1") for end in ("", "_3d")] == [100] * 6
    lengths = np.bincount([row["track_id"] for row in rows])[1:]
    assert baselines.score("sot", mixed.folder, [])["precision"] == pytest.approx(np.mean(100 / lengths))
    assert baselines.score("mot", mixed.folder, [])["hota"] == 0


@pytest.mark.parametrize(("off_m", "expected"), [(0.85, [100 * 11 / 19, 100, 100]), (1.05, [100 * 9 / 19, -100, 0])])
def test_in_space_a_metre_off_is_a_miss(mixed, off_m, expected):
    rows = [row | {"position_m": np.add(row["position_m"], (0, 0, off_m)).tolist()} for row in true_rows(mixed)]
    scores = baselines.score("mot", mixed.folder, rows)
    assert [scores[key] for key in ("hota", "hota_3d", "mota_3d", "idf1_3d")] == pytest.approx([100, *expected])


@pytest.fixture(scope="module")
def exported(mixed, tmp_path_factory):
    """The boxes of each test sequence of the `got10k` export, two pixels off."""
    export(mixed, "got10k", folder := tmp_path_factory.mktemp("got10k"))
    truths = {path.parent.name: np.loadtxt(path, int, delimiter=",") for path in folder.glob("test/*/groundtruth.txt")}
    return {name: (boxes + (2, 0, 0, 0) * (boxes[:, 2:3] > 0)).tolist() for name, boxes in truths.items()}


def lines(boxes, between=",", shape="{}"):
    return "".join(between.join(map(shape.format, box)) + "\n" for box in boxes)


SAVED = {
    "ostrack": lambda name, boxes: {f"got10k/{name}.txt": lines(boxes, "\t"), f"got10k/{name}_time.txt": "0.1\n"},
    "toolkit": lambda name, boxes: {f"{name}/{name}_001.txt": lines(boxes, ",", "{:.3f}")},
    "anti-uav": lambda name, boxes: {f"{name}.txt": json.dumps({"res": [box if any(box) else [0] for box in boxes]})},
    "numpy": lambda name, boxes: {f"{name}.txt": lines([b if any(b) else [np.nan] * 4 for b in boxes], " ", "{:e}")},
    "windows": lambda name, boxes: {f"{name}.TXT": (lines(boxes, ", ") + "\n").replace("\n", "\r\n").encode("utf-16")},
    "spreadsheet": lambda name, boxes: {f"{name}.csv": lines(boxes, ";", "{},0").encode("utf-8-sig")},
}


def save(folder, exported, form):
    for name, boxes in exported.items():
        for path, content in SAVED[form](name, boxes).items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(content.encode() if isinstance(content, str) else content)


@pytest.mark.parametrize("form", SAVED)
def test_result_files_score_the_same_however_they_were_saved(mixed, exported, tmp_path, form):
    save(tmp_path, exported, form)
    rows = [row | {"bbox": np.add(row["bbox"], (2, 0, 0, 0)).tolist()} for row in true_rows(mixed)]
    scores = json.loads(call("score", "sot", "--data", mixed.folder, "--predictions", tmp_path, "--json").stdout)
    assert 50 < scores["auc"] < 90 and scores == baselines.score("sot", mixed.folder, rows)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.unlink(), "lacks 1 of the 3 sequences"),
        (lambda path: path.write_text("1,2,3,4\n"), "has 1 boxes, and its sequence 6 frames"),
        (lambda path: path.write_text("x,y,w,h\n" + path.read_text()), "line 1 must hold only numbers"),
        (lambda path: path.write_text("1,2,3,4,5\n" * 6), "it has 5 numbers"),
        (lambda path: path.write_bytes(b"\x80\x04"), "neither lines of numbers nor JSON"),
        (lambda path: path.with_suffix(".csv").touch(), "give one tracker's folder"),
        (lambda path: path.with_name(path.name.replace("rgb", "ir")).touch(), "results for rgb and ir"),
        (lambda path: [each.unlink() for each in path.parent.iterdir()], "give --split"),
    ],
)
def test_faulty_result_files_are_refused_with_the_cause(mixed, exported, tmp_path, spoil, message):
    save(tmp_path, exported, "ostrack")
    spoil(tmp_path / "got10k" / f"{min(exported)}.txt")
    result = call("score", "sot", "--data", mixed.folder, "--predictions", tmp_path)
    assert result.exit_code == 2 and message in result.stderr


def test_the_mot_exports_own_labels_get_full_marks(mixed, tmp_path):
    export(mixed, "mot", tmp_path / "mot", "--stride", 2)
    (truth,) = tmp_path.glob("mot/simgen-test/*/gt/gt.txt")
    (result := tmp_path / f"{truth.parents[1].name}.txt").write_text(truth.read_text())
    assert baselines.score("mot", mixed.folder, tmp_path, stride=2)["hota"] == 100
    result.write_text("0,1,5,5,9,9\n")
    with pytest.raises(InputError, match="frames are 1 to 6"):
        baselines.score("mot", mixed.folder, tmp_path)


@pytest.mark.parametrize(
    ("task", "change", "message"),
    [
        ("sot", {}, "two boxes"),
        ("mot", {}, "two boxes"),
        ("sot", {"track_id": 0}, "count from 1"),
        ("mot", {"track_id": 9, "position_m": None}, "in all, or in none"),
        ("mot", {"sensor": "ir"}, "all must be in one of"),
    ],
)
def test_faulty_rows_are_refused(mixed, task, change, message):
    rows = true_rows(mixed)
    with pytest.raises(InputError, match=message):
        baselines.score(task, mixed.folder, [*rows, rows[0] | change])


def test_scoring_needs_no_pytorch():
    script = "import sys, baselines.catalogue as c; [c.look_up(t, c.TASKS, '') for t in ('sot', 'mot', 'trajectory')]"
    command = [sys.executable, "-c", f"{script}; print('torch' in sys.modules)"]
    assert subprocess.check_output(command, text=True, cwd=ROOT).strip() == "False"
