"""Each kind of reading as a colour picture on its sensor's own grid."""

from collections.abc import Callable
from typing import Any

import cv2
import numpy as np

from sensors.arrays import Array

BACKGROUND = (22, 24, 28)
_RADAR_FULL_SCALE_MPS = 6.0


def _grey(image: Array) -> Array:
    return cv2.cvtColor(image, cv2.COLOR_GRAY2RGB)


def _thermal(reading: Any) -> Array:
    image = reading.image
    return _grey(image if image.dtype == np.uint8 else cv2.normalize(image, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U))


def _events(reading: Any) -> Array:
    """Red for brighter and blue for darker, by each pixel's last event."""
    picture, events = np.full((reading.grid.height, reading.grid.width, 3), BACKGROUND, np.uint8), reading.events
    picture[events["y"], events["x"]] = np.where(events["polarity"][:, None] > 0, (255, 110, 90), (90, 170, 255))
    return picture


def _ranges(reading: Any) -> Array:
    """Red is near and blue far, on a log scale; brightness follows intensity."""
    range_m = reading.range_image_m
    nearness = 1 - np.log(np.maximum(range_m, 4) / 4) / np.log(max(reading.settings.range_m, 8) / 4)
    colours = cv2.applyColorMap((255 * nearness.clip(0.05, 1)).astype(np.uint8), cv2.COLORMAP_TURBO)[..., ::-1]
    picture = np.full_like(colours, BACKGROUND)
    picture[range_m > 0] = colours[range_m > 0] * np.minimum(0.55 + reading.intensity[:, None], 1)
    return picture


def _velocities(reading: Any) -> Array:
    """Red recedes, blue approaches and grey stands still."""
    picture = np.full((reading.grid.height, reading.grid.width, 3), BACKGROUND, np.uint8)
    order = np.argsort((reading.track_id > 0) * (2 - reading.micro_doppler), kind="stable")
    speed = (reading.radial_velocity_mps[order, None] / _RADAR_FULL_SCALE_MPS).clip(-1, 1)
    colours = 150 + np.abs(speed) ** 0.5 * (np.where(speed > 0, (255, 70, 50), (50, 140, 255)) - 150)
    column, row = reading.grid.project(reading.points_m[order]).astype(int).T
    picture[row.clip(0, reading.grid.height - 1), column.clip(0, reading.grid.width - 1)] = colours
    return picture


PICTURES: dict[str, Callable[[Any], Array]] = {
    "rgb": lambda reading: reading.image,
    "ir": _thermal,
    "dvs": _events,
    "lidar": _ranges,
    "radar": _velocities,
}
