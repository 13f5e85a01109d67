import json

import numpy as np
import pytest
import torch
from scipy.signal import lfilter

import baselines
import simgen
from baselines.loop import Learner
from baselines.runs import load_run
from baselines.trajectory.data import Windows, mirrored
from baselines.trajectory.flights import Span, flights_of
from baselines.trajectory.kalman import Kalman, KalmanRecipe
from baselines.trajectory.logs import Log
from baselines.trajectory.metrics import displacement_errors
from baselines.trajectory.planned import planned_flights, scenario_like
from tests.clips import ahead, only, record
from tests.exports import call

RATE_HZ, KEYS = 3, [f"{name}_{seconds}s" for seconds in (1, 3, 5) for name in ("ade", "fde")]
SLOW = only("rgb") | {"rate_hz": RATE_HZ, "duration_s": 8}


@pytest.fixture(scope="module")
def flown(tmp_path_factory):
    overrides = SLOW | {"clips": 3, "birds.count": 1}
    return simgen.generate("smoke", tmp_path_factory.mktemp("flown"), overrides=overrides, workers=1, progress=False)


@pytest.fixture(scope="module")
def straight(embedded):
    """Both drones fly 2 m/s. The second leaves the picture after the fourth window, and never comes back."""

    def flights(recording):
        origin = ahead(recording, 0)
        starts_and_ways = [((20, 0, 0), (2, 0, 0)), ((6, -2.4, 2), (0, -2, 0))]
        return [(ahead(recording, *start), ahead(recording, *way) - origin) for start, way in starts_and_ways]

    return record(embedded, SLOW | {"drones.count": 2, "drones.airframes": "matrice_210"}, flights)


def staying(clip):
    return [
        {"clip": clip.id, "frame": frame.index, "track_id": label.track_id}
        | {"future_m": [label.world_from_object[:3, 3].tolist()] * 5 * RATE_HZ}
        for frame in clip
        for label in frame.objects
    ]


def test_staying_put_is_wrong_by_speed_times_time_and_a_hidden_drone_opens_no_window(straight):
    scores = baselines.score("trajectory", straight.path.parents[1], staying(straight), "all")
    seen = sum(len(frame["rgb"].boxes) for frame in straight[RATE_HZ : -5 * RATE_HZ])
    assert 6 < scores["windows"] == seen < 12
    expected = [2 * seconds_s for end_s in (1, 3, 5) for seconds_s in ((end_s + 1 / RATE_HZ) / 2, end_s)]
    assert [scores[key] for key in KEYS] == pytest.approx(expected)
    assert displacement_errors(np.zeros((0, 15)), Span(RATE_HZ))["ade_3s"] is None


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda rows: rows[::3], "give --stride"),
        (lambda rows: [row | {"future_m": row["future_m"][:9]} for row in rows], "15 positions, and has 9"),
        (lambda rows: rows * 2, "two predictions"),
    ],
)
def test_hard_windows_cannot_be_left_out(straight, spoil, message):
    with pytest.raises(simgen.InputError, match=message):
        baselines.score("trajectory", straight.path.parents[1], spoil(staying(straight)), "all")


@pytest.mark.parametrize(("motion", "acceleration"), [("velocity", 0), ("acceleration", 1.5)])
def test_kalman_goes_on_with_the_motion_that_it_assumes(motion, acceleration):
    model, times_s = Kalman(KalmanRecipe(motion=motion), {"rate_hz": 15}), np.arange(-15, 76)[:, None] / 15
    path_m = (7, 8, 9) + times_s * (3, -2, 1) + times_s**2 * (acceleration / 2, 0, 0)
    np.testing.assert_allclose(model.forecast(path_m[None, :16], noisy=False)[0], path_m[16:], atol=0.03)


def test_kalman_without_process_noise_is_the_line_of_least_squares():
    model, times_s = Kalman(KalmanRecipe(motion="velocity"), {"rate_hz": 15}), np.arange(-15, 76) / 15
    model.deviations.data[..., 1:] = torch.tensor([-20.0, 8])
    history_m = lfilter([1], [1, -1], np.random.default_rng(0).normal(0, 0.3, (16, 3)), axis=0)
    expected_m = np.vander(times_s[16:], 2) @ np.polyfit(times_s[:16], history_m, 1)
    np.testing.assert_allclose(model.forecast(history_m[None], noisy=True)[0], expected_m, atol=0.002)


@pytest.fixture(scope="module", params=["kalman", "lstm", "uavstrajectory"])
def trained(request, flown, tmp_path_factory):
    folder, untrained = tmp_path_factory.mktemp("run"), []
    keys = {"max_steps": 60, "batch_size": 32, "pool": 64, "planned_clips": 1}

    def look(learner):
        untrained.extend(name for name, weights in learner.named_parameters() if weights.grad is None)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Learner, "on_after_backward", look)
        baselines.train(request.param, flown.folder, folder, "cpu", keys, progress=False)
    assert not untrained
    return folder


