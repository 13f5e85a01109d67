import json
import subprocess
import sys

import numpy as np
import pytest
import torch
from click.testing import CliRunner
from scipy.io import wavfile
from torchmetrics.functional.classification import binary_auroc

import baselines
import simgen
from baselines.audio import delays
from baselines.audio.data import mirrors
from baselines.audio.features import mel_bank, mel_db, segment
from baselines.audio.metrics import lone_drone, roc_auc
from baselines.audio.network import MambaBlock
from baselines.audio.presence import drowned
from baselines.audio.scan import selective_scan
from baselines.loop import Learner
from scenarios.errors import InputError
from scenarios.plans import plan_clips
from sensors.audio.settings import AudioSettings
from simgen.cli import main
from simgen.running.clip import Recording
from simgen.running.folder import claim_folder
from simgen.store.manifest import shard_path
from tests.clips import NO_SENSORS, hovering, record

TINY = {"width": 24, "heads": 2, "depth": 1, "batch_size": 4, "max_steps": 2}


def recorded(stage, folder, preset, **keys):
    """In this process, which has the town already."""
    scenario = simgen.load_scenario(preset, {"towns": "Town01", "weathers": "clear_day", "duration_s": 1} | keys)
    claim_folder(folder, scenario, "test", plans := plan_clips(scenario))
    for plan in plans:
        Recording(scenario, plan, stage).write(shard_path(folder, plan.id), "test")
    return simgen.open_dataset(folder)


@pytest.fixture(scope="module")
def mmaud(embedded, tmp_path_factory):
    return recorded(embedded, tmp_path_factory.mktemp("mmaud"), "mmaud", clips=5)


def train(model, data, out, **keys):
    return baselines.train(model, data.folder, out, "cpu", TINY | keys, progress=False)


@pytest.mark.parametrize("length", [1, 2, 7, 16, 57])
def test_the_scan_and_its_gradients_match_the_plain_recurrence(length):
    torch.manual_seed(length)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    shapes = (length, 2, 5), (length, 2, 5), (3, 5), (length, 2, 3), (length, 2, 3)
    given = [torch.rand(shape, dtype=torch.float64, device=device, requires_grad=True) for shape in shapes]
    inputs, steps, rates, entry, readout = given
    state, outputs = 0, []
    for t in range(length):
        inflow = torch.einsum("bn,bd->bnd", entry[t], steps[t] * inputs[t])
        state = torch.exp(-steps[t][:, None] * rates) * state + inflow
        outputs.append(torch.einsum("bn,bnd->bd", readout[t], state))
    plain, ours = torch.stack(outputs), selective_scan(*given)
    torch.testing.assert_close(ours, plain)
    weights = torch.randn_like(plain)
    torch.testing.assert_close(*(torch.autograd.grad(result, given, weights) for result in (ours, plain)))


def test_a_block_remembers_what_came_before_and_sees_nothing_ahead():
    tokens = torch.randn(12, 1, 8, requires_grad=True)
    (felt,) = torch.autograd.grad(MambaBlock(8, 16, 4)(tokens)[9, 0, 0], tokens)
    assert felt.abs().sum(dim=(1, 2)).bool().tolist() == [True] * 10 + [False] * 2


def test_a_mel_spectrogram_puts_a_tone_in_its_band_and_keeps_level_differences():
    tone = np.sin(2 * np.pi * 6400 * np.arange(9600) / 48_000) * [[1], [0.1]]
    mel = mel_db(tone, 48_000, 224, 16, 2048)
    top_mel = 15 + 27 * np.log(24) / np.log(6.4)  # 6.4 kHz is 42 mel
    assert mel.shape == (2, 224, 16) and (mel[0].argmax(axis=0) == round(42 / top_mel * 225) - 1).all()
    np.testing.assert_allclose(mel[0].max(axis=0) - mel[1].max(axis=0), 20, atol=0.01)
    np.testing.assert_allclose(mel_bank(224, 2048, 48_000).sum(axis=1)[150:] * 48_000 / 2048, 1, rtol=0.03)


@pytest.mark.parametrize(("place_m", "height_m"), [((2, -7, 6), 1.8), ((-9, 4, 9), 1)])
def test_the_correlations_give_the_direction_and_the_echo_gives_the_range(embedded, place_m, height_m):
    keys = {"rig.sensors.audio": {"ground": "asphalt", "cars_per_minute": 0, "helicopters": 0}, "drones.count": 1}
    keys |= {"rig.pitch_deg": 0, "rig.height_m": height_m, "duration_s": 0.4}
    frame = record(embedded, NO_SENSORS | keys, hovering(place_m))[-1]
    true_m, sound, array = lone_drone(frame, "audio")[0], segment(frame, "audio", 9600), frame["audio"].settings
    assert len(mirrors(array)) == 4
    for signs, order in mirrors(array):
        found = delays.Correlator(array, 9600)(sound[order])
        np.testing.assert_allclose(found["directions"][0], signs * true_m / np.linalg.norm(true_m), atol=0.03)
        assert delays.RANGES_M[found["likelihoods"].argmax()] == pytest.approx(np.linalg.norm(true_m), rel=0.06)


def test_a_lopsided_array_has_no_mirror_image_and_silence_gives_finite_features():
    places = [{"position_m": place} for place in ([0, 0, 0], [0.3, 0, 0], [0, 0.2, 0])]
    array = AudioSettings(kind="audio", microphones=places, sample_rate_hz=8000)
    assert len(mirrors(array)) == 1
    assert all(np.isfinite(part).all() for part in delays.Correlator(array, 1600)(np.zeros((3, 1600), "f4")).values())


