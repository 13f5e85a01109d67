"""The vehicles that a branch learns from, and UA-CMDet's uncertainty-aware module, which weighs them."""

import cv2
import numpy as np

from scenarios.airframes import VEHICLES
from sensors.arrays import Array
from sensors.rectangles import overlap
from simgen.store.dataset import Frame
from simgen.store.flaws import Flaws

LABEL = np.dtype([("corners", float, (4, 2)), ("category", int), ("counts", bool), ("weight", np.float32)])
MISSING_RGB_WEIGHT, MISSING_IR_WEIGHT, ALIGNED_OVERLAP = 0.1, 1.0, 0.8  # the paper's
_SAME_OVERLAP, _DARK_LEVEL, _NIGHT_SHARE = 0.1, 60, 0.45  # those of its authors' code


def labels_of(frame: Frame, camera: str, flaws: Flaws) -> Array:
    """A vehicle that does not count is learnt neither as one nor as background."""
    return np.array(
        [
            (corners, VEHICLES.index(label.category), not difficult, 1)
            for label, corners, difficult in flaws.outlines(frame, camera)
            if label.category in VEHICLES
        ],
        LABEL,
    )


def illumination(rgb: Array) -> float:
    """The share of pixels that are not dark; by day, 1."""
    dark = float((cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY) < _DARK_LEVEL).mean())
    return 1 - dark if dark >= _NIGHT_SHARE else 1.0


def with_uncertainty(rgb: Array, ir: Array, light: float) -> tuple[Array, Array]:
    """Equations 1 to 3. Each camera's labels, weighed, and then those that only the other has."""
    overlaps = overlap(rgb["corners"][:, None], ir["corners"])
    of_rgb, of_ir = overlaps.max(1, initial=0), overlaps.max(0, initial=0)
    rgb_only, ir_only = of_rgb < _SAME_OVERLAP, of_ir < _SAME_OVERLAP
    alignment = np.where(rgb_only | (of_rgb >= ALIGNED_OVERLAP), 1, of_rgb)
    return (
        np.concatenate([_weighed(rgb, alignment * light), _weighed(ir[ir_only], MISSING_RGB_WEIGHT)]),
        np.concatenate([_weighed(ir, 1), _weighed(rgb[rgb_only], MISSING_IR_WEIGHT)]),
    )


def _weighed(labels: Array, weight: Array | float) -> Array:
    labels = labels.copy()
    labels["weight"] = weight
    return labels
