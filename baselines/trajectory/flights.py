"""Flights: where the drones of a clip are, and the windows in which one is observed and then predicted."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from baselines.splits import cameras_of
from scenarios.errors import InputError
from scenarios.plans import seed_for
from sensors import frames
from sensors.arrays import Array
from simgen.store.clips import Clip
from simgen.store.shard import Shard

OBSERVED_S, HORIZONS_S = 1, (1, 3, 5)


class Span(NamedTuple):
    """A window, in frames: so many before the last one observed, and so many after it."""

    rate_hz: float

    @property
    def past(self) -> int:
        return round(OBSERVED_S * self.rate_hz)

    @property
    def future(self) -> int:
        return round(HORIZONS_S[-1] * self.rate_hz)

    @classmethod
    def of(cls, clip: Clip) -> "Span":
        span = cls(clip.details["rate_hz"])
        if len(clip) <= span.past + span.future:
            raise InputError(
                f"a flight is observed for {OBSERVED_S} s and predicted for {HORIZONS_S[-1]} s, and these clips last "
                f"{len(clip) / span.rate_hz:.3g} s; generate them with a duration_s of 7 or more"
            )
        return span


class Flights(NamedTuple):
    """Arrays are (frames, drones, ...)."""

    track_ids: list[int]
    position_m: Array  # in the world
    seen: Array  # by the rig's first camera, if it has one
    world_from_rig: Array  # (frames, 4, 4)

    def windows(self, span: Span, indices: Sequence[int]) -> tuple[Array, Array]:
        """The last observed frame and the drone of each window. A drone must be seen then, and need not be later."""
        last = np.array([index for index in indices if span.past <= index < len(self.seen) - span.future], int)
        row, drone = self.seen[last].nonzero()
        return last[row], drone

    def history_m(self, span: Span, last: Array, drone: Array) -> Array:
        return self.position_m[last[:, None] + np.arange(-span.past, 1), drone[:, None]]

    def future_m(self, span: Span, last: Array, drone: Array) -> Array:
        return self.position_m[last[:, None] + np.arange(1, span.future + 1), drone[:, None]]

    def rig(self, last: Array, here_m: Array) -> Array:
        """(windows, 2, 3): the way from each drone to the rig, and the rig's level left."""
        return np.stack([self.world_from_rig[last, :3, 3] - here_m, self.world_from_rig[last, :3, 1]], axis=1)

    def with_noise(self, noise_m: float, name: str) -> "Flights":
        """The same for every model."""
        noise = np.random.default_rng(seed_for(name, "noise")).standard_normal(self.position_m.shape)
        return self._replace(position_m=self.position_m + noise_m * noise)


def flights_of(clip: Clip) -> Flights:
    columns = [column for column, track in enumerate(clip.tracks) if track["category"] == "drone"]
    objects, (name, sensor) = clip.stacked("objects")[:, columns], next(iter(clip.sensors.items()))
    seen: Any = np.ones(objects.shape, bool)
    if cameras := cameras_of(clip):
        seen = clip.stacked(f"sensors/{cameras[0]}/boxes")["xyxy"][:, columns].any(2)
    world_from_rig = clip.stacked(f"sensors/{name}/world_from_sensor")[:, 0] @ frames.invert(sensor.rig_from_sensor)
    return Flights(objects["track_id"][0].tolist(), objects["world_from_object"][..., :3, 3], seen, world_from_rig)


def scenario_of(clip: Clip) -> dict[str, Any]:
    return Shard(clip.path).describe("scenario")


def paths_in(scenario: dict[str, Any]) -> list[dict[str, Any]]:
    return path if isinstance(path := scenario["drones"]["path"], list) else [path]
