"""The scenario: every key, its default and its limits."""

import re
from typing import Annotated, Any, Literal, Self, cast

from pydantic import (
    BeforeValidator,
    Field,
    SerializeAsAny,
    ValidationInfo,
    field_validator,
    model_serializer,
    model_validator,
)

from scenarios.airframes import AIRFRAMES, FLYERS, PAPER_AIRFRAMES, VEHICLES, Airframe
from scenarios.errors import InputError
from scenarios.expressions import Expressions
from scenarios.fields import CountSpan, EachOnce, KeyedError, Span, as_list, known_name, one_or_many, validated, within
from scenarios.files import Own, read_by
from scenarios.own_airframes import OwnAirframe
from scenarios.paths.ellipse import Ellipse
from scenarios.paths.interface import Path
from scenarios.paths.kinds import Mix, path_or_mix
from scenarios.paths.passing import Pixels
from scenarios.photos import Album, read_album
from scenarios.rigs import Name, Rig
from scenarios.weathers import PAPER_WEATHERS, Weather
from sensors.calibration import Grid
from sensors.settings import AnyCase, SensorSettings, Settings, Whole

TOWNS = ("Town01", "Town03", "Town07", "Town10HD")
MAX_CLIPS, MAX_OWN_AIRFRAMES = 100_000, 32


def _town(name: Any, info: ValidationInfo) -> str:
    """A CARLA server may have maps of any name, and says itself when it lacks one."""
    try:
        return known_name(name, TOWNS, "town")
    except ValueError:
        if info.context == "carla" and isinstance(name, str) and re.fullmatch(r"\w{1,64}", name, re.ASCII):
            return name
        raise


def _airframe_names(info: ValidationInfo) -> list[str]:
    """The built-in ones, and the user's own, which `Scenario` hands to `Drones`."""
    return [*AIRFRAMES, *(info.context or ())]


Town = Annotated[str, BeforeValidator(_town)]
AirframeName = Annotated[str, BeforeValidator(lambda name, info: known_name(name, _airframe_names(info), "airframe"))]
_OneOrManyAirframes = BeforeValidator(lambda value, info: as_list(value, _airframe_names(info)))


class Split(Settings):
    by: Annotated[Literal["site", "town", "weather", "airframe"], AnyCase] = "site"


class Drones(Settings):
    count: Annotated[CountSpan, within(0, 32)] = (1, 7)
    airframes: Annotated[tuple[AirframeName, ...], _OneOrManyAirframes, EachOnce] = tuple(PAPER_AIRFRAMES)
    path: Annotated[SerializeAsAny[Path | Mix], BeforeValidator(path_or_mix)] = Ellipse()
    heading: Annotated[Literal["ahead", "random", "path"], AnyCase] = "ahead"
    lights: float = Field(0.5, ge=0, le=1)
    repainted: float = Field(0, ge=0, le=1)
    warmth: Annotated[Span, within(0, 4)] = (1, 1)

    @property
    def paths(self) -> tuple[Path, ...]:
        return self.path.root if isinstance(self.path, Mix) else (self.path,)

    @property
    def distances_m(self) -> tuple[float, float]:
        """About the least and the most that any path is from the rig."""
        near_m, far_m = zip(*(path.distances_m for path in self.paths), strict=True)
        return min(near_m), max(far_m)


class Birds(Settings):
    count: Annotated[CountSpan, within(0, 32)] = (0, 0)
    size_px: Pixels | None = None


class Aircraft(Settings):
    count: Annotated[CountSpan, within(0, 32)] = (0, 0)
    size_px: Pixels = (5, 60)


class TrafficSettings(Settings):
    count: Annotated[CountSpan, within(0, 400)] = (40, 80)
    parked: float = Field(0.4, ge=0, le=1)
    radius_m: float = Field(80, ge=20, le=400)
    speed_mps: Annotated[Span, within(3, 15)] = (7, 13)
    look_alikes: float = Field(0, ge=0, le=1)
    mix: dict[
        Annotated[str, BeforeValidator(lambda name: known_name(name, VEHICLES, "vehicle"))],
        Annotated[float, Field(ge=0, le=1e6)],
    ] = Field({"car": 70, "truck": 7, "bus": 5, "van": 12, "freight_car": 6})

    @field_validator("mix")
    @classmethod
    def _something_drives(cls, mix: dict[str, float]) -> dict[str, float]:
        if not any(mix.values()):
            raise ValueError("give at least one class a share above 0")
        return {category: mix[category] for category in VEHICLES if category in mix}


