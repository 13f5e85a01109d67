"""The raindrops and snowflakes that are near enough for a camera to see one by one.

Those farther off are part of the medium's visibility.
"""

from typing import NamedTuple

import numpy as np

from sensors.arrays import Array
from sensors.calibration import Grid, in_view
from sensors.medium import Lighting, Medium
from sensors.optics import luminance
from sensors.view import View

_MOST_PARTICLES = 6000
_REACH_M = 4.0  # ahead and to either side
_NEAREST_M = 0.25


def drops_per_m3(rain_mmph: float, larger_than_mm: float) -> float:
    """Marshall and Palmer (1948)."""
    slope = 4.1 * rain_mmph**-0.21
    return 8000 / slope * np.exp(-slope * larger_than_mm)


def fall_speed_mps(diameter_mm: Array) -> Array:
    """Of a raindrop; Atlas, Srivastava and Sekhon (1973)."""
    return 9.65 - 10.3 * np.exp(-0.6 * diameter_mm)


class Streaks(NamedTuple):
    start_px: Array
    travel_px: Array
    diameter_px: Array

    def crossed(self, grid: Grid) -> tuple[Array, Array, Array]:
        """For each pixel that a streak crosses: the streak, how far along it that is (0 to 1), and the pixel."""
        counts = np.clip(np.abs(self.travel_px).max(axis=1), 1, grid.height).astype(int)
        streak, first = np.repeat(np.arange(len(counts)), counts), np.cumsum(counts) - counts
        along = (np.arange(len(streak)) - first[streak] + 0.5).astype(np.float32) / counts.astype(np.float32)[streak]
        place = self.start_px.T.repeat(counts, axis=1) + along * self.travel_px.T.repeat(counts, axis=1)
        column, row = np.floor(place).astype(np.int32)
        inside = (column >= 0) & (column < grid.width) & (row >= 0) & (row < grid.height)
        return streak[inside], along[inside], (row * grid.width + column)[inside]


class Shower:
    """Particles that fall through a box before the camera, and come in again at its far side."""

    def __init__(self, medium: Medium, lighting: Lighting, grid: Grid, rng: np.random.Generator) -> None:
        self.grid = grid
        depth_m = _REACH_M / np.tan(max(grid.half_angles_rad)) ** 0.5
        self.box_m = np.array([*(2 * depth_m * np.tan(grid.half_angles_rad)), depth_m])
        volume_m3 = self.box_m.prod()
        drops = int(drops_per_m3(medium.rain_mmph, 1.5) * volume_m3) if medium.rain_mmph else 0
        drops, flakes = min(drops, _MOST_PARTICLES), min(int(12 * medium.snow_mmph * volume_m3), _MOST_PARTICLES)
        drop_mm = 1.5 + rng.exponential(max(medium.rain_mmph, 0.1) ** 0.21 / 4.1, drops)
        self.diameter_m = np.r_[drop_mm, 2.5 + rng.exponential(2.0, flakes)] / 1000
        self.place_m, self.time_s = rng.random((drops + flakes, 3)) * self.box_m, 0.0
        self.drift_mps = np.zeros_like(self.place_m)
        # Wind is weaker near the ground, and flakes flutter.
        self.velocity_mps = 0.5 * np.array(medium.wind_mps) + rng.normal(0, 0.25, (drops + flakes, 3))
        self.velocity_mps[:, 2] = -np.r_[fall_speed_mps(drop_mm), rng.uniform(0.7, 1.4, flakes)]
        # A drop is a fish-eye lens on the sky, and a flake is white; both catch the street lamps.
        lux = np.array(lighting.sky_lux) + 0.25 * np.array(lighting.sun_lux) + np.array(lighting.ground_lux)
        day, lamps_nits = (1.0, 0.8) if flakes > drops else (0.95, 5.0)
        self.colour = day * lux / np.pi + lighting.lamps * lamps_nits * np.array([1.1, 1.0, 0.8])
        self.luminance = float(luminance(self.colour))

    def streaks(self, view: View, start_s: float, duration_s: float) -> Streaks:
        # The box goes with the sensor, so the particles in it are moved on from one call to the next.
        self.place_m += self.drift_mps * (start_s - self.time_s)
        self.time_s, self.drift_mps = start_s, self.velocity_mps @ view.ego.pose[:3, :3]
        points = self.place_m % self.box_m - self.box_m * (0.5, 0.5, 0)
        velocity = self.drift_mps = self.drift_mps + view.ego.flow_mps(points)
        middles = points + velocity * duration_s / 2
        keep = np.flatnonzero(
            in_view(self.grid, middles) & (np.minimum(points, 2 * middles - points)[:, 2] > _NEAREST_M)
        )
        column, row = self.grid.project(middles[keep]).astype(int).T
        keep = keep[np.linalg.norm(middles[keep], axis=1) < view.plate.range_m[row, column]]
        start = self.grid.project(points[keep])
        end = self.grid.project(points[keep] + velocity[keep] * duration_s)
        return Streaks(start, end - start, self.diameter_m[keep] * self.grid.cells_per_rad / middles[keep, 2])
