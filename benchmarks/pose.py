"""UAV-MM3D's Tables 4 and 6, on the test split of `bench-pose`: python -m benchmarks.pose OUT"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

import baselines
import simgen
from baselines.splits import Frames
from benchmarks.ledger import kept, print_table
from sensors.frames import pose
from simgen.store.dataset import Dataset, Frame

FOUR = {"sensors": ["rgb", "ir", "lidar", "radar"]}
# A fused run trains its detectors apart, so its parts give the rows of the single sensors.
RUNS = {
    "rangefusion": ("rangefusion", {}),
    "lgfusionnet": ("lgfusionnet", {}),
    "lgfusionnet-mid-attention": ("lgfusionnet", {"variant": "mid-attention"}),
    "lgfusionnet-late": ("lgfusionnet", {"variant": "late"}),
    "center": ("center", FOUR),
    "yolo6d": ("yolo6d", FOUR),
}
KEYS = ("rotation_error_deg", "position_error_m", "size_error_m", "ap_2d", "ap_3d", "coco_ap")
FAR = {"seed": 1, "clips": 1, "drones.path.range_m": [20, 60]}  # another seed gives towns that no model has seen


def drones_in(frame: Frame) -> list[dict[str, Any]]:
    labels = {label.track_id: label for label in frame.objects if label.category == "drone"}
    return [
        {
            "bbox": [*box.xyxy[:2], *(box.xyxy[2:] - box.xyxy[:2])],
            "camera_from_object": box.camera_from_object.tolist(),
            "size_m": labels[box.track_id].size_m.tolist(),
        }
        for box in frame["rgb"].boxes
        if box.track_id in labels
    ]


def chance(data: Dataset) -> dict[str, Any]:
    """What is scored without looking, and with the true directions but the mean depth, rotation and size."""
    rng, training = np.random.default_rng(0), list(map(drones_in, Frames(data.split("train"))))
    poses, sizes_m = (
        np.array([row[key] for rows in training for row in rows]) for key in ("camera_from_object", "size_m")
    )
    turn, depth_m = Rotation.from_matrix(poses[:, :3, :3]).mean().as_matrix(), poses[:, 2, 3].mean()
    blind, average = [], []
    for frame in Frames(data.split("test")):
        place = {"clip": frame.clip.id, "frame": frame.index}
        blind += [place | row | {"score": rng.random()} for row in training[rng.integers(len(training))]]
        for row in drones_in(frame):
            position_m = np.array(row["camera_from_object"])[:3, 3]
            guess = {"camera_from_object": pose(turn, position_m * depth_m / position_m[2]).tolist()}
            average.append(place | row | guess | {"size_m": np.median(sizes_m, 0).tolist(), "score": rng.random()})
    guesses = {"another frame's labels": blind, "true 2D boxes, average pose": average}
    return {name: baselines.score("pose", data.folder, rows) for name, rows in guesses.items()}


def main(out: Path) -> None:
    data = simgen.generate("bench-pose", out / "bench-pose")
    far = simgen.generate("bench-pose", out / "bench-pose-far", overrides=FAR)
    tested, costs = {}, []
    for name, (model, overrides) in RUNS.items():
        baselines.train(model, data.folder, out / name, "cpu", overrides)
        tested[name] = kept(out / name / "test.json", baselines.evaluate, out / name, data.folder)
        run = json.loads((out / name / "run.json").read_bytes())
        costs.append(
            [name, run["steps"], run["wall_s"] / 60, run["cpu_s"] / 60, 100 * run["loading_s"] / run["wall_s"]]
        )

    def validated(name: str) -> float:
        return json.loads((out / name / "val.json").read_bytes())["ap_3d"]

    rows = kept(out / "pose-chance.json", chance, data)
    for name, scores in reversed(tested.items()):
        rows |= {f"{name}, {part}": own for part, own in scores.get("parts", {}).items()} | {name: scores}
    for name in sorted(RUNS, key=validated)[-2:]:
        rows[f"{name}, 20 to 60 m"] = kept(out / name / "far.json", baselines.evaluate, out / name, far.folder, "all")
    print_table(["", *KEYS], ([name, *(scores[key] for key in KEYS)] for name, scores in rows.items()))
    print_table(["", "steps", "minutes", "CPU minutes", "loading, %"], costs)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
