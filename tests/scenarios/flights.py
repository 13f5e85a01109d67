"""Flights that are planned without a stage."""

import numpy as np

from scenarios.airframes import FLYERS
from scenarios.loading import load_scenario
from scenarios.motion import plan_motion
from scenarios.plans import plan_clips
from scenarios.sites import open_ground

STEP_S = 0.02


class Flown:
    """One clip's flights. Arrays are (times, drones, ...)."""

    def __init__(self, path, site=None, **overrides):
        basics = {"clips": 1, "towns": "Town01", "weathers": "rain_day", "birds.count": 0, "drones.count": 1}
        basics |= {"drones.airframes": "phantom_4", "drones.path": path}
        self.scenario = load_scenario("uav-mm3d", basics | {k.replace("__", "."): v for k, v in overrides.items()})
        self.plan = plan_clips(self.scenario)[0]
        self.motion = plan_motion(self.scenario, self.plan, site or open_ground())
        self.airframes = [FLYERS[actor.model] for actor in self.plan.actors]
        self.times_s = np.arange(0, self.scenario.duration_s, STEP_S)
        self.poses, self.velocity_mps = self.motion.at(self.times_s)
        self.world_m, self.speed_mps = self.poses[..., :3, 3], np.linalg.norm(self.velocity_mps, axis=-1)
        left, from_rig_m = self.motion.rig_pose[:3, 1], self.world_m - self.motion.rig_pose[:3, 3]
        self.level_m = from_rig_m @ np.column_stack([np.cross(left, (0, 0, 1)), left, (0, 0, 1)])

    def framed(self):
        """By the default camera."""
        rig = self.motion.rig_pose
        forward, left, up = np.moveaxis((self.world_m - rig[:3, 3]) @ rig[:3, :3], -1, 0)
        return (np.abs(left) < forward) & (np.abs(up) < forward * 9 / 16)

    def check_limits(self):
        for airframe, pose in zip(self.airframes, self.poses.swapaxes(0, 1), strict=True):
            velocity, acceleration = (np.diff(pose[:, :3, 3], n, axis=0) / STEP_S**n for n in (1, 2))
            speed = np.linalg.norm(velocity, axis=1)
            assert 0.9 * airframe.min_speed_mps <= speed.min() and speed.max() <= airframe.max_speed_mps
            assert np.abs(velocity[:, 2]).max() <= airframe.max_climb_mps
            assert np.linalg.norm(acceleration, axis=1).max() <= airframe.max_acceleration_mps2
            assert np.degrees(np.arccos(pose[:, 2, 2].min())) <= airframe.max_tilt_deg + 5 * bool(
                airframe.min_speed_mps
            )
            assert np.abs(np.diff(pose[:, :3, :3], axis=0)).max() < 0.1
            np.testing.assert_allclose(np.linalg.det(pose[:, :3, :3]), 1)
