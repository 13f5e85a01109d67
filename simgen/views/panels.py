"""The panels of a preview: a sensor with its boxes and a magnified inset of each object, and the list of labels."""

from typing import Any, NamedTuple

import cv2
import numpy as np

from annotate.objects import ObjectLabel
from scenarios.airframes import VEHICLES
from sensors import frames
from sensors.arrays import Array
from sensors.audio.reading import AudioReading
from sensors.calibration import in_view
from sensors.readings import BeamReading, CameraReading, PictureReading
from simgen.store.clips import Frame
from simgen.views.drawing import BACKGROUND, WHITE, blank, oriented_outline, outline, track_colour, wireframe, write
from simgen.views.pictures import picture_of, ranges_over
from simgen.views.spectrogram import sound_panel

_INSETS = 8
_FULL_WIDTH = 960  # at which text has its stated size
_SMALLEST_WIREFRAME_PX = 48  # a smaller one would hide its object, and is drawn only in the inset


class _Mark(NamedTuple):
    """One object on a picture's grid."""

    label: ObjectLabel
    box: Array  # (2, 2)
    corners: Array | None  # of its 3D box; None when some are behind the sensor
    note: str


def _layout(width: int) -> tuple[int, int, float]:
    """The height of the picture, the side of an inset, and the scale of text."""
    return width * 9 // 16, width // _INSETS, (width / _FULL_WIDTH) ** 0.5


def sensor_panel(frame: Frame, name: str, width: int) -> Array:
    reading, (height, inset, text) = frame[name], _layout(width)
    if isinstance(reading, AudioReading):
        return sound_panel(frame, name, (width, height), inset, text)
    title = name if name == reading.settings.kind else f"{name} ({reading.settings.kind})"
    if reading.settings.kind == "lidar" and (backdrop := _backdrop(frame, reading)):
        eye, picture, title = frame[backdrop], ranges_over(frame[backdrop], reading), f"{title} over {backdrop}"
    else:
        eye, picture = reading, picture_of(reading)
    panel, size = blank(height + inset, width), np.array(picture.shape[1::-1])
    aspect = np.array(eye.grid.half_angles_rad) if isinstance(eye, BeamReading) else size
    shown = np.maximum(np.round(aspect * min((width, height) / aspect)).astype(int), 1)
    (left, top), scale = ((width, height) - shown) // 2, shown / size
    method = cv2.INTER_AREA if scale.max() < 1 else cv2.INTER_NEAREST_EXACT
    panel[top : top + shown[1], left : left + shown[0]] = cv2.resize(picture, shown.tolist(), interpolation=method)
    marks = _marks(reading, eye, frame.objects)
    for label, box, corners, _ in marks:
        placed, colour = box * scale + (left, top), track_colour(label.track_id)
        if label.category in VEHICLES and isinstance(reading, CameraReading):  # too many for 3D boxes and words
            turned = reading.all_boxes[label.track_id - 1].oriented * scale + (left, top)
            oriented_outline(panel[:height], turned, colour)
            x, y = turned[turned[:, 0].argmax()] + 3
            write(panel[:height], str(label.track_id), x, y, colour, 0.4 * text)
            continue
        large = corners is not None and (placed[1] - placed[0]).max() >= _SMALLEST_WIREFRAME_PX
        if large:
            wireframe(panel[:height], corners * scale + (left, top), colour)
        if not large or isinstance(reading, CameraReading):
            outline(panel[:height], placed, colour, 2)
        place = placed[1, 0] + 6, max(placed[0, 1] + 4, 12)
        words = str(label.track_id) if label.category in VEHICLES else f"{label.track_id} {label.difficulty}"
        write(panel[:height], words, *place, colour, 0.45 * text)
    for number, mark in enumerate(marks[:_INSETS]):
        panel[height:, number * inset : (number + 1) * inset] = _inset(picture, mark, inset, text)
    write(panel, title, 12 * text, 26 * text, size=0.7 * text)
    return panel


