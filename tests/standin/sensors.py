"""What the stand-in's sensors send. Attributes, ray patterns and the film curve are as CARLA and Unreal have them."""

import struct
from functools import lru_cache

import numpy as np

from tests.standin import town

_ALL = {"role_name": "front", "sensor_tick": 0.0}
_CAMERA = _ALL | {"image_size_x": 800, "image_size_y": 600, "fov": 90.0, "lens_circle_multiplier": 0.0}
_COLOUR = _CAMERA | {
    "enable_postprocess_effects": True, "gamma": 2.2, "exposure_mode": "histogram", "exposure_compensation": 0.0,
    "shutter_speed": 200.0, "iso": 100.0, "fstop": 1.4, "motion_blur_intensity": 0.45, "bloom_intensity": 0.675,
    "lens_flare_intensity": 0.1, "blur_amount": 1.0, "focal_distance": 1000.0, "chromatic_aberration_intensity": 0.0,
    "slope": 0.88, "toe": 0.55, "shoulder": 0.26, "black_clip": 0.0, "white_clip": 0.04,
}  # fmt: skip
_LIDAR = _ALL | {
    "channels": 32, "range": 10.0, "points_per_second": 56000, "rotation_frequency": 10.0, "upper_fov": 10.0,
    "lower_fov": -30.0, "horizontal_fov": 360.0,
}  # fmt: skip
# The type's number on the wire, and the attributes' defaults.
BLUEPRINTS = {
    "sensor.camera.rgb": (13, _COLOUR),
    "sensor.camera.depth": (1, _CAMERA),
    "sensor.camera.semantic_segmentation": (14, _CAMERA),
    "sensor.lidar.ray_cast_semantic": (10, _LIDAR),
}
SKY_COLOUR = np.array([0.5, 0.8, 1.5])
_SUN_YAW_DEG = 70  # at an azimuth of 0; CARLA does not say where that is


