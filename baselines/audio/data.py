"""The PyTorch data set of TAME: a segment's features, and the place and airframe of its one drone."""

from collections.abc import Callable, Sequence
from itertools import product

import numpy as np

from baselines.audio.metrics import drones_in, lone_drone
from baselines.baseline import Example, Examples
from baselines.splits import Frames
from scenarios.errors import InputError
from sensors.arrays import Array
from sensors.audio.settings import AudioSettings
from simgen.store.clips import Clip, Frame

_MOST_KEPT = 40_000  # examples, of 29 kB each


def with_one_drone(clips: Sequence[Clip]) -> list[Clip]:
    if kept := [clip for clip in clips if len(drones_in(clip[0])) == 1]:
        return kept
    raise InputError("this model needs clips with exactly one drone; generate with drones.count=1")


def mirrors(array: AudioSettings) -> list[tuple[Array, Array]]:
    """The signs of x and y under which the array is itself again, each with the order of channels that they give."""
    poses = np.stack([array.microphones_m, array.facings], axis=1)
    found = []
    for signs in np.array(list(product((1, -1), (1, -1), (1,))), np.float32):
        apart = np.abs((poses * signs)[:, None] - poses).max(axis=(2, 3))
        if apart.min(axis=1).max() < 1e-6:
            found.append((signs, apart.argmin(axis=1)))
    return found


class SegmentExamples(Examples):
    """Features cost more than a training step on them, so they are kept."""

    def __init__(
        self,
        clips: Sequence[Clip],
        features: Callable[[Frame], Example],
        sensor: str,
        models: Sequence[str],
        mirrored: Sequence[tuple[Array, Array]] = (),
    ) -> None:
        self.frames, self.features, self.sensor, self.models = Frames(clips), features, sensor, models
        self.mirrored = mirrored
        self.kept: dict[int, Example] = {}

    def __len__(self) -> int:
        return len(self.frames)

    def read(self, index: int, rng: np.random.Generator) -> list[Example]:
        if not (example := self.kept.get(index)):
            frame = self.frames[index]
            position_m, model = lone_drone(frame, self.sensor)
            labels = {"position_m": position_m.astype(np.float32), "model": self.models.index(model)}
            example = self.features(frame) | labels
            if len(self.kept) < _MOST_KEPT:
                self.kept[index] = example
        return [example]

    def augment(self, example: Example, rng: np.random.Generator) -> Example:
        if not self.mirrored:
            return example
        signs, order = self.mirrored[int(rng.integers(len(self.mirrored)))]
        turned = {name: example[name] * signs for name in ("position_m", "directions") if name in example}
        return example | turned | {"mel": example["mel"][order]}
