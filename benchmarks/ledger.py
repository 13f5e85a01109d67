"""What the baselines' benchmarks share: results that are kept, so that a stopped run goes on, and tables of them."""

import json
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from baselines.runs import write_json


def kept(path: Path, measure: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    if not path.exists():
        write_json(path, measure(*arguments, **options))
    return json.loads(path.read_bytes())


def print_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """As Markdown, for the docs."""
    print()
    for row in (header, ["---"] * len(header), *rows):
        cells = (f"{cell:.{1 + (cell < 10)}f}" if isinstance(cell, float) else str(cell or "") for cell in row)
        print(f"| {' | '.join(cells)} |")
