"""Rectangles at any angle in a picture, as corners (..., 4, 2).

The corners run clockwise on the screen: front left, front right, rear right and rear left, as in DOTA.
"""

import cv2
import numpy as np

from sensors.arrays import Array

_SIGNS = np.array([[1, -1], [1, 1], [-1, 1], [-1, -1]]) / 2


def corners_of(boxes: Array) -> Array:
    """From (..., 5): the middle's x and y, the length, the width, and the front's angle, clockwise from +x."""
    front = np.stack([np.cos(boxes[..., 4]), np.sin(boxes[..., 4])], axis=-1)
    axes = np.stack([front, front[..., ::-1] * (-1, 1)], axis=-2)
    return boxes[..., None, :2] + (_SIGNS * boxes[..., None, 2:4]) @ axes


def boxes_of(corners: Array) -> Array:
    """The inverse of `corners_of`."""
    along, across = corners[..., 0, :] - corners[..., 3, :], corners[..., 1, :] - corners[..., 0, :]
    sides = np.linalg.norm([along, across], axis=-1)
    return np.concatenate([corners.mean(-2), np.stack([*sides, np.arctan2(along[..., 1], along[..., 0])], -1)], -1)


def round_pixels(patch: Array, front: Array | None = None) -> Array:
    """The least rectangle round a patch's pixels that are not 0: along the direction `front`, or else at any angle."""
    hull = cv2.convexHull(cv2.findNonZero(patch)).reshape(-1, 1, 2)
    points = (hull + 0.5 + _SIGNS).reshape(-1, 2)
    if front is None:
        _, (first, second), turn_deg = cv2.minAreaRect(points.astype(np.float32))
        angle = np.radians((turn_deg + 90 * (second > first) + 90) % 180 - 90)
    else:
        angle = np.arctan2(front[1], front[0])
    axes = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    turned = points @ axes.T
    low, high = turned.min(0), turned.max(0)
    return ((low + high) / 2 + _SIGNS * (high - low)) @ axes


def area(polygons: Array) -> Array:
    x, y = polygons[..., 0], polygons[..., 1]
    return np.abs((x * np.roll(y, -1, -1) - y * np.roll(x, -1, -1)).sum(-1)) / 2


def common_area(polygons: Array, rectangles: Array) -> Array:
    """Of pairs (N, corners, 2) and (N, 4, 2).

    In the rectangle's own axes it is the unit square. The polygon's outline, pressed into that square, encloses just
    what the two share. It bends only at its corners and where it crosses the lines of the square's sides.
    """
    axes = rectangles[:, [1, 3]] - rectangles[:, :1]
    starts = (polygons - rectangles[:, :1]) @ axes.swapaxes(1, 2) / np.maximum((axes**2).sum(2), 1e-12)[:, None]
    steps = np.roll(starts, -1, 1) - starts
    crossings = np.concatenate([-starts, 1 - starts], 2) / np.tile(np.where(steps == 0, 1, steps), 2)
    bends = np.sort(np.concatenate([np.zeros_like(starts[..., :1]), crossings.clip(0, 1)], 2), 2)
    outline = (starts[:, :, None] + bends[..., None] * steps[:, :, None]).clip(0, 1)
    return area(outline.reshape(len(polygons), 5 * polygons.shape[1], 2)) * area(rectangles)


def overlap(polygons: Array, rectangles: Array) -> Array:
    """Intersection over union. The leading axes broadcast, and pairs that lie apart cost little."""
    near = ((polygons.min(-2) < rectangles.max(-2)) & (rectangles.min(-2) < polygons.max(-2))).all(-1)
    first, second = (np.broadcast_to(each, near.shape + each.shape[-2:])[near] for each in (polygons, rectangles))
    common, overlaps = common_area(first, second), np.zeros(near.shape)
    overlaps[near] = common / np.maximum(area(first) + area(second) - common, 1e-12)
    return overlaps
