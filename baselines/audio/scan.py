"""Mamba's selective scan in plain PyTorch, so that it runs on any device. Time is the first axis."""

from typing import Any

import torch
from torch import Tensor


def _accumulate(decay: Tensor, states: Tensor) -> Tensor:
    """In place, `states[t] += decay[t] * states[t - 1]` for each t in turn, but in 2 log2(length) steps."""
    if len(states) > 1:
        odd = states[1::2].addcmul_(decay[1::2], states[:-1:2])
        _accumulate(decay[1::2] * decay[:-1:2], odd)
        states[2::2].addcmul_(decay[2::2], states[1:-1:2])
    return states


class _Recurrence(torch.autograd.Function):
    """Its gradient is the same recurrence run backward, so no step in between is kept."""

    @staticmethod
    def forward(context: Any, decay: Tensor, inflow: Tensor) -> Tensor:
        states = _accumulate(decay, inflow.clone())
        context.save_for_backward(decay, states)
        return states

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor]:
        decay, states = context.saved_tensors
        following = -torch.arange(len(decay), device=decay.device) % len(decay)
        by_inflow = _accumulate(decay[following], gradient.flip(0)).flip(0)
        by_decay = torch.zeros_like(decay)
        torch.mul(by_inflow[1:], states[:-1], out=by_decay[1:])
        return by_decay, by_inflow


def selective_scan(inputs: Tensor, steps: Tensor, rates: Tensor, entry: Tensor, readout: Tensor) -> Tensor:
    """`h = exp(-step * rate) h + step * entry * input`, and the output is `readout . h`.

    `inputs` and `steps` are (time, batch, channels), `entry` and `readout` (time, batch, states), and `rates`
    (states, channels).
    """
    decay = torch.exp(steps[..., None, :] * -rates)
    states = _Recurrence.apply(decay, entry[..., None] * (steps * inputs)[..., None, :])
    return (states * readout[..., None]).sum(dim=-2)
