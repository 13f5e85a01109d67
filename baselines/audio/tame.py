"""TAME, and `tame-phase`, which also gets what the cross-correlations say."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

import numpy as np
import torch
from pydantic import Field, model_validator
from torch import Tensor, nn
from torch.nn import functional

from baselines.audio import delays
from baselines.audio.data import SegmentExamples, mirrors, with_one_drone
from baselines.audio.drawing import draw_flights
from baselines.audio.features import array_of, mel_db, segment, wav_files
from baselines.audio.metrics import LOCATION, drones_in, lone_drone
from baselines.audio.network import Backbone, Variant
from baselines.baseline import Baseline, Example, Facts
from baselines.recipe import Recipe
from baselines.splits import Frames
from baselines.task import Row
from scenarios.errors import InputError
from sensors.arrays import Array
from sensors.audio.settings import AudioSettings
from sensors.settings import AnyCase, Whole
from simgen.store.clips import Clip, Frame

SEGMENT_S, BANDS, FRAMES = 0.2, 224, 16
_WINDOW_S = 2048 / 48_000
_SURVEYED = 200
_HEARD_AS = {"microphones", "sample_rate_hz", "full_scale_db"}


class TameRecipe(Recipe):
    sensor: str | None = None  # the rig's first array
    variant: Annotated[Variant, AnyCase] = "tfe"
    patch_bands: Whole = Field(4, ge=1)
    width: Whole = Field(192, ge=1)
    depth: Whole = Field(12, ge=1)
    expand: Whole = Field(2, ge=1)
    states: Whole = Field(16, ge=1)
    heads: Whole = Field(6, ge=1)
    position_weight: float = Field(2, ge=0)
    mirror: bool = False

    @model_validator(mode="after")
    def _sizes_divide(self) -> Self:
        if BANDS % self.patch_bands or self.width % self.heads:
            raise ValueError(f"patch_bands must divide {BANDS}, and heads must divide width")
        return self


class Listener:
    """From a segment to a model's inputs. It holds no network, so it can go to the loader's workers."""

    def __init__(self, sensor: str, array: AudioSettings, correlates: bool) -> None:
        self.sensor, self.rate_hz = sensor, array.sample_rate_hz
        self.samples = round(SEGMENT_S * self.rate_hz)
        self.correlator = delays.Correlator(array, self.samples) if correlates else None

    def __call__(self, frame: Frame) -> Example:
        return self.features(segment(frame, self.sensor, self.samples))

    def features(self, sound: Array) -> Example:
        mel = mel_db(sound, self.rate_hz, BANDS, FRAMES, round(_WINDOW_S * self.rate_hz))
        return {"mel": mel.astype(np.float16)} | (self.correlator(sound) if self.correlator else {})


def _mlp(inputs: int, width: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, width), nn.GELU(), nn.Linear(width, outputs))


class Tame(Baseline):
    task, recipe_kind = LOCATION, TameRecipe
    presets: ClassVar[dict[str, dict[str, Any]]] = {
        "cpu": {"patch_bands": 14, "width": 96, "depth": 2, "expand": 1, "states": 4, "mirror": True}
        | {"max_steps": 2000, "batch_size": 64, "learning_rate": 3e-3, "weight_decay": 0.05, "warm_up": 0.05},
        "paper": {"epochs": 200, "batch_size": 64, "learning_rate": 1e-4, "workers": 4, "checkpoint_steps": 2000},
    }
    correlates = False

    def __init__(self, recipe: TameRecipe, facts: Facts) -> None:
        super().__init__(recipe, facts)
        self.array, width = AudioSettings(kind="audio", **facts["array"]), recipe.width
        sizes = recipe.model_dump(include={"patch_bands", "width", "depth", "expand", "states", "heads"})
        self.backbone = Backbone((len(self.array.microphones), BANDS, FRAMES), recipe.variant, **sizes)
        self.name_head, self.position_head = _mlp(width, width, len(facts["models"])), _mlp(width, width, 3)

    @cached_property
    def listener(self) -> Listener:
        return Listener(self.facts["sensor"], self.array, self.correlates)

    @classmethod
    def survey(cls, recipe: TameRecipe, clips: Sequence[Clip]) -> Facts:
        sensor, array = array_of(clips[0], recipe.sensor)
        clips = with_one_drone(clips)
        frames, listener = Frames(clips).thinned(_SURVEYED), Listener(sensor, array, cls.correlates)
        mel = np.array([listener(frame)["mel"] for frame in frames], float)
        places_m = np.array([lone_drone(frame, sensor)[0] for frame in frames])
        return {
            "sensor": sensor,
            "array": array.model_dump(mode="json", include=_HEARD_AS),
            "models": sorted({drones_in(clip[0])[0].model for clip in clips}),
            # One scale for all channels and segments keeps the levels, which tell direction and range.
            "mel_db": mel.mean(axis=(0, 1, 3)).round(1).tolist(),
            "centre_m": places_m.mean(axis=0).round(2).tolist(),
            "reach_m": round(float(np.linalg.norm(places_m, axis=1).mean()), 2),
        }

    def check(self, clips: Sequence[Clip]) -> None:
        array = array_of(clips[0], self.facts["sensor"])[1]
        if differing := sorted(key for key in _HEARD_AS if getattr(array, key) != getattr(self.array, key)):
            raise InputError(f"this model was trained on an array with other {' and '.join(differing)}")

    def examples(self, clips: Sequence[Clip]) -> SegmentExamples:
        mirrored = mirrors(self.array) if self.recipe.mirror else ()
        return SegmentExamples(
            with_one_drone(clips), self.listener, self.facts["sensor"], self.facts["models"], mirrored
        )

    def forward(self, batch: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
        """The airframes' logits, and the position."""
        token = self.backbone(self._scaled(batch["mel"]))
        offset = self.position_head(token).float()
        return self.name_head(token), offset.new_tensor(self.facts["centre_m"]) + 0.5 * self.facts["reach_m"] * offset

    def _scaled(self, mel: Tensor) -> Tensor:
        return (mel.float() - torch.tensor(self.facts["mel_db"], device=mel.device)[:, None]) / 10

    def losses(self, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        logits, position_m = self(batch)
        return {
            "airframe": functional.cross_entropy(logits.float(), batch["model"]),
            "position": self.recipe.position_weight * functional.l1_loss(position_m, batch["position_m"]),
        }

    def predict(self, frames: Iterable[Frame]) -> Iterator[Row]:
        sensor = self.facts["sensor"]
        return self._rows(({"clip": f.clip.id, "frame": f.index, "sensor": sensor}, self.listener(f)) for f in frames)

    def predict_files(self, inputs: Sequence[Path], draw: Path | None) -> Iterator[Row]:
        if draw is not None:
            raise InputError("--draw is for pictures and videos")
        count, rate_hz, channels = self.listener.samples, self.array.sample_rate_hz, len(self.array.microphones)
        for path, sound in wav_files(inputs, rate_hz, count):
            if len(sound) != channels:
                raise InputError(f"{path}: this model needs {channels} channels, and the file has {len(sound)}")
            yield from self._rows(
                ({"file": str(path), "time_s": end / rate_hz}, self.listener.features(sound[:, end - count : end]))
                for end in range(count, sound.shape[1] + 1, count)
            )

    def _rows(self, segments: Iterator[tuple[Row, Example]]) -> Iterator[Row]:
        while some := list(islice(segments, self.recipe.batch_size)):
            rows, examples = zip(*some, strict=True)
            batch = {name: np.stack([example[name] for example in examples]) for name in examples[0]}
            logits, position_m = self({name: torch.from_numpy(part).to(self.device) for name, part in batch.items()})
            for row, model, place_m in zip(rows, logits.argmax(dim=1).tolist(), position_m.tolist(), strict=True):
                yield row | {"model": self.facts["models"][model], "position_m": place_m}

    def draw(self, frames: Sequence[Frame], rows: Sequence[Row]) -> Array:
        return draw_flights(frames, rows, self.facts["sensor"])


class TamePhase(Tame):
    """The head corrects the measured direction, and gives a prior over the range that the echo sharpens."""

    correlates = True

    def __init__(self, recipe: TameRecipe, facts: Facts) -> None:
        super().__init__(recipe, facts)
        self.embed = _mlp(delays.EVIDENCE + 8, recipe.width, recipe.width)
        self.position_head = _mlp(2 * recipe.width, recipe.width, 10)

    @classmethod
    def survey(cls, recipe: TameRecipe, clips: Sequence[Clip]) -> Facts:
        places_m = array_of(clips[0], recipe.sensor)[1].microphones_m[:, :2]
        if np.linalg.matrix_rank(places_m - places_m[0], tol=0.01) < 2:
            raise InputError("tame-phase needs three or more microphones that, seen from above, are not in a line")
        return super().survey(recipe, clips)

    def forward(self, batch: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
        likelihoods = batch["likelihoods"]
        ranges = likelihoods.new_tensor(np.log(delays.RANGES_M / self.facts["reach_m"]))
        echo = (likelihoods / 2).softmax(dim=1)
        mean = (echo * ranges).sum(dim=1, keepdim=True)
        spread = ((echo * (ranges - mean) ** 2).sum(dim=1, keepdim=True) + 1e-4).log() / 4 + 1
        context = self.embed(
            torch.cat([batch["directions"].flatten(1), batch["evidence"], mean, spread], dim=1)
        ).float()
        token = self.backbone(self._scaled(batch["mel"]), context)
        outputs = self.position_head(torch.cat([token, context], dim=1)).float()
        guess, correction, (own, sureness, trust, doubt) = outputs[:, :3], outputs[:, 3:6], outputs[:, 6:].split(1, 1)
        prior = -25 * sureness.clamp(-3, 2).exp() * (ranges - 0.5 * own) ** 2
        chances = (prior + trust.sigmoid() * likelihoods).softmax(dim=1)
        measured = (chances * ranges).sum(dim=1, keepdim=True).exp() * (batch["directions"][:, 0] + 0.03 * correction)
        # The loudest thing may be a car or a bird, and then the head's own guess is the better.
        return self.name_head(token), self.facts["reach_m"] * measured.lerp(guess, (doubt - 4).sigmoid())
