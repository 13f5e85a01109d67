"""Tables of positions: flight logs, lists of waypoints, and Litchi's missions."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from scenarios.missions.cells import check_decimal_marks, moment_s, number
from scenarios.missions.route import Route, from_fixes, logged, planned
from sensors.arrays import Array

_METRES = {"": 1, "m": 1, "meters": 1, "metres": 1, "cm": 0.01, "mm": 0.001, "km": 1000, "ft": 0.3048, "feet": 0.3048}
_SECONDS = {"": 1, "s": 1, "sec": 1, "seconds": 1, "utc": 1, "ms": 1e-3, "millisecond": 1e-3, "us": 1e-6, "ns": 1e-9}
_SPEEDS = {"": 1, "ms": 1, "mps": 1, "kmh": 1 / 3.6, "mph": 0.44704}
_DEGREES = {"": 1, "deg": 1, "degrees": 1}
# The names of each column, and its units. Letter case, spaces and signs count for nothing.
_COLUMNS: dict[str, tuple[tuple[str, ...], dict[str, float] | dict[str, int]]] = {
    "time": (("t", "time", "timestamp", "datetime", "elapsed", "seconds"), _SECONDS),
    "east": (("x", "east", "easting"), _METRES),
    "north": (("y", "north", "northing"), _METRES),
    "latitude": (("lat", "latitude"), _DEGREES),
    "longitude": (("lon", "lng", "long", "longitude"), _DEGREES),
    "height": (("z", "up", "height", "alt", "altitude", "agl", "altagl", "altitudeagl", "relativealt"), _METRES),
    "down": (("down",), _METRES),
    "sea": (("ele", "elevation", "msl", "amsl", "altmsl", "altitudemsl", "altamsl", "altitudeamsl"), _METRES),
    "speed": (("speed",), _SPEEDS),
    "stay": (("hold", "stay"), _SECONDS),
    **{f"action{part}{n}": ((f"action{part}{n}",), {"": 1}) for n in range(1, 16) for part in ("type", "param")},
}
_HEADINGS = {
    name + unit: (column, scale)
    for column, (names, units) in _COLUMNS.items()
    for name in names
    for unit, scale in units.items()
}
_STAY_ACTION = 0  # Litchi's; its parameter counts milliseconds
_TITLE_LINES = 50
_COMMENT = re.compile(r"#(\s|$)")  # and not a spreadsheet's #N/A


class _Row(NamedTuple):
    line: int
    cells: list[str]


def _rows(text: str, delimiter: str) -> Iterator[_Row]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            if any(stripped := [cell.strip() for cell in cells]):
                yield _Row(reader.line_num, stripped)
    except csv.Error as error:
        raise ValueError(f"line {reader.line_num}: {error}") from None


def _meaning(heading: str) -> tuple[str, float]:
    return _HEADINGS.get(re.sub(r"[^a-z0-9]", "", heading.lower().replace("\u00b5", "u")), ("", 0))


class _Table:
    """The rows under the first line that names a position's columns."""

    def __init__(self, text: str) -> None:
        for delimiter in ",;\t| ":
            rows = _rows(text, delimiter)
            for self.header in islice(rows, _TITLE_LINES):
                self.columns = [_meaning(heading)[0] for heading in self.header.cells]
                if self.has("east", "north") or self.has("latitude", "longitude"):
                    self.rows = [row for row in rows if not _COMMENT.match(row.cells[0])]
                    self.places = [f"line {row.line}" for row in self.rows]
                    self.used: dict[int, list[str]] = {}
                    return
        raise ValueError("holds no positions: no line names the columns x_m and y_m, or latitude and longitude")

    def has(self, *columns: str) -> bool:
        return all(column in self.columns for column in columns)

    def check_widths(self) -> None:
        for line, cells in self.rows:
            if any(cells[len(self.columns) :]):
                raise ValueError(
                    f"line {line}: has {len(cells)} values under {len(self.columns)} headings; "
                    "with decimal commas, put semicolons between the values"
                )

    def values(self, column: str, if_empty: str = "") -> Array:
        index, *others = (index for index, name in enumerate(self.columns) if name == column)
        heading = self.header.cells[index]
        if others:
            raise ValueError(f"both {heading!r} and {self.header.cells[others[0]]!r} give the {column}; rename one")
        cells = self.used[index] = ["".join(row.cells[index : index + 1]) or if_empty for row in self.rows]
        values, scale = [], _meaning(heading)[1]
        for place, cell in zip(self.places, cells, strict=True):
            try:
                values.append(moment_s(cell) if column == "time" and ":" in cell else number(cell) * scale)
            except ValueError as error:
                raise ValueError(f"{place}: {heading}: {error}") from None
        return np.array(values)

    def unused(self) -> list[str]:
        return [heading for index, heading in enumerate(self.header.cells) if heading and index not in self.used]


def read_table(text: str) -> Route:
    table = _Table(text)
    table.check_widths()
    vertical = next((column for column in ("height", "down", "sea") if table.has(column)), None)
    up_m = table.values(vertical) * (-1 if vertical == "down" else 1) if vertical else np.zeros(len(table.rows))
    if table.has("east", "north"):
        points_m = np.column_stack([table.values("east"), table.values("north"), up_m])
    else:
        points_m = from_fixes(np.c_[table.values("latitude"), table.values("longitude"), up_m], table.places)
    notes: list[str] = []
    if table.has("time"):
        route = logged(points_m, table.values("time"), table.places)
    else:
        # A row's speed is for the leg that leaves it, and 0 stands for the cruising speed.
        speeds_mps = np.roll(table.values("speed", "0"), 1) if table.has("speed") else np.zeros(len(points_m))
        stays_s, notes = _stays_s(table)
        route = planned(points_m, np.where(speeds_mps > 0, speeds_mps, np.nan), stays_s)
    check_decimal_marks([pair for cells in table.used.values() for pair in zip(table.places, cells, strict=True)])
    if unused := table.unused():
        notes.append(f"these columns are not used: {', '.join(unused)}")
    return replace(route, heights="sea" if vertical == "sea" else "ground" if vertical else "none", notes=tuple(notes))


def _stays_s(table: _Table) -> tuple[Array, list[str]]:
    stays_s, others = table.values("stay", "0") if table.has("stay") else np.zeros(len(table.rows)), 0
    for n in range(1, 16):
        if table.has(f"actiontype{n}", f"actionparam{n}"):
            actions, params = table.values(f"actiontype{n}", "-1"), table.values(f"actionparam{n}", "0")
            stays_s += (actions == _STAY_ACTION) * params / 1000
            others += int((actions > _STAY_ACTION).sum())
    return stays_s, [f"actions that do not move the drone are passed over ({others})"] * bool(others)
