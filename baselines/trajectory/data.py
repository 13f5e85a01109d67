"""The PyTorch data set of the predictors."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from baselines.baseline import Example, Examples
from baselines.tracking.regions import region
from baselines.tracking.single import box_of, colour_picture
from baselines.tracking.truth import drones_of
from baselines.trajectory.flights import Flights, Span, flights_of
from baselines.trajectory.planned import planned_flights, scenario_like
from sensors.arrays import Array
from simgen.store.clips import Clip

GLIMPSES, CROP_PX = 3, 24  # of a drone, spread over the time that it is observed
_WINDOWS_A_DRONE = 16  # in each read


def glimpse_gap(span: Span) -> int:
    return max(span.past // GLIMPSES, 1)


def glimpsed_frames(span: Span, last: Array) -> Array:
    return (last[:, None] - glimpse_gap(span) * np.arange(GLIMPSES)).clip(0)


def crops_of(clip: Clip, camera: str, indices: Sequence[int]) -> dict[int, Array]:
    """By frame: (drones, side, side, 3), black where a drone is not seen."""
    drones, crops = drones_of(clip, camera), {}
    for index in indices:
        picture = colour_picture(clip[index], camera)
        crops[index] = np.zeros((len(drones.track_ids), CROP_PX, CROP_PX, 3), np.uint8)
        for drone in drones.present[index].nonzero()[0]:
            middle, size = box_of(drones.xyxy[index, drone])
            crops[index][drone] = region(picture, middle, 1.2 * size.max() + 2, CROP_PX)
    return crops


def glimpses_of(crops: dict[int, Array], span: Span, last: Array, drone: Array) -> Array:
    rows = [[crops[index][own] for index in row] for row, own in zip(glimpsed_frames(span, last), drone, strict=True)]
    return np.array(rows, np.uint8).reshape(-1, GLIMPSES, CROP_PX, CROP_PX, 3)


class Windows(Examples):
    """An item is some windows of one clip: first the recorded clips, then `planned` more that have no pictures.

    An example has `history_m` and `future_m`, both from the last true position, and `rig`. With a `camera`, that of a
    recorded clip also has `glimpses`.
    """

    def __init__(self, clips: Sequence[Clip], planned: int = 0, camera: str | None = None) -> None:
        self.clips, self.camera, self.span = clips, camera, Span.of(clips[0])
        self.scenario = scenario_like(clips[0]) if planned else None
        self.planned = planned if self.scenario else 0
        self._made: dict[int, tuple[Flights | None, dict[int, Array]]] = {}

    def __len__(self) -> int:
        return len(self.clips) + self.planned

    def read(self, index: int, rng: np.random.Generator) -> list[Example]:
        if index not in self._made:
            self._made[index] = self._make(index)
        (flights, crops), span = self._made[index], self.span
        if flights is None:
            return []
        last, drone = flights.windows(span, list(crops) or range(len(flights.seen)))
        chosen = rng.permutation(len(last))[: _WINDOWS_A_DRONE * len(flights.track_ids)]
        last, drone = last[chosen], drone[chosen]
        here_m = flights.position_m[last, drone]
        columns = {
            "history_m": (flights.history_m(span, last, drone) - here_m[:, None]).astype(np.float32),
            "future_m": (flights.future_m(span, last, drone) - here_m[:, None]).astype(np.float32),
            "rig": flights.rig(last, here_m).astype(np.float32),
        } | ({"glimpses": glimpses_of(crops, span, last, drone)} if crops else {})
        return [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]

    def _make(self, index: int) -> tuple[Flights | None, dict[int, Array]]:
        if self.scenario and index >= len(self.clips):
            return planned_flights(self.scenario, index - len(self.clips)), {}
        clip, gap = self.clips[index], glimpse_gap(self.span)
        # Only these frames are decoded, so windows end on them.
        indices = sorted({0, *range(self.span.past % gap, len(clip) - self.span.future, gap)})
        return flights_of(clip), crops_of(clip, self.camera, indices) if self.camera else {}

    @staticmethod
    def collate(examples: Sequence[Example]) -> dict[str, Tensor]:
        """`glimpses` are those of the examples that are `pictured`."""
        arrays = {name: np.array([own[name] for own in examples]) for name in ("history_m", "future_m", "rig")}
        arrays["pictured"] = np.array(["glimpses" in own for own in examples])
        glimpses = [own["glimpses"] for own in examples if "glimpses" in own]
        arrays["glimpses"] = np.array(glimpses, np.uint8).reshape(-1, GLIMPSES, CROP_PX, CROP_PX, 3)
        return {name: torch.from_numpy(values) for name, values in arrays.items()}


def mirrored(batch: dict[str, Tensor]) -> dict[str, Tensor]:
    """The mirror image of the rig's left is its right."""
    sign = batch["rig"].new_tensor([1, -1, 1])
    flipped = {name: batch[name] * sign for name in ("history_m", "future_m")}
    return batch | flipped | {"rig": batch["rig"] * torch.stack([sign, -sign]), "glimpses": batch["glimpses"].flip(3)}
