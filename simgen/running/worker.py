"""A worker: one process that holds a device and a stage, and records the clips that it is sent."""

import os
import pickle
import resource
import signal
import sys
import traceback
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from filelock import FileLock

from scenarios.errors import InputError, RunError
from scenarios.plans import ClipPlan
from scenarios.schema import Scenario
from simgen.running.machine import start_device
from simgen.running.stopwatch import Stopwatch
from simgen.stages import BACKENDS, PHOTOS
from simgen.store.manifest import shard_path


@dataclass(frozen=True)
class Setup:
    scenario: Scenario = field(hash=False)
    folder: Path
    backend: str
    server: str | None
    device: str
    threads: int


@dataclass(frozen=True)
class Done:
    seconds: dict[str, float]
    peak_bytes: int


@dataclass(frozen=True)
class Failed:
    message: str
    bad_input: bool = False  # another try would end the same way
    disk_full: bool = False

    @classmethod
    def of(cls, error: Exception) -> "Failed":
        if "No space left on device" in str(error):  # HDF5 raises several types for it
            return cls("the disk is full", disk_full=True)
        foreseen = isinstance(error, InputError | RunError | OSError)
        return cls(str(error) if foreseen else traceback.format_exc(), isinstance(error, InputError))


class Recorder:
    def __init__(self, setup: Setup) -> None:
        import cv2
        import drjit as dr

        self.setup, self.device = setup, start_device(setup.device)
        dr.set_thread_count(setup.threads)
        cv2.setNumThreads(setup.threads)
        photos = setup.scenario.photos
        stage, source = (PHOTOS, photos.content) if photos else (BACKENDS[setup.backend], setup.server)
        self.stage = resolve_name(stage)(source)
        self.stage.check_towns(setup.scenario.towns)

    def record(self, plan: ClipPlan, on_frame: Callable[[], None]) -> Done | Failed:
        from simgen.running.clip import Recording

        path, stopwatch = shard_path(self.setup.folder, plan.id), Stopwatch()
        lock = path.with_name(f".{plan.id}.lock")
        try:
            with FileLock(lock):  # another run may be at work on this folder
                if not path.exists():
                    Recording(self.setup.scenario, plan, self.stage, stopwatch).write(
                        path, self.setup.backend, on_frame
                    )
                lock.unlink(missing_ok=True)
        except Exception as error:
            return Failed.of(error)
        peak_bytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        return Done(dict(stopwatch.seconds), peak_bytes)

    def close(self) -> None:
        self.stage.close()


def serve() -> None:
    """Read a `Setup` and then plans from stdin. Answer with the device's name, a 1 for each frame, and outcomes."""
    replies = os.fdopen(os.dup(1), "wb", buffering=0)
    os.dup2(2, 1)  # whatever a library prints must not get among the replies
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))

    def reply(message: Any) -> None:
        try:
            replies.write(pickle.dumps(message))
        except BrokenPipeError:  # the parent is gone
            sys.exit(1)

    with suppress(EOFError), ExitStack() as stack:
        try:
            recorder = Recorder(pickle.load(sys.stdin.buffer))
        except Exception as error:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
            return reply(Failed.of(error))
        stack.callback(recorder.close)
        try:
            reply(recorder.device)
            while True:
                reply(recorder.record(pickle.load(sys.stdin.buffer), lambda: reply(1)))
        finally:
            # SIGTERM comes with the end of stdin. Raised as the stack begins to unwind, it would skip the closing.
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
