"""Mission files and flight logs, each read into a `Route`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from scenarios.files import Own, opened, own
from scenarios.missions.ground_stations import read_plan, read_waypoints
from scenarios.missions.maps import read_gpx, read_kml
from scenarios.missions.route import Route
from scenarios.missions.tables import read_table

MAX_FILE_MB = 20


def _read_text(text: str) -> Route:
    return read_waypoints(text) if text.lstrip().upper().startswith("QGC WPL") else read_table(text)


def _as_text(reader: Callable[[str], Route]) -> Callable[[Path], Route]:
    return lambda path: reader(path.read_text("utf-8-sig"))


READERS: dict[str, Callable[[Path], Route]] = {
    ".plan": read_plan,
    ".waypoints": _as_text(read_waypoints),
    ".csv": _as_text(read_table),
    ".tsv": _as_text(read_table),
    ".txt": _as_text(_read_text),
    ".gpx": _as_text(read_gpx),
    ".kml": read_kml,
}


def read_mission(given: Any) -> Own[Route]:
    with opened(given, list(READERS), MAX_FILE_MB) as path:
        return own(path.name, READERS[path.suffix.lower()](path))
