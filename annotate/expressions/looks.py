"""What a sentence says of an object's appearance, and what a viewer might take for that."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from sensors.arrays import Array

# Any two words of one group may be confused from the air, in shade or in glare.
_ALIKE = (
    {"car", "van"},
    {"van", "freight_car"},
    {"truck", "freight_car"},
    {"drone", "bird"},
    {"drone", "helicopter"},
    {"white", "grey"},
    {"grey", "black"},
    {"black", "brown"},
    {"red", "orange", "brown"},
    {"red", "pink", "purple"},
    {"orange", "yellow"},
    {"blue", "purple"},
)


def _alike(word: str, other: str) -> bool:
    return word == other or any({word, other} <= group for group in _ALIKE)


class Look(NamedTuple):
    category: str
    colour: str | None  # None where the sentence names none

    def is_true_of(self, described: Sequence[Mapping[str, Any]]) -> Array:
        return np.array([e["category"] == self.category and self.colour in (None, e["colour"]) for e in described])

    def might_mean(self, described: Sequence[Mapping[str, Any]]) -> Array:
        return np.array(
            [
                _alike(self.category, e["category"]) and _alike(self.colour or e["colour"], e["colour"])
                for e in described
            ]
        )
