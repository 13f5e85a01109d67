"""One step of each model's `paper` preset, on the paper's rig: python -m benchmarks.paper_steps [MODEL]..."""

import sys
import tempfile
import time
from pathlib import Path

import baselines
import simgen
from baselines.catalogue import MODELS, look_up

SCENARIO = {"towns": "Town01", "weathers": "clear_day", "clips": 3, "duration_s": 7, "rig.sensors.audio": {}}
# The loader's workers and the flights that are planned for a trajectory model are not what is tried here.
BRIEF = {"max_steps": 1, "val_frames": 2, "workers": 0, "planned_clips": 4}


def main(names: list[str]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        data = simgen.generate("uav-mm3d", Path(scratch, "data"), overrides=SCENARIO)
        for name in names:
            kind, started = look_up(name, MODELS, "model")[1], time.monotonic()
            if kind.descends:
                keys = {key: value for key, value in BRIEF.items() if key in kind.recipe_kind.model_fields}
                baselines.train(name, data.folder, Path(scratch, name), "paper", keys, progress=False)
                loss = Path(scratch, name, "curves.csv").read_text().splitlines()[1].split(",")[1]
                print(f"{name:<15} loss {float(loss):8.3f}  {time.monotonic() - started:4.0f} s", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or list(MODELS))
