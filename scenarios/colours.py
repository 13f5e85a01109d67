"""Plain English for a paint."""

from bisect import bisect
from colorsys import rgb_to_hsv

import numpy as np
from numpy.typing import ArrayLike

_HUES = ("red", "orange", "yellow", "green", "blue", "purple", "pink", "red")
_HUES_END_DEG = (15, 42, 70, 175, 258, 300, 340)


def colour_name(reflectance: ArrayLike) -> str:
    """The basic colour word for a linear reflectance in red, green and blue."""
    hue, saturation, value = rgb_to_hsv(*np.power(reflectance, 1 / 2.2))
    if saturation < 0.22 or value < 0.2:
        return ("black", "grey", "white")[bisect((0.27, 0.76), value)]
    name = _HUES[bisect(_HUES_END_DEG, 360 * hue)]
    return "brown" if name in ("orange", "yellow") and value < 0.6 else name
