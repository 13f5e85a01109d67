"""A second opinion on each peak of a heat map, for footage in which objects are far rarer than in training."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.nn import functional

from baselines.pose.alignment import STRIDE

_MOST_PEAKS, _LEAST_HEAT, _LEAST_REACH_PX = 150, 0.05, 5
_LEAST_SCORE = 0.01


def _peaks(heat: Tensor, count: int) -> Tensor:
    """The highest local maxima of maps (batch, categories, rows, columns), as rows of example, row and column."""
    highest = heat.amax(1)
    peaks = highest == functional.max_pool2d(highest, 3, 1, 1)
    return peaks.nonzero()[highest[peaks].topk(min(count, int(peaks.sum()))).indices]


def _classes(places: Tensor, labels: Mapping[str, Tensor], nothing: int) -> Tensor:
    """The category of the object whose middle each place lies in. A rotor of a large drone is no drone."""
    offsets = (places[:, None, [2, 1]] + 0.5) * STRIDE - labels["middle"]
    apart = (offsets.abs() / (labels["box_px"] / 4).clamp(min=_LEAST_REACH_PX)).amax(2)
    apart = functional.pad(apart.where(places[:, :1] == labels["example"], torch.inf), (0, 1), value=1)
    return functional.pad(labels["category"], (0, 1), value=nothing)[apart.argmin(1)]


class Judge(nn.Module):
    """Gives the chance of each category, and of nothing.

    A heat map's score cannot tell "a drone or a bird" from "a drone or a chimney". These chances can, so Bayes' rule
    can weigh the second `rarity` times as heavily.
    """

    def __init__(self, width: int, categories: int, rarity: float) -> None:
        super().__init__()
        self.categories, self.rarity = categories, rarity
        self.layers = nn.Sequential(nn.Linear(width, 128), nn.ReLU(), nn.Linear(128, categories + 1))

    def forward(self, features: Tensor, places: Tensor) -> Tensor:
        return self.layers(features.permute(0, 2, 3, 1)[places.unbind(1)]).float()

    def loss(self, features: Tensor, heat: Tensor, cells: Tensor, labels: Mapping[str, Tensor]) -> Tensor:
        """On the objects' own `cells`, and on the surest peaks, whose false ones are the hardest clutter."""
        objects = torch.column_stack([labels["example"], cells.flip(1)])
        places = torch.cat([objects, _peaks(heat, 3 * len(objects) // 2 + 8)])
        return 2 * functional.cross_entropy(self(features, places), _classes(places, labels, self.categories))

    def scores(self, features: Tensor, heat: Tensor) -> Tensor:
        """Maps like `heat`, of a batch of one, that are zero but at its peaks."""
        places = _peaks(heat, _MOST_PEAKS)
        places = places[heat.amax(1)[places.unbind(1)] >= _LEAST_HEAT]
        odds = self(features, places).softmax(1)
        chances = odds[:, :-1] / (odds[:, :-1].sum(1, keepdim=True) + self.rarity * odds[:, -1:])
        scores = torch.zeros_like(heat)
        scores.permute(0, 2, 3, 1)[places.unbind(1)] = chances * (chances >= _LEAST_SCORE)
        return scores
