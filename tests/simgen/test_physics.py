"""Sensors fail as real ones do, in whole clips."""

import numpy as np
import pytest

from sensors.surfaces import Surface
from tests.clips import ahead, hovering, only, record

# From high up, drones stand against the sky in any town.
ALOFT = {"rig.height_m": 60, "duration_s": 0.2, "drones.count": 1, "drones.lights": 0, "towns": "Town01"}
FULL_SIZE = {"width": 1280, "height": 720}


def weather(name, **ranges):
    """Always under one name, so that the clip's seed, site and flights stay the same."""
    return {"weathers": {"name": "trial", "extends": name, **ranges}}


def linear(image):
    """Undoes the tone curve."""
    shown = (image / 255.0) ** 2
    return (shown / np.sqrt(1 - shown**2 * (1 - 2.2**-2))) @ (0.2126, 0.7152, 0.0722)


def contrast(camera, margin=4):
    """The light that the only object takes away, as an area of sky in pixels."""
    left, top, right, bottom = camera.boxes[0].xyxy.astype(int)
    patch = linear(camera.image[top - 3 * margin : bottom + 3 * margin, left - 3 * margin : right + 3 * margin])
    inner = patch[2 * margin : -2 * margin, 2 * margin : -2 * margin]
    sky = (patch.sum() - inner.sum()) / (patch.size - inner.size)
    return (1 - inner / sky).sum()


def test_contrast_in_fog_follows_koschmieders_law(embedded):
    settings = ALOFT | only("rgb") | weather("fog_day", visibility_m=150) | {"drones.airframes": "matrice_600"}
    settings |= {"rig.sensors.rgb": {"fov_deg": 9, "codec": "png", "width": 640, "height": 360, "glare": 0}}
    ranges_m = np.array([25, 45, 65, 85])
    clips = [record(embedded, settings, hovering((range_m, 0, 0))) for range_m in ranges_m]
    contrasts = [np.mean([contrast(f["rgb"]) / f["rgb"].boxes[0].area_px for f in clip]) for clip in clips]
    slope, start = np.polyfit(ranges_m, np.log(contrasts), 1)
    assert -slope == pytest.approx(3.912 / 150, rel=0.05) and 0.8 < np.exp(start) < 1.02


def test_lidar_returns_thin_out_in_fog_and_radars_hardly_do(embedded):
    settings = only("lidar", "radar") | {"rig.sensors.radar.range_m": 120, "duration_s": 0.4, "towns": "Town10HD"}

    def far_returns(visibility_m):
        clip = record(embedded, settings | weather("fog_day", visibility_m=visibility_m))
        return np.array(
            [sum((np.linalg.norm(f[name].points_m, axis=1) > 35).sum() for f in clip) for name in clip.sensors]
        )

    clear, fog = far_returns(50_000), far_returns(80)
    assert clear.min() > 1000, "too few returns to judge"
    assert fog[0] / clear[0] < 0.3 and fog[1] / clear[1] > 0.93


@pytest.mark.parametrize("name", ["fog_day", "rain_day", "snow_day", "clear_day"])
def test_weather_gives_the_lidar_false_returns_nearby(embedded, name):
    lidar = record(embedded, ALOFT | only("lidar") | weather(name) | {"drones.count": 0, "rig.pitch_deg": 40})[0][
        "lidar"
    ]
    if name == "clear_day":
        assert not len(lidar.points_m)
    else:
        assert (
            len(lidar.points_m) > 20 and np.linalg.norm(lidar.points_m, axis=1).max() < 40 and not lidar.track_id.any()
        )


