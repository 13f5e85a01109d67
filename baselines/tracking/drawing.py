"""Pictures of tracks."""

from collections.abc import Sequence

import cv2
import numpy as np
from matplotlib import colormaps

from baselines.pose.inputs import picture_of
from baselines.splits import by_clip
from baselines.task import Row
from baselines.tracking.truth import corners, drones_of
from sensors.arrays import Array
from simgen.store.clips import Frame

_TILE_PX, _COLUMNS, _ROWS = 800, 2, 3
_COLOURS = (255 * colormaps["tab10"](range(10))[:, :3]).tolist()


def trails(frames: Sequence[Frame], rows: Sequence[Row], camera: str) -> Array:
    """The last picture of some clips. The true places are small white dots, and each track has a colour."""
    clips, tiles = list(by_clip(frames)), []
    for clip, indices in clips[:: max(len(clips) // (_COLUMNS * _ROWS), 1)][: _COLUMNS * _ROWS]:
        picture = picture_of(clip[indices[-1]][camera]).take([0, 1, 2], axis=2, mode="wrap")
        zoom, drones = _TILE_PX / picture.shape[1], drones_of(clip, camera, indices)
        tiles.append(tile := cv2.resize(picture, None, fx=zoom, fy=zoom))
        for row in rows:
            if row["clip"] == clip.id and row["bbox"]:
                box, colour = (zoom * corners(row["bbox"])).reshape(2, 2), _COLOURS[row["track_id"] % len(_COLOURS)]
                cv2.circle(tile, box.mean(0).astype(int).tolist(), 2, colour, -1)
                if row["frame"] == indices[-1]:
                    cv2.rectangle(tile, *(box + [[-2], [2]]).astype(int).tolist(), colour)
        column, line = (zoom * drones.xyxy[drones.present].reshape(-1, 2, 2).mean(1)).astype(int).T
        tile[line.clip(0, len(tile) - 1), column] = 255
    tiles += [np.zeros_like(tiles[0])] * (-len(tiles) % _COLUMNS)
    return np.vstack([np.hstack(tiles[start : start + _COLUMNS]) for start in range(0, len(tiles), _COLUMNS)])
