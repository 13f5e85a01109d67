"""TAME on the test split of `mmaud`, and drone-or-not on real sound: python -m benchmarks.audio OUT [REAL]

REAL is a folder with a folder of WAV files for each class, one of them called `drone`.
"""

import json
import sys
from pathlib import Path

import numpy as np

import baselines
import simgen
from baselines.audio.metrics import roc_auc
from benchmarks.ledger import kept, print_table

KEYS = ("accuracy", "ape_m", "dx_m", "dy_m", "dz_m")


def trained(model: str, preset: str, out: Path) -> dict:
    """Its scores on the test split, and what its training cost."""
    data, run = simgen.generate(preset, out / f"{preset}-data"), out / model
    baselines.train(model, data.folder, run, "cpu")
    cpu_s = json.loads((run / "run.json").read_bytes())["cpu_s"]
    return kept(run / "test.json", baselines.evaluate, run, data.folder) | {"run": run, "cpu_minutes": cpu_s / 60}


def locating(out: Path) -> None:
    tested = {model: trained(model, "mmaud", out) for model in ("tame", "tame-phase")}
    blind = [
        "the commonest airframe, the mean position",
        *map(tested["tame"].get, ("chance_accuracy", "mean_position_ape_m")),
    ]
    rows = ([model, *(scores[key] for key in (*KEYS, "cpu_minutes"))] for model, scores in tested.items())
    print_table(["", *KEYS, "CPU minutes"], [blind + [None] * 4, *rows])


def detecting(out: Path, real: Path | None) -> None:
    tested = trained("drone-or-not", "drone-or-not", out)
    rows = [["our test split", tested["roc_auc"]]]
    if real:
        found = baselines.predict(tested["run"], real)
        scores, classes = (
            np.array([row["score"] for row in found]),
            np.array([Path(row["file"]).parent.name for row in found]),
        )
        drones = classes == "drone"
        rows.append([f"{len(found)} real files", roc_auc(scores, drones)])
        for name in np.unique(classes[~drones]):
            among = drones | (classes == name)
            rows.append([f"real, against {name} alone", roc_auc(scores[among], drones[among])])
    print_table(["drone-or-not", "roc_auc"], ([name, f"{auc:.3f}"] for name, auc in rows))


if __name__ == "__main__":
    locating(Path(sys.argv[1]))
    detecting(Path(sys.argv[1]), Path(sys.argv[2]) if len(sys.argv) > 2 else None)
