"""The RoI Transformer head: horizontal proposals, a stage that turns them, and one that classes and refines them."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.nn import functional

from baselines.pose.alignment import STRIDE
from baselines.pose.networks import convolution
from baselines.vehicles.regions import CHANGES, changed, changes_to, overlaps, pooled, turned, upright
from scenarios.airframes import VEHICLES

Labels = Mapping[str, Tensor]
_BACKGROUND = len(VEHICLES)
_ANCHOR_PX = 24.0
_LEAST_OVERLAP, _IGNORED_OVERLAP = 0.5, 0.1
_SHAKE = (0.08, 0.12, 0.15, 0.15, 0, 0.12)  # of the true boxes that join the proposals in training


def _taken(values: Tensor, indices: Tensor) -> Tensor:
    """From (batch, N, ...), each example's own (batch, M)."""
    return values[torch.arange(len(values), device=values.device)[:, None], indices]


def _box_loss(changes: Tensor, wanted: Tensor, share: Tensor, uncertainty: Tensor) -> Tensor:
    """Equation 4, averaged by `share`."""
    errors = functional.smooth_l1_loss(changes, wanted, reduction="none", beta=0.05).sum(-1)
    return (errors * share * uncertainty).sum() / share.sum().clamp(min=1)


class Proposer(nn.Module):
    """A region proposal network with one square anchor in each cell. Its scores peak in the middles of vehicles."""

    def __init__(self, width: int) -> None:
        super().__init__()
        last = nn.Conv2d(width // 2, 5, 1)
        nn.init.normal_(last.weight, std=0.01)
        last.bias = nn.Parameter(torch.tensor([-3.0, 0, 0, 0, 0]))
        self.layers = nn.Sequential(convolution(width, width // 2, 3), last)

    def forward(self, features: Tensor, count: int) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """For all cells the anchors and the outputs; for the `count` best peaks the regions and their scores."""
        maps = self.layers(features).float()
        rows, columns = (torch.arange(side, device=maps.device) for side in maps.shape[2:])
        middles = (torch.cartesian_prod(rows, columns).flip(1) + 0.5) * STRIDE
        anchors = torch.cat([middles, middles.new_tensor([_ANCHOR_PX, _ANCHOR_PX, 0]).expand(len(middles), 3)], 1)
        outputs, heat = maps.flatten(2).mT, maps[:, 0].detach().sigmoid()
        peaks = (heat * (heat == functional.max_pool2d(heat, 3, 1, 1))).flatten(1)
        scores, cells = peaks.topk(min(count, len(anchors)))
        regions = changed(anchors[cells], functional.pad(_taken(outputs.detach(), cells)[..., 1:], (0, 2)))
        return anchors, outputs, regions, scores

    @staticmethod
    def losses(anchors: Tensor, outputs: Tensor, labels: Labels) -> tuple[Tensor, Tensor]:
        boxes = labels["boxes"][:, None]
        offsets = turned(anchors[:, None, :2] - boxes[..., :2], -boxes[..., 4]) / boxes[..., 2:4].clamp(min=2 * STRIDE)
        apart, nearest = offsets.square().sum(-1).min(2)  # 1/4 at a vehicle's sides
        counts, logits = _taken(labels["counts"], nearest), outputs[..., 0]
        wanted = (-12 * apart.clamp(max=2)).exp() * counts
        errors = functional.binary_cross_entropy_with_logits(logits, wanted, reduction="none")
        focal = errors * (logits.sigmoid() - wanted).square() * (counts | (apart > 0.5))
        sought = _taken(labels["boxes"], nearest)
        share = wanted * (wanted > 0.1) * STRIDE**2 / sought[..., 2:4].prod(-1) * 4  # about 1 for each vehicle
        changes = changes_to(upright(sought), anchors)[..., :4]
        box = _box_loss(outputs[..., 1:], changes, share, _taken(labels["weight"], nearest))
        return 4 * focal.sum() / wanted.sum().clamp(min=1), box


class Stage(nn.Module):
    """From the features in regions, their classes and the changes that fit them to their vehicles."""

    def __init__(self, width: int, bins: int) -> None:
        super().__init__()
        self.bins, hidden = bins, 4 * width
        self.first = nn.Sequential(nn.Linear(width * bins**2, hidden, False), nn.BatchNorm1d(hidden), nn.ReLU(True))
        self.sized = nn.Linear(2, hidden)  # pooling hides a region's size, which tells a van from a bus
        self.second, self.last = nn.Linear(hidden, hidden), nn.Linear(hidden, _BACKGROUND + 1 + CHANGES)
        nn.init.normal_(self.last.weight, std=0.01)

    def forward(self, features: Tensor, regions: Tensor) -> tuple[Tensor, Tensor]:
        hidden = self.second(self.first(pooled(features, regions, self.bins)))
        hidden = hidden + self.sized((regions[..., 2:4].flatten(0, 1) / _ANCHOR_PX).log())
        outputs = self.last(hidden.relu()).float().unflatten(0, regions.shape[:2])
        return outputs[..., :-CHANGES], outputs[..., -CHANGES:]

    @staticmethod
    def losses(logits: Tensor, changes: Tensor, regions: Tensor, fits: Tensor, labels: Labels) -> tuple[Tensor, Tensor]:
        """Equation 7. `fits` are the overlaps of the regions with the labels."""
        fit, best = fits.max(2)
        counts = _taken(labels["counts"], best)
        found, judged = counts & (fit >= _LEAST_OVERLAP), counts | (fit < _IGNORED_OVERLAP)
        category = torch.where(found, _taken(labels["category"], best), _BACKGROUND)
        errors = functional.cross_entropy(logits.mT, category, reduction="none")
        wanted = changes_to(_taken(labels["boxes"], best), regions)
        return (errors * judged).mean(), _box_loss(changes, wanted, found, _taken(labels["weight"], best))


class RoiTransformer(nn.Module):
    def __init__(self, width: int, bins: int) -> None:
        super().__init__()
        self.proposer, self.turner, self.refiner = Proposer(width), Stage(width, bins), Stage(width, bins)

    def losses(self, features: Tensor, labels: Labels, count: int) -> dict[str, Tensor]:
        """Of the `count` regions of each example, half are proposed, and half are true boxes, shaken."""
        anchors, outputs, proposed, _ = self.proposer(features, count // 2)
        terms = [self.proposer.losses(anchors, outputs, labels)]
        shaken = self._shaken(labels, proposed)
        regions = torch.cat([proposed, upright(shaken)], 1)
        logits, changes = self.turner(features, regions)
        terms.append(Stage.losses(logits, changes, regions, overlaps(regions, upright(labels["boxes"])), labels))
        regions = torch.cat([changed(proposed, changes.detach()[:, : proposed.shape[1]]), shaken], 1)
        logits, changes = self.refiner(features, regions)
        terms.append(Stage.losses(logits, changes, regions, overlaps(regions, labels["boxes"]), labels))
        classes, boxes = zip(*terms, strict=True)
        return {"class": torch.stack(classes).sum(), "box": torch.stack(boxes).sum()}

    def detect(self, features: Tensor, count: int) -> tuple[Tensor, Tensor]:
        """Boxes (batch, count, 5), and their scores for each class."""
        *_, regions, objectness = self.proposer(features, count)
        regions = changed(regions, self.turner(features, regions)[1])
        logits, changes = self.refiner(features, regions)
        return changed(regions, changes), logits.softmax(2)[..., :_BACKGROUND] * objectness[..., None].sqrt()

    @staticmethod
    def _shaken(labels: Labels, proposed: Tensor) -> Tensor:
        """As many as were proposed. An example without vehicles shakes its proposals."""
        chosen = torch.multinomial(labels["counts"] + 1e-9, proposed.shape[1], replacement=True)
        boxes = torch.where(_taken(labels["counts"], chosen)[..., None], _taken(labels["boxes"], chosen), proposed)
        boxes = changed(boxes, torch.randn(*chosen.shape, CHANGES, device=boxes.device) * boxes.new_tensor(_SHAKE))
        boxes[..., 4] += torch.pi * torch.randint_like(chosen, 2)  # the first stage cannot tell front from back
        return boxes
