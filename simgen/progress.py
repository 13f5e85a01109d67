"""The progress bar of work on a dataset."""

from collections.abc import Iterable
from typing import Any

from tqdm import tqdm

DELAY_S = 1.0  # short work stays silent


def progress_bar(doing: str, unit: str, items: Iterable[Any] | None = None, **options: Any) -> Any:
    return tqdm(items, doing, unit=unit, leave=False, delay=DELAY_S, mininterval=DELAY_S / 2, **options)
