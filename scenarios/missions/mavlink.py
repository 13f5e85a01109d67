"""MAVLink mission items, flown as a multirotor's autopilot flies them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from scenarios.missions.route import Route, check_fix, east_north, planned
from sensors.arrays import Array

# Numbers are those of MAV_CMD and MAV_FRAME in MAVLink's common.xml.
WAYPOINT, LOITER_FOR_EVER, LOITER_TURNS, LOITER_TIME, RETURN, LOITER_TO_HEIGHT, SPLINE = 16, 17, 18, 19, 20, 31, 82
JUMP, CHANGE_SPEED = 177, 178
_TAKE_OFFS, _LANDINGS, _DELAYS = (22, 84), (21, 85), (93,)
_ABOVE_SEA, _ABOVE_GROUND = (0, 5), (3, 6, 10, 11)
ABOVE_HOME = 3
_NO_MOTION = {
    "camera": (200, 202, 203, 206, 214, 260, 530, 531, 532, 2000, 2001, 2003, 2500, 2501),
    "gimbal": (80, 195, 196, 197, 198, 201, 204, 205, 1000, 1001),
    "yaw": (115,),
    "payload": (181, 182, 183, 184, 187, 211, 216),
    "condition": (112, 114),  # they delay the next such command, and not the flight
    "marker": (188, 189, 207, 600),
}
_NAMES = {
    23: "NAV_LAND_LOCAL", 24: "NAV_TAKEOFF_LOCAL", 25: "NAV_FOLLOW", 30: "NAV_CONTINUE_AND_CHANGE_ALT", 34: "DO_ORBIT",
    92: "NAV_GUIDED_ENABLE", 94: "NAV_PAYLOAD_PLACE", 113: "CONDITION_CHANGE_ALT", 176: "DO_SET_MODE",
    179: "DO_SET_HOME", 192: "DO_REPOSITION", 208: "DO_PARACHUTE", 601: "DO_JUMP_TAG", 3000: "DO_VTOL_TRANSITION",
}  # fmt: skip
_ENDLESS_LAPS, _MOST_STEPS, _MOST_TURNS = 10, 20_000, 255


class Item(NamedTuple):
    place: str  # in the file
    number: int  # that a jump names
    command: int
    frame: int
    params: Sequence[float]  # four of its own, then latitude, longitude and height; 0 where unset


class Autopilot:
    """Turns items into waypoints. `home` is a latitude, a longitude and a height above the sea."""

    def __init__(self, items: list[Item], home: Sequence[float] | None, speed_mps: float = np.nan) -> None:
        self.items, self.home = items, home if home and any(home[:2]) else None
        self.speed_mps = self.default_mps = speed_mps
        self.points_m: list[Array] = []
        self.speeds_mps: list[float] = []
        self.stays_s: list[float] = []
        self.notes: dict[str, None] = {}
        self.jumps: Counter[int] = Counter()
        idle = {command: kind for kind, commands in _NO_MOTION.items() for command in commands}
        self.idle = {index: idle[item.command] for index, item in enumerate(items) if item.command in idle}
        moves = (item for index, item in enumerate(items) if index not in self.idle)
        first = next((item for item in moves if any(item.params[4:6])), None)
        if first is None:
            raise ValueError("holds no positions: no item has a latitude and a longitude to fly to")
        self.origin = self.home or first.params[4:6]
        check_fix(self.origin[0], self.origin[1], "home" if self.home else first.place)

    def route(self) -> Route:
        index = 0
        for _ in range(_MOST_STEPS):
            if index >= len(self.items):
                break
            index = index + 1 if index in self.idle else self._step(index)
        else:
            raise ValueError(f"flies more than {_MOST_STEPS:,} items, jumps included")
        if self.idle:
            kinds = ", ".join(f"{count} {kind}" for kind, count in Counter(self.idle.values()).items())
            self.notes[f"commands that do not move the drone are passed over ({kinds})"] = None
        return replace(planned(self.points_m, self.speeds_mps, self.stays_s), notes=tuple(self.notes))

    def _step(self, index: int) -> int:
        """Fly one item, and give the next one's index."""
        item = self.items[index]
        command, (first, second, third, *_) = item.command, item.params
        if command in (WAYPOINT, SPLINE, LOITER_TIME, LOITER_TO_HEIGHT):
            self._go(self._position(item), 0 if command == LOITER_TO_HEIGHT else max(first, 0))
            if command == SPLINE:
                self.notes["spline waypoints are joined by straight legs"] = None
        elif command in _TAKE_OFFS:
            top_m, here_m = self._position(item), self._here()
            for point_m in (here_m, np.r_[here_m[:2], top_m[2]], top_m):
                self._go(point_m)
        elif command in (*_LANDINGS, RETURN):
            spot_m = np.zeros(2) if command == RETURN else self._spot(item)
            self._go(np.r_[spot_m, self._here()[2]])
            self._go(np.r_[spot_m, 0])
        elif command == LOITER_TURNS:
            self._circle(item, first, third)
        elif command == LOITER_FOR_EVER:
            self._go(self._position(item))
            if index + 1 < len(self.items):
                self.notes[f"{item.place} loiters for ever, so the items after it are not flown"] = None
            return len(self.items)
        elif command in _DELAYS:
            if first < 0:
                raise ValueError(f"{item.place}: a wait for a time of day cannot be flown; give it in seconds")
            self._go(self._here(), first)
        elif command == CHANGE_SPEED:
            if first in (2, 3):
                self.notes["speeds of climb and descent are the airframe's own"] = None
            elif second > 0 or second == -2:
                self.speed_mps = second if second > 0 else self.default_mps
        elif command == JUMP:
            return self._jump(index, int(first), int(second))
        else:
            name = f" ({_NAMES[command]})" if command in _NAMES else ""
            raise ValueError(f"{item.place}: command {command}{name} cannot be flown; remove it, or use waypoints")
        return index + 1

    def _go(self, point_m: Array, stay_s: float = 0) -> None:
        self.points_m.append(point_m)
        self.speeds_mps.append(self.speed_mps)
        self.stays_s.append(stay_s)

    def _here(self) -> Array:
        return self.points_m[-1] if self.points_m else np.zeros(3)

    def _spot(self, item: Item) -> Array:
        """Coordinates of 0, 0 mean where the drone is."""
        latitude, longitude = item.params[4:6]
        if not (latitude or longitude):
            return self._here()[:2]
        if item.frame not in (*_ABOVE_SEA, *_ABOVE_GROUND):
            raise ValueError(f"{item.place}: frame {item.frame} cannot be flown; give a latitude and a longitude")
        check_fix(latitude, longitude, item.place)
        return east_north(latitude, longitude, self.origin)

    def _position(self, item: Item) -> Array:
        spot_m, height_m = self._spot(item), item.params[6]
        if not any(item.params[4:]):
            return self._here()
        if not height_m and self._here()[2]:
            self.notes["an item at height 0 keeps the height before it, as in ArduCopter"] = None
            return np.r_[spot_m, self._here()[2]]
        if item.frame in _ABOVE_SEA:
            height_m -= self._home_m
        return np.r_[spot_m, height_m]

    @cached_property
    def _home_m(self) -> float:
        """What to take off heights above the sea. Scripts often write that frame for heights above home."""
        heights_m = [item.params[6] for item in self.items if item.frame in _ABOVE_SEA and any(item.params[4:])]
        if self.home is None:
            raise ValueError("its heights are above the sea, and it has no home position to measure them from")
        if max(heights_m) >= self.home[2]:
            return self.home[2]
        self.notes["its heights claim to be above the sea but all lie under home, so they are taken from home"] = None
        return 0

    def _circle(self, item: Item, turns: float, radius_m: float) -> None:
        """A positive radius runs clockwise."""
        if not radius_m or not 0 <= turns <= _MOST_TURNS:
            raise ValueError(f"{item.place}: give this loiter a radius, and at most {_MOST_TURNS} turns")
        centre_m = self._position(item)
        x, y, _ = self._here() - centre_m
        for angle in np.arctan2(y, x) - np.sign(radius_m) * np.linspace(0, 2 * np.pi * turns, int(36 * turns) + 2):
            self._go(centre_m + abs(radius_m) * np.array([np.cos(angle), np.sin(angle), 0]))

    def _jump(self, index: int, number: int, repeats: int) -> int:
        place, numbers = self.items[index].place, [item.number for item in self.items]
        if number not in numbers:
            raise ValueError(f"{place}: jumps to item {number}, which is not there")
        if repeats < 0:
            self.notes[f"{place} repeats for ever, and is flown {_ENDLESS_LAPS} times"] = None
        self.jumps[index] += 1
        return numbers.index(number) if self.jumps[index] <= (_ENDLESS_LAPS if repeats < 0 else repeats) else index + 1
