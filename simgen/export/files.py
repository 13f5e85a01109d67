"""Pieces that several formats write."""

import json
import math
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from annotate.objects import ObjectLabel
from sensors.arrays import Array
from sensors.readings import PictureReading
from simgen.export.job import Job
from simgen.store.clips import Frame
from simgen.store.flaws import shifted
from simgen.views.drawing import encoded
from simgen.views.pictures import picture_of


class Picture(NamedTuple):
    data: bytes
    suffix: str


def picture_file(job: Job, reading: Any) -> Picture:
    """The stored file as it is. A camera that stores none, as for events, is drawn."""
    if not isinstance(reading, PictureReading):
        return Picture(encoded(picture_of(reading), ".png"), ".png")
    if getattr(reading.settings, "radiometric", False):
        job.note("radiometric pictures are 16-bit PNG in units of 0.01 K; a loader that keeps 8 bits sees them flat")
    return Picture(reading.encoded, ".png" if reading.encoded.startswith(b"\x89PNG") else ".jpg")


def save_picture(
    job: Job, reading: Any, folder: Path, stem: str, suffix: str | None = None, shift_px: Array | None = None
) -> Path:
    """`suffix` is for a format whose loaders look for no other."""
    if shift_px is not None and shift_px.any():
        picture = Picture(encoded(shifted(reading.image, shift_px), ".png"), ".png")
    else:
        picture = picture_file(job, reading)
    if suffix not in (None, picture.suffix):
        job.note(
            f"the pictures are {picture.suffix} files named {suffix}, the only name that this format's loaders "
            "look for; OpenCV and Pillow read them by their content"
        )
    path = folder / (stem + (suffix or picture.suffix))
    path.write_bytes(picture.data)
    return path


def share_file(source: Path, target: Path) -> None:
    """The targets of a clip have the same pictures, which take their space once where there are hard links."""
    try:
        target.hardlink_to(source)
    except OSError:
        shutil.copyfile(source, target)


def sightings(frame: Frame, sensor: str) -> list[tuple[ObjectLabel, float, tuple[int, int, int, int]]]:
    """The objects that a camera shows, each with its visible fraction and its left, top, width and height."""
    rows = frame[sensor].rows("boxes")  # several times faster than `boxes`, which also works out poses
    found = zip(frame.objects, rows["visible_fraction"].tolist(), rows["xyxy"].tolist(), strict=True)
    return [(label, visible, (x1, y1, x2 - x1, y2 - y1)) for label, visible, (x1, y1, x2, y2) in found if x2]


def note_distortion(job: Job, reading: Any) -> None:
    if reading.distortion.any():
        job.note("this format has no place for lens distortion, so 3D boxes project off their objects near the edges")


def quaternion_wxyz(pose: Array) -> list[float]:
    """By Shepperd's method. For one pose at a time, SciPy's would take a third of an export."""
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = pose[:3, :3].tolist()
    multiples = (
        (1 + xx + yy + zz, zy - yz, xz - zx, yx - xy),
        (zy - yz, 1 + xx - yy - zz, xy + yx, xz + zx),
        (xz - zx, xy + yx, 1 - xx + yy - zz, yz + zy),
        (yx - xy, xz + zx, yz + zy, 1 - xx - yy + zz),
    )
    largest = max(multiples, key=lambda row: math.hypot(*row))
    return [part / math.hypot(*largest) for part in largest]


@contextmanager
def json_list(path: Path) -> Iterator[Callable[[Any], None]]:
    """A function that appends to a JSON list on disk, so that memory stays flat."""
    with path.open("w") as file:
        file.write("[")
        separator = ""

        def append(item: Any) -> None:
            nonlocal separator
            file.write(f"{separator}\n{json.dumps(item)}")
            separator = ","

        yield append
        file.write("\n]")
