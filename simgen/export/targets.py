"""Sequences of one drone or vehicle each, for the formats of single-object tracking."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np

from scenarios.errors import InputError
from sensors.arrays import Array
from sensors.calibration import Pinhole
from simgen.export.files import save_picture, share_file
from simgen.export.job import Job
from simgen.store.clips import Clip
from simgen.store.selection import levels_of


@dataclass
class Target:
    """An object in a camera, from the first frame that shows it, where a tracker is given its box."""

    clip: Clip
    sensor: str
    grid: Pinhole
    folder: Path
    start: int
    boxes: Array

    @property
    def present(self) -> Array:
        return self.xywh[:, 2] > 0

    @property
    def xywh(self) -> Array:
        """All 0 where it is hidden or out of view."""
        xyxy = self.boxes["xyxy"]
        return np.hstack([xyxy[:, :2], xyxy[:, 2:] - xyxy[:, :2]])


def targets(job: Job, digits: int) -> Iterator[Target]:
    """Every target, with its pictures in its folder, numbered from 1, and its name in its split's `list.txt`."""
    names = defaultdict(list)
    for clip in job.dataset:
        by_sensor = {sensor: list(_targets(job, clip, sensor)) for sensor in clip.sensors}
        for place, frame in enumerate(job.frames(clip)):
            for sensor, followed in by_sensor.items():
                stems = [(t.folder, f"{place - t.start + 1:0{digits}d}") for t in followed if t.start <= place]
                if stems:
                    first = save_picture(job, frame[sensor], *stems[0], ".jpg")
                    for folder, stem in stems[1:]:
                        share_file(first, folder / f"{stem}.jpg")
        for target in chain(*by_sensor.values()):
            names[clip.split].append(target.folder.name)
            yield target
    for split, listed in names.items():
        (job.folder / split / "list.txt").write_text("\n".join([*listed, ""]))
    if not names:
        raise InputError(f"no drone to follow: none is in view before its clip's last frame ({job.dataset.filters})")


def _targets(job: Job, clip: Clip, sensor: str) -> Iterator[Target]:
    boxes, levels = clip.stacked(f"sensors/{sensor}/boxes"), job.dataset.filters.difficulty
    present = boxes["xyxy"][..., 2] > 0
    wanted = present & np.isin(levels_of(clip.stacked("objects")["difficulty_score"]), levels) if levels else present
    for column, track in enumerate(clip.tracks):
        start = int(present[:, column].argmax())
        if track["category"] in clip.subjects and wanted[:, column].any() and start < len(clip) - 1:
            folder = job.subfolder(clip.split, f"{clip.id}-{sensor}-{track['track_id']}")
            yield Target(clip, sensor, clip[0][sensor].grid, folder, start, boxes[start:, column])
