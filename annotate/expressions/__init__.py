"""Referring expressions: generated sentences that pick out one object of a clip by how it moves."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Expression:
    track_id: int
    text: str
    text_without_motion: str  # only its nouns and colours, which fit a look-alike too
    form: dict[str, Any]  # what the text says, as plain data; docs/expressions.md describes it
