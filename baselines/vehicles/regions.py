"""Turned regions of a feature map, as tensors (..., 5) of middle, length, width and angle, in pixels."""

import torch
from torch import Tensor
from torch.nn import functional

from baselines.pose.alignment import STRIDE
from sensors.rectangles import corners_of, overlap

CHANGES = 6
_CONTEXT = (1.2, 1.4)  # along and across, as in RoI Transformer
_MOST_GROWTH = 4.0  # a logarithm


def turned(points: Tensor, angle: Tensor) -> Tensor:
    x, y, cos, sin = points[..., 0], points[..., 1], angle.cos(), angle.sin()
    return torch.stack([x * cos - y * sin, x * sin + y * cos], -1)


def upright(boxes: Tensor) -> Tensor:
    """The horizontal boxes round them."""
    cos, sin = boxes[..., 4:].cos().abs(), boxes[..., 4:].sin().abs()
    sides = boxes[..., 2:4] * cos + boxes[..., 2:4].flip(-1) * sin
    return torch.cat([boxes[..., :2], sides, torch.zeros_like(cos)], -1)


def changes_to(boxes: Tensor, regions: Tensor) -> Tensor:
    """What turns regions into boxes. The angle is doubled, so a box and its half turn are one target with no jump."""
    shift = turned(boxes[..., :2] - regions[..., :2], -regions[..., 4]) / regions[..., 2:4]
    turn = 2 * (boxes[..., 4:] - regions[..., 4:])
    return torch.cat([shift, (boxes[..., 2:4] / regions[..., 2:4]).log(), turn.cos() / 2 - 0.5, turn.sin() / 2], -1)


def changed(regions: Tensor, changes: Tensor) -> Tensor:
    """The inverse of `changes_to`."""
    middle = regions[..., :2] + turned(changes[..., :2] * regions[..., 2:4], regions[..., 4])
    sides = regions[..., 2:4] * changes[..., 2:4].clamp(-_MOST_GROWTH, _MOST_GROWTH).exp()
    return torch.cat([middle, sides, regions[..., 4:] + torch.atan2(changes[..., 5:], changes[..., 4:5] + 0.5) / 2], -1)


def overlaps(regions: Tensor, boxes: Tensor) -> Tensor:
    """Of (batch, R, 5) with (batch, B, 5): (batch, R, B)."""
    first, second = (corners_of(each.cpu().numpy()) for each in (regions, boxes))
    return torch.from_numpy(overlap(first[:, :, None], second[:, None])).to(regions)


def pooled(features: Tensor, regions: Tensor, bins: int) -> Tensor:
    """Rotated RoI Align, with one sample in a bin and zeros outside the map: (batch * regions, bins² * channels)."""
    batch, channels, rows, columns = features.shape
    steps = (torch.arange(bins, device=regions.device) + 0.5) / bins - 0.5
    lattice = torch.cartesian_prod(steps, steps) * steps.new_tensor(_CONTEXT)
    regions = regions[:, :, None]
    points = (regions[..., :2] + turned(lattice * regions[..., 2:4], regions[..., 4])) / STRIDE - 0.5
    cells = points.floor()[..., None, :] + steps.new_tensor([(0, 0), (0, 1), (1, 0), (1, 1)])
    inside = cells.clamp(steps.new_zeros(2), steps.new_tensor([columns - 1, rows - 1]))
    weights = ((1 - (points[..., None, :] - cells).abs()) * (cells == inside)).prod(-1)
    example = torch.arange(batch, device=regions.device).view(-1, 1, 1, 1)
    flat = (example * rows + inside[..., 1].long()) * columns + inside[..., 0].long()
    table = features.permute(0, 2, 3, 1).reshape(-1, channels).float()
    samples = functional.embedding_bag(flat.view(-1, 4), table, mode="sum", per_sample_weights=weights.view(-1, 4))
    return samples.view(-1, bins * bins * channels)
