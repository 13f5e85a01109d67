"""What a kind of path must do, and what it is told of the flight that is wanted."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, ClassVar

import numpy as np

from scenarios import flight
from scenarios.airframes import Airframe
from scenarios.airspace import Airspace
from scenarios.fields import Span, within
from sensors.arrays import Array
from sensors.settings import Settings

SEPARATION_M = 0.5  # between the spheres round two actors
PROBES = 96
CHECK_S = 0.05
_SEEN_SHARE = {"drone": 0.85, "bird": 0.4}

Range = Annotated[Span, within(2, 1500)]
Speeds = Annotated[Span, within(0.1, 60)]


@dataclass(frozen=True)
class Sortie:
    """One flyer in one clip."""

    airframe: Airframe
    airspace: Airspace
    wind_mps: Array
    duration_s: float
    taken: list[tuple[Array, float]]  # the tracks that it must give way to, each with its radius
    follower: bool = False  # another drone of the clip already flies its path
    carries: bool = False  # the rig is on it

    @cached_property
    def radius_m(self) -> float:
        return float(np.linalg.norm(self.airframe.size_m)) / 2

    @property
    def least_seen(self) -> float:
        return _SEEN_SHARE[self.airframe.category]

    def track(self, controls_m: Array) -> tuple[Array, float]:
        """Places through the clip, and a radius that holds the flyer between them too."""
        track_m = flight.trajectory(controls_m)(np.arange(0, self.duration_s + CHECK_S, CHECK_S))
        return track_m, self.radius_m + np.linalg.norm(np.diff(track_m, axis=0), axis=1).max() / 2

    def clear(self, points_m: Array, radius_m: float, times_s: Array | None = None) -> bool:
        """Whether a track, or points at these times, keep off the scenery, the rig and the other flyers."""
        rows = slice(None) if times_s is None else (times_s.clip(0, self.duration_s) / CHECK_S).astype(int)
        others = [(track[rows], size) for track, size in self.taken]
        others += [] if self.carries else [(self.airspace.world_from_rig[:3, 3], 0.3)]
        gaps_m = (np.linalg.norm(points_m - other, axis=1).min() - size for other, size in others)
        return all(gap_m > radius_m + SEPARATION_M for gap_m in gaps_m) and bool(
            self.airspace.free(points_m, self.radius_m).all()
        )


class Path(Settings):
    hovers: ClassVar[bool] = True  # it may stop or turn back, so a nose cannot simply point along it

    kind: str

    @property
    def distances_m(self) -> tuple[float, float]:
        """About the least and the most, from the rig."""
        return dict(self)["range_m"]

    @property
    def notes(self) -> list[str]:
        """What the user should know of how it was read."""
        return []

    @property
    def in_view(self) -> bool:
        """Whether a flight that the lead sensor does not see is turned down."""
        return True

    @property
    def advice(self) -> str:
        """What to change if there is no room."""
        return "widen drones.path.range_m"

    def room(self, airspace: Airspace, rng: np.random.Generator) -> float:
        """From 0 to 1: how well a view suits this path."""
        points_m = airspace.points_in_view(PROBES, self.distances_m, rng)
        return float((airspace.free(points_m) & airspace.seen(points_m)).mean())

    def refusal(self, airframe: Airframe) -> str | None:
        """Why this airframe can never fly it."""
        return None

    def flights(self, sortie: Sortie, rng: np.random.Generator) -> Iterator[Array]:
        """The control points of trajectories within the airframe's limits, one try after another."""
        raise NotImplementedError
