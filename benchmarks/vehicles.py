"""UA-CMDet's Table IV, on the test split of `drone-vehicle`: python -m benchmarks.vehicles OUT [RUN]..."""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np

import baselines
import simgen
from baselines.splits import Frames
from benchmarks.ledger import kept, print_table
from scenarios.airframes import VEHICLES
from simgen.store.dataset import Dataset, Frame
from simgen.store.flaws import Flaws

RUNS: dict[str, dict[str, Any]] = {
    "ua-cmdet": {},
    "ir": {"sensors": ["ir"], "uncertainty": False},
    "rgb": {"sensors": ["rgb"], "uncertainty": False},
    "cmdet": {"uncertainty": False},
    "ua-cmdet-add": {"fusion": "add"},
    "cmdet-add": {"fusion": "add", "uncertainty": False},
    "ir-uncertainty": {"sensors": ["ir"]},
    "rgb-uncertainty": {"sensors": ["rgb"]},
}
PUBLISHED = ["ua-cmdet", "ir", "rgb"]
LIGHTINGS = ("day", "night", "dark_night")


def vehicles_in(frame: Frame) -> list[dict[str, Any]]:
    outlines = Flaws().outlines(frame, "ir")
    return [{"sensor": "ir", "category": label.category, "corners": corners.tolist()} for label, corners, _ in outlines]


def chance(data: Dataset) -> dict[str, Any]:
    """What is scored without looking, and with the true boxes given as every class."""
    rng, training, blind, classless = np.random.default_rng(0), Frames(data.split("train")), [], []
    for frame in Frames(data.split("test")):
        place, other = {"clip": frame.clip.id, "frame": frame.index}, training[rng.integers(len(training))]
        blind += [place | row | {"score": rng.random()} for row in vehicles_in(other)]
        classless += [
            place | row | {"category": name, "score": rng.random()} for row in vehicles_in(frame) for name in VEHICLES
        ]
    guesses = {"another frame's labels": blind, "true boxes, as every class": classless}
    return {name: baselines.score("oriented", data.folder, rows) for name, rows in guesses.items()}


def figures(scores: dict[str, Any]) -> list[float]:
    by_lighting = [scores["by_weather"][name]["map_50"] for name in LIGHTINGS]
    by_class = [scores["by_class"][name]["ap_50"] for name in VEHICLES]
    return [scores["map_50"], *by_lighting, *by_class, scores["map_50_with_difficult"]]


def main(out: Path, names: list[str]) -> None:
    data = simgen.generate("drone-vehicle", out / "drone-vehicle")
    rows, costs = kept(out / "vehicles-chance.json", chance, data), []
    for name in names:
        folder = out / f"vehicles-{name}"
        baselines.train("ua-cmdet", data.folder, folder, "cpu", RUNS[name])
        scores = kept(folder / "test.json", baselines.evaluate, folder, data.folder)
        rows |= {f"{name}, {part}": own for part, own in scores.get("parts", {}).items()} | {name: scores}
        run = json.loads((folder / "run.json").read_bytes())
        costs.append([name, run["steps"], run["cpu_s"] / 60, 100 * run["loading_s"] / run["wall_s"]])
    header = ["", "map_50", *LIGHTINGS, *VEHICLES, "with difficult"]
    print_table(header, ([name, *figures(scores)] for name, scores in rows.items()))
    print_table(["", "steps", "CPU minutes", "loading, %"], costs)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or PUBLISHED)
