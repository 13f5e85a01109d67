"""The microphone array in whole clips."""

import subprocess
import sys

import numpy as np
import pytest

from scenarios.errors import InputError
from sensors import frames
from tests.clips import NO_SENSORS, hovering, only, record
from tests.hearing import delay_samples

AUDIO = NO_SENSORS | {"rig.sensors.audio": {}}


def sound_of(clip, name="audio"):
    return np.hstack([frame[name].pressure_pa for frame in clip])


def test_an_array_alone_hears_a_drone_where_the_labels_put_it_and_asks_for_no_plate(stage, monkeypatch):
    for method in ("mount", "request"):
        monkeypatch.setattr(stage, method, None)
    keys = {"ideal": True, "drones.count": 1, "rig.sensors.audio": {"rotation_deg": {"yaw": 20, "roll": 10}}}
    clip = record(stage, AUDIO | keys, hovering((6, -3, 4)))
    reading, (drone,), sound = clip[0]["audio"], clip[0].objects, sound_of(clip)
    microphones_m = frames.transform(reading.world_from_sensor, reading.microphones_m)
    speed_mps = 331.3 * (1 + clip.details["conditions"]["air_temperature_c"] / 273.15) ** 0.5
    flight = np.linalg.norm(microphones_m - drone.world_from_object[:3, 3], axis=1) / speed_mps * 48_000
    np.testing.assert_allclose([delay_samples(sound[0], other) for other in sound], flight - flight[0], atol=0.1)
    assert reading.levels_db[0] == -np.inf
    assert reading.levels_db[1] == pytest.approx(10 * np.log10(np.mean(reading.pressure_pa**2) / 20e-6**2), abs=0.01)


def test_frames_hold_every_sample_once_whatever_the_rate(embedded):
    keys = AUDIO | {"rig.sensors.audio": {"sample_rate_hz": 22_050}, "birds.count": 1, "drones.airframes": "fixed_wing"}
    keys |= {"drones.count": 1, "drones.path.range_m": [30, 50]}
    slow, fast = (record(embedded, keys | {"rate_hz": rate_hz}) for rate_hz in (3, 29))
    assert slow[0]["audio"].samples.shape == (4, 7350) and slow[0]["audio"].sample_rate_hz == 22_050
    assert sound_of(slow).shape == (4, 22_050) and np.array_equal(sound_of(slow), sound_of(fast))
    assert max(frame["audio"].levels_db[1] for frame in slow) > 25


def test_two_arrays_hear_one_world_and_change_no_other_sensor(embedded):
    rig = only("radar") | {"duration_s": 0.4}
    twins = {f"rig.sensors.{name}": {"kind": "audio", "helicopters": 1} for name in ("one", "two")}
    plain, clip = record(embedded, rig), record(embedded, rig | twins)
    assert np.array_equal(plain[3]["radar"].points_m, clip[3]["radar"].points_m)
    one, two = (np.diff(sound_of(clip, name)[0]) for name in ("one", "two"))
    assert 0.9 < np.corrcoef(one, two)[0, 1] < 1
    script = f"import simgen, sys; simgen.open_dataset({str(clip.path.parents[1])!r})[0][0]['one'].samples; "
    script += "sys.exit(bool({'mitsuba', 'drjit', 'torch'} & set(sys.modules)))"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_buried_microphone_is_refused(embedded):
    with pytest.raises(InputError, match=r"rig\.sensors\.audio\.microphones: one is underground"):
        record(embedded, AUDIO | {"rig.sensors.audio": {"microphones": [{"position_m": [0, 0, -4]}]}})
