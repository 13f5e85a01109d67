"""MoRe-UAV: a folder for each referring expression, with its clip's pictures and its target's boxes."""

import json
from dataclasses import asdict
from itertools import count
from pathlib import Path

import numpy as np

from annotate.expressions import Expression
from scenarios.errors import InputError
from simgen.export.files import json_list, save_picture, share_file
from simgen.export.job import Job
from simgen.store.clips import Clip
from simgen.store.selection import levels_of


def write(job: Job) -> None:
    numbers = count(1)
    for split, clips in job.splits.items():
        with json_list(job.subfolder(split) / "expression.json") as add_entry:
            for clip in clips:
                cases = {job.folder / split / f"case_{next(numbers):08d}": each for each in _wanted(job, clip)}
                _write_cases(job, clip, cases)
                for folder, expression in cases.items():
                    entry = asdict(expression)
                    add_entry({"id": folder.name, "expression": entry.pop("text"), "clip": clip.id} | entry)
    if next(numbers) == 1:
        raise InputError(
            "these clips have no referring expressions; a scenario gets them with `expressions: {count: 4}`"
        )


def _wanted(job: Job, clip: Clip) -> list[Expression]:
    if not (levels := job.dataset.filters.difficulty):
        return clip.expressions
    at_level = np.isin(levels_of(clip.stacked("objects")["difficulty_score"]), levels)
    return [each for each in clip.expressions if at_level[:, each.track_id - 1].any()]


def _write_cases(job: Job, clip: Clip, cases: dict[Path, Expression]) -> None:
    camera, stems = clip.expression_camera, [f"{place + 1:06d}" for place in range(len(clip))]
    if cases and camera not in clip.sensors:
        raise InputError(f"the expressions are about what {camera} shows; give --sensor {camera}, or no --sensor")
    albums = [folder / "images" for folder in cases]
    for album in albums:
        album.mkdir(parents=True)
    for frame, stem in zip(job.frames(clip), stems, strict=True):
        if albums:
            first = save_picture(job, frame[camera], albums[0], stem)
            for album in albums[1:]:
                share_file(first, album / first.name)
    for folder, expression in cases.items():
        boxes = clip.stacked(f"sensors/{camera}/boxes")["xyxy"][:, expression.track_id - 1].tolist()
        by_stem = {stem: box if any(box) else None for stem, box in zip(stems, boxes, strict=True)}
        (folder / "bboxes.json").write_text(json.dumps(by_stem))
    clip.close()
