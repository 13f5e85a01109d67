"""Grids of rays: which way each cell of a sensor looks, and where a point falls among the cells.

Cell (0, 0) covers [0, 1) x [0, 1) and is at the top left. `ray` serves NumPy and Dr.Jit alike.
"""

from dataclasses import dataclass
from types import ModuleType
from typing import Any, TypeAlias

import numpy as np

from sensors.arrays import Array


@dataclass
class Pinhole:
    """A centred camera, right-down-forward, with OpenCV's first two radial distortion terms."""

    width: int
    height: int
    focal_px: float
    k1: float = 0.0
    k2: float = 0.0
    distorts: bool = False

    @property
    def intrinsics(self) -> Array:
        return np.array([[self.focal_px, 0, self.width / 2], [0, self.focal_px, self.height / 2], [0, 0, 1]])

    @property
    def half_angles_rad(self) -> tuple[float, float]:
        return np.arctan(self.width / 2 / self.focal_px), np.arctan(self.height / 2 / self.focal_px)

    @property
    def cells_per_rad(self) -> float:
        return self.focal_px

    def ray(self, column: Any, row: Any, xp: ModuleType = np) -> tuple[Any, Any, Any]:
        x, y = (column - 0.5 * self.width) / self.focal_px, (row - 0.5 * self.height) / self.focal_px
        if self.distorts:
            seen, scale = x * x + y * y, 1.0
            for _ in range(6):  # Newton's method
                r2 = seen * scale * scale
                slope = 1 + r2 * (3 * self.k1 + 5 * self.k2 * r2)
                scale = scale - (scale * self._stretch(r2) - 1) / slope
            x, y = x * scale, y * scale
        z = 1 / xp.sqrt(x * x + y * y + 1)
        return x * z, y * z, z

    def project(self, points_m: Array) -> Array:
        """Columns and rows (..., 2). Points behind the camera land far outside the picture."""
        xy = points_m[..., :2] / np.maximum(points_m[..., 2:], 1e-4)
        if self.distorts:
            # Past the picture's corner the polynomial may fold back, so it is held there.
            corner = self.ray(0.0, 0.0)[2] ** -2 - 1
            xy = xy * self._stretch(np.minimum((xy * xy).sum(-1, keepdims=True), corner))
        return xy * self.focal_px + (self.width / 2, self.height / 2)

    def faces(self, points_m: Array) -> Array:
        return points_m[..., 2] > 0

    def _stretch(self, r2: Any) -> Any:
        return 1 + r2 * (self.k1 + self.k2 * r2)


@dataclass
class Fan:
    """Beams at even steps of azimuth and elevation about +x."""

    width: int
    height: int
    azimuth_step_rad: float
    elevation_step_rad: float
    handed: float  # +1 in a forward-left-up frame, -1 in a forward-right-down one

    @property
    def half_angles_rad(self) -> tuple[float, float]:
        return self.width * self.azimuth_step_rad / 2, self.height * self.elevation_step_rad / 2

    @property
    def cells_per_rad(self) -> float:
        return 1 / self.azimuth_step_rad

    def ray(self, column: Any, row: Any, xp: ModuleType = np) -> tuple[Any, Any, Any]:
        azimuth = (0.5 * self.width - column) * self.azimuth_step_rad * self.handed
        elevation = (0.5 * self.height - row) * self.elevation_step_rad * self.handed
        level = xp.cos(elevation)
        return level * xp.cos(azimuth), level * xp.sin(azimuth), xp.sin(elevation)

    def project(self, points_m: Array) -> Array:
        x, y, z = points_m[..., 0], points_m[..., 1], points_m[..., 2]
        column = self.width / 2 - self.handed * np.arctan2(y, x) / self.azimuth_step_rad
        row = self.height / 2 - self.handed * np.arctan2(z, np.hypot(x, y)) / self.elevation_step_rad
        return np.stack([column, row], axis=-1)

    def faces(self, points_m: Array) -> Array:
        return points_m[..., 0] > 0


Grid: TypeAlias = Pinhole | Fan


def cell_rays(grid: Grid) -> Array:
    """The unit ray through the centre of every cell, row by row: (height * width, 3)."""
    rows, columns = np.mgrid[: grid.height, : grid.width] + 0.5
    return np.stack(grid.ray(columns.ravel(), rows.ravel()), axis=-1)


def in_view(grid: Grid, points_m: Array) -> Array:
    cells = grid.project(points_m)
    return grid.faces(points_m) & ((cells >= 0) & (cells < (grid.width, grid.height))).all(-1)


def extent_px(grid: Grid, points_m: Array) -> tuple[Array, Array]:
    """The least and the most column and row of hulls (..., points, 3), which may reach behind a camera."""
    cells = np.ascontiguousarray(grid.project(points_m).swapaxes(-1, -2))
    low, high = cells.min(axis=-1), cells.max(axis=-1)
    facing = grid.faces(points_m)
    if isinstance(grid, Pinhole) and (past := facing.any(axis=-1) & ~facing.all(axis=-1)).any():
        low[past] = np.where(points_m[past, :, :2].min(axis=-2) < 0, -1e6, low[past])
        high[past] = np.where(points_m[past, :, :2].max(axis=-2) > 0, 1e6, high[past])
    return low, high
