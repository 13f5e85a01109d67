"""Other trackers' result files, named after the sequences of our exports."""

import codecs
import json
import math
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from baselines.splits import by_clip, cameras_of
from baselines.task import Row
from baselines.tracking.truth import targets_in
from scenarios.errors import InputError
from simgen.store.clips import Frame

_FIRST_REPETITION = "_001"  # the GOT-10k toolkit's ending


def read_single(folder: Path, frames: Sequence[Frame]) -> list[Row]:
    """A box for each frame of each `got10k` or `anti-uav` sequence."""
    targets = {camera: list(targets_in(frames, camera)) for camera in cameras_of(frames[0].clip)}
    camera, files = _files(folder, {camera: [target.name for target in own] for camera, own in targets.items()})
    rows = []
    for target in targets[camera]:
        path = files[target.name]
        boxes = _numbers(path)
        if len(boxes) != len(target.indices):
            raise InputError(
                f"{path} has {len(boxes)} boxes, and its sequence {len(target.indices)} frames; give one for each "
                "frame, the first included, with 0,0,0,0 for none, and score with the --stride of the export"
            )
        for line, (index, box) in enumerate(zip(target.indices, boxes, strict=True), start=1):
            if len(box) != 4 and any(box):
                raise InputError(f"{path}: line {line} must be left, top, width, height; it has {len(box)} numbers")
            found = len(box) == 4 and all(map(math.isfinite, box)) and min(box[2:]) > 0
            place = {"clip": target.clip.id, "frame": index, "sensor": camera, "track_id": target.track_id}
            rows.append(place | {"bbox": box if found else None})
    return rows


def read_multiple(folder: Path, frames: Sequence[Frame]) -> list[Row]:
    """MOTChallenge's lines, for each sequence of the `mot` export."""
    clips = list(by_clip(frames))
    names = {camera: [f"{clip.id}-{camera}" for clip, _ in clips] for camera in cameras_of(frames[0].clip)}
    camera, files = _files(folder, names)
    rows = []
    for (clip, indices), path in zip(clips, files.values(), strict=True):
        for line, numbers in enumerate(_numbers(path), start=1):
            if len(numbers) < 6 or not all(map(math.isfinite, numbers[:6])) or min(numbers[4:6]) < 0:
                raise InputError(f"{path}: line {line} must begin with frame, id, left, top, width, height")
            if numbers[0] not in range(1, len(indices) + 1):
                raise InputError(f"{path}: line {line} is on frame {numbers[0]:g}; frames are 1 to {len(indices)}")
            place = {"clip": clip.id, "frame": indices[int(numbers[0]) - 1], "sensor": camera}
            rows.append(place | {"track_id": numbers[1], "bbox": numbers[2:6]})
    return rows


def _files(folder: Path, sequences: Mapping[str, Sequence[str]]) -> tuple[str, dict[str, Path]]:
    """Of the sequences of each camera, those that the folder has results for, at any depth."""
    paths = defaultdict(list)
    for path in sorted(folder.rglob("*")):
        if path.suffix.lower() in (".txt", ".csv", ".json"):
            paths[path.stem.removesuffix(_FIRST_REPETITION)].append(path)
    if not any(sequences.values()):
        raise InputError("no camera of this split shows a drone to follow")
    cameras = [camera for camera, names in sequences.items() if paths.keys() & names]
    if not cameras:
        example = next(name for names in sequences.values() for name in names)
        raise InputError(f"{folder} has no result file such as {example}.txt; if its split is another, give --split")
    if len(cameras) > 1:
        raise InputError(f"{folder} has results for {' and '.join(cameras)}; give each camera's a folder of its own")
    names = sequences[cameras[0]]
    if lacking := [name for name in names if name not in paths]:
        raise InputError(f"{folder} lacks {len(lacking)} of the {len(names)} sequences, such as {lacking[0]}.txt")
    if twice := next((paths[name] for name in names if len(paths[name]) > 1), None):
        raise InputError(f"both {twice[0]} and {twice[1]} are results of one sequence; give one tracker's folder")
    return cameras[0], {name: paths[name][0] for name in names}


def _numbers(path: Path) -> list[list[float]]:
    """By line. Anti-UAV's trackers write JSON, whatever the file's ending."""
    try:
        stored = path.read_bytes()
        text = stored.decode("utf-16" if stored[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE) else "utf-8-sig")
        if text.lstrip().startswith("{"):
            return [[float(value) for value in box or ()] for box in json.loads(text)["res"]]
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except (ValueError, KeyError, TypeError):
        raise InputError(f'{path} is neither lines of numbers nor JSON such as {{"res": [[1, 2, 3, 4]]}}') from None
    lines = []
    for number, line in enumerate(text.rstrip().splitlines(), start=1):
        try:
            cells = re.findall(r"[^\s,\[\]]+", line.replace(",", ".").replace(";", " ") if ";" in line else line)
            lines.append([float(cell) for cell in cells])
        except ValueError:
            raise InputError(f"{path}: line {number} must hold only numbers, and is {line[:60]!r}") from None
    return lines
