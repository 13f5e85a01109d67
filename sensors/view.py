"""What reaches a sensor at one tick, and what its model gives back."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Generic, Literal, NamedTuple, Protocol, TypeVar

import numpy as np

from sensors.arrays import Array
from sensors.calibration import Grid
from sensors.ego import Ego
from sensors.medium import Lighting, Medium
from sensors.settings import SensorSettings

Effect = Literal["air", "optics", "precipitation"]


@dataclass(frozen=True)
class Plate:
    """The scenery alone, on a sensor's grid. All arrays are (height, width).

    A camera's plate has `radiance`: float32 planes in cd/m2 (red, green and blue, or luminance) or in
    W/m2/sr (thermal). They are new each tick, because the model draws on them. A beam's plate has
    `cos_incidence`, and a stage may give the same object again while nothing has changed.
    """

    range_m: Array  # along the ray; infinite for the sky
    surface: Array
    radiance: tuple[Array, ...] = ()
    cos_incidence: Array | None = None
    holds: frozenset[Effect] = frozenset()


class Sampling(NamedTuple):
    """How a model wants the actors traced."""

    footprint: tuple[float, float] = (1.0, 1.0)  # width and height that a cell takes in, in cells
    rays_per_actor: int = 2600
    exposure_s: float = 0.0  # rotors sweep on for this long
    readout_s: float = 0.0  # from the top row to the bottom one


class Window(NamedTuple):
    """The cells round one actor at one moment. It may reach past the edges of the grid."""

    actor: int
    moment: int
    left: int
    top: int
    width: int
    height: int
    start: int

    def of(self, values: Array) -> Array:
        """This window's part of a `Trace` array, as a picture."""
        cells = values[..., self.start : self.start + self.width * self.height]
        return cells.reshape(*values.shape[:-1], self.height, self.width)


@dataclass(frozen=True)
class Trace:
    """Actors as a sensor sees them. Arrays hold the cells of all windows, one window after another."""

    table: Array  # a row of `Window` fields for each window
    window: Array  # which window each cell is in
    cell: Array  # row * width + column; 0 off the grid, where nothing is visible
    full: Array  # share of the cell that the actor would cover with nothing in front
    visible: Array
    rotor: Array  # share of the cell with a rotor's disc in sight
    # (channels, cells), weighted by `visible`. Radiance for a camera; range and reflectance for a beam.
    value: Array

    @property
    def actor(self) -> Array:
        return self.table[self.window, 0]

    def windows(self, moment: int = 0) -> Iterator[Window]:
        return map(Window._make, self.table[self.table[:, 1] == moment].tolist())


class Actors(Protocol):
    """All that moves, in the sensor's frame. Actor i has track id i + 1."""

    position_m: Array
    velocity_mps: Array  # the rate of change of `position_m`, so it holds the sensor's own motion
    size_m: Array
    cross_section_m2: Array
    blade_pass_hz: Array  # 0 without rotors
    blade_tip_mps: Array

    def trace(self, offsets_s: Array, sampling: Sampling, strides: Array | int = 1) -> Trace:
        """Trace them at moments that are counted from the tick; each at the last and every `strides`-th before."""


class View(NamedTuple):
    time_ns: int
    since_ns: int  # the tick before
    ego: Ego
    plate: Plate
    actors: Actors

    @property
    def duration_s(self) -> float:
        return (self.time_ns - self.since_ns) * 1e-9


@dataclass(frozen=True)
class Capture:
    """The rows to store for a reading, and the evidence for its labels."""

    tables: dict[str, Array]
    trace: Trace | None = None  # cameras; its last moment is the tick
    moment: int = 0
    contrast_to_noise: dict[int, float] = field(default_factory=dict)  # by actor
    track_ids: Array | None = None  # beams: the identity of each return


_Settings = TypeVar("_Settings", bound=SensorSettings)


class Model(Generic[_Settings]):
    """Turns what reaches a device into what it reports. One model serves one sensor for one clip."""

    def __init__(
        self, settings: _Settings, grid: Grid, medium: Medium, lighting: Lighting, ideal: bool, seed: int
    ) -> None:
        self.settings, self.grid, self.medium, self.lighting = settings, grid, medium, lighting
        self.ideal = ideal
        self.rng = np.random.default_rng(seed)
        self.prepare()

    def prepare(self) -> None:
        """Set up what lasts for the clip."""

    def capture(self, view: View) -> Capture:
        raise NotImplementedError

    def noise_key(self) -> int:
        return int(self.rng.integers(2**32))
