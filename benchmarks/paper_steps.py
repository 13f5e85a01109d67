"""One step of each model's `paper` preset: python -m benchmarks.paper_steps [MODEL]..."""

import sys
import tempfile
import time
from pathlib import Path

import baselines
import simgen
from baselines.catalogue import MODELS, look_up

FEW_CLIPS = {"towns": "Town01", "weathers": "clear_day", "split.by": "site"}
# The others take `uav-mm3d`.
PRESETS = {"tame": "mmaud", "tame-phase": "mmaud", "drone-or-not": "drone-or-not", "ua-cmdet": "drone-vehicle"}
PRESETS |= {"more-ground": "more-uav", "track-ground": "more-uav"}
# Downloads, the loader's workers and what a model learns beside its steps are not what is tried here.
BRIEF = {"max_steps": 1, "val_frames": 2, "pretrained": False, "workers": 0, "planned_clips": 4, "matcher_steps": 1}


def main(names: list[str]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for name in names:
            kind, started = look_up(name, MODELS, "model")[1], time.monotonic()
            if kind.descends:
                size = {"clips": 10} if name in PRESETS else {"clips": 3, "duration_s": 7}
                preset = PRESETS.get(name, "uav-mm3d")
                data = simgen.generate(preset, Path(scratch, "data", preset), overrides=FEW_CLIPS | size)
                keys = {key: value for key, value in BRIEF.items() if key in kind.recipe_kind.model_fields}
                baselines.train(name, data.folder, Path(scratch, name), "paper", keys, progress=False)
                loss = Path(scratch, name, "curves.csv").read_text().splitlines()[1].split(",")[1]
                print(f"{name:<15} loss {float(loss):8.3f}  {time.monotonic() - started:4.0f} s", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or list(MODELS))
