"""`generate`: share a scenario's clips among workers until its folder is whole."""

import os
import sys
from collections import Counter, deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path
from threading import Lock
from typing import Protocol

from tqdm import tqdm

from scenarios.errors import InputError, RunError, choices
from scenarios.forecast import coverage, expected_clip_bytes
from scenarios.loading import Overrides, load_scenario
from scenarios.plans import ClipPlan, plan_clips
from scenarios.schema import Scenario
from simgen.running.folder import check_folder, check_space, claim_folder, faults
from simgen.running.machine import cores
from simgen.running.pool import LocalWorker
from simgen.running.worker import Done, Failed, Setup
from simgen.stages import BACKENDS
from simgen.store.dataset import Dataset, open_dataset
from simgen.store.manifest import shard_path

ATTEMPTS = 3
DEVICES = ("auto", "cpu", "cuda")


class Worker(Protocol):
    def ready(self) -> str | Failed: ...
    def record(self, plan: ClipPlan, on_frames: Callable[[int], None]) -> Done | Failed: ...
    def close(self) -> None: ...


@dataclass
class Report:
    """Filled in by a run, for those who measure it."""

    device: str = ""
    clips: dict[str, Done] = field(default_factory=dict)


def generate(
    scenario: str | os.PathLike[str] | Scenario,
    out: str | os.PathLike[str],
    *,
    overrides: Overrides = (),
    backend: str = "embedded",
    carla: str | Sequence[str] = (),
    workers: int | None = None,
    device: str = "auto",
    part: tuple[int, int] = (1, 1),
    progress: bool = True,
    report: Report | None = None,
) -> Dataset:
    """Make the clips that `out` lacks, and open it.

    `scenario` is a preset's name, a file, or the result of `load_scenario`. `overrides` maps dotted keys to
    values, as `--set` does. `part=(i, n)` makes every n-th clip, counting from 1.
    """
    if not isinstance(scenario, Scenario):
        scenario = load_scenario(os.fspath(scenario), overrides, backend)
    elif overrides:
        raise InputError("give the overrides to `load_scenario`")
    servers = [carla] if isinstance(carla, str) else list(carla)
    _check_options(backend, servers, workers, device, part)
    folder, plans, report = Path(out).expanduser().absolute(), plan_clips(scenario), report or Report()
    check_folder(folder, scenario, backend)
    coverage(scenario, plans, clips=4)  # refuses flights that would fit nowhere

    mine = {shard_path(folder, plan.id): plan for plan in plans[part[0] - 1 :: part[1]]}
    unfinished = faults(list(mine), progress)
    check_space(folder, len(unfinished) * expected_clip_bytes(scenario))
    count = min(len(servers) or workers or cores(), len(unfinished))
    threads = max((workers or cores()) // max(count, 1), 1)
    setups = [Setup(scenario, folder, backend, servers[n] if servers else None, device, threads) for n in range(count)]

    with ExitStack() as stack:
        pool: list[Worker] = [stack.enter_context(closing(LocalWorker(setup))) for setup in setups]
        for greeting in [worker.ready() for worker in pool]:
            if isinstance(greeting, Failed):
                raise (InputError if greeting.bad_input else RunError)(greeting.message)
            report.device = greeting
        claim_folder(folder, scenario, backend, plans)
        for path, fault in unfinished.items():
            if fault != "missing":
                _say(f"{path.name} is {fault}; making it again", progress)
                path.unlink(missing_ok=True)
        if pool:
            _say(
                f"clips to make: {len(unfinished):,}; stage: {backend}; device: {report.device}; workers: {count}",
                progress,
            )
            _Run([mine[path] for path in unfinished], scenario.frames, report, progress).on(pool)
    return open_dataset(folder)


def _say(message: str, progress: bool) -> None:
    if progress:
        tqdm.write(message, sys.stderr)


def _check_options(backend: str, servers: list[str], workers: int | None, device: str, part: tuple[int, int]) -> None:
    for name, given, known in (("back end", backend, BACKENDS), ("device", device, DEVICES)):
        if given not in known:
            raise InputError(f"unknown {name} {given!r}; {choices(given, known)}")
    if servers and backend != "carla":
        raise InputError("--carla needs --backend carla")
    if workers is not None and not 1 <= workers <= 1024:
        raise InputError(f"workers must be 1 to 1024 (got {workers})")
    if not 1 <= part[0] <= part[1]:
        raise InputError(f"part must be I/N with I from 1 to N (got {part[0]}/{part[1]})")


class _Run:
    """A queue of clips, with one thread to feed each worker."""

    def __init__(self, plans: list[ClipPlan], frames: int, report: Report, progress: bool) -> None:
        self.queue, self.frames, self.report, self.progress = deque(plans), frames, report, progress
        self.attempts: Counter[str] = Counter()
        self.failures: dict[str, Failed] = {}
        self.lock, self.stopping = Lock(), False
        interval_s = 0.2 if sys.stderr.isatty() else 10  # a log needs few lines
        self.bar = tqdm(
            total=len(plans) * frames, unit=" frames", smoothing=0, mininterval=interval_s, disable=not progress
        )

    def on(self, pool: list[Worker]) -> None:
        with self.bar, ThreadPoolExecutor(len(pool)) as threads:
            try:
                list(threads.map(self._feed, pool))
            except BaseException:
                self.stopping = True
                for worker in pool:
                    worker.close()
                raise
        if self.failures:
            lines = [
                f"{clip_id}: {failed.message.removeprefix(f'{clip_id}: ')}" for clip_id, failed in self.failures.items()
            ]
            kind = InputError if all(failed.bad_input for failed in self.failures.values()) else RunError
            raise kind("\n".join([f"{len(lines)} clips failed, and the same command tries them again:", *lines[:20]]))

    def _next(self) -> ClipPlan | None:
        with self.lock:
            return self.queue.popleft() if self.queue and not self.stopping else None

    def _feed(self, worker: Worker) -> None:
        while plan := self._next():
            outcome = self._record(worker, plan)
            self.attempts[plan.id] += 1
            if isinstance(outcome, Done):
                self.report.clips[plan.id] = outcome
            elif outcome.bad_input or self.attempts[plan.id] == ATTEMPTS:
                self.failures[plan.id] = outcome
            elif not self.stopping:
                _say(f"{plan.id}: {outcome.message.splitlines()[-1]}; trying again", self.progress)
                self.queue.appendleft(plan)

    def _record(self, worker: Worker, plan: ClipPlan) -> Done | Failed:
        counted = 0

        def count(frames: int) -> None:
            nonlocal counted
            counted += frames
            with self.lock:
                self.bar.update(frames)

        outcome = worker.record(plan, count)
        count((self.frames if isinstance(outcome, Done) else 0) - counted)
        return outcome
