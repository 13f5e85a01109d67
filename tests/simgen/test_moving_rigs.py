"""What sensors make of their own motion. `test_geometry.py` checks the labels of a rig that moves."""

import json

import cv2
import drjit as dr
import numpy as np
import pytest
from mcap.reader import make_reader
from mcap_protobuf.decoder import DecoderFactory
from scipy.spatial.transform import Rotation

import simgen
from scenarios.forecast import expected_clip_bytes
from scenarios.plans import plan_clips
from sensors import frames
from sensors.calibration import Pinhole, cell_rays
from sensors.ego import Ego
from sensors.flow import Flow
from simgen.running.clip import Recording
from simgen.stages.interface import Tick
from tests.clips import NO_SENSORS, only, record
from tests.exports import export

# Straight down from 100 m at 20 m/s: the ground runs down the picture at 40 pixels a second.
SPEED_MPS, LENS = 20, {"width": 160, "height": 120, "fov_deg": 2 * np.degrees(np.arctan(0.4))}
FLYING = {"rig.mount": "airborne", "rig.height_m": 100, "rig.pitch_deg": -90, "rig.carrier": "racer", "drones.count": 0}
FLYING |= {"rig.path": {"kind": "line", "from_m": [0, 0, 0], "to_m": [200, 0, 0], "speed_mps": SPEED_MPS}}
FLYING |= {"weathers": {"name": "clear_day", "wind_mps": 0}}
DUSK = {"name": "dusk", "sun_elevation_deg": -4.5, "wind_mps": 0, "lamps": False}


def test_flow_is_the_motion_of_projected_points_through_a_distorting_lens():
    lens, rng = Pinhole(48, 32, 40.0, -0.15, 0.03, distorts=True), np.random.default_rng(0)
    ego = Ego(lambda t: frames.pose(frames.rotation(30 + 20 * t, 9 * t, -14 * t), np.multiply((3, -5, 8), t)))
    range_m = rng.uniform(5, 50, (32, 48)).astype(np.float32)
    world_m = frames.transform(ego.pose, cell_rays(lens) * range_m.reshape(-1, 1))
    before, after = (lens.project(frames.transform(frames.invert(ego.pose_at(t)), world_m)) for t in (-1e-4, 1e-4))
    np.testing.assert_allclose(Flow(lens, ego, range_m).px_s.numpy().T, (after - before) / 2e-4, atol=0.02)


def test_a_shutter_spreads_a_line_by_its_travel_and_a_rolling_one_leans_it():
    lens, line = Pinhole(64, 40, 100.0), np.zeros((40, 64), np.float32)
    line[:, 32] = 1
    flow = Flow(lens, Ego(lambda t: frames.pose(position_m=(10 * t, 0, 0))), 10 / cell_rays(lens)[:, 2].reshape(40, 64))
    (blurred,), (leaning,) = flow.seen((line,), exposure_s=0.12), flow.seen((line,), readout_s=0.1)
    offsets = np.arange(64) - 32
    np.testing.assert_allclose(blurred.sum(axis=1), 1, atol=1e-3)
    np.testing.assert_allclose(blurred @ offsets**2, 12**2 / 12, rtol=0.03)  # 100 pixels a second
    np.testing.assert_allclose(leaning @ offsets, -10 * (np.arange(40) / 40 - 0.5), atol=0.01)


def test_a_long_exposure_blurs_the_ground_along_the_flight(embedded):
    def picture(ideal):
        lens = LENS | {"max_exposure_s": 0.1, "fov_deg": 20, "codec": "png"}
        keys = {"rig.sensors.rgb": lens, "duration_s": 0.1, "weathers": DUSK, "ideal": ideal}
        return record(embedded, FLYING | only("rgb") | keys)[0]["rgb"].image.mean(axis=2)

    def detail(image):
        return (cv2.blur(image, (3, 3)) - cv2.blur(image, (15, 15)))[15:-15, 15:-15].ravel()

    sharp, blurred = picture(True), picture(False)
    smears = [(1, 1), (1, 5), (1, 9), (1, 15), (9, 1)]  # across and down
    likeness = [np.corrcoef(detail(cv2.blur(sharp, smear)), detail(blurred))[0, 1] for smear in smears]
    assert smears[np.argmax(likeness)] == (1, 9) and max(likeness) > 0.9  # 2 m of flight are 9 pixels


