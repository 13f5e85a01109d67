"""`track-ground`: detect, track, and choose the track that fits the sentence best."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from baselines.baseline import Facts
from baselines.grounding.grounder import Grounder
from baselines.grounding.lessons import lessons_of
from baselines.grounding.linking import Tracks, link
from baselines.grounding.matcher import Matcher, words_of
from baselines.grounding.movement import Conduct, conduct_of
from baselines.grounding.spotting import CropExamples, Looks, Spotter
from baselines.grounding.steadying import ground_steps
from baselines.pose.data import MULTIPLE_PX
from baselines.recipe import Recipe
from scenarios.errors import InputError
from sensors.arrays import Array
from sensors.settings import Whole
from simgen.progress import progress_bar
from simgen.store.clips import Clip


class TrackRecipe(Recipe):
    backbone: str = "resnet18.a1_in1k"
    stages: Whole = Field(3, ge=1, le=4)
    width: Whole = Field(64, ge=8, multiple_of=8)
    crop_px: Whole = Field(96, ge=64, multiple_of=MULTIPLE_PX)
    matcher_steps: Whole = Field(1200, ge=1)
    retellings: Whole = Field(10, ge=0)  # of each training clip


_CPU = {"max_steps": 1500, "batch_size": 24, "learning_rate": 2e-3, "weight_decay": 0.01, "warm_up": 0.05}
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
        read = progress_bar("tracking", "clip", clips, disable=not progress)
        lessons = [lesson for clip in read for lesson in lessons_of(clip, self.looks, self.recipe.retellings, rng)]
        if not lessons:
            raise InputError("no target of the train split can be tracked; generate it with a higher rate_hz")
        self.matcher.learn(lessons, self.recipe.matcher_steps, rng, progress)
        return {}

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
