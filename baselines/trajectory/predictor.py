"""What the predictors share: one model for clean and for noisy histories, on datasets and on flight logs."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from baselines.baseline import Baseline, Facts
from baselines.recipe import Recipe
from baselines.splits import by_clip
from baselines.task import Row
from baselines.trajectory import drawing
from baselines.trajectory.data import Windows, crops_of, glimpsed_frames, glimpses_of, mirrored
from baselines.trajectory.flights import OBSERVED_S, Span, flights_of
from baselines.trajectory.logs import Log
from baselines.trajectory.metrics import TRAJECTORY
from scenarios.errors import InputError
from sensors.arrays import Array
from sensors.settings import Whole
from simgen.store.clips import Clip, Frame

_WITHOUT_RIG = 0.25  # of the training windows, as a log names no rig


class PredictorRecipe(Recipe):
    noise_m: float = Field(0.1, gt=0, le=100)  # the standard deviation on each axis of a noisy history
    planned_clips: Whole = Field(0, ge=0)


class Observed(NamedTuple):
    """A batch of windows, in the world's axes."""

    history_m: Tensor  # from its last position
    noisy: Tensor
    rig: Tensor  # as `Flights.rig`, or 0
    pictured: Tensor
    glimpses: Tensor | None  # of the windows that are pictured


class Predictor(Baseline):
    task = TRAJECTORY
    recipe_kind: ClassVar[type[Recipe]] = PredictorRecipe

    def __init__(self, recipe: PredictorRecipe, facts: Facts) -> None:
        super().__init__(recipe, facts)
        self.span, self.camera = Span(facts["rate_hz"]), facts.get("camera")

    def forward(self, observed: Observed) -> Tensor:
        """(windows, future frames, 3), from the history's last position."""
        raise NotImplementedError

    @classmethod
    def survey(cls, recipe: Any, clips: Sequence[Clip]) -> Facts:
        span = Span.of(clips[0])
        if not any(len(flights_of(clip).windows(span, clip.indices)[0]) for clip in clips):
            raise InputError("the train split shows no drone; generate it with drones in view")
        return {"rate_hz": span.rate_hz}

    def check(self, clips: Sequence[Clip]) -> None:
        if (span := Span.of(clips[0])) != self.span:
            raise InputError(f"this run was trained at {self.span.rate_hz:g} Hz, and the dataset has {span.rate_hz:g}")

    def examples(self, clips: Sequence[Clip]) -> Windows:
        return Windows(clips, self.recipe.planned_clips, self.camera)

    def losses(self, batch: Any) -> dict[str, Tensor]:
        batch = mirrored(batch) if torch.rand(()) < 0.5 else batch
        history_m, draws = batch["history_m"], torch.rand(2, len(batch["rig"]), 1, 1, device=self.device)
        noisy, rig = draws[0] < 0.5, batch["rig"] * (draws[1] > _WITHOUT_RIG)
        history_m = history_m + noisy * self.recipe.noise_m * torch.randn_like(history_m)
        future_m = self._continued(Observed(history_m, noisy.flatten(), rig, batch["pictured"], batch["glimpses"]))
        # Or the last seconds, of which little can be known, would drown the first.
        weights = 1 / (1 + torch.arange(self.span.future, device=self.device) / self.span.rate_hz)
        return {"displacement": ((future_m - batch["future_m"]).norm(dim=2) @ weights).mean() / weights.sum()}

    def predict(self, frames: Iterable[Frame]) -> Iterator[Row]:
        span = self.span
        for clip, indices in by_clip(frames):
            flights, glimpses = flights_of(clip), None
            last, drone = flights.windows(span, indices)
            if not len(last):
                continue
            if self.camera:
                crops = crops_of(clip, self.camera, np.unique(glimpsed_frames(span, last)).tolist())
                glimpses = glimpses_of(crops, span, last, drone)
            for part, told in (({}, flights), ({"part": "noisy"}, flights.with_noise(self.recipe.noise_m, clip.id))):
                history_m = told.history_m(span, last, drone)
                futures_m = self.forecast(history_m, bool(part), flights.rig(last, history_m[:, -1]), glimpses)
                for index, own, future_m in zip(last.tolist(), drone, futures_m.tolist(), strict=True):
                    yield {
                        "clip": clip.id,
                        "frame": index,
                        "track_id": flights.track_ids[own],
                        "future_m": future_m,
                    } | part

    def predict_files(self, inputs: Sequence[Path], draw: Path | None) -> Iterator[Row]:
        if draw:
            raise InputError("--draw is for pictures and videos, and this model reads flight logs")
        for path in inputs:
            if not (histories := Log.read(path).histories(self.span)):
                raise InputError(f"{path} has no {OBSERVED_S} s of fixes without a gap")
            futures_m = self.forecast(np.array(list(histories.values())), noisy=True).tolist()
            for time_s, future_m in zip(histories, futures_m, strict=True):
                yield {"file_name": str(path), "time_s": round(time_s, 6), "future_m": future_m}

    def forecast(self, history_m: Array, noisy: bool, rig: Array | None = None, glimpses: Array | None = None) -> Array:
        """From histories (windows, observed frames, 3) to futures, in any frame whose z is up."""

        def tensor(values: Any, dtype: torch.dtype = torch.float32) -> Tensor:
            return torch.as_tensor(values, dtype=dtype, device=self.device)

        here_m, count = history_m[:, -1:], len(history_m)
        flags = (tensor([flag] * count, torch.bool) for flag in (noisy, glimpses is not None))
        rig = np.zeros((count, 2, 3)) if rig is None else rig
        pictures = None if glimpses is None else tensor(glimpses, torch.uint8)
        observed = Observed(tensor(history_m - here_m), next(flags), tensor(rig), next(flags), pictures)
        return (here_m + self._continued(observed).numpy(force=True)).round(3)

    def draw(self, frames: Sequence[Frame], rows: Sequence[Row]) -> Array:
        return drawing.from_above(frames, rows, self.span)

    def _continued(self, observed: Observed) -> Tensor:
        here_m = observed.history_m[:, -1:]
        with torch.autocast(self.device.type, enabled=False):  # 16 bits do not hold a path's curvature
            return here_m + self(observed._replace(history_m=observed.history_m - here_m))
