"""What a dataset's drones or vehicles are like, counted clip by clip in flat memory."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sensors.arrays import Array
from simgen.store.dataset import Dataset
from simgen.store.labels import label_columns
from simgen.store.selection import in_turn

ANGLES = {"roll": "roll_deg", "pitch": "pitch_deg", "yaw": "yaw_from_rig_deg"}


class Tally(Counter[Any]):
    """How often each value came. Numbers are rounded first, so that there are few of them."""

    def add(self, values: Array) -> None:
        self.update(values.tolist())

    def quantile(self, share: float) -> float:
        values = sorted(self)
        return values[np.searchsorted(np.cumsum([self[value] for value in values]), share * self.total())]


def _three_digits(values: Array) -> Array:
    step = 10 ** (np.floor(np.log10(np.maximum(values, 1e-3))) - 2)
    return np.round(values / step) * step


def _tallies() -> dict[str, Tally]:
    return defaultdict(Tally)


@dataclass
class Statistics:
    """Of its subjects, with one count for each in each frame; `categories` alone counts every object."""

    subject: str = "drone"
    categories: Tally = field(default_factory=Tally)
    models: Tally = field(default_factory=Tally)
    difficulty: Tally = field(default_factory=Tally)
    distance_m: Tally = field(default_factory=Tally)
    angles_deg: dict[str, Tally] = field(default_factory=_tallies)
    box_px: dict[str, Tally] = field(default_factory=_tallies)  # by camera: each visible box's longer side
    returns: dict[str, Tally] = field(default_factory=_tallies)  # by beam sensor, for each that it hit


def gather(dataset: Dataset) -> Statistics:
    found = Statistics()
    for clip in in_turn(dataset, "reading labels"):
        columns = label_columns(clip, dataset.filters.difficulty)
        found.categories.add(columns["category"])
        counted = np.isin(columns["category"], clip.subjects)
        found.subject = "drone" if "drone" in clip.subjects else "vehicle"
        own = {name: values[counted] for name, values in columns.items()}
        found.models.add(own["model"])
        found.difficulty.add(own["difficulty"])
        found.distance_m.add(_three_digits(own["distance_m"]))
        for name, column in ANGLES.items():
            found.angles_deg[name].add(own[column].round(1))
        for name in clip.sensors:
            if f"{name}_x1" in own:
                sides = np.maximum(*(own[f"{name}_{axis}2"] - own[f"{name}_{axis}1"] for axis in "xy"))
                found.box_px[name].add(sides[sides > 0])
            if (returns := own.get(f"{name}_returns")) is not None:
                found.returns[name].add(_three_digits(returns[returns > 0]))
    return found
