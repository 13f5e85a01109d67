"""Flights that pass through the picture at a chosen size in pixels, whatever the lens and the airframe."""

from collections.abc import Iterator
from typing import Annotated

import numpy as np

from scenarios import flight
from scenarios.fields import Span, within
from scenarios.paths.interface import Path, Sortie
from sensors import frames
from sensors.arrays import Array

_TRIES, _TRIES_A_SIZE = 300, 12
_LEAST_SEEN = 0.4
_LOWEST_CREWED_M = 30.0
_WEAVE_RAD_S = (1.5, 3.0)

Pixels = Annotated[Span, within(1, 1000)]


class Passing(Path):
    """A weaving line. Sizes are spread evenly on a log scale, and the range follows, within `range_m`."""

    kind: str = "passing"
    size_px: Pixels = (5, 60)
    range_m: Annotated[Span, within(2, 30_000)] = (3, 200)
    speed_mps: Annotated[Span, within(0, 300)] = (0, 5)

    @property
    def in_view(self) -> bool:
        return False  # it may enter and leave; `flights` sees to it that it stays a while

    @property
    def advice(self) -> str:
        return "lower size_px"

    def flights(self, sortie: Sortie, rng: np.random.Generator) -> Iterator[Array]:
        airframe, airspace = sortie.airframe, sortie.airspace
        cells_per_rad = airspace.grid.cells_per_rad if airspace.grid else 1000
        times_s = flight.control_times_s(np.arange(flight.control_count(sortie.duration_s))) - sortie.duration_s / 2
        during = np.abs(times_s) <= sortie.duration_s / 2 + flight.KNOT_S
        floor_m = airspace.ground_m + _LOWEST_CREWED_M if airframe.crewed else -np.inf
        for attempt in range(_TRIES):
            if attempt % _TRIES_A_SIZE == 0:
                size_px = np.exp(rng.uniform(*np.log(self.size_px)))
                range_m = np.clip(max(airframe.size_m) * cells_per_rad / size_px, *self.range_m)
            middle_m = airspace.eye_m + range_m * airspace.sight_lines(1, rng, to_edges=True)[0]
            if middle_m[2] < floor_m or not airspace.free(middle_m, sortie.radius_m):
                continue
            speed_mps = np.clip(
                rng.uniform(*self.speed_mps), 1.2 * airframe.min_speed_mps, 0.8 * airframe.max_speed_mps
            )
            way = frames.rotation(rng.uniform(0, 360), rng.uniform(-4, 4))[:, 0]
            # Sizes of the weave are set by its acceleration, which is what tilts a drone or banks a wing.
            rad_s, phase = rng.uniform(*_WEAVE_RAD_S, 3), rng.uniform(0, 2 * np.pi, 3)
            weave_mps2 = rng.uniform(0, 0.9) * airframe.max_acceleration_mps2 * frames.unit(rng.normal(0, (1, 1, 0.1)))
            weave_m = weave_mps2 / rad_s**2 * (np.sin(np.outer(times_s, rad_s) + phase) - np.sin(phase))
            controls_m = middle_m + np.outer(speed_mps * times_s, way) + weave_m
            stays = airspace.seen(controls_m[during]).mean() >= _LEAST_SEEN
            if stays and flight.within_limits(controls_m, airframe, sortie.wind_mps, sortie.duration_s):
                yield controls_m
