"""The argument and the options that choose part of a dataset."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

import simgen

_HELP = {
    "sensor": "Only this sensor. Each filter may be repeated, or list names with commas.",
    "split": "Only train, val or test.",
    "town": "Only this town.",
    "weather": "Only this weather.",
    "difficulty": "Only frames that show an easy, moderate or hard object.",
}


def selected_dataset(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command DIR and the filters, and calls it with the dataset that they choose."""

    @wraps(command)
    def run(folder: Path, stride: int, **options: Any) -> None:
        names = {key: [name.strip() for text in options.pop(key) for name in text.split(",")] for key in _HELP}
        command(simgen.open_dataset(folder).select(**names, stride=stride), **options)

    run = click.option("--stride", type=int, default=1, metavar="N", help="Only every N-th frame of a clip.")(run)
    for key, text in reversed(_HELP.items()):
        run = click.option(f"--{key}", multiple=True, metavar="NAME", help=text)(run)
    return click.argument("folder", metavar="DIR", type=Path)(run)
