"""The scenario: every key, its default and its limits."""

import re
from typing import Annotated, Any, Literal, Self, cast

from pydantic import (
    BeforeValidator,
    Field,
    SerializeAsAny,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from scenarios.airframes import AIRFRAMES, PAPER_AIRFRAMES
from scenarios.fields import CountSpan, EachOnce, Span, known_name, one_or_many, within
from scenarios.weathers import WEATHERS, Weather
from sensors.frames import rotation
from sensors.kinds import KINDS
from sensors.settings import AnyCase, CameraSettings, SensorSettings, Settings, Whole

TOWNS = ("Town01", "Town03", "Town07", "Town10HD")
PAPER_SENSORS = ("rgb", "ir", "dvs", "lidar", "radar")
MAX_CLIPS, MAX_SENSORS = 100_000, 16


def _town(name: Any, info: ValidationInfo) -> str:
    """A CARLA server may have maps of any name, and says itself when it lacks one."""
    try:
        return known_name(name, TOWNS, "town")
    except ValueError:
        if info.context == "carla" and isinstance(name, str) and re.fullmatch(r"\w{1,64}", name, re.ASCII):
            return name
        raise


Town = Annotated[str, BeforeValidator(_town)]
AirframeName = Annotated[str, BeforeValidator(lambda name: known_name(name, AIRFRAMES, "airframe"))]
SensorName = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]{0,39}$")]


class KeyedError(ValueError):
    """A fault among several keys, told of the one at `path` below the model that found it."""

    def __init__(self, path: tuple[str, ...], message: str) -> None:
        super().__init__(message)
        self.path = path


class Split(Settings):
    by: Annotated[Literal["site", "town", "weather", "airframe"], AnyCase] = "site"


class Ellipse(Settings):
    kind: Annotated[Literal["ellipse"], AnyCase] = "ellipse"
    waypoints: Annotated[CountSpan, within(6, 100)] = (15, 25)
    range_m: Annotated[Span, within(2, 1500)] = (20, 60)
    speed_mps: Annotated[Span, within(0.1, 60)] = (3, 18)


class Drones(Settings):
    count: Annotated[CountSpan, within(0, 32)] = (1, 7)
    airframes: Annotated[tuple[AirframeName, ...], one_or_many(AIRFRAMES), EachOnce] = tuple(PAPER_AIRFRAMES)
    path: Ellipse = Ellipse()
    heading: Annotated[Literal["ahead", "random", "path"], AnyCase] = "ahead"
    lights: float = Field(0.5, ge=0, le=1)


class Birds(Settings):
    count: Annotated[CountSpan, within(0, 32)] = (0, 0)


class Rig(Settings):
    mount: Annotated[Literal["ground"], AnyCase] = "ground"
    height_m: float = Field(1.8, ge=0.3, le=150)
    pitch_deg: float = Field(15, ge=-90, le=90)
    sensors: dict[SensorName, SerializeAsAny[SensorSettings]] = Field(cast(Any, {name: {} for name in PAPER_SENSORS}))

    @field_validator("sensors", mode="before")
    @classmethod
    def _by_kind(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        sensors = {name: _sensor(name, keys) for name, keys in given.items() if keys is not None}
        if not 1 <= len(sensors) <= MAX_SENSORS:
            raise ValueError(f"a rig has 1 to {MAX_SENSORS} sensors, and this one has {len(sensors)}")
        return sensors

    @property
    def lead(self) -> str:
        """The name of the first camera, or without one of the first sensor: flights stay in its view."""
        cameras = (name for name, sensor in self.sensors.items() if isinstance(sensor, CameraSettings))
        return next(cameras, next(iter(self.sensors)))


def _sensor(name: str, keys: Any) -> SensorSettings:
    if not isinstance(keys, dict):
        raise KeyedError((name,), "give its settings as {key: value}, {} for the defaults, or null to remove it")
    try:
        kind = known_name(keys.get("kind", name), KINDS, "sensor kind")
    except ValueError as error:
        advice = "" if "kind" in keys else " (a sensor with a name of its own needs `kind`)"
        raise KeyedError((name, "kind") if "kind" in keys else (name,), f"{error}{advice}") from None
    try:
        return KINDS[kind].settings.model_validate(keys | {"kind": kind})
    except ValidationError as error:
        raise KeyedError((name,), "") from error


class Scenario(Settings):
    seed: Whole = Field(0, ge=0, lt=2**63)
    towns: Annotated[tuple[Town, ...], one_or_many(TOWNS), EachOnce] = TOWNS
    weathers: Annotated[tuple[Weather, ...], one_or_many(WEATHERS), EachOnce] = cast(Any, "all")
    clips: Whole = Field(1, ge=1, le=MAX_CLIPS)
    duration_s: float = Field(20, gt=0, le=600)
    rate_hz: float = Field(15, ge=1, le=240)
    ideal: bool = False
    split: Split = Split()
    drones: Drones = Drones()
    birds: Birds = Birds()
    rig: Rig = Rig()

    @property
    def frames(self) -> int:
        """In each clip."""
        return round(self.duration_s * self.rate_hz)

    @property
    def clip_count(self) -> int:
        return len(self.towns) * len(self.weathers) * self.clips

    @property
    def sensors(self) -> dict[str, SensorSettings]:
        """The rig's sensors as they are run."""
        return {name: sensor.made_ideal() if self.ideal else sensor for name, sensor in self.rig.sensors.items()}

    def time_ns(self, tick: int) -> int:
        """Frame i is taken at tick i + 1, so that the first frame has events too."""
        return round(tick * 1e9 / self.rate_hz)

    @model_validator(mode="after")
    def _keys_agree(self) -> Self:
        if not self.frames:
            raise KeyedError(("duration_s",), f"too short for one frame; give at least {1 / self.rate_hz:.3g}")
        if self.clip_count > MAX_CLIPS:
            raise KeyedError(("clips",), f"makes {self.clip_count:,} clips in all; the limit is {MAX_CLIPS:,}")
        held_out = {"town": self.towns, "weather": self.weathers, "airframe": self.drones.airframes}
        if len(held_out.get(self.split.by, "...")) < 3:
            raise KeyedError(("split", "by"), f"needs at least three {self.split.by}s, one for each split")
        for name, sensor in self.rig.sensors.items():
            if self.rig.height_m + (rotation(pitch_deg=self.rig.pitch_deg) @ sensor.position_m)[2] <= 0:
                raise KeyedError(("rig", "sensors", name, "position_m"), "is underground; raise it or rig.height_m")
            try:
                sensor.grid(self.rate_hz)
            except ValueError as error:
                raise KeyedError(("rig", "sensors", name, "rays_per_second"), str(error)) from None
        return self
