"""YAML text as plain data that remembers where each key was written.

Scalars stay strings, and the schema gives them their types: YAML 1.1 would read `2.5e6` as text, `010`
as eight and `no` as false.
"""

from dataclasses import dataclass, field
from typing import Any, TypeAlias

import yaml

from scenarios.errors import InputError

KeyPath: TypeAlias = tuple[str | int, ...]
_MOST_VALUES, _DEEPEST = 20_000, 20


def dotted(path: KeyPath) -> str:
    return "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in path).lstrip(".")


@dataclass
class Document:
    data: dict[str, Any] = field(default_factory=dict)
    places: dict[KeyPath, str] = field(default_factory=dict)

    def over(self, base: "Document") -> "Document":
        """Mappings merge key by key; anything else replaces what it inherits."""
        inherited = {path: place for path, place in base.places.items() if not self._replaces(path)}
        return Document(_merged(base.data, self.data), inherited | self.places)

    def _replaces(self, path: KeyPath) -> bool:
        value: Any = self.data
        for key in path:
            if not isinstance(value, dict):
                return True
            if key not in value:
                return False
            value = value[key]
        return True

    def place(self, path: KeyPath) -> str:
        """Where a key, or the nearest key above it, was written."""
        while path and path not in self.places:
            path = path[:-1]
        return self.places.get(path, "scenario")


def _merged(base: Any, over: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(over, dict)):
        return over
    return base | {key: _merged(base.get(key), value) for key, value in over.items()}


def parse(text: str | bytes, source: str, under: tuple[str, ...] = ()) -> Document:
    """A scenario file, or with `under` the value of one key."""
    places: dict[KeyPath, str] = {(): source} | {under[: n + 1]: source for n in range(len(under))}

    def place(mark: Any) -> str:
        return source if under or mark is None else f"{source}, line {mark.line + 1}"

    def convert(node: yaml.Node, path: KeyPath) -> Any:
        places.setdefault(path, place(node.start_mark))
        where = f"{place(node.start_mark)}: {dotted(path)}"
        if len(places) > _MOST_VALUES or len(path) > _DEEPEST:
            raise InputError(f"{source}: too large or too deeply nested to be a scenario")
        if isinstance(node, yaml.SequenceNode):
            return [convert(item, (*path, index)) for index, item in enumerate(node.value)]
        if isinstance(node, yaml.MappingNode):
            return convert_mapping(node, path)
        if node.tag == "tag:yaml.org,2002:null" and not node.value:
            raise InputError(f"{where}: has no value; give one, or {{}} for the defaults (null removes a sensor)")
        return None if node.tag == "tag:yaml.org,2002:null" else node.value

    def convert_mapping(node: yaml.Node, path: KeyPath) -> dict[str, Any]:
        shared: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key_node, value_node in node.value:
            if not isinstance(key_node, yaml.ScalarNode):
                raise InputError(f"{place(key_node.start_mark)}: a key must be a plain name")
            key = key_node.value.strip().lower().replace("-", "_")
            if key in own:
                raise InputError(f"{place(key_node.start_mark)}: {dotted((*path, key))}: repeated; keep one of the two")
            places[(*path, key)] = place(key_node.start_mark)
            value = convert(value_node, (*path, key))
            if key == "<<" and isinstance(value, dict):
                shared |= value
            else:
                own[key] = value
        return shared | own

    try:
        root = yaml.compose(text, yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        advice = "; indent with spaces, not tabs" if "'\\t'" in str(error.problem) else ""
        problem = " ".join(filter(None, (error.context, error.problem)))
        raise InputError(f"{place(error.problem_mark)}: not valid YAML: {problem}{advice}") from None
    except yaml.YAMLError:
        raise InputError(f"{source}: not UTF-8 text; save it as UTF-8") from None
    except RecursionError:
        raise InputError(f"{source}: too deeply nested to be a scenario") from None
    if root is None and under:
        raise InputError(f"{source}: {dotted(under)}: has no value; write KEY=VALUE")
    if not under and root is not None and not isinstance(root, yaml.MappingNode):
        raise InputError(f"{place(root.start_mark)}: a scenario is a mapping, with lines such as `clips: 2`")
    data = {} if root is None else convert(root, under)
    for key in reversed(under):
        data = {key: data}
    return Document(data, places)
