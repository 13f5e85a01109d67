"""MoRe-UAV's two adapters."""

import torch
from torch import Tensor, nn
from torch.nn import functional

PREFIX_PROMPTS = 4


def perceptron(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.GELU(), nn.Linear(hidden, outputs))


class PrefixAdapter(nn.Module):
    """The motion-aware prefix adapter: it learns which tokens tell of motion, and makes prompts of them."""

    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.scorer = nn.Linear(width, 1, bias=False)
        self.project = perceptron(width, hidden, PREFIX_PROMPTS * width)

    def forward(self, tokens: Tensor, real: Tensor) -> tuple[Tensor, Tensor]:
        """For tokens (sentences, length, width): the prompts, and the logarithms of the weights of equation 2."""
        log_weights = self.scorer(tokens)[..., 0].float().masked_fill(~real, -1e4).log_softmax(1)
        motion = (log_weights.exp()[..., None] * tokens).sum(1)  # equation 4
        return self.project(motion).unflatten(1, (PREFIX_PROMPTS, -1)), log_weights


def motion_loss(log_weights: Tensor, tells_of_motion: Tensor) -> Tensor:
    """Equation 3, with labels that sum to 1 in each sentence."""
    labels = tells_of_motion / tells_of_motion.sum(1, keepdim=True).clamp(min=1)
    return -(labels * log_weights).sum(1).mean()


class AlignmentAdapter(nn.Module):
    """The multi-view alignment adapter: each cell takes in the last frame's state, as far as it trusts it."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.fuse = perceptron(2 * width, width, width)
        self.gate = nn.Linear(2 * width, 1)

    def forward(self, frames: Tensor) -> Tensor:
        """(frames, cells, width), to the same."""
        states = [frames[0]]
        for own in frames:
            # The camera has moved, so a cell first looks for itself in the last state.
            before = functional.scaled_dot_product_attention(own, states[-1], states[-1])
            aligned = self.fuse(torch.cat([own, before], 1))  # equation 5
            trust = self.gate(torch.cat([own, aligned], 1)).sigmoid()
            states.append(trust * aligned + (1 - trust) * own)  # equation 6
        return torch.stack(states[1:])
