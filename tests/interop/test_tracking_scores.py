"""Our tracking scores against TrackEval's, on the same result files."""

import numpy as np
import pytest

import baselines
import simgen
from tests.clips import only
from tests.exports import export


def sloppy(truth, rng):
    """MOT lines that miss, invent, misplace and swap, each as often as this tracker is wont to."""
    lines = truth[rng.random(len(truth)) > rng.uniform(0, 0.5), :6]
    for frame in rng.integers(truth[:, 0].max(), size=rng.integers(1, 5)):
        later = lines[:, 0] > frame
        lines[later, 1] = rng.permutation(12)[lines[later, 1].astype(int)]
    doubles = lines[rng.random(len(lines)) < rng.uniform(0, 0.4)] + (0, 20, 0, 0, 0, 0)
    lines = np.vstack([lines, doubles])
    lines[:, 2:] += rng.normal(0, rng.uniform(0.02, 0.2), (len(lines), 4)) * np.tile(lines[:, 4:], 2)
    return np.c_[lines, np.ones(len(lines)), -np.ones((len(lines), 3))]


def test_hota_mota_and_idf1_are_trackevals(tmp_path, check):
    flights = {"count": 7, "path": {"kind": "pilot", "volume_m": [[5, 14], [-12, 12], [1, 6]]}}  # some leave the view
    overrides = only("rgb") | {"clips": 5, "duration_s": 6, "rate_hz": 5, "birds.count": 1, "drones": flights}
    data = simgen.generate("smoke", tmp_path / "data", overrides=overrides, workers=1, progress=False)
    export(data, "mot", tmp_path / "mot")
    trackers = [tmp_path / f"trackers/simgen-train/{seed}" for seed in range(8)]
    for seed, tracker in enumerate(trackers):
        (tracker / "data").mkdir(parents=True)
        for truth in sorted(tmp_path.glob("mot/simgen-train/*/gt/gt.txt")):
            lines = sloppy(np.loadtxt(truth, delimiter=","), np.random.default_rng(seed))
            np.savetxt(tracker / f"data/{truth.parents[1].name}.txt", lines, "%g", ",")
    theirs = check("checkers", "score_tracks.py", tmp_path / "mot", tmp_path / "trackers", "train")
    for tracker in trackers:
        ours, expected = baselines.score("mot", data.folder, tracker, "train"), theirs[tracker.name]
        assert 10 < ours["hota"] < 90 and ours["id_switches"] > 0 and ours["drones"] < 3 * 7 * 30
        assert {key: ours[key] for key in expected} == pytest.approx(expected)