def test_a_segment_ends_at_its_tick(mmaud):
    sound = np.hstack([frame["audio"].samples for frame in mmaud[0]])
    assert np.array_equal(segment(mmaud[0][2], "audio", 20_000), sound[:, 8800:28_800])
    assert np.array_equal(segment(mmaud[0][0], "audio", 9700), np.pad(sound[:, :9600], ((0, 0), (100, 0))))


@pytest.mark.parametrize("seed", range(3))
def test_roc_auc_matches_torchmetrics(seed):
    rng = np.random.default_rng(seed)
    positive = rng.random(60) < 0.4
    scores = np.round(0.7 * rng.random(60) + 0.3 * positive, 1)
    assert roc_auc(scores, positive) == pytest.approx(float(binary_auroc(torch.tensor(scores), torch.tensor(positive))))
    assert roc_auc(scores, positive | True) is None


def test_locations_are_scored_by_their_distance_and_each_frame_needs_one(mmaud, tmp_path):
    frames = [frame for clip in mmaud.split("test") for frame in clip]
    truth = [lone_drone(frame, "audio") for frame in frames]
    rows = [
        {
            "clip": f.clip.id,
            "frame": f.index,
            "position_m": list(place + (0, 3, -4)),
            "model": model if f.index else "x",
        }
        for f, (place, model) in zip(frames, truth, strict=True)
    ]
    scores = baselines.score("location", mmaud.folder, rows)
    assert [scores[key] for key in ("accuracy", "ape_m", "dx_m", "dy_m", "dz_m")] == pytest.approx([80, 5, 0, 3, 4])
    for wrong in (rows[1:], rows + rows[:1]):
        with pytest.raises(InputError, match="needs exactly one"):
            baselines.score("location", mmaud.folder, wrong)
    script = "import sys, baselines.audio.metrics; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(("model", "variant"), [("tame", "temporal"), ("tame", "spectral"), ("tame-phase", "sfe")])
def test_every_variant_trains_all_its_weights(mmaud, tmp_path, monkeypatch, model, variant):
    untrained = []

    def look(learner):
        untrained.append([name for name, weights in learner.named_parameters() if not weights.grad.any()])

    monkeypatch.setattr(Learner, "on_after_backward", look)
    assert train(model, mmaud, tmp_path, variant=variant, precision="32")["ape_m"] > 0 and untrained == [[], []]


def test_tame_learns_its_training_clips_and_reads_them_from_files_too(mmaud, smoke, tmp_path):
    run, clip = tmp_path / "run", mmaud.split("train")[0]
    train("tame", mmaud, run, max_steps=80, batch_size=8, mirror=False)
    scores = baselines.evaluate(run, mmaud.folder, "train", progress=False)
    assert scores["accuracy"] > 90 and scores["ape_m"] < scores["mean_position_ape_m"] / 3

    sound = np.hstack([frame["audio"].samples for frame in clip])
    wavfile.write(tmp_path / "four.wav", 48_000, sound.T)
    from_shard = [row["position_m"] for row in baselines.predict(run, mmaud.folder) if row["clip"] == clip.id]
    np.testing.assert_allclose(
        [r["position_m"] for r in baselines.predict(run, tmp_path / "four.wav")], from_shard, atol=0.2
    )

    wavfile.write(tmp_path / "one.wav", 48_000, sound[0])
    wavfile.write(tmp_path / "short.wav", 48_000, sound.T[:100])
    (tmp_path / "text.wav").write_text("not sound")
    faults = {
        "one.wav": "needs 4 channels",
        "short.wav": "at least 0.2 s",
        "text.wav": "not a WAV",
        smoke.folder: "no audio",
    }
    for given, message in faults.items():
        result = CliRunner().invoke(
            main, ["predict", str(run), str(tmp_path / given), "--out", str(tmp_path / "a.json")]
        )
        assert result.exit_code == 2 and message in result.output


def test_drone_or_not_learns_and_takes_no_notice_of_the_level(embedded, mmaud, tmp_path):
    data = recorded(embedded, tmp_path / "data", "drone-or-not", **{"clips": 10, "drones.path.range_m": [3, 6]})
    run = tmp_path / "run"
    baselines.train("drone-or-not", data.folder, run, "cpu", {"max_steps": 60, "batch_size": 8, "width": 8}, False)
    assert baselines.evaluate(run, data.folder, "train", progress=False)["roc_auc"] > 0.9
    sound = data[0][0]["audio"].samples[0]
    wavfile.write(tmp_path / "faint.wav", 24_000, 1e-3 * sound)
    wavfile.write(tmp_path / "loud.wav", 24_000, (30_000 * sound / np.abs(sound).max()).astype(np.int16))
    faint, loud = (row["score"] for row in baselines.predict(run, sorted(tmp_path.glob("*.wav"))))
    assert faint == pytest.approx(loud, abs=0.01) and json.loads((run / "val.json").read_bytes())["frames"]
    with pytest.raises(InputError, match="clips with drones and clips without"):
        baselines.train("drone-or-not", mmaud.folder, tmp_path / "other")


def test_traffic_can_drown_a_drone(embedded):
    keys = NO_SENSORS | {"rig.sensors.audio": {}, "ideal": True, "duration_s": 0.2, "drones.count": 1}
    keys |= {"drones.airframes": "k3_mini"}
    busy = {"traffic": {"count": 30, "radius_m": 20, "parked": 0}}
    for more, range_m, expected in (({}, 300, False), (busy, 300, True), (busy, 1, False)):
        assert drowned(record(embedded, keys | more, hovering((0, 0, range_m)))[-1], "audio") == expected
