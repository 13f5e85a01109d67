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
_SECONDS = {
    **dict.fromkeys(("", "s", "sec", "secs", "seconds", "utc", "local", "hhmmss", "mmss"), 1.0),
    **dict.fromkeys(("ms", "msec", "millisecond", "milliseconds"), 1e-3),
    **dict.fromkeys(("us", "usec", "microseconds"), 1e-6),
    "ns": 1e-9,
    "min": 60,
}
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
_CREEP_MPS = 0.1  # no flight stays under this, and one whose milliseconds are read as seconds does
_COMMENT = re.compile(r"#(\s|$)")  # and not a spreadsheet's #N/A


class _Row(NamedTuple):
    line: int
    cells: list[str]


def _rows(text: str, delimiter: str) -> Iterator[_Row]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            # Spaces cannot mark an empty cell.
            if any(stripped := [cell.strip() for cell in cells if cell or delimiter != " "]):
                yield _Row(reader.line_num, stripped)
    except csv.Error as error:
        raise ValueError(f"line {reader.line_num}: {error}") from None


def _plain(heading: str) -> str:
    return re.sub(r"[^a-z0-9]", "", heading.lower().replace("\u00b5", "u").replace("\u03bc", "u"))


def _meaning(heading: str) -> tuple[str, float]:
    return _HEADINGS.get(_plain(heading), ("", 0))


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
                    self._align(spaced=delimiter == " ")
                    return
        raise ValueError("holds no positions: no line names the columns x_m and y_m, or latitude and longitude")

    def has(self, *columns: str) -> bool:
        return all(column in self.columns for column in columns)

    def _align(self, spaced: bool) -> None:
        """Every value must stand under its own heading."""
        if spaced and self.header.cells[0] == "#" and all(len(row.cells) < len(self.columns) for row in self.rows):
            del self.header.cells[0], self.columns[0]  # the mark of a comment, as NumPy writes a header
        for line, cells in self.rows:
            if len(cells) != len(self.columns) if spaced else any(cells[len(self.columns) :]):
                cure = (
                    "write each heading as one word" if spaced else "with decimal commas, put semicolons between them"
                )
                raise ValueError(f"line {line}: has {len(cells)} values under {len(self.columns)} headings; {cure}")

    def lacks_unit(self, column: str) -> bool:
        return _plain(self.header.cells[self.columns.index(column)]) in _COLUMNS[column][0]

    def check_time_unit(self) -> None:
        """A log whose times were missed only for their unit would be flown as waypoints."""
        for heading in self.header.cells:
            name, *unit = re.split(r"[(\[]", heading)
            if unit and not self.has("time") and _meaning(name)[0] == "time":
                raise ValueError(f"{heading}: this unit is not known; give s, ms, us, ns or min")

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
    table.check_time_unit()
    vertical = next((column for column in ("height", "down", "sea") if table.has(column)), None)
    up_m = table.values(vertical) * (-1 if vertical == "down" else 1) if vertical else np.zeros(len(table.rows))
    if table.has("east", "north"):
        points_m = np.column_stack([table.values("east"), table.values("north"), up_m])
        if table.lacks_unit("east") and _may_be_degrees(points_m[:, :2]):
            raise ValueError("its x and y look like degrees; name them lon and lat, or else x_m and y_m")
    else:
        points_m = from_fixes(np.c_[table.values("latitude"), table.values("longitude"), up_m], table.places)
    notes: list[str] = []
    if table.has("time"):
        route = logged(points_m, table.values("time"), table.places)
        if table.lacks_unit("time") and _creeps(route):
            raise ValueError(f"it never reaches {_CREEP_MPS} m/s; name the unit of its times, as in time_ms or time_s")
    else:
        # A row's speed is for the leg that leaves it, and 0 stands for the cruising speed.
        speeds_mps = np.roll(table.values("speed", "0"), 1) if table.has("speed") else np.zeros(len(points_m))
        stays_s, notes = _stays_s(table)
        route = planned(points_m, np.where(speeds_mps > 0, speeds_mps, np.nan), stays_s)
    check_decimal_marks([pair for cells in table.used.values() for pair in zip(table.places, cells, strict=True)])
    if unused := table.unused():
        notes.append(f"these columns are not used: {', '.join(unused)}")
    return replace(route, heights="sea" if vertical == "sea" else "ground" if vertical else "none", notes=tuple(notes))


def _may_be_degrees(level: Array) -> bool:
    """Map programs call longitude and latitude X and Y. As metres, they would hover."""
    return bool(len(level) and 0 < np.ptp(level, axis=0).max() < 0.5 and 1 < np.abs(level).max() <= 180)


def _creeps(route: Route) -> bool:
    return bool(np.ptp(route.points_m, axis=0).max() > 5 and (route.lengths_m <= _CREEP_MPS * route.least_s).all())


def _stays_s(table: _Table) -> tuple[Array, list[str]]:
    stays_s, others = table.values("stay", "0") if table.has("stay") else np.zeros(len(table.rows)), 0
    for n in range(1, 16):
        if table.has(f"actiontype{n}", f"actionparam{n}"):
            actions, params = table.values(f"actiontype{n}", "-1"), table.values(f"actionparam{n}", "0")
            stays_s += (actions == _STAY_ACTION) * params / 1000
            others += int((actions > _STAY_ACTION).sum())
    return stays_s, [f"actions that do not move the drone are passed over ({others})"] * bool(others)
