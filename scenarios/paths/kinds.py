"""The table of path kinds, and a list of paths as one setting."""

from collections.abc import Mapping
from typing import Any

from pydantic import ConfigDict, RootModel, SerializeAsAny

from scenarios.fields import KeyedError, known_name, validated
from scenarios.paths.ellipse import Ellipse
from scenarios.paths.escort import Circle, Follow
from scenarios.paths.interface import Path
from scenarios.paths.mission import Mission
from scenarios.paths.passing import Passing
from scenarios.paths.pilot import Pilot
from scenarios.paths.written import Hover, Line, Waypoints

PATHS: dict[str, type[Path]] = {
    "ellipse": Ellipse,
    "pilot": Pilot,
    "passing": Passing,
    "hover": Hover,
    "line": Line,
    "waypoints": Waypoints,
    "mission": Mission,
}
RIG_PATHS: dict[str, type[Path]] = PATHS | {"follow": Follow, "circle": Circle}
MAX_PATHS = 64


class Mix(RootModel[tuple[SerializeAsAny[Path], ...]]):
    """Paths of which each drone, or each clip's rig, draws one."""

    model_config = ConfigDict(frozen=True)


def kind_of(keys: dict[str, Any], kinds: Mapping[str, type[Path]]) -> str:
    return known_name(keys.get("kind", "ellipse"), kinds, "path kind")


def path_or_mix(given: Any, kinds: Mapping[str, type[Path]] = PATHS) -> Path | Mix:
    if not isinstance(given, list | tuple):
        return given if isinstance(given, Mix) else _path(given, (), kinds)
    if not 1 <= len(given) <= MAX_PATHS:
        raise ValueError(f"a list has 1 to {MAX_PATHS} paths, and this one has {len(given)}")
    return Mix(tuple(_path(keys, (index,), kinds) for index, keys in enumerate(given)))


def _path(keys: Any, place: tuple[int, ...], kinds: Mapping[str, type[Path]]) -> Path:
    if isinstance(keys, Path):
        return keys
    if not isinstance(keys, dict):
        raise KeyedError(place, "must be a mapping, such as {kind: pilot}")
    try:
        kind = kind_of(keys, kinds)
    except ValueError as error:
        raise KeyedError((*place, "kind"), str(error)) from None
    for key in (key for key in keys if "kind" not in keys and key not in Ellipse.model_fields):
        if owner := next((name for name, path in kinds.items() if key in path.model_fields), None):
            raise KeyedError((*place, key), f"is a key of another kind of path; add `kind: {owner}`")
    return validated(kinds[kind], keys | {"kind": kind}, place)
