"""The networks: a branch turns planes into features, and two branches may be fused."""

from collections.abc import Mapping

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

from baselines.pose.alignment import STRIDE, aligned
from baselines.pose.inputs import BEAMS, CHANNELS
from scenarios.errors import InputError, RunError

_WINDOW_CELLS, _ATTENTION_HEADS = 8, 2


def convolution(inputs: int, outputs: int, size: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, padding=size // 2, bias=False), nn.BatchNorm2d(outputs), nn.ReLU(True)
    )


def _backbone(name: str, stages: int, channels: int, pretrained: bool) -> nn.Module:
    """The stages of a timm model from stride 4 on."""
    wanted = [STRIDE * 2**stage for stage in range(stages)]
    try:
        with torch.device("meta"):
            strides = timm.create_model(name, features_only=True).feature_info.reduction()
        chosen = [strides.index(stride) for stride in wanted]
    except (RuntimeError, ValueError):
        raise InputError(
            f"--set backbone={name}: timm has no such model with strides of {wanted}; try resnet18 or resnet50"
        ) from None
    try:
        return timm.create_model(name, pretrained, features_only=True, in_chans=channels, out_indices=chosen)
    except (OSError, RuntimeError) as error:
        raise RunError(f"the weights of {name} did not download ({error}); --set pretrained=false needs none") from None


def _recoloured(pictures: Tensor, strength: float) -> Tensor:
    """Each of (batch, height, width, channels) with another contrast, tint and saturation, and some noise."""
    pictures = pictures.float()

    def factor(spread: float, channels: int = 1) -> Tensor:
        return (strength * spread * torch.randn(len(pictures), 1, 1, channels, device=pictures.device)).exp()

    mean = pictures.mean((1, 2), keepdim=True)
    contrast = factor(0.4)
    if pictures.shape[3] == CHANNELS["rgb"]:  # some dark shapes become pale ones, so that paint gives nothing away
        contrast = contrast.where(torch.rand_like(contrast) >= 0.25 * strength, -contrast)
    pictures = torch.lerp(mean, pictures, contrast) * factor(0.12, pictures.shape[3])
    if pictures.shape[3] == CHANNELS["ir"]:  # a thermal camera may put the sky at any grey, and clip what is warm
        pictures = pictures + strength * (160 * torch.rand_like(mean) - mean) * torch.rand_like(mean).sqrt()
    pictures = torch.lerp(pictures.mean(3, keepdim=True), pictures, factor(0.6))
    return (pictures + strength * factor(1) * torch.randn_like(pictures[..., :1])).clamp(0, 255)


class Branch(nn.Module):
    """A backbone over the stacked planes of some sensors, and a neck that merges its stages at stride 4."""

    def __init__(
        self, kinds: Mapping[str, str], backbone: str, stages: int, width: int, pretrained: bool, jitter: float
    ) -> None:
        super().__init__()
        self.kinds, self.jitter = kinds, jitter
        self.backbone = _backbone(backbone, stages, sum(CHANNELS[kind] for kind in kinds.values()), pretrained)
        stage_channels = self.backbone.feature_info.channels()  # type: ignore[union-attr, operator]
        self.laterals = nn.ModuleList(convolution(channels, width, 1) for channels in stage_channels)

    def forward(self, planes: Mapping[str, Tensor]) -> Tensor:
        stacked = torch.cat([self._prepared(planes[sensor], kind) for sensor, kind in self.kinds.items()], dim=3)
        stages = self.backbone(stacked.permute(0, 3, 1, 2))
        *finer, merged = (lateral(stage) for lateral, stage in zip(self.laterals, stages, strict=True))
        for stage in reversed(finer):
            merged = stage + functional.interpolate(merged, size=stage.shape[2:])
        return merged

    def _prepared(self, plane: Tensor, kind: str) -> Tensor:
        """In training, with the paper's brightness jitter, and its dropout of depth and velocity."""
        gain = torch.full((len(plane), 1, 1, 1), 1 / 64, device=plane.device)
        if kind in (*BEAMS, "dvs"):
            dropped = self.training and kind in BEAMS and len(self.kinds) > 1
            return plane * (gain * (torch.rand_like(gain) > 0.1) if dropped else gain)
        if self.training:
            plane = _recoloured(plane, self.jitter) if self.jitter else plane
            return plane * (gain * (0.25 * torch.randn_like(gain)).exp()) + (0.2 * torch.randn_like(gain) - 1.8)
        return plane * gain - 1.8


class CrossAttention(nn.Module):
    """Each cell of one branch attends to the other's cells in its window. Over a whole frame, it would not fit."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.query, self.key_and_value = nn.Linear(width, width), nn.Linear(width, 2 * width)
        cells = torch.cartesian_prod(*[torch.arange(float(_WINDOW_CELLS))] * 2)
        self.register_buffer("distances", torch.cdist(cells, cells), persistent=False)
        self.shyness = nn.Parameter(torch.linspace(0.5, 3, _ATTENTION_HEADS).view(-1, 1, 1))  # of cells far away

    def forward(self, here: Tensor, there: Tensor) -> Tensor:
        batch, width, rows, columns = here.shape
        side = _WINDOW_CELLS

        def windows(features: Tensor, project: nn.Module) -> Tensor:
            tiles = features.permute(0, 2, 3, 1).reshape(-1, side, columns // side, side, width).transpose(1, 2)
            return (
                project(tiles.reshape(-1, side * side, width))
                .unflatten(2, (-1, width // _ATTENTION_HEADS))
                .transpose(1, 2)
            )

        queries, (keys, values) = windows(here, self.query), windows(there, self.key_and_value).chunk(2, dim=1)
        bias = (-self.shyness * self.distances).to(queries.dtype)  # type: ignore[operator]
        attended = (queries @ keys.transpose(2, 3) * keys.shape[3] ** -0.5 + bias).softmax(3) @ values
        tiles = attended.transpose(1, 2).reshape(-1, columns // side, side, side, width).transpose(1, 2)
        return tiles.reshape(batch, rows, columns, width).permute(0, 3, 1, 2)


class Fusion(nn.Module):
    """Equations 8 and 9, on the first branch's grid. The second joins by attention, and if `guided` by Algorithm 1."""

    def __init__(self, width: int, guided: bool) -> None:
        super().__init__()
        self.attention, self.guided = CrossAttention(width), guided
        self.merge = convolution((2 + guided) * width, width, 1)

    def forward(self, first: Tensor, second: Tensor, neighbours: Tensor | None) -> Tensor:
        guided = [aligned(second, neighbours)] if neighbours is not None and self.guided else []
        return self.merge(torch.cat([first, self.attention(first, second).to(first.dtype), *guided], dim=1))
