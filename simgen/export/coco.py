"""COCO: boxes and masks, in a JSON file for each split."""

import json
import shutil
from collections.abc import Iterator
from itertools import count, pairwise
from pathlib import Path
from typing import Any

import numpy as np
from pycocotools.mask import frPyObjects

from sensors.arrays import Array
from simgen.export.files import json_list, save_picture, sightings
from simgen.export.job import Job
from simgen.store.clips import Frame


def write(job: Job) -> None:
    image_ids, annotation_ids = count(1), count(1)  # pycocotools takes an id of 0 for "unmatched"
    categories = [{"id": number, "name": name, "supercategory": name} for number, name in enumerate(job.categories, 1)]
    lists = {name: job.folder / name for name in ("images.part", "annotations.part")}
    for split, clips in job.splits.items():
        folder = job.subfolder(split)
        with json_list(lists["images.part"]) as add_image, json_list(lists["annotations.part"]) as add_annotation:
            for clip in clips:
                for frame in job.frames(clip):
                    for sensor in clip.sensors:
                        image = {"id": next(image_ids)} | _image(job, frame, sensor, folder)
                        add_image(image)
                        for annotation in _annotations(job, frame, sensor):
                            add_annotation({"id": next(annotation_ids), "image_id": image["id"]} | annotation)
        head = {"info": {"description": "made by simgen"}, "licenses": [], "categories": categories}
        _join(job.subfolder("annotations") / f"instances_{split}.json", head, list(lists.values()))


def _join(path: Path, head: dict[str, Any], lists: list[Path]) -> None:
    with path.open("w") as whole:
        whole.write(json.dumps(head).removesuffix("}"))
        for part in lists:
            whole.write(f', "{part.stem}": ')
            with part.open() as source:
                shutil.copyfileobj(source, whole)
            part.unlink()
        whole.write("}\n")


def _image(job: Job, frame: Frame, sensor: str, folder: Path) -> dict[str, Any]:
    reading, clip = frame[sensor], frame.clip
    return {
        "file_name": save_picture(job, reading, folder, f"{clip.id}-{sensor}-{frame.index:06d}").name,
        "width": reading.grid.width,
        "height": reading.grid.height,
        "clip": clip.id,
        "frame": frame.index,
        "sensor": sensor,
        "town": clip.town,
        "weather": clip.weather,
    }


def _annotations(job: Job, frame: Frame, sensor: str) -> Iterator[dict[str, Any]]:
    # Straight from the stored patches: painting and encoding whole pictures would take ten times as long.
    reading, start = frame[sensor], 0
    covered, contrasts = reading.rows("masks") > 0, reading.rows("boxes")["contrast_to_noise"].tolist()
    for label, visible, (left, top, width, height) in sightings(frame, sensor):
        patch = covered[start : start + width * height].reshape(height, width)
        start += patch.size
        yield {
            "category_id": job.categories.index(label.category) + 1,
            "bbox": [left, top, width, height],
            "area": int(np.count_nonzero(patch)),
            "segmentation": _run_lengths(patch, left, top, reading.grid.height, reading.grid.width),
            "iscrowd": int(not job.wants(label)),  # which an evaluator counts neither for nor against
            "track_id": label.track_id,
            "model": label.model,
            "distance_m": round(label.distance_m, 3),
            "difficulty": label.difficulty,
            "visible_fraction": round(visible, 4),
            "contrast_to_noise": round(contrasts[label.track_id - 1], 2),
        }


def _run_lengths(patch: Array, left: int, top: int, height: int, width: int) -> dict[str, Any]:
    """COCO's runs go down the columns of the whole picture, and start with one of zeros."""
    columns = np.zeros(1 + patch.shape[1] * height + 1, bool)  # the patch's, end to end, between two zeros
    columns[1:-1].reshape(-1, height)[:, top : top + len(patch)] = patch.T
    edges = (columns[1:] != columns[:-1]).nonzero()[0] + left * height
    runs = [stop - start for start, stop in pairwise([0, *edges.tolist(), height * width])]
    encoded = frPyObjects({"size": [height, width], "counts": runs if runs[-1] else runs[:-1]}, height, width)
    return {"size": [height, width], "counts": encoded["counts"].decode()}
