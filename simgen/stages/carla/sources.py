"""How CARLA's sensors are set to look along our grids, and how their bytes are read."""

import numpy as np

from sensors.arrays import Array
from sensors.calibration import Fan, Pinhole
from simgen.controllers.coordinates import CoordinateController
from simgen.stages.carla.tags import NO_TAG, SKY_TAG
from simgen.stages.carla.taps import Source

_DEEPEST_M, _DEEPEST_CODE = 1000.0, 2**24 - 1
_BEYOND_M = 2000.0  # stands for scenery that is farther than a depth picture can say
_RETURN = np.dtype([("point_m", "<f4", 3), ("cos_incidence", "<f4"), ("actor", "<u4"), ("tag", "<u4")])

# With toe and shoulder at a half, Unreal's film curve is x^n / (x^n + k) for n = 4 slope / ln 10, and it keeps
# mid-grey. This slope also cancels the contrast of 1.2 that CARLA adds on Linux, which leaves n = 1.
_GAMMA, _MID_GREY = 2.2, 0.18
_FILM = {"slope": float(np.log(10)) / 4 / 1.2, "toe": 0.5, "shoulder": 0.5, "black_clip": 0, "white_clip": 0}
_PLAIN = {
    "enable_postprocess_effects": True,  # off, it takes the lighting with it
    "exposure_mode": "manual", "shutter_speed": 200, "iso": 100, "fstop": 8, "gamma": _GAMMA, "blur_amount": 0,
    "motion_blur_intensity": 0, "bloom_intensity": 0, "lens_flare_intensity": 0, "chromatic_aberration_intensity": 0,
}  # fmt: skip
_TONES = (np.arange(256).clip(0.25, 254.75) / 255) ** _GAMMA
LIGHT_OF_LEVEL = ((1 - _MID_GREY) * _TONES / (1 - _TONES)).astype(np.float32)


def _camera(kind: str, grid: Pinhole, **more: object) -> Source:
    size = {"image_size_x": grid.width, "image_size_y": grid.height, "lens_circle_multiplier": 0}
    return Source(f"sensor.camera.{kind}", size | {"fov": float(np.degrees(2 * grid.half_angles_rad[0]))} | more)


def colour_camera(grid: Pinhole, stops: float) -> Source:
    return _camera("rgb", grid, **_PLAIN, **_FILM, exposure_compensation=stops)


def shape_cameras(grid: Pinhole) -> list[Source]:
    return [_camera("depth", grid), _camera("semantic_segmentation", grid)]


def read_colour(sent: Array) -> Array:
    """Linear red, green and blue: (pixels, 3)."""
    return LIGHT_OF_LEVEL[sent.reshape(-1, 4)[:, 2::-1]]


def read_shape(depth: Array, segmentation: Array, ray_z: Array) -> tuple[Array, Array]:
    """Range along each ray, and tags. CARLA's depth is along the optical axis, with blue as its highest byte."""
    code, tag = depth.view(">u4") >> 8, segmentation[2::4]
    beyond = code >= _DEEPEST_CODE - 255
    sky = (tag == SKY_TAG) | beyond & (tag == NO_TAG)
    range_m = code.astype(np.float32) * (_DEEPEST_M / _DEEPEST_CODE) / ray_z
    range_m[beyond], range_m[sky] = _BEYOND_M, np.inf
    return range_m, np.where(sky, np.uint8(SKY_TAG), tag)


def scanner(grid: Fan, range_m: float, step_s: float) -> Source:
    """A semantic LiDAR that sweeps once a tick, through the centres of the grid's cells.

    Its first ray lies on the sector's edge, and rounding throws that ray from one side to the other. With one ray
    and one step more than the grid has, that ray is a spare and the others are ours.
    """
    top_deg = float(np.degrees(grid.elevation_step_rad)) * (grid.height - 1) / 2
    attributes = {
        "channels": grid.height,
        "upper_fov": top_deg,
        "lower_fov": -top_deg,
        "horizontal_fov": float(np.degrees(grid.azimuth_step_rad)) * (grid.width + 1),
        "rotation_frequency": 1 / step_s,
        "points_per_second": round((grid.width + 1) * grid.height / step_s),
        "range": range_m,
    }
    return Source("sensor.lidar.ray_cast_semantic", attributes)


def read_points(sent: Array) -> Array:
    """Forward-left-up."""
    return CoordinateController.mirror_carla(sent.view(_RETURN)["point_m"])


def read_scan(sent: Array, grid: Fan, axes: Array) -> tuple[Array, Array, Array]:
    """Range, tag and cosine of incidence for each cell. CARLA leaves out the rays that hit nothing."""
    returns, points_m = sent.view(_RETURN), read_points(sent) @ axes.astype(np.float32)
    column, row = np.floor(grid.project(points_m)).astype(int).T
    ours = (column >= 0) & (column < grid.width) & (row >= 0) & (row < grid.height)
    cell, cells = (row * grid.width + column)[ours], grid.width * grid.height
    range_m, tag = np.full(cells, np.inf, np.float32), np.full(cells, SKY_TAG, np.uint8)
    cos_incidence = np.zeros(cells, np.float32)
    range_m[cell], tag[cell] = np.linalg.norm(points_m, axis=1)[ours], returns["tag"][ours]
    cos_incidence[cell] = np.abs(returns["cos_incidence"][ours])
    return range_m, tag, cos_incidence
