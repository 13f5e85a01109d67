"""What a photograph tells of its light and its lens, so that actors can be drawn to match."""

from dataclasses import replace

import cv2
import numpy as np

from sensors.arrays import Array
from sensors.medium import LUMINANCE, Lighting

_SUNNY_BLUE = (1.15, 1.7)  # the sky's blue over its red: from overcast to clear
_SUN_OVER_SKY = 4.0
_SKY_TINT = 0.5  # the whole sky is whiter than the deep blue of one part
_BRIGHTEST_GROUND = 0.3  # of the sky, for a picture that shows no ground
_SIGMAS_PX = (1.0, 2.5)
_LEAST_EDGE, _EDGES, _MOST_BLUR_PX = 0.008, 400, 4.0
_OWN_BLUR_PX2 = 1 / 3 + 1 / 12  # variance that a difference of neighbours and a pixel's own area add


def sky_and_ground(picture: Array) -> tuple[Array, Array]:
    """Linear colours: the brighter part of the top half, and the bottom quarter."""
    small = cv2.resize(picture, (64, 48), interpolation=cv2.INTER_AREA).astype(float) + 1e-4
    top = small[:24].reshape(-1, 3)
    blue = top[:, 2]  # in which both a clear sky and a grey one outshine the land
    sky, ground = np.median(top[blue >= np.quantile(blue, 0.6)], axis=0), small[36:].mean(axis=(0, 1))
    return sky, ground


def lighting_of(sky_nits: Array, ground_nits: Array, planned: Lighting) -> Lighting:
    """The sun keeps the place that the weather drew, and shines as far as the sky is blue."""
    level = float(sky_nits @ LUMINANCE)
    sunny = float(np.interp(sky_nits[2] / sky_nits[0], _SUNNY_BLUE, (0, 1)))
    sun = np.array(planned.sun_lux)
    sun_lux = sunny * _SUN_OVER_SKY * np.pi * level * sun / max(sun @ LUMINANCE, 1e-9)
    ground_nits = ground_nits * min(_BRIGHTEST_GROUND * (1 + sunny) * level / (ground_nits @ LUMINANCE), 1)
    return replace(
        planned,
        sun_lux=tuple(sun_lux.tolist()),
        sky_lux=tuple((np.pi * (level + _SKY_TINT * (sky_nits - level))).tolist()),
        ground_lux=tuple((np.pi * ground_nits).tolist()),
        airlight=tuple(sky_nits.tolist()),
    )


def blur_px(picture: Array) -> float:
    """The sigma of the strongest edges, from how much of their slope a further blur takes (Zhuo and Sim, 2011)."""
    grey = (picture @ LUMINANCE).astype(np.float32)
    fine, coarse = (np.hypot(*np.gradient(cv2.GaussianBlur(grey, (0, 0), sigma))) for sigma in _SIGMAS_PX)
    crests = (fine == cv2.dilate(fine, np.ones((5, 5)))) & (coarse > _LEAST_EDGE * grey.mean())
    if not crests.any():
        return 0.0
    strongest = np.argsort(fine[crests])[-_EDGES:]
    strongest = strongest[fine[crests][strongest] > 0.3 * fine[crests].max()]
    # The slope of an edge goes as one over the root of the sum of the variances.
    ratio = max(float(np.median((fine[crests] / coarse[crests])[strongest])) ** 2, 1.001)
    variance = (_SIGMAS_PX[1] ** 2 - ratio * _SIGMAS_PX[0] ** 2) / (ratio - 1) - _OWN_BLUR_PX2
    return float(np.sqrt(np.clip(variance, 0, _MOST_BLUR_PX**2)))
