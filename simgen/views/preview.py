"""One frame in all its sensors, with boxes, and a magnified inset of each object."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np

from annotate.objects import ObjectLabel
from scenarios.errors import InputError
from sensors import frames
from sensors.arrays import Array
from sensors.calibration import in_view
from sensors.readings import CameraReading
from simgen.store.dataset import Dataset, Frame
from simgen.views.pictures import BACKGROUND, PICTURES

_WIDTH, _HEIGHT, _INSET, _INSETS = 960, 540, 120, 8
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
_WHITE = (235, 235, 235)


def choose_frame(dataset: Dataset, clip_name: str | None, number: int | None) -> Frame:
    """What is not given is chosen so that as many objects as can be show in every sensor."""
    clips = [clip for index, clip in enumerate(dataset) if clip_name in (None, clip.id, str(index))][:8]
    if not clips:
        known = f"its clips are 0 to {len(dataset) - 1}, such as {dataset[0].id}" if dataset else "it has none yet"
        raise InputError(f"{dataset.folder} has no clip {clip_name or ''}; {known}".replace(" ;", ";"))
    if number is not None and not 0 <= number < len(clips[0]):
        raise InputError(f"no frame {number}; a clip has frames 0 to {len(clips[0]) - 1}")

    def shown(frame: Frame) -> float:
        counts = [
            len(r.boxes) if isinstance(r, CameraReading) else sum(map(bool, r.returns.values())) for r in frame.values()
        ]
        return min(counts) + sum(counts) / 100 + 2 * (frame.clip.weather_weight == 1)

    chosen = slice(None, None, len(clips[0]) // 12 + 1) if number is None else slice(number, number + 1)
    return max((frame for clip in clips for frame in clip[chosen]), key=shown)


def write(picture: Array, text: str, x: int, y: int, colour: tuple[int, ...] = _WHITE, size: float = 0.55) -> None:
    for shift, shade in ((1, (0, 0, 0)), (0, colour)):
        cv2.putText(picture, text, (x + shift, y + shift), cv2.FONT_HERSHEY_SIMPLEX, size, shade, 1, cv2.LINE_AA)


def tiled(panels: list[Array], columns: int) -> Array:
    panels = panels + [np.full_like(panels[0], BACKGROUND)] * (-len(panels) % columns)
    return np.vstack([np.hstack(panels[start : start + columns]) for start in range(0, len(panels), columns)])


def save_picture(path: Path, picture: Array) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    options = [cv2.IMWRITE_JPEG_QUALITY, 90] if path.suffix.lower() == ".jpg" else []
    path.write_bytes(cv2.imencode(path.suffix.lower(), picture[..., ::-1], options)[1].tobytes())


def draw_frame(frame: Frame) -> Array:
    return tiled([*(_sensor_panel(name, frame) for name in frame), _label_panel(frame)], 2)


def _colour(track_id: int) -> tuple[int, int, int]:
    return _COLOURS[(track_id - 1) % len(_COLOURS)]


def _sightings(reading: Any, objects: list[ObjectLabel]) -> list[tuple[int, Array, str]]:
    """Track id, box and a note. A beam sensor shows the 3D box of each object that is in its view and range."""
    if isinstance(reading, CameraReading):
        return [(box.track_id, np.reshape(box.xyxy, (2, 2)), f"{box.area_px:.1f} px") for box in reading.boxes]  # type: ignore[arg-type]
    found = []
    for label in objects:
        corners = frames.transform(frames.invert(reading.world_from_sensor), label.corners_m)
        if in_view(reading.grid, corners).any() and np.linalg.norm(corners, axis=1).min() < reading.settings.range_m:
            cells = reading.grid.project(corners)
            found.append(
                (
                    label.track_id,
                    np.array([cells.min(axis=0), cells.max(axis=0)]),
                    f"{reading.returns[label.track_id]} pts",
                )
            )
    return found


def _outline(picture: Array, corners: Array, track_id: int, margin: int) -> None:
    low, high = np.round(corners).astype(int) + ((-margin - 1,), (margin,))
    cv2.rectangle(picture, low.tolist(), high.tolist(), _colour(track_id))


def _sensor_panel(name: str, frame: Frame) -> Array:
    reading = frame[name]
    picture = PICTURES[reading.settings.kind](reading)
    panel, size = np.full((_HEIGHT + _INSET, _WIDTH, 3), BACKGROUND, np.uint8), np.array(picture.shape[1::-1])
    aspect = size if isinstance(reading, CameraReading) else np.array(reading.grid.half_angles_rad)
    shown = np.maximum(np.round(aspect * min((_WIDTH, _HEIGHT) / aspect)).astype(int), 1)
    (left, top), scale = ((_WIDTH, _HEIGHT) - shown) // 2, shown / size
    method = cv2.INTER_AREA if scale.max() < 1 else cv2.INTER_NEAREST_EXACT
    panel[top : top + shown[1], left : left + shown[0]] = cv2.resize(picture, shown.tolist(), interpolation=method)
    sightings = _sightings(reading, frame.objects)
    for track_id, box, _ in sightings:
        corners = box * scale + (left, top)
        _outline(panel, corners, track_id, 2)
        write(panel, str(track_id), int(corners[1, 0]) + 6, int(corners[0, 1]) + 4, _colour(track_id), 0.45)
    panel[_HEIGHT:] = BACKGROUND
    for place, (track_id, box, note) in enumerate(sightings[:_INSETS]):
        panel[_HEIGHT:, place * _INSET : (place + 1) * _INSET] = _inset(picture, box, track_id, note)
    write(panel, name if name == reading.settings.kind else f"{name} ({reading.settings.kind})", 12, 26, size=0.7)
    return panel


def _inset(picture: Array, box: Array, track_id: int, note: str) -> Array:
    zoom = _INSET / max(1.7 * (box[1] - box[0]).max(), 14)
    shift = _INSET / 2 - zoom * box.mean(axis=0)
    # OpenCV counts from pixel centres, and boxes from pixel edges.
    warp = np.column_stack([zoom * np.eye(2), shift + (zoom - 1) / 2])
    inset = cv2.warpAffine(picture, warp, (_INSET, _INSET), flags=cv2.INTER_NEAREST, borderValue=BACKGROUND)
    _outline(inset, box * zoom + shift, track_id, 0)
    write(inset, f"{track_id}: {note}", 4, _INSET - 6, _colour(track_id), 0.42)
    cv2.rectangle(inset, (0, 0), (_INSET - 1, _INSET - 1), (60, 62, 68))
    return inset


def _label_panel(frame: Frame) -> Array:
    panel, clip = np.full((_HEIGHT + _INSET, _WIDTH, 3), BACKGROUND, np.uint8), frame.clip
    write(panel, f"{clip.id}   {clip.split}   frame {frame.index}   {frame.time_ns / 1e9:.2f} s", 40, 60, size=0.7)
    rows: list[tuple[Any, ...]] = [(_WHITE, "id", "model", "distance", "speed", "size", "difficulty")]
    for label in frame.objects[:16]:
        measures = (
            f"{label.distance_m:.1f} m",
            f"{np.linalg.norm(label.velocity_mps):.1f} m/s",
            f"{label.size_m.max():.2f} m",
        )
        rows.append(
            (
                _colour(label.track_id),
                label.track_id,
                label.model,
                *measures,
                f"{label.difficulty} ({label.difficulty_score:.0f})",
            )
        )
    for line, (colour, *cells) in enumerate(rows):
        for x, cell in zip((40, 100, 290, 420, 550, 670), cells, strict=True):
            write(panel, str(cell), x, 120 + 32 * line, colour, 0.6)
    return panel
