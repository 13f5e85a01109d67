"""Each formula against a closed form, a published figure or another library."""

from dataclasses import replace

import drjit as dr
import mitsuba as mi
import numpy as np
import pytest
from scipy import constants, integrate, stats

from sensors import jit, optics, precipitation
from sensors.air import seen_through
from sensors.dvs import pixel
from sensors.dvs.readout import Readout
from sensors.ir import heat
from sensors.ir.model import gain_curve
from sensors.kinds import KINDS
from sensors.lidar.model import echo_strength
from sensors.medium import Medium
from sensors.radar import model as radar
from sensors.rgb import model as rgb
from sensors.rgb import streaks
from sensors.view import View

AIR = Medium(20_000, 0, 0, (0, 0, 0), 288, 0.5, 0)
DB_PER_KM = 10_000 / np.log(10)


def settings(kind, **keys):
    return KINDS[kind].settings(kind=kind, **keys)


def test_kernel_noise_is_normal_and_has_no_memory():
    draws = jit.random_normal(dr.arange(mi.UInt32, 400_000) + 77).numpy()
    assert abs(draws.mean()) < 0.01 and draws.std() == pytest.approx(1, abs=0.01)
    assert stats.kstest(draws, "norm").statistic < 0.012
    assert all(abs(np.corrcoef(draws[:-lag], draws[lag:])[0, 1]) < 0.01 for lag in (1, 2, 3, 1280, 3840))


def test_two_percent_of_the_contrast_is_left_at_the_visibility():
    assert seen_through(0.0, 100.0, replace(AIR, visibility_m=250).visible_extinction, 250.0) == pytest.approx(98)


def test_extinction_by_band():
    fog, rain = replace(AIR, visibility_m=100), replace(AIR, visibility_m=1500, rain_mmph=25)
    assert fog.lidar_extinction == fog.visible_extinction > fog.thermal_extinction > 100 * fog.radar_extinction
    assert AIR.lidar_extinction / AIR.visible_extinction == pytest.approx((550 / 905) ** 1.3)
    assert rain.radar_extinction * DB_PER_KM == pytest.approx(11.5, abs=1)
    assert not any((rain.cleared().radar_extinction, fog.cleared().thermal_extinction, fog.cleared().lidar_extinction))


def test_marshall_palmer_drops_add_up_to_their_rain_rate():
    edges = np.linspace(0.2, 7, 400)
    counts, middle = -np.diff(precipitation.drops_per_m3(10, edges)), (edges[1:] + edges[:-1]) / 2
    mm_per_hour = (counts * np.pi / 6 * middle**3 * precipitation.fall_speed_mps(middle)).sum() * 3600e-6
    assert mm_per_hour == pytest.approx(10, rel=0.2)


@pytest.mark.parametrize("travel", [(0, 0), (0.5, 3), (4, 40), (-30, 12), (20, 20)])
def test_a_streak_spreads_its_drops_own_area(travel):
    drop = precipitation.Streaks(np.array([[60.3, 30.6]]), np.array([travel], float), np.array([2.0]))
    cover = streaks.coverage(drop, 128, 96).numpy().reshape(96, 128) / streaks.OPAQUE
    assert cover.sum() == pytest.approx(np.pi, rel=0.04)
    centre = (np.indices(cover.shape)[::-1] + 0.5) * cover / cover.sum()
    np.testing.assert_allclose(centre.sum(axis=(1, 2)), drop.start_px[0] + drop.travel_px[0] / 2, atol=0.15)


def test_a_lens_keeps_the_light_and_spreads_it_by_its_sigma():
    point = np.zeros((401, 401), np.float32)
    point[200, 200] = 1
    sharp = optics.through_lens(point, settings("ir", blur_px=1.5))
    assert (sharp * (np.arange(401) - 200) ** 2).sum() == pytest.approx(1.5**2, rel=0.01)
    glaring = optics.through_lens(point, settings("rgb", glare=0.1))
    assert glaring.sum() == pytest.approx(1, rel=0.01) and glaring[200, 230] > 0
    assert 1 - glaring[198:203, 198:203].sum() == pytest.approx(0.08, abs=0.015)


def test_motion_blur_is_a_box_along_the_motion():
    point = np.zeros((41, 41), np.float32)
    point[20, 20] = 1
    smeared = optics.smear(point, np.array([12.0, 0]))
    assert smeared[20].sum() == pytest.approx(1)
    assert (smeared * (np.arange(41) - 20) ** 2).sum() == pytest.approx(12**2 / 12, rel=0.1)


def test_exposure_holds_mid_grey_until_time_and_gain_run_out():
    camera = settings("rgb")
    for nits in (8000, 300, 5, 1):
        exposure = rgb.expose(nits, camera)
        assert nits * exposure.electrons_per_nit * exposure.gain[1] == pytest.approx(rgb.MID_GREY)
    dark = rgb.expose(0.01, camera)
    assert dark.time_s == camera.max_exposure_s and dark.gain[1] * rgb.FULL_WELL_E == pytest.approx(camera.max_gain)
    assert rgb.noise_e(400.0, 15.0) == pytest.approx(25)


