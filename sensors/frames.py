"""Rigid transforms as 4x4 matrices, named destination first."""

import numpy as np
from numpy.typing import ArrayLike

from sensors.arrays import Array

# Columns are a sensor's own axes, written in forward-left-up.
FORWARD_LEFT_UP = np.eye(3)
FORWARD_RIGHT_DOWN = np.diag([1.0, -1.0, -1.0])
RIGHT_DOWN_FORWARD = np.array([[0.0, 0.0, 1.0], [-1.0, 0.0, 0.0], [0.0, -1.0, 0.0]])

_CORNER_SIGNS = np.array([[x, y, z] for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)])


def rotation(yaw_deg: float = 0.0, pitch_deg: float = 0.0, roll_deg: float = 0.0) -> Array:
    """Turn a forward-left-up body: +yaw to the left, then +pitch nose up, then +roll right side down."""
    angles = np.radians([yaw_deg, pitch_deg, roll_deg])
    (cy, cp, cr), (sy, sp, sr) = np.cos(angles), np.sin(angles)
    yaw = np.array([[cy, -sy, 0], [sy, cy, 0], [0, 0, 1]])
    pitch = np.array([[cp, 0, -sp], [0, 1, 0], [sp, 0, cp]])
    roll = np.array([[1, 0, 0], [0, cr, -sr], [0, sr, cr]])
    return yaw @ pitch @ roll


def pose(axes: ArrayLike = FORWARD_LEFT_UP, position_m: ArrayLike = (0, 0, 0)) -> Array:
    """Transforms (..., 4, 4) from rotations (..., 3, 3) and positions (..., 3)."""
    matrix = np.zeros((*np.shape(axes)[:-2], 4, 4))
    matrix[..., :3, :3], matrix[..., :3, 3], matrix[..., 3, 3] = axes, position_m, 1
    return matrix


def invert(a_from_b: Array) -> Array:
    axes = np.swapaxes(a_from_b[..., :3, :3], -1, -2)
    return pose(axes, -(axes @ a_from_b[..., :3, 3:])[..., 0])


def transform(a_from_b: Array, points_m: Array) -> Array:
    """Move points (..., N, 3) from frame b to frame a."""
    return points_m @ np.swapaxes(a_from_b[..., :3, :3], -1, -2) + a_from_b[..., None, :3, 3]


def box_corners(size_m: ArrayLike) -> Array:
    """The corners (..., 8, 3) of boxes centred on the origin; x changes slowest and z fastest."""
    return _CORNER_SIGNS * np.asarray(size_m)[..., None, :] / 2


def unit(vectors: Array) -> Array:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
