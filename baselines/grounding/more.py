"""`more-ground`: MoRe-UAV's baseline, a frozen vision-language model with two adapters."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from baselines.baseline import Example, Examples, Facts
from baselines.grounding.adapters import AlignmentAdapter, PrefixAdapter, motion_loss, perceptron
from baselines.grounding.backbones import Backbone, load_backbone
from baselines.grounding.grounder import WORD, Grounder, in_all_frames
from baselines.grounding.truth import has_area, pictures_of, target_boxes, with_expressions
from baselines.machine import choose_device
from baselines.recipe import Recipe
from scenarios.errors import RunError
from sensors.arrays import Array
from sensors.settings import Whole
from simgen.store.clips import Clip

_TYPICAL_SIZE = 0.07  # of a box, as a share of the picture
_FILLERS = {"a", "an", "the", "that", "it", "its", "and"}  # they tell of no motion, wherever they stand


class MoreRecipe(Recipe):
    backbone: str
    prefix_adapter: bool = True
    alignment_adapter: bool = True
    picture_px: Whole = Field(ge=64, le=2048)  # the width that the backbone sees
    key_frames: Whole = Field(ge=1, le=256)  # of a clip; boxes between them are interpolated
    width: Whole = Field(128, ge=8)


class Answer(NamedTuple):
    """Places and sizes are shares of the picture's sides."""

    logits: Tensor  # (sentences, frames, cells + 1): where the target's middle is; the last says "absent"
    middles: Tensor  # (frames, cells, 2): of the box that each cell stands for
    sizes: Tensor
    places: Tensor  # (cells, 2): of the cells themselves
    log_weights: Tensor | None  # of the prefix adapter


def key_frames(frames: int, most: int) -> Array:
    return np.unique(np.linspace(0, frames - 1, most).round().astype(int))


def tells_of_motion(spans: Sequence[tuple[int, int]], text: str, without_motion: str) -> list[bool]:
    """The weak labels: for each token, whether it is part of a word that the sentence without motion lacks."""
    kept, moving = _FILLERS | set(WORD.findall(without_motion.lower())), np.zeros(len(text), bool)
    for word in WORD.finditer(text):
        moving[word.start() : word.end()] = word[0].lower() not in kept
    return [bool(moving[start:end].any()) for start, end in spans]


class ClipExamples(Examples):
    """An example is a clip's key frames, with all its expressions."""

    collate: Any = list

    def __init__(self, clips: Sequence[Clip], most_frames: int) -> None:
        self.clips, self.most_frames = with_expressions(clips), most_frames

    def __len__(self) -> int:
        return len(self.clips)

    def read(self, index: int, rng: np.random.Generator) -> list[Example]:
        clip = self.clips[index]
        keys = key_frames(len(clip), self.most_frames)
        texts = [(each.text, each.text_without_motion) for each in clip.expressions]
        return [{"pictures": pictures_of(clip, keys), "texts": texts, "boxes": target_boxes(clip)[:, keys]}]


