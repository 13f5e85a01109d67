"""How fast one core makes sound: `OMP_NUM_THREADS=1 python -m benchmarks.sound`."""

import time

import simgen
from scenarios.plans import plan_clips
from sensors.jit import use_device

SEVEN_DRONES = {"towns": "Town01", "drones.count": 7, "rig.sensors.audio": {}} | {
    f"rig.sensors.{name}": None for name in ("rgb", "ir", "dvs", "lidar", "radar")
}


def main():
    use_device("cpu")
    from simgen.running.clip import Recording
    from simgen.stages.embedded.stage import EmbeddedStage

    scenario, stage = simgen.load_scenario("uav-mm3d", SEVEN_DRONES | {"clips": 1}), EmbeddedStage()
    plans, spent_s = plan_clips(scenario), []
    next(Recording(scenario, plans[0], stage).frames())  # a worker builds its meshes once
    print("Seven drones, four microphones and all noise, by CPU time with set-up and labels:")
    for plan in plans:
        recording, started = Recording(scenario, plan, stage), time.process_time()
        assert sum(1 for _ in recording.frames()) == scenario.frames
        spent_s.append(time.process_time() - started)
        print(f"  {plan.weather:<12} {scenario.duration_s / spent_s[-1]:.1f} times real time")
    print(f"  {'all':<12} {len(plans) * scenario.duration_s / sum(spent_s):.1f} times real time")


if __name__ == "__main__":
    main()
