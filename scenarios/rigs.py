"""The rig and its sensors. Its own numbers and its cameras' may be ranges or choices, from which each clip draws."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from typing import Annotated, Any, Literal, NamedTuple, Self, TypeAlias, cast

import numpy as np
from pydantic import (
    BeforeValidator,
    Field,
    PrivateAttr,
    SerializeAsAny,
    field_validator,
    model_serializer,
    model_validator,
)

from scenarios.airframes import AIRFRAMES
from scenarios.fields import KeyedError, known_name, validated
from scenarios.paths.escort import Escort
from scenarios.paths.interface import Path
from scenarios.paths.kinds import RIG_PATHS, Mix, path_or_mix
from scenarios.paths.written import Hover
from sensors.frames import rotation
from sensors.kinds import KINDS
from sensors.settings import AnyCase, CameraSettings, Rotation, SensorSettings, Settings, canonical

PAPER_SENSORS = ("rgb", "ir", "dvs", "lidar", "radar")
MAX_SENSORS, MAX_CHOICES = 16, 64
_OWN_NUMBERS = ("height_m", "pitch_deg", "lag_s", "max_rate_dps", "wander")
_MOUNT_DEFAULTS: dict[str, dict[str, Any]] = {
    "pan_tilt": {"target": "drone"},
    "airborne": {"height_m": 80, "pitch_deg": -45},
}
_HEAD_KEYS = ("target", "lag_s", "max_rate_dps", "wander")
_MOUNT_KEYS = {"ground": (), "pan_tilt": _HEAD_KEYS, "airborne": (*_HEAD_KEYS, "path", "heading", "carrier")}
_SHALLOWEST_DEG = 30.0  # a rig that looks further up than this no longer steps back to see its site
_WHOLE = ("jpeg_quality", "video_crf")  # width and height stay one number: batches and videos need that

Key: TypeAlias = tuple[str, ...]
Name = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]{0,39}$")]


class _Draw(NamedTuple):
    """The ends of a range, or the values to choose among."""

    values: tuple[Any, ...]
    choice: bool

    def at(self, share: float) -> float:
        if self.choice:
            return self.values[int(share * len(self.values))]
        return self.values[0] + share * (self.values[1] - self.values[0])

    @property
    def written(self) -> Any:
        return {"one_of": list(self.values)} if self.choice else list(self.values)


class Rig(Settings):
    mount: Annotated[Literal["ground", "pan_tilt", "airborne"], AnyCase] = "ground"
    height_m: float = Field(1.8, ge=0.3, le=500)
    pitch_deg: float = Field(15, ge=-90, le=90)
    target: Annotated[Literal["site", "vehicle", "drone"] | None, AnyCase] = None
    lag_s: float = Field(0.15, ge=0, le=5)
    max_rate_dps: float = Field(90, ge=1, le=720)
    wander: float = Field(0, ge=0, le=0.9)
    path: Annotated[SerializeAsAny[Path | Mix], BeforeValidator(lambda given: path_or_mix(given, RIG_PATHS))] = Hover(
        kind="hover", at_m=(0, 0, 0)
    )
    heading: Annotated[Literal["fixed", "path"], AnyCase] = "fixed"
    carrier: Annotated[str, BeforeValidator(lambda name: known_name(name, AIRFRAMES, "airframe"))] = "matrice_300"
    sensors: dict[Name, SerializeAsAny[SensorSettings]] = Field(cast(Any, {name: {} for name in PAPER_SENSORS}))

    _ranges: dict[Key, _Draw] = PrivateAttr({})

    @model_validator(mode="before")
    @classmethod
    def _mount_has_defaults(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return _MOUNT_DEFAULTS.get(str(canonical(given.get("mount"))), {}) | given

    @model_validator(mode="after")
    def _keys_suit_the_mount(self) -> Self:
        for key in _MOUNT_KEYS["airborne"]:
            if key not in _MOUNT_KEYS[self.mount] and getattr(self, key) != Rig.model_fields[key].default:
                mounts = " or ".join(mount for mount, keys in _MOUNT_KEYS.items() if key in keys)
                raise KeyedError((key,), f"does nothing on a {self.mount} rig; set rig.mount to {mounts}")
        if self.mount == "pan_tilt" and self.target not in ("drone", "vehicle"):
            raise KeyedError(("target",), "a pan_tilt rig follows a drone or a vehicle")
        for path in self.paths:
            if path.kind == "follow" and self.target not in ("drone", "vehicle"):
                raise KeyedError(("path",), "has nothing to follow; set rig.target to vehicle or drone")
            if reason := path.refusal(AIRFRAMES[self.carrier]):
                raise KeyedError(("path",), f"{self.carrier} cannot fly it: {reason}; change rig.carrier")
        return self

    @model_validator(mode="after")
    def _sensors_are_above_ground(self) -> Self:
        for name, sensor in self.sensors.items():
            if self.height_m + (rotation(pitch_deg=self.pitch_deg) @ sensor.position_m)[2] <= 0:
                raise KeyedError(("sensors", name, "position_m"), "is underground; raise it or rig.height_m")
        return self

    @model_validator(mode="wrap")
    @classmethod
    def _take_ranges(cls, given: Any, validate: Any) -> Self:
        """A rig with ranges holds their middles, and `drawn` gives each clip's own."""
        if not (ranges := _ranges_in(given)):
            return validate(given)
        # Each value is checked in a rig of its own, which also makes a number of it.
        rigs = [
            validate(_with_values(given, {key: values[turn % len(values)] for key, (values, _) in ranges.items()}))
            for turn in range(max(len(draw.values) for draw in ranges.values()))
        ]
        first, numbers = rigs[0], [rig._numbers() for rig in rigs]
        first._ranges = {
            key: _Draw(tuple(_value_at(each, key) for each in numbers[: len(values)]), choice)
            for key, (values, choice) in ranges.items()
        }
        for key, (values, choice) in first._ranges.items():
            if not choice and values[0] > values[1]:
                raise KeyedError(key, f"the range is reversed; write [{values[1]:g}, {values[0]:g}]")
        middle = first.drawn(lambda _: 0.5)
        middle._ranges = first._ranges
        return middle

    @model_serializer(mode="wrap")
    def _with_ranges(self, serialize: Any) -> Any:
        return _with_values(serialize(self), {key: draw.written for key, draw in self._ranges.items()})

    def _numbers(self) -> dict[str, Any]:
        return dict(self) | {"sensors": {name: sensor.model_dump() for name, sensor in self.sensors.items()}}

    def drawn(self, share: Callable[[str], float]) -> Self:
        """With a number for each range; `share` says, for a key's name, how far along it is."""
        values = {key: draw.at(share(key[-1])) for key, draw in self._ranges.items()}
        values = {key: round(value) if key[-1] in _WHOLE else value for key, value in values.items()}
        return self.model_validate(_with_values(self._numbers(), values)) if values else self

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
    def paths(self) -> tuple[Path, ...]:
        return self.path.root if isinstance(self.path, Mix) else (self.path,)

    @property
    def moves(self) -> bool:
        return self.mount != "ground"

    @property
    def standoff_m(self) -> float:
        """How far an airborne rig stands back from its site, to have it in the middle of the picture."""
        if self.target == "drone":  # flights are planned in the view from above the site
            return 0.0
        return self.height_m / float(np.tan(np.radians(max(-self.pitch_deg, _SHALLOWEST_DEG))))

    @property
    def reach_m(self) -> float:
        """About how far from its site the rig goes."""
        if self.mount != "airborne":
            return 0.0
        return max(path.distances_m[1] + (100 if isinstance(path, Escort) else self.standoff_m) for path in self.paths)

    @property
    def lead(self) -> str:
        """The name of the first camera, or else of the first sensor that has a view: flights stay in that view."""
        ranks = {name: (not isinstance(s, CameraSettings), s.band == "sound") for name, s in self.sensors.items()}
        return min(ranks, key=ranks.__getitem__)


