"""One frame's sensors and labels, laid on the pixel grid of one camera."""

from dataclasses import astuple
from functools import lru_cache
from typing import Any, NamedTuple

import cv2
import numpy as np

from baselines.pose.inputs import beam_channels, picture_of
from sensors import frames
from sensors.arrays import Array
from sensors.calibration import Pinhole, cell_rays
from simgen.store.dataset import Frame

NEAREST_M = 0.2


class Window(NamedTuple):
    left: int
    top: int
    width: int
    height: int

    def holds(self, columns: Array, rows: Array) -> Array:
        inside = (columns >= self.left) & (columns < self.left + self.width)
        return inside & (rows >= self.top) & (rows < self.top + self.height)

    def cut(self, picture: Array) -> Array:
        """Black past the picture's right and bottom edges."""
        part = picture[self.top : self.top + self.height, self.left : self.left + self.width]
        padded = np.zeros((self.height, self.width, picture.shape[2]), picture.dtype)
        padded[: part.shape[0], : part.shape[1]] = part
        return padded


class Returns(NamedTuple):
    """A LiDAR's or a radar's points in a view. Each is an array (N,)."""

    columns: Array
    rows: Array
    depth_m: Array


@lru_cache(maxsize=8)
def _source_pixels(grid: tuple[Any, ...], source: tuple[Any, ...], source_from_grid: tuple[float, ...]) -> Array:
    target = Pinhole(*grid)
    pixels = Pinhole(*source).project(cell_rays(target) @ np.reshape(source_from_grid, (3, 3)).T) - 0.5
    return pixels.reshape(target.height, target.width, 2).astype(np.float32)


class View:
    """What one camera sees, turned and scaled to the lens of the `reference` camera.

    So all views of a frame differ by parallax alone, whatever the rig, and one window fits them all.
    """

    def __init__(self, frame: Frame, camera: str, reference: str) -> None:
        self.frame, self.camera = frame, camera
        self.grid: Pinhole = frame[reference].grid
        own, axes = frame[camera].world_from_sensor, frame[reference].world_from_sensor[:3, :3]
        self.view_from_world = frames.invert(frames.pose(axes, own[:3, 3]))
        self._camera_from_view = own[:3, :3].T @ axes
        self.as_taken = frame[camera].grid == self.grid and np.allclose(self._camera_from_view, np.eye(3))
        self._picture: Array | None = None
        self._returns: dict[str, Returns] = {}

    @property
    def picture(self) -> Array:
        """(height, width, channels) uint8."""
        if self._picture is None:
            self._picture = picture_of(reading := self.frame[self.camera])
            if not self.as_taken:
                turn = tuple(self._camera_from_view.round(9).ravel().tolist())
                pixels = _source_pixels(astuple(self.grid), astuple(reading.grid), turn)
                self._picture = np.atleast_3d(cv2.remap(self._picture, pixels, None, cv2.INTER_LINEAR))
        return self._picture

    def returns(self, sensor: str) -> Returns:
        """In the reading's order. Points behind the camera lie far outside the picture."""
        if sensor not in self._returns:
            reading = self.frame[sensor]
            view_from_sensor = (self.view_from_world @ reading.world_from_sensor).astype(np.float32)
            points_m = view_from_sensor[:3, :3] @ reading.points_m.T + view_from_sensor[:3, 3:]
            columns, rows = self.grid.project(points_m.T).T.astype(np.float32, order="C")
            self._returns[sensor] = Returns(np.where(points_m[2] > NEAREST_M, columns, -1e6), rows, points_m[2])
        return self._returns[sensor]

    def plane(self, sensor: str, window: Window) -> Array:
        """The picture, or a beam sensor's returns drawn as one: (height, width, channels) uint8."""
        if sensor == self.camera:
            return window.cut(self.picture)
        columns, rows, depth_m = self.returns(sensor)
        reading, inside = self.frame[sensor], np.flatnonzero(window.holds(columns, rows))
        pixels = (rows[inside].astype(int) - window.top) * window.width + columns[inside].astype(int) - window.left
        values = beam_channels(reading, inside, self.grid.focal_px / depth_m[inside])
        plane = np.zeros((len(values), window.height * window.width), np.uint8)
        for channel, value in zip(plane, values, strict=True):
            np.maximum.at(channel, pixels, value)
        # Each return is spread over the gap to the next ray.
        spread_px = min(int(np.ceil(self.grid.focal_px / reading.grid.cells_per_rad)) | 1, 15)
        drawn = cv2.transpose(plane).reshape(window.height, window.width, -1)
        return np.atleast_3d(cv2.dilate(drawn, np.ones((spread_px, spread_px), np.uint8)))

    def box(self, xyxy: Array) -> Array:
        """A box of the camera's own picture, in this view."""
        if self.as_taken:
            return xyxy
        rays = np.stack(self.frame[self.camera].grid.ray(xyxy[[0, 2, 0, 2]], xyxy[[1, 1, 3, 3]]), axis=-1)
        corners = self.grid.project(rays @ self._camera_from_view)
        return np.concatenate([corners.min(0), corners.max(0)])
