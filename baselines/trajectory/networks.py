"""`lstm` and `uavstrajectory`, after section 4.3 of UAV-MM3D."""

from collections.abc import Sequence
from typing import Any, ClassVar

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from baselines.baseline import Facts
from baselines.tracking.single import SingleRecipe, chosen_camera
from baselines.trajectory.data import GLIMPSES
from baselines.trajectory.predictor import Observed, Predictor, PredictorRecipe
from sensors.settings import Whole
from simgen.store.clips import Clip

_CPU = {
    "planned_clips": 1200,
    "max_steps": 10_000,
    "batch_size": 256,
    "learning_rate": 3e-3,
    "weight_decay": 0.05,
    "warm_up": 0.03,
    "pool": 20_000,
    "val_frames": 900,
    "checkpoint_steps": 1000,
}
# The paper gives no recipe.
_PAPER = _CPU | {"planned_clips": 10_000, "max_steps": 100_000, "width": 256, "learning_rate": 1e-3}
_TYPICAL_MPS, _TYPICAL_RANGE_M, _RATES, _CONTEXT = 3, 15, 3, 7


class LstmRecipe(PredictorRecipe):
    width: Whole = Field(128, ge=4)


class UavsRecipe(LstmRecipe, SingleRecipe):
    pass


class Lstm(Predictor):
    """It works in axes that point along the flight, so every heading teaches all others."""

    recipe_kind: ClassVar[type[PredictorRecipe]] = LstmRecipe
    presets: ClassVar[dict[str, dict[str, Any]]] = {"cpu": _CPU, "paper": _PAPER}

    def __init__(self, recipe: LstmRecipe, facts: Facts) -> None:
        super().__init__(recipe, facts)
        width = recipe.width
        self.encoder = nn.LSTM(3 * (1 + _RATES) + 1, width, batch_first=True)
        self.context = nn.Linear(_CONTEXT, width)
        self.decoder = nn.Sequential(
            *(nn.Linear(width, 2 * width), nn.GELU(), nn.Linear(2 * width, 2 * width), nn.GELU()),
            nn.Linear(2 * width, 3 * self.span.future),
        )

    def forward(self, observed: Observed) -> Tensor:
        axes = _along(observed.history_m)
        history_m, (to_rig_m, rig_left) = observed.history_m @ axes, (observed.rig @ axes).unbind(1)
        noisy = observed.noisy[:, None].float()
        rates = [history_m]
        for _ in range(_RATES):
            rates.append(rates[-1].diff(dim=1, prepend=rates[-1][:, :1]) * self.span.rate_hz)
            rates[-1][:, : len(rates) - 1] = 0
        # The higher rates of a noisy history are noise alone.
        rates[2:] = [rate * (1 - noisy[:, None]) for rate in rates[2:]]
        steps = torch.cat(
            [(torch.cat(rates, 2) / _TYPICAL_MPS).asinh(), noisy[:, None].expand_as(history_m[..., :1])], 2
        )
        context = torch.cat([(to_rig_m / _TYPICAL_RANGE_M).asinh(), rig_left, noisy], dim=1)
        features = self.fused(self.encoder(steps)[0][:, -1] + self.context(context), context, observed)
        velocities = self.decoder(features).unflatten(1, (-1, 3)) * _TYPICAL_MPS
        return velocities.cumsum(1) / self.span.rate_hz @ axes.mT

    def fused(self, motion: Tensor, context: Tensor, observed: Observed) -> Tensor:
        return motion


class UavsTrajectory(Lstm):
    """A gate mixes the history's features with those of the drone's crops. Without pictures it stays shut."""

    recipe_kind = UavsRecipe

    def __init__(self, recipe: UavsRecipe, facts: Facts) -> None:
        super().__init__(recipe, facts)
        self.looks = nn.Sequential(
            *(nn.Conv2d(3, 16, 4, 2, 1), nn.GELU(), nn.Conv2d(16, 32, 4, 2, 1), nn.GELU()),
            *(nn.Conv2d(32, 32, 3, 2, 1), nn.GELU(), nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Dropout(0.2)),
        )
        self.appearance = nn.Sequential(
            nn.Linear(32 * GLIMPSES + _CONTEXT, recipe.width), nn.GELU(), nn.Linear(recipe.width, recipe.width)
        )
        self.gate = nn.Linear(2 * recipe.width, recipe.width)
        nn.init.constant_(self.gate.bias, -3)

    @classmethod
    def survey(cls, recipe: Any, clips: Sequence[Clip]) -> Facts:
        return super().survey(recipe, clips) | {"camera": chosen_camera(clips[0], recipe.sensor)}

    def check(self, clips: Sequence[Clip]) -> None:
        super().check(clips)
        chosen_camera(clips[0], self.facts["camera"])

    def fused(self, motion: Tensor, context: Tensor, observed: Observed) -> Tensor:
        if observed.glimpses is None:
            return motion
        crops, pictured = observed.glimpses.flatten(0, 1).permute(0, 3, 1, 2).float(), observed.pictured
        crops = crops - crops.mean((2, 3), keepdim=True)
        looks = self.looks(crops / (4 + crops.square().mean((1, 2, 3), keepdim=True).sqrt()))
        appearance = self.appearance(torch.cat([looks.reshape(-1, 32 * GLIMPSES), context[pictured]], dim=1))
        gate = self.gate(torch.cat([motion[pictured], appearance], dim=1)).sigmoid()
        return motion.index_put((pictured,), motion[pictured].lerp(appearance, gate))


def _along(history_m: Tensor) -> Tensor:
    """(windows, 3, 3), whose columns are the level way that was flown lately, its left, and up."""
    x, y = functional.normalize(1e-6 - history_m[:, len(history_m[0]) // 2 - 1 :, :2].mean(1), dim=1).T
    zero = torch.zeros_like(x)
    return torch.stack([x, -y, zero, y, x, zero, zero, zero, zero + 1], dim=1).unflatten(1, (3, 3))
