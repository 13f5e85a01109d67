"""Users' pictures and videos: finding them, reading them, and writing them again with boxes."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from itertools import count
from pathlib import Path

import av
import cv2
import numpy as np

from baselines.pose.drawing import with_boxes
from baselines.pose.inputs import eight_bit
from baselines.task import Row
from scenarios.errors import InputError
from sensors.arrays import Array
from simgen.views.mp4 import new_mp4

PICTURES = {".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}
VIDEOS = {".avi", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".webm", ".wmv"}


def search(
    inputs: Sequence[Path], channels: int, find: Callable[[Array], list[Row]], draw: Path | None
) -> Iterator[Row]:
    """The rows that `find` gives for each picture, and for each frame of each video."""
    files = _files(inputs)
    if draw and draw.exists() and (draw.is_file() or any(draw.iterdir())):
        raise InputError(f"--draw {draw}: give a new or an empty folder")

    def rows_in(bgr: Array) -> list[Row]:
        return find(np.atleast_3d(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB if channels == 3 else cv2.COLOR_BGR2GRAY)))

    for path in files:
        video = path.suffix.lower() in VIDEOS
        drawn = draw and _free_name(draw, path.stem, ".mp4" if video else ".jpg")
        for rows in _in_video(path, rows_in, drawn) if video else [_in_picture(path, rows_in, drawn)]:
            yield from ({"file_name": str(path)} | row for row in rows)


def _files(inputs: Sequence[Path]) -> list[Path]:
    files = []
    for path in inputs:
        # Hidden files, such as those that macOS leaves beside pictures, are not pictures.
        inside = [file for file in sorted(path.rglob("[!.]*")) if file.is_file()] if path.is_dir() else [path]
        if not (usable := [file for file in inside if file.suffix.lower() in PICTURES | VIDEOS]):
            raise InputError(f"{path}: no picture or video here; these are read: {' '.join(sorted(PICTURES | VIDEOS))}")
        files += usable
    for file in files:  # before a long run, and before anything is drawn
        if file.suffix.lower() in PICTURES and not cv2.haveImageReader(os.fspath(file)):
            raise InputError(f"{file} is damaged, or not a picture")
    return list(dict.fromkeys(files))


def _free_name(folder: Path, stem: str, suffix: str) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    names = (folder / f"{stem}{f'-{number}' * (number > 1)}{suffix}" for number in count(1))
    return next(name for name in names if not name.exists())


def _in_picture(path: Path, rows_in: Callable[[Array], list[Row]], drawn: Path | None) -> list[Row]:
    stored = np.fromfile(path, np.uint8)
    picture = cv2.imdecode(stored, cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH) if len(stored) else None
    if picture is None:
        raise InputError(f"{path} is damaged, or not a picture")
    rows = rows_in(picture := eight_bit(picture))
    if drawn:
        drawn.write_bytes(cv2.imencode(".jpg", with_boxes(picture, rows))[1])
    return rows


def _in_video(path: Path, rows_in: Callable[[Array], list[Row]], drawn: Path | None) -> Iterator[list[Row]]:
    with ExitStack() as stack:
        try:
            source = stack.enter_context(av.open(stack.enter_context(path.open("rb")), "r"))
            stream, copy = source.streams.video[0], None
            for number, frame in enumerate(source.decode(stream)):
                picture = np.ascontiguousarray(np.rot90(frame.to_ndarray(format="bgr24"), round(frame.rotation / 90)))
                rows = rows_in(picture)
                yield [{"frame": number} | row for row in rows]
                if drawn:
                    copy = copy or stack.enter_context(new_mp4(drawn, float(stream.guessed_rate or 25), picture))
                    copy.show(with_boxes(picture, rows)[..., ::-1])
        except (av.FFmpegError, IndexError):
            raise InputError(f"{path} is damaged, or not a video") from None
