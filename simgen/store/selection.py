"""The filters that narrow a dataset, for Python and for every command alike."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from annotate.difficulty import LEVELS, THRESHOLDS
from scenarios.errors import InputError
from scenarios.fields import known_name
from sensors.arrays import Array
from sensors.kinds import reading_class
from sensors.readings import BeamReading, CameraReading
from simgen.progress import progress_bar
from simgen.store.clips import Clip

if TYPE_CHECKING:
    from simgen.store.dataset import Dataset

Names: TypeAlias = str | Iterable[str] | None
_OF_CLIPS = ("split", "town", "weather")


@dataclass(frozen=True)
class Filters:
    """No names means all."""

    sensor: tuple[str, ...] = ()
    split: tuple[str, ...] = ()
    town: tuple[str, ...] = ()
    weather: tuple[str, ...] = ()
    difficulty: tuple[str, ...] = ()
    stride: int = 1

    def __str__(self) -> str:
        words = [f"{key} {' or '.join(names)}" for key, names in asdict(self).items() if key != "stride" and names]
        return ", ".join(words + [f"stride {self.stride}"] * (self.stride > 1))


def family(kind: str) -> str:
    """`camera` or `beam` for the kinds that share their labels, and for any other its own name."""
    reading = reading_class(kind)
    return "camera" if issubclass(reading, CameraReading) else "beam" if issubclass(reading, BeamReading) else kind


def narrow(dataset: "Dataset", asked: Mapping[str, Names], stride: int) -> Filters:
    """A dataset's filters with more applied. Each name must be one that it still has."""
    if not dataset:
        raise InputError(f"{dataset.folder} has no clips yet; `simgen generate` makes them")
    if not isinstance(stride, int | np.integer) or stride < 1:
        raise InputError(f"a stride is a whole number, 1 or more, not {stride!r}")
    known = {key: [getattr(clip, key) for clip in dataset] for key in _OF_CLIPS}
    known |= {"sensor": list(dataset.sensors), "difficulty": list(dataset.filters.difficulty or LEVELS)}
    held: dict[str, Any] = asdict(dataset.filters) | {"stride": dataset.filters.stride * int(stride)}
    for key, given in asked.items():
        try:
            names = [given] if isinstance(given, str) else given or ()
            found = [name if name in known[key] else known_name(name, known[key], key) for name in names]
        except ValueError as error:
            raise InputError(f"{dataset.folder}: {error}") from None
        held[key] = tuple(dict.fromkeys(found)) or held[key]
    return Filters(**held)


def matching(clips: Iterable[Clip], filters: Filters) -> list[Clip]:
    for key in _OF_CLIPS:
        clips = [clip for clip in clips if getattr(clip, key) in (getattr(filters, key) or (getattr(clip, key),))]
    found = [replace(unbroken(clip, filters), _names=filters.sensor or None) for clip in clips]
    if filters.difficulty:
        narrowed = (_at_levels(clip, filters.difficulty) for clip in in_turn(found, "filtering"))
        found = [clip for clip in narrowed if clip]
    if not found:
        raise InputError(f"no frame matches {filters}; `simgen report` shows what the dataset covers")
    return found


def in_turn(clips: Iterable[Clip], doing: str | None = None) -> Iterator[Clip]:
    """Each clip, closed after its turn so that memory stays flat; with a progress bar if the work has a name."""
    for clip in progress_bar(doing, "clip", clips) if doing else clips:
        yield clip
        clip.close()


def unbroken(clip: Clip, filters: Filters) -> Clip:
    """The clip with every frame of the stride, whatever the difficulty."""
    return replace(clip, _indices=range(0, clip.frames, filters.stride))


def levels_of(difficulty_scores: Array) -> Array:
    return np.array(LEVELS, object)[np.searchsorted(THRESHOLDS, difficulty_scores, "right")]


def seen(clip: Clip) -> Array:
    """(frames, objects): whether any sensor shows the object. Where no sensor has labels of its own, all count."""
    labelled = any(family(settings.kind) in ("camera", "beam") for settings in clip.sensors.values())
    found = np.full((len(clip), len(clip.tracks)), not labelled)
    for name, settings in clip.sensors.items():
        match family(settings.kind):
            case "camera":
                found |= clip.stacked(f"sensors/{name}/boxes")["xyxy"].any(axis=-1)
            case "beam":
                found |= clip.stacked(f"sensors/{name}/returns")["returns"] > 0
    return found


def _at_levels(clip: Clip, levels: tuple[str, ...]) -> Clip:
    wanted = np.isin(levels_of(clip.stacked("objects")["difficulty_score"]), levels) & seen(clip)
    return replace(clip, _indices=tuple(np.array(clip.indices)[wanted.any(axis=1)].tolist()))