class MoreGround(Grounder):
    """The decoder reads the frames' tokens, the prefix, the sentence, and last one prompt for each frame. Its state at
    that prompt points at one of the frame's cells, which gives the box, or at "absent".
    """

    recipe_kind = MoreRecipe
    presets: ClassVar[dict[str, dict[str, Any]]] = {
        "cpu": {"backbone": "HuggingFaceTB/SmolVLM-256M-Instruct", "picture_px": 384, "key_frames": 8}
        | {"max_steps": 400, "batch_size": 1, "warm_up": 0.05, "weight_decay": 0.01, "val_frames": 150},
        "paper": {"backbone": "Qwen/Qwen2.5-VL-3B-Instruct", "picture_px": 644, "key_frames": 32, "width": 256}
        | {"max_steps": 20000, "batch_size": 1, "learning_rate": 2e-4, "warm_up": 0.03, "workers": 2},
    }

    def __init__(self, recipe: MoreRecipe, facts: Facts) -> None:
        super().__init__(recipe, facts)
        width, text = recipe.width, facts["text_channels"]
        self.cells = nn.Sequential(nn.LayerNorm(facts["cell_channels"]), nn.Linear(facts["cell_channels"], width))
        self.place = perceptron(2, width, width)
        self.frame_prompts = nn.Parameter(torch.randn(recipe.key_frames, text))
        self.prefix = PrefixAdapter(text, width) if recipe.prefix_adapter else None
        self.alignment = AlignmentAdapter(width) if recipe.alignment_adapter else None
        self.alignment_prompt = nn.Linear(width, text) if recipe.alignment_adapter else None
        self.query = nn.Sequential(nn.LayerNorm(text), nn.Linear(text, width + 1))
        self.key, self.box = perceptron(width, width, width), perceptron(width, width, 4)

    @classmethod
    def survey(cls, recipe: MoreRecipe, clips: Sequence[Clip]) -> Facts:
        facts = super().survey(recipe, clips)
        backbone = load_backbone(recipe.backbone, recipe.pretrained, choose_device(recipe.device), recipe.precision)
        channels = {"text_channels": backbone.width, "cell_channels": backbone.cell_channels}
        return facts | channels | {"pretrained": recipe.pretrained, "digest": backbone.digest}

    @property
    def backbone(self) -> Backbone:
        precision = "32" if self.recipe.precision == "32" else "auto"
        backbone = load_backbone(self.recipe.backbone, self.facts["pretrained"], self.device.type, precision)
        if backbone.digest != self.facts["digest"]:
            raise RunError(f"{self.recipe.backbone} has other weights than this run was trained on; train it again")
        return backbone

    def examples(self, clips: Sequence[Clip]) -> ClipExamples:
        return ClipExamples(clips, self.recipe.key_frames)

    def forward(self, pictures: Array, sentences: Sequence[str]) -> Answer:
        backbone, (frames, height, width) = self.backbone, pictures.shape[:3]
        step = backbone.multiple_px
        size = [max(round(self.recipe.picture_px * side / width / step), 1) * step for side in (width, height)]
        features = [backbone.features(picture, (size[0], size[1])) for picture in pictures]
        grid = torch.stack([own.cells for own in features]).float()
        counts = grid.new_tensor(grid.shape[2:0:-1])
        places = (torch.cartesian_prod(*map(torch.arange, grid.shape[1:3])).flip(1).to(grid) + 0.5) / counts
        cells = self.cells(grid.flatten(1, 2)) + self.place(4 * places - 2)

        ids = [torch.tensor(backbone.tokens(sentence)[0], device=self.device) for sentence in sentences]
        real = pad_sequence([torch.ones_like(own, dtype=torch.bool) for own in ids], batch_first=True)
        words = backbone.decoder.get_input_embeddings()(pad_sequence(ids, batch_first=True)).float()
        scale = words[real].square().mean().sqrt()  # the adapters work at unit scale, whatever the backbone's is
        prompts, prefix, log_weights = self.frame_prompts[:frames], words[:, :0], None
        if self.prefix:
            prefix, log_weights = self.prefix(words / scale, real)
        if self.alignment and self.alignment_prompt:
            cells = self.alignment(cells)
            prompts = prompts + self.alignment_prompt(cells.mean(1))
        asked = torch.cat([scale * prefix, words, scale * prompts.expand(len(words), -1, -1)], 1)
        real = functional.pad(real, (prefix.shape[1], frames), value=True)
        states = backbone.decode(torch.cat([own.tokens for own in features]), asked, real)[:, -frames:]

        query, absent = self.query(states.float()).split(self.recipe.width, 2)
        here = torch.einsum("sfw,fcw->sfc", query, self.key(cells)) * self.recipe.width**-0.5
        offsets, sizes = self.box(cells).float().split(2, 2)
        boxes = places + offsets / counts, _TYPICAL_SIZE * sizes.clamp(-5, 5).exp()
        return Answer(torch.cat([here, absent], 2).float(), *boxes, places, log_weights)

    def losses(self, batch: list[Example]) -> dict[str, Tensor]:
        terms: dict[str, Any] = defaultdict(float)
        for example in batch:
            for name, term in self._clip_losses(**example).items():
                terms[name] += term / len(batch)
        return dict(terms)

    def _clip_losses(self, pictures: Array, texts: Sequence[tuple[str, str]], boxes: Array) -> dict[str, Tensor]:
        answer = self(pictures, [text for text, _ in texts])
        present = torch.from_numpy(has_area(boxes)).to(self.device)
        low, high = answer.places.new_tensor(boxes / np.tile(pictures.shape[2:0:-1], 2))[:, :, None].split(2, 3)
        middle, size = (low + high) / 2, (high - low).clamp(min=1e-3)
        # The cells beside the right one are taught too, as the model may point at them.
        near = (-((answer.places - middle) / answer.places[0]).square().sum(3) / 2).softmax(2) * present[..., None]
        errors = (answer.middles - middle).abs() / size.clamp(min=answer.places[0]) + (answer.sizes / size).log().abs()
        terms = {
            "place": -(torch.cat([near, ~present[..., None]], 2) * answer.logits.log_softmax(2)).sum(2).mean(),
            "box": 2 * (near * errors.mean(3)).sum(2).mean(),
        }
        if answer.log_weights is not None:
            labels = [torch.tensor(tells_of_motion(self.backbone.tokens(pair[0])[1], *pair)) for pair in texts]
            terms["motion"] = motion_loss(answer.log_weights, pad_sequence(labels, batch_first=True).to(self.device))
        return terms

    def ground(self, pictures: Array, rate_hz: float, sentences: Sequence[str]) -> Array:
        keys = key_frames(len(pictures), self.recipe.key_frames)
        answer = self(pictures[keys], sentences)
        chosen = torch.arange(len(keys), device=self.device), answer.logits[..., :-1].argmax(2)
        middle, size = answer.middles[chosen], answer.sizes[chosen]
        xyxy = torch.cat([middle - size / 2, middle + size / 2], 2).cpu().numpy() * np.tile(pictures.shape[2:0:-1], 2)
        present = (answer.logits.softmax(2)[..., -1:] < 0.5).cpu().numpy()
        return np.stack([in_all_frames(keys, own, len(pictures)) for own in xyxy * present])