def test_every_predictor_learns_and_scores_as_its_predictions_do(trained, flown):
    scores = baselines.evaluate(trained, flown.folder, "train", progress=False)
    still = baselines.score("trajectory", flown.folder, staying(flown.split("train")[0]), "train")
    noisy = scores.pop("parts")["noisy"]
    assert scores["ade_1s"] != noisy["ade_1s"] < still["ade_1s"] and scores["ade_3s"] < 0.7 * still["ade_3s"]
    rows = baselines.predict(trained, flown.folder, progress=False)
    assert baselines.score("trajectory", flown.folder, rows, "train") == scores


def test_a_prediction_turns_and_moves_with_its_history(trained):
    model, turn = load_run(trained), np.array([[0, -1, 0], [1, 0, 0], [0, 0, 1]])
    history_m = np.random.default_rng(0).normal(size=(5, RATE_HZ + 1, 3)).cumsum(1)
    moved = model.forecast(history_m @ turn + 5e5, noisy=False)
    np.testing.assert_allclose(moved, model.forecast(history_m, noisy=False) @ turn + 5e5, atol=0.005)


def write_log(path, times_s, points_m):
    np.savetxt(path, np.c_[times_s, points_m], "%.6f", ",", header="t_s,x_m,y_m,z_m", comments="")
    return path


def test_a_log_is_predicted_without_a_look_ahead(trained, tmp_path):
    rng = np.random.default_rng(0)
    times_s, points_m = np.r_[0, rng.uniform(0.2, 0.6, 19).cumsum()], rng.normal(size=(20, 3)).cumsum(0)
    whole, cut = (write_log(tmp_path / f"{end}.csv", times_s[:end], points_m[:end]) for end in (20, 10))
    assert call("predict", trained, whole, cut, "--out", tmp_path / "rows.json").exit_code == 0
    rows = json.loads((tmp_path / "rows.json").read_bytes())
    longer, shorter = ([row["future_m"] for row in rows if row["file_name"] == str(path)] for path in (whole, cut))
    assert len(longer) == (times_s >= 1).sum()
    np.testing.assert_allclose(shorter, longer[: len(shorter)], atol=0.002)


def test_a_log_is_scored_where_it_has_no_gap(tmp_path):
    times_s = np.r_[0:8:0.5, 20:24:0.5]
    log, span = Log.read(write_log(tmp_path / "log.csv", times_s, np.outer(times_s, (0, 3, 4)))), Span(10)
    rows = [{"time_s": now_s, "future_m": [own[-1]] * 50} for now_s, own in log.histories(span).items()]
    scores = log.score(rows, span)
    assert [scores[key] for key in ("windows", "ade_1s", "fde_5s")] == pytest.approx([4, 5 * 0.55, 25])


def test_planned_flights_are_new_ones_and_never_written_paths(flown, embedded):
    scenario = scenario_like(flown[0])
    paths_m = [flights_of(clip).position_m for clip in flown] + [
        planned_flights(scenario, n).position_m for n in (0, 1)
    ]
    assert len({round(float(np.linalg.norm(np.diff(own[:, 0], axis=0))), 4) for own in paths_m}) == 5
    assert len(Windows(flown[:1], planned=5)) == 6
    assert len(Windows([record(embedded, SLOW | {"rate_hz": 1, "drones.path.kind": "line"})], planned=5)) == 1


def test_a_mirrored_window_is_what_the_camera_would_see_in_a_mirror(flown):
    batch = Windows.collate(Windows(flown[:1], camera="rgb")[0])
    image = mirrored(batch)
    for name in ("history_m", "future_m", "rig"):
        leftward, mirror = (own[name][:, 0] @ own["rig"][0, 1] for own in (batch, image))
        assert leftward.abs().max() > 0.1 and mirror == pytest.approx(-leftward)
    assert (image["glimpses"][..., 0, :] == batch["glimpses"][..., -1, :]).all() and batch["glimpses"].any()


def test_clips_that_are_too_short_or_of_another_rate_are_refused(shards, straight, tmp_path):
    result = call("train", "lstm", "--data", shards.folder, "--out", tmp_path / "run")
    assert result.exit_code == 2 and "duration_s of 7" in result.stderr and not (tmp_path / "run").exists()
    with pytest.raises(simgen.InputError, match="trained at 15 Hz, and the dataset has 3"):
        Kalman(KalmanRecipe(), {"rate_hz": 15}).check([straight])
