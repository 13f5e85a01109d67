"""The reader of one shard: a clip is a sequence of frames, and a frame a mapping of readings."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, overload

import numpy as np

from annotate.expressions import Expression
from annotate.objects import ObjectLabel
from scenarios.airframes import VEHICLES
from sensors import frames
from sensors.arrays import Array
from sensors.calibration import Grid
from sensors.kinds import KINDS, reading_class
from sensors.settings import CameraSettings, SensorSettings
from simgen.store.shard import FOREIGN, Shard, ShardError

_OPEN_SHARDS = 128
_SMALL_TABLES = ("boxes", "returns", "world_from_sensor", "exposure_s")


class _OpenClip:
    def __init__(self, path: Path, dataset: int) -> None:
        self.path, self.dataset = path, dataset

    @cached_property
    def shard(self) -> Shard:
        if not (shard := Shard(self.path)).belongs_to(self.dataset):
            raise ShardError(f"{self.path} is {FOREIGN}")
        return shard

    @cached_property
    def tracks(self) -> list[tuple[int, str, str, Any, bool, str]]:
        tracks = self.shard.describe("tracks")
        return [
            (t["track_id"], t["category"], t["model"], np.array(t["size_m"]), t["lights"], t["colour"]) for t in tracks
        ]

    @cached_property
    def subjects(self) -> tuple[str, ...]:
        scenario = self.shard.describe("scenario")
        return VEHICLES if "traffic" in scenario and not scenario["drones"]["count"][1] else ("drone",)

    @cached_property
    def sensors(self) -> dict[str, tuple[SensorSettings, Grid]]:
        rate_hz, described = self.shard.describe("clip")["rate_hz"], self.shard.describe("sensors")
        settings = {name: KINDS[s["settings"]["kind"]].settings(**s["settings"]) for name, s in described.items()}
        return {name: (sensor, sensor.grid(rate_hz)) for name, sensor in settings.items()}


@lru_cache(maxsize=_OPEN_SHARDS)
def _open(path: Path, dataset: int, stamp: int, process: int) -> _OpenClip:
    """Handles live here and not in the clips, so clips can be pickled and a forked process opens its own."""
    return _OpenClip(path, dataset)


class Frame(Mapping[str, Any]):
    """One tick: its objects, and by name the reading of each sensor."""

    def __init__(self, clip: "Clip", index: int) -> None:
        self.clip, self.index = clip, index
        self._readings: dict[str, Any] = {}

    @cached_property
    def time_ns(self) -> int:
        return int(self._rows("time_ns", keep=True)[0])

    @cached_property
    def objects(self) -> list[ObjectLabel]:
        """Every object, seen or not, in order of track id."""
        rows = self._rows("objects", keep=True)
        states = zip(
            rows["world_from_object"],
            rows["velocity_mps"],
            rows["distance_m"].tolist(),
            rows["difficulty_score"].tolist(),
            strict=True,
        )
        return [
            ObjectLabel(track_id, category, model, size_m.copy(), lights, colour, *state)
            for (track_id, category, model, size_m, lights, colour), state in zip(
                self.clip._opened.tracks, states, strict=True
            )
        ]

    @property
    def world_from_rig(self) -> Array:
        name, (settings, _) = next(iter(self.clip._opened.sensors.items()))
        return self._rows(f"sensors/{name}/world_from_sensor", keep=True)[0] @ frames.invert(settings.rig_from_sensor)

    def __getitem__(self, name: str) -> Any:
        if name not in self._readings:
            if name not in (sensors := self.clip.sensors):
                raise KeyError(f"no sensor {name!r}; this dataset has {', '.join(sensors)}")
            self._readings[name] = self._read(name, *self.clip._opened.sensors[name])
        return self._readings[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.clip.sensors)

    def __len__(self) -> int:
        return len(self.clip.sensors)

    def __repr__(self) -> str:
        return f"Frame({self.clip.id}, {self.index})"

    def __reduce__(self) -> tuple[Any, ...]:
        return Frame, (self.clip, self.index)

    def _rows(self, table: str, keep: bool) -> Any:
        return self.clip._opened.shard.rows(table, self.index, keep)

    def _read(self, name: str, settings: SensorSettings, grid: Grid) -> Any:
        twin = Frame(self.clip, self.index)  # a reading that held this frame would make a cycle, freed late

        def rows(table: str) -> Any:
            return twin._rows(f"sensors/{name}/{table}", keep=table in _SMALL_TABLES)

        def poses() -> Any:
            return twin._rows("objects", keep=True)["world_from_object"]

        def is_vehicle(track_id: int) -> bool:
            return twin.clip._opened.tracks[track_id - 1][1] in VEHICLES

        pose = rows("world_from_sensor")[0]
        return reading_class(settings.kind)(settings, grid, self.time_ns, pose, rows, poses, is_vehicle)


@dataclass(frozen=True)
class Clip(Sequence[Frame]):
    id: str
    town: str
    weather: str
    weather_weight: float
    split: str
    frames: int
    path: Path
    _dataset: int = field(repr=False)
    _stamp: int = field(repr=False)  # tells a shard from an earlier one of the same name
    _indices: Sequence[int] | None = field(default=None, repr=False)  # set by filters
    _names: tuple[str, ...] | None = field(default=None, repr=False)

    @property
    def _opened(self) -> _OpenClip:
        return _open(self.path, self._dataset, self._stamp, os.getpid())

    @property
    def sensors(self) -> dict[str, SensorSettings]:
        stored = self._opened.sensors
        return {name: stored[name][0] for name in self._names or stored}

    @property
    def indices(self) -> Sequence[int]:
        """The numbers of its frames among those that are stored: all of them, unless a filter has left some out."""
        return range(self.frames) if self._indices is None else self._indices

    @property
    def tracks(self) -> list[dict[str, Any]]:
        """For each object, what stays the same through the clip."""
        return self._opened.shard.describe("tracks")

    @property
    def subjects(self) -> tuple[str, ...]:
        """The categories that its dataset is about: drones, or vehicles where there is traffic and no drone flies."""
        return self._opened.subjects

    @property
    def details(self) -> dict[str, Any]:
        """The clip's seed, site, rate, back end and the conditions that were drawn from its weather."""
        return self._opened.shard.describe("clip")

    @property
    def expressions(self) -> list[Expression]:
        """Generated sentences that each pick out one object by its motion; none unless the scenario asks for them."""
        shard = self._opened.shard
        return [Expression(**each) for each in shard.describe("expressions")] if shard.has("expressions") else []

    @property
    def expression_camera(self) -> str:
        """The camera that expressions are about: the rig's first, whatever the filters. Empty if it has none."""
        return next((name for name, (s, _) in self._opened.sensors.items() if isinstance(s, CameraSettings)), "")

    def stacked(self, table: str) -> Array:
        """A small table of the shard that has as many rows in every frame, as (frames, rows)."""
        shard = self._opened.shard
        rows = [shard.rows(table, index, keep=True) for index in self.indices]
        # As bytes, because NumPy joins records field by field.
        joined = np.frombuffer(bytearray().join(each.tobytes() for each in rows), rows[0].dtype)
        return joined.reshape(len(rows), *rows[0].shape)

    def close(self) -> None:
        """Free the megabyte that an open shard takes. Reading opens it again."""
        vars(self._opened).pop("shard", None)

    def __len__(self) -> int:
        return len(self.indices)

    @overload
    def __getitem__(self, index: int) -> Frame: ...
    @overload
    def __getitem__(self, index: slice) -> list[Frame]: ...
    def __getitem__(self, index: int | slice) -> Frame | list[Frame]:
        try:
            chosen = self.indices[index]
        except IndexError:
            raise IndexError(f"no frame {index}; {self.id} has {len(self)}") from None
        return Frame(self, chosen) if isinstance(chosen, int) else [Frame(self, each) for each in chosen]