class Scenario(Settings):
    seed: Whole = Field(0, ge=0, lt=2**63)
    photos: Annotated[Own[Album], read_by(read_album)] | None = None
    towns: Annotated[tuple[Town, ...], one_or_many(TOWNS), EachOnce] = TOWNS
    weathers: Annotated[tuple[Weather, ...], one_or_many(PAPER_WEATHERS), EachOnce] = cast(Any, "all")
    clips: Whole = Field(1, ge=1, le=MAX_CLIPS)
    duration_s: float = Field(20, gt=0, le=600)
    rate_hz: float = Field(15, ge=1, le=240)
    ideal: bool = False
    split: Split = Split()
    airframes: dict[Name, OwnAirframe] = Field({}, max_length=MAX_OWN_AIRFRAMES)
    drones: Drones = cast(Any, {})
    birds: Birds = Birds()
    aircraft: Aircraft = Aircraft()
    traffic: TrafficSettings | None = None
    rig: Rig = Rig()
    expressions: Expressions | None = None

    @model_validator(mode="before")
    @classmethod
    def _photos_show_one_weather(cls, given: Any) -> Any:
        return {"weathers": "clear_day"} | given if isinstance(given, dict) and given.get("photos") else given

    @field_validator("towns", mode="wrap")
    @classmethod
    def _photos_are_towns(cls, given: Any, validate: Any, info: ValidationInfo) -> Any:
        return tuple(album.content.photos) if (album := info.data.get("photos")) else validate(given)

    @field_validator("airframes")
    @classmethod
    def _names_are_new(cls, own: dict[str, OwnAirframe]) -> dict[str, OwnAirframe]:
        taken = {name.replace("_", "") for name in (*FLYERS, "all")}
        for name in own:
            if name.replace("_", "") in taken:
                raise KeyedError((name,), "this name is taken; choose another")
            taken.add(name.replace("_", ""))
        return own

    @field_validator("drones", mode="before")
    @classmethod
    def _own_airframes_fly(cls, given: Any, info: ValidationInfo) -> Any:
        own = list(info.data.get("airframes", ()))
        return validated(Drones, {"airframes": own} | given if own and isinstance(given, dict) else given, (), own)

    @model_serializer(mode="wrap")
    def _only_what_is_owned(self, serialize: Any) -> Any:
        return {
            key: value
            for key, value in serialize(self).items()
            if value or key not in ("photos", "airframes", "expressions", "traffic")
        }

    def for_backend(self, backend: str) -> Self:
        if self.photos and backend != "embedded":
            raise InputError(f"`photos` take the place of a back end's towns; leave out --backend {backend}")
        if backend == "embedded" or self.rig.mount != "airborne" or "split" in self.model_fields_set:
            return self
        # A server's map has one layout, and from the air all its sites see the same ground.
        if len(self.towns) < 3:
            raise InputError(
                f"on {backend}, an airborne rig's splits are whole towns, since sites see each other's ground; name "
                "three towns or more, or write split: {by: site} if the splits may share their ground"
            )
        return self.model_copy(update={"split": Split(by="town")})

    def flyer(self, model: str) -> Airframe:
        return self.airframes[model].airframe if model in self.airframes else FLYERS[model]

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

    @property
    def notes(self) -> list[str]:
        """What was made of the user's own files, and what in them is not used."""
        notes = [note for own in self.airframes.values() for note in own.notes]
        notes += [note for path in (*self.drones.paths, *self.rig.paths) for note in path.notes]
        notes += [
            f"{name} does not fly; add it to drones.airframes"
            for name in self.airframes
            if name not in self.drones.airframes
        ]
        if self.photos:
            notes += self.photos.notes + ["photos: they take the place of `towns`"] * ("towns" in self.model_fields_set)
        return list(dict.fromkeys(notes))

    def view_of(self, name: str) -> Grid | None:
        """A sensor's grid, or None for one that has no field of view."""
        sensor = self.rig.sensors[name]
        return None if sensor.band == "sound" else sensor.grid(self.rate_hz)

    def paths_for(self, model: str) -> list[int]:
        """The numbers of the paths that an airframe can fly."""
        return [number for number, path in enumerate(self.drones.paths) if not path.refusal(self.flyer(model))]

    def time_ns(self, tick: int) -> int:
        """Frame i is taken at tick i + 1, so that the first frame has events too."""
        return round(tick * 1e9 / self.rate_hz)

    @model_validator(mode="after")
    def _keys_agree(self) -> Self:
        if not self.frames:
            raise KeyedError(("duration_s",), f"too short for one frame; give at least {1 / self.rate_hz:.3g}")
        if self.clip_count > MAX_CLIPS:
            raise KeyedError(("clips",), f"makes {self.clip_count:,} clips in all; the limit is {MAX_CLIPS:,}")
        if self.photos:
            self._check_photos()
        if self.rig.target == "drone" and not self.drones.count[1]:
            raise KeyedError(("rig", "target"), "there is no drone to follow; raise drones.count")
        if self.rig.target == "vehicle" and not (self.traffic and self.traffic.count[1]):
            raise KeyedError(("rig", "target"), "there is no vehicle to follow; raise traffic.count")
        if self.expressions:
            self.expressions.check(self.rig, self.duration_s)
        held_out = {"town": self.towns, "weather": self.weathers, "airframe": self.drones.airframes}
        if len(held_out.get(self.split.by, "...")) < 3:
            raise KeyedError(("split", "by"), f"needs at least three {self.split.by}s, one for each split")
        for model in self.drones.airframes:
            if not self.paths_for(model):
                reason = self.drones.paths[0].refusal(self.flyer(model))
                raise KeyedError(("drones", "path"), f"{model} cannot fly it: {reason}; change drones.airframes")
        for name in self.rig.sensors:
            try:
                self.view_of(name)
            except ValueError as error:
                raise KeyedError(("rig", "sensors", name, "rays_per_second"), str(error)) from None
        return self

    def _check_photos(self) -> None:
        """A photograph is what one colour camera saw in one weather. Microphones need nothing of it."""
        sensors = self.rig.sensors
        camera = next((name for name, sensor in sensors.items() if sensor.band == "colour"), None)
        if self.rig.moves:
            raise KeyedError(("rig", "mount"), f"a photograph is one view: `photos` need ground, not {self.rig.mount}")
        if self.traffic:
            raise KeyedError(("traffic",), "a photograph has no roads that are known; write traffic: null")
        if camera is None:
            raise KeyedError(("photos",), "need an rgb camera on the rig")
        if unfed := [name for name, sensor in sensors.items() if name != camera and sensor.band != "sound"]:
            cure = ", ".join(f"{name}: null" for name in unfed)
            raise KeyedError(
                ("photos",),
                f"a photograph feeds one rgb camera, and cannot feed {', '.join(unfed)}; "
                f"write rig: {{sensors: {{{cure}}}}}",
            )
        if len(self.weathers) > 1:
            raise KeyedError(("weathers",), "photographs keep their own weather; name just the one that they show")
