"""Text, boxes and tiles on RGB pictures."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from annotate.objects import ObjectLabel
from sensors.arrays import Array
from simgen.outputs import new_file

BACKGROUND, WHITE = (22, 24, 28), (235, 235, 235)
_COLOURS = (
    (255, 214, 10),
    (60, 230, 120),
    (255, 105, 215),
    (70, 225, 255),
    (255, 150, 50),
    (190, 150, 255),
    (200, 255, 90),
    (255, 90, 90),
)
# Among `frames.box_corners`: the twelve edges, and a cross on the face at the nose.
_EDGES = [(a, a | bit) for a in range(8) for bit in (1, 2, 4) if not a & bit]
_NOSE = [(4, 7), (5, 6)]
_SUBPIXEL_BITS = 4


def track_colour(track_id: int) -> tuple[int, int, int]:
    return _COLOURS[(track_id - 1) % len(_COLOURS)]


def caption(label: ObjectLabel) -> str:
    return f"{label.track_id} {label.model}, {label.difficulty}"


def blank(height: int, width: int) -> Array:
    return cv2.repeat(np.full((1, width, 3), BACKGROUND, np.uint8), height, 1)  # NumPy fills triples slowly


def write(picture: Array, text: str, x: float, y: float, colour: tuple[int, ...] = WHITE, size: float = 0.55) -> None:
    for shift, shade in ((1, (0, 0, 0)), (0, colour)):
        place = (int(x) + shift, int(y) + shift)
        cv2.putText(picture, text, place, cv2.FONT_HERSHEY_SIMPLEX, size, shade, 1, cv2.LINE_AA)


def outline(picture: Array, box: Array, colour: tuple[int, ...], margin: int) -> None:
    low, high = np.round(box).astype(int) + ((-margin - 1,), (margin,))
    cv2.rectangle(picture, low.tolist(), high.tolist(), colour)


def _lines(picture: Array, ends: Array, colour: Sequence[float], thickness: int = 1) -> None:
    fixed = np.round((ends.clip(-1e5, 1e5) - 0.5) * 2**_SUBPIXEL_BITS).astype(np.int32)
    cv2.polylines(picture, list(fixed), False, colour, thickness, cv2.LINE_AA, _SUBPIXEL_BITS)


def wireframe(picture: Array, corners: Array, colour: tuple[int, ...]) -> None:
    _lines(picture, corners[np.array(_NOSE)], [level * 0.7 for level in colour])
    _lines(picture, corners[np.array(_EDGES)], colour)


def oriented_outline(picture: Array, corners: Array, colour: tuple[int, ...], front_px: int = 2) -> None:
    _lines(picture, corners[None, [1, 2, 3, 0]], colour)
    _lines(picture, corners[None, :2], colour, front_px)


def tiled(panels: list[Array], columns: int) -> Array:
    panels = panels + [blank(*panels[0].shape[:2])] * (-len(panels) % columns)
    return np.vstack([np.hstack(panels[start : start + columns]) for start in range(0, len(panels), columns)])


def encoded(picture: Array, suffix: str) -> bytes:
    options = [cv2.IMWRITE_JPEG_QUALITY, 90] if suffix == ".jpg" else []
    return cv2.imencode(suffix, cv2.cvtColor(picture, cv2.COLOR_RGB2BGR), options)[1].tobytes()


def save_picture(path: Path, picture: Array) -> None:
    with new_file(path) as draft:
        draft.write_bytes(encoded(picture, path.suffix.lower()))
