"""Running a trained model: `evaluate` and `predict`."""

import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from baselines.baseline import Baseline
from baselines.machine import choose_device, inference
from baselines.runs import load_run
from baselines.scoring import Folder, read_predictions
from baselines.splits import Frames, all_clips_of, clips_of
from baselines.task import Row, Scores
from scenarios.errors import InputError
from simgen.progress import progress_bar
from simgen.store.dataset import open_dataset
from simgen.store.manifest import MANIFEST


def evaluate(
    run: Folder, data: Folder, split: str = "test", stride: int = 1, device: str = "auto", progress: bool = True
) -> Scores:
    model = load_run(Path(run).expanduser(), choose_device(device))
    clips = all_clips_of(open_dataset(data), split)
    model.check(clips)
    frames = Frames(clips, stride)
    return {"split": split} | scores_of(model, frames, rows_on(model, frames, progress))


def predict(
    run: Folder,
    inputs: Folder | Sequence[Folder],
    split: str = "all",
    draw: Folder | None = None,
    device: str = "auto",
    progress: bool = True,
    sentence: str | None = None,
) -> list[Row]:
    """`inputs` are one dataset, or files of the kinds that the model reads and folders of them."""
    paths = [Path(path).expanduser() for path in ([inputs] if isinstance(inputs, str | os.PathLike) else inputs)]
    if absent := [path for path in paths if not path.exists()]:
        raise InputError(f"no file or folder {absent[0]}")
    if sentence is not None and (len(paths) != 1 or paths[0].is_dir()):
        raise InputError("--sentence is about one video; a dataset has its own sentences")
    model = load_run(Path(run).expanduser(), choose_device(device))
    if not any((path / MANIFEST).is_file() for path in paths):
        with inference(model.device.type, model.recipe.precision):
            to = None if draw is None else Path(draw).expanduser()
            rows = model.predict_files(paths, to) if sentence is None else model.find(sentence, paths[0], to)
            return list(progress_bar("predicting", "row", rows, disable=not progress))
    if len(paths) > 1 or draw is not None:
        raise InputError("a dataset must be the only input, and --draw is for pictures and videos")
    clips = clips_of(open_dataset(paths[0]), split)
    model.check(clips)
    return [row for row in rows_on(model, Frames(clips), progress) if "part" not in row]


def rows_on(model: Baseline, frames: Frames, progress: bool) -> list[Row]:
    with inference(model.device.type, model.recipe.precision):
        return list(model.predict(progress_bar("predicting", "frame", frames, disable=not progress)))


def scores_of(model: Baseline, frames: Frames, rows: Sequence[Row]) -> Scores:
    parts: dict[str | None, list[Row]] = defaultdict(list, {None: []})
    for row in rows:
        parts[row.get("part")].append(row)
    scores = {part: model.task.score(frames, read_predictions(model.task, own)) for part, own in parts.items()}
    return {"frames": len(frames)} | scores.pop(None) | ({"parts": scores} if scores else {})
