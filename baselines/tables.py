"""Scores as people read them."""

from typing import Any

from baselines.task import Scores

_MOST_COLUMNS = 7


def as_text(scores: Scores) -> str:
    """Single figures, then a table for each breakdown, with its first columns."""
    blocks = [_aligned([[name, _shown(value)] for name, value in _figures(scores).items()])]
    for title, groups in scores.items():
        if isinstance(groups, dict) and groups and all(isinstance(group, dict) for group in groups.values()):
            columns = list(_figures(next(iter(groups.values()))))[:_MOST_COLUMNS]
            rows = [[name, *(_shown(group.get(column)) for column in columns)] for name, group in groups.items()]
            blocks.append(_aligned([[title, *columns], *rows]))
    return "\n\n".join(blocks)


def _figures(scores: Scores) -> Scores:
    return {name: value for name, value in scores.items() if not isinstance(value, dict | list)}


def _shown(value: Any) -> str:
    return "-" if value is None else f"{value:.2f}" if isinstance(value, float) else str(value)


def _aligned(rows: list[list[str]]) -> str:
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return "\n".join("  ".join([row[0].ljust(first), *map(str.rjust, row[1:], widths)]) for row in rows)
