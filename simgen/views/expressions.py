"""Referring expressions under the picture that they are about, with their targets marked."""

from collections.abc import Sequence

import cv2
import numpy as np

from annotate.expressions import Expression
from scenarios.errors import InputError
from sensors.arrays import Array
from simgen.store.clips import Clip, Frame
from simgen.views.drawing import blank, outline, tiled, track_colour, write
from simgen.views.pictures import picture_of

_LINE = 1 / 40  # the height of a line of text, in widths of the panel
_SHEET_COLUMNS, _SHEET_FRAMES = 3, 9


def expression_of(clip: Clip, number: int) -> Expression:
    if clip.expression_camera not in clip.sensors:
        raise InputError(f"the expressions are about what {clip.expression_camera} shows; add it to --sensor")
    known = clip.expressions
    if not 0 <= number < len(known):
        has = f"0 to {len(known) - 1}" if known else "none"
        raise InputError(
            f"{clip.id} has no expression {number}; it has {has}, and `simgen info --expressions` lists all"
        )
    return known[number]


def expression_panel(frame: Frame, width: int, expressions: Sequence[Expression] | None = None) -> Array:
    """As large as a sensor's panel. Unless told which, it shows one sentence for each of the first five targets."""
    firsts = {each.track_id: each for each in reversed(expressions or frame.clip.expressions)}
    shown = sorted(firsts.values(), key=lambda each: each.track_id)[:5]
    picture = _marked(frame, shown, width)
    panel, left = blank(width * 9 // 16, width), (width - picture.shape[1]) // 2
    panel[: len(picture), left : left + picture.shape[1]] = picture
    return np.vstack([panel, _captions(shown, width, width // 8)])


def expression_sheet(clip: Clip, expression: Expression, width: int) -> Array:
    """Frames from all through the clip, so that a still picture shows the motion."""
    places = np.unique(np.linspace(0, len(clip) - 1, _SHEET_FRAMES).round().astype(int)).tolist()
    sheet = tiled([_marked(clip[place], [expression], width) for place in places], _SHEET_COLUMNS)
    return np.vstack([_captions([expression], sheet.shape[1], round(1.2 * _LINE * sheet.shape[1])), sheet])


def _marked(frame: Frame, expressions: Sequence[Expression], width: int) -> Array:
    reading = frame[frame.clip.expression_camera]
    scale = min(width / reading.grid.width, width * 9 // 16 / reading.grid.height)
    size = max(round(scale * reading.grid.width), 1), max(round(scale * reading.grid.height), 1)
    panel = cv2.resize(picture_of(reading), size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
    for track_id in (each.track_id for each in expressions):
        if (xyxy := reading.all_boxes[track_id - 1].xyxy) is not None:
            for margin in (2, 3):
                outline(panel, scale * xyxy.reshape(2, 2), track_colour(track_id), margin)
            write(panel, str(track_id), scale * xyxy[2] + 7, scale * xyxy[1] + 6, track_colour(track_id), 0.45)
    write(panel, f"{frame.time_ns / 1e9:.1f} s", 8, 20)
    return panel


def _captions(expressions: Sequence[Expression], width: int, height: int) -> Array:
    strip, line_px = blank(height, width), _LINE * width
    for line, each in enumerate(expressions):
        text = f"{each.track_id}: {each.text}"
        size = line_px / 40
        while cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, size, 1)[0][0] > 0.98 * width and size > 0.1:
            size *= 0.95
        write(strip, text, 0.01 * width, (line + 0.75) * line_px, track_colour(each.track_id), size)
    return strip
