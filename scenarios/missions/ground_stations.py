"""The files of QGroundControl and Mission Planner."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from scenarios.missions.mavlink import ABOVE_HOME, WAYPOINT, Autopilot, Item
from scenarios.missions.route import Route, east_north, latitude_longitude
from sensors import frames
from sensors.arrays import Array

_FIXED_WING = 1  # MAV_TYPE
_MOST_LAYERS = 500


def read_waypoints(text: str) -> Route:
    """QGC WPL 110: index, current, frame, command, seven parameters, autocontinue. Row 0 is home."""
    lines = [(number, line.strip()) for number, line in enumerate(text.splitlines(), start=1)]
    lines = [(number, line) for number, line in lines if line.strip(";,\t ") and not line.startswith("#")]
    if not lines or not re.match(r"QGC\s+WPL\s+110", lines[0][1], re.IGNORECASE):
        raise ValueError("does not start with QGC WPL 110, as a file of waypoints does")
    items = []
    for number, line in lines[1:]:
        try:
            index, _, frame, command, *params, _ = (float(cell.replace(",", ".")) for cell in line.split())
            items.append(Item(f"line {number}", int(index), int(command), int(frame), _seven(params)))
        except (ValueError, OverflowError):
            raise ValueError(f"line {number}: must be 12 numbers with tabs between them") from None
    has_home = bool(items) and (items[0].number, items[0].command) == (0, WAYPOINT)
    return Autopilot(items[has_home:], items[0].params[4:] if has_home else None).route()


def _seven(params: list[Any]) -> list[float]:
    values = np.array(params, float).reshape(7)
    if np.isinf(values).any():
        raise ValueError("a parameter is infinite")
    return np.nan_to_num(values).tolist()


@contextmanager
def _expecting(place: str) -> Iterator[None]:
    try:
        yield
    except KeyError as error:
        raise ValueError(f"{place}: has no {error}") from None
    except (TypeError, ValueError, IndexError, AttributeError, OverflowError):
        raise ValueError(f"{place}: is not as QGroundControl writes it") from None


def read_plan(path: Path) -> Route:
    try:
        plan = json.loads(path.read_bytes())
    except json.JSONDecodeError as error:
        raise ValueError(f"line {error.lineno}: not valid JSON: {error.msg}") from None
    with _expecting("the plan"):
        mission = plan["mission"]
        entries, home = [dict(entry) for entry in mission["items"]], mission.get("plannedHomePosition")
        home = home and np.array(home, float).reshape(3).tolist()
        speed_mps = float(mission.get("cruiseSpeed" if mission.get("vehicleType") == _FIXED_WING else "hoverSpeed", 0))
    items = [item for number, entry in enumerate(entries, start=1) for item in _items(entry, f"item {number}")]
    return Autopilot(items, home, speed_mps if speed_mps > 0 else np.nan).route()


def _items(entry: dict[str, Any], place: str) -> list[Item]:
    kind = entry.get("complexItemType")
    with _expecting(f"{place} ({kind})" if kind else place):
        if kind is None:
            return [_simple(entry, place)]
        if kind == "StructureScan":
            return _structure_scan(entry, place)
        # Surveys and corridor scans carry the items that they were worked out to.
        if nested := entry.get("TransectStyleComplexItem", {}).get("Items"):
            return [_simple(each, f"{place}.{number}") for number, each in enumerate(nested, start=1)]
    raise ValueError(f"{place}: this {kind} holds no waypoints, and cannot be flown; replace it with waypoints")


def _simple(entry: dict[str, Any], place: str) -> Item:
    params = _seven(entry["params"] + entry.get("coordinate", []))  # older plans keep the two apart
    return Item(place, int(entry.get("doJumpId", -1)), int(entry["command"]), int(entry["frame"]), params)


def _structure_scan(scan: dict[str, Any], place: str) -> list[Item]:
    """As QGroundControl works it out: in at the first corner, once round the structure for each layer, and out."""
    camera, polygon = scan["CameraCalc"], np.array(scan["polygon"], float)
    if not 1 <= scan["Layers"] <= _MOST_LAYERS or len(polygon) < 3:
        raise ValueError("not a structure")
    ring_m = _widened(east_north(polygon[:, 0], polygon[:, 1], polygon[0]), camera["DistanceToSurface"])
    ring = latitude_longitude(ring_m, polygon[0]).tolist()
    climbs_m = (np.arange(scan["Layers"]) + 0.5) * camera["AdjustedFootprintFrontal"]
    layers_m = scan["StructureHeight"] - climbs_m if scan["StartFromTop"] else scan["ScanBottomAlt"] + climbs_m
    door = [*ring[0], scan["EntranceAltitude"]]
    fixes = [door, *([*corner, height_m] for height_m in layers_m for corner in [*ring, ring[0]]), door]
    return [Item(place, -1, WAYPOINT, ABOVE_HOME, _seven([0, 0, 0, 0, *fix])) for fix in fixes]


def _widened(corners_m: Array, by_m: float) -> Array:
    """A polygon with every edge moved outward."""
    ahead_m = np.roll(corners_m, -1, axis=0)
    turning = np.sign((corners_m[:, 0] * ahead_m[:, 1] - corners_m[:, 1] * ahead_m[:, 0]).sum())
    after = frames.unit(ahead_m - corners_m)[:, ::-1] * (turning, -turning)
    before = np.roll(after, 1, axis=0)
    return corners_m + by_m * (before + after) / (1 + (before * after).sum(axis=1, keepdims=True))
