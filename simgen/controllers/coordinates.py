"""The coordinate controller: every frame of a clip, and CARLA's left-handed ones."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from sensors import frames
from sensors.arrays import Array, Triple
from sensors.ego import Ego
from sensors.settings import SensorSettings


class CarlaPose(NamedTuple):
    location_m: Triple
    pitch_yaw_roll_deg: Triple


class CoordinateController:
    """Converts among `world`, `rig` and each sensor's frame, by name."""

    def __init__(self, sensors: Mapping[str, SensorSettings], world_from_rig: Callable[[float], Array]) -> None:
        self._world_from_rig = world_from_rig
        self._rig_from_sensor = {name: sensor.rig_from_sensor for name, sensor in sensors.items()}

    def world_from_sensors(self, time_s: float) -> dict[str, Array]:
        world_from_rig = self._world_from_rig(time_s)
        return {name: world_from_rig @ rig_from_sensor for name, rig_from_sensor in self._rig_from_sensor.items()}

    def ego(self, name: str, time_s: float) -> Ego:
        return Ego(lambda offset_s: self._world_from_rig(time_s + offset_s) @ self._rig_from_sensor[name])

    def between(self, destination: str, source: str, time_s: float) -> Array:
        """The transform `destination_from_source`."""
        world_from = {"world": np.eye(4), "rig": self._world_from_rig(time_s)} | self.world_from_sensors(time_s)
        return frames.invert(world_from[destination]) @ world_from[source]

    @staticmethod
    def mirror_carla(vectors: Array) -> Array:
        """From CARLA's world to ours, or from its sensor frames to forward-left-up; and back."""
        return vectors * np.array([1, -1, 1], vectors.dtype)

    @classmethod
    def from_carla(cls, carla: CarlaPose, axes: Array = frames.FORWARD_LEFT_UP) -> Array:
        """`world_from_body`, for a body whose frame has these axes."""
        pitch, yaw, roll = carla.pitch_yaw_roll_deg
        return frames.pose(frames.rotation(-yaw, pitch, roll) @ axes, cls.mirror_carla(np.array(carla.location_m)))

    @classmethod
    def to_carla(cls, world_from_body: Array, axes: Array = frames.FORWARD_LEFT_UP) -> CarlaPose:
        turn = world_from_body[:3, :3] @ axes.T
        level = np.hypot(turn[0, 0], turn[1, 0])
        if level > 1e-9:
            yaw, roll = np.arctan2(turn[1, 0], turn[0, 0]), np.arctan2(turn[2, 1], turn[2, 2])
        else:  # straight up or down, where yaw and roll are one
            yaw, roll = np.arctan2(-turn[0, 1], turn[1, 1]), 0.0
        angles = np.degrees([np.arctan2(turn[2, 0], level), -yaw, roll])
        return CarlaPose(tuple(cls.mirror_carla(world_from_body[:3, 3]).tolist()), tuple(angles.tolist()))
