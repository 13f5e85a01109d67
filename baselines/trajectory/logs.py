"""Real flights: the windows of a log, whose fixes are uneven and fewer than a dataset's frames."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.interpolate import CubicSpline

from baselines.task import Row, Scores
from baselines.trajectory.flights import HORIZONS_S, OBSERVED_S, Span
from baselines.trajectory.metrics import displacement_errors
from scenarios.errors import InputError
from scenarios.missions import read_mission
from sensors.arrays import Array

_LONGEST_GAP_S = 1.5


class Log(NamedTuple):
    times_s: Array  # from the first fix
    points_m: Array

    @classmethod
    def read(cls, path: Path) -> "Log":
        try:
            route = read_mission(str(path)).content
        except ValueError as error:
            raise InputError(str(error)) from None
        if not route.timed:
            raise InputError(f"{path} is a plan, and has no times; give a flight's log")
        times_s, first = np.unique(np.r_[0, np.cumsum(route.least_s)], return_index=True)
        return cls(times_s, route.points_m[first])

    def unbroken(self, start_s: float, end_s: float) -> slice | None:
        """The fixes that span this time, unless it has a gap."""
        first, last = np.searchsorted(self.times_s, start_s, "right") - 1, np.searchsorted(self.times_s, end_s)
        if first < 0 or last == len(self.times_s) or np.diff(self.times_s[first : last + 1]).max() > _LONGEST_GAP_S:
            return None
        return slice(first, last + 1)

    def between(self, fixes: slice, times_s: Array) -> Array:
        return CubicSpline(self.times_s[fixes], self.points_m[fixes], bc_type="natural")(times_s)

    def histories(self, span: Span) -> dict[float, Array]:
        """By the time of the fix that each ends on. No later fix shapes it."""
        steps_s = np.arange(-span.past, 1) / span.rate_hz
        fixes = {now_s: self.unbroken(now_s - OBSERVED_S, now_s) for now_s in self.times_s.tolist()}
        return {now_s: self.between(own, now_s + steps_s) for now_s, own in fixes.items() if own}

    def score(self, rows: list[Row], span: Span) -> Scores:
        """Of the rows that `simgen predict` gives, those whose future the log holds."""
        steps_s = np.arange(1, span.future + 1) / span.rate_hz
        apart_m = [
            np.linalg.norm(row["future_m"] - self.between(fixes, row["time_s"] + steps_s), axis=1)
            for row in rows
            if (fixes := self.unbroken(row["time_s"], row["time_s"] + HORIZONS_S[-1]))
        ]
        return displacement_errors(np.reshape(apart_m, (-1, span.future)), span)
