"""Paths of an airborne rig that keep company with its target: behind it, or round it."""

from collections.abc import Iterator
from typing import Annotated

import numpy as np
from scipy.ndimage import gaussian_filter1d

from scenarios import flight
from scenarios.fields import Span, within
from scenarios.paths.interface import Path, Range, Sortie, Speeds
from sensors.arrays import Array

_TRIES = 48
_CALM_KNOTS = (5, 15)  # how far the target's own turns and stops are smoothed, from the first try to the last


class Escort(Path):
    """Range and elevation, as seen from the target, each run from near one end of their span to near the other."""

    range_m: Range = (30, 80)
    elevation_deg: Annotated[Span, within(-30, 85)] = (30, 65)

    @property
    def advice(self) -> str:
        return "raise rig.path.elevation_deg or rig.path.range_m"

    def bearings_rad(self, shares: Array, level_m: Array, going_rad: float, rng: np.random.Generator) -> Array:
        """From the target, at each control point. `shares` run from -0.5 to 0.5 over a clip that is flown boldly."""
        raise NotImplementedError

    def beside(self, target_m: Array, sortie: Sortie, rng: np.random.Generator) -> Iterator[Array]:
        """Tries that grow tamer, for a target that is at these places at the control points' times."""
        times_s = flight.control_times_s(np.arange(len(target_m)))
        east_m, north_m, _ = target_m[-1] - target_m[0]
        for caution in np.linspace(0, 1, _TRIES) ** 1.5:
            shares = (1 - caution) * (times_s / sortie.duration_s - 0.5).clip(-1, 1)
            range_m = np.exp(_sweep(np.log(self.range_m), shares, rng))
            elevation = _sweep(np.radians(self.elevation_deg), shares, rng)
            level_m = range_m * np.cos(elevation)
            bearing = self.bearings_rad(shares, level_m, np.arctan2(north_m, east_m), rng)
            offsets_m = [level_m * np.cos(bearing), level_m * np.sin(bearing), range_m * np.sin(elevation)]
            controls_m = _calmed(target_m, np.interp(caution, (0, 1), _CALM_KNOTS)) + np.column_stack(offsets_m)
            if flight.within_limits(controls_m, sortie.airframe, sortie.wind_mps, sortie.duration_s):
                yield controls_m


class Follow(Escort):
    def bearings_rad(self, shares: Array, level_m: Array, going_rad: float, rng: np.random.Generator) -> Array:
        return going_rad + np.pi + rng.uniform(-1.2, 1.2) + rng.uniform(-1.5, 1.5) * shares


class Circle(Escort):
    speed_mps: Speeds = (5, 10)  # round the target

    @property
    def advice(self) -> str:
        return f"lower rig.path.speed_mps, or {super().advice}"

    def bearings_rad(self, shares: Array, level_m: Array, going_rad: float, rng: np.random.Generator) -> Array:
        step_m = rng.choice((-1, 1)) * rng.uniform(*self.speed_mps) * flight.KNOT_S
        return rng.uniform(0, 2 * np.pi) + np.cumsum(step_m / level_m)


def _sweep(span: Array, shares: Array, rng: np.random.Generator) -> Array:
    """It eases into both ends. A tame sweep lies anywhere in the span."""
    along = rng.choice((-1, 1)) * rng.uniform(0.7, 1) * np.sin(np.pi * shares) / 2
    return span[0] + (span[1] - span[0]) * (along + rng.uniform(-along.min(), 1 - along.max()))


def _calmed(points_m: Array, knots: float) -> Array:
    spare = int(4 * knots)
    longer_m = np.pad(points_m, ((spare, spare), (0, 0)), "reflect", reflect_type="odd")
    return gaussian_filter1d(longer_m, knots, axis=0)[spare:-spare]
