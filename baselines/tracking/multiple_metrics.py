"""The scores of multi-object tracking, in the picture and in space."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from pydantic import Field, NonNegativeFloat

from baselines.pose.matching import overlap
from baselines.splits import by_clip, one_camera
from baselines.task import Prediction, Scores, Task
from baselines.tracking.identities import Tally, Tracks, summary, tally
from baselines.tracking.results import read_multiple
from baselines.tracking.truth import corners, drones_of
from scenarios.errors import InputError
from sensors.arrays import Array
from simgen.store.clips import Frame

UNLIKE_M = 2


class TrackPoint(Prediction):
    track_id: int = Field(ge=-(2**63), lt=2**63)  # the tracker's own
    bbox: tuple[float, float, NonNegativeFloat, NonNegativeFloat]
    position_m: tuple[float, float, float] | None = None  # in the world
    sensor: str | None = None  # the rig's first camera


def nearness(a_m: Array, b_m: Array) -> Array:
    return np.maximum(1 - np.linalg.norm(a_m - b_m, axis=-1) / UNLIKE_M, 0)


def _score(frames: Sequence[Frame], predictions: Sequence[TrackPoint]) -> Scores:
    camera = one_camera(frames[0].clip, (p.sensor for p in predictions))
    if len(placed := {p.position_m is not None for p in predictions}) > 1:
        raise InputError("some predictions have a position_m and some have none; give it in all, or in none")
    points: dict[str, dict[tuple[int, int], TrackPoint]] = defaultdict(dict)
    for p in sorted(predictions, key=lambda p: p.frame):
        if points[p.clip].setdefault((p.frame, p.track_id), p) is not p:
            raise InputError(f"track {p.track_id} has two boxes in frame {p.frame} of {p.clip}")
    flat: dict[str, list[Tally]] = defaultdict(list)
    spatial: dict[str, list[Tally]] = defaultdict(list)
    for clip, indices in by_clip(frames):
        drones, own = drones_of(clip, camera, indices), points[clip.id]
        row, column = seen = drones.present.nonzero()
        truth = Tracks(np.array(indices)[row], column, drones.xyxy[seen])
        frame, identity = np.array(list(own), np.int64).reshape(-1, 2).T
        flat[clip.weather].append(
            tally(truth, Tracks(frame, identity, corners([p.bbox for p in own.values()])), overlap)
        )
        if placed == {True}:
            found = Tracks(frame, identity, np.array([p.position_m for p in own.values()]))
            spatial[clip.weather].append(tally(truth._replace(place=drones.position_m[seen]), found, nearness))

    def scores(weathers: Sequence[str]) -> Scores:
        in_picture, in_space = ([own for name in weathers for own in kind[name]] for kind in (flat, spatial))
        both = summary(in_picture) | {f"{key}_3d": value for key, value in summary(in_space).items() if in_space}
        leading = {key: both.pop(key) for key in list(both) if key.startswith(("hota", "mota", "idf1"))}
        return {"drones": sum(own.truths for own in in_picture)} | leading | both

    return scores(list(flat)) | {"by_weather": {name: scores([name]) for name in sorted(flat)}}


MOT = Task(TrackPoint, _score, sequential=True, read_folder=read_multiple)
