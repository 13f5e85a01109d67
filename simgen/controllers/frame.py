"""The frame controller: one clock for all sensors."""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from sensors.view import Plate
from simgen.stages.interface import Stage, StageError, Tick


class Frame(NamedTuple):
    tick: Tick
    plates: dict[str, Plate]


class FrameController:
    """Ticks a stage, and emits a frame only when every sensor has answered for that very tick."""

    def __init__(self, stage: Stage, sensors: Collection[str]) -> None:
        self.stage, self.sensors = stage, sensors

    def frames(self, ticks: Iterable[Tick]) -> Iterator[Frame]:
        if not self.sensors:  # nothing needs a plate, so the stage can rest
            yield from (Frame(tick, {}) for tick in ticks)
            return
        ready = None
        for tick in ticks:
            self.stage.request(tick)
            if ready:
                yield ready  # is processed while the stage works on the next
            ready = Frame(tick, self._collect(tick))
        if ready:
            yield ready

    def _collect(self, tick: Tick) -> dict[str, Plate]:
        plates = {}
        for answer in self.stage.answers():
            if answer.tick == tick.number:  # anything else is late, and its frame is gone
                plates[answer.sensor] = answer.plate
            if len(plates) == len(self.sensors):
                return plates
        missing = ", ".join(name for name in self.sensors if name not in plates)
        raise StageError(f"no answer from {missing} for tick {tick.number}")