def _sensor(name: str, keys: Any) -> SensorSettings:
    if not isinstance(keys, dict):
        raise KeyedError((name,), "give its settings as {key: value}, {} for the defaults, or null to remove it")
    try:
        kind = known_name(keys.get("kind", name), KINDS, "sensor kind")
    except ValueError as error:
        advice = "" if "kind" in keys else " (a sensor with a name of its own needs `kind`)"
        raise KeyedError((name, "kind") if "kind" in keys else (name,), f"{error}{advice}") from None
    return validated(KINDS[kind].settings, keys | {"kind": kind}, (name,))


def _ranges_in(rig: Any) -> dict[Key, _Draw]:
    """The ranges and choices that stand where the rig's own numbers or its cameras' do."""
    if not isinstance(rig, dict):
        return {}
    given: dict[Key, Any] = {(key,): rig.get(key) for key in _OWN_NUMBERS}
    for name, keys in rig["sensors"].items() if isinstance(rig.get("sensors"), dict) else ():
        kind = KINDS.get(str(canonical(keys.get("kind", name)))) if isinstance(keys, dict) else None
        if kind and issubclass(kind.settings, CameraSettings):
            numbers = (
                key for key, field in kind.settings.model_fields.items() if field.annotation is float or key in _WHOLE
            )
            given |= {("sensors", name, key): keys.get(key) for key in numbers}
            if isinstance(turn := keys.get("rotation_deg"), dict):
                given |= {("sensors", name, "rotation_deg", axis): turn.get(axis) for axis in Rotation.model_fields}
    return {key: draw for key, value in given.items() if (draw := _draw(key, value))}


def _draw(key: Key, value: Any) -> _Draw | None:
    if isinstance(value, list | tuple) and len(value) == 2:
        return _Draw(tuple(value), False)
    if not isinstance(value, dict | list | tuple):
        return None
    choices = value.get("one_of") if isinstance(value, dict) and len(value) == 1 else None
    if not isinstance(choices, list | tuple) or not 1 <= len(choices) <= MAX_CHOICES:
        raise KeyedError(key, f"must be one number, a range [low, high], or {{one_of: [...]}} of up to {MAX_CHOICES}")
    return _Draw(tuple(choices), True)


def _with_values(rig: dict[str, Any], values: Mapping[Key, Any]) -> dict[str, Any]:
    changed = deepcopy(rig)
    for key, value in values.items():
        _value_at(changed, key[:-1])[key[-1]] = value
    return changed


def _value_at(rig: dict[str, Any], key: Key) -> Any:
    return _value_at(rig[key[0]], key[1:]) if key else rig
