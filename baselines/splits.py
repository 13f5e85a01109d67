"""The clips and frames of a dataset that a command works on."""

from collections.abc import Sequence

from scenarios.errors import InputError, choices
from scenarios.plans import SPLITS
from simgen.store.dataset import Clip, Dataset, Frame


def clips_of(dataset: Dataset, split: str) -> list[Clip]:
    """`all` is every clip."""
    if split not in (names := (*SPLITS, "all")):
        raise InputError(f"no split {split!r}; {choices(split, names)}")
    if clips := list(dataset) if split == "all" else dataset.split(split):
        return clips
    advice = "finish it with the same `simgen generate`" if dataset.missing else "generate it again with more `clips`"
    raise InputError(f"{dataset.folder} has no clips in the {split} split; {advice} (three clips fill all splits)")


class Frames(Sequence[Frame]):
    """Every `stride`-th frame of each clip. A frame is made when asked for, so what it decodes is freed after use."""

    def __init__(self, clips: Sequence[Clip], stride: int = 1) -> None:
        if stride < 1:
            raise InputError("the stride must be 1 or more")
        self._places = [(clip, index) for clip in clips for index in range(0, len(clip), stride)]

    def thinned(self, most: int | None) -> "Frames":
        """At most so many, evenly spread."""
        fewer, count = Frames([]), min(most or len(self), len(self))
        fewer._places = [self._places[number * len(self) // count] for number in range(count)]
        return fewer

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, index: int) -> Frame:  # type: ignore[override]
        return Frame(*self._places[index])
