"""UA-CMDet's illumination-aware non-maximum suppression, which merges what its branches find."""

from collections.abc import Iterator, Mapping

import numpy as np

from baselines.task import Row
from scenarios.airframes import VEHICLES
from sensors.arrays import Array
from sensors.rectangles import overlap

_MOST_OVERLAP, _LEAST_SCORE = 0.1, 0.02
Found = tuple[Array, Array]  # corners (N, 4, 2), and scores (N, classes)


def merged(found: Mapping[str, Found], light: float = 1) -> Iterator[Row]:
    """In each class, the surest boxes that no surer one overlaps. The `rgb` branch's scores fall with the light."""
    corners = np.concatenate([own for own, _ in found.values()])
    scores = np.concatenate([own * (light if branch == "rgb" else 1) for branch, (_, own) in found.items()])
    likely = scores.max(1) >= _LEAST_SCORE
    corners, scores = corners[likely], scores[likely]
    apart = overlap(corners[:, None], corners) <= _MOST_OVERLAP
    for category, own in zip(VEHICLES, scores.T, strict=True):
        free = own >= _LEAST_SCORE
        for index in np.argsort(-own, kind="stable")[: free.sum()]:
            if free[index]:
                free &= apart[index]
                yield {
                    "category": category,
                    "score": round(float(own[index]), 4),
                    "corners": corners[index].round(2).tolist(),
                }
