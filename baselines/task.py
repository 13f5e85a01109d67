"""A task: what a prediction looks like, and how predictions are scored. It needs no PyTorch."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from simgen.store.dataset import Frame

Row = dict[str, Any]  # one prediction, as JSON has it
Scores = dict[str, Any]


class Prediction(BaseModel):
    """What the predictions of all tasks have. Keys that a task does not know are left alone."""

    model_config = ConfigDict(allow_inf_nan=False)

    clip: str
    frame: int = Field(ge=0)


class Task(NamedTuple):
    prediction: type[Prediction]
    score: Callable[[Sequence[Frame], Sequence[Any]], Scores]  # of the frames, and the predictions made on them
    sequential: bool = False  # its models need frames that follow each other
    read_folder: Callable[[Path, Sequence[Frame]], list[Row]] | None = None  # other programs' result files
