"""The scores of single-object tracking, in one pass. docs/baselines.md defines each."""

from collections.abc import Sequence

import numpy as np
from pydantic import NonNegativeFloat

from baselines.pose.matching import overlap
from baselines.splits import one_camera
from baselines.task import Prediction, Scores, Task
from baselines.tracking.results import read_single
from baselines.tracking.truth import corners, targets_in
from scenarios.errors import InputError
from sensors.arrays import Array
from simgen.store.clips import Frame

OVERLAPS = np.linspace(0, 1, 21)
NEAR_PX, NEAR_SHARE = 20, 0.2
KEYS = ("auc", "precision", "norm_precision", "state_accuracy")


class Sighting(Prediction):
    track_id: int  # the dataset's
    bbox: tuple[float, float, NonNegativeFloat, NonNegativeFloat] | None
    sensor: str | None = None  # the rig's first camera


def one_pass(found: Array, truth: Array) -> Array:
    """`KEYS` for the boxes (frames, 4) of one sequence. A box without area says that the target is absent."""
    present, claimed = ((boxes[:, 2:] - boxes[:, :2]).min(1) > 0 for boxes in (truth, found))
    fit = overlap(found, truth)
    state = np.where(present, fit, ~claimed)
    found, truth, claimed = found[present], truth[present], claimed[present]
    off_px = (found[:, :2] + found[:, 2:] - truth[:, :2] - truth[:, 2:]) / 2
    near = np.linalg.norm(off_px, axis=1) <= NEAR_PX
    near_for_its_size = np.linalg.norm(off_px / (truth[:, 2:] - truth[:, :2]), axis=1) <= NEAR_SHARE
    shares = (fit[present, None] > OVERLAPS, claimed & near, claimed & near_for_its_size, state)
    return 100 * np.array([share.mean() for share in shares])


def _score(frames: Sequence[Frame], predictions: Sequence[Sighting]) -> Scores:
    targets = list(targets_in(frames, one_camera(frames[0].clip, (p.sensor for p in predictions))))
    drones = {(target.clip.id, target.track_id) for target in targets}
    tracks = {clip.id: len(clip.tracks) for clip in {frame.clip for frame in frames}}
    boxes = {}
    for p in predictions:
        if not 1 <= p.track_id <= tracks[p.clip]:
            raise InputError(f"{p.clip} has no track_id {p.track_id}; give the dataset's, which count from 1")
        if (p.clip, p.track_id, p.frame) in boxes:
            raise InputError(f"track {p.track_id} has two boxes in frame {p.frame} of {p.clip}")
        if (p.clip, p.track_id) in drones:
            boxes[p.clip, p.track_id, p.frame] = p.bbox
    each = np.zeros((len(targets), len(KEYS)))
    for own, target in zip(each, targets, strict=True):
        found = corners([boxes.get((target.clip.id, target.track_id, index)) or (0,) * 4 for index in target.indices])
        found[0] = target.xyxy[0]  # it was given
        own[:] = one_pass(found, target.xyxy)

    def summary(chosen: Array) -> Scores:
        means = chosen.mean(0).tolist() if len(chosen) else [None] * len(KEYS)
        return {"sequences": len(chosen)} | dict(zip(KEYS, means, strict=True))

    groups = {
        "by_weather": np.array([target.clip.weather for target in targets]),
        "by_airframe": np.array([target.clip.tracks[target.track_id - 1]["model"] for target in targets]),
    }
    return summary(each) | {
        title: {name: summary(each[names == name]) for name in np.unique(names).tolist()}
        for title, names in groups.items()
    }


SOT = Task(Sighting, _score, sequential=True, read_folder=read_single)
