"""The 3D label that every object has in every frame."""

from dataclasses import dataclass

import numpy as np

from annotate import difficulty
from sensors import frames
from sensors.arrays import Array

OBJECT = np.dtype(
    [
        ("track_id", "<u2"),
        ("world_from_object", "<f8", (4, 4)),
        ("velocity_mps", "<f8", 3),
        ("distance_m", "<f8"),
        ("difficulty_score", "<f8"),
    ]
)


@dataclass(slots=True, eq=False)
class ObjectLabel:
    track_id: int
    category: str
    model: str
    size_m: Array
    lights: bool  # whether it shows navigation lights, or headlights
    colour: str  # of its paint, as one English word
    world_from_object: Array
    velocity_mps: Array
    distance_m: float
    difficulty_score: float

    @property
    def difficulty(self) -> str:
        return difficulty.level(self.difficulty_score)

    @property
    def corners_m(self) -> Array:
        """The 3D box in the world: (8, 3)."""
        return frames.transform(self.world_from_object, frames.box_corners(self.size_m))


def object_rows(
    world_from_object: Array, velocity_mps: Array, size_m: Array, viewpoint_m: Array, weather_weight: float
) -> Array:
    rows = np.empty(len(size_m), OBJECT)
    rows["track_id"] = np.arange(1, len(rows) + 1)
    rows["world_from_object"], rows["velocity_mps"] = world_from_object, velocity_mps
    rows["distance_m"] = np.linalg.norm(world_from_object[:, :3, 3] - viewpoint_m, axis=1)
    rows["difficulty_score"] = difficulty.score(rows["distance_m"], size_m, weather_weight)
    return rows
