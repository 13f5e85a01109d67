"""`mot`: tracking by detection, over a trained run of any pose model."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Annotated, Any, ClassVar, NamedTuple

import numpy as np
from pydantic import BeforeValidator, Field

from baselines import runs
from baselines.baseline import Baseline, Facts
from baselines.machine import inference
from baselines.pose.detector import Detector
from baselines.recipe import Recipe
from baselines.scoring import read_predictions
from baselines.splits import Frames
from baselines.task import Row
from baselines.tracking import drawing
from baselines.tracking.association import Associator, Rules
from baselines.tracking.multiple_metrics import MOT
from baselines.tracking.truth import bbox_of
from scenarios.errors import InputError
from sensors import frames as transforms
from sensors.arrays import Array
from sensors.calibration import Pinhole
from sensors.ego import same_pose
from sensors.settings import Whole
from simgen.progress import progress_bar
from simgen.store.clips import Clip, Frame

_TRIED = {
    "report_score": (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7),
    "birth_score": (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7),
    "least_score": (0.05, 0.1, 0.2, 0.3, 0.4),
    "agility_mps2": (4, 8, 16),
    "memory_s": (0.1, 0.2, 0.4),
    "patience_s": (0.5, 1, 2),
}
_NEAREST_M = 0.2


class MotRecipe(Recipe):
    detector: Annotated[str, BeforeValidator(lambda name: str(name or ""))] = ""  # the folder of its run
    tune_frames: Whole = Field(3000, ge=0)


class Seen(NamedTuple):
    """A frame's drones, as `Associator` takes them."""

    clip: Clip
    frame: int
    sightings: Array
    scores: Array


class Mot(Baseline):
    """The run holds a copy of the detector. Its rules are those with the best HOTA on some training frames."""

    task, recipe_kind, descends = MOT, MotRecipe, False
    presets: ClassVar[dict[str, dict[str, Any]]] = {"cpu": {"tune_frames": 480, "val_frames": 240}, "paper": {}}

    def __init__(self, recipe: MotRecipe, facts: Facts) -> None:
        super().__init__(recipe, facts)
        self.detector: Any = runs.untrained(facts["detector"])

    @classmethod
    def survey(cls, recipe: MotRecipe, clips: Sequence[Clip]) -> Facts:
        if not recipe.detector:
            raise InputError("mot follows what a detector finds; train one, such as center, and --set detector=RUN")
        detector = runs.load_run(folder := Path(recipe.detector).expanduser())
        description = runs.read_description(folder)
        if not isinstance(detector, Detector):
            raise InputError(f"--set detector={folder}: {description['model']} is no detector; center is one")
        detector.check(clips)
        return {"detector": {key: description[key] for key in ("model", "recipe", "facts")}}

    def check(self, clips: Sequence[Clip]) -> None:
        self.detector.check(clips)

    def tune(self, clips: Sequence[Clip], progress: bool) -> Facts:
        self.detector.load_state_dict(runs.load_run(Path(self.recipe.detector).expanduser()).state_dict())
        if not self.recipe.tune_frames:
            return {"rules": Rules()._asdict()}
        frames = Frames(clips).stretches(self.recipe.tune_frames)
        with inference(self.device.type):
            seen = list(map(self.detect, progress_bar("detecting", "frame", frames, disable=not progress)))

        @cache
        def hota(rules: Rules) -> float:
            return (
                MOT.score(frames, read_predictions(MOT, list(follow(seen, self.detector.camera, rules))))["hota"] or 0
            )

        best = Rules()
        for key, values in [*_TRIED.items()] * 2:
            best = max([best, *(best._replace(**{key: value}) for value in values)], key=hota)
        return {"rules": best._asdict()}

    def detect(self, frame: Frame) -> Seen:
        rows = [row for row in self.detector.predict([frame]) if "part" not in row and row["category"] == "drone"]
        boxes = np.reshape([row["bbox"] for row in rows], (-1, 2, 2))
        depth_m = np.maximum([row["camera_from_object"][2][3] for row in rows], _NEAREST_M)
        scales = np.column_stack([boxes[:, 1], frame[self.detector.camera].grid.focal_px / depth_m])
        sightings = np.hstack([boxes[:, 0] + boxes[:, 1] / 2, np.log(scales)])
        return Seen(frame.clip, frame.index, sightings, np.array([row["score"] for row in rows]))

    def predict(self, frames: Iterable[Frame]) -> Iterator[Row]:
        return follow(map(self.detect, frames), self.detector.camera, Rules(**self.facts["rules"]))

    def draw(self, frames: Sequence[Frame], rows: Sequence[Row]) -> Array:
        return drawing.trails(frames, rows, self.detector.camera)


def _in_camera_m(sightings: Array, grid: Pinhole) -> Array:
    rays = np.stack(grid.ray(*sightings[:, :2].T), axis=-1)
    return rays * grid.focal_px / (rays[:, 2:] * np.exp(sightings[:, 4:]))


def _seen_after(now_from_last: Array, sightings: Array, grid: Pinhole) -> Array:
    """The camera's own motion is known, so that the filter has only each drone's to find."""
    last_m = _in_camera_m(sightings, grid)
    now_m = transforms.transform(now_from_last, last_m)
    now_m[:, 2] = np.maximum(now_m[:, 2], _NEAREST_M)
    return np.hstack([grid.project(now_m), sightings[:, 2:] + np.log(last_m[:, 2:] / now_m[:, 2:])])


def follow(seen: Iterable[Seen], camera: str, rules: Rules) -> Iterator[Row]:
    for clip, own in groupby(seen, lambda each: each.clip):
        associator, grid, last, rate_hz = Associator(rules), clip[0][camera].grid, -1, clip.details["rate_hz"]
        world_from_camera = clip.stacked(f"sensors/{camera}/world_from_sensor")[:, 0]
        for _, index, sightings, scores in own:
            if len(associator.tracks) and not same_pose(world_from_camera[last], world_from_camera[index]):
                now_from_last = transforms.invert(world_from_camera[index]) @ world_from_camera[last]
                associator.tracks["value"] = _seen_after(now_from_last, associator.tracks["value"], grid)
            tracks, last = associator.step((index - last) / rate_hz, sightings, scores), index
            middles, scales = tracks["value"][:, :2], np.exp(tracks["value"][:, 2:])
            places_m = transforms.transform(world_from_camera[index], _in_camera_m(tracks["value"], grid))
            for track, middle, scale, place_m in zip(tracks, middles, scales, places_m.round(3).tolist(), strict=True):
                if bbox := bbox_of(middle, scale[:2], (grid.width, grid.height)):
                    found = {"bbox": bbox, "position_m": place_m, "score": round(float(track["evidence"]), 4)}
                    yield {"clip": clip.id, "frame": index, "sensor": camera, "track_id": int(track["id"])} | found
