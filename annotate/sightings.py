"""What one sensor saw of each object, taken from the rays that made its reading."""

import numpy as np

from sensors.arrays import Array
from sensors.readings import BOX, RETURN_COUNT
from sensors.view import Capture, Trace, Window


def sighting_tables(capture: Capture, objects: int) -> dict[str, Array]:
    if capture.trace is not None:
        return _boxes_and_masks(capture.trace, capture.moment, capture.contrast_to_noise, objects)
    assert capture.track_ids is not None
    rows = np.empty(objects, RETURN_COUNT)
    rows["track_id"] = np.arange(1, objects + 1)
    rows["returns"] = np.bincount(capture.track_ids, minlength=objects + 1)[1:]
    return {"returns": rows}


def _bounds(levels: Array, window: Window) -> tuple[int, int, int, int]:
    rows, columns = levels.nonzero()
    if not len(rows):
        return 0, 0, 0, 0
    return window.left + columns.min(), window.top + rows[0], window.left + columns.max() + 1, window.top + rows[-1] + 1


def _boxes_and_masks(trace: Trace, moment: int, contrasts: dict[int, float], objects: int) -> dict[str, Array]:
    boxes, masks = np.zeros(objects, BOX), [np.zeros(0, np.uint8)]
    boxes["track_id"] = np.arange(1, objects + 1)
    for window in trace.windows(moment):
        full, visible = window.of(trace.full), window.of(trace.visible)
        full_levels, levels = (np.maximum((share * 255 + 0.5).astype(np.uint8), share > 0) for share in (full, visible))
        left, top, right, bottom = xyxy = _bounds(levels, window)
        measures: tuple[float, float, float] = (0, 0, 0)
        if right:
            area_px = float(visible.sum())
            measures = (min(area_px / float(full.sum()), 1), area_px, contrasts[window.actor])
            masks.append(
                levels[top - window.top : bottom - window.top, left - window.left : right - window.left].ravel()
            )
        boxes[window.actor] = (window.actor + 1, xyxy, _bounds(full_levels, window), *measures)
    return {"boxes": boxes, "masks": np.concatenate(masks)}
