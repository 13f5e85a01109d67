"""MoRe-UAV's scores on `more-uav`, beside what chance gets: python -m benchmarks.grounding OUT"""

import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

import baselines
import simgen
from baselines.grounding.metrics import KEYS, frame_scores
from baselines.grounding.truth import has_area, target_boxes, true_boxes
from baselines.runs import read_description
from benchmarks.ledger import kept, print_table
from simgen.store.clips import Clip

IN_VIEW = 0.9  # the share of the frames in which every target is
FEW_CLIPS = {"towns": "Town03", "clips": 1}
OVERFIT = {"key_frames": 15, "max_steps": 200, "learning_rate": 3e-3, "val_frames": 1}


def guesses(clips: list[Clip]) -> dict[str, list[float]]:
    """They are given the true tracks that stay in view. A random choice scores the mean of its options."""
    scores = defaultdict(list)
    for clip in clips:
        boxes, grid = true_boxes(clip), clip[0][clip.expression_camera].grid
        present = has_area(boxes)
        lasting = np.flatnonzero(present.mean(1) >= IN_VIEW)
        off_px = np.linalg.norm((boxes[..., :2] + boxes[..., 2:] - (grid.width, grid.height)) / 2, axis=2)
        central = min(lasting, key=lambda track: off_px[track, present[track]].mean(), default=0)
        looks = [(track["category"], track["colour"]) for track in clip.tracks]
        for expression, truth in zip(clip.expressions, target_boxes(clip), strict=True):
            category, colour = looks[expression.track_id - 1]
            colours = [colour] if expression.form["colour"] else [own for _, own in looks]
            alike = [track for track in lasting if looks[track][0] == category and looks[track][1] in colours]
            options = {
                'Always "absent"': 0 * truth[None],
                "A true track at random": boxes[lasting],
                "The true track nearest the centre": boxes[[central]],
                "A true track of the right look, at random": boxes[alike],
            }
            for name, found in options.items():
                scores[name].append(frame_scores(found, truth).mean((0, 1)))
    return {name: np.mean(own, 0).tolist() for name, own in scores.items()}


def trained(model: str, data: Path, run: Path, split: str, keys: dict[str, float]) -> list[float]:
    baselines.train(model, data, run, "cpu", keys)
    scores = kept(run / f"{split}.json", baselines.evaluate, run, data, split)
    minutes = read_description(run)["cpu_s"] / 60
    return [*(scores[key] for key in KEYS), scores["parts"]["without_motion"]["acc_50"], minutes]


def main(out: Path) -> None:
    data = simgen.generate("more-uav", out / "more-uav")
    few = simgen.generate("more-uav", out / "more-uav-few", overrides=FEW_CLIPS)
    rows = {name: [*scores, None, None] for name, scores in guesses(data.split("test")).items()}
    rows |= {name: trained(name, data.folder, out / name, "test", {}) for name in ("track-ground", "more-ground")}
    rows["more-ground, on the few clips that it learnt"] = trained(
        "more-ground", few.folder, out / "more-ground-few", "train", OVERFIT
    )
    print_table(["", *KEYS, "acc_50 without motion", "CPU minutes of steps"], ([n, *row] for n, row in rows.items()))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
