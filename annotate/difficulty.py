"""UAV-MM3D's difficulty score (its equation 2), and our thresholds for its three levels."""

from bisect import bisect_right

from sensors.arrays import Array

LEVELS = ("easy", "moderate", "hard")
THRESHOLDS = (80.0, 200.0)


def score(distance_m: Array, size_m: Array, weather_weight: float) -> Array:
    return distance_m / size_m.max(axis=-1) * weather_weight


def level(difficulty_score: float) -> str:
    return LEVELS[bisect_right(THRESHOLDS, difficulty_score)]
