"""The CPU time that simgen spends on a frame of the paper's rig with the CARLA stage.

The server is another process, so its time is not counted. The client's threads are.
"""

import os
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path

import click

from scenarios.loading import load_scenario
from scenarios.plans import plan_clips
from simgen.running.machine import cores, start_device
from simgen.running.pool import WORKER_ENVIRONMENT


@click.command()
@click.option("--carla", "address", metavar="HOST:PORT", help="A live server, in place of the tests' stand-in.")
@click.option("--weather", "weathers", multiple=True, help="[default: all eight]")
@click.option("--duration-s", default=20.0, show_default=True)
@click.option("--threads", default=cores(), help="[default: one for each core, as a lone worker has]")
def main(address: str | None, weathers: tuple[str, ...], duration_s: float, threads: int) -> None:
    import cv2
    import drjit as dr

    from simgen.running.clip import Recording
    from simgen.stages.carla.stage import CarlaStage
    from tests.standin import StandIn

    start_device("cpu")
    dr.set_thread_count(threads)
    cv2.setNumThreads(threads)
    overrides = {"towns": "Town01", "clips": 1, "duration_s": duration_s, "weathers": list(weathers) or "all"}
    scenario, costs_ms = load_scenario("uav-mm3d", overrides, "carla"), []
    with ExitStack() as stack:
        stage = stack.enter_context(closing(CarlaStage(address or stack.enter_context(closing(StandIn())).address)))
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        print(f"{scenario.frames} frames a clip, set-up included, with {threads} threads on {cores()} cores")
        for plan in plan_clips(scenario):
            started_s = time.process_time()
            Recording(scenario, plan, stage).write(folder / "clip.h5", "carla")
            costs_ms.append(1000 * (time.process_time() - started_s) / scenario.frames)
            print(f"{plan.weather:<12} {len(plan.actors):>2} actors {costs_ms[-1]:6.1f} ms of CPU a frame", flush=True)
            (folder / "clip.h5").unlink()
    print(f"{'mean':<22} {sum(costs_ms) / len(costs_ms):6.1f} ms")


if __name__ == "__main__":
    if not WORKER_ENVIRONMENT.items() <= os.environ.items():  # libraries read these only as they load
        os.execve(sys.executable, sys.orig_argv, os.environ | WORKER_ENVIRONMENT)
    main()
