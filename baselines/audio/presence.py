"""Drone or not, from one channel at any level: a small convolutional network on a second of sound."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import torch
from pydantic import Field
from scipy import signal
from torch import Tensor, nn
from torch.nn import functional

from baselines.audio.drawing import draw_scores
from baselines.audio.features import array_of, power_spectra, resampled, segment, wav_files
from baselines.audio.metrics import PRESENCE, drones_in
from baselines.baseline import Baseline, Example, Examples, Facts
from baselines.recipe import Recipe
from baselines.splits import Frames
from baselines.task import Row
from scenarios.airframes import VEHICLES
from scenarios.errors import InputError
from sensors.arrays import Array
from sensors.settings import Whole
from simgen.store.clips import Clip, Frame

RATE_HZ = 16_000  # and the samples in a segment
_WINDOW, _HOP, _BINS = 512, 384, slice(4, 244)  # 125 to 7,600 Hz, since recorders differ most beyond
_FLOOR = 1e-5  # of the mean power
_STRETCH, _TILT_DB, _MIXED, _DULLED, _RINGING = 0.2, 5.0, 0.5, 0.4, 0.4
_DROWNED_DB = 20  # to call a drone this far under the noise a drone would teach that any faint line is one


class PresenceRecipe(Recipe):
    sensor: str | None = None  # the rig's first array, of which the first microphone is used
    width: Whole = Field(16, ge=1)


def spectrogram(sound: Array) -> Array:
    """(frames, bins) of power, whose mean is 1 whatever the level."""
    power = power_spectra(sound.astype(np.float32), _WINDOW, _HOP)[:, _BINS]
    return power / (power.mean() + 1e-30)


def heard(frame: Frame, sensor: str) -> Array:
    rate_hz = frame[sensor].sample_rate_hz
    return spectrogram(resampled(segment(frame, sensor, rate_hz)[0], rate_hz, RATE_HZ))


def drowned(frame: Frame, sensor: str) -> bool:
    """Whether it has drones, all far under the steady noise. Vehicles add to that; a bird's calls leave gaps."""
    levels_db = frame[sensor].levels_db
    noises = [0, *(label.track_id for label in frame.objects if label.category in VEHICLES)]
    loudest_db = max((levels_db[drone.track_id] for drone in drones_in(frame)), default=np.inf)
    return 10 ** ((loudest_db + _DROWNED_DB) / 10) < sum(10 ** (levels_db[noise] / 10) for noise in noises)


@dataclass
class PresenceExamples(Examples):
    frames: Frames
    empty: Frames  # those without a drone
    sensor: str

    def __len__(self) -> int:
        return len(self.frames)

    def read(self, index: int, rng: np.random.Generator) -> list[Example]:
        frame, other = self.frames[index], self.empty[int(rng.integers(len(self.empty)))]
        if drowned(frame, self.sensor):
            return []
        powers = {"power": heard(frame, self.sensor), "other": heard(other, self.sensor)}
        return [powers | {"drone": np.float32(bool(drones_in(frame)))}]

    def augment(self, example: Example, rng: np.random.Generator) -> Example:
        """Another place, another pitch, and another microphone."""
        power = example["power"] + (rng.random() < _MIXED) * 10 ** rng.uniform(-2, 0) * example["other"]
        if rng.random() < _RINGING:  # among walls and trees, each sound has a tail
            kept = rng.uniform(0.5, 0.95)
            power = power + rng.uniform(0.2, 1) * signal.lfilter([1 - kept], [1, -kept], power, axis=0).astype("f4")
        bins = np.arange(power.shape[1])
        source = np.rint((bins + _BINS.start) * np.exp(rng.uniform(-_STRETCH, _STRETCH))).astype(int) - _BINS.start
        colour_db = np.interp(bins**0.5, np.linspace(0, len(bins) ** 0.5, 8), rng.normal(0, _TILT_DB, 8))
        if rng.random() < _DULLED:
            colour_db -= rng.uniform(15, 50) * ((bins - rng.uniform(0.25, 0.9) * len(bins)) / rng.uniform(5, 60)).clip(
                0, 1
            )
        power = power[:, bins[-1] - np.abs(bins[-1] - np.abs(source))] * 10 ** (colour_db / 10).astype(np.float32)
        return {"power": power / power.mean(), "drone": example["drone"]}


class DroneOrNot(Baseline):
    task, recipe_kind = PRESENCE, PresenceRecipe
    _COMMON: ClassVar[dict[str, Any]] = {
        "learning_rate": 3e-3,
        "weight_decay": 0.05,
        "warm_up": 0.05,
        "echo": 8,
        "pool": 1000,
    }
    presets: ClassVar[dict[str, dict[str, Any]]] = {
        "cpu": _COMMON | {"max_steps": 2000},
        "paper": _COMMON | {"max_steps": 20_000, "width": 32, "workers": 4},
    }

    def __init__(self, recipe: PresenceRecipe, facts: Facts) -> None:
        super().__init__(recipe, facts)
        widths, layers = [1, *(recipe.width * times for times in (1, 2, 3, 4))], []
        for inputs, outputs in pairwise(widths):
            layers += [nn.Conv2d(inputs, outputs, (3, 5), 2, (1, 2), bias=False), nn.BatchNorm2d(outputs), nn.ReLU()]
        self.body, self.head = nn.Sequential(*layers), nn.Linear(2 * widths[-1], 1)
        self.body.to(memory_format=torch.channels_last)

    @classmethod
    def survey(cls, recipe: PresenceRecipe, clips: Sequence[Clip]) -> Facts:
        sensor = array_of(clips[0], recipe.sensor)[0]
        if len({bool(drones_in(clip[0])) for clip in clips}) < 2:
            raise InputError("this model needs clips with drones and clips without; the drone-or-not preset has both")
        return {"sensor": sensor}

    def check(self, clips: Sequence[Clip]) -> None:
        array_of(clips[0], self.facts["sensor"])

    def examples(self, clips: Sequence[Clip]) -> PresenceExamples:
        empty = [clip for clip in clips if not drones_in(clip[0])]
        return PresenceExamples(Frames(clips), Frames(empty), self.facts["sensor"])

    def forward(self, power: Tensor) -> Tensor:
        found = self.body((power[:, None] + _FLOOR).log10() + 1).mean(dim=2)
        return self.head(torch.cat([found.mean(dim=2), found.amax(dim=2)], dim=1))[:, 0].float()

    def losses(self, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        return {"drone": functional.binary_cross_entropy_with_logits(self(batch["power"]), batch["drone"])}

    def predict(self, frames: Iterable[Frame]) -> Iterator[Row]:
        for frame in frames:
            yield {
                "clip": frame.clip.id,
                "frame": frame.index,
                "score": self._score([heard(frame, self.facts["sensor"])]),
            }

    def predict_files(self, inputs: Sequence[Path], draw: Path | None) -> Iterator[Row]:
        """One score for each file, from all whole seconds of its first channel."""
        if draw is not None:
            raise InputError("--draw is for pictures and videos")
        for path, sound in wav_files(inputs, RATE_HZ, RATE_HZ):
            seconds = sound[0, : sound.shape[1] // RATE_HZ * RATE_HZ].reshape(-1, RATE_HZ)
            yield {"file": str(path), "score": self._score(map(spectrogram, seconds))}

    def _score(self, powers: Iterable[Array]) -> float:
        logits = [self(torch.from_numpy(power)[None].to(self.device)) for power in powers]
        return float(torch.cat(logits).mean().double().sigmoid())

    def draw(self, frames: Sequence[Frame], rows: Sequence[Row]) -> Array:
        return draw_scores(frames, rows)
