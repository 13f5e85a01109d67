"""Pictures of predicted flights."""

from collections.abc import Sequence

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from baselines.task import Row
from baselines.trajectory.flights import Span, flights_of
from sensors.arrays import Array
from simgen.store.clips import Frame

_ROWS, _COLUMNS = 4, 6


def from_above(frames: Sequence[Frame], rows: Sequence[Row], span: Span) -> Array:
    """Windows from all over the split, in metres: history black, truth green, prediction magenta."""
    clips, figure = {frame.clip.id: frame.clip for frame in frames}, Figure((15, 10), layout="constrained")
    shown = rows[:: max(len(rows) // (_ROWS * _COLUMNS), 1)]
    for axes, row in zip(figure.subplots(_ROWS, _COLUMNS).flat, shown, strict=False):
        flights, last = flights_of(clips[row["clip"]]), row["frame"]
        path_m = flights.position_m[:, flights.track_ids.index(row["track_id"])]
        lines = {"k": path_m[last - span.past : last + 1], "g": path_m[last:][: span.future + 1], "m": row["future_m"]}
        for colour, line_m in lines.items():
            axes.plot(*(line_m - path_m[last]).T[:2], colour)
        axes.set_aspect("equal", "datalim")
    (canvas := FigureCanvasAgg(figure)).draw()
    return np.asarray(canvas.buffer_rgba())[..., :3]
