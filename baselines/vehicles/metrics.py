"""The score of oriented boxes round vehicles. docs/baselines.md defines it."""

from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator

from baselines.pose.matching import average_precision, pairs_in_frames
from baselines.splits import one_camera
from baselines.task import Prediction, Scores, Task
from scenarios.airframes import VEHICLES
from scenarios.errors import InputError
from scenarios.fields import known_name
from sensors.arrays import Array
from sensors.rectangles import overlap
from simgen.store.dataset import Frame
from simgen.store.flaws import Flaws

_LEAST_OVERLAP = 0.5
_Point = tuple[float, float]


def _in_turn(corners: tuple[_Point, ...]) -> tuple[_Point, ...]:
    sides = [complex(*corners[number]) - complex(*corners[number - 1]) for number in range(4)]
    turns = [(sides[number - 1].conjugate() * sides[number]).imag for number in range(4)]
    if min(turns) < 0 < max(turns):
        raise ValueError("must go round a convex shape, one after the other")
    return corners


class OrientedDetection(Prediction):
    corners: Annotated[tuple[_Point, _Point, _Point, _Point], AfterValidator(_in_turn)]
    score: float
    category: Annotated[str, AfterValidator(lambda name: known_name(name, VEHICLES, "vehicle"))]
    sensor: str | None = None  # the rig's first camera


def _first_of_each(values: Array) -> Array:
    first = np.zeros(len(values), bool)
    first[np.unique(values, return_index=True)[1]] = True
    return first


class _Comparison:
    """Predictions, the surest first. As in DOTA, each is judged by the nearest vehicle of its class alone."""

    def __init__(self, frames: Sequence[Frame], predictions: Sequence[OrientedDetection]) -> None:
        camera = one_camera(frames[0].clip, (each.sensor for each in predictions))
        numbers = {(f.clip.id, f.index): n for n, f in enumerate(frames)}
        seen = [
            (number, VEHICLES.index(label.category), corners, difficult)
            for number, frame in enumerate(frames)
            for label, corners, difficult in Flaws().outlines(frame, camera)
            if label.category in VEHICLES
        ]
        if not seen:
            raise InputError(f"{camera} shows no vehicle in these clips; generate a dataset with `traffic`")
        self.true_frame, self.true_category, true_corners, self.difficult = map(np.array, zip(*seen, strict=True))
        ranked = sorted(predictions, key=lambda each: -each.score)
        self.frame = np.array([numbers[each.clip, each.frame] for each in ranked], int)
        self.category = np.array([VEHICLES.index(each.category) for each in ranked], int)
        found, truth = pairs_in_frames(self.frame, self.true_frame)
        alike = self.category[found] == self.true_category[truth]
        found, truth = found[alike], truth[alike]
        fit = overlap(np.reshape([each.corners for each in ranked], (-1, 4, 2))[found], true_corners[truth])
        order = np.lexsort((-fit, found))
        best = order[_first_of_each(found[order]) & (fit[order] > _LEAST_OVERLAP)]
        self.matched = np.full(len(ranked), -1)
        self.matched[found[best]] = truth[best]
        self.right = (self.matched >= 0) & _first_of_each(self.matched)

    def by_class(self, frames: Any, with_difficult: bool = False) -> Scores:
        """In the chosen frames. A prediction that found a vehicle which does not count is neither right nor wrong."""
        counted = frames[self.true_frame] & (with_difficult | ~self.difficult)
        judged = frames[self.frame] & np.append(counted, True)[self.matched]
        return {
            name: {
                "vehicles": count,
                "ap_50": average_precision(self.right[judged & (self.category == number)], count),
            }
            for number, name in enumerate(VEHICLES)
            if (count := int((counted & (self.true_category == number)).sum()))
        }


def _summary(classes: Scores) -> Scores:
    precisions = [each["ap_50"] for each in classes.values()]
    return {
        "vehicles": sum(each["vehicles"] for each in classes.values()),
        "map_50": float(np.mean(precisions)) if precisions else None,
    }


def _score(frames: Sequence[Frame], predictions: Sequence[OrientedDetection]) -> Scores:
    compared, weathers = _Comparison(frames, predictions), np.array([frame.clip.weather for frame in frames])
    classes = compared.by_class(all_frames := np.ones(len(frames), bool))
    return _summary(classes) | {
        "map_50_with_difficult": _summary(compared.by_class(all_frames, with_difficult=True))["map_50"],
        "by_class": classes,
        "by_weather": {name: _summary(compared.by_class(weathers == name)) for name in np.unique(weathers).tolist()},
    }


ORIENTED = Task(OrientedDetection, _score)
