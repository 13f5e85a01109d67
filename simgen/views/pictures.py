"""Each kind of reading as a colour picture on its sensor's own grid."""

import math
from collections.abc import Callable
from typing import Any

import cv2
import numpy as np

from sensors import frames
from sensors.arrays import Array
from simgen.views.drawing import BACKGROUND, blank

RANGE_COLOURS = cv2.applyColorMap(np.arange(256, dtype=np.uint8)[:, None], cv2.COLORMAP_TURBO)[:, 0, ::-1].copy()
_POLARITY_COLOURS = np.array([BACKGROUND, *[(255, 110, 90)] * 127, *[(90, 170, 255)] * 128], np.uint8)[:, None]
_RADAR_FULL_SCALE_MPS = 6.0


def _grey(image: Array) -> Array:
    return cv2.cvtColor(image, cv2.COLOR_GRAY2RGB)


def _thermal(reading: Any) -> Array:
    image = reading.image
    return _grey(image if image.dtype == np.uint8 else cv2.normalize(image, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U))


def _events(reading: Any) -> Array:
    """Red for brighter and blue for darker, by each pixel's last event."""
    last, events = np.zeros((reading.grid.height, reading.grid.width), np.int8), reading.events
    last.ravel()[events["y"].astype(int) * reading.grid.width + events["x"]] = events["polarity"]
    return cv2.applyColorMap(last.view(np.uint8), _POLARITY_COLOURS)


def nearness(reading: Any, range_m: Array) -> Array:
    """Ranges as indices into `RANGE_COLOURS`, on a log scale: red is near and blue far."""
    share = 1 - np.log(np.maximum(range_m, 4) / 4) / math.log(max(reading.settings.range_m, 8) / 4)
    return (255 * share.clip(0.05, 1)).astype(np.uint8)


def _ranges(reading: Any) -> Array:
    """Brightness follows intensity."""
    picture, range_m = blank(reading.grid.height, reading.grid.width), reading.range_image_m
    colours = RANGE_COLOURS[nearness(reading, range_m[range_m > 0])]
    picture[range_m > 0] = colours * np.minimum(0.55 + reading.intensity[:, None], 1)
    return picture


def ranges_over(camera: Any, reading: Any) -> Array:
    """A camera's picture, dimmed, under the points of a LiDAR."""
    grid, points_m = camera.grid, reading.points_m
    camera_from_lidar = frames.invert(camera.world_from_sensor) @ reading.world_from_sensor
    in_camera = frames.transform(camera_from_lidar.astype(np.float32), points_m)
    column, row = grid.project(in_camera).T
    shown = grid.faces(in_camera) & (column >= 0) & (column < grid.width) & (row >= 0) & (row < grid.height)
    levels = np.zeros((grid.height, grid.width), np.uint8)
    range_m = reading.range_image_m[reading.range_image_m > 0][shown]
    np.maximum.at(
        levels.ravel(), row[shown].astype(int) * grid.width + column[shown].astype(int), nearness(reading, range_m)
    )
    dot = int(np.clip(0.6 * grid.cells_per_rad / reading.grid.cells_per_rad, 1, 5))  # leaves the picture showing
    levels = cv2.dilate(levels, np.ones((dot, dot), np.uint8))
    dimmed = cv2.convertScaleAbs(picture_of(camera), alpha=0.55)
    return cv2.copyTo(cv2.applyColorMap(levels, RANGE_COLOURS[:, None]), levels, dimmed)


def velocity_colours(radial_velocity_mps: Array) -> Array:
    """Red recedes, blue approaches and grey stands still."""
    speed = (radial_velocity_mps[:, None] / _RADAR_FULL_SCALE_MPS).clip(-1, 1)
    return (150 + np.abs(speed) ** 0.5 * (np.where(speed > 0, (255, 70, 50), (50, 140, 255)) - 150)).astype(np.uint8)


def _velocities(reading: Any) -> Array:
    picture = blank(reading.grid.height, reading.grid.width)
    order = np.argsort((reading.track_id > 0) * (2 - reading.micro_doppler), kind="stable")
    column, row = reading.grid.project(reading.points_m[order]).astype(int).T
    colours = velocity_colours(reading.radial_velocity_mps[order])
    picture[row.clip(0, reading.grid.height - 1), column.clip(0, reading.grid.width - 1)] = colours
    return picture


# A kind that is not here gets no panel.
PICTURES: dict[str, Callable[[Any], Array]] = {
    "rgb": lambda reading: reading.image,
    "ir": _thermal,
    "dvs": _events,
    "lidar": _ranges,
    "radar": _velocities,
}


def picture_of(reading: Any) -> Array:
    return PICTURES[reading.settings.kind](reading)
