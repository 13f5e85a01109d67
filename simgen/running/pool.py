"""The local pool. Workers are fresh interpreters that never import the user's script, so it needs no main guard."""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any, cast

from scenarios.plans import SPLITS, ClipPlan
from simgen.running.worker import Done, Failed, Setup

CLIPS_PER_PROCESS = 32  # a heap that holds one town after another slowly fragments
_GRACE_S = 20
# On Ctrl-C the parent decides, and sends SIGTERM.
_SERVE = "import signal as s; s.signal(s.SIGINT, s.SIG_IGN); from simgen.running.worker import serve; serve()"
WORKER_ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    # glibc would hand every picture-sized array back to the system, and fault it in again.
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(128 << 20),
}


def clips_per_process(setup: Setup) -> int:
    """A fresh process must build its town again, and for an airborne rig that is a layout for each split."""
    return CLIPS_PER_PROCESS * (len(SPLITS) if setup.scenario.rig.mount == "airborne" else 1)


class LocalWorker:
    """A handle on a worker process, which is started again if it dies and after every few dozen clips."""

    def __init__(self, setup: Setup) -> None:
        self.setup, self._closed, self._clips = setup, False, 0
        self._start()

    def ready(self) -> str | Failed:
        """Waits for the worker. Gives its device."""
        return self._receive()

    def record(self, plan: ClipPlan, on_frames: Callable[[int], None]) -> Done | Failed:
        if self._clips == clips_per_process(self.setup):
            self._stop()
        if self.process.poll() is not None and not self._closed:
            self._start()
            if isinstance(greeting := self.ready(), Failed):
                self.process.wait()
                return greeting
        self._clips += 1
        self._send(plan)
        while isinstance(reply := self._receive(), int):
            on_frames(reply)
        return reply

    def close(self) -> None:
        self._closed = True
        self._stop()

    def _stop(self) -> None:
        self.process.terminate()
        with suppress(BrokenPipeError):
            cast(IO[bytes], self.process.stdin).close()
        try:
            self.process.wait(_GRACE_S)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()

    def _start(self) -> None:
        command = [sys.executable, "-P", "-c", _SERVE]
        environment = os.environ | WORKER_ENVIRONMENT | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment)
        self._clips = 0
        self._send(self.setup)

    def _send(self, message: Any) -> None:
        assert self.process.stdin
        with suppress(BrokenPipeError, ValueError):  # the next receive tells of it
            self.process.stdin.write(pickle.dumps(message))
            self.process.stdin.flush()

    def _receive(self) -> Any:
        assert self.process.stdout
        try:
            return pickle.load(self.process.stdout)
        except (EOFError, pickle.UnpicklingError):
            return Failed(f"its worker ended with status {self.process.wait()}")
