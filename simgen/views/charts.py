"""The report's charts, as SVG."""

from collections.abc import Callable, Mapping
from io import BytesIO
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, PercentFormatter, StrMethodFormatter

from annotate.difficulty import LEVELS
from sensors.arrays import Array
from simgen.views.statistics import Statistics, Tally

_STYLE = {
    "axes.prop_cycle": matplotlib.cycler(color=["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"]),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.size": 10,
    "legend.frameon": False,
    "svg.hashsalt": "simgen",  # the same data gives the same page
    "text.parse_math": False,  # a name with a dollar sign is a name
}


def charts(found: Statistics) -> dict[str, bytes]:
    """By title; those with nothing to show are left out."""
    if not found.models:
        return {}
    distance, angles = {"distance": found.distance_m}, found.angles_deg
    models = "Airframes" if found.subject == "drone" else "Models"
    drawings: dict[str, Callable[[Any], None]] = {
        "Distance from the rig": lambda axes: _histogram(axes, distance, _even_bins(distance), "metres"),
        models: lambda axes: _bars(axes, dict(found.models.most_common())),
        "Attitude": lambda axes: _histogram(axes, angles, _even_bins(angles), "degrees; yaw is from the rig's heading"),
        "Difficulty": lambda axes: _bars(axes, {level: found.difficulty[level] for level in LEVELS}),
    }
    if any(found.box_px.values()):
        drawings["Box size"] = lambda axes: _log_histogram(axes, found.box_px, "longer side, pixels")
    if any(found.returns.values()):
        drawings[f"Points per {found.subject}"] = lambda axes: _log_histogram(
            axes, found.returns, "points, where there are any"
        )
    with matplotlib.rc_context(_STYLE):
        return {title: _svg(draw) for title, draw in drawings.items()}


def _svg(draw: Callable[[Any], None]) -> bytes:
    figure, file = Figure((4.8, 2.9), layout="constrained"), BytesIO()
    draw(figure.subplots())
    figure.savefig(file, format="svg", metadata={"Date": None, "Creator": None})
    return file.getvalue()


def _bars(axes: Any, counts: Mapping[str, int]) -> None:
    total = sum(counts.values())
    bars = axes.barh(range(len(counts)), list(counts.values()), 0.7, tick_label=list(counts))
    axes.bar_label(bars, [f"{count / total:.1%}" for count in counts.values()], padding=3)
    axes.invert_yaxis()
    axes.margins(x=0.15)
    axes.xaxis.set_visible(False)
    axes.spines.bottom.set_visible(False)


def _even_bins(tallies: Mapping[str, Tally]) -> Array:
    """Round widths, which the rounding of the values divides."""
    low, high = min(map(min, tallies.values())), max(map(max, tallies.values()))
    step = next((step for step in (1, 2, 5, 10, 20, 50, 100) if high - low < 60 * step), 1000)
    return np.arange(low // step, high // step + 2) * step - 1e-6


def _log_histogram(axes: Any, tallies: Mapping[str, Tally], unit: str) -> None:
    """Whole numbers, in bins that double."""
    high = max(max(tally) for tally in tallies.values() if tally)
    edges = 2.0 ** np.arange(int(np.log2(high)) + 2)
    _histogram(axes, tallies, edges - 1e-6, unit)
    axes.set_xscale("log", base=2)
    axes.set_xticks(edges[:: len(edges) // 11 + 1])
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.xaxis.set_minor_formatter(NullFormatter())


def _histogram(axes: Any, tallies: Mapping[str, Tally], edges: Array, unit: str) -> None:
    for name, tally in tallies.items():
        if tally:
            counts, _ = np.histogram(list(tally), edges, weights=list(tally.values()))
            axes.stairs(counts / tally.total(), edges, label=name, fill=len(tallies) == 1, linewidth=1.6)
    axes.set_xlabel(unit)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    if "distance" not in tallies:
        axes.legend()