def test_at_night_ir_keeps_a_drone_that_rgb_loses(embedded):
    settings = ALOFT | only("rgb", "ir") | {"rig.sensors.rgb": FULL_SIZE, "rig.sensors.ir": FULL_SIZE}
    settings |= {"drones.airframes": "phantom_4"}

    def standing_out(name, **more):
        """In each picture: the drone's strongest pixel against its surroundings, in their standard deviations."""
        frame = record(embedded, settings | weather(name, cloud_cover=0) | more, hovering((60, 0, 6)))[-1]
        found = {}
        for sensor, reading in frame.items():
            grey, (box,) = reading.image.reshape(720, 1280, -1).mean(axis=2), reading.boxes
            left, top, right, bottom = box.xyxy.astype(int)
            beside = grey[top - 2 : bottom + 2, np.r_[left - 40 : left - 12, right + 12 : right + 40]]
            found[sensor] = np.abs(grey[box.mask] - beside.mean()).max() / beside.std(), box.contrast_to_noise
        return found

    day, night, lit = (
        standing_out("clear_day"),
        standing_out("clear_night"),
        standing_out("clear_night", **{"drones.lights": 1}),
    )
    assert max(night["rgb"]) < 5 and min(night["ir"]) > 15  # 5 is the Rose criterion
    assert min(day["rgb"]) > 8 and min(lit["rgb"]) > 15


def test_a_three_pixel_drone_keeps_its_contrast_through_the_default_jpeg(embedded):
    settings = (
        ALOFT | only("rgb") | weather("clear_day", cloud_cover=0) | {"drones.airframes": "avata_2", "duration_s": 1}
    )

    def depth(codec):
        clip = record(
            embedded,
            settings | {"rig.sensors.rgb": FULL_SIZE | {"codec": codec}},
            lambda r: [(ahead(r, 45, 0, 4), (0.3, 0.3, 0.2))],
        )
        assert all(np.ptp(frame["rgb"].boxes[0].xyxy[::2]) <= 5 for frame in clip)
        greys = [(f["rgb"].image @ (0.3, 0.59, 0.11), f["rgb"].boxes[0]) for f in clip]
        return np.mean(
            [
                np.median(grey[int(box.xyxy[1]), int(box.xyxy[0]) - 15 :][:30]) - grey[box.mask].min()
                for grey, box in greys
            ]
        )

    lossless = depth("png")
    assert lossless > 15 and depth("jpeg") == pytest.approx(lossless, rel=0.1)


def test_rgb_noise_grows_at_night(embedded):
    settings = ALOFT | only("rgb") | {"drones.count": 0, "rig.sensors.rgb.codec": "png"}

    def noise(name):
        first, second, *_ = (
            frame["rgb"].image[:60].astype(float) for frame in record(embedded, settings | weather(name, wind_mps=0))
        )
        return (first - second).std() / first.mean()

    assert noise("clear_night") > 5 * noise("clear_day") > 0


def test_a_still_scene_gives_only_noise_events(embedded):
    settings = only("dvs") | weather("clear_day", wind_mps=0) | {"drones.count": 0, "duration_s": 4}
    assert not any(len(frame["dvs"].events) for frame in record(embedded, settings | {"ideal": True}))
    silent = settings | {"rig.sensors.dvs": {"leak_hz": 0, "shot_noise_hz": 0}}
    assert not any(len(frame["dvs"].events) for frame in record(embedded, silent))
    noisy = settings | {"rig.sensors.dvs": {"leak_hz": 0.3, "shot_noise_hz": 0.2}}
    events = np.concatenate([frame["dvs"].events for frame in record(embedded, noisy)])
    assert len(events) / (320 * 180 * 4) == pytest.approx(0.5, rel=0.05)
    assert events["polarity"].mean() == pytest.approx(0.3 / 0.5, abs=0.03)  # leaks are all ON


@pytest.mark.parametrize(
    ("name", "ranges"),
    [
        ("clear_day", {"wind_mps": 8, "cloud_cover": 0.5}),
        ("clear_night", {"wind_mps": 0}),
        ("rain_day", {"wind_mps": 0}),
        ("snow_day", {"wind_mps": 0}),
    ],
    ids=["wind", "flicker", "rain", "snow"],
)
def test_clutter_gives_events_that_keep_the_refractory_time(embedded, name, ranges):
    settings = only("dvs") | weather(name, **ranges) | {"drones.count": 0, "towns": "Town10HD"}
    clip = record(
        embedded, settings | {"rig.sensors.dvs": FULL_SIZE | {"leak_hz": 0, "shot_noise_hz": 0, "refractory_s": 5e-4}}
    )
    events = np.sort(np.concatenate([frame["dvs"].events for frame in clip]), order=["x", "y", "t_ns"])
    same_pixel = (np.diff(events["x"]) == 0) & (np.diff(events["y"]) == 0)
    assert len(events) > 300 and np.diff(events["t_ns"])[same_pixel].min() >= 5e5


