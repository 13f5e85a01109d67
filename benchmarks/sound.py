"""How fast one core makes sound: `OMP_NUM_THREADS=1 python -m benchmarks.sound`."""

import time

import simgen
from scenarios.plans import plan_clips
from sensors.jit import use_device

SEVEN_DRONES = {"towns": "Town01", "drones.count": 7, "rig.sensors.audio": {}} | {
    f"rig.sensors.{name}": None for name in ("rgb", "ir", "dvs", "lidar", "radar")
}
NO_OTHERS = {f"rig.sensors.audio.{key}": 0 for key in ("cars_per_minute", "songbirds", "helicopters")}


def main():
    use_device("cpu")
    from simgen.running.clip import Recording
    from simgen.stages.embedded.stage import EmbeddedStage

    stage = EmbeddedStage()
    print("Seven drones on four microphones in the eight weathers, by CPU time with set-up and labels:")
    for name, keys in (("with ground, air, wind and rain", NO_OTHERS), ("also cars, birds and helicopters", {})):
        scenario = simgen.load_scenario("uav-mm3d", SEVEN_DRONES | {"clips": 1} | keys)
        plans, spent_s = plan_clips(scenario), []
        next(Recording(scenario, plans[0], stage).frames())  # a worker builds its meshes once
        for plan in plans:
            recording, started = Recording(scenario, plan, stage), time.process_time()
            assert sum(1 for _ in recording.frames()) == scenario.frames
            spent_s.append(time.process_time() - started)
        speed, least = len(plans) * scenario.duration_s / sum(spent_s), scenario.duration_s / max(spent_s)
        print(f"  {name}: {speed:.1f} times real time, and {least:.1f} in the slowest clip")


if __name__ == "__main__":
    main()