class Sensor:
    def __init__(self, description, pose):
        self.description, self.pose, self.kind = description, pose, description[1]
        self.type, defaults = BLUEPRINTS[self.kind]
        self.set = {name: type(defaults[name])(value) for name, _, value in description[2]}
        self.sweep_deg = np.float32(0)
        self.last = None, b""

    def measure(self, step_s, weather, lamps_on, faults):
        """The payload. It is made anew only when something has changed."""
        pose = tuple(map(tuple, self.pose))
        if "lidar" in self.kind:
            # The sweep goes on from where it stopped, in single precision, so it may begin at either edge.
            sector = np.float32(self.set["horizontal_fov"])
            start, turn = self.sweep_deg, np.float32(self.set["rotation_frequency"]) * sector * np.float32(step_s)
            self.sweep_deg = (start + turn) % sector
            count = round(self.set["points_per_second"] * step_s / self.set["channels"])
            make, state = self._scan, (pose, start + faults.get("sweep_deg", 0), turn, count)
        else:
            make, state = self._picture, (pose, tuple(weather), lamps_on, "radial_depth" in faults)
        if state != self.last[0]:
            self.last = state, make(*state)
        return self.last[1]

    def _scan(self, pose, start_deg, turn_deg, count):
        sector, channels = self.set["horizontal_fov"], self.set["channels"]
        yaw = np.radians((float(start_deg) + float(turn_deg) / count * np.arange(count)) % sector - sector / 2)
        pitch = np.radians(np.linspace(self.set["upper_fov"], self.set["lower_fov"], channels))[:, None]
        rays = np.stack([np.cos(pitch) * np.cos(yaw), np.cos(pitch) * np.sin(yaw), np.sin(pitch) + 0 * yaw])
        rays = rays.reshape(3, -1)
        outward = town.axes(pose[1]) @ rays
        metres, tags, normals, _ = town.cast(np.reshape(pose[0], (3, 1)), outward)
        hit = metres < self.set["range"]
        points = np.zeros(hit.sum(), "3<f4, <f4, <u4, <u4")
        points["f0"], points["f3"] = (rays[:, hit] * metres[hit]).T, tags[hit]
        points["f1"] = -(outward * normals).sum(axis=0)[hit]
        counts = hit.reshape(channels, count).sum(axis=1).astype("<u4")
        return struct.pack("<fI", 0, channels) + counts.tobytes() + points.tobytes()

    def _picture(self, pose, weather, lamps_on, radial):
        width, height, fov = self.set["image_size_x"], self.set["image_size_y"], self.set["fov"]
        rays, (planar_m, tags, normals, albedo) = _look(pose, width, height, fov)
        if self.kind.endswith("depth"):
            metres = planar_m * np.linalg.norm(rays, axis=0) if radial else planar_m
            code = np.round(np.minimum(metres / 1000, 1) * (2**24 - 1)).astype(int)
            red_green_blue = [code & 255, code >> 8 & 255, code >> 16]
        elif self.kind.endswith("segmentation"):
            red_green_blue = [tags, 0 * tags, 0 * tags]
        else:
            points = np.reshape(pose[0], (3, 1)) + rays * np.minimum(planar_m, 1000)
            red_green_blue = self._develop(_shade(rays, points, tags, normals, albedo, weather, lamps_on))
        pixels = np.column_stack([*red_green_blue[::-1], 0 * tags]).astype(np.uint8)
        return struct.pack("<IIf", width, height, fov) + pixels.tobytes()

    def _develop(self, light):
        """Exposure, the contrast that CARLA adds on Linux, Unreal's film curve, and gamma."""
        s = self.set
        exposure = s["iso"] / 100 / s["shutter_speed"] / s["fstop"] ** 2
        exposure = exposure if s["exposure_mode"] == "manual" else 0.18 / light.mean()
        log = np.log10(0.18) + 1.2 * np.log10(light * exposure * 2 ** s["exposure_compensation"] / 0.18 + 1e-12)
        slope, low, high = s["slope"], 1 + s["black_clip"] - s["toe"], 1 + s["white_clip"] - s["shoulder"]
        toe_end = np.log10(0.18) - np.arctanh((0.18 + s["black_clip"]) / low - 1) * low / slope
        straight = 1 - s["toe"] + slope * (log - toe_end)
        toe = 1 - s["toe"] + low * np.tanh((straight - 1 + s["toe"]) / low)
        shoulder = s["shoulder"] + high * np.tanh((straight - s["shoulder"]) / high)
        film = np.where(straight < 1 - s["toe"], toe, np.where(straight > s["shoulder"], shoulder, straight))
        return np.round(255 * film.clip(0, 1) ** (1 / s["gamma"]))


@lru_cache(3)
def _look(pose, width, height, fov_deg):
    """Rays reach one metre along the optical axis, so their steps are planar depth."""
    rows, columns = np.mgrid[:height, :width].reshape(2, -1) + 0.5
    focal = width / 2 / np.tan(np.radians(fov_deg / 2))
    rays = town.axes(pose[1]) @ np.stack([1 + 0 * rows, (columns - width / 2) / focal, (height / 2 - rows) / focal])
    return rays, town.cast(np.reshape(pose[0], (3, 1)), rays)


def _shade(rays, points, tags, normals, albedo, weather, lamps_on):
    """In units of no meaning, as CARLA's are; night is a thousandth of day."""
    cloudiness, azimuth, altitude, fog = weather[0], weather[4], weather[5], weather[6]
    to_sun = town.axes((altitude, azimuth + _SUN_YAW_DEG, 0))[:, :1]
    sky = SKY_COLOUR[:, None] * (900 if altitude > 0 else 0.9)
    light = sky * (0.5 + 0.5 * normals[2]) + 2.0 * lamps_on
    if altitude > 0:
        shadowed = np.isfinite(town.cast(points + 0.01 * normals, to_sun + 0 * points)[0])
        light = light + 5000 * (1 - cloudiness / 100) * (to_sun * normals).sum(axis=0).clip(0) * ~shadowed
    aureole = 30 * (altitude > 0) * np.exp(150 * ((to_sun * rays).sum(axis=0) / np.linalg.norm(rays, axis=0) - 1))
    return np.where(tags == town.SKY, sky * (1 + aureole), albedo * light + fog / 100 * sky)
