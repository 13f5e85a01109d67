"""Where the time goes."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter
from typing import TypeVar

_Item = TypeVar("_Item")


class Stopwatch:
    """Seconds by step. A step inside another is not counted twice."""

    def __init__(self) -> None:
        self.seconds: dict[str, float] = defaultdict(float)
        self._running: list[str] = []
        self._since = 0.0

    @contextmanager
    def __call__(self, step: str) -> Iterator[None]:
        self._lap()
        self._running.append(step)
        try:
            yield
        finally:
            self._lap()
            self._running.pop()

    def each(self, step: str, items: Iterator[_Item]) -> Iterator[_Item]:
        """Counts the time that it takes to make the items."""
        while True:
            with self(step):
                item = next(items, None)
            if item is None:
                return
            yield item

    def _lap(self) -> None:
        now = perf_counter()
        if self._running:
            self.seconds[self._running[-1]] += now - self._since
        self._since = now
