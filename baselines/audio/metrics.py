"""The scores of the tasks on sound. docs/audio.md defines each."""

from collections import Counter
from collections.abc import Sequence
from typing import Annotated, TypeVar

import numpy as np
from scipy.stats import rankdata

from annotate.objects import ObjectLabel
from baselines.audio.features import array_of
from baselines.task import Prediction, Scores, Task
from scenarios.errors import InputError
from sensors import frames as transforms
from sensors.arrays import Array, Triple
from sensors.settings import AnyCase
from simgen.store.clips import Frame

_Prediction = TypeVar("_Prediction", bound=Prediction)


class Location(Prediction):
    position_m: Triple  # in the array's frame
    model: Annotated[str, AnyCase]
    sensor: str | None = None  # the rig's first array


class Presence(Prediction):
    score: float


def drones_in(frame: Frame) -> list[ObjectLabel]:
    return [label for label in frame.objects if label.category == "drone"]


def lone_drone(frame: Frame, sensor: str) -> tuple[Array, str]:
    """Its place in the array's frame, and its airframe."""
    (drone,) = drones_in(frame)
    return (transforms.invert(frame[sensor].world_from_sensor) @ drone.world_from_object)[:3, 3], drone.model


def one_each(frames: Sequence[Frame], predictions: Sequence[_Prediction]) -> list[_Prediction]:
    """To leave out the hard frames, or to guess twice, would flatter a model."""
    counts = Counter((p.clip, p.frame) for p in predictions)
    for frame in frames:
        if (count := counts[frame.clip.id, frame.index]) != 1:
            raise InputError(f"frame {frame.index} of {frame.clip.id} has {count} predictions; it needs exactly one")
    by_frame = {(p.clip, p.frame): p for p in predictions}
    return [by_frame[frame.clip.id, frame.index] for frame in frames]


def _score_locations(frames: Sequence[Frame], predictions: Sequence[Location]) -> Scores:
    named = {array_of(frames[0].clip, name)[0] for name in {p.sensor for p in predictions} or {None}}
    if len(named) > 1:
        raise InputError(f"the predictions are in {', '.join(sorted(named))}; all must be in one array's frame")
    sensor, frames = named.pop(), [frame for frame in frames if len(drones_in(frame)) == 1]
    if not frames:
        raise InputError("only clips with exactly one drone are scored, and this split has none")
    found = one_each(frames, predictions)
    # Through a twin, so that the list of frames does not keep every reading.
    true_m, models = map(np.array, zip(*(lone_drone(Frame(f.clip, f.index), sensor) for f in frames), strict=True))
    errors_m, guesses = np.array([p.position_m for p in found]) - true_m, np.array([p.model for p in found])

    def summary(which: Array) -> Scores:
        return {
            "segments": int(which.sum()),
            "accuracy": float(100 * (guesses == models)[which].mean()),
            "ape_m": float(np.linalg.norm(errors_m[which], axis=1).mean()),
        } | dict(zip(("dx_m", "dy_m", "dz_m"), np.abs(errors_m[which]).mean(axis=0).tolist(), strict=True))

    weathers, names = np.array([frame.clip.weather for frame in frames]), np.unique(models).tolist()
    return summary(np.ones(len(frames), bool)) | {
        "chance_accuracy": 100 * max(Counter(models).values()) / len(models),
        "mean_position_ape_m": float(np.linalg.norm(true_m - true_m.mean(axis=0), axis=1).mean()),
        "by_weather": {name: summary(weathers == name) for name in np.unique(weathers).tolist()},
        "by_airframe": {name: summary(models == name) for name in names},
        "confusion": {
            name: {
                guess: int(((models == name) & (guesses == guess)).sum())
                for guess in sorted({*names, *guesses.tolist()})
            }
            for name in names
        },
    }


def roc_auc(scores: Array, positive: Array) -> float | None:
    """The chance that a positive outscores a negative, with ties as a half. None without both."""
    positives, negatives = int(positive.sum()), int((~positive).sum())
    if not positives or not negatives:
        return None
    return float((rankdata(scores)[positive].sum() - positives * (positives + 1) / 2) / (positives * negatives))


def _score_presence(frames: Sequence[Frame], predictions: Sequence[Presence]) -> Scores:
    scores = np.array([p.score for p in one_each(frames, predictions)])
    positive, weathers = np.array([bool(drones_in(f)) for f in frames]), np.array([f.clip.weather for f in frames])

    def summary(which: Array) -> Scores:
        return {"with_drones": int(positive[which].sum()), "roc_auc": roc_auc(scores[which], positive[which])}

    by_weather = {name: summary(weathers == name) for name in np.unique(weathers).tolist()}
    return summary(np.ones(len(frames), bool)) | {"by_weather": by_weather}


LOCATION, PRESENCE = Task(Location, _score_locations), Task(Presence, _score_presence)
