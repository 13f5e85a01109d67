"""Our sensors on the server, tick by tick."""

from collections.abc import Iterator, Mapping

import numpy as np

from sensors.arrays import Array
from sensors.ego import same_pose
from sensors.view import Plate
from simgen.controllers.coordinates import CoordinateController
from simgen.stages.carla.plates import Plates
from simgen.stages.carla.server import Server
from simgen.stages.carla.taps import SETTLING_TICKS, Tap, collect, move, remove, settle
from simgen.stages.interface import Answer, Tick


class Head:
    """The CARLA sensors that serve one of ours.

    While it stands still, the server is spared all but its colour. Once it has moved, it keeps them all.
    """

    def __init__(self, server: Server, plates: Plates, axes: Array) -> None:
        self.server, self.plates, self.axes = server, plates, axes
        self.fixed: list[Tap] = []
        self.live: list[Tap] = []
        self.pose, self.poses, self.is_placed = np.zeros((4, 4)), 0, False

    @property
    def taps(self) -> list[Tap]:
        return self.fixed + self.live

    def aim(self, world_from_sensor: Array) -> None:
        if same_pose(world_from_sensor, self.pose):
            if self.poses == 1 and self.fixed and self.is_placed:
                remove(self.server, self.fixed)
                self.fixed = []
            return
        self.pose, self.poses, self.is_placed = world_from_sensor, self.poses + 1, False
        self.carla_pose = CoordinateController.to_carla(world_from_sensor, self.axes)
        self.fixed = self.fixed or [Tap(self.server, source, self.carla_pose) for source in self.plates.fixed]
        self.live = self.live or [Tap(self.server, source, self.carla_pose) for source in self.plates.live]

    def answer(self, frame: int) -> Plate:
        sent = collect(self.server, self.taps, frame)
        if not self.is_placed:
            self.plates.place(self.pose, sent[: len(self.fixed)])
            self.is_placed = True
        return self.plates.plate(sent[len(self.fixed) :])


class Rig:
    """All heads, on one clock."""

    def __init__(self, server: Server, heads: Mapping[str, Head]) -> None:
        self.server, self.heads = server, heads

    def request(self, tick: Tick) -> None:
        for name, head in self.heads.items():
            head.aim(tick.world_from_sensor[name])
        poses = {tap: head.carla_pose for head in self.heads.values() for tap in head.taps}
        move(self.server, poses)
        if not all(tap.heard for tap in poses):
            settle(self.server, poses, SETTLING_TICKS)
        self.number, self.frame = tick.number, self.server.tick()

    def answers(self) -> Iterator[Answer]:
        for name, head in self.heads.items():
            yield Answer(self.number, name, head.answer(self.frame))
