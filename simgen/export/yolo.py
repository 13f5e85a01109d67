"""Ultralytics YOLO: a text file of boxes beside each picture, and `data.yaml`."""

from collections.abc import Callable

import yaml

from simgen.export.files import save_picture, sightings
from simgen.export.job import Job
from simgen.store.clips import Frame


def write(job: Job) -> None:
    write_layout(job, _lines)


def write_layout(job: Job, lines: Callable[[Job, Frame, str], list[str]]) -> None:
    """The folders and `data.yaml`, which are the same for every task of Ultralytics."""
    for split, clips in job.splits.items():
        images, labels = job.subfolder("images", split), job.subfolder("labels", split)
        for clip in clips:
            for frame in job.frames(clip):
                for sensor in clip.sensors:
                    stem = f"{clip.id}-{sensor}-{frame.index:06d}"
                    save_picture(job, frame[sensor], images, stem, shift_px=job.flaws.shift_px(frame, sensor))
                    (labels / f"{stem}.txt").write_text("".join(lines(job, frame, sensor)))
    # Without `path`, the folders are found beside this file, wherever it is moved.
    data: dict[str, object] = {"train": None} | {split: f"images/{split}" for split in job.splits}
    if "val" not in data:
        data["val"] = f"images/{next(iter(job.splits))}"
        job.note(f"there are no val clips and Ultralytics needs some, so data.yaml gives {data['val']} as val")
    if job.dataset.filters.difficulty:
        job.note("YOLO cannot mark an object as ignored, so these frames keep the labels of every difficulty")
    data["names"] = dict(enumerate(job.categories))
    (job.folder / "data.yaml").write_text(yaml.safe_dump(data, sort_keys=False))


def _lines(job: Job, frame: Frame, sensor: str) -> list[str]:
    grid, lines = frame[sensor].grid, []
    for label, _, (left, top, width, height) in sightings(frame, sensor):
        centre = f"{(left + width / 2) / grid.width:.7f} {(top + height / 2) / grid.height:.7f}"
        size = f"{width / grid.width:.7f} {height / grid.height:.7f}"
        lines.append(f"{job.categories.index(label.category)} {centre} {size}\n")
    return lines
