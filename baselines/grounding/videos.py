"""A user's video, as a model saw its training clips."""

from pathlib import Path
from typing import NamedTuple

import av
import cv2
import numpy as np

from baselines.pose import footage
from baselines.task import Row
from scenarios.errors import InputError
from sensors.arrays import Array

LONGEST_S = 60


class Sample(NamedTuple):
    pictures: Array
    rate_hz: float
    indices: Array  # of those among the video's frames
    frames: int  # of the video
    size: tuple[int, ...]  # its width and height


def sampled(path: Path, rate_hz: float, width: int) -> Sample:
    """Pictures of that width, at about that rate."""
    if path.suffix.lower() not in footage.VIDEOS:
        raise InputError(f"{path}: a sentence needs a video; these are read: {' '.join(sorted(footage.VIDEOS))}")
    try:
        with path.open("rb") as file, av.open(file, "r") as source:
            own_hz = float(source.streams.video[0].guessed_rate or 25)
    except (av.FFmpegError, IndexError):
        raise InputError(f"{path} is damaged, or not a video") from None
    stride, pictures = max(round(own_hz / rate_hz), 1), []
    shapes: list[tuple[int, ...]] = []

    def keep(picture: Array) -> list[Row]:
        if (number := len(shapes)) > LONGEST_S * own_hz:
            raise InputError(f"{path} is longer than {LONGEST_S} s; cut out the part that the sentence is about")
        shapes.append(picture.shape[:2])
        if number % stride == 0:
            height = max(round(shapes[0][0] * width / shapes[0][1]), 1)
            pictures.append(cv2.resize(picture, (width, height), interpolation=cv2.INTER_AREA))
        return []

    list(footage.search([path], 3, keep, None))
    if not pictures:
        raise InputError(f"{path} has no frames")
    return Sample(np.stack(pictures), own_hz / stride, np.arange(0, len(shapes), stride), len(shapes), shapes[0][::-1])
