"""From a preset's name or a file, and overrides, to a checked scenario."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeAlias, get_args

from pydantic import BaseModel, ValidationError

from scenarios.documents import Document, KeyPath, dotted, parse
from scenarios.errors import InputError, choices
from scenarios.fields import KeyedError
from scenarios.own_airframes import OwnAirframe
from scenarios.paths.kinds import RIG_PATHS, kind_of
from scenarios.rigs import PAPER_SENSORS
from scenarios.schema import Scenario
from scenarios.weathers import Weather
from sensors.settings import canonical

Overrides: TypeAlias = Mapping[str, Any] | Iterable[str]

PRESETS = {path.stem: path for path in sorted((Path(__file__).parent / "presets").glob("*.yaml"))}
_LARGEST_FILE_BYTES = 200_000
_FILE_KEYS = ("file", "mesh", "photos")
_WORDS = {
    "int_parsing": "must be a whole number",
    "int_from_float": "must be a whole number",
    "int_type": "must be a whole number",
    "float_parsing": "must be a number, with a point for decimals and no unit",
    "float_type": "must be one number",
    "bool_parsing": "must be true or false",
    "bool_type": "must be true or false",
    "model_type": "must be a mapping, such as {key: value}",
    "dict_type": "must be a mapping, such as {key: value}",
    "tuple_type": "must be a list in square brackets",
    "string_pattern_mismatch": "must be a short name of letters, digits and underscores that starts with a letter",
    "missing": "is missing",
}


def load_scenario(source: str | Path, overrides: Overrides = (), backend: str = "embedded") -> Scenario:
    """`overrides` are `KEY=VALUE` strings, or a mapping from dotted keys to values."""
    document = _with_ancestors(_locate(str(source), Path(), ""), ())
    if isinstance(overrides, Mapping):
        overrides = [f"{key}={json.dumps(value, default=_plain)}" for key, value in overrides.items()]
    for override in [overrides] if isinstance(overrides, str) else overrides:
        key, _, value = override.partition("=")
        if re.search(r"[.\[]\d", key):
            raise InputError(
                f"--set {override}: a list is set whole, as in weathers=[{{name: fog_day, visibility_m: 50}}]"
            )
        change = parse(value, f"--set {override}", tuple(canonical(key).split(".")))
        document = _inherit(_anchored(change, Path()), document)
    try:
        return Scenario.model_validate(document.data, context=backend).for_backend(backend)
    except ValidationError as error:
        path, problem = _first_fault(error, (), Scenario)
        raise InputError(f"{document.place(path)}: {dotted(path)}: {problem}") from None


def preset_path(name: str) -> Path | None:
    return PRESETS.get(canonical(name).replace("_", "-"))


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _locate(name: str, folder: Path, asked_at: str) -> Path:
    """A bare name means a preset where there is one; `./demo` is a file."""
    path = preset_path(name) or folder / os.path.expanduser(name)
    if not path.is_file():
        raise InputError(f"{asked_at}no file {path}, and no preset of that name; {choices(name, PRESETS)}")
    if path.stat().st_size > _LARGEST_FILE_BYTES:
        raise InputError(f"{asked_at}{path} is over {_LARGEST_FILE_BYTES // 1000} kB, too large to be a scenario")
    return path


def _anchored(document: Document, folder: Path) -> Document:
    """The files that a document names lie relative to its own folder, whatever inherits them."""

    def anchor(value: Any, is_file: bool) -> Any:
        if isinstance(value, dict):
            return {key: anchor(each, key in _FILE_KEYS) for key, each in value.items()}
        if isinstance(value, list):
            return [anchor(each, is_file) for each in value]
        return str(folder / os.path.expanduser(value)) if is_file and value else value

    return Document(anchor(document.data, False), document.places)


def _with_ancestors(path: Path, children: tuple[Path, ...]) -> Document:
    try:
        document = _anchored(parse(path.read_bytes(), str(path)), path.parent)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if "extends" not in document.data:
        return _inherit(document, Document({"rig": {"sensors": {name: {} for name in PAPER_SENSORS}}}))
    parent, asked_at = document.data.pop("extends"), f"{document.place(('extends',))}: extends: "
    if not isinstance(parent, str):
        raise InputError(f"{asked_at}must be the name of one preset or file")
    parent_path, chain = _locate(parent, path.parent, asked_at), (*children, path)
    if any(parent_path.samefile(child) for child in chain):
        raise InputError(f"{asked_at}makes a loop ({' -> '.join(map(str, (*chain, parent_path)))}); remove one link")
    return _inherit(document, _with_ancestors(parent_path, chain))


def _value(document: Document, *path: str) -> Any:
    value: Any = document.data
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _sensors(document: Document) -> dict[str, Any]:
    sensors = _value(document, "rig", "sensors")
    return sensors if isinstance(sensors, dict) else {}


def _change_path_kind(document: Document, base: Document, owner: str) -> None:
    """A path of another kind inherits only the keys that it has too."""
    new, old = (_value(each, owner, "path") for each in (document, base))
    if isinstance(new, dict) and "kind" not in new and isinstance(old, list):
        place = document.place((owner, "path"))
        raise InputError(f"{place}: {owner}.path: inherits a list of paths; give a whole list, or one path with `kind`")
    if isinstance(new, dict) and "kind" in new and isinstance(old, dict):
        with suppress(ValueError):  # the schema tells of an unknown kind
            had, has = (RIG_PATHS[kind_of(keys, RIG_PATHS)].model_fields.keys() for keys in (old, new))
            for key in had - has:
                old.pop(key, None)


def _inherit(document: Document, base: Document) -> Document:
    for name, keys in _sensors(document).items():
        # `lidr: null` must not leave the LiDAR in and say nothing.
        if keys is None and name not in _sensors(base):
            path, known = ("rig", "sensors", name), choices(name, _sensors(base))
            raise InputError(f"{document.place(path)}: {dotted(path)}: no such sensor to remove; {known}")
    for owner in ("drones", "rig"):
        _change_path_kind(document, base, owner)
    return document.over(base)


def _first_fault(error: ValidationError, above: KeyPath, model: Any) -> tuple[KeyPath, str]:
    # A misspelt key is the likeliest cause of any other fault.
    fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
    path = (*above, *(key for key in fault["loc"] if key != "[key]"))
    cause = fault.get("ctx", {}).get("error")
    if isinstance(cause, KeyedError) and isinstance(cause.__cause__, ValidationError):
        return _first_fault(cause.__cause__, (*path, *cause.path), cause.model)
    if cause is not None:
        return (*path, *getattr(cause, "path", ())), str(cause)
    if fault["type"] == "extra_forbidden":
        return path, f"unknown key; {choices(path[-1], _model_at(path[len(above) : -1], model).model_fields)}"
    problem = _WORDS.get(fault["type"], re.sub(r"^\w+ should", "must", fault["msg"]).replace(" after validation", ""))
    return path, problem if fault["type"] == "missing" else f"{problem} (got {_shown(fault['input'])})"


def _shown(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False).replace('"', "")
    return text if len(text) <= 60 else text[:57] + "..."


def _model_at(path: KeyPath, model: Any) -> type[BaseModel]:
    if path[:1] == ("weathers",):
        return Weather
    if model is Scenario and path[:1] == ("airframes",):
        return OwnAirframe
    for key in path:
        model = model.model_fields[key].annotation
        model = (*get_args(model), model)[0]  # of settings that may be null
    return model
