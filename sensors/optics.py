"""Lenses, and how actors are laid over a plate."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from sensors.arrays import Array
from sensors.calibration import Grid
from sensors.medium import LUMINANCE
from sensors.settings import CameraSettings
from sensors.view import Actors, Trace, Window

HALO_PX = 3.0
_VEIL_SHRINK = 8
_LONGEST_SMEAR_PX = 64


def blur(image: Array, sigma_px: float, border: int = cv2.BORDER_REFLECT) -> Array:
    return cv2.GaussianBlur(image, (0, 0), sigma_px, borderType=border) if sigma_px else image


def through_lens(plane: Array, lens: CameraSettings) -> Array:
    """A Gaussian core; a share `glare` of the light goes to a halo round it and to a wide veil."""
    sharp = blur(plane, lens.blur_px)
    if not lens.glare:
        return sharp
    height, width = plane.shape
    small = cv2.resize(plane, (width // _VEIL_SHRINK, height // _VEIL_SHRINK), interpolation=cv2.INTER_AREA)
    veil = cv2.resize(0.6 * blur(small, 1.5) + 0.4 * blur(small, 7), (width, height))
    scattered = cv2.addWeighted(blur(plane, HALO_PX), 0.5, veil, 0.5, 0)
    return cv2.addWeighted(sharp, 1 - lens.glare, scattered, lens.glare, 0)


def smear(image: Array, travel_px: Array) -> Array:
    """Motion blur: spread a picture evenly along the line that it travels during the exposure."""
    length = float(np.hypot(*travel_px))
    if length < 0.3:
        return image
    reach = int(length / 2) + 2
    points = reach + np.linspace(-0.5, 0.5, 4 * reach)[:, None] * travel_px
    tents = np.maximum(1 - np.abs(points[:, :, None] - np.arange(2 * reach + 1)), 0)
    line = tents[:, 1].T @ tents[:, 0] / len(points)
    return cv2.filter2D(image, -1, line, borderType=cv2.BORDER_CONSTANT)


def luminance(planes: Array | tuple[Array, ...] | list[Array]) -> Array:
    if len(planes) == 1:
        return planes[0]
    return LUMINANCE[0] * planes[0] + LUMINANCE[1] * planes[1] + LUMINANCE[2] * planes[2]


def travel_px(grid: Grid, actors: Actors, duration_s: float) -> Array:
    """How far each actor moves across the picture in the time before the tick: (actors, 2)."""
    before = actors.position_m - actors.velocity_mps * duration_s
    return grid.project(actors.position_m) - grid.project(before)


class _Sprite(NamedTuple):
    where: tuple[slice, slice]
    layers: Array  # (height, width, 1 + channels): coverage, then radiance weighted by it


def _sprite(window: Window, layers: Array, lens: CameraSettings, travel: Array) -> _Sprite:
    travel = np.clip(travel, -_LONGEST_SMEAR_PX, _LONGEST_SMEAR_PX)
    margin = int(3 * max(lens.blur_px, HALO_PX if lens.glare else 0) + np.abs(travel).max() / 2) + 1
    patch = np.zeros((window.height + 2 * margin, window.width + 2 * margin, len(layers)), np.float32)
    patch[margin:-margin, margin:-margin] = window.of(layers).transpose(1, 2, 0)
    patch = blur(smear(patch, travel), lens.blur_px, cv2.BORDER_CONSTANT)
    if lens.glare:
        patch = cv2.addWeighted(patch, 1 - lens.glare, blur(patch, HALO_PX, cv2.BORDER_CONSTANT), lens.glare, 0)
    top, left = window.top - margin, window.left - margin
    rows = slice(max(top, 0), min(top + patch.shape[0], lens.height))
    columns = slice(max(left, 0), min(left + patch.shape[1], lens.width))
    return _Sprite(
        (rows, columns), patch[rows.start - top : rows.stop - top, columns.start - left : columns.stop - left]
    )


def draw_actors(
    planes: tuple[Array, ...],
    trace: Trace,
    lens: CameraSettings,
    travel: Array,
    noise: Callable[[float], float],
) -> dict[int, float]:
    """Blur the actors and lay them over the planes, in place.

    Gives each actor's contrast to noise: the largest change that it makes to a pixel's luminance, over
    `noise` at the luminance behind it.
    """
    layers = np.vstack([trace.visible, trace.value])
    changes, contrasts = [], {}
    for window in trace.windows():
        if not window.of(trace.visible).any():
            continue
        where, patch = _sprite(window, layers, lens, travel[window.actor])
        behind = [plane[where] for plane in planes]
        change = [patch[..., 1 + c] - patch[..., 0] * back for c, back in enumerate(behind)]
        strength = np.abs(luminance(change))
        peak = np.unravel_index(strength.argmax(), strength.shape)
        contrasts[window.actor] = float(strength[peak] / noise(float(luminance([b[peak] for b in behind]))))
        changes.append((where, change))
    # Visible shares do not overlap, so every change is taken against the bare plate and they add up.
    for where, change in changes:
        for plane, delta in zip(planes, change, strict=True):
            plane[where] += delta
    return contrasts
