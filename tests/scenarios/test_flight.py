from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

from scenarios.airframes import FLYERS
from scenarios.errors import NoRoomError
from scenarios.loading import load_scenario
from scenarios.motion import plan_motion
from scenarios.plans import plan_clips
from scenarios.sites import HeightMap, Site, open_ground

TIMES_S = np.arange(0, 20, 0.005)


def flown(site=None, **overrides):
    scenario = load_scenario(
        "uav-mm3d", {"clips": 1, "towns": "Town01", "weathers": "rain_day", "drones.count": 7} | overrides
    )
    plan = plan_clips(scenario)[0]
    motion = plan_motion(scenario, plan, site or open_ground())
    return [FLYERS[actor.model] for actor in plan.actors], motion, *motion.at(TIMES_S)


@pytest.mark.parametrize("seed", range(8))
def test_flights_keep_their_airframes_limits_and_are_smooth(seed):
    airframes, _, poses, _ = flown(
        seed=seed, **{"drones.airframes": "all", "drones.count": 9, "drones.path.range_m": [25, 120]}
    )
    for airframe, pose in zip(airframes, poses.swapaxes(0, 1), strict=True):
        velocity, acceleration, jerk = (np.diff(pose[:, :3, 3], n, axis=0) / 0.005**n for n in (1, 2, 3))
        speed = np.linalg.norm(velocity, axis=1)
        assert 0.9 * airframe.min_speed_mps <= speed.min() and speed.max() <= airframe.max_speed_mps
        assert np.abs(velocity[:, 2]).max() <= airframe.max_climb_mps
        assert np.linalg.norm(acceleration, axis=1).max() <= airframe.max_acceleration_mps2
        assert np.degrees(np.arccos(pose[:, 2, 2].min())) <= airframe.max_tilt_deg + 5 * bool(airframe.min_speed_mps)
        assert np.abs(jerk).max() < 60 and np.abs(np.diff(pose[:, :3, :3], axis=0)).max() < 0.03
        np.testing.assert_allclose(np.linalg.det(pose[:, :3, :3]), 1)


def test_in_still_air_a_drone_tilts_along_gravity_acceleration_and_drag():
    airframes, _, poses, velocities = flown(weathers={"name": "clear_day", "wind_mps": 0}, **{"birds.count": 0})
    for index, airframe in enumerate(airframes):
        velocity = velocities[:, index]
        at_top_speed = 9.81 * np.tan(np.radians(airframe.max_tilt_deg))
        drag = at_top_speed * velocity * np.linalg.norm(velocity, axis=1, keepdims=True) / airframe.max_speed_mps**2
        thrust = np.gradient(velocity, TIMES_S, axis=0, edge_order=2) + (0, 0, 9.81) + drag
        np.testing.assert_allclose(
            poses[:, index, :3, 2], thrust / np.linalg.norm(thrust, axis=1, keepdims=True), atol=1e-3
        )


def test_drones_lean_into_the_wind():
    _, motion, poses, _ = flown(weathers={"name": "clear_day", "wind_mps": 6}, **{"birds.count": 0})
    calm = replace(motion, wind_mps=0 * motion.wind_mps).at(TIMES_S).world_from_object
    assert (((poses - calm)[:, :, :3, 2].mean(axis=0) * motion.wind_mps).sum(axis=1) < -0.01).all()


def test_drones_hold_their_heading_or_face_their_path():
    *_, held, _ = flown(**{"birds.count": 0})
    assert (np.einsum("tai,ai->ta", held[:, :, :2, 0], held[0, :, :2, 0]) > 0.6).all()
    assert np.ptp(np.unwrap(np.arctan2(held[:, :, 1, 0], held[:, :, 0, 0]), axis=0), axis=0).max() < np.radians(45)
    *_, facing, velocities = flown(**{"drones.heading": "path"})
    along = (facing[:, :, :2, 0] * velocities[..., :2]).sum(axis=-1) / np.linalg.norm(velocities[..., :2], axis=-1)
    assert np.quantile(along, 0.01) > 0.7


@pytest.mark.parametrize("seed", range(6))
def test_drones_keep_clear_of_scenery_and_each_other_and_stay_in_view(seed):
    tops = np.kron(np.random.default_rng(seed).choice([0.0, 0, 0, 0, 9, 16], (20, 20)), np.ones((10, 10)))
    tops[85:115, 85:115] = 0
    airframes, motion, poses, _ = flown(Site(0, (0, 0, 0), HeightMap((-100, -100), 1, tops)), seed=seed)
    positions, radii = poses[..., :3, 3], np.array([np.linalg.norm(airframe.size_m) / 2 for airframe in airframes])
    x, y = np.moveaxis((positions[..., :2] + 100).astype(int).clip(0, 199), -1, 0)
    assert (positions[..., 2] - radii - tops[x, y]).min() > 0.9
    for a, b in combinations(range(len(radii)), 2):
        assert np.linalg.norm(positions[:, a] - positions[:, b], axis=1).min() > radii[a] + radii[b] + 0.45
    forward, left, up = np.moveaxis((positions[:, :7] - motion.rig_pose[:3, 3]) @ motion.rig_pose[:3, :3], -1, 0)
    assert (((np.abs(left) < forward) & (np.abs(up) < forward * 9 / 16)).mean(axis=0) > 0.8).all()


def test_flights_that_fit_nowhere_are_refused():
    with pytest.raises(NoRoomError, match="range_m"):
        flown(**{"drones.airframes": "matrice_600", "drones.path.range_m": 2})
