"""A run's losses, as a table and as a picture."""

import csv
from pathlib import Path

from matplotlib.figure import Figure


def write_curves(points: list[dict[str, float]], folder: Path) -> None:
    with (folder / "curves.csv").open("w", newline="", encoding="utf-8") as file:
        table = csv.DictWriter(file, list(points[0]))
        table.writeheader()
        table.writerows(points)
    figure = Figure(figsize=(8, 4.5))
    axes = figure.add_subplot(xlabel="step", ylabel="loss", yscale="log")
    for name in list(points[0])[1:]:
        axes.plot([point["step"] for point in points], [point[name] for point in points], label=name)
    axes.legend()
    figure.savefig(folder / "curves.png")
