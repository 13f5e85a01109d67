"""The training loop, on Lightning."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import lightning
import numpy as np
import torch
from torch.utils.data import DataLoader
from tqdm import tqdm

from baselines.baseline import Baseline
from baselines.curves import write_curves
from baselines.runs import CHECKPOINT
from baselines.stream import Stream
from scenarios.errors import RunError
from simgen.outputs import new_file
from simgen.store.dataset import Clip

_CURVE_POINTS = 100


class Learner(lightning.LightningModule):
    def __init__(self, model: Baseline, clips: Sequence[Clip], steps: int) -> None:
        super().__init__()
        self.model, self.examples, self.steps = model, model.examples(clips), steps

    def train_dataloader(self) -> DataLoader[Any]:
        recipe = self.model.recipe
        # Filling the pool must not take longer than a short run itself.
        pool = min(recipe.pool, self.steps * recipe.batch_size // recipe.echo // 4)
        seed = (recipe.seed, self.global_step)
        return DataLoader(
            Stream(self.examples, recipe.echo, pool, seed, self.global_rank, self.trainer.world_size),
            recipe.batch_size,
            num_workers=recipe.workers,
            collate_fn=self.examples.collate,
            pin_memory=self.device.type == "cuda",
        )

    def training_step(self, batch: Any) -> dict[str, torch.Tensor]:
        terms = self.model.losses(batch)
        return {"loss": torch.stack(list(terms.values())).sum()} | {name: term.detach() for name, term in terms.items()}

    def configure_optimizers(self) -> Any:
        recipe = self.model.recipe
        adam = torch.optim.AdamW(self.parameters(), recipe.learning_rate, weight_decay=recipe.weight_decay, fused=True)
        rise = recipe.warm_up * self.steps + 1

        def share(step: int) -> float:
            return min((step + 1) / rise, float(1 + np.cos(np.pi * step / self.steps)) / 2)

        schedule = torch.optim.lr_scheduler.LambdaLR(adam, share)
        return {"optimizer": adam, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}


class Keeper(lightning.Callback):
    """Shows progress, and keeps the curves and the checkpoint in the run's folder."""

    def __init__(self, folder: Path, checkpoint_steps: int, progress: bool) -> None:
        self.folder, self.checkpoint_steps, self.progress = folder, checkpoint_steps, progress
        self.curves: list[dict[str, float]] = []
        self.spent = {"wall_s": 0.0, "cpu_s": 0.0, "loading_s": 0.0}
        self._recent: list[dict[str, torch.Tensor]] = []

    def state_dict(self) -> dict[str, Any]:
        return {"curves": self.curves, "spent": self.spent}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.curves, self.spent = state_dict["curves"], state_dict["spent"]

    def on_train_start(self, trainer: lightning.Trainer, _: Any) -> None:
        quiet = not (self.progress and trainer.is_global_zero)
        self._bar = tqdm(None, "training", trainer.max_steps, unit=" steps", initial=trainer.global_step, disable=quiet)
        self._wall_s, self._cpu_s = time.perf_counter(), time.process_time()

    def on_train_batch_start(self, *_: Any) -> None:
        self.spent["loading_s"] += time.perf_counter() - self._wall_s

    def on_train_batch_end(self, trainer: lightning.Trainer, _: Any, outputs: Any, *__: Any) -> None:
        step = trainer.global_step
        self._recent.append({name: value.detach() for name, value in outputs.items()})
        self._bar.update()
        saving = step % self.checkpoint_steps == 0 and step < trainer.max_steps
        if saving or step % max(trainer.max_steps // _CURVE_POINTS, 1) == 0 or step == trainer.max_steps:
            self._log(step)
        wall_s, cpu_s = time.perf_counter(), time.process_time()
        self.spent["wall_s"] += wall_s - self._wall_s
        self.spent["cpu_s"] += cpu_s - self._cpu_s
        if saving:
            self._save(trainer)
        self._wall_s, self._cpu_s = time.perf_counter(), time.process_time()

    def on_train_end(self, trainer: lightning.Trainer, _: Any) -> None:
        self._bar.close()
        if trainer.is_global_zero:
            write_curves(self.curves, self.folder)

    def _log(self, step: int) -> None:
        means = {name: torch.stack([terms[name] for terms in self._recent]).mean().item() for name in self._recent[0]}
        if not np.isfinite(means["loss"]):
            raise RunError(f"the loss is not a number at step {step}; try a lower learning_rate, or precision=32")
        self._recent.clear()
        self.curves.append({"step": step} | means)
        self._bar.set_postfix(loss=means["loss"], refresh=False)

    def _save(self, trainer: lightning.Trainer) -> None:
        if not trainer.is_global_zero:
            trainer.save_checkpoint(self.folder / CHECKPOINT)  # writes nothing, but every process must take part
            return
        with new_file(self.folder / CHECKPOINT) as draft:
            trainer.save_checkpoint(draft)
        write_curves(self.curves, self.folder)
