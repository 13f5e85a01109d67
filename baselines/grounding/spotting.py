"""The detector of `track-ground`: the pose models' branch and head, which here give a look in place of a pose."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from baselines.baseline import Example, Examples
from baselines.grounding.truth import has_area, pictures_of, true_boxes
from baselines.pose.data import PoseExamples, whole_window
from baselines.pose.heads import Fields, Head
from baselines.pose.labels import Labels, within
from baselines.pose.networks import Branch
from baselines.pose.scene import NEAREST_M, Window
from baselines.splits import Frames, cameras_of
from sensors import frames
from sensors.arrays import Array
from sensors.calibration import Pinhole
from simgen.store.clips import Clip

_TYPICAL_PX_PER_M, _OBJECT_CROPS, _OTHER_CROPS = 6, 4, 2


class Looks(NamedTuple):
    """The words that the detector tells apart."""

    categories: Sequence[str]
    colours: Sequence[str]

    def of(self, described: Sequence[Mapping[str, Any]]) -> Array:
        """A row for each object, with 1 for its category and for its colour."""
        words = [("category", word) for word in self.categories] + [("colour", word) for word in self.colours]
        return np.array([[each[key] == word for key, word in words] for each in described], float)


class Spotted(NamedTuple):
    """What is found in one picture. Each array has a row for each object."""

    score: Array
    middle: Array
    box_px: Array
    px_per_m: Array  # at its depth
    look: Array  # the chance of each category, and then of each colour

    def take(self, chosen: Array) -> "Spotted":
        return Spotted(*(values[chosen] for values in self))


def true_spots(clip: Clip, looks: Looks) -> list[Spotted]:
    """What a faultless detector would find in each frame."""
    camera, xyxy = cameras_of(clip)[0], true_boxes(clip).swapaxes(0, 1)
    camera_from_world = frames.invert(clip.stacked(f"sensors/{camera}/world_from_sensor")[:, 0])
    depth_m = frames.transform(camera_from_world, clip.stacked("objects")["world_from_object"][..., :3, 3])[..., 2]
    px_per_m = clip[0][camera].grid.focal_px / np.maximum(depth_m, NEAREST_M)
    look = looks.of(clip.tracks)
    middles, sizes = (xyxy[..., :2] + xyxy[..., 2:]) / 2, xyxy[..., 2:] - xyxy[..., :2]
    return [
        Spotted(np.ones(len(look)), middle, size, scale, look).take(there)
        for middle, size, scale, there in zip(middles, sizes, px_per_m, has_area(xyxy), strict=True)
    ]


class CropExamples(Examples):
    """A frame gives a few crops round objects, and a few from anywhere."""

    collate = staticmethod(PoseExamples.collate)

    def __init__(self, clips: Sequence[Clip], looks: Looks, crop_px: int) -> None:
        self.frames, self.crop_px = Frames(clips), crop_px
        self.spots = {clip.id: true_spots(clip, looks) for clip in clips}

    def __len__(self) -> int:
        return len(self.frames)

    def read(self, index: int, rng: np.random.Generator) -> list[Example]:
        frame, side = self.frames[index], self.crop_px
        picture, spots = pictures_of(frame.clip, [frame.index])[0], self.spots[frame.clip.id][frame.index]
        labels = {name: values.astype(np.float32) for name, values in spots._asdict().items()}
        labels["category"] = np.zeros(len(spots.score), int)  # one heat map for all, so that none is found twice
        size = np.array(picture.shape[1::-1])
        middles = np.vstack([rng.permutation(spots.middle)[:_OBJECT_CROPS], rng.uniform(0, size, (_OTHER_CROPS, 2))])
        corners = (middles - side * rng.uniform(0.2, 0.8, middles.shape)).clip(0, np.maximum(size - side, 0))
        windows = [Window(left, top, side, side) for left, top in corners.astype(int).tolist()]
        return [{"picture": window.cut(picture), "labels": {"rgb": within(labels, window)}} for window in windows]

    def augment(self, example: Example, rng: np.random.Generator) -> Example:
        if rng.random() < 0.5:
            return example
        labels: Labels = example["labels"]["rgb"]
        middle = np.column_stack([self.crop_px - labels["middle"][:, 0], labels["middle"][:, 1]])
        return {"picture": example["picture"][:, ::-1], "labels": {"rgb": labels | {"middle": middle}}}


class LookHead(Head):
    def __init__(self, width: int, looks: Looks) -> None:
        self.sizes = [1, *map(len, looks)]
        self.pose_outputs = sum(self.sizes)  # type: ignore[misc]
        super().__init__(width, 1)

    def pose_fields(self, raw: Tensor, box: Fields) -> Fields:
        nearness, *logits = raw.split(self.sizes, 1)
        return {"log_px_per_m": nearness[:, 0], "log_look": torch.cat([own.log_softmax(1) for own in logits], 1)}

    def pose_errors(self, fields: Fields, truth: Fields) -> Fields:
        return {
            "scale": (fields["log_px_per_m"] - (truth["px_per_m"] / _TYPICAL_PX_PER_M).log()).abs(),
            "look": -(truth["look"] * fields["log_look"]).sum(1) / 2,
        }


class Spotter(nn.Module):
    def __init__(self, looks: Looks, backbone: str, stages: int, width: int, pretrained: bool) -> None:
        super().__init__()
        # No jitter of the tint: colours are what sentences go by.
        self.branch, self.head = Branch({"rgb": "rgb"}, backbone, stages, width, pretrained, 0), LookHead(width, looks)
        self.to(memory_format=torch.channels_last)

    def losses(self, batch: Example) -> Fields:
        return self.head.losses(*self._features(batch["picture"]), batch["labels"]["rgb"])

    def spot(self, picture: Array) -> Spotted:
        height, width = picture.shape[:2]
        padded = torch.from_numpy(whole_window(width, height).cut(picture))[None].to(self.head.heat.weight.device)
        _, scores, found = self.head.peaks(*self._features(padded), Pinhole(width, height, width))
        px_per_m = _TYPICAL_PX_PER_M * np.exp(found["log_px_per_m"])
        spots = Spotted(scores, found["middle"], found["box_px"], px_per_m, np.exp(found["log_look"]))
        # A long vehicle may have two peaks. The surest come first.
        within_box = (np.abs(spots.middle[:, None] - spots.middle) < 0.3 * spots.box_px[:, None]).all(2)
        return spots.take(~np.triu(within_box, 1).any(0))

    def _features(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        """With no sight lines: the head is not told where in the picture a cell is."""
        features = self.branch({"rgb": pictures})
        return features, torch.zeros(len(features), *features.shape[2:], 2, device=features.device)
