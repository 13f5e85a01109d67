"""`track-ground`: detect, track, and choose the track that fits the sentence best."""

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from baselines.baseline import Facts
from baselines.grounding.grounder import Grounder
from baselines.grounding.linking import Tracks, link
from baselines.grounding.matcher import Lesson, Matcher, words_of
from baselines.grounding.movement import Conduct, conduct_of
from baselines.grounding.spotting import CropExamples, Looks, Spotted, Spotter, true_spots
from baselines.grounding.steadying import ground_steps
from baselines.grounding.truth import pictures_of, target_boxes, with_expressions
from baselines.pose.data import MULTIPLE_PX
from baselines.pose.matching import overlap
from baselines.recipe import Recipe
from scenarios.errors import InputError
from sensors.arrays import Array
from sensors.settings import Whole
from simgen.progress import progress_bar
from simgen.store.clips import Clip

_VERSIONS = 2  # of each training clip, with other faults
_BOX_NOISE, _SCALE_NOISE, _LOOK_NOISE, _MISSED = 0.03, 0.08, 1.5, 0.04


class TrackRecipe(Recipe):
    backbone: str = "resnet18.a1_in1k"
    stages: Whole = Field(3, ge=1, le=4)
    width: Whole = Field(64, ge=8, multiple_of=8)
    crop_px: Whole = Field(128, ge=64, multiple_of=MULTIPLE_PX)
    matcher_steps: Whole = Field(1200, ge=1)


_CPU = {"max_steps": 1500, "batch_size": 16, "learning_rate": 2e-3, "weight_decay": 0.01, "warm_up": 0.05}
_CPU |= {"pool": 1000, "val_frames": 300}


class TrackGround(Grounder):
    """The trainer's steps teach the detector. The matcher then learns from true boxes, spoilt as a detector's are."""

    recipe_kind = TrackRecipe
    presets: ClassVar[dict[str, dict[str, Any]]] = {
        "cpu": _CPU,
        "paper": _CPU
        | {"backbone": "resnet50.a1_in1k", "stages": 4, "width": 128, "crop_px": 256, "max_steps": 30000}
        | {"learning_rate": 1e-3, "workers": 4, "val_frames": None, "checkpoint_steps": 2000},
    }

    def __init__(self, recipe: TrackRecipe, facts: Facts) -> None:
        super().__init__(recipe, facts)
        self.looks = Looks(facts["categories"], facts["colours"])
        self.spotter = Spotter(self.looks, recipe.backbone, recipe.stages, recipe.width, recipe.pretrained)
        self.matcher = Matcher(facts["vocabulary"], sum(map(len, self.looks))).requires_grad_(False)

    @classmethod
    def survey(cls, recipe: TrackRecipe, clips: Sequence[Clip]) -> Facts:
        said = [f"{each.text} {each.text_without_motion}" for clip in clips for each in clip.expressions]
        tracks = [track for clip in clips for track in clip.tracks]
        return super().survey(recipe, clips) | {
            "categories": sorted({track["category"] for track in tracks}),
            "colours": sorted({track["colour"] for track in tracks}),
            "vocabulary": sorted(set(words_of(" ".join(said)))),
        }

    def examples(self, clips: Sequence[Clip]) -> CropExamples:
        return CropExamples(clips, self.looks, self.recipe.crop_px)

    def losses(self, batch: Any) -> dict[str, Tensor]:
        return self.spotter.losses(batch)

    def tune(self, clips: Sequence[Clip], progress: bool) -> Facts:
        rng = np.random.default_rng(self.recipe.seed)
        described = progress_bar("tracking", " clips", with_expressions(clips), disable=not progress)
        if not (lessons := [lesson for clip in described for lesson in self._lessons(clip, rng)]):
            raise InputError("no target of the train split can be tracked; generate it with a higher rate_hz")
        self.matcher.learn(lessons, self.recipe.matcher_steps, rng, progress)
        return {}

    def _lessons(self, clip: Clip, rng: np.random.Generator) -> Iterator[Lesson]:
        """Sentences without motion are taught too, so that what they score is not owed to their being strange."""
        spots, rate_hz = true_spots(clip, self.looks), clip.details["rate_hz"]
        steps, targets = ground_steps(pictures_of(clip, range(len(clip))), spots), target_boxes(clip)
        for _ in range(_VERSIONS):
            tracks = link([self._spoilt(own, rng) for own in spots], steps, rate_hz)
            fits = overlap(tracks.xyxy, targets[:, None]).mean(2)
            taught = [(each, fit.argmax()) for each, fit in zip(clip.expressions, fits, strict=True) if any(fit > 0.5)]
            pairs = [(each.text, track) for each, track in taught]
            pairs += [(each.text_without_motion, track) for each, track in taught if rng.random() < 0.2]
            if pairs:
                yield Lesson(conduct_of(tracks, steps, rate_hz), *zip(*pairs, strict=True))

    def _spoilt(self, spots: Spotted, rng: np.random.Generator) -> Spotted:
        middle, size = rng.normal(0, _BOX_NOISE, (2, *spots.middle.shape)) * spots.box_px
        odds = np.exp(5 * spots.look + rng.normal(0, _LOOK_NOISE, spots.look.shape))
        look = np.hstack([own / own.sum(1, keepdims=True) for own in np.hsplit(odds, [len(self.looks.categories)])])
        px_per_m = spots.px_per_m * rng.lognormal(0, _SCALE_NOISE, len(look))
        spoilt = Spotted(spots.score, spots.middle + middle, spots.box_px + size, px_per_m, look)
        return spoilt.take(rng.random(len(look)) > _MISSED)

    def watch(self, pictures: Array, rate_hz: float) -> tuple[Tracks, Conduct]:
        spots = [self.spotter.spot(picture) for picture in pictures]
        tracks = link(spots, steps := ground_steps(pictures, spots), rate_hz)
        return tracks, conduct_of(tracks, steps, rate_hz)

    def ground(self, pictures: Array, rate_hz: float, sentences: Sequence[str]) -> Array:
        tracks, conduct = self.watch(pictures, rate_hz)
        if not len(tracks.look):
            return np.zeros((len(sentences), len(pictures), 4))
        with torch.autocast(self.device.type, enabled=False):
            return tracks.xyxy[self.matcher([conduct], [sentences])[0].argmax(1).cpu().numpy()]
