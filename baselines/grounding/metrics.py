"""MoRe-UAV's scores, pooled over all frames of all expressions. docs/grounding.md defines each."""

from collections.abc import Sequence

import numpy as np
from pydantic import Field, NonNegativeFloat

from baselines.grounding.truth import has_area, target_boxes, with_expressions
from baselines.pose.matching import overlap
from baselines.splits import by_clip
from baselines.task import Prediction, Scores, Task
from baselines.tracking.truth import corners
from scenarios.errors import InputError
from sensors.arrays import Array
from simgen.store.clips import Frame

KEYS = ("miou", "acc_50", "norm_precision", "auc")
_OVERLAPS, _OFFSETS = np.arange(101) / 100, np.arange(51) / 100


class Grounded(Prediction):
    expression: int = Field(ge=0)  # its place in `clip.expressions`
    bbox: tuple[float, float, NonNegativeFloat, NonNegativeFloat] | None


def frame_scores(found: Array, truth: Array) -> Array:
    """`KEYS` from 0 to 100, for each pair of boxes (..., 4). A box without area says that the target is absent."""
    claimed, present = has_area(found), has_area(truth)
    both, neither = claimed & present, ~claimed & ~present
    fit = np.where(both, overlap(found, truth), neither)
    off_px = np.abs(found[..., :2] + found[..., 2:] - truth[..., :2] - truth[..., 2:]) / 2
    offset = np.where(both, (off_px / np.maximum(truth[..., 2:] - truth[..., :2], 1e-9)).max(-1), ~neither)
    near = 1 - np.searchsorted(_OFFSETS, offset, "left") / len(_OFFSETS)
    return 100 * np.stack([fit, fit >= 0.5, near, np.searchsorted(_OVERLAPS, fit, "right") / len(_OVERLAPS)], -1)


def _score(frames: Sequence[Frame], predictions: Sequence[Grounded]) -> Scores:
    indices = dict(by_clip(frames))
    counts = {clip.id: len(clip.expressions) for clip in indices}
    boxes = {}
    for p in predictions:
        if p.expression >= counts[p.clip]:
            raise InputError(f"{p.clip} has no expression {p.expression}; it has {counts[p.clip]}, which count from 0")
        if (p.clip, p.expression, p.frame) in boxes:
            raise InputError(f"expression {p.expression} has two boxes in frame {p.frame} of {p.clip}")
        boxes[p.clip, p.expression, p.frame] = p.bbox
    each = [
        frame_scores(corners([boxes.get((clip.id, number, i)) or (0,) * 4 for i in indices[clip]]), xyxy[indices[clip]])
        for clip in with_expressions(list(indices))
        for number, xyxy in enumerate(target_boxes(clip))
    ]
    return {"expressions": len(each)} | dict(zip(KEYS, np.vstack(each).mean(0).tolist(), strict=True))


GROUNDING = Task(Grounded, _score, sequential=True)
