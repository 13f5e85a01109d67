"""What each kind of randomisation is worth on real frames: python -m benchmarks.sim2real OUT VISIBLE THERMAL

The last two are folders of pictures with a COCO `labels.json`, in which drones are category 1.
"""

import json
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

import baselines
import simgen
from benchmarks.ledger import kept, print_table
from scenarios.airframes import PAPER_AIRFRAMES

FEW_CLIPS, FEW_STEPS = {"clips": 4}, {"max_steps": 600, "val_frames": 1}
LEAST_SIDE_PX = 12


def on_cameras(names=("rgb", "ir"), **keys):
    return {f"rig.sensors.{name}.{key}": value for name in names for key, value in keys.items()}


# Changes to the scenario, and to the recipe.
WITHOUT = {
    "nothing": ({}, {}),
    "nothing-again": ({"seed": 1}, {"seed": 1}),
    "shapes": ({"drones.airframes": list(PAPER_AIRFRAMES), "drones.repainted": 0, "drones.warmth": 1}, {}),
    "distractors": ({"birds.count": 0, "aircraft.count": 0}, {}),
    "weathers": ({"weathers": "clear_day", "clips": 7 * FEW_CLIPS["clips"]}, {}),
    "views": (
        {"rig.height_m": 1.8, "rig.pitch_deg": 10} | on_cameras(fov_deg=35, blur_px=0.5, rotation_deg={"roll": 0}),
        {},
    ),
    "processing": (
        on_cameras(sharpen=0, video_crf=0)
        | on_cameras(["rgb"], exposure_ev=0, warmth=0, saturation=1)
        | on_cameras(["ir"], gain=1, flattening=0, local_contrast=0, noise_k=0.05, fixed_pattern_k=0.03),
        {},
    ),
    "jitter": ({}, {"jitter": 0}),
    "judge": ({}, {"rarity": None}),
}


def lies_in(found, true):
    """The boxes of real sets are loose, so overlap would punish a tight detection."""
    (corner, size), (true_corner, true_size) = np.reshape([found, true], (2, 2, 2))
    room = np.maximum(true_size, LEAST_SIDE_PX)
    return (np.abs(corner + size / 2 - true_corner - true_size / 2) <= room / 2).all() and (size <= 3 * room).all()


def real_precision(run, folder):
    labels, left = json.loads((folder / "labels.json").read_bytes()), defaultdict(list)
    names = {picture["id"]: picture["file_name"] for picture in labels["images"]}
    drones = [box for box in labels["annotations"] if box["category_id"] == 1]
    for box in drones:
        left[names[box["image_id"]]].append(box["bbox"])
    hits = []
    for row in sorted(baselines.predict(run, folder), key=lambda row: -row["score"]):
        if row["category"] == "drone":
            boxes = left[Path(row["file_name"]).name]
            fitting = [box for box in boxes if lies_in(row["bbox"], box)]
            hits.append(bool(fitting))
            if fitting:
                boxes.remove(fitting[0])
    precisions = np.cumsum(hits) / np.arange(1, len(hits) + 1)
    return float(np.maximum.accumulate(precisions[::-1])[::-1] @ hits / len(drones))


def precisions_without(name, out, real):
    scenario, recipe = WITHOUT[name]
    data = out / f"sim2real-{name if scenario else 'nothing'}"
    simgen.generate("sim2real", data, overrides=FEW_CLIPS | scenario)
    for sensor, folder in real.items():
        run = out / f"sim2real-{name}-{sensor}"
        baselines.train("center", data, run, "sim2real", FEW_STEPS | recipe | {"sensors": sensor})
        yield kept(run / "real.json", real_precision, run, folder)


if __name__ == "__main__":
    out, visible, thermal = map(Path, sys.argv[1:4])
    rows = [[name, *precisions_without(name, out, {"rgb": visible, "ir": thermal})] for name in sys.argv[4:] or WITHOUT]
    print_table(["Without", "visible", "thermal"], rows)
