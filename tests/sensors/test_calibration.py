import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from sensors import frames
from sensors.calibration import Pinhole, cell_rays
from sensors.kinds import KINDS


def default(kind):
    return KINDS[kind].settings(kind=kind)


@pytest.mark.parametrize("seed", range(5))
def test_rotations_and_inverses_match_scipy(seed):
    rng = np.random.default_rng(seed)
    yaw, pitch, roll = rng.uniform(-180, 180, 3)
    expected = Rotation.from_euler("ZYX", [yaw, -pitch, roll], degrees=True).as_matrix()
    np.testing.assert_allclose(frames.rotation(yaw, pitch, roll), expected, atol=1e-12)
    pose = frames.pose(expected, rng.normal(size=3))
    np.testing.assert_allclose(frames.invert(pose), np.linalg.inv(pose), atol=1e-12)


@pytest.mark.parametrize("seed", range(5))
def test_a_lens_projects_as_opencv_does_and_its_rays_come_back(seed):
    rng = np.random.default_rng(seed)
    lens = Pinhole(640, 360, 500, rng.uniform(-0.15, 0.2), rng.uniform(0, 0.05), distorts=True)
    pixels = rng.uniform(0, (640, 360), (200, 2))
    points = np.stack(lens.ray(*pixels.T), axis=-1) * rng.uniform(1, 100, (200, 1))
    theirs = cv2.projectPoints(points, np.zeros(3), np.zeros(3), lens.intrinsics, np.array([lens.k1, lens.k2, 0, 0]))[0]
    np.testing.assert_allclose(theirs[:, 0], pixels, atol=1e-4)
    np.testing.assert_allclose(lens.project(points), pixels, atol=1e-4)


def test_the_defaults_are_the_papers_rig():
    for kind in ("rgb", "ir", "dvs"):
        np.testing.assert_allclose(default(kind).grid(15).intrinsics, [[640, 0, 640], [0, 640, 360], [0, 0, 1]])
    lidar, radar = default("lidar").grid(15), default("radar").grid(15)
    assert lidar.height == 256 and lidar.width * lidar.height * 15 == pytest.approx(2.5e6, rel=0.002)
    assert default("radar").range_m == 30 and radar.width * radar.height * 15 == pytest.approx(5e5, rel=0.002)
    np.testing.assert_allclose(np.degrees([lidar.half_angles_rad, radar.half_angles_rad]), [(60, 20)] * 2)
    assert len({default(kind).position_m for kind in KINDS}) == len(KINDS)


@pytest.mark.parametrize("kind", [kind for kind in KINDS if default(kind).band != "sound"])
def test_the_first_cell_looks_up_and_to_the_left_on_the_rig(kind):
    sensor = default(kind)
    assert (sensor.rig_from_sensor[:3, :3] @ cell_rays(sensor.grid(15))[0] > 0).all()
