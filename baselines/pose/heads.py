"""Heads: a heat map of objects' middles, and at each peak a box and a pose."""

from collections.abc import Mapping
from typing import ClassVar

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from baselines.pose.alignment import STRIDE
from baselines.pose.detections import Detections
from baselines.pose.judge import Judge
from baselines.pose.labels import keypoints_m, rotations
from baselines.pose.networks import convolution
from sensors import frames
from sensors.arrays import Array
from sensors.calibration import Pinhole

LEAST_SCORE, MOST_DETECTIONS = 0.05, 100
_TYPICAL_BOX_PX, _TYPICAL_PX_PER_M, _TYPICAL_SIZE_M = 12, 25, 0.4  # what an output of zero stands for
Fields = dict[str, Tensor]


def _grown(raw: Tensor, typical: float) -> Tensor:
    return typical * raw.clamp(-8, 8).exp()


def _log_error(predicted: Tensor, true: Tensor) -> Tensor:
    return (predicted / true).log().abs().mean(1)


def _scale_px(fields: Fields) -> Tensor:
    """Offsets are measured in the box's own size, so that small drones count as much as large ones."""
    return fields["box_px"].detach().amax(1).clamp(min=STRIDE)


class Head(nn.Module):
    """Subclasses say how a pose is encoded. `fields` have the names and units of the labels."""

    pose_outputs: ClassVar[int]

    def __init__(self, width: int, categories: int, rarity: float | None = None) -> None:
        super().__init__()
        self.shared, self.heat = convolution(width, width, 3), nn.Conv2d(width, categories, 1)
        # Only the cells of objects are regressed, so these layers cost next to nothing.
        self.box = nn.Sequential(nn.Linear(width, 128), nn.ReLU(), nn.Linear(128, 4))
        self.pose = nn.Sequential(
            nn.Linear(width + 2, 256), nn.ReLU(), nn.Linear(256, 256), nn.ReLU(), nn.Linear(256, self.pose_outputs)
        )
        self.judge = Judge(width, categories, rarity) if rarity else None
        nn.init.constant_(self.heat.bias, -5)  # type: ignore[arg-type]

    def pose_fields(self, raw: Tensor, box: Fields) -> Fields:
        raise NotImplementedError

    def pose_errors(self, fields: Fields, truth: Fields) -> Fields:
        raise NotImplementedError

    def poses(self, fields: Mapping[str, Array], grid: Pinhole) -> Array:
        raise NotImplementedError

    def losses(self, features: Tensor, sight_lines: Tensor, labels: Fields) -> Fields:
        features = self.shared(features)
        logits = self.heat(features).float()
        last = logits.new_tensor(logits.shape[:1:-1]).long() - 1
        peaks = (labels["middle"] / STRIDE).long().clamp(max=last)
        spread = (labels["box_px"] / (6 * STRIDE)).clamp(min=0.55)
        count = max(len(peaks), 1)
        terms = {"heat": _focal_loss(logits, _heat_target(logits, peaks, spread, labels)) / count}
        if self.judge:
            terms["judge"] = self.judge.loss(features, logits.detach(), peaks, labels)

        # The peak may land on a cell beside the right one, so those are taught too.
        around = torch.cartesian_prod(*[torch.arange(-1, 2, device=peaks.device)] * 2)
        cells = (peaks[:, None] + around).clamp(min=0).clamp(max=last)
        nearness = -0.5 * ((cells + 0.5 - labels["middle"][:, None] / STRIDE) / spread[:, None]).square().sum(2)
        weights = nearness.softmax(1).flatten() / count
        truth = {name: values.repeat_interleave(len(around), 0) for name, values in labels.items()}
        fields = self._fields(features, sight_lines, truth["example"], cells.flatten(0, 1))
        offset = (fields["middle"] - truth["middle"]).abs() / truth["box_px"].clamp(min=STRIDE)
        errors = {"box": 2 * (offset.mean(1) + _log_error(fields["box_px"], truth["box_px"]))}
        return terms | {
            name: (error * weights).sum() for name, error in (errors | self.pose_errors(fields, truth)).items()
        }

    def peaks(self, features: Tensor, sight_lines: Tensor, grid: Pinhole) -> tuple[Array, Array, dict[str, Array]]:
        """The category, score and fields of each, the surest first. In a batch of one."""
        features = self.shared(features)
        heat = self.heat(features)[0, :, : -(-grid.height // STRIDE), : -(-grid.width // STRIDE)].float().sigmoid()
        if self.judge:
            peaks = (heat := self.judge.scores(features, heat[None])[0]) > 0
        else:
            peaks = (heat == functional.max_pool2d(heat, 3, 1, 1)) & (heat >= LEAST_SCORE)
        scores, order = heat[peaks].topk(min(int(peaks.sum()), MOST_DETECTIONS))
        category, row, column = peaks.nonzero()[order].T
        found = self._fields(features, sight_lines, torch.zeros_like(row), torch.stack([column, row], 1))
        fields = {name: values.cpu().double().numpy() for name, values in found.items()}
        return category.cpu().numpy(), scores.cpu().numpy(), fields

    def detect(self, features: Tensor, sight_lines: Tensor, grid: Pinhole) -> Detections:
        category, scores, fields = self.peaks(features, sight_lines, grid)
        xyxy = np.hstack([fields["middle"] - fields["box_px"] / 2, fields["middle"] + fields["box_px"] / 2])
        return Detections(category, scores, xyxy, self.poses(fields, grid), fields["size_m"]).distinct()

    def _fields(self, features: Tensor, sight_lines: Tensor, example: Tensor, cells: Tensor) -> Fields:
        chosen = (example, cells[:, 1], cells[:, 0])
        with torch.autocast(features.device.type, enabled=False):
            own = features.permute(0, 2, 3, 1)[chosen].float()
            offset, size = self.box(own).split(2, 1)
            box = {"middle": (cells + 0.5 + offset) * STRIDE, "box_px": _grown(size, _TYPICAL_BOX_PX)}
            return box | self.pose_fields(self.pose(torch.cat([own, 2 * sight_lines[chosen]], 1)), box)


def _heat_target(logits: Tensor, peaks: Tensor, spread: Tensor, labels: Fields) -> Tensor:
    batch, categories, rows, columns = logits.shape
    across, down = (
        (-0.5 * ((torch.arange(count, device=peaks.device) - peaks[:, axis, None]) / spread[:, axis, None]) ** 2).exp()
        for axis, count in enumerate((columns, rows))
    )
    bumps = down[:, :, None] * across[:, None]
    maps = (labels["example"] * categories + labels["category"])[:, None, None].expand_as(bumps)
    return logits.new_zeros(batch * categories, rows, columns).scatter_reduce(0, maps, bumps, "amax").view_as(logits)


def _focal_loss(logits: Tensor, target: Tensor) -> Tensor:
    """CenterNet's: easy cells count little, and so do false alarms near a peak."""
    chance = logits.sigmoid()
    missed = (1 - chance) ** 2 * functional.logsigmoid(logits)
    return -torch.where(target == 1, missed, (1 - target) ** 4 * chance**2 * functional.logsigmoid(-logits)).sum()


def _keypoint_error(fields: Fields, truth: Fields) -> Tensor:
    offsets = fields["keypoints"] - truth["keypoints"][:, : fields["keypoints"].shape[1]]
    return (offsets.abs() / _scale_px(truth)[:, None, None]).clamp(max=10).mean((1, 2))


class CenterHead(Head):
    """The projected centre, depth, size and direction angles.

    Size is regressed in pixels, which a picture shows well. So a wrong depth leaves the projected box right.
    """

    pose_outputs = 12

    def pose_fields(self, raw: Tensor, box: Fields) -> Fields:
        offset, nearness, size, angles = raw.split([2, 1, 3, 6], 1)
        px_per_m, size_px = _grown(nearness, _TYPICAL_PX_PER_M), _grown(size, _TYPICAL_BOX_PX)
        angles = 0.5 * angles + angles.new_tensor([1, 1, 1, 0, 0, 0])
        centre = box["middle"].detach() + 0.25 * offset * _scale_px(box)[:, None]
        return {"keypoints": centre[:, None], "px_per_m": px_per_m, "size_m": size_px / px_per_m, "angles": angles}

    def pose_errors(self, fields: Fields, truth: Fields) -> Fields:
        return {
            "centre": 2 * _keypoint_error(fields, truth),
            "depth": 2 * _log_error(fields["px_per_m"], truth["px_per_m"]),
            "size": 2 * _log_error(fields["size_m"] * fields["px_per_m"], truth["size_m"] * truth["px_per_m"]),
            "rotation": 10 * (fields["angles"] - truth["angles"]).abs().mean(1),
        }

    def poses(self, fields: Mapping[str, Array], grid: Pinhole) -> Array:
        rays = np.stack(grid.ray(*fields["keypoints"][:, 0].T), axis=-1)
        return frames.pose(rotations(fields["angles"]), rays / rays[:, 2:] * grid.focal_px / fields["px_per_m"])


class KeypointHead(Head):
    """YOLO-6D's nine projected points and the box's size in metres, from which PnP finds the pose."""

    pose_outputs = 21

    def pose_fields(self, raw: Tensor, box: Fields) -> Fields:
        offsets = 0.5 * raw[:, :18].unflatten(1, (9, 2)) * _scale_px(box)[:, None, None]
        return {"keypoints": box["middle"].detach()[:, None] + offsets, "size_m": _grown(raw[:, 18:], _TYPICAL_SIZE_M)}

    def pose_errors(self, fields: Fields, truth: Fields) -> Fields:
        return {
            "keypoints": 6 * _keypoint_error(fields, truth),
            "size": 2 * _log_error(fields["size_m"], truth["size_m"]),
        }

    def poses(self, fields: Mapping[str, Array], grid: Pinhole) -> Array:
        poses = map(_perspective_n_point, keypoints_m(fields["size_m"]), fields["keypoints"], [grid] * MOST_DETECTIONS)
        return np.reshape(list(poses), (-1, 4, 4))


def _perspective_n_point(points_m: Array, pixels: Array, grid: Pinhole) -> Array:
    """Solved in a camera that looks straight at the object, where a far one is nearly an orthographic view.

    OpenCV's solvers that start from nothing refuse points that span a few pixels. This view gives them a start.
    """
    rays = np.stack(grid.ray(*pixels.T), axis=-1)
    forward = frames.unit(rays.mean(0))
    right = frames.unit(np.cross((0, 1, 0), forward))
    camera_from_sight = np.stack([right, np.cross(forward, right), forward], axis=1)
    seen = rays @ camera_from_sight
    seen = seen[:, :2] / seen[:, 2:]
    left, scales, onto = np.linalg.svd(seen.T @ np.linalg.pinv(points_m).T, full_matrices=False)
    across, down = left @ onto
    turn = cv2.Rodrigues(np.stack([across, down, np.cross(across, down)]))[0]
    shift = np.array([[0], [0], [1 / max(scales.mean(), 1e-6)]])
    turn, shift = cv2.solvePnPRefineLM(points_m, seen, np.eye(3), None, turn, shift)
    return frames.pose(camera_from_sight) @ frames.pose(cv2.Rodrigues(turn)[0], shift.ravel())
