"""Pictures of predictions."""

from collections import defaultdict
from collections.abc import Sequence

import cv2
import numpy as np

from baselines.pose.inputs import picture_of
from baselines.task import Row
from sensors import frames as transforms
from sensors.arrays import Array
from simgen.store.dataset import Frame

DRAWN_SCORE = 0.3
_TRUE, _FOUND = (60, 220, 60), (255, 60, 255)
_TILE_PX, _COLUMNS, _ROWS = 200, 8, 5
_EDGES = [(a, a | bit) for a in range(8) for bit in (1, 2, 4) if not a & bit]


def _write(picture: Array, text: str, left: float, bottom: float, colour: tuple[int, int, int]) -> None:
    cv2.putText(
        picture, text, (int(left), int(max(bottom, 12))), cv2.FONT_HERSHEY_SIMPLEX, 0.45, colour, 1, cv2.LINE_AA
    )


def with_boxes(picture: Array, rows: Sequence[Row]) -> Array:
    drawn = picture.copy()
    for row in rows:
        if row["score"] >= DRAWN_SCORE:
            left, top, width, height = row["bbox"]
            cv2.rectangle(drawn, (int(left) - 2, int(top) - 2), (int(left + width) + 2, int(top + height) + 2), _FOUND)
            _write(drawn, f"{row['category']} {row['score']:.2f}", left, top - 6, _FOUND)
    return drawn


def sheet(frames: Sequence[Frame], rows: Sequence[Row], camera: str) -> Array:
    """Magnified drones from frames all over the split, with the true 3D box in green and predictions in magenta."""
    by_frame = defaultdict(list)
    for row in rows:
        by_frame[row["clip"], row["frame"]].append(row)
    tiles = np.zeros((_ROWS * _COLUMNS, _TILE_PX, _TILE_PX, 3), np.uint8)
    for number, tile in enumerate(tiles):
        frame = frames[number * len(frames) // len(tiles)]
        if boxes := frame[camera].boxes:
            _draw_tile(tile, frame, camera, number % len(boxes), by_frame[frame.clip.id, frame.index])
    return np.vstack([np.hstack(list(row)) for row in np.split(tiles, _ROWS)])


def _draw_tile(tile: Array, frame: Frame, camera: str, which: int, rows: Sequence[Row]) -> None:
    reading, box = frame[camera], frame[camera].boxes[which]
    label = frame.objects[box.track_id - 1]
    zoom = _TILE_PX / max(2.2 * (box.xyxy[2:] - box.xyxy[:2]).max(), 24)
    shift = _TILE_PX / 2 - zoom * (box.xyxy[:2] + box.xyxy[2:]) / 2
    picture = picture_of(reading).take([0, 1, 2], axis=2, mode="wrap")
    to_tile = np.column_stack([zoom * np.eye(2), shift + (zoom - 1) / 2])
    tile[:] = cv2.warpAffine(picture, to_tile, tile.shape[:2], flags=cv2.INTER_NEAREST)

    def outline(pose: Array, size_m: Array, colour: tuple[int, int, int]) -> Array:
        corners = reading.grid.project(transforms.transform(pose, transforms.box_corners(size_m))) * zoom + shift
        cv2.polylines(tile, corners.clip(-1e4, 1e4)[_EDGES].astype(np.int32), False, colour, 1, cv2.LINE_AA)
        return corners.mean(0)

    outline(box.camera_from_object, label.size_m, _TRUE)
    _write(tile, f"{label.model} {np.linalg.norm(box.camera_from_object[:3, 3]):.1f} m", 4, 14, _TRUE)
    caption = "missed"
    for row in sorted(rows, key=lambda row: row["score"]):
        pose = np.array(row["camera_from_object"])
        if row["score"] >= DRAWN_SCORE and np.abs(outline(pose, row["size_m"], _FOUND) / _TILE_PX - 0.5).max() < 0.2:
            caption = f"{row['category']} {row['score']:.2f} {np.linalg.norm(pose[:3, 3]):.1f} m"
    _write(tile, caption, 4, _TILE_PX - 6, _FOUND)
