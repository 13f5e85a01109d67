"""What the grounding models share: they are shown a clip's pictures and its sentences, and nothing else."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from baselines.baseline import Baseline, Facts
from baselines.grounding import drawing
from baselines.grounding.metrics import GROUNDING
from baselines.grounding.truth import has_area, pictures_of, with_expressions
from baselines.grounding.videos import sampled
from baselines.pose import footage
from baselines.splits import by_clip
from baselines.task import Row
from baselines.tracking.truth import bbox_of
from scenarios.errors import InputError
from sensors.arrays import Array
from simgen.store.clips import Clip, Frame

WORD = re.compile(r"\w+")
_MOST_LETTERS = 500


class Grounder(Baseline):
    task = GROUNDING

    def ground(self, pictures: Array, rate_hz: float, sentences: Sequence[str]) -> Array:
        """Boxes (sentences, frames, 4) as x1, y1, x2, y2 in RGB pictures. One without area says "absent"."""
        raise NotImplementedError

    @classmethod
    def survey(cls, recipe: Any, clips: Sequence[Clip]) -> Facts:
        first = with_expressions(clips)[0]
        return {"rate_hz": first.details["rate_hz"], "width_px": pictures_of(first, [0]).shape[2]}

    @classmethod
    def worth_scoring(cls, clips: Sequence[Clip]) -> Sequence[Clip]:
        return with_expressions(clips)

    def check(self, clips: Sequence[Clip]) -> None:
        with_expressions(clips)

    def predict(self, frames: Iterable[Frame]) -> Iterator[Row]:
        """A sentence is about its whole clip, so all of that is watched, whichever frames are asked for."""
        for clip, indices in by_clip(frames):
            if not (said := clip.expressions):
                continue
            pictures = pictures_of(clip, range(len(clip)))
            sentences = [each.text for each in said] + [each.text_without_motion for each in said]
            answers = np.split(self.ground(pictures, clip.details["rate_hz"], sentences), 2)
            for part, boxes in zip(({}, {"part": "without_motion"}), answers, strict=True):
                for number, own in enumerate(boxes):
                    for index in indices:
                        bbox = _bbox(own[index], pictures.shape[2:0:-1])
                        yield {"clip": clip.id, "frame": index, "expression": number, "bbox": bbox} | part

    def predict_files(self, inputs: Sequence[Path], draw: Path | None) -> Iterator[Row]:
        raise InputError("this model finds what a sentence is about; give one with --sentence, or give a dataset")

    def find(self, sentence: str, video: Path, draw: Path | None) -> Iterator[Row]:
        if not 0 < len(WORD.findall(sentence)) <= len(sentence) <= _MOST_LETTERS:
            raise InputError(f"--sentence needs a word, and at most {_MOST_LETTERS} letters")
        taken = sampled(video, self.facts["rate_hz"], self.facts["width_px"])
        found = self.ground(taken.pictures, taken.rate_hz, [sentence])[0] * taken.size[0] / taken.pictures.shape[2]
        boxes = iter(in_all_frames(taken.indices, found, taken.frames))

        def answer(_: Array) -> list[Row]:
            bbox = _bbox(next(boxes), taken.size)
            return [{"bbox": bbox, "category": "target", "score": 1}] if bbox else []

        return footage.search([video], 3, answer, draw)

    def draw(self, frames: Sequence[Frame], rows: Sequence[Row]) -> Array:
        return drawing.strips(frames, rows)


def _bbox(xyxy: Array, picture_size: Sequence[int]) -> list[float] | None:
    return bbox_of((xyxy[:2] + xyxy[2:]) / 2, xyxy[2:] - xyxy[:2], picture_size)


def in_all_frames(known: Array, xyxy: Array, frames: int) -> Array:
    """From boxes in some frames. The target is absent where it is so in the nearest of those."""
    present, wanted = has_area(xyxy), np.arange(frames)
    if not present.any():
        return np.zeros((frames, 4))
    return interpolated(known[present], xyxy[present], wanted) * (np.interp(wanted, known, present) >= 0.5)[:, None]


def interpolated(known: Array | list[int], values: Array, wanted: Array | list[int]) -> Array:
    """Rows of values at other places, on straight lines between the known ones."""
    return np.column_stack([np.interp(wanted, known, column) for column in values.T])
