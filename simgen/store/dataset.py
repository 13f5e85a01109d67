"""A dataset: the clips in a folder, or a selection of them."""

import copy
import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Self

from simgen.store import selection
from simgen.store.clips import Clip, Frame
from simgen.store.manifest import read_manifest, shard_path
from simgen.store.selection import Names
from simgen.store.shard import fingerprint

if TYPE_CHECKING:
    import pandas


class Dataset(list[Clip]):
    """The clips that are there. `missing` names those that a run has yet to make."""

    def __init__(self, folder: Path) -> None:
        manifest = read_manifest(folder)
        self.folder, self.scenario, self.backend = folder, manifest["scenario"], manifest["backend"]
        self.missing: list[str] = []
        self.filters = selection.Filters()
        identity = fingerprint(self.scenario)
        for entry in manifest["clips"]:
            path = shard_path(folder, entry["id"])
            try:
                self.append(Clip(**entry, path=path, _dataset=identity, _stamp=path.stat().st_mtime_ns))
            except FileNotFoundError:
                self.missing.append(entry["id"])

    @property
    def sensors(self) -> dict[str, str]:
        """The kind of each sensor, by name."""
        stored = self.scenario["rig"]["sensors"]
        return {name: stored[name]["kind"] for name in self.filters.sensor or stored}

    @property
    def rate_hz(self) -> float:
        """Of the frames that its stride leaves."""
        return self.scenario["rate_hz"] / self.filters.stride

    def select(
        self,
        *,
        sensor: Names = (),
        split: Names = (),
        town: Names = (),
        weather: Names = (),
        difficulty: Names = (),
        stride: int = 1,
    ) -> Self:
        """A dataset of only these clips, sensors and frames. Each filter takes a name or several.

        `difficulty` keeps the frames in which a sensor sees an object of that level.
        """
        asked = {"sensor": sensor, "split": split, "town": town, "weather": weather, "difficulty": difficulty}
        chosen = copy.copy(self)
        chosen.filters = selection.narrow(self, asked, stride)
        chosen[:] = selection.matching(self, chosen.filters)
        return chosen

    def frames(self) -> Iterator[Frame]:
        return (frame for clip in selection.in_turn(self) for frame in clip)

    def labels(self) -> "pandas.DataFrame":
        """All labels as one table, with a row for each object in each frame."""
        from simgen.store.labels import label_table

        return label_table(self)

    def split(self, name: str) -> list[Clip]:
        if name not in ("train", "val", "test"):
            raise ValueError(f"no split {name!r}; choose from train, val, test")
        return [clip for clip in self if clip.split == name]

    def __repr__(self) -> str:
        return f"Dataset({str(self.folder)!r}, {len(self)} clips)"


def open_dataset(folder: str | os.PathLike[str]) -> Dataset:
    """Shards are opened only when their frames are read."""
    return Dataset(Path(os.path.expanduser(folder)).absolute())
