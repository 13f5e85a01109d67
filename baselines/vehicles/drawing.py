"""A picture of oriented predictions."""

from collections.abc import Sequence

import numpy as np

from baselines.pose.drawing import DRAWN_SCORE
from baselines.task import Row
from baselines.vehicles.labels import labels_of
from scenarios.airframes import VEHICLES
from sensors.arrays import Array
from simgen.store.dataset import Frame
from simgen.store.flaws import Flaws
from simgen.views.drawing import oriented_outline, tiled, write
from simgen.views.pictures import picture_of

_TRUE, _FOUND = (60, 220, 60), (255, 60, 255)
_COLUMNS, _TILES = 3, 6


def sheet(frames: Sequence[Frame], rows: Sequence[Row], camera: str) -> Array:
    """Frames from all over the split, with the truth in green and predictions in magenta. Cars go unnamed."""
    tiles = []
    for number in range(_TILES):
        frame = frames[number * len(frames) // _TILES]
        own = [row for row in rows if (row["clip"], row["frame"]) == (frame.clip.id, frame.index)]
        truth = [(label["corners"], VEHICLES[label["category"]]) for label in labels_of(frame, camera, Flaws())]
        found = [(np.array(row["corners"]), row["category"]) for row in own if row["score"] >= DRAWN_SCORE]
        tiles.append(tile := picture_of(frame[camera]).copy())
        for boxes, colour, lower_px in ((truth, _TRUE, 0), (found, _FOUND, 12)):
            for corners, category in boxes:
                oriented_outline(tile, corners, colour, front_px=1)
                if category != "car":
                    x, y = corners[corners[:, 0].argmax()]
                    write(tile, category, x + 3, y + lower_px, colour, 0.4)
    return tiled(tiles, _COLUMNS)
