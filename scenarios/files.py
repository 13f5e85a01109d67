"""The user's own files as settings.

They are read once, with the scenario, and what was read travels to the workers inside it. A dataset keeps only a
name and a digest: it needs no file to open, holds no path, and still notices a change.
"""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar

import numpy as np
from pydantic import GetPydanticSchema
from pydantic_core import core_schema

from sensors.arrays import Array


class Content(Protocol):
    @property
    def essence(self) -> tuple[Array, ...]:
        """All that decides the clips, so that a file which was only saved again is the same file."""

    @property
    def notes(self) -> tuple[str, ...]:
        """What was made of the file, and what in it is not used."""


_Content = TypeVar("_Content", bound=Content)


@dataclass(frozen=True)
class Own(Generic[_Content]):
    name: str
    digest: str
    content: _Content = field(compare=False, repr=False)

    def __str__(self) -> str:
        return f"{self.name} #{self.digest}"

    @property
    def notes(self) -> list[str]:
        return [f"{self.name}: {note}" for note in self.content.notes]


def own(name: str, content: _Content) -> Own[_Content]:
    # Rounded, since two machines may differ in the last bit.
    rounded = (np.nan_to_num(np.round(array, 4), nan=-1) + 0.0 for array in content.essence)
    return Own(name, hashlib.sha256(b"".join(array.tobytes() for array in rounded)).hexdigest()[:16], content)


def read_by(reader: Callable[[Any], Own[Any]]) -> GetPydanticSchema:
    """Makes a field of an `Own`."""
    schema = core_schema.no_info_plain_validator_function(
        lambda given: given if isinstance(given, Own) else reader(given),
        serialization=core_schema.to_string_ser_schema(when_used="always"),
    )
    return GetPydanticSchema(lambda *_: schema)


@contextmanager
def opened(given: Any, suffixes: list[str], most_mb: int) -> Iterator[Path]:
    """Checks that this names a file of the right kind and size. A fault in reading it is told with its name."""
    if not isinstance(given, str):
        raise ValueError("must be the name of one file")
    path = Path(given)
    try:
        if not path.is_file():
            raise ValueError("is a folder; name a file" if path.is_dir() else "no such file")
        if path.suffix.lower() not in suffixes:
            raise ValueError(f"is not a kind of file that can be read here; give {', '.join(suffixes)}")
        if path.stat().st_size > most_mb * 1e6:
            raise ValueError(f"is over the limit of {most_mb} MB")
        yield path
    except UnicodeDecodeError:
        raise ValueError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    except OSError as error:
        raise ValueError(f"{path}: {error.strerror or error}") from None
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
