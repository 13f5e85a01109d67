"""Predictions on sound, beside the truth."""

from collections.abc import Sequence

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from baselines.audio.metrics import drones_in, lone_drone
from baselines.task import Row
from sensors.arrays import Array
from simgen.store.clips import Frame

_MOST_SEGMENTS = 400


def _pixels(figure: Figure) -> Array:
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.asarray(canvas.buffer_rgba())[..., :3]


def draw_flights(frames: Sequence[Frame], rows: Sequence[Row], sensor: str) -> Array:
    """The first clips, one after another. There is a row for each frame."""
    pairs = [
        (frame, row) for frame, row in zip(frames, rows[:_MOST_SEGMENTS], strict=False) if len(drones_in(frame)) == 1
    ]
    figure = Figure(figsize=(12, 7), layout="constrained")
    for axis, axes in enumerate(figure.subplots(3, sharex=True)):
        axes.plot([lone_drone(frame, sensor)[0][axis] for frame, _ in pairs], "r.", markersize=3, label="true")
        axes.plot([row["position_m"][axis] for _, row in pairs], "b.", markersize=3, label="predicted")
        axes.set_ylabel(f"{'xyz'[axis]}, m")
    axes.set_xlabel("segment")
    axes.legend()
    return _pixels(figure)


def draw_scores(frames: Sequence[Frame], rows: Sequence[Row]) -> Array:
    scores, positive = np.array([row["score"] for row in rows]), np.array([bool(drones_in(f)) for f in frames])
    figure = Figure(figsize=(8, 4.5), layout="constrained")
    axes = figure.add_subplot(xlabel="score", ylabel="segments")
    axes.hist([scores[~positive], scores[positive]], bins=20, range=(0, 1), label=["no drone", "drone"])
    axes.legend()
    return _pixels(figure)
