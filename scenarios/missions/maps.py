"""GPX and KML."""

import re
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

import gpxpy
from gpxpy.gpx import GPXException

from scenarios.missions.cells import moment_s
from scenarios.missions.route import Route, from_fixes, logged, planned


class _Fix(NamedTuple):
    latitude: float
    longitude: float
    height_m: float | None
    time_s: float | None = None


def read_gpx(text: str) -> Route:
    try:
        gpx = gpxpy.parse(text)
    except GPXException as error:
        raise ValueError(f"not valid GPX: {error}") from None

    def fixes(points: list[Any]) -> list[_Fix]:
        return [_Fix(p.latitude, p.longitude, p.elevation, _seconds(p.time)) for p in points]

    found = {
        "track": [fixes(segment.points) for track in gpx.tracks for segment in track.segments],
        # The times of routes and waypoints say when they were drawn.
        "route": [[fix._replace(time_s=None) for fix in fixes(route.points)] for route in gpx.routes],
        "waypoint": [[fix._replace(time_s=None)] for fix in fixes(gpx.waypoints)],
    }
    # gpxpy takes a time that it cannot read for none.
    stamp = re.search(r"<trkpt\b[^>]*>(?:(?!</?trk).)*?<time>([^<]+)", text, re.DOTALL)
    if stamp and all(fix.time_s is None for part in found["track"] for fix in part):
        raise ValueError(f"{stamp[1][:40]!r} is not a time such as 2024-05-31T12:30:05Z")
    return _route(found, above_ground=False)


def _seconds(time: datetime | None) -> float | None:
    return moment_s(time.isoformat()) if time else None


def read_kml(path: Path) -> Route:
    try:
        root = ElementTree.fromstring(path.read_bytes())
    except (ElementTree.ParseError, LookupError) as error:  # the second is for an unknown encoding
        raise ValueError(f"not valid KML: {error}") from None
    tags = {"track": "Track", "line": "LineString", "point": "Point", "outline": "LinearRing"}
    shapes = {kind: root.findall(f".//{{*}}{tag}") for kind, tag in tags.items()}
    flown: list[ElementTree.Element] = next((elements for elements in shapes.values() if elements), [])
    # A polygon states the mode of its rings, and a gx:MultiTrack that of its tracks.
    wholes = [*root.iterfind(".//{*}Polygon"), *root.iterfind(".//{*}MultiTrack")]
    inherited = {part: _mode(whole) for whole in wholes for part in whole.iter()}
    modes = {_mode(shape) or inherited.get(shape, "") for shape in flown}
    if len(modes) > 1:
        raise ValueError("mixes altitude modes; give every part of the flight the same one")
    found = {kind: list(map(_kml_fixes, elements)) for kind, elements in shapes.items()}
    return _route(found, above_ground=modes == {"relativeToGround"})


def _mode(shape: ElementTree.Element) -> str:
    return shape.findtext("{*}altitudeMode", "").strip()


def _kml_fixes(shape: ElementTree.Element) -> list[_Fix]:
    """KML gives the longitude first, and a height of 0 to what lies on the ground."""
    written = [(coord.text or "").split() for coord in shape.findall("{*}coord")]
    written += [each.split(",") for each in shape.findtext("{*}coordinates", "").replace(", ", ",").split()]
    times_s = [moment_s(when.text or "") for when in shape.findall("{*}when")]
    if times_s and len(times_s) != len(written):
        raise ValueError(f"a track has {len(times_s)} times for {len(written)} positions")
    fixes = []
    for index, numbers in enumerate(written):
        try:
            longitude, latitude, height_m = map(float, numbers if len(numbers) != 2 else [*numbers, "0"])
        except ValueError:
            raise ValueError(f"{','.join(numbers)[:60]!r} is not longitude,latitude,height") from None
        fixes.append(_Fix(latitude, longitude, height_m, times_s[index] if times_s else None))
    return fixes


def _route(found: dict[str, list[list[_Fix]]], above_ground: bool) -> Route:
    """The first kind of shape that the file has, joined in order."""
    kinds = {kind: parts for kind, parts in found.items() if any(parts)}
    if not kinds:
        raise ValueError(f"holds no positions: no {', no '.join(found)}")
    (kind, parts), *others = kinds.items()
    notes = [f"its {kind} is flown, and not its {other}s" for other, _ in others]
    notes += [f"its {len(parts)} {kind}s are joined in order"] * (len(parts) > 1)
    fixes = [fix for part in parts for fix in part]
    places = [f"position {number}" for number in range(1, len(fixes) + 1)]
    for what, values in (("height", [fix.height_m for fix in fixes]), ("time", [fix.time_s for fix in fixes])):
        if 0 < values.count(None) < len(values):
            raise ValueError(f"{places[values.index(None)]}: has no {what}, and others have")
    points_m = from_fixes([(fix.latitude, fix.longitude, fix.height_m or 0) for fix in fixes], places)
    timed = fixes[0].time_s is not None
    route = logged(points_m, [fix.time_s or 0 for fix in fixes], places) if timed else planned(points_m)
    if not points_m[:, 2].any():
        return replace(route, heights="none", notes=tuple(notes))
    return replace(route, heights="ground" if above_ground else "sea", notes=tuple(notes))
