"""Frames a second at the paper's rig, beside Blender's Cycles: `make bench`.

Every town in every weather, one 20 s clip each. The clock runs round the whole of `simgen.generate`: starting the
workers, building towns, plates, five sensors, labels, compression and the disk.
"""

import argparse
import tempfile
import time
from collections import Counter
from pathlib import Path
from statistics import fmean

import simgen
from benchmarks.reading import report_reading
from benchmarks.rival import time_cycles
from scenarios.plans import plan_clips
from sensors.jit import use_device
from simgen.running.machine import cores


def timed_run(folder, workers, device, **overrides):
    timings, started = {}, time.perf_counter()
    dataset = simgen.generate("uav-mm3d", folder, overrides=overrides, workers=workers, device=device, timings=timings)
    return dataset, timings, sum(map(len, dataset)) / (time.perf_counter() - started)


def report_steps(dataset, timings, fps, cycles_fps):
    frames, steps = sum(map(len, dataset)), sum((Counter(done.seconds) for done in timings.values()), Counter())
    print("\n| Step | ms a frame, on one core |\n|---|---|")
    for step, seconds in steps.most_common():
        print(f"| {step} | {1000 * seconds / frames:.1f} |")
    print("\n| Weather | Frames a second | Times Cycles | MB a frame |\n|---|---|---|---|")
    for weather in dict.fromkeys(clip.weather for clip in dataset):
        clips = [clip for clip in dataset if clip.weather == weather]
        share = sum(sum(timings[clip.id].seconds.values()) for clip in clips) / steps.total()
        rate = fps * len(clips) / len(dataset) / share
        megabytes = fmean(clip.path.stat().st_size / len(clip) for clip in clips) / 1e6
        print(f"| {weather} | {rate:.1f} | {rate / cycles_fps:.1f} | {megabytes:.2f} |")
    megabytes = sum(clip.path.stat().st_size for clip in dataset) / frames / 1e6
    print(f"| all | {fps:.1f} | {fps / cycles_fps:.1f} | {megabytes:.2f} |")
    print(f"\nPeak memory of a worker: {max(done.peak_bytes for done in timings.values()) / 1e9:.2f} GB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cycles", metavar="PYTHON", help="an interpreter that has bpy")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--seed", type=int, default=2027)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch, settings = Path(name), {"clips": 1, "seed": options.seed}
        # Kernels are compiled once for a machine, not once for a run.
        timed_run(scratch / "warm", cores(), options.device, towns="Town01", duration_s=0.2, clips=1)
        dataset, timings, fps = timed_run(scratch / "timed", cores(), options.device, **settings)
        cycles_fps = float("nan")
        if options.cycles:
            use_device("cpu")
            scenario = simgen.load_scenario("uav-mm3d", settings | {"weathers": "clear_day"})
            runs = [time_cycles(options.cycles, scenario, plan, scratch) for plan in plan_clips(scenario)]
            one, sixteen = (fmean(seconds[samples] for _, seconds in runs) for samples in (1, 16))
            print(f"Cycles {runs[0][0]}, RGB alone: {one:.2f} s a frame at 1 sample, {sixteen:.1f} s at 16")
            cycles_fps = 1 / one
        print(f"simgen, five sensors and labels: {fps:.1f} frames a second on {cores()} cores")
        report_steps(dataset, timings, fps, cycles_fps)
        report_reading(dataset, scratch)


if __name__ == "__main__":
    main()
