"""`more-uav` beside MoRe-UAV's Table 1, and the time that its sentences take: python -m benchmarks.expressions OUT"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

import simgen
from benchmarks.ledger import print_table
from simgen.cli.expressions import expression_figures
from simgen.store.dataset import Dataset

TEN_CLIPS = {"towns": ["Town01", "Town03"], "clips": 1}


def report_figures(data: Dataset) -> None:
    figures, in_view, spans, targets = expression_figures(data)["expressions"], [], [], set()
    for clip in data:
        boxes = clip.stacked(f"sensors/{clip.expression_camera}/boxes")
        for expression in clip.expressions:
            own = boxes[:, expression.track_id - 1]
            shown = own["xyxy"].any(axis=1)
            # The whole box, so that a tree or the picture's edge does not pass for a change of scale.
            area_px = np.diff(own["full_xyxy"][shown].reshape(-1, 2, 2), axis=1).prod(axis=2)
            in_view.append(shown.mean())
            spans.append(area_px.max() / area_px.min())
            targets.add((clip.id, expression.track_id))
    splits, span = figures["splits"], np.median(spans)
    rows = {
        "Clips": f"{len(data)}, of which {len({clip for clip, _ in targets})} have expressions",
        "Expressions": f"{splits.total()}, about {len(targets)} targets",
        "Train / val / test": "{train} / {val} / {test}".format_map(splits),
        "Mean words": f"{figures['words']:.1f}",
        "Multi-stage": f"{figures['multi_stage']:.1%}",
        "Relative": f"{figures['relative']:.1%}",
        "Frames that show the target": f"{np.mean(in_view):.1%}; at least {min(in_view):.0%} for each",
        "Median change of scale": f"{span:.2f} times in area, {span**0.5:.2f} in length",
    }
    print_table(["", "`more-uav`"], rows.items())


def report_time() -> None:
    """Building a town is left out, as ten clips would bear more of it than the whole preset's do."""
    timings = {}
    with tempfile.TemporaryDirectory() as scratch:
        simgen.generate("more-uav", scratch, overrides=TEN_CLIPS, workers=1, device="cpu", timings=timings)
    steps = sum((Counter(done.seconds) for done in timings.values()), Counter())
    del steps["town and weather"]
    share, clip_s = steps["expressions"] / steps.total(), steps.total() / len(timings)
    print(f"\nExpressions take {share:.1%} of the {clip_s:.1f} s that a clip takes, over {len(timings)} clips")


if __name__ == "__main__":
    report_figures(simgen.generate("more-uav", Path(sys.argv[1]) / "more-uav"))
    report_time()
