"""Pictures of grounded sentences."""

from collections.abc import Sequence

import cv2
import numpy as np

from baselines.grounding.truth import has_area, pictures_of, target_boxes
from baselines.splits import by_clip
from baselines.task import Row
from baselines.tracking.truth import corners
from sensors.arrays import Array
from simgen.store.clips import Frame

_TILE_PX, _COLUMNS, _ROWS, _CAPTION_PX = 448, 4, 5, 24
_TRUE, _FOUND = (60, 220, 60), (255, 60, 255)


def strips(frames: Sequence[Frame], rows: Sequence[Row]) -> Array:
    """The first expression of some clips, over frames with the true box in green and the prediction in magenta."""
    found = {(row["clip"], row["frame"]): row["bbox"] for row in rows if row["expression"] == 0}
    clips, parts = [(clip, indices) for clip, indices in by_clip(frames) if clip.expressions], []
    for clip, indices in clips[:: max(len(clips) // _ROWS, 1)][:_ROWS]:
        shown = [indices[round(place)] for place in np.linspace(0, len(indices) - 1, _COLUMNS)]
        tiles = []
        for index, picture, truth in zip(shown, pictures_of(clip, shown), target_boxes(clip)[0, shown], strict=True):
            zoom, predicted = _TILE_PX / picture.shape[1], corners([found.get((clip.id, index)) or (0,) * 4])[0]
            tiles.append(tile := cv2.resize(picture, None, fx=zoom, fy=zoom))
            for xyxy, margin, colour in ((truth, 1, _TRUE), (predicted, 3, _FOUND)):
                if has_area(xyxy):
                    outline = zoom * xyxy.reshape(2, 2) + [[-margin], [margin]]
                    cv2.rectangle(tile, *outline.astype(int).tolist(), colour)
        caption = np.zeros((_CAPTION_PX, _COLUMNS * _TILE_PX, 3), np.uint8)
        cv2.putText(caption, clip.expressions[0].text, (4, 17), cv2.FONT_HERSHEY_SIMPLEX, 0.55, (255,) * 3)
        parts += [caption, np.hstack(tiles)]
    return np.vstack(parts)
