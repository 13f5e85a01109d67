"""Scores for any model's predictions."""

import os
from collections.abc import Sequence
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from baselines.catalogue import TASKS, look_up
from baselines.splits import Frames, all_clips_of
from baselines.task import Prediction, Row, Scores, Task
from scenarios.errors import InputError
from simgen.store.dataset import open_dataset

Folder = str | os.PathLike[str]


def score(task: str, data: Folder, predictions: Folder | Sequence[Row], split: str = "test", stride: int = 1) -> Scores:
    """`predictions` is a JSON file, the list that it would hold, or a folder of the task's result files.

    Those on other frames are left out.
    """
    chosen: Task = look_up(task, TASKS, "task")[1]
    dataset = open_dataset(data)
    frames = Frames(all_clips_of(dataset, split), stride)
    if chosen.read_folder and isinstance(predictions, str | os.PathLike) and Path(predictions).expanduser().is_dir():
        predictions = chosen.read_folder(Path(predictions).expanduser(), frames)
    given = read_predictions(chosen, predictions)
    lengths = {clip.id: len(clip) for clip in dataset}
    for number, prediction in enumerate(given):
        if prediction.frame >= lengths.get(prediction.clip, 0):
            place = f"frame {prediction.frame} of {prediction.clip!r}"
            raise InputError(f"prediction {number} is on {place}, which {dataset.folder} lacks; frames count from 0")
    scored = {(frame.clip.id, frame.index) for frame in frames}
    kept = [prediction for prediction in given if (prediction.clip, prediction.frame) in scored]
    if given and not kept:
        raise InputError(f"none of the predictions is on the {split} split; name theirs with --split")
    return {"split": split, "frames": len(frames)} | chosen.score(frames, kept)


def read_predictions(task: Task, source: Folder | Sequence[Row]) -> list[Prediction]:
    reader = TypeAdapter(list[task.prediction])  # type: ignore[name-defined]
    try:
        if isinstance(source, str | os.PathLike):
            return reader.validate_json(Path(source).expanduser().read_text("utf-8-sig"))
        return reader.validate_python(source)
    except OSError as error:
        raise InputError(f"{source}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{source}: not UTF-8 text; save it as UTF-8") from None
    except ValidationError as error:
        fault = error.errors()[0]
        place = ", ".join(map(str, fault["loc"][:2]))
        where = f"prediction {place}" if place else "the predictions must be one JSON list"
        advice = "; for result files, give their folder" * bool(task.read_folder and not place)
        raise InputError(f"{where}: {fault['msg'].removeprefix('Value error, ')}{advice}") from None
