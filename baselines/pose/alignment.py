"""UAV-MM3D's Algorithm 1: LiDAR points tell each cell of one view where to look in another."""

import numpy as np
import torch
from scipy.spatial import KDTree
from torch import Tensor

from baselines.pose.scene import Returns, Window
from sensors.arrays import Array

STRIDE = 4  # pixels to a cell of the feature maps
RADIUS_CELLS, NEIGHBOURS = 4, 5


def neighbour_cells(here: Returns, there: Returns, window: Window) -> Array:
    """For each cell here, where its nearest points lie there: (rows, columns, NEIGHBOURS) of flat indices, or -1."""
    both = np.flatnonzero(window.holds(here.columns, here.rows) & window.holds(there.columns, there.rows))
    source, target = (
        (np.stack([seen.rows[both], seen.columns[both]], 1) - window[1::-1]) / STRIDE for seen in (here, there)
    )
    shape = (window.height // STRIDE, window.width // STRIDE)
    centres = np.indices(shape).reshape(2, -1).T + 0.5
    tree = KDTree(source, balanced_tree=False, compact_nodes=False)
    nearest = tree.query(centres, NEIGHBOURS, distance_upper_bound=RADIUS_CELLS)[1]
    cells = np.append(target.astype(np.int32) @ (shape[1], 1), -1)  # the tree gives len(source) for "none"
    return cells[nearest].reshape(*shape, NEIGHBOURS).astype(np.int32)


def mirrored_cells(cells: Array) -> Array:
    columns = cells.shape[1]
    return np.where(cells < 0, cells, cells + columns - 1 - 2 * (cells % columns))[:, ::-1]


def aligned(features: Tensor, cells: Tensor) -> Tensor:
    """The mean of the features (B, C, rows, columns) at each cell's neighbours; zero where it has none."""
    batch, channels, rows, columns = features.shape
    found = cells >= 0
    first = torch.arange(batch, device=cells.device).view(-1, 1, 1, 1) * (rows * columns)
    weights = found / found.sum(-1, keepdim=True).clamp(min=1)
    means = torch.nn.functional.embedding_bag(
        (cells.clamp(min=0) + first).view(-1, NEIGHBOURS),
        features.permute(0, 2, 3, 1).reshape(-1, channels).float(),
        mode="sum",
        per_sample_weights=weights.view(-1, NEIGHBOURS),
    )
    return means.view(batch, rows, columns, channels).permute(0, 3, 1, 2).to(features.dtype)
