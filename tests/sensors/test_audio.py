"""Sound against closed forms, from scenes that are laid down here."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from scipy import optimize, signal

from scenarios.airframes import FLYERS
from sensors import frames
from sensors.audio import acoustics, model, signals
from sensors.audio.model import AudioModel
from sensors.audio.rotors import rotor_loads
from sensors.audio.scene import Flyer, Scene
from sensors.audio.settings import AudioSettings, pascals
from sensors.audio.sources import Clock, Tone, Voice
from sensors.medium import Medium
from tests.hearing import delay_samples

RATE, SPEED, UP = 48_000, 343.2, np.array([0, 0, 9.81])
STILL_AIR = Medium(np.inf, 0, 0, (0, 0, 0), 293.15, 0.7, 0)
ONE = [{"directivity": 0}]
QUIET = {"background_db": 0, "self_noise_db": 0, "cars_per_minute": 0, "songbirds": 0, "helicopters": 0}


def flyer(start_m, velocity_mps=(0, 0, 0), name="phantom_4", thrust=UP, seconds=1.0):
    times, craft = np.arange(0, seconds + 0.06, 0.02), FLYERS[name]
    steady = np.ones((len(times), 1))
    poses = frames.pose(steady[..., None] * np.eye(3), start_m + times[:, None] * velocity_mps)
    build = craft.mass_kg, craft.hubs_m, craft.rotor_radius_m, craft.blades, craft.rotor_rad_s
    return Flyer(name, *build, poses, steady * velocity_mps, steady * velocity_mps, steady * thrust)


def array(flyers=(), seconds=1.0, ideal=True, medium=STILL_AIR, top=None, rig_mps=(0, 0, 0), **keys):
    """An array 2 m above the origin."""
    times = np.arange(0, seconds + 0.06, 0.02)
    rig = frames.pose(np.tile(np.eye(3), (len(times), 1, 1)), (0, 0, 2) + times[:, None] * rig_mps)
    scene = Scene(5, times, list(flyers), rig, (0, 0, 0), top or (lambda points: 0 * points[..., 0]), False, False)
    settings = AudioSettings(**{"kind": "audio", "position_m": (0, 0, 0), "ground": "none"} | QUIET | keys)
    return AudioModel(settings, scene, medium, ideal, 1)


def pascals_of(heard, seconds=1.0, rate_hz=1):
    ticks = np.rint(np.arange(round(seconds * rate_hz) + 1) * 1e9 / rate_hz).astype(int).tolist()
    samples = np.vstack([heard.capture(*pair)["samples"] for pair in pairwise(ticks)]).T
    return samples * heard.settings.full_scale_pa / (1 if heard.ideal else 32767)


def whistling(heard, pitch_hz=1000.0, pressure_pa=1.0):
    """Its first flyer sends a pure tone, the same all round."""
    clock = Clock.over(-3, 9, RATE)
    steady = np.ones(clock.knots)
    tone = Tone(np.ones(1), pitch_hz * steady, pressure_pa * steady)
    voice = Voice(clock, [tone], 0 * steady, signals.Band(1, 1, 1), 0)
    heard.sources[0] = heard.sources[0]._replace(voice=voice, axis=None)
    return heard


def decibels(pressure_pa):
    return 20 * np.log10(pressure_pa.std(axis=-1) / 20e-6)


@pytest.mark.parametrize("seed", range(4))
def test_delays_between_microphones_match_the_geometry_to_a_tenth_of_a_sample(seed):
    rng = np.random.default_rng(seed)
    places, source = rng.uniform(-0.6, 0.6, (5, 3)), rng.uniform((-30, -30, 3), 30)
    microphones = [{"position_m": place, "directivity": 0.3} for place in places.tolist()]
    sound = pascals_of(array([flyer(source)], microphones=microphones))
    flight = np.linalg.norm(source - (0, 0, 2) - places, axis=1) / SPEED * RATE
    found = [delay_samples(sound[0], other) for other in sound]
    np.testing.assert_allclose(found, flight - flight[0], atol=0.02)


def test_the_level_falls_6_db_for_each_doubling_of_the_distance():
    voice, levels = array([flyer((32, 0, 2))]).sources[0].voice, []
    for far_m in (4, 8, 16, 32):
        heard = array([flyer((far_m, 0, 2))], microphones=ONE)
        heard.sources[0] = heard.sources[0]._replace(voice=voice)
        levels.append(decibels(pascals_of(heard)[0, round(far_m / SPEED * RATE) :][:40_000]))
    np.testing.assert_allclose(np.diff(levels), -6.02, atol=0.03)


@pytest.mark.parametrize("moves", ["source", "rig"])
def test_a_fly_by_has_the_doppler_shift_and_the_level_of_the_retarded_position(moves):
    start, velocity, still = np.array([-40.0, 6, 7]), np.array([40.0, 0, 0]), np.zeros(3)
    source_mps, rig_mps = (velocity, still) if moves == "source" else (still, -velocity)
    heard = whistling(array([flyer(start, source_mps, seconds=2)], 2, rig_mps=rig_mps, microphones=ONE))
    analytic = signal.hilbert(pascals_of(heard, 2)[0])
    for heard_s in (0.2, 0.9, 1.05, 1.8):
        ear = (0, 0, 2) + rig_mps * heard_s

        def early(sent_s, ear=ear, heard_s=heard_s):
            return heard_s - sent_s - np.linalg.norm(start + source_mps * sent_s - ear) / SPEED

        way = ear - start - source_mps * optimize.brentq(early, -1, 2)
        toward = frames.unit(way)
        near = analytic[round(heard_s * RATE) - 256 :][:513]
        pitch_hz = np.angle(near[1:] / near[:-1]).mean() * RATE / (2 * np.pi)
        assert pitch_hz == pytest.approx(1000 * (SPEED - rig_mps @ toward) / (SPEED - source_mps @ toward), abs=0.5)
        assert np.abs(near).mean() == pytest.approx(2**0.5 / np.linalg.norm(way), rel=0.01)


def test_there_is_no_click_at_the_borders_of_ticks_or_blocks():
    heard = whistling(array([flyer((-20, 8, 9), (15, 0, 0), seconds=3)], 3, ground="asphalt"))
    sound = pascals_of(heard, 3, rate_hz=29)
    assert sound.shape == (4, 3 * RATE)
    hiss = signal.sosfilt(signal.butter(10, 5000, "highpass", fs=RATE, output="sos"), sound)[:, 1000:]
    assert np.abs(hiss).max() < 1e-3 * np.abs(sound).max()  # a sample dropped or repeated gives 5e-2


def test_the_sound_does_not_depend_on_how_it_is_cut(monkeypatch):
    def everything(rate_hz):
        storm = replace(STILL_AIR, rain_mmph=10, wind_mps=(5, 0, 0))
        noises = {"background_db": 50, "cars_per_minute": 20, "songbirds": 3, "helicopters": 1, "ground": "grass"}
        return pascals_of(array([flyer((9, 0, 8), (0, 9, 0))], 1, False, storm, **noises), 1, rate_hz)

    whole = everything(1)
    monkeypatch.setattr(model, "_BLOCK_HOPS", 23)
    assert np.abs(everything(7) - whole).max() < 0.02 * whole.std()


@pytest.mark.parametrize(
    ("celsius", "humidity", "db_per_km"),
    [
        (10, 0.7, (0.1, 0.4, 1.0, 1.9, 3.7, 9.7, 32.8, 117)),
        (20, 0.7, (0.1, 0.3, 1.1, 2.8, 5.0, 9.0, 22.9, 76.6)),
        (15, 0.2, (0.3, 0.6, 1.2, 2.7, 8.2, 28.2, 88.8, 202)),
    ],
)
def test_absorption_matches_the_table_of_iso_9613_2(celsius, humidity, db_per_km):
    found = 1000 * acoustics.absorption_db_per_m(1000 * 10 ** (0.3 * np.arange(-4, 4)), 273.15 + celsius, humidity)
    np.testing.assert_allclose(found, db_per_km, rtol=0.005, atol=0.06)


def test_the_air_takes_its_share_of_a_far_tone():
    heard = whistling(array([flyer((200, 0, 2))], ideal=False, microphones=ONE), 7943, pascals(140))
    assert decibels(pascals_of(heard))[0] == pytest.approx(140 - 20 * np.log10(200) - 0.2 * 76.6, abs=0.3)


@pytest.mark.parametrize("half_waves", [2, 3, 4, 5])
def test_hard_ground_adds_the_echo_of_a_mirror_image(half_waves):
    straight_m, echo_m = np.hypot(12, 8), np.hypot(12, 12)
    pitch_hz = half_waves * SPEED / (2 * (echo_m - straight_m))
    sound = pascals_of(whistling(array([flyer((12, 0, 10))], microphones=ONE, ground="asphalt"), pitch_hz))
    assert sound.std() == pytest.approx(1 / straight_m + (-1) ** half_waves / echo_m, abs=0.03 / echo_m)


def test_soft_ground_returns_less_and_grazing_sound_comes_back_inverted():
    found = [abs(acoustics.ground_reflection(2000.0, 0.7, ground, SPEED)) for ground in acoustics.GROUNDS]
    assert found == sorted(found, reverse=True) and found[0] > 0.95 and found[-1] < 0.4
    assert acoustics.ground_reflection(500.0, 0.0, "grass", SPEED) == pytest.approx(-1)


@pytest.mark.parametrize(("top_m", "pitch_hz"), [(4, 250), (4, 1000), (30, 1000), (1.6, 8000)])
def test_a_building_screens_by_its_fresnel_number(top_m, pitch_hz):
    def block(points):
        return top_m * (np.abs(points[..., 0] - 20) < 1)

    sound = pascals_of(whistling(array([flyer((40, 0, 2))], top=block, microphones=ONE), pitch_hz))
    fresnel = 2 * (2 * np.hypot(20, top_m - 2) - 40) * pitch_hz / SPEED
    loss_db = min(10 * np.log10(3 + 20 * fresnel), 20) if top_m > 2 else 0
    assert 20 * np.log10(40 * sound.std()) == pytest.approx(-loss_db, abs=0.2)


def test_a_microphone_has_its_polar_pattern():
    facings = [{"directivity": d, "yaw_deg": yaw} for d, yaw in ((0, 0), (0.5, 90), (0.5, 0), (0.5, -90), (1, -30))]
    sound = pascals_of(whistling(array([flyer((0, 10, 2))], microphones=facings)))
    np.testing.assert_allclose(sound @ sound[0] / (sound[0] @ sound[0]), (1, 1, 0.5, 0, -0.5), atol=1e-3)


@pytest.mark.parametrize(("name", "load"), [("phantom_4", 1), ("phantom_4", 1.7), ("avata_2", 1), ("matrice_600", 1)])
def test_rotors_sound_their_blade_passes_at_the_root_of_the_thrust(name, load):
    sound = pascals_of(array([flyer((5, 0, 2), name=name, thrust=load * UP)], microphones=ONE))[0]
    expected_hz = FLYERS[name].blades * FLYERS[name].rotor_rad_s / (2 * np.pi) * load**0.5
    hertz, power = signal.periodogram(sound, RATE, "hann")
    assert hertz[power[hertz < 1.4 * expected_hz].argmax()] == pytest.approx(expected_hz, rel=0.05)


def test_rotors_share_the_thrust_and_the_rear_ones_work_harder_in_forward_flight():
    loads = rotor_loads(flyer((0, 0, 9), (12, 0, 0), thrust=1.2 * UP), np.arange(0, 1.06, 0.02))[:, 0]
    rear = np.array(FLYERS["phantom_4"].hubs_m)[:, 0] < 0
    assert loads.mean() == pytest.approx(1.2) and loads[rear].min() > loads[~rear].max()


def test_the_background_has_the_coherence_of_a_diffuse_field():
    sound = pascals_of(array(seconds=8, ideal=False, background_db=70, sample_rate_hz=8000), 8)
    hertz, cross = signal.csd(sound[0], sound[2], 8000, nperseg=128)
    coherence = cross.real / signal.welch(sound[0], 8000, nperseg=128)[1]
    np.testing.assert_allclose(coherence[2:30], np.sinc(2 * hertz * 0.5 / SPEED)[2:30], atol=0.12)


@pytest.mark.parametrize("rate_hz", [44_100, 96_000])
def test_the_electronics_have_their_stated_noise(rate_hz):
    sound = pascals_of(array(ideal=False, self_noise_db=60, sample_rate_hz=rate_hz))
    hertz, power = signal.welch(sound, rate_hz)
    assert 10 * np.log10(power[:, hertz < 20_000].sum(1).mean() * hertz[1] / 20e-6**2) == pytest.approx(60, abs=0.3)


@pytest.mark.parametrize(
    "noise",
    [
        {"medium": replace(STILL_AIR, wind_mps=(4, 0, 0))},
        {"medium": replace(STILL_AIR, rain_mmph=5)},
        {"cars_per_minute": 30},
        {"songbirds": 10},
        {"insects": 10},
        {"helicopters": 1},
    ],
)
def test_each_kind_of_noise_is_heard(noise):
    sound, silence = (pascals_of(array(ideal=False, microphones=ONE, **keys)) for keys in (noise, {}))
    assert decibels(sound) > decibels(silence) + 20


def test_a_rig_that_flies_makes_its_own_wind():
    def level_db(rig_mps, wind_mps):
        medium = replace(STILL_AIR, wind_mps=(wind_mps, 0, 0))
        return decibels(pascals_of(array(ideal=False, medium=medium, rig_mps=(rig_mps, 0, 0), microphones=ONE)))

    assert level_db(10, 0) == pytest.approx(level_db(0, 10), abs=0.5)
    assert level_db(10, 10) < level_db(10, 0) - 15
