"""How the objects of a clip moved, and when a camera showed them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from sensors.arrays import Array

ROAD_CATEGORIES = ("car", "truck", "bus", "van", "freight_car")  # as in `scenarios`, which this package cannot import
_SAMPLE_HZ = 5.0  # manoeuvres take seconds, so more frames would only cost memory
_LEAST_VISIBLE, _LEAST_PX, _LEAST_CONTRAST = 0.4, 6, 1.0
_BLINK_S = 0.7  # the eye follows an object behind a pole or a tree for this long
_STEERING_MPS = 0.5  # a slower flyer has no course


def runs(mask: Array) -> list[tuple[int, int, int]]:
    """The first row, the last row and the column of each unbroken run down a column."""
    padded = np.zeros((mask.shape[1], len(mask) + 2), bool)
    padded[:, 1:-1] = mask.T
    columns, edges = np.nonzero(padded[:, 1:] != padded[:, :-1])
    return list(zip(edges[::2].tolist(), (edges[1::2] - 1).tolist(), columns[::2].tolist(), strict=True))


@dataclass(frozen=True)
class Tracks:
    """Arrays are (samples, objects, ...), where they change with time."""

    described: Sequence[Mapping[str, Any]]  # for each object: its `category`, `colour` and `size_m`
    times_s: Array
    step_s: float
    world_from_object: Array
    velocity_mps: Array
    camera_m: Array  # (samples, 3)
    glimpsed: Array  # any part of it shows
    in_view: Array  # enough of it shows to say what it is
    share_in_view: Array  # of all frames

    def samples(self, seconds: float) -> int:
        return max(round(seconds / self.step_s), 1)

    @property
    def position_m(self) -> Array:
        return self.world_from_object[..., :3, 3]

    @cached_property
    def on_road(self) -> Array:
        return np.array([each["category"] in ROAD_CATEGORIES for each in self.described], bool)

    @cached_property
    def length_m(self) -> Array:
        return np.array([each["size_m"][0] for each in self.described])

    @cached_property
    def speed_mps(self) -> Array:
        return np.linalg.norm(self.velocity_mps, axis=-1)

    @cached_property
    def steering(self) -> Array:
        """Whether it has a heading: a vehicle always, and a flyer while it travels."""
        return self.on_road | (np.linalg.norm(self.velocity_mps[..., :2], axis=-1) > _STEERING_MPS)

    @cached_property
    def heading_deg(self) -> Array:
        """Unwrapped, and rising to the left. A multirotor's nose may point anywhere, so a flyer's is its course."""
        way = np.where(self.on_road[:, None], self.world_from_object[..., :2, 0], self.velocity_mps[..., :2])
        steered_at = np.where(self.steering, np.arange(len(way))[:, None], self.steering.argmax(axis=0))
        heading_rad = np.arctan2(way[..., 1], way[..., 0])
        return np.degrees(np.unwrap(np.take_along_axis(heading_rad, np.maximum.accumulate(steered_at), 0), axis=0))

    @cached_property
    def forward(self) -> Array:
        """The heading as a level unit vector."""
        heading_rad = np.radians(self.heading_deg)
        return np.stack([np.cos(heading_rad), np.sin(heading_rad), np.zeros_like(heading_rad)], axis=-1)

    @cached_property
    def watched(self) -> Array:
        """In view, or hidden for just a moment between two sights of it."""
        watched = self.in_view.copy()
        for first, last, column in runs(~self.in_view):
            if first and last + 1 < len(watched) and (last + 1 - first) * self.step_s <= _BLINK_S:
                watched[first : last + 1, column] = True
        return watched


class Witness:
    """Takes a clip's labels frame by frame, and keeps a few of them a second."""

    def __init__(self, described: Sequence[Mapping[str, Any]], rate_hz: float) -> None:
        self._described, self._stride = described, max(round(rate_hz / _SAMPLE_HZ), 1)
        self._step_s = self._stride / rate_hz
        self._frames, self._frames_in_view = 0, np.zeros(len(described), int)
        self._samples: list[tuple[Any, ...]] = []

    def see(self, time_s: float, objects: Array, boxes: Array, camera_m: Array) -> None:
        """`objects` and `boxes` are one frame's rows of those tables."""
        size_px = (boxes["xyxy"][:, 2:] - boxes["xyxy"][:, :2]).max(axis=1)
        in_view = (boxes["visible_fraction"] >= _LEAST_VISIBLE) & (size_px >= _LEAST_PX)
        in_view &= boxes["contrast_to_noise"] >= _LEAST_CONTRAST
        if self._frames % self._stride:
            self._glimpsed |= size_px > 0
        else:
            self._glimpsed: Array = size_px > 0
            states = objects["world_from_object"], objects["velocity_mps"]
            self._samples.append((time_s, *states, camera_m, self._glimpsed, in_view))
        self._frames += 1
        self._frames_in_view += in_view

    def tracks(self) -> Tracks:
        times_s, poses, velocities, camera_m, glimpsed, in_view = map(np.array, zip(*self._samples, strict=True))
        shares = self._frames_in_view / self._frames
        return Tracks(self._described, times_s, self._step_s, poses, velocities, camera_m, glimpsed, in_view, shares)
