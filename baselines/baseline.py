"""What a model gives the trainer. A new baseline is one subclass, and one line in `catalogue`."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from torch import Tensor, device, nn
from torch.utils.data import default_collate

from baselines.recipe import Recipe
from baselines.task import Row, Task
from scenarios.errors import InputError
from sensors.arrays import Array
from simgen.store.dataset import Clip, Frame

Example = dict[str, Any]
Facts = dict[str, Any]


class Examples:
    """A map-style PyTorch data set. An item is the list of all examples that one read gives, such as a frame's crops.

    It is sent to the loader's workers, so it holds clips and settings, and no network.
    """

    collate = staticmethod(default_collate)

    def __len__(self) -> int:
        raise NotImplementedError

    def __getitem__(self, index: int) -> list[Example]:
        return self.read(range(len(self))[index], np.random.default_rng(index))

    def read(self, index: int, rng: np.random.Generator) -> list[Example]:
        raise NotImplementedError

    def augment(self, example: Example, rng: np.random.Generator) -> Example:
        """A variation of the example, which itself stays as it is."""
        return example


class Baseline(nn.Module):
    task: ClassVar[Task]
    recipe_kind: ClassVar[type[Recipe]]
    presets: ClassVar[dict[str, dict[str, Any]]]  # `cpu` and `paper`
    descends: ClassVar[bool] = True  # if not, `train` calls neither `examples` nor `losses`

    def __init__(self, recipe: Any, facts: Facts) -> None:
        super().__init__()
        self.recipe, self.facts = recipe, facts

    @property
    def device(self) -> device:
        return next((weights.device for weights in self.parameters()), device("cpu"))

    @classmethod
    def survey(cls, recipe: Any, clips: Sequence[Clip]) -> Facts:
        """What the model takes from its training clips, such as the categories. It is kept in the run as JSON."""
        raise NotImplementedError

    @classmethod
    def worth_scoring(cls, clips: Sequence[Clip]) -> Sequence[Clip]:
        """Those of the validation clips that `train` takes its frames from."""
        return clips

    def check(self, clips: Sequence[Clip]) -> None:
        """Raise InputError unless the model can run on these clips."""
        raise NotImplementedError

    def examples(self, clips: Sequence[Clip]) -> Examples:
        raise NotImplementedError

    def losses(self, batch: Any) -> dict[str, Tensor]:
        """Weighted terms: their sum is minimised, and each is logged."""
        raise NotImplementedError

    def tune(self, clips: Sequence[Clip], progress: bool) -> Facts:
        """What a model finds out on its training clips after the trainer's steps, if any. It joins the facts."""
        return {}

    def predict(self, frames: Iterable[Frame]) -> Iterator[Row]:
        """A row with the key `part` is what a part of the model says alone; `evaluate` scores those apart."""
        raise NotImplementedError

    def predict_files(self, inputs: Sequence[Path], draw: Path | None) -> Iterator[Row]:
        raise InputError("this model reads datasets only; give the folder of one")

    def find(self, sentence: str, video: Path, draw: Path | None) -> Iterator[Row]:
        raise InputError("this model takes no --sentence; track-ground does")

    def draw(self, frames: Sequence[Frame], rows: Sequence[Row]) -> Array:
        """One RGB picture of some of the predictions, beside the truth."""
        raise NotImplementedError
