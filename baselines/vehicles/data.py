"""The PyTorch data set of UA-CMDet: RGB and thermal pictures with their labels, whole or in turned crops."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
import torch

from baselines.baseline import Example, Examples
from baselines.pose.inputs import picture_of
from baselines.splits import Frames
from baselines.vehicles.labels import LABEL, illumination, labels_of, with_uncertainty
from sensors.arrays import Array
from sensors.rectangles import area, boxes_of, common_area, corners_of
from simgen.store.dataset import Frame
from simgen.store.flaws import Flaws, shifted

_LEAST_SHARE_IN_CROP = 0.6
_ZOOM_SPREAD = 0.2
_NOWHERE = np.array((corners_of(np.array([-1e4, -1e4, 1, 1, 0])), 0, False, 0), LABEL)  # pads a batch


def pictures_of(frame: Frame, cameras: Mapping[str, str], flaws: Flaws) -> dict[str, Array]:
    """By kind, as are the `cameras`."""
    return {kind: shifted(picture_of(frame[name]), flaws.shift_px(frame, name)) for kind, name in cameras.items()}


def warped(picture: Array, warp: Array, size: Sequence[int]) -> Array:
    """`warp` (2, 3) moves pixel edges, and OpenCV counts from pixel centres."""
    of_centres = np.column_stack([warp[:, :2], warp @ (0.5, 0.5, 1) - 0.5])
    return np.atleast_3d(cv2.warpAffine(picture, of_centres, size))


def whole(picture: Array, zoom: float) -> tuple[Array, list[int]]:
    """The warp and the size that show all of a picture."""
    return zoom * np.eye(2, 3), [int(np.ceil(side * zoom)) for side in picture.shape[1::-1]]


@dataclass
class PairExamples(Examples):
    """An example has `pictures[kind]` and `labels[kind]`. A vehicle gets a crop at its class's chance."""

    frames: Frames
    cameras: Mapping[str, str]
    flaws: Flaws
    uncertainty: bool
    zoom: float
    crop_px: int | None
    crop_chances: Sequence[float]
    background_crops: int

    def __len__(self) -> int:
        return len(self.frames)

    def read(self, index: int, rng: np.random.Generator) -> list[Example]:
        frame = self.frames[index]
        pictures = pictures_of(frame, self.cameras, self.flaws)
        labels = {kind: labels_of(frame, name, self.flaws) for kind, name in self.cameras.items()}
        if self.uncertainty:
            labels["rgb"], labels["ir"] = with_uncertainty(labels["rgb"], labels["ir"], illumination(pictures["rgb"]))
        return [
            {
                "pictures": {kind: warped(picture, *view) for kind, picture in pictures.items()},
                "labels": {kind: _within(own, *view) for kind, own in labels.items()},
            }
            for view in self._views([*pictures.values()][-1], [*labels.values()][-1], rng)
        ]

    def _views(self, picture: Array, labels: Array, rng: np.random.Generator) -> list[tuple[Array, list[int]]]:
        if (side := self.crop_px) is None:
            return [whole(picture, self.zoom)]
        chosen = labels["counts"] & (rng.random(len(labels)) < np.take(self.crop_chances, labels["category"]))
        views = []
        for aim in (
            *labels["corners"][chosen].mean(1),
            *rng.uniform(0, picture.shape[1::-1], (self.background_crops, 2)),
        ):
            turn = self.zoom * np.exp(complex(rng.uniform(-_ZOOM_SPREAD, _ZOOM_SPREAD), rng.uniform(0, 2 * np.pi)))
            axes = np.array([[turn.real, -turn.imag], [turn.imag, turn.real]])
            views.append((np.column_stack([axes, side * rng.uniform(0.3, 0.7, 2) - axes @ aim]), [side, side]))
        return views

    def augment(self, example: Example, rng: np.random.Generator) -> Example:
        """A mirror image, half of the time."""
        if rng.random() < 0.5:
            return example
        pictures = {kind: np.atleast_3d(cv2.flip(picture, 1)) for kind, picture in example["pictures"].items()}
        labels = {kind: own.copy() for kind, own in example["labels"].items()}
        for kind, own in labels.items():
            own["corners"] = own["corners"][:, [1, 0, 3, 2]] * (-1, 1) + (pictures[kind].shape[1], 0)
        return {"pictures": pictures, "labels": labels}

    @staticmethod
    def collate(examples: Sequence[Example]) -> dict[str, Any]:
        """Labels become `boxes`, `category`, `counts` and `weight`, each (examples, most vehicles, ...)."""
        kinds = examples[0]["pictures"]
        return {
            "pictures": {kind: torch.from_numpy(np.stack([e["pictures"][kind] for e in examples])) for kind in kinds},
            "labels": {kind: _padded([example["labels"][kind] for example in examples]) for kind in kinds},
        }


def _within(labels: Array, warp: Array, size: Sequence[int]) -> Array:
    labels = labels.copy()
    labels["corners"] = corners = labels["corners"] @ warp[:, :2].T + warp[:, 2]
    view = corners_of(np.array([[size[0] / 2, size[1] / 2, *size, 0]]))
    inside = common_area(corners, view) / area(corners)
    labels["counts"] &= inside >= _LEAST_SHARE_IN_CROP
    return labels[inside > 1e-3]


def _padded(labels: Sequence[Array]) -> dict[str, torch.Tensor]:
    rows = np.full((len(labels), max(1, *map(len, labels))), _NOWHERE)
    for row, own in zip(rows, labels, strict=True):
        row[: len(own)] = own
    arrays = {name: rows[name].copy() for name in ("category", "counts", "weight")}
    arrays["boxes"] = boxes_of(rows["corners"]).astype(np.float32)
    return {name: torch.from_numpy(values) for name, values in arrays.items()}
