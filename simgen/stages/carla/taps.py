"""CARLA's sensors, and the matching of what they send to the tick that made it."""

import time
from collections.abc import Collection, Mapping, Sequence
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

import numpy as np

from sensors.arrays import Array
from simgen.controllers.coordinates import CarlaPose, CoordinateController
from simgen.stages.carla.link import carla
from simgen.stages.carla.server import ROLE, Server

SETTLING_TICKS = 8  # for textures to stream in, and for anti-aliasing and sky light to converge
_POSE_TOLERANCE = 0.01  # metres, and about radians


class Source(NamedTuple):
    blueprint: str
    attributes: Mapping[str, object]


def _transform(pose: CarlaPose) -> Any:
    return carla.Transform(carla.Location(*pose.location_m), carla.Rotation(*pose.pitch_yaw_roll_deg))


def pose_of(placed: Any) -> Array:
    """`world_from_body` for anything of CARLA's that has a location and a rotation."""
    at, turn = placed.location, placed.rotation
    return CoordinateController.from_carla(CarlaPose((at.x, at.y, at.z), (turn.pitch, turn.yaw, turn.roll)))


class Tap:
    """One sensor on the server."""

    def __init__(self, server: Server, source: Source, pose: CarlaPose) -> None:
        self.name, self.pose = source.blueprint, pose
        blueprint = server.world.get_blueprint_library().find(source.blueprint)
        for key, value in {**source.attributes, "role_name": ROLE}.items():
            blueprint.set_attribute(key, str(value))
        self.actor = server.world.spawn_actor(blueprint, _transform(pose))
        self.inbox: SimpleQueue[Any] = SimpleQueue()
        self.heard = False
        server.listening.append(self.actor)
        self.actor.listen(self.inbox.put)

    def take(self, frame: int, deadline: float) -> Array:
        """That frame's bytes, copied because the client uses its buffers again. Earlier frames are dropped."""
        try:
            while (measured := self.inbox.get(timeout=max(deadline - time.monotonic(), 0))).frame < frame:
                pass
        except Empty:
            raise RuntimeError(f"{self.name} sent nothing for frame {frame}") from None
        if measured.frame != frame:
            raise RuntimeError(f"{self.name} skipped frame {frame}; is another client ticking this server?")
        if np.abs(pose_of(measured.transform) - CoordinateController.from_carla(self.pose)).max() > _POSE_TOLERANCE:
            raise RuntimeError(f"{self.name} was not at its place in frame {frame}")
        self.heard = True
        return np.frombuffer(measured.raw_data, np.uint8).copy()


def move(server: Server, poses: Mapping[Tap, CarlaPose]) -> None:
    moved = {tap: pose for tap, pose in poses.items() if pose != tap.pose}
    if moved:
        server.apply(carla.command.ApplyTransform(tap.actor.id, _transform(pose)) for tap, pose in moved.items())
    for tap, pose in moved.items():
        tap.pose = pose


def collect(server: Server, taps: Collection[Tap], frame: int) -> list[Array]:
    deadline = time.monotonic() + server.link.timeout_s
    return [tap.take(frame, deadline) for tap in taps]


def settle(server: Server, taps: Collection[Tap], ticks: int) -> list[Array]:
    """Tick until every stream has connected, and then some more. Gives the last tick's bytes."""
    deadline = time.monotonic() + server.link.timeout_s
    while any(not tap.heard and tap.inbox.empty() for tap in taps) and time.monotonic() < deadline:
        server.tick()
        time.sleep(0.01)
    for _ in range(ticks):
        sent = collect(server, taps, server.tick())
    return sent


def remove(server: Server, taps: Collection[Tap]) -> None:
    for tap in taps:
        tap.actor.stop()
    gone = {tap.actor.id for tap in taps}
    server.listening = [actor for actor in server.listening if actor.id not in gone]
    server.apply(map(carla.command.DestroyActor, gone))


def glance(server: Server, views: Sequence[tuple[Source, Array]], ticks: int) -> list[Array]:
    """One reading from each source, at its forward-left-up pose."""
    taps = [Tap(server, source, CoordinateController.to_carla(pose)) for source, pose in views]
    sent = settle(server, taps, ticks)
    remove(server, taps)
    return sent
