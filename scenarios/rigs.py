"""The rig and its sensors. Its own numbers and its cameras' may be ranges, from which each clip draws."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from typing import Annotated, Any, Literal, Self, TypeAlias, cast

from pydantic import Field, PrivateAttr, SerializeAsAny, field_validator, model_serializer, model_validator

from scenarios.fields import KeyedError, known_name, validated
from sensors.frames import rotation
from sensors.kinds import KINDS
from sensors.settings import AnyCase, CameraSettings, SensorSettings, Settings, canonical

PAPER_SENSORS = ("rgb", "ir", "dvs", "lidar", "radar")
MAX_SENSORS = 16
_WHOLE = ("jpeg_quality", "video_crf")  # width and height stay one number: batches and videos need that

Key: TypeAlias = tuple[str, ...]
Name = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]{0,39}$")]


class Rig(Settings):
    mount: Annotated[Literal["ground"], AnyCase] = "ground"
    height_m: float = Field(1.8, ge=0.3, le=150)
    pitch_deg: float = Field(15, ge=-90, le=90)
    sensors: dict[Name, SerializeAsAny[SensorSettings]] = Field(cast(Any, {name: {} for name in PAPER_SENSORS}))

    _ranges: dict[Key, tuple[float, float]] = PrivateAttr({})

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
        low, high = (validate(_with_values(given, {k: pair[end] for k, pair in ranges.items()})) for end in (0, 1))
        low._ranges = {key: (_value_at(low._numbers(), key), _value_at(high._numbers(), key)) for key in ranges}
        for key, (least, most) in low._ranges.items():
            if least > most:
                raise KeyedError(key, f"the range is reversed; write [{most:g}, {least:g}]")
        middle = low.drawn(lambda _: 0.5)
        middle._ranges = low._ranges
        return middle

    @model_serializer(mode="wrap")
    def _with_ranges(self, serialize: Any) -> Any:
        return _with_values(serialize(self), {key: list(pair) for key, pair in self._ranges.items()})

    def _numbers(self) -> dict[str, Any]:
        return dict(self) | {"sensors": {name: sensor.model_dump() for name, sensor in self.sensors.items()}}

    def drawn(self, share: Callable[[str], float]) -> Self:
        """With a number for each range; `share` says, for a key's name, how far along it is."""
        values = {key: low + share(key[-1]) * (high - low) for key, (low, high) in self._ranges.items()}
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


def _ranges_in(rig: Any) -> dict[Key, Any]:
    """The pairs that stand where the rig's own numbers or its cameras' do."""
    if not isinstance(rig, dict):
        return {}
    given: dict[Key, Any] = {(key,): rig.get(key) for key in ("height_m", "pitch_deg")}
    for name, keys in rig["sensors"].items() if isinstance(rig.get("sensors"), dict) else ():
        kind = KINDS.get(str(canonical(keys.get("kind", name)))) if isinstance(keys, dict) else None
        if kind and issubclass(kind.settings, CameraSettings):
            numbers = (
                key for key, field in kind.settings.model_fields.items() if field.annotation is float or key in _WHOLE
            )
            given |= {("sensors", name, key): keys.get(key) for key in numbers}
    return {key: value for key, value in given.items() if isinstance(value, list | tuple) and len(value) == 2}


def _with_values(rig: dict[str, Any], values: Mapping[Key, Any]) -> dict[str, Any]:
    changed = deepcopy(rig)
    for key, value in values.items():
        _value_at(changed, key[:-1])[key[-1]] = value
    return changed


def _value_at(rig: dict[str, Any], key: Key) -> Any:
    return _value_at(rig[key[0]], key[1:]) if key else rig