def test_clouds_drift_and_foliage_sways_and_walls_stay(embedded):
    settings = only("rgb") | weather("clear_day", wind_mps=8, cloud_cover=0.5) | {"drones.count": 0, "ideal": True}
    clip = record(embedded, settings | {"rig.sensors.rgb": FULL_SIZE, "duration_s": 0.6})
    change, surface = (
        np.abs(clip[-1]["rgb"].image.astype(int) - clip[0]["rgb"].image).max(axis=2),
        next(embedded.answers()).plate.surface,
    )
    moved = {kind: (change[surface == kind] > 3).mean() for kind in (Surface.SKY, Surface.FOLIAGE, Surface.WALL)}
    assert (
        moved[Surface.SKY] > 0.03 and moved[Surface.FOLIAGE] > 0.1 and moved[Surface.WALL] < moved[Surface.FOLIAGE] / 3
    )


def test_a_hovering_drones_rotors_give_events_and_micro_doppler(embedded):
    settings = ALOFT | weather("clear_day", wind_mps=0) | {"drones.airframes": "matrice_600", "duration_s": 0.6}
    clip = record(embedded, settings | only("dvs", "radar"), hovering((6, 0, 2)))
    events, box = clip[-1]["dvs"].events, clip[-1]["dvs"].boxes[0]
    assert box.mask[events["y"], events["x"]].sum() > 500
    blades, body = (
        np.concatenate(
            [r.radial_velocity_mps[(r.track_id == 1) & (r.micro_doppler == flag)] for r in (f["radar"] for f in clip)]
        )
        for flag in (True, False)
    )
    assert np.abs(body).max() < 0.2 and 30 < np.abs(blades).max() < 90 and len(blades) > 50


def test_radiometric_ir_shows_hot_motors_a_cold_sky_and_the_stated_noise(embedded):
    settings = (
        ALOFT
        | only("ir")
        | weather("clear_night", air_temperature_c=10, cloud_cover=0)
        | {"drones.airframes": "matrice_600"}
    )
    settings |= {"rig.sensors.ir": FULL_SIZE | {"radiometric": True, "noise_k": 0.2}}
    first, second = (frame["ir"] for frame in record(embedded, settings, hovering((3, 0, 0.6)))[:2])
    assert first.image.dtype == np.uint16
    assert first.temperature_k[first.boxes[0].mask].max() - 283.15 == pytest.approx(30, abs=3)
    assert first.temperature_k[:20].mean() < 255 and first.temperature_k[-20:].mean() == pytest.approx(283, abs=5)
    ground = np.s_[-40:]
    assert (first.temperature_k - second.temperature_k)[ground].std() / np.sqrt(2) == pytest.approx(0.235, rel=0.15)


def test_a_rolling_shutter_shifts_the_picture_and_its_labels_by_the_rows_delay(embedded):
    settings = (
        ALOFT
        | only("rgb")
        | {"ideal": True, "drones.airframes": "matrice_210", "duration_s": 0.07, "rig.sensors.rgb": FULL_SIZE}
    )

    def centre(readout_s):
        def flight(recording):
            return [(ahead(recording, 10, 1, 4), ahead(recording, 0, -20) - ahead(recording, 0))]

        box = record(embedded, settings | {"rig.sensors.rgb.readout_s": readout_s}, flight)[0]["rgb"].boxes[0]
        return (np.indices(box.mask.shape)[::-1] * box.coverage).sum(axis=(1, 2)) / box.coverage.sum()

    still, rolled = centre(0), centre(0.03)
    assert rolled[0] - still[0] == pytest.approx((still[1] / 720 - 0.5) * 0.03 * 20 * 640 / 10, rel=0.1)
