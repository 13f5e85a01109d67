"""Frames a second at the paper's rig and from a drone, beside Blender's Cycles: `make bench`.

For the still rig, every town in every weather, one 20 s clip each; for the moving one, all of `drone-vehicle`.
The clock runs round the whole of `simgen.generate`: starting the workers, building towns, plates, sensors, labels,
compression and the disk.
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


def timed_run(folder, workers, device, preset="uav-mm3d", **overrides):
    timings, started = {}, time.perf_counter()
    dataset = simgen.generate(preset, folder, overrides=overrides, workers=workers, device=device, timings=timings)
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


def still_rig(options, scratch):
    settings = {"clips": 1, "seed": options.seed}
    # Kernels are compiled once for a machine, not once for a run.
    timed_run(scratch / "warm", cores(), options.device, towns="Town01", duration_s=0.2, clips=1)
    dataset, timings, fps = timed_run(scratch / "timed", cores(), options.device, **settings)
    cycles_fps = float("nan")
    if options.cycles:
        scenario = simgen.load_scenario("uav-mm3d", settings | {"weathers": "clear_day"})
        runs = [time_cycles(options.cycles, scenario, plan, scratch) for plan in plan_clips(scenario)]
        one, sixteen = (fmean(seconds[samples] for _, seconds in runs) for samples in (1, 16))
        print(f"Cycles {runs[0][0]}, RGB alone: {one:.2f} s a frame at 1 sample, {sixteen:.1f} s at 16")
        cycles_fps = 1 / one
    print(f"simgen, five sensors and labels: {fps:.1f} frames a second on {cores()} cores")
    report_steps(dataset, timings, fps, cycles_fps)
    report_reading(dataset, scratch)


def moving_rig(options, scratch, **settings):
    settings |= {"seed": options.seed}
    timed_run(scratch / "warm", cores(), options.device, "drone-vehicle", towns="Town01", duration_s=1, clips=1)
    dataset, timings, fps = timed_run(scratch / "timed", cores(), options.device, "drone-vehicle", **settings)
    cycles_fps = float("nan")
    if options.cycles:
        scenario = simgen.load_scenario("drone-vehicle", {"clips": 3} | settings)
        plans = [plan for plan in plan_clips(scenario) if plan.weather == "day"]
        runs = [time_cycles(options.cycles, scenario, plan, scratch, samples=[1]) for plan in plans]
        cycles_fps = 1 / fmean(seconds[1] for _, seconds in runs)
        print(f"\nCycles {runs[0][0]}, RGB alone of {len(runs)} views from the air: {1 / cycles_fps:.3f} s at 1 sample")
    print(f"simgen, drone-vehicle: {fps:.1f} RGB and IR pairs a second on {cores()} cores")
    report_steps(dataset, timings, fps, cycles_fps)


def main():
    rigs = {"still": still_rig, "moving": moving_rig}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cycles", metavar="PYTHON", help="an interpreter that has bpy")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("--rig", choices=rigs, help="only this one")
    options = parser.parse_args()
    use_device("cpu")
    for rig in [options.rig] if options.rig else rigs:
        with tempfile.TemporaryDirectory() as name:
            rigs[rig](options, Path(name))


if __name__ == "__main__":
    main()
