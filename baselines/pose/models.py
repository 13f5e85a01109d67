"""The four pose models, and their presets."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from baselines.pose.detections import Detections
from baselines.pose.detector import Detector, Plan, PoseRecipe
from baselines.pose.heads import CenterHead, KeypointHead
from baselines.pose.inputs import BEAMS
from baselines.pose.ranging import with_measured_depth
from baselines.pose.scene import View
from scenarios.errors import InputError
from sensors.settings import AnyCase

_PAPER = {"epochs": 50, "batch_size": 4, "learning_rate": 1e-3, "workers": 4, "checkpoint_steps": 2000}
CPU_PRESET = {
    "backbone": "resnet18.a1_in1k",
    "stages": 3,
    "width": 64,
    "crop_px": 96,
    "max_steps": 1200,
    "batch_size": 24,
    "learning_rate": 2e-3,
    "weight_decay": 0.01,
    "warm_up": 0.05,
    "echo": 4,
    "pool": 2000,
    "val_frames": 120,
}
_SIM2REAL = CPU_PRESET | {
    "sensors": ("rgb",),
    "max_steps": 10000,
    "batch_size": 48,
    "crop_px": 64,
    "background_crops": 20,
    "echo": 1,
    "pool": 3000,
    "jitter": 1,
    "pose_weight": 0,
    "rarity": 30,  # about as many objects as a frame of the scenario `sim2real` has; a real one has one
}
_ALL_FOUR = ("rgb", "ir", "lidar", "radar")
_SCORE_WEIGHTS = {"rgb": 0.3, "ir": 0.3, "lidar": 0.2, "radar": 0.2, "dvs": 0.2}  # the paper's, which has no events


def _presets(*sensors: str) -> dict[str, dict[str, Any]]:
    return {"cpu": CPU_PRESET | {"sensors": sensors}, "paper": _PAPER | {"sensors": sensors}}


def _beams(kinds: Mapping[str, str]) -> list[str]:
    """LiDARs first."""
    return [name for kind in BEAMS for name in kinds if kinds[name] == kind]


class Center(Detector):
    """Heat-map regression. Several sensors get a detector each, with fusion at the level of scores."""

    head, presets = CenterHead, _presets("rgb") | {"sim2real": _SIM2REAL}

    @classmethod
    def plans(cls, recipe: Any, kinds: Mapping[str, str], camera: str) -> list[Plan]:
        return [
            Plan(name, (((camera if kind in BEAMS else name, name),),), _SCORE_WEIGHTS[kind])
            for name, kind in kinds.items()
        ]


class Yolo6d(Center):
    head = KeypointHead  # type: ignore[assignment]


class LgFusionRecipe(PoseRecipe):
    variant: Annotated[Literal["full", "mid_attention", "late", "rgb_branch", "ir_branch"], AnyCase] = "full"


class LgFusionNet(Detector):
    """Two branches, each a camera with the returns drawn in its view. The variants are those of Table 6."""

    head, recipe_kind, presets = CenterHead, LgFusionRecipe, _presets(*_ALL_FOUR)

    @classmethod
    def plans(cls, recipe: LgFusionRecipe, kinds: Mapping[str, str], camera: str) -> list[Plan]:
        cameras, beams = [name for name in kinds if kinds[name] not in BEAMS], _beams(kinds)
        if len(cameras) != 2 or "lidar" not in kinds.values():
            raise InputError("lgfusionnet reads two cameras and a LiDAR, as in sensors=[rgb,ir,lidar,radar]")
        first, second = (tuple((name, sensor) for sensor in (name, *beams)) for name in cameras)
        alone = [Plan("rgb_branch", (first,)), Plan("ir_branch", (second,))]
        return {
            "rgb_branch": alone[:1],
            "ir_branch": alone[1:],
            "late": alone,
            "mid_attention": [Plan("fused", (first, second))],
            "full": [Plan("fused", (first, second), guide=beams[0])],
        }[recipe.variant]


class RangeFusion(Detector):
    """One branch over all sensors. Depth is then measured, by the returns on each detection."""

    head, presets = CenterHead, _presets(*_ALL_FOUR)

    @classmethod
    def plans(cls, recipe: Any, kinds: Mapping[str, str], camera: str) -> list[Plan]:
        if not _beams(kinds):
            raise InputError("rangefusion needs a LiDAR or a radar among its sensors, as in sensors=[rgb,lidar]")
        planes = [(camera if kind in BEAMS else name, name) for name, kind in kinds.items()]
        return [Plan("fused", (tuple(sorted(planes, key=lambda pair: pair[0] != camera)),))]

    def refined(self, found: Detections, view: View) -> Detections:
        return with_measured_depth(found, view, _beams(self.kinds))
