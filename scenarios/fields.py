"""Field types of the schema: ranges, and lists that may be written as one value."""

from collections.abc import Iterable
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, ValidationError

from scenarios.errors import choices
from sensors.settings import Whole, canonical

_Model = TypeVar("_Model", bound=BaseModel)


class KeyedError(ValueError):
    """A fault among several keys, told of the one at `path` below the model that found it."""

    def __init__(self, path: tuple[str | int, ...], message: str, model: type[BaseModel] | None = None) -> None:
        super().__init__(message)
        self.path, self.model = path, model


def validated(model: type[_Model], keys: Any, path: tuple[str | int, ...], context: Any = None) -> _Model:
    """Settings that depend on other keys. A fault among them is the cause of a `KeyedError`."""
    try:
        return model.model_validate(keys, context=context)
    except ValidationError as error:
        raise KeyedError(path, "", model) from error


def _as_pair(value: Any) -> Any:
    values = list(value) if isinstance(value, list | tuple) else [value]
    if len(values) not in (1, 2) or any(isinstance(part, dict) for part in values):
        raise ValueError("give one number, or a range as [low, high]")
    return values * 2 if len(values) == 1 else values


def _in_order(span: tuple[float, float]) -> tuple[float, float]:
    if span[0] > span[1]:
        raise ValueError(f"the range is reversed; write [{span[1]:g}, {span[0]:g}]")
    return span


Span = Annotated[tuple[float, float], BeforeValidator(_as_pair), AfterValidator(_in_order)]
CountSpan = Annotated[tuple[Whole, Whole], BeforeValidator(_as_pair), AfterValidator(_in_order)]


def _three(value: Any) -> Any:
    if not isinstance(value, list | tuple) or len(value) != 3:
        raise ValueError("give three values, as [forward, left, up]")
    return value


Three = BeforeValidator(_three)
_Metres = Annotated[float, Field(ge=-1500, le=1500)]
Point = Annotated[tuple[_Metres, _Metres, _Metres], Three]


def within(low: float, high: float) -> AfterValidator:
    def check(span: tuple[float, float]) -> tuple[float, float]:
        if span[0] < low or span[1] > high:
            raise ValueError(f"must be between {low:g} and {high:g}")
        return span

    return AfterValidator(check)


def known_name(given: Any, names: Iterable[str], what: str) -> str:
    """The name among `names` that was meant, whatever its case, spaces and dashes."""
    spelt = {canonical(name).replace("_", ""): name for name in names}
    if isinstance(given, str) and (name := spelt.get(canonical(given).replace("_", ""))):
        return name
    raise ValueError(f"unknown {what} {given!r}; {choices(given, spelt.values())}")


def as_list(value: Any, everything: Iterable[str]) -> list[Any]:
    """A list that may be one value, and in which `all` stands for everything."""
    names, values = list(everything), value if isinstance(value, list | tuple) else [value]
    if not values:
        raise ValueError(f"name at least one of {', '.join(names)}")
    # The rest of `all` goes last, so that a faulty item is reported at its own place in the list.
    in_place = [names[0] if canonical(item) == "all" else item for item in values]
    return in_place + names[1:] * (in_place != list(values))


def one_or_many(everything: Iterable[str]) -> BeforeValidator:
    return BeforeValidator(lambda value: as_list(value, everything))


def _each_once(values: tuple[Any, ...]) -> tuple[Any, ...]:
    names = [getattr(value, "name", value) for value in values]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise ValueError(f"{repeated[0]} is listed twice; list it once")
    return values


EachOnce = AfterValidator(_each_once)
