"""The PyTorch data set of the pose models: all sensors and labels of a frame, whole or in crops."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import cv2
import numpy as np
import torch

from baselines.baseline import Example, Examples
from baselines.pose.alignment import STRIDE, mirrored_cells, neighbour_cells
from baselines.pose.labels import Labels, labels_of, mirrored, within
from baselines.pose.scene import View, Window
from baselines.splits import Frames
from sensors.arrays import Array
from sensors.calibration import Pinhole
from simgen.store.dataset import Clip, Frame

MULTIPLE_PX = 32  # of a window's sides: the backbone halves them five times


def whole_window(width: int, height: int) -> Window:
    return Window(0, 0, -(-width // MULTIPLE_PX) * MULTIPLE_PX, -(-height // MULTIPLE_PX) * MULTIPLE_PX)


def sight_lines(grid: Pinhole, window: Window) -> Array:
    """Which way each cell looks, as x/z and y/z. A crop does not show it, and a rotation looks different with it."""
    rows, columns = (np.indices((window.height // STRIDE, window.width // STRIDE), np.float32) + 0.5) * STRIDE
    offsets = np.stack([columns + window.left - grid.width / 2, rows + window.top - grid.height / 2], axis=-1)
    return offsets / np.float32(grid.focal_px)


class PoseExamples(Examples):
    """`views` names, for each camera, the sensors that are drawn in its view; the first camera gives the pixel grid.

    An example has `planes[camera][sensor]`, `labels[camera]` and `sight_lines`. With `guide`, a LiDAR's name, it also
    has the `neighbours` from the first view to the second. With `crop_px`, a frame gives one crop for each object,
    and a few of the background.
    """

    def __init__(
        self,
        clips: Sequence[Clip],
        views: Mapping[str, Sequence[str]],
        categories: Sequence[str] = ("drone",),
        crop_px: int | None = None,
        guide: str | None = None,
        background_crops: int = 3,
        turned_share: float = 0,
    ) -> None:
        self.frames, self.views, self.categories = Frames(clips), views, categories
        self.crop_px, self.guide, self.background_crops = crop_px, guide, background_crops
        self.turned_share = turned_share if crop_px and not guide else 0

    def __len__(self) -> int:
        return len(self.frames)

    def read(self, index: int, rng: np.random.Generator) -> list[Example]:
        views = self.open(self.frames[index])
        labels = {camera: labels_of(view, self.categories) for camera, view in views.items()}
        first = next(iter(views))
        return [
            self.inputs(views, window) | {"labels": {camera: within(own, window) for camera, own in labels.items()}}
            for window in self._windows(views, labels[first], rng)
        ]

    def open(self, frame: Frame) -> dict[str, View]:
        return {camera: View(frame, camera, next(iter(self.views))) for camera in self.views}

    def inputs(self, views: Mapping[str, View], window: Window) -> Example:
        planes = {
            name: {sensor: view.plane(sensor, window) for sensor in self.views[name]} for name, view in views.items()
        }
        first, *others = views.values()
        example: Example = {"planes": planes, "sight_lines": sight_lines(first.grid, window)}
        if self.guide:
            example["neighbours"] = neighbour_cells(first.returns(self.guide), others[0].returns(self.guide), window)
        return example

    def _windows(self, views: Mapping[str, View], labels: Labels, rng: np.random.Generator) -> list[Window]:
        grid, side = next(iter(views.values())).grid, self.crop_px
        if side is None:
            return [whole_window(grid.width, grid.height)]
        size = np.array([grid.width, grid.height])
        pictures = [_standing_out(view.picture, labels) for name, view in views.items() if name in self.views[name]]
        spots = [
            _spot(pictures[rng.integers(len(pictures))], rng) for _ in range(self.background_crops - 1) if pictures
        ]
        anywhere = rng.uniform(0, size, (self.background_crops - len(spots), 2))
        middles = np.vstack([labels["middle"], *spots, anywhere])
        corners = (middles - side * rng.uniform(0.2, 0.8, middles.shape)).clip(0, np.maximum(size - side, 0))
        return [Window(left, top, side, side) for left, top in corners.astype(int).tolist()]

    def augment(self, example: Example, rng: np.random.Generator) -> Example:
        """A mirror image, half of the time: of all sensors and labels together.

        Some crops without objects are also turned, as the world has more kinds of clutter than a town of ours.
        """
        empty = not any(len(labels["middle"]) for labels in example["labels"].values())
        if self.turned_share and empty and rng.random() < self.turned_share:
            example = _with_planes(example, partial(np.rot90, k=rng.integers(4)))
        if rng.random() < 0.5:
            return example
        width = example["sight_lines"].shape[1] * STRIDE
        flipped = _with_planes(example, lambda plane: np.atleast_3d(cv2.flip(plane, 1))) | {
            "sight_lines": example["sight_lines"][:, ::-1] * np.array([-1, 1], np.float32),
            "labels": {camera: mirrored(labels, width) for camera, labels in example["labels"].items()},
        }
        return flipped | ({"neighbours": mirrored_cells(example["neighbours"])} if self.guide else {})

    @staticmethod
    def collate(examples: Sequence[Example]) -> dict[str, Any]:
        """Arrays are stacked. Labels are joined, and `example` says whose each row is."""

        def stacked(parts: list[Any]) -> Any:
            if isinstance(parts[0], dict):
                return {name: stacked([part[name] for part in parts]) for name in parts[0] if name != "labels"}
            return torch.from_numpy(np.stack(parts))

        def joined(parts: list[Labels]) -> dict[str, torch.Tensor]:
            owner = np.repeat(np.arange(len(parts)), [len(part["middle"]) for part in parts])
            arrays = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]} | {"example": owner}
            return {name: torch.from_numpy(values) for name, values in arrays.items()}

        cameras = examples[0].get("labels", {})
        return stacked(list(examples)) | {"labels": {c: joined([e["labels"][c] for e in examples]) for c in cameras}}


def _with_planes(example: Example, change: Callable[[Array], Array]) -> Example:
    views = example["planes"].items()
    return example | {"planes": {camera: {s: change(plane) for s, plane in own.items()} for camera, own in views}}


def _standing_out(picture: Array, labels: Labels) -> Array:
    """A running sum, over cells, of how far each stands out, as lamps and leaves do: there false alarms arise."""
    small = cv2.resize(picture[..., :1], None, fx=1 / STRIDE, fy=1 / STRIDE, interpolation=cv2.INTER_AREA)
    weights = cv2.absdiff(small, cv2.medianBlur(small, 5)).astype(np.float32) ** 2 + 0.1
    boxes = (labels["middle"][:, None] + labels["box_px"][:, None] * ((-0.5,), (0.5,))) / STRIDE
    for (left, top), (right, bottom) in boxes.clip(0).astype(int).tolist():
        weights[top : bottom + 1, left : right + 1] = 0.1  # objects have crops of their own
    return np.cumsum(weights, dtype=float).reshape(small.shape)


def _spot(sums: Array, rng: np.random.Generator) -> Array:
    row, column = divmod(int(np.searchsorted(sums.ravel(), rng.uniform(0, sums[-1, -1]))), sums.shape[1])
    return np.array([column, row]) * float(STRIDE)