def test_the_scenery_fires_events_between_ticks_as_a_faster_clock_sees_them(embedded):
    def net_events(rate_hz):
        """Of each pixel, over a part of the slow clock's second tick."""
        keys = {"rig.sensors.dvs": LENS, "ideal": True, "rate_hz": rate_hz, "duration_s": 0.4}
        events = np.concatenate([frame["dvs"].events for frame in record(embedded, FLYING | only("dvs") | keys)])
        events = events[(events["t_ns"] > 0.25e9) & (events["t_ns"] <= 0.325e9)]
        net = np.bincount(
            events["y"].astype(int) * 160 + events["x"], np.where(events["polarity"] > 0, 1, -1), 160 * 120
        )
        return net.reshape(120, 160)[10:-10].ravel()

    slow, fast = net_events(5), net_events(40)  # 8 pixels a tick, and 1
    assert np.abs(fast).sum() > 5000 and np.corrcoef(slow, fast)[0, 1] > 0.8


def test_the_forecast_of_size_counts_the_scenerys_events(embedded):
    keys = FLYING | only("dvs") | {"rig.sensors.dvs": LENS, "duration_s": 0.4}
    scenario = simgen.load_scenario("smoke", keys)
    assert 0.4 < expected_clip_bytes(scenario, plan_clips(scenario)) / record(embedded, keys).path.stat().st_size < 2.5


@pytest.mark.parametrize("weather", ["clear_day", "rain_night"])
def test_a_moving_rigs_plates_are_near_a_still_ones_and_a_replay_changes_nothing(embedded, weather):
    keys = {"rig.sensors.ir.position_m": [0, 0, 0], "weathers": weather, "rig.pitch_deg": -30}
    scenario = simgen.load_scenario("smoke", FLYING | only("rgb", "ir") | keys)
    recording = Recording(scenario, plan_clips(scenario)[0], embedded)

    def plates(time_s, moving):
        embedded.mount(recording.sensors, 15)
        pose = recording.motion.world_from_rig(time_s) @ scenario.sensors["rgb"].rig_from_sensor
        embedded.request(Tick(0, 0, {"rgb": pose, "ir": pose}, moving))
        return np.vstack([answer.plate.radiance for answer in embedded.answers()])

    plates(0, True)  # records the kernels, for waves of other sizes
    quick, careful = plates(1, True), plates(1, False)
    with dr.scoped_set_flag(dr.JitFlag.KernelFreezing, False):
        np.testing.assert_allclose(plates(1, True), quick, rtol=2e-3)
    for plane, truth in zip(quick, careful, strict=True):
        error = cv2.blur(np.sqrt(plane) - np.sqrt(truth), (3, 3))
        assert np.abs(error).mean() < 0.2 * np.sqrt(truth).std()
        # Not the plain mean, of which a few far lamps hold much. Rays meet those by chance.
        assert np.sqrt(plane).mean() == pytest.approx(np.sqrt(truth).mean(), rel=0.02)


def test_a_dark_night_has_no_lamps(embedded):
    keys = FLYING | only("rgb") | {"duration_s": 0.1, "rig.sensors.rgb": LENS}
    lit, dark = (record(embedded, keys | {"weathers": name})[0]["rgb"].image for name in ("clear_night", "dark_night"))
    assert lit.max() > 150 and lit.mean() > 2 * dark.mean() and dark.max() < 60


