"""Workers on a Ray cluster. Each clip is one task, so Ray moves it to another node when its own is lost."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from scenarios.errors import InputError, RunError
from scenarios.plans import ClipPlan
from simgen.running.dispatch import ATTEMPTS
from simgen.running.pool import WORKER_ENVIRONMENT, clips_per_process
from simgen.running.worker import Done, Failed, Recorder, Setup
from simgen.store.manifest import MANIFEST


@contextmanager
def connected(address: str) -> Iterator[dict[str, float]]:
    """Gives the cluster's resources. A connection that the user's program made is used, and left open."""
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    try:
        import ray
    except ImportError:
        raise InputError("--ray needs the ray extra; in simgen's folder run: pip install '.[ray]'") from None
    if ray.is_initialized():
        yield ray.cluster_resources()
        return
    try:
        ray.init(address, logging_level="ERROR", log_to_driver=False)
    except (ConnectionError, ValueError) as error:
        raise RunError(f"no Ray cluster answers at {address}: {error}") from None
    try:
        yield ray.cluster_resources()
    finally:
        ray.shutdown()


def slots(resources: dict[str, float], device: str) -> int:
    """How many clips the cluster can work on at once."""
    if device == "cuda" and not resources.get("GPU"):
        raise RunError("the Ray cluster has no GPU; use --device cpu")
    return max(int(resources["GPU"] if _on_gpus(resources, device) else resources.get("CPU", 1)), 1)


def _on_gpus(resources: dict[str, float], device: str) -> bool:
    return device != "cpu" and bool(resources.get("GPU"))


_kept_recorder = cache(Recorder)  # Ray uses its processes again, and a recorder holds the last town


def _work(setup: Setup, plan: ClipPlan | None) -> Any:
    try:
        if plan and not (setup.folder / MANIFEST).exists():
            raise InputError(
                f"{setup.folder} is not there on {os.uname().nodename}; --out must be on a shared file system"
            )
        recorder = Recorder(setup) if setup.server else _kept_recorder(setup)
        try:
            return recorder.record(plan, lambda: None) if plan else recorder.device
        finally:
            if setup.server:  # its next clip may run in another process
                recorder.close()
    except Exception as error:
        return Failed.of(error)


class RayWorker:
    """One slot of the cluster."""

    def __init__(self, setup: Setup, resources: dict[str, float]) -> None:
        import ray

        self.ray, self.setup, self.running = ray, setup, None
        # A node that offers `carla:HOST:PORT` gets that server's clips, and two runs never share the server.
        server = f"carla:{setup.server}"
        self.task = ray.remote(max_calls=clips_per_process(setup))(_work).options(
            num_cpus=1,
            num_gpus=int(_on_gpus(resources, setup.device)),
            resources={server: 1} if server in resources else {},
            max_retries=ATTEMPTS,
            runtime_env={"env_vars": WORKER_ENVIRONMENT},
        )

    def ready(self) -> str | Failed:
        return self._run(None)

    def record(self, plan: ClipPlan, on_frames: Callable[[int], None]) -> Done | Failed:
        return self._run(plan)

    def close(self) -> None:
        if self.running is not None:
            self.ray.cancel(self.running)

    def _run(self, plan: ClipPlan | None) -> Any:
        self.running = self.task.remote(self.setup, plan)
        try:
            return self.ray.get(self.running)
        except self.ray.exceptions.RayError as error:
            return Failed(str(error))
        finally:
            self.running = None