def test_the_tone_curve_rises_from_black_to_white():
    levels = rgb.tone(mi.Float(np.linspace(0, 3, 50))).numpy()
    assert levels[0] == 0 and levels[-1] == pytest.approx(1) and (np.diff(levels) >= 0).all()


@pytest.mark.parametrize("kelvin", [230.0, 273.0, 300.0, 340.0])
def test_band_radiance_is_plancks_law_from_8_to_14_um(kelvin):
    def planck(metres):
        h, c, k = constants.h, constants.c, constants.k
        return 2 * h * c**2 / metres**5 / np.expm1(h * c / (metres * k * kelvin))

    assert heat.band_radiance(kelvin) == pytest.approx(integrate.quad(planck, 8e-6, 14e-6)[0], rel=0.01)
    assert heat.apparent_temperature_k(heat.band_radiance(kelvin)) == pytest.approx(kelvin)
    assert heat.grey_body(kelvin, 0.3, heat.band_radiance(kelvin)) == pytest.approx(heat.band_radiance(kelvin))


def test_a_clear_sky_is_cold_and_warms_toward_the_horizon():
    sky_k = [heat.apparent_temperature_k(heat.clear_sky_radiance(290.0, 0.5, sine)) for sine in (1.0, 0.5, 0.1, 0.0)]
    assert sky_k == sorted(sky_k) and sky_k[0] < 245 and 285 < sky_k[-1] < 290


def test_automatic_gain_is_monotonic_and_does_not_stretch_a_flat_scene():
    low, high, *levels = gain_curve(np.random.default_rng(0).normal(50, 0.01, 2000))
    assert heat.apparent_temperature_k(high) - heat.apparent_temperature_k(low) > 20
    assert levels[0] == 0 and levels[-1] == pytest.approx(255) and (np.diff(levels) > 0).all()


@pytest.mark.parametrize("seed", range(5))
def test_threshold_crossings_match_a_plain_loop(seed):
    levels = np.cumsum(np.random.default_rng(seed).normal(0, 1.5, (9, 20)), axis=0)
    levels -= levels[0] - 0.3
    expected, references = [], []
    for index, history in enumerate(levels.T):
        reference = 0
        for step, (before, after) in enumerate(zip(history, history[1:], strict=False)):  # noqa: RUF007
            while abs(after - reference) >= 1:
                reference += (sign := np.sign(after - reference))
                expected.append((index, (step + (reference - before) / (after - before)) / 8, sign > 0))
        references.append(reference)
    events, moved = pixel.crossings(np.arange(20), levels, 1.0)
    np.testing.assert_allclose(sorted(zip(*events, strict=True)), sorted(expected))
    np.testing.assert_array_equal(moved, references)


def test_a_pulse_train_gives_balanced_events_at_its_rate():
    one = np.ones(2)
    events = pixel.pulse_trains(np.arange(2), 0 * one, 0.1 * one, 200 * one, 0.5 * one, np.array([-2.6, 0.9]))
    assert set(events.pixel) == {0} and events.on.sum() == (~events.on).sum() == 20 * 2
    order = np.argsort(events.time_s)
    assert events.on[order].tolist() == [False, False, True, True] * 20
    np.testing.assert_allclose(np.diff(events.time_s[order]), 1 / 800)
    assert pixel.low_pass(pixel.bandwidth_hz(50.0), 50.0) == pytest.approx(2**-0.5)


def test_the_read_out_sorts_drops_a_pixels_own_followers_and_carries_over_ticks():
    readout = Readout(width=4096, refractory_s=100e-6)

    def read(since_us, *events):
        pixels, times_us, on = np.transpose(events)
        view = View((since_us + 1000) * 1000, since_us * 1000, None, None, None)
        found = readout.read([pixel.Events(pixels, (times_us - 0.5) * 1e-6, on > 0)], view)
        return [(x, y, t_ns // 1000 - since_us, polarity) for x, y, t_ns, polarity in found.tolist()]

    last, late_us = 4096**2 - 1, 599_000_000
    first = read(late_us, (7, 500, 1), (7, 550, 0), (last, 560, 0), (7, 100, 1), (3, 990, 1), (5, 1200, 0))
    assert first == [(7, 0, 100, 1), (7, 0, 500, 1), (4095, 4095, 560, -1), (3, 0, 990, 1)]
    assert read(late_us + 1000, (3, 20, 0), (4, 30, 0)) == [(4, 0, 30, -1), (5, 0, 200, -1)]


def test_the_lidar_equation():
    lidar = settings("lidar")
    assert echo_strength(0.1, 100, 0, lidar) == pytest.approx(1)
    assert echo_strength(0.2, 50, 0.01, lidar) == pytest.approx(2 * 4 * np.exp(-1))


def test_the_radar_equation_and_swerling_detection():
    sensor, rng = settings("radar"), np.random.default_rng(0)
    ratio = radar.signal_to_noise(0.3, 20, 0.01, sensor) / radar.signal_to_noise(0.1, 10, 0, sensor)
    assert ratio == pytest.approx(3 / 16 * np.exp(-0.4))
    for snr in (0, 5, 50):
        detected = radar.fluctuating_power(np.full(400_000, snr), rng) > radar.threshold(1e-2)
        assert detected.mean() == pytest.approx(1e-2 ** (1 / (1 + snr)), rel=0.05)
