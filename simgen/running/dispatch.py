"""Feeds clips to workers, tries failed ones again, and shows one progress bar."""

import sys
from collections import Counter, defaultdict, deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from threading import Condition, Event
from typing import Protocol

from tqdm import tqdm

from scenarios.errors import InputError, RunError
from scenarios.plans import ClipPlan
from simgen.running.worker import Done, Failed

ATTEMPTS = 3
# A worker that fails this often in a row is itself at fault, such as one whose server is gone.
_FAILURES_IN_A_ROW = 7
_FIRST_PAUSE_S = 0.5
_FAILURES_SHOWN = 20


class Worker(Protocol):
    def ready(self) -> str | Failed:
        """Wait until it can work. Gives its device."""

    def record(self, plan: ClipPlan, on_frames: Callable[[int], None]) -> Done | Failed: ...

    def close(self) -> None:
        """Also ends a `record` that is under way."""


def say(message: str, progress: bool) -> None:
    if progress:
        tqdm.write(message, sys.stderr)


class Dispatcher:
    """The clips that are left, with one thread to feed each worker."""

    def __init__(self, plans: list[ClipPlan], frames: int, progress: bool) -> None:
        self.frames, self.progress = frames, progress
        self.queues: dict[str, deque[ClipPlan]] = defaultdict(deque)  # by town
        for plan in plans:
            self.queues[plan.town].append(plan)
        self.town_of: dict[Worker, str] = {}
        self.attempts: Counter[str] = Counter()
        self.done: dict[str, Done] = {}
        self.failures: dict[str, Failed] = {}
        self.changed, self.stopping, self.under_way = Condition(), Event(), 0
        interval_s = 0.2 if sys.stderr.isatty() else 10  # a log needs few lines
        self.total = len(plans)
        self.bar = tqdm(
            total=len(plans) * frames, unit=" frames", smoothing=0, mininterval=interval_s, disable=not progress
        )

    def run(self, pool: list[Worker]) -> dict[str, Done]:
        with self.bar, ThreadPoolExecutor(len(pool)) as threads:
            try:
                list(threads.map(self._feed, pool))
            except BaseException:
                self.stopping.set()
                for worker in pool:
                    worker.close()
                raise
        if len(self.done) < self.total:
            raise self._error()
        return self.done

    def _error(self) -> Exception:
        lines = [f"{clip}: {failed.message.removeprefix(f'{clip}: ')}" for clip, failed in self.failures.items()]
        left = (
            f"{self.total - len(self.done):,} of {self.total:,} clips were not made; the same command goes on with them"
        )
        kind = InputError if all(failed.bad_input for failed in self.failures.values()) else RunError
        return kind("\n".join([left, *lines[:_FAILURES_SHOWN]]))

    def _waiting(self) -> bool:
        return any(self.queues.values())

    def _next(self, worker: Worker) -> ClipPlan | None:
        """Changing town is slow, so a worker stays in its own, and then goes where there is most to do."""
        with self.changed:
            # A clip that is under way may yet come back.
            self.changed.wait_for(lambda: self._waiting() or not self.under_way)
            if self.stopping.is_set() or not self._waiting():
                return None
            if not self.queues.get(self.town_of.get(worker, "")):
                there = Counter(self.town_of.values())
                self.town_of[worker] = max(self.queues, key=lambda town: len(self.queues[town]) / (1 + there[town]))
            self.under_way += 1
            return self.queues[self.town_of[worker]].popleft()

    def _feed(self, worker: Worker) -> None:
        in_a_row = 0
        while in_a_row < _FAILURES_IN_A_ROW and (plan := self._next(worker)):
            outcome: Done | Failed = Failed("interrupted")
            try:
                outcome = self._record(worker, plan)
            finally:
                self._settle(plan, outcome)
            in_a_row = in_a_row + 1 if isinstance(outcome, Failed) and not outcome.bad_input else 0
            if in_a_row and self._waiting():  # gives a server time to come back, and other workers the first pick
                self.stopping.wait(_FIRST_PAUSE_S * 2 ** (in_a_row - 1))

    def _settle(self, plan: ClipPlan, outcome: Done | Failed) -> None:
        with self.changed:
            self.under_way -= 1
            self.attempts[plan.id] += 1
            if isinstance(outcome, Done):
                self.done[plan.id] = outcome
                self.failures.pop(plan.id, None)
            else:
                self.failures[plan.id] = outcome
                if outcome.disk_full:
                    self.stopping.set()
                if not (outcome.bad_input or self.attempts[plan.id] == ATTEMPTS or self.stopping.is_set()):
                    say(f"{plan.id}: {outcome.message.splitlines()[-1]}; it will be tried again", self.progress)
                    self.queues[plan.town].append(plan)
            self.changed.notify_all()

    def _record(self, worker: Worker, plan: ClipPlan) -> Done | Failed:
        counted = 0

        def count(frames: int) -> None:
            nonlocal counted
            counted += frames
            with self.changed:
                self.bar.update(frames)

        outcome = worker.record(plan, count)
        count((self.frames if isinstance(outcome, Done) else 0) - counted)
        return outcome