def test_moving_microphones_hear_a_doppler_shift_and_their_own_carrier(embedded):
    keys = FLYING | NO_SENSORS | {"rig.sensors.audio": {}, "drones.count": 1, "drones.airframes": "phantom_4"}

    def heard(more, flights=None):
        clip = record(embedded, keys | more, flights)
        return clip, np.hstack([frame["audio"].pressure_pa[0] for frame in clip])

    def ahead_on_its_way(recording):
        start_m, end_m = (recording.motion.world_from_rig(time_s)[:3, 3] for time_s in (0, 1))
        return [(start_m + 3 * (end_m - start_m), (0, 0, 0))]

    def log_spectrum(sound):
        power = np.abs(np.fft.rfft(sound * np.hanning(len(sound))))  # bins of 1 Hz
        return np.interp(150 * np.exp(np.arange(3000) / 1000), np.arange(len(power)), power)

    _, nearing = heard({"ideal": True}, ahead_on_its_way)
    _, hovering = heard(
        {"ideal": True, "rig.path": {"kind": "hover"}}, lambda r: [((*r.site.ground_m[:2], 60), (0, 0, 0))]
    )
    shift = np.correlate(log_spectrum(nearing), log_spectrum(hovering)[100:-100]).argmax() - 100
    assert np.exp(shift / 1000) == pytest.approx(1 + SPEED_MPS / 342, abs=0.012)
    brief = {"duration_s": 0.2, "rig.sensors.audio.windscreen_db": 100}  # the flight's own wind is as loud as a racer
    loud, quiet = (
        heard(brief | {"rig.sensors.audio.carrier": carrier})[0][1]["audio"].levels_db[0] for carrier in (True, False)
    )
    assert loud > quiet + 15


def test_exports_carry_the_pose_of_each_frame(embedded, tmp_path):
    keys = {"rig.path": {"kind": "circle", "range_m": [20, 25], "elevation_deg": [60, 70]}, "duration_s": 0.3}
    keys |= {"rig.sensors.radar.position_m": [0, 0, -0.2], "rig.sensors.rgb": LENS, "ideal": True}
    clip = record(embedded, {"rig.mount": "airborne", "drones.count": 0} | only("rgb", "lidar", "radar") | keys)
    dataset, truth = simgen.open_dataset(clip.path.parents[1]), np.array([frame.world_from_rig for frame in clip])
    assert np.linalg.norm(truth[-1] - truth[0]) > 0.5

    def pose(wxyz, place):
        return frames.pose(Rotation.from_quat(wxyz, scalar_first=True).as_matrix(), place)

    export(dataset, "nuscenes", tmp_path / "nuscenes")
    egos = json.loads((tmp_path / "nuscenes/v1.0-simgen/ego_pose.json").read_text())
    np.testing.assert_allclose(
        [pose(e["rotation"], e["translation"]) for e in egos], truth.repeat(3, axis=0), atol=1e-6
    )
    for path in (tmp_path / "nuscenes").rglob("*.pcd"):  # the ground moves past the radar, and not over itself
        rows = path.read_bytes().partition(b"DATA binary\n")[2][:-1]
        speeds = np.frombuffer(rows, [("place", "V19"), ("mps", "<f4", 4), ("flags", "V8")])["mps"]
        assert np.abs(speeds[:, :2]).max() > 2 and np.abs(speeds[:, 2:]).max() < 0.03

    assert "rgb is tilted" in export(dataset, "kitti", tmp_path / "kitti").stderr

    export(dataset, "mcap", tmp_path / "mcap")
    with next((tmp_path / "mcap").rglob("*.mcap")).open("rb") as file:
        messages = make_reader(file, decoder_factories=[DecoderFactory()]).iter_decoded_messages(topics="/tf")
        links = [(message.transforms[0].rotation, message.transforms[0].translation) for *_, message in messages]
    np.testing.assert_allclose([pose((q.w, q.x, q.y, q.z), (p.x, p.y, p.z)) for q, p in links], truth, atol=1e-6)
