"""What a back end must do. A stage is a town in a weather; it knows nothing of actors, labels or shards."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple, Protocol

from scenarios.errors import RunError
from scenarios.plans import ClipPlan
from scenarios.sites import Site
from sensors.arrays import Array
from sensors.calibration import Grid
from sensors.medium import Lighting
from sensors.settings import SensorSettings
from sensors.view import Plate
from simgen.controllers.weather import WeatherController


class StageError(RunError):
    """The stage failed in this clip. Another try may work."""


class Mounted(NamedTuple):
    settings: SensorSettings
    grid: Grid


class Tick(NamedTuple):
    number: int
    time_ns: int
    world_from_sensor: Mapping[str, Array]  # in each sensor's own axes
    moving: bool = False  # the rig moves in this clip, so a plate serves one tick only


class Answer(NamedTuple):
    tick: int
    sensor: str
    plate: Plate


class Stage(Protocol):
    """For each clip: `load`, `site` once or more, `mount`, then `request` and `answers` for each tick."""

    def check_towns(self, towns: Iterable[str]) -> None:
        """Raise `InputError` for a town that this stage lacks, before any clip is made."""

    def load(self, plan: ClipPlan, weather: WeatherController) -> None:
        """Put up the plan's town in this weather."""

    def site(self, number: int, reach_m: float) -> Site:
        """One of the town's `SITES` places, the same in every clip, with the scenery's height out to `reach_m`."""

    def mount(self, sensors: Mapping[str, Mounted], rate_hz: float) -> Lighting:
        """Replace the sensors. Gives the light that actors need to match the plates."""

    def request(self, tick: Tick) -> None:
        """Start on a tick. The tick before may still be in use, so a server can render meanwhile."""

    def answers(self) -> Iterator[Answer]:
        """Plates as they come, in any order. Ends, or raises `StageError`, when no more will."""

    def sun_stops_m(self, points_m: Array) -> Array:
        """The height at which scenery near the last site stops the sun's ray through each point, or else -inf."""

    def close(self) -> None:
        """Leave everything as it was found."""
