"""`onestream`: a tracker of OSTrack's kind (Ye et al., 2022), for targets of a few pixels."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
import torch
from pydantic import Field
from scipy.special import logsumexp, softmax
from torch import Tensor
from torch.nn import functional

from baselines.baseline import Facts
from baselines.tracking.network import CELL_PX, TOKEN_PX, OneStreamNetwork
from baselines.tracking.regions import LAG_FRAMES, Pairs, region, search_side_px, template_of
from baselines.tracking.single import Box, SingleRecipe, SingleTracker
from baselines.tracking.truth import drones_of
from scenarios.errors import InputError
from sensors.arrays import Array
from sensors.settings import Whole
from simgen.store.clips import Clip

_SEEN_ODDS, _FOUND_AGAIN_ODDS = -3.0, 0.0  # as logarithms
_DOUBT, _DOUBT_A_MISS, _MOST_DOUBT = 0.08, 0.03, 0.5  # of where the target will be, in sides of the search region
_SIZE_DOUBT, _MOST_WIDENING = 0.2, 1.5
_VELOCITY_RATE, _SIZE_RATE, _COASTING = 0.6, 0.6, 0.9


class OneStreamRecipe(SingleRecipe):
    backbone: str = "vit_base_patch16_224.mae"
    blocks: Whole = Field(12, ge=1)
    search_px: Whole = Field(256, ge=2 * TOKEN_PX, multiple_of=2 * TOKEN_PX)  # the template has half


@dataclass
class Followed:
    template: Array
    middle: Array
    size: Array
    pictures: deque[Array]
    velocity: Array = field(default_factory=lambda: np.zeros(2))  # pixels a frame
    missed: int = 0
    doubt: float = _MOST_DOUBT / 2

    @property
    def side_px(self) -> float:
        return search_side_px(self.size) * min(1 + 0.05 * self.missed, _MOST_WIDENING)


class OneStream(SingleTracker):
    recipe_kind = OneStreamRecipe
    presets: ClassVar[dict[str, dict[str, Any]]] = {
        "cpu": {
            "backbone": "vit_tiny_patch16_224.augreg_in21k_ft_in1k",
            "blocks": 4,
            "search_px": 96,
            "max_steps": 2200,
            "batch_size": 24,
            "learning_rate": 1e-3,
            "weight_decay": 0.05,
            "warm_up": 0.05,
            "echo": 5,
            "pool": 2000,
            "val_frames": 540,
        },
        # OSTrack-256 on GOT-10k: 100 epochs of 60,000 pairs
        "paper": {"max_steps": 187_500, "learning_rate": 1e-4, "weight_decay": 1e-4, "warm_up": 0.01}
        | {"pool": 500, "workers": 8, "checkpoint_steps": 2000},
    }

    def __init__(self, recipe: OneStreamRecipe, facts: Facts) -> None:
        super().__init__(recipe, facts)
        self.network = OneStreamNetwork(recipe.backbone, recipe.blocks, recipe.search_px, recipe.pretrained)

    @classmethod
    def survey(cls, recipe: SingleRecipe, clips: Sequence[Clip]) -> Facts:
        facts = super().survey(recipe, clips)
        if not any(drones_of(clip, facts["camera"]).present.any() for clip in clips):
            raise InputError(f"{facts['camera']} sees no drone in the train split; generate it with drones in view")
        return facts

    def examples(self, clips: Sequence[Clip]) -> Pairs:
        return Pairs(clips, self.facts["camera"], self.recipe.search_px)

    def losses(self, batch: Any) -> dict[str, Tensor]:
        odds, boxes = self.network(batch["template"], batch["search"], batch["before"])
        true, present = batch["box"][:, None], batch["present"][:, None].float()
        reach = (true[..., 2:] / 8).clamp(min=CELL_PX / 2)
        wanted = present * (-(((self.network.cells - true[..., :2]) / reach) ** 2).sum(2) / 2).softmax(1)
        errors = {
            "middle": (boxes[..., :2] - true[..., :2]).abs() / true[..., 2:].clamp(min=CELL_PX),
            "size": (boxes[..., 2:] / true[..., 2:]).log().abs(),
        }
        # One choice among all cells and "absent", so that the odds can be weighed against where the target should be.
        place = functional.cross_entropy(functional.pad(odds, (0, 1)), torch.cat([wanted, 1 - present], dim=1))
        return {"place": place} | {name: 3 * (wanted * error.sum(2)).sum(1).mean() for name, error in errors.items()}

    def begin(self, picture: Array, box: Box) -> Followed:
        return Followed(template_of(picture, *box, self.recipe.search_px), *box, deque([picture], LAG_FRAMES))

    def follow(self, picture: Array, targets: Sequence[Followed]) -> list[Box | None]:
        search_px, regions = self.recipe.search_px, []
        for target in targets:
            target.middle = (target.middle + target.velocity).clip(0, picture.shape[1::-1])
            cut = (region(each, target.middle, target.side_px, search_px) for each in (picture, target.pictures[0]))
            regions.append((target.template, *cut))
            target.pictures.append(picture)
        answers = self.network(*(torch.from_numpy(np.stack(own)).to(self.device) for own in zip(*regions, strict=True)))
        odds, boxes = (answer.cpu().numpy() / scale for answer, scale in zip(answers, (1, search_px), strict=True))
        return list(map(_settle, targets, odds, boxes - (0.5, 0.5, 0, 0)))


def _settle(target: Followed, odds: Array, boxes: Array) -> Box | None:
    """`boxes` are in sides of the search region, from its middle."""
    boxes_px = boxes * target.side_px
    strayed, grown = boxes[:, :2] / target.doubt, np.log(boxes_px[:, 2:] / target.size) / (_SIZE_DOUBT + target.doubt)
    odds = odds - (strayed**2 + grown**2).sum(1) / 2
    best = boxes_px[odds.argmax()]
    agreeing = (np.abs(boxes_px[:, :2] - best[:2]) <= best[2:] / 4 + 1).all(1)
    if logsumexp(odds[agreeing]) < (_FOUND_AGAIN_ODDS if target.missed > LAG_FRAMES else _SEEN_ODDS):
        target.missed += 1
        target.doubt = min(target.doubt + _DOUBT_A_MISS, _MOST_DOUBT)
        target.velocity *= _COASTING
        return None
    shift, size = np.split(softmax(odds[agreeing]) @ boxes_px[agreeing], 2)
    target.velocity += _VELOCITY_RATE * shift / (1 + target.missed)
    target.middle, target.size = target.middle + shift, target.size * (size / target.size) ** _SIZE_RATE
    target.missed, target.doubt = 0, max(target.doubt / 2, _DOUBT)
    return target.middle, target.size
