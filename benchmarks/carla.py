"""The CPU time that simgen spends on a frame of the paper's rig with the CARLA stage.

The server is another process, so its time is not counted. The client's threads and each clip's set-up are.
"""

import argparse
import os
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path
from statistics import fmean

import cv2
import drjit as dr

from scenarios.loading import load_scenario
from scenarios.plans import plan_clips
from sensors.jit import use_device
from simgen.running.clip import Recording
from simgen.running.machine import cores
from simgen.running.pool import WORKER_ENVIRONMENT
from simgen.stages.carla.stage import CarlaStage
from tests.standin import StandIn


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--carla", metavar="HOST:PORT", help="a live server, in place of the tests' stand-in")
    parser.add_argument("--weathers", nargs="+", default="all")
    parser.add_argument("--duration-s", type=float, default=20)
    options = parser.parse_args()

    use_device("cpu")
    dr.set_thread_count(1)
    cv2.setNumThreads(1)
    overrides = {"towns": "Town01", "clips": 1, "duration_s": options.duration_s, "weathers": options.weathers}
    scenario, costs_ms = load_scenario("uav-mm3d", overrides, "carla"), []
    with ExitStack() as stack:
        stage = stack.enter_context(
            closing(CarlaStage(options.carla or stack.enter_context(closing(StandIn())).address))
        )
        shard = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "clip.h5"
        print(f"frames a clip: {scenario.frames}; cores: {cores()}")
        for plan in plan_clips(scenario):
            started_s = time.process_time()
            Recording(scenario, plan, stage).write(shard, "carla")
            costs_ms.append(1000 * (time.process_time() - started_s) / scenario.frames)
            print(f"{plan.weather:<12} {len(plan.actors):>2} actors {costs_ms[-1]:6.1f} ms of CPU a frame", flush=True)
            shard.unlink()
    print(f"{'mean':<22} {fmean(costs_ms):6.1f} ms")


if __name__ == "__main__":
    if not WORKER_ENVIRONMENT.items() <= os.environ.items():  # libraries read these only as they load
        os.execve(sys.executable, sys.orig_argv, os.environ | WORKER_ENVIRONMENT)
    main()
