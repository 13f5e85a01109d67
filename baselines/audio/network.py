"""TAME's backbone and neck: a Mamba along time, one along frequency, and attention from one to the other."""

from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn import functional

from baselines.audio.scan import selective_scan

Variant = Literal["tfe", "sfe", "temporal", "spectral"]
_TAPS = 4


class MambaBlock(nn.Module):
    """Gu and Dao's block, with its norm and residual. Tokens are (time, batch, width)."""

    def __init__(self, width: int, inner: int, states: int) -> None:
        super().__init__()
        self.parts = [-(-width // 16), states, states]
        self.norm, self.widen = nn.LayerNorm(width), nn.Linear(width, 2 * inner, bias=False)
        self.taps = nn.Parameter(torch.empty(_TAPS, inner).uniform_(-0.5, 0.5))
        self.select, self.step = nn.Linear(inner, sum(self.parts), bias=False), nn.Linear(self.parts[0], inner)
        self.step.bias.data = torch.logspace(-2, -0.5, inner).expm1().log()
        self.log_rates = nn.Parameter(torch.arange(1, states + 1).log()[:, None].repeat(1, inner))
        self.skip, self.narrow = nn.Parameter(torch.ones(inner)), nn.Linear(inner, width, bias=False)

    def forward(self, tokens: Tensor) -> Tensor:
        inputs, gate = self.widen(self.norm(tokens)).float().chunk(2, dim=-1)
        past = functional.pad(inputs, (0, 0, 0, 0, _TAPS - 1, 0))
        inputs = inputs * self.taps[-1]
        for lag, tap in enumerate(self.taps[:-1]):  # a causal convolution, channel by channel
            inputs = inputs.addcmul(past[lag : lag + len(tokens)], tap)
        inputs = functional.silu(inputs)
        step, entry, readout = self.select(inputs).float().split(self.parts, dim=-1)
        steps = functional.softplus(self.step(step).float())
        outputs = selective_scan(inputs, steps, self.log_rates.exp(), entry, readout).addcmul(inputs, self.skip)
        return tokens + self.narrow(outputs * functional.silu(gate))


class Branch(nn.Module):
    """Equation 1, then the blocks. The learnt token comes last, where the scan has seen every patch."""

    def __init__(self, patches: int, patch_size: int, width: int, blocks: list[MambaBlock]) -> None:
        super().__init__()
        self.embed, self.token = nn.Linear(patch_size, width), nn.Parameter(torch.zeros(1, 1, width))
        self.places = nn.Parameter(0.02 * torch.randn(patches + 1, 1, width))
        self.blocks = nn.Sequential(*blocks, nn.LayerNorm(width))

    def forward(self, patches: Tensor, context: Tensor | float) -> Tensor:
        tokens = torch.cat([self.embed(patches).float(), self.token.expand(1, patches.shape[1], -1)])
        return self.blocks(tokens + self.places + context)


class Enhancement(nn.Module):
    """Equation 2: what the first attention finds in the other branch is the second one's query."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.first, self.second = (nn.MultiheadAttention(width, heads) for _ in range(2))

    def forward(self, tokens: Tensor, others: Tensor) -> Tensor:
        query = self.first(tokens, others, others, need_weights=False)[0]
        return tokens + self.second(query, others, others, need_weights=False)[0]


class Backbone(nn.Module):
    """From spectrograms (batch, channels, bands, frames) to one token each. The variants are those of Table 2."""

    def __init__(
        self,
        shape: tuple[int, int, int],
        variant: Variant,
        *,
        patch_bands: int,
        width: int,
        depth: int,
        expand: int,
        states: int,
        heads: int,
    ) -> None:
        super().__init__()
        channels, bands, frames = shape
        self.patch_bands = patch_bands
        cuts = {
            "temporal": (frames, channels * bands),
            "spectral": (bands // patch_bands, channels * patch_bands * frames),
        }
        self.axes = {"tfe": ["temporal", "spectral"], "sfe": ["spectral", "temporal"]}.get(variant, [variant])
        self.branches = nn.ModuleList(
            Branch(*cuts[axis], width, [MambaBlock(width, expand * width, states) for _ in range(depth)])
            for axis in self.axes
        )
        self.enhance = Enhancement(width, heads) if len(self.axes) > 1 else None

    def forward(self, mel: Tensor, context: Tensor | float = 0.0) -> Tensor:
        """`context` (batch, width) is added to every token."""
        patches = {
            "temporal": mel.permute(3, 0, 1, 2),
            "spectral": mel.unflatten(2, (-1, self.patch_bands)).permute(2, 0, 1, 3, 4).flip(0),  # from the top
        }
        lead, *others = (b(patches[axis].flatten(2), context) for axis, b in zip(self.axes, self.branches, strict=True))
        # Only the learnt token goes on, so only it need be enhanced.
        return (self.enhance(lead[-1:], *others) if self.enhance else lead)[-1]
