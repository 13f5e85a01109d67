"""The clips and frames of a dataset that a command works on."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from scenarios.errors import InputError, choices
from scenarios.plans import SPLITS
from sensors.settings import CameraSettings
from simgen.store.dataset import Clip, Dataset, Frame
from simgen.store.manifest import read_manifest

_SHORTEST_STRETCH = 60


def clips_of(dataset: Dataset, split: str) -> list[Clip]:
    """`all` is every clip."""
    if split not in (names := (*SPLITS, "all")):
        raise InputError(f"no split {split!r}; {choices(split, names)}")
    if clips := list(dataset) if split == "all" else dataset.split(split):
        return clips
    advice = "finish it with the same `simgen generate`" if dataset.missing else "generate it again with more `clips`"
    raise InputError(f"{dataset.folder} has no clips in the {split} split; {advice} (three clips fill all splits)")


def all_clips_of(dataset: Dataset, split: str) -> list[Clip]:
    """For a score, which would be of another benchmark if clips were lacking."""
    clips, missing = clips_of(dataset, split), set(dataset.missing)
    planned = read_manifest(dataset.folder)["clips"] if missing else []
    if lacking := [entry["id"] for entry in planned if entry["id"] in missing and split in (entry["split"], "all")]:
        raise InputError(f"{dataset.folder} lacks {lacking[0]}; finish it with the same `simgen generate`")
    return clips


def cameras_of(clip: Clip) -> list[str]:
    return [name for name, sensor in clip.sensors.items() if isinstance(sensor, CameraSettings)]


def one_camera(clip: Clip, named: Iterable[str | None]) -> str:
    """The camera that predictions name. Those that name none mean the rig's first."""
    if not (cameras := cameras_of(clip)):
        raise InputError("predictions are scored in a camera, and this dataset has none")
    first, *others = names = sorted({name or cameras[0] for name in named} or cameras[:1])
    if others or first not in cameras:
        raise InputError(f"the predictions are in {', '.join(names)}; all must be in one of {', '.join(cameras)}")
    return first


def by_clip(frames: Iterable[Frame]) -> Iterator[tuple[Clip, list[int]]]:
    """Each clip, with the numbers of its frames."""
    return ((clip, [frame.index for frame in own]) for clip, own in groupby(frames, lambda frame: frame.clip))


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

    def stretches(self, most: int | None) -> "Frames":
        """At most so many, in unbroken runs from the middles of evenly spread clips."""
        if most is None or most >= len(self):
            return self
        fewer, clips = Frames([]), list(by_clip(self))
        count = min(max(most // min(_SHORTEST_STRETCH, len(clips[0][1])), 1), len(clips))
        for clip, indices in (clips[number * len(clips) // count] for number in range(count)):
            start = max(len(indices) - most // count, 0) // 2
            fewer._places += [(clip, index) for index in indices[start : start + most // count]]
        return fewer

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, index: int) -> Frame:  # type: ignore[override]
        return Frame(*self._places[index])
