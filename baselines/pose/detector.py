"""What the pose models share: one or more members, each a detector of its own, whose scores are fused."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, ClassVar, NamedTuple

import torch
from lightning_utilities import apply_to_collection
from pydantic import BeforeValidator, Field, model_validator
from torch import Tensor, nn

from baselines.baseline import Baseline, Example, Facts
from baselines.pose import drawing, footage
from baselines.pose.data import MULTIPLE_PX, PoseExamples, sight_lines, whole_window
from baselines.pose.detections import Detections, fuse_scores
from baselines.pose.heads import Head
from baselines.pose.inputs import BEAMS, CHANNELS
from baselines.pose.metrics import POSE
from baselines.pose.networks import Branch, Fusion
from baselines.pose.scene import View
from baselines.recipe import Recipe
from baselines.splits import cameras_of
from baselines.task import Row
from scenarios.errors import InputError
from scenarios.fields import EachOnce
from sensors.arrays import Array
from sensors.calibration import Pinhole
from sensors.settings import AnyCase, Whole
from simgen.store.dataset import Clip, Frame


def _listed(value: Any) -> Any:
    return value.split(",") if isinstance(value, str) else value


class BranchRecipe(Recipe):
    """The keys of any model whose networks are `Branch`es."""

    sensors: Annotated[tuple[Annotated[str, AnyCase], ...], BeforeValidator(_listed), EachOnce, Field(min_length=1)]
    backbone: str = "resnet50.a1_in1k"
    stages: Whole = Field(4, ge=1, le=4)
    width: Whole = Field(128, ge=8, multiple_of=8)
    crop_px: Whole | None = Field(None, ge=64, multiple_of=MULTIPLE_PX)
    background_crops: Whole = Field(3, ge=1)  # of each frame
    jitter: float = Field(0, ge=0, le=1)  # of colours, and the share of empty crops that are turned

    @model_validator(mode="before")
    @classmethod
    def _few_whole_frames_wait(cls, given: Any) -> Any:
        """A pool that suits crops would fill the memory with whole frames."""
        return given if given.get("crop_px") else given | {"pool": 0, "echo": 1}


class PoseRecipe(BranchRecipe):
    pose_weight: float = Field(1, ge=0)  # 0 learns boxes alone
    rarity: float | None = Field(None, gt=0)  # how many times fewer objects a picture will have than a training frame


Planes = tuple[tuple[str, str], ...]  # pairs of a camera and a sensor that is drawn in its view


class Plan(NamedTuple):
    """A member: the planes of its one or two branches. It answers in the view of the first plane."""

    name: str
    branches: tuple[Planes, ...]
    weight: float = 1.0
    guide: str | None = None

    @property
    def camera(self) -> str:
        return self.branches[0][0][0]


class Member(nn.Module):
    def __init__(self, plan: Plan, recipe: PoseRecipe, kinds: Mapping[str, str], head: Head) -> None:
        super().__init__()
        self.plan, self.head = plan, head
        shape = (recipe.backbone, recipe.stages, recipe.width, recipe.pretrained, recipe.jitter)
        self.branches = nn.ModuleList(Branch({s: kinds[s] for _, s in planes}, *shape) for planes in plan.branches)
        self.fusion = Fusion(recipe.width, plan.guide is not None) if len(plan.branches) > 1 else None

    def forward(self, batch: Mapping[str, Any]) -> Tensor:
        features = [
            branch({sensor: batch["planes"][camera][sensor] for camera, sensor in planes})
            for branch, planes in zip(self.branches, self.plan.branches, strict=True)
        ]
        return self.fusion(*features, batch.get("neighbours")) if self.fusion else features[0]


class Detector(Baseline):
    task = POSE
    recipe_kind: ClassVar[type[Recipe]] = PoseRecipe
    head: ClassVar[type[Head]]

    @classmethod
    def plans(cls, recipe: Any, kinds: Mapping[str, str], camera: str) -> list[Plan]:
        """`kinds` are those of the recipe's sensors, and `camera` is the one that the model answers in."""
        raise NotImplementedError

    def __init__(self, recipe: PoseRecipe, facts: Facts) -> None:
        super().__init__(recipe, facts)
        self.kinds, self.camera, self.categories = facts["kinds"], facts["camera"], facts["categories"]
        self._plans = self.plans(recipe, self.kinds, self.camera)
        heads = [self.head(recipe.width, len(self.categories), recipe.rarity) for _ in self._plans]
        self.members = nn.ModuleList(Member(p, recipe, self.kinds, h) for p, h in zip(self._plans, heads, strict=True))
        self.to(memory_format=torch.channels_last)

    @classmethod
    def survey(cls, recipe: PoseRecipe, clips: Sequence[Clip]) -> Facts:
        rig = clips[0].sensors
        usable = {name: sensor.kind for name, sensor in rig.items() if sensor.kind in CHANNELS}
        if lacking := [name for name in recipe.sensors if name not in usable]:
            raise InputError(
                f"this model is set to read {lacking[0]}, and the dataset has {', '.join(usable) or 'nothing'} for it; "
                f"choose among those with --set sensors=[...], or generate a dataset with {lacking[0]}"
            )
        cameras = cameras_of(clips[0])
        cameras = [name for name in recipe.sensors if name in cameras] or cameras
        if not cameras:
            raise InputError("returns are projected into a camera, and this dataset has none; generate it with one")
        kinds = {name: usable[name] for name in recipe.sensors}
        cls.plans(recipe, kinds, cameras[0])  # refuses a choice of sensors that the model cannot use
        categories = {found.category for clip in clips for found in clip[0].objects}
        if "drone" not in categories:
            raise InputError("the train split has no drones; generate it with a higher drones.count")
        return {"kinds": kinds, "camera": cameras[0], "categories": ["drone", *sorted(categories - {"drone"})]}

    def check(self, clips: Sequence[Clip]) -> None:
        rig = clips[0].sensors
        for name in (self.camera, *self.kinds):
            kind = self.kinds.get(name, "camera")
            if name not in (cameras_of(clips[0]) if kind == "camera" else [n for n in rig if rig[n].kind == kind]):
                raise InputError(
                    f"this run reads the {kind} sensor {name!r}, and the dataset has {', '.join(rig)}; "
                    "generate a dataset with it, or train with --set sensors=[...]"
                )

    def examples(self, clips: Sequence[Clip]) -> PoseExamples:
        views: dict[str, list[str]] = defaultdict(list, {self.camera: []})
        for camera, sensor in dict.fromkeys(
            pair for plan in self._plans for planes in plan.branches for pair in planes
        ):
            views[camera].append(sensor)
        return PoseExamples(
            clips,
            dict(views),
            self.categories,
            self.recipe.crop_px,
            self._plans[0].guide,
            self.recipe.background_crops,
            self.recipe.jitter,
        )

    def losses(self, batch: Any) -> dict[str, Tensor]:
        terms: dict[str, Any] = defaultdict(float)
        for plan, member in zip(self._plans, self.members, strict=True):
            own = member.head.losses(member(batch), batch["sight_lines"], batch["labels"][plan.camera])  # type: ignore[union-attr, operator]
            for name, term in own.items():
                terms[name] += term * (1 if name in ("heat", "box", "judge") else self.recipe.pose_weight)
        return dict(terms)

    def refined(self, found: Detections, view: View) -> Detections:
        return found

    def predict(self, frames: Iterable[Frame]) -> Iterator[Row]:
        reader = self.examples([])
        for frame in frames:
            views = reader.open(frame)
            main = views[self.camera]
            found = self._detect(reader.inputs(views, whole_window(main.grid.width, main.grid.height)), main.grid)
            shifts_m = [(main.view_from_world @ frame[plan.camera].world_from_sensor)[:3, 3] for plan in self._plans]
            moved = [own.seen_from(shift_m, main.grid) for own, shift_m in zip(found, shifts_m, strict=True)]
            place = {"clip": frame.clip.id, "frame": frame.index, "sensor": self.camera}
            fused = fuse_scores(moved, [plan.weight for plan in self._plans]) if len(moved) > 1 else moved[0]
            yield from (place | row for row in self.refined(fused, main).rows(self.categories, main.grid))
            for plan, own, shifted in zip(self._plans, found, moved, strict=True) if len(found) > 1 else ():
                # In another camera, a wrong depth would also move the box. So a part answers in its own, if it can.
                sensor, answer = (plan.camera, own) if views[plan.camera].as_taken else (self.camera, shifted)
                part = place | {"part": plan.name, "sensor": sensor}
                yield from (part | row for row in answer.rows(self.categories, main.grid))

    def predict_files(self, inputs: Sequence[Path], draw: Path | None) -> Iterator[Row]:
        kind = self.kinds.get(self.camera)
        if len(self.kinds) > 1 or kind in (None, *BEAMS, "dvs"):
            raise InputError(
                f"this run reads {', '.join(self.kinds)}, which pictures cannot feed; "
                "give a dataset, or train `center` with --set sensors=[rgb] or sensors=[ir]"
            )
        return footage.search(inputs, CHANNELS[kind], self._rows_in_picture, draw)

    def draw(self, frames: Sequence[Frame], rows: Sequence[Row]) -> Array:
        return drawing.sheet(frames, rows, self.camera)

    def _rows_in_picture(self, picture: Array) -> list[Row]:
        """A picture's lens is not known, so it gets boxes and no poses."""
        height, width = picture.shape[:2]
        grid, window = Pinhole(width, height, width / 2), whole_window(width, height)
        example = {
            "planes": {self.camera: {self.camera: window.cut(picture)}},
            "sight_lines": sight_lines(grid, window),
        }
        return self._detect(example, grid)[0].rows(self.categories, grid, posed=False)

    def _detect(self, example: Example, grid: Pinhole) -> list[Detections]:
        batch = apply_to_collection(PoseExamples.collate([example]), Tensor, Tensor.to, self.device)
        return [member.head.detect(member(batch), batch["sight_lines"], grid) for member in self.members]  # type: ignore[union-attr, operator]
