"""The objects of a view, as the arrays that a network is asked for. Each array has a row for each object."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.transform import Rotation

from baselines.pose.scene import NEAREST_M, View, Window
from sensors import frames
from sensors.arrays import Array

Labels = dict[str, Array]
_PIXELS = ("middle", "keypoints")
# The keypoints are the 3D box's centre and its corners. A mirror swaps the left corners with the right ones.
_MIRRORED_KEYPOINTS = [0, 3, 4, 1, 2, 7, 8, 5, 6]


def keypoints_m(size_m: Array) -> Array:
    """(..., 9, 3), in the object's frame."""
    corners = frames.box_corners(size_m)
    return np.concatenate([np.zeros_like(corners[..., :1, :]), corners], axis=-2)


def direction_angles(camera_from_object: Array) -> Array:
    """Cosines, then sines, of the three Euler angles of rotations (N, 3, 3): (N, 6).

    They are taken from a body that faces as the camera does, so that level flight is far from gimbal lock.
    """
    angles = Rotation.from_matrix(frames.RIGHT_DOWN_FORWARD @ camera_from_object).as_euler("ZYX")
    return np.concatenate([np.cos(angles), np.sin(angles)], axis=1)


def rotations(cosines_and_sines: Array) -> Array:
    angles = np.arctan2(cosines_and_sines[:, 3:], cosines_and_sines[:, :3])
    return frames.RIGHT_DOWN_FORWARD.T @ Rotation.from_euler("ZYX", angles).as_matrix()


def labels_of(view: View, categories: Sequence[str]) -> Labels:
    objects = {found.track_id: found for found in view.frame.objects if found.category in categories}
    boxes = [box for box in view.frame[view.camera].boxes if box.track_id in objects]
    seen = [objects[box.track_id] for box in boxes]
    xyxy = np.reshape([view.box(box.xyxy) for box in boxes], (-1, 2, 2))
    poses = view.view_from_world @ np.reshape([found.world_from_object for found in seen], (-1, 4, 4))
    size_m = np.reshape([found.size_m for found in seen], (-1, 3))
    labels = {
        "middle": xyxy.mean(1),
        "box_px": xyxy[:, 1] - xyxy[:, 0],
        "keypoints": view.grid.project(frames.transform(poses, keypoints_m(size_m))),
        "px_per_m": view.grid.focal_px / np.maximum(poses[:, 2, 3:], NEAREST_M),
        "size_m": size_m,
        "angles": direction_angles(poses[:, :3, :3]),
    }
    category = np.array([categories.index(found.category) for found in seen], int)
    return {name: values.astype(np.float32) for name, values in labels.items()} | {"category": category}


def within(labels: Labels, window: Window) -> Labels:
    """The objects whose middle is in the window, in its pixels."""
    inside, origin = window.holds(*labels["middle"].T), np.array(window[:2], np.float32)
    return {name: values[inside] - origin if name in _PIXELS else values[inside] for name, values in labels.items()}


def mirrored(labels: Labels, width: int) -> Labels:
    sign, shift = np.array([-1, 1], np.float32), np.array([width, 0], np.float32)
    return labels | {
        "middle": labels["middle"] * sign + shift,
        "keypoints": labels["keypoints"][:, _MIRRORED_KEYPOINTS] * sign + shift,
        "angles": labels["angles"] * np.array([1, 1, 1, -1, 1, -1], np.float32),  # yaw and roll turn the other way
    }
