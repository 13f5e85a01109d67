"""UA-CMDet (Sun et al., arXiv 2003.02437): an RGB, a thermal and a fusion branch, each with a head of its own."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from baselines.baseline import Baseline, Facts
from baselines.pose.detector import BranchRecipe
from baselines.pose.models import CPU_PRESET
from baselines.pose.networks import Branch
from baselines.splits import Frames
from baselines.task import Row
from baselines.vehicles import drawing
from baselines.vehicles.data import PairExamples, pictures_of, warped, whole
from baselines.vehicles.head import RoiTransformer
from baselines.vehicles.labels import illumination
from baselines.vehicles.metrics import ORIENTED
from baselines.vehicles.suppression import Found, merged
from scenarios.airframes import VEHICLES
from scenarios.errors import InputError
from sensors.arrays import Array
from sensors.rectangles import corners_of
from sensors.settings import AnyCase, Whole
from simgen.store.dataset import Clip, Frame
from simgen.store.flaws import Flaws

_KINDS = ("rgb", "ir")
_CROP_CHANCE = 0.4  # of a vehicle, if all classes were as common


class UaCmdetRecipe(BranchRecipe, Flaws):
    fusion: Annotated[Literal["concat", "add"], AnyCase] = "concat"
    uncertainty: bool = True
    zoom: float = Field(1, ge=0.25, le=4)
    bins: Whole = Field(7, ge=1, le=14)
    regions: Whole = Field(512, ge=4, le=4096)  # of an example, in training
    proposals: Whole = Field(500, ge=1, le=2000)  # of a picture, in prediction


_BOTH = {"sensors": ("rgb", "ir"), "misalign_px": 3, "min_contrast": 5}
_PAPER = {"width": 256, "epochs": 12, "batch_size": 2, "learning_rate": 1e-4, "weight_decay": 1e-4, "warm_up": 0.01}
_CPU = CPU_PRESET | {
    "zoom": 0.7,
    "bins": 5,
    "regions": 12,
    "proposals": 80,
    "echo": 2,
    "background_crops": 1,
    "val_frames": 60,
}


class UaCmdet(Baseline):
    """With one sensor, it is that sensor's branch alone. It answers in the thermal camera, if it reads one."""

    task, recipe_kind = ORIENTED, UaCmdetRecipe
    presets: ClassVar = {"cpu": _BOTH | _CPU, "paper": _BOTH | _PAPER | {"workers": 4, "checkpoint_steps": 2000}}

    def __init__(self, recipe: UaCmdetRecipe, facts: Facts) -> None:
        super().__init__(recipe, facts)
        self.cameras = {kind: name for kind, name in facts["cameras"].items() if name in recipe.sensors}
        self.camera, self.paired = [*self.cameras.values()][-1], len(self.cameras) > 1
        shape = (recipe.backbone, recipe.stages, recipe.width, recipe.pretrained, recipe.jitter)
        self.branches = nn.ModuleDict({kind: Branch({kind: kind}, *shape) for kind in self.cameras})
        self.merge = nn.Conv2d(2 * recipe.width, recipe.width, 1) if self.paired and recipe.fusion == "concat" else None
        names = [*self.cameras] + ["fusion"] * self.paired
        self.heads: Any = nn.ModuleDict({name: RoiTransformer(recipe.width, recipe.bins) for name in names})
        self.to(memory_format=torch.channels_last)

    @classmethod
    def survey(cls, recipe: UaCmdetRecipe, clips: Sequence[Clip]) -> Facts:
        rig = {name: sensor.kind for name, sensor in clips[0].sensors.items() if sensor.kind in _KINDS}
        if len({rig[name] for name in recipe.sensors if name in rig}) < len(recipe.sensors):
            raise InputError(
                f"ua-cmdet reads an RGB camera, a thermal one, or one of each, not {', '.join(recipe.sensors)}; "
                f"this dataset has {', '.join(rig) or 'neither'}; choose with --set sensors=[...]"
            )
        # Uncertainty compares both cameras' labels, even for a model that reads one.
        named = {rig[name]: name for name in (*(reversed(rig) if recipe.uncertainty else ()), *recipe.sensors)}
        if recipe.uncertainty and len(named) < len(_KINDS):
            raise InputError("uncertainty needs an RGB and a thermal camera in the dataset; --set uncertainty=false")
        cameras = {kind: named[kind] for kind in _KINDS if kind in named}
        _check_cameras(cameras, clips)
        counts = Counter(track["category"] for clip in clips for track in clip.tracks)
        if not counts.keys() & VEHICLES:
            raise InputError("the train split has no vehicles; generate it with `traffic`, as drone-vehicle does")
        return {"cameras": cameras, "vehicles": {name: counts[name] for name in VEHICLES}}

    def check(self, clips: Sequence[Clip]) -> None:
        _check_cameras(self.cameras, clips)

    def examples(self, clips: Sequence[Clip]) -> PairExamples:
        recipe, counts = self.recipe, np.maximum([*self.facts["vehicles"].values()], 1)
        chances = _CROP_CHANCE * np.sqrt(counts.mean() / counts)  # rare classes weigh as much in the score
        return PairExamples(
            Frames(clips),
            self.facts["cameras"],
            recipe,
            recipe.uncertainty,
            recipe.zoom,
            recipe.crop_px,
            chances.tolist(),
            recipe.background_crops,
        )

    def forward(self, pictures: Mapping[str, Tensor]) -> dict[str, Tensor]:
        features = {kind: branch({kind: pictures[kind]}) for kind, branch in self.branches.items()}
        if self.paired:
            rgb, ir = features.values()
            features["fusion"] = self.merge(torch.cat([rgb, ir], 1)) if self.merge else rgb + ir
        return features

    def losses(self, batch: Any) -> dict[str, Tensor]:
        """Equation 8. By equations 5 and 6, the fusion branch has the thermal labels and weights."""
        return {
            f"{name} {term}": loss
            for name, features in self(batch["pictures"]).items()
            for term, loss in self.heads[name]
            .losses(features, batch["labels"]["ir" if name == "fusion" else name], self.recipe.regions)
            .items()
        }

    def predict(self, frames: Iterable[Frame]) -> Iterator[Row]:
        """A pair is as far out of line as in training. The part `fusion` is the paper's UA-CMDet*."""
        for frame in frames:
            pictures = pictures_of(frame, self.cameras, self.recipe if self.paired else Flaws())
            found, place = self.detect(pictures), {"clip": frame.clip.id, "frame": frame.index, "sensor": self.camera}
            yield from (place | row for row in merged(found, illumination(pictures["rgb"]) if self.paired else 1))
            if self.paired:
                yield from (place | {"part": "fusion"} | row for row in merged({"fusion": found["fusion"]}))

    def detect(self, pictures: Mapping[str, Array]) -> dict[str, Found]:
        zoom, found = self.recipe.zoom, {}
        batch = {
            kind: torch.from_numpy(warped(own, *whole(own, zoom))[None]).to(self.device)
            for kind, own in pictures.items()
        }
        for name, features in self(batch).items():
            boxes, scores = (
                each[0].double().cpu().numpy() for each in self.heads[name].detect(features, self.recipe.proposals)
            )
            found[name] = corners_of(boxes) / zoom, scores
        return found

    def draw(self, frames: Sequence[Frame], rows: Sequence[Row]) -> Array:
        return drawing.sheet(frames, rows, self.camera)


def _check_cameras(cameras: Mapping[str, str], clips: Sequence[Clip]) -> None:
    for clip in clips:
        for kind, name in cameras.items():
            if name not in clip.sensors or clip.sensors[name].kind != kind:
                raise InputError(
                    f"this run reads the {kind} camera {name!r}, and the dataset has {', '.join(clip.sensors)}"
                )
        first, *others = (clip.sensors[name].grid(0) for name in cameras.values())
        if any(other != first for other in others):
            raise InputError(f"ua-cmdet needs {' and '.join(cameras.values())} to have the same width, height and lens")
