import json

import av
import numpy as np
import pytest
from click.testing import CliRunner
from scipy import signal

from simgen.cli import main
from simgen.store.sound import sound_of
from simgen.views.preview import draw_frame
from simgen.views.spectrogram import spectrogram_db
from tests.clips import NO_SENSORS, hovering, record


@pytest.fixture(scope="module")
def clip(embedded):
    keys = {"rig.sensors.audio": {"sample_rate_hz": 24_000}, "drones.count": 1, "duration_s": 0.8}
    return record(embedded, NO_SENSORS | keys, hovering((3, 3, 0.4)))


def call(command, clip, *arguments):
    result = CliRunner().invoke(
        main, list(map(str, (command, clip.path.parents[1], *arguments))), catch_exceptions=False
    )
    assert result.exit_code == 0, result.output


def decoded(path):
    with av.open(path) as container:
        return np.hstack([piece.to_ndarray() for piece in container.decode(audio=0)])


def test_a_spectrogram_has_the_density_of_white_noise_and_the_sheet_shows_it(clip):
    noise_pa = np.random.default_rng(0).normal(0, 0.1, 48_000)
    density = 10 ** (spectrogram_db(noise_pa, 48_000, 50)[:, 1:-1] / 10) * 20e-6**2
    assert density.mean() == pytest.approx(0.1**2 / 24_000, rel=0.05)
    sheet = draw_frame(clip[5], 320)
    assert sheet.shape[1] == 640 and sheet[170:180, :320].mean() > sheet[20:30, :320].mean() > 30
    assert (sheet[40:180, 160] == 235).all()  # the line at the tick


@pytest.mark.parametrize("stride", [1, 4])
def test_a_video_plays_the_left_and_right_microphones_in_real_time(clip, tmp_path, stride):
    call("preview", clip, "--out", tmp_path / "a.mp4", "--width", 160, "--stride", stride)
    played, sound = decoded(tmp_path / "a.mp4"), signal.resample_poly(sound_of(clip, "audio", range(12)), 2, 1, axis=1)
    assert 0 <= played.shape[1] - 38_400 < 2048 and 0.5 < np.abs(played).max() < 1
    for side, microphone in enumerate((1, 3)):
        assert np.corrcoef(played[side, :38_400], sound[microphone])[0, 1] > 0.9


def test_the_wav_export_holds_every_sample_and_where_each_object_is(clip, tmp_path):
    call("export", clip, "--format", "wav", "--out", tmp_path, "--stride", 5)
    path = tmp_path / clip.split / f"{clip.id}-audio.wav"
    np.testing.assert_allclose(decoded(path).reshape(-1, 4).T / 32767, sound_of(clip, "audio", range(12)), atol=1e-7)
    labels = json.loads(path.with_suffix(".json").read_text())
    assert [frame["samples"] for frame in labels["frames"]] == [[0, 1600], [8000, 9600], [16_000, 17_600]]
    (drone,) = labels["frames"][1]["objects"]
    assert [*drone["position_m"], drone["azimuth_deg"], drone["elevation_deg"]] == pytest.approx(
        [3, 3, 0, 45, 0], abs=1e-6
    )
    assert drone["level_db"] == clip[5]["audio"].levels_db[1] and len(labels["microphones"]) == 4


def test_a_report_of_sound_alone_shows_spectrograms(clip, tmp_path):
    call("report", clip, "--out", tmp_path / "a.html")
    assert (tmp_path / "a.html").read_text().count("data:image/jpeg") >= 2
