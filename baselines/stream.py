"""An endless, shuffled stream of training examples."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, islice

import numpy as np
from torch.utils.data import IterableDataset, get_worker_info

from baselines.baseline import Example, Examples


@dataclass
class Stream(IterableDataset[Example]):
    """Decoding a frame costs more than training on a crop of it. So each example waits in a pool with others, and is
    drawn `echo` times, varied anew each time. Processes and their workers share every pass without overlap.
    """

    examples: Examples
    echo: int = 1
    pool: int = 0
    seed: tuple[int, ...] = (0,)
    rank: int = 0
    processes: int = 1

    def __iter__(self) -> Iterator[Example]:
        worker = get_worker_info()
        number, workers = (worker.id, worker.num_workers) if worker else (0, 1)
        share = self.rank * workers + number
        rng = np.random.default_rng((*self.seed, 1, share))
        waiting: list[Example] = []
        for index in islice(self._order(), share, None, self.processes * workers):
            waiting += self.examples.read(index, rng) * self.echo
            while len(waiting) > self.pool * self.echo // workers:
                drawn = rng.integers(len(waiting))
                waiting[drawn], waiting[-1] = waiting[-1], waiting[drawn]
                yield self.examples.augment(waiting.pop(), rng)

    def _order(self) -> Iterator[int]:
        rng = np.random.default_rng((*self.seed, 0))
        for _ in count():
            yield from rng.permutation(len(self.examples)).tolist()
