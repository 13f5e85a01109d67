"""The network of `onestream`: a template and a search region, as tokens of one pretrained ViT."""

from typing import Any

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

from baselines.pose.networks import convolution
from scenarios.errors import InputError, RunError

CELL_PX, TOKEN_PX = 4, 16
_FINE_WIDTH, _TYPICAL_BOX_PX = 32, 16


def _transformer(name: str, side_px: int, pretrained: bool) -> Any:
    if not (timm.is_model(name) and name.startswith(("vit_", "deit_")) and f"patch{TOKEN_PX}_" in name):
        raise InputError(f"--set backbone={name}: give one of timm's plain ViTs, such as vit_small_patch16_224")
    try:
        return timm.create_model(name, pretrained, img_size=side_px, num_classes=0)
    except OSError as error:
        raise RunError(f"the weights of {name} did not download ({error}); --set pretrained=false needs none") from None


def _contrast(differences: Tensor, faint: float) -> Tensor:
    """Lights at night are a hundred times as bright as an unlit drone is dark."""
    return (1 + differences.abs() / faint).log().copysign(differences).permute(0, 3, 1, 2)


class OneStreamNetwork(nn.Module):
    """A token is wider than most drones. So a few convolutions keep the fine detail, and see what has moved."""

    def __init__(self, backbone: str, blocks: int, search_px: int, pretrained: bool) -> None:
        super().__init__()
        vit = _transformer(backbone, search_px, pretrained)
        width, side, fold = vit.embed_dim, search_px // TOKEN_PX, TOKEN_PX // CELL_PX
        self.embed, self.blocks, self.norm = vit.patch_embed.proj, vit.blocks[:blocks], nn.LayerNorm(width)
        for block in self.blocks:
            block.attn.fused_attn = False  # on a CPU, the fused kernel is several times slower for so few tokens
        places = vit.pos_embed.detach()[:, -side * side :].mT.unflatten(2, (side, side))
        self.search_places = nn.Parameter(places.clone())
        self.template_places = nn.Parameter(functional.avg_pool2d(places, 2) + 0.2 * torch.randn(1, width, 1, 1))
        self.fine = nn.Sequential(
            *(nn.Conv2d(6, 16, 4, 2, 1, bias=False), nn.BatchNorm2d(16), nn.ReLU(True)),
            *(nn.Conv2d(16, _FINE_WIDTH, 4, 2, 1, bias=False), nn.BatchNorm2d(_FINE_WIDTH), nn.ReLU(True)),
            convolution(_FINE_WIDTH, _FINE_WIDTH, 3),
        )
        self.gather = nn.Conv2d(_FINE_WIDTH, width, fold, fold)
        self.spread = nn.ConvTranspose2d(width, _FINE_WIDTH, fold, fold)
        self.head = nn.Sequential(*(convolution(_FINE_WIDTH, _FINE_WIDTH, 3) for _ in range(2)))
        self.answer = nn.Conv2d(_FINE_WIDTH, 5, 3, padding=1)
        middles = (torch.arange(search_px // CELL_PX) + 0.5) * CELL_PX
        self.cells: Tensor
        self.register_buffer("cells", torch.cartesian_prod(middles, middles).flip(1), persistent=False)
        self.to(memory_format=torch.channels_last)

    def forward(self, template: Tensor, search: Tensor, before: Tensor) -> tuple[Tensor, Tensor]:
        """For each of `cells`: the log odds that the target's middle is there, against its absence, and its box."""
        known, _ = self._tokens(template, template, self.template_places)
        sought, fine = self._tokens(search, before, self.search_places)
        tokens = self.norm(self.blocks(torch.cat([known, sought], dim=1))[:, known.shape[1] :])
        coarse = self.spread(tokens.mT.unflatten(2, self.search_places.shape[2:]))
        features = self.head(fine + coarse)
        with torch.autocast(features.device.type, enabled=False):
            odds, offset, size = self.answer(features.float()).flatten(2).mT.split([1, 2, 2], dim=2)
        boxes = torch.cat([self.cells + CELL_PX * offset, _TYPICAL_BOX_PX * size.clamp(-5, 5).exp()], dim=2)
        return 2 * odds[..., 0] - 5, boxes

    def _tokens(self, picture: Tensor, before: Tensor, places: Tensor) -> tuple[Tensor, Tensor]:
        picture = picture.float()
        shown = _contrast(picture - picture.mean((1, 2), keepdim=True), 8)
        fine = self.fine(torch.cat([shown, _contrast(picture - before, 4)], dim=1))
        return (self.embed(shown / 2) + self.gather(fine) + places).flatten(2).mT, fine