def _backdrop(frame: Frame, lidar: Any) -> str | None:
    """The widest camera that looks the LiDAR's way, in colour if there is one."""
    ahead = lidar.world_from_sensor[:3, 0]
    cameras = [
        name
        for name, reading in frame.items()
        if isinstance(reading, PictureReading) and reading.world_from_sensor[:3, 2] @ ahead > 0.7
    ]
    return max(cameras, key=lambda n: (frame[n].settings.kind == "rgb", frame[n].settings.fov_deg), default=None)


def _marks(reading: Any, eye: Any, objects: list[ObjectLabel]) -> list[_Mark]:
    """A camera marks what it shows, and a beam sensor what is in its view and range. `eye` lends the grid."""
    marks = []
    for label in objects if isinstance(reading, CameraReading | BeamReading) else ():
        in_eye = frames.transform(frames.invert(eye.world_from_sensor), label.corners_m)
        corners = eye.grid.project(in_eye) if eye.grid.faces(in_eye).all() else None
        if isinstance(reading, CameraReading):
            if (box := reading.all_boxes[label.track_id - 1]).xyxy is not None:
                marks.append(_Mark(label, box.xyxy.reshape(2, 2), corners, f"{box.area_px:.1f} px"))
        elif corners is not None and in_view(eye.grid, in_eye).any():
            own = frames.transform(frames.invert(reading.world_from_sensor), label.corners_m)
            if in_view(reading.grid, own).any() and np.linalg.norm(own, axis=1).min() < reading.settings.range_m:
                bounds = np.array([corners.min(axis=0), corners.max(axis=0)])
                marks.append(_Mark(label, bounds, corners, f"{reading.returns[label.track_id]} pts"))
    return marks


def _inset(picture: Array, mark: _Mark, side: int, text: float) -> Array:
    zoom, colour = side / max(1.7 * (mark.box[1] - mark.box[0]).max(), 14), track_colour(mark.label.track_id)
    shift = side / 2 - zoom * mark.box.mean(axis=0)
    # OpenCV counts from pixel centres, and boxes from pixel edges.
    warp = np.column_stack([zoom * np.eye(2), shift + (zoom - 1) / 2])
    inset = cv2.warpAffine(picture, warp, (side, side), flags=cv2.INTER_NEAREST, borderValue=BACKGROUND)
    if mark.corners is not None:
        wireframe(lined := inset.copy(), mark.corners * zoom + shift, colour)
        inset = cv2.addWeighted(inset, 0.45, lined, 0.55, 0)  # a drone of a few pixels shows through
    write(inset, f"{mark.label.track_id}: {mark.note}", 4, side - 6, colour, 0.42 * text)
    cv2.rectangle(inset, (0, 0), (side - 1, side - 1), (60, 62, 68))
    return inset


def label_panel(frame: Frame, width: int) -> Array:
    (height, inset, _), clip, scale = _layout(width), frame.clip, width / _FULL_WIDTH
    panel, title = blank(height + inset, width), f"{clip.id}   {clip.split}   frame {frame.index}"
    write(panel, f"{title}   {frame.time_ns / 1e9:.2f} s", 40 * scale, 60 * scale, size=0.7 * scale)
    rows: list[tuple[Any, ...]] = [(WHITE, "id", "model", "distance", "speed", "size", "difficulty")]
    # Most vehicles are out of view, so the nearest are listed.
    for label in sorted(frame.objects, key=lambda each: each.distance_m * (each.category in VEHICLES))[:16]:
        speed_mps, difficulty = np.linalg.norm(label.velocity_mps), f"{label.difficulty} ({label.difficulty_score:.0f})"
        measures = f"{label.distance_m:.1f} m", f"{speed_mps:.1f} m/s", f"{label.size_m.max():.2f} m"
        rows.append((track_colour(label.track_id), label.track_id, label.model, *measures, difficulty))
    for line, (colour, *cells) in enumerate(rows):
        for x, cell in zip((40, 100, 310, 450, 590, 710), cells, strict=True):
            write(panel, str(cell), x * scale, (120 + 32 * line) * scale, colour, 0.7 * scale)
    return panel
