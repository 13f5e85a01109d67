"""`train`: from a model's name and a dataset to a finished run."""

import json
import logging
import math
import pickle
import sys
import warnings
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import cv2
import lightning
import torch
from filelock import FileLock, Timeout

from baselines import runs
from baselines.baseline import Baseline
from baselines.catalogue import MODELS, look_up
from baselines.loop import Keeper, Learner
from baselines.machine import choose_device, choose_precision
from baselines.recipe import Recipe, make_recipe
from baselines.running import rows_on, scores_of
from baselines.scoring import Folder
from baselines.splits import Frames, clips_of
from baselines.task import Scores
from scenarios.errors import InputError, RunError, choices
from scenarios.loading import Overrides
from simgen.store.dataset import Clip, open_dataset
from simgen.store.shard import fingerprint

_PRECISIONS = {"32": "32-true", "bf16": "bf16-mixed", "16": "16-mixed"}


def train(
    model: str, data: Folder, out: Folder, preset: str | None = None, overrides: Overrides = (), progress: bool = True
) -> Scores:
    """Train, or go on where the same call stopped. Returns the validation split's scores, in the first process."""
    name, kind = look_up(model, MODELS, "model")
    if preset is None:
        asked = make_recipe(kind.recipe_kind, kind.presets["cpu"], overrides).device
        preset = "paper" if choose_device(asked) == "cuda" else "cpu"
    if preset not in kind.presets:
        raise InputError(f"no preset {preset!r}; {choices(preset, kind.presets)}")
    recipe = make_recipe(kind.recipe_kind, kind.presets[preset], overrides)
    dataset, folder = open_dataset(data), Path(out).expanduser()
    clips = clips_of(dataset, "train")
    if dataset.missing and progress:
        print(
            f"note: {dataset.folder} lacks {len(dataset.missing):,} of its clips; this run leaves them out",
            file=sys.stderr,
        )
    facts = kind.survey(recipe, clips)
    val_frames = Frames(kind.worth_scoring(clips_of(dataset, "val")))
    val_frames = (val_frames.stretches if kind.task.sequential else val_frames.thinned)(recipe.val_frames)
    source = {"scenario": fingerprint(dataset.scenario), "clips": zlib.crc32(" ".join(c.id for c in clips).encode())}
    description = runs.describe(name, preset, recipe.model_dump(mode="json"), source, facts)
    runs.check_folder(folder, description)
    # A run keeps its length when it resumes on more devices, or fewer.
    begun = runs.read_description(folder) if (folder / runs.DESCRIPTION).exists() else {}
    description["steps"] = steps = begun.get("steps") or _steps(recipe, clips)

    keeper = Keeper(folder, recipe.checkpoint_steps, progress)
    with _quiet_lightning():
        trainer = _trainer(recipe, steps, keeper)
        if not trainer.is_global_zero:
            if kind.descends and not (folder / runs.WEIGHTS).exists():
                _fit(trainer, kind(recipe, facts), clips, folder)
            return {}
        with _claimed(folder):
            runs.check_folder(folder, description)  # again: another run may have come first
            if not (folder / runs.WEIGHTS).exists():
                torch.manual_seed(recipe.seed)
                network = kind(recipe, facts)
                runs.write_json(folder / runs.DESCRIPTION, description)
                if kind.descends:
                    _fit(trainer, network, clips, folder)
                description |= keeper.spent if kind.descends else {"steps": 0}
                description["facts"] = facts | network.to(choose_device(recipe.device)).eval().tune(clips, progress)
                runs.write_json(folder / runs.DESCRIPTION, description)
                runs.save_weights(network, folder)
            (folder / runs.CHECKPOINT).unlink(missing_ok=True)
            return _validate(folder, val_frames, choose_device(recipe.device), progress)


def _steps(recipe: Recipe, clips: Sequence[Clip]) -> int:
    in_a_step = recipe.batch_size * recipe.devices * recipe.nodes
    return recipe.max_steps or math.ceil(recipe.epochs * sum(map(len, clips)) / in_a_step)


def _trainer(recipe: Recipe, steps: int, keeper: Keeper) -> lightning.Trainer:
    device, processes = choose_device(recipe.device), recipe.devices * recipe.nodes
    if device == "cuda" and recipe.devices > torch.cuda.device_count():
        raise InputError(f"--set devices={recipe.devices}: this machine has {torch.cuda.device_count()} GPUs")
    return lightning.Trainer(
        accelerator=device,
        devices=recipe.devices,
        num_nodes=recipe.nodes,
        strategy="ddp" if processes > 1 else "auto",
        precision=_PRECISIONS[choose_precision(recipe.precision, device)],  # type: ignore[arg-type]
        max_steps=steps,
        callbacks=[keeper],
        logger=False,
        enable_checkpointing=False,
        enable_progress_bar=False,
        enable_model_summary=False,
        benchmark=device == "cuda",
    )


def _fit(trainer: lightning.Trainer, model: Baseline, clips: Sequence[Clip], folder: Path) -> None:
    checkpoint = folder / runs.CHECKPOINT
    if checkpoint.exists():
        try:
            torch.load(checkpoint, "cpu", weights_only=True, mmap=True)
        except (pickle.UnpicklingError, RuntimeError, OSError):
            raise RunError(f"{checkpoint} is damaged, or holds more than numbers; delete it to start again") from None
    resumed = checkpoint if checkpoint.exists() else None
    trainer.fit(Learner(model.train(), clips, trainer.max_steps), ckpt_path=resumed, weights_only=True)


def _validate(folder: Path, frames: Frames, device: str, progress: bool) -> Scores:
    if not (folder / "val.json").exists():
        model = runs.load_run(folder, device)
        rows = rows_on(model, frames, progress)
        picture = model.draw(frames, [row for row in rows if "part" not in row])
        (folder / "predictions.png").write_bytes(cv2.imencode(".png", picture[..., ::-1])[1])
        runs.write_json(folder / "val.json", {"split": "val"} | scores_of(model, frames, rows))
    return json.loads((folder / "val.json").read_bytes())


@contextmanager
def _claimed(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(folder / runs.LOCK, blocking=False):
            yield
    except Timeout:
        raise InputError(f"another `simgen train` is at work in {folder}") from None


@contextmanager
def _quiet_lightning() -> Iterator[None]:
    """Its banners and hints are about options that users of simgen do not have."""
    loggers = [logging.getLogger(f"lightning.{part}") for part in ("pytorch", "fabric")]
    levels = [logger.level for logger in loggers]
    try:
        for logger in loggers:
            logger.setLevel(logging.WARNING)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="lightning")
            yield
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)
