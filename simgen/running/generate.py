"""`generate`: share a scenario's clips among workers until its folder is whole."""

import os
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from scenarios.errors import InputError, RunError, choices
from scenarios.forecast import coverage, expected_clip_bytes
from scenarios.loading import Overrides, load_scenario
from scenarios.plans import plan_clips
from scenarios.schema import Scenario
from simgen.running import cluster
from simgen.running.dispatch import Dispatcher, Worker, say
from simgen.running.folder import check_folder, check_space, claim_folder, faults
from simgen.running.machine import cores
from simgen.running.pool import LocalWorker
from simgen.running.worker import Done, Failed, Setup
from simgen.stages import BACKENDS
from simgen.store.dataset import Dataset, open_dataset
from simgen.store.manifest import shard_path
from simgen.store.shard import FOREIGN

DEFAULT_CARLA = "127.0.0.1:2000"
DEVICES = ("auto", "cpu", "cuda")


def generate(
    scenario: str | os.PathLike[str] | Scenario,
    out: str | os.PathLike[str],
    *,
    overrides: Overrides = (),
    backend: str = "embedded",
    carla: str | Sequence[str] = (),
    workers: int | None = None,
    device: str = "auto",
    ray: str | None = None,
    part: tuple[int, int] = (1, 1),
    progress: bool = True,
    timings: dict[str, Done] | None = None,
) -> Dataset:
    """Make the clips that `out` lacks, and open it.

    `scenario` is a preset's name, a file, or the result of `load_scenario`. `overrides` maps dotted keys to
    values, as `--set` does. `part=(i, n)` makes every n-th clip, counting from 1. `timings` is filled with
    each clip's seconds by step and its worker's peak memory.
    """
    if not isinstance(scenario, Scenario):
        scenario = load_scenario(os.fspath(scenario), overrides, backend)
    elif overrides:
        raise InputError("give the overrides to `load_scenario`")
    servers = list(dict.fromkeys([carla] if isinstance(carla, str) else carla))
    _check_options(backend, servers, workers, device, part)
    scenario = scenario.for_backend(backend)
    if backend == "carla" and not servers:
        servers = [DEFAULT_CARLA]
    folder, plans = Path(os.path.expanduser(out)).absolute(), plan_clips(scenario)
    check_folder(folder, scenario, backend)
    coverage(scenario, plans, clips=4)  # refuses flights that would fit nowhere
    for note in scenario.notes:
        say(f"note: {note}", progress)

    mine = {shard_path(folder, plan.id): plan for plan in plans[part[0] - 1 :: part[1]]}
    unfinished = faults(list(mine), scenario.model_dump(mode="json"), progress)
    if foreign := [path for path, fault in unfinished.items() if fault == FOREIGN]:
        raise InputError(f"{foreign[0]} is {FOREIGN}; move it away, and it will be made again")
    check_space(folder, len(unfinished) * expected_clip_bytes(scenario, plans))

    with ExitStack() as stack:
        resources = stack.enter_context(cluster.connected(ray)) if ray else {}
        slots = workers or (cluster.slots(resources, device) if ray else cores())
        count = min(len(servers) or slots, len(unfinished))
        pool: list[Worker] = []
        for index in range(count):
            # A few clips still use every core, but not beside a server, where idle threads only burn time.
            threads = 1 if ray or servers else max(min(slots, cores()) // count, 1)
            setup = Setup(scenario, folder, backend, servers[index] if servers else None, device, threads)
            pool.append(
                stack.enter_context(closing(cluster.RayWorker(setup, resources) if ray else LocalWorker(setup)))
            )
        devices = _devices(pool[:1] if ray and not servers else pool)
        claim_folder(folder, scenario, backend, plans)
        for path, fault in unfinished.items():
            if fault != "missing":
                say(f"{path.name} is {fault}; making it again", progress)
                path.unlink(missing_ok=True)
        if pool:
            say(f"clips to make: {len(unfinished):,}; stage: {backend}; device: {devices}; workers: {count}", progress)
            done = Dispatcher([mine[path] for path in unfinished], scenario.frames, progress).run(pool)
            if timings is not None:
                timings.update(done)
    return open_dataset(folder)


def _devices(pool: list[Worker]) -> str:
    """Wait for the workers, so that a run which cannot start writes nothing."""
    devices = set()
    for worker in pool:
        if isinstance(greeting := worker.ready(), Failed):
            raise (InputError if greeting.bad_input else RunError)(greeting.message)
        devices.add(greeting)
    return " and ".join(sorted(devices))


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
