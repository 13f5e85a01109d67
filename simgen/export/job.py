"""What all formats share: the choice of sensors, the walk over frames, and the record of what was written."""

import json
import os
import re
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any

from pydantic import ValidationError

import simgen
from annotate.objects import ObjectLabel
from scenarios.airframes import CATEGORIES
from scenarios.errors import InputError
from scenarios.fields import known_name
from simgen.export import FORMATS, Format
from simgen.outputs import new_folder
from simgen.progress import progress_bar
from simgen.store.clips import Clip, Frame
from simgen.store.dataset import Dataset
from simgen.store.flaws import Flaws
from simgen.store.selection import family, in_turn, unbroken

RECORD = "export.json"


@dataclass
class Job:
    dataset: Dataset
    folder: Path
    flaws: Flaws
    _source: Path
    _bar: Any
    notes: list[str] = field(default_factory=list)  # what the user should know of the result

    @cached_property
    def categories(self) -> list[str]:
        """Up to the last one that any clip has, so that a class has one number in all exports and datasets."""
        found = {track["category"] for clip in in_turn(simgen.open_dataset(self._source)) for track in clip.tracks}
        return list(CATEGORIES[: max(map(CATEGORIES.index, found), default=0) + 1])

    @property
    def splits(self) -> dict[str, list[Clip]]:
        """Those that have clips."""
        return {name: clips for name in ("train", "val", "test") if (clips := self.dataset.split(name))}

    def frames(self, clip: Clip) -> Iterator[Frame]:
        for frame in clip:
            yield frame
            self._bar.update()
        clip.close()

    def wants(self, label: ObjectLabel) -> bool:
        """Whether an object passes the difficulty filter. The others are still in the picture."""
        return label.difficulty in (self.dataset.filters.difficulty or (label.difficulty,))

    def subfolder(self, *parts: str) -> Path:
        folder = self.folder.joinpath(*parts)
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)


def export_dataset(
    dataset: Dataset, format: str, out: str | os.PathLike[str], misalign_px: int = 0, min_contrast: float = 0
) -> dict[str, Any]:
    """Write a dataset, or a selection of one, into a new or empty folder. Returns what its `export.json` says."""
    if not isinstance(dataset, Dataset):  # `split` and slices give plain lists
        raise InputError(f"give what `open_dataset` or `select` returns, not a {type(dataset).__name__}")
    try:
        name = known_name(format, FORMATS, "format")
    except ValueError as error:
        raise InputError(str(error)) from None
    chosen = dataset.select(sensor=_sensors(dataset, name, FORMATS[name]))
    if FORMATS[name].sequences:
        chosen[:] = [unbroken(clip, chosen.filters) for clip in chosen]
    _check_names(chosen)
    flaws = _flaws(chosen, name, misalign_px=misalign_px, min_contrast=min_contrast)
    frames = sum(map(len, chosen))
    with new_folder(Path(os.path.expanduser(out))) as folder, progress_bar(name, "frame", total=frames) as bar:
        job = Job(chosen, folder, flaws, dataset.folder, bar)
        if dataset.missing:
            job.note(f"the dataset lacks {len(dataset.missing):,} of its clips; `simgen generate` makes them")
        import_module(f"simgen.export.{FORMATS[name].writer}").write(job)
        record = {"format": name, "clips": len(chosen), "frames": frames, "filters": asdict(chosen.filters)}
        record |= {
            "flaws": flaws.model_dump(exclude_defaults=True),
            "notes": job.notes,
            "simgen_version": simgen.__version__,
        }
        (folder / RECORD).write_text(json.dumps(record, indent=1))
    return record


def _sensors(dataset: Dataset, name: str, format: Format) -> list[str]:
    def among(*kinds: str) -> list[str]:
        return [sensor for sensor, kind in dataset.sensors.items() if {kind, family(kind)} & set(kinds)]

    usable = among(*format.takes)
    unusable = [sensor for sensor in dataset.sensors if sensor not in usable]
    if not usable or (dataset.filters.sensor and unusable):
        raise InputError(f"{name} holds {' or '.join(format.takes)} data, and none of {', '.join(unusable)}")
    if dataset.filters.sensor or not format.default:
        return usable
    return [sensor for kind in format.default for sensor in among(kind)[:1]] or usable[:1]


def _flaws(dataset: Dataset, name: str, **asked: Any) -> Flaws:
    try:
        flaws = Flaws(**asked)
    except ValidationError as error:
        fault = error.errors()[0]
        raise InputError(f"{fault['loc'][0]}: {fault['msg'].replace('Input should', 'must')}") from None
    if flaws != Flaws() and not FORMATS[name].flaws:
        able = " and ".join(other for other, format in FORMATS.items() if format.flaws)
        raise InputError(f"{name} holds the true labels; misalign_px and min_contrast are for {able}")
    if flaws.misalign_px and "rgb" not in dataset.sensors.values():
        raise InputError(f"misalign_px moves RGB pictures, and this export has only {', '.join(dataset.sensors)}")
    return flaws


def _check_names(dataset: Dataset) -> None:
    """They become file names, and `dataset.json` may have been edited."""
    for name in (*dataset.sensors, *(clip.id for clip in dataset)):
        if not re.fullmatch(r"\w[\w-]*", name):
            raise InputError(f"{dataset.folder} has the name {name!r}, which cannot be part of a file's name")
    if odd := {clip.split for clip in dataset} - {"train", "val", "test"}:
        raise InputError(f"{dataset.folder} has the split {min(odd)!r}; splits are train, val and test")
