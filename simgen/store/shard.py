"""The shard format. docs/shards.md describes it for readers in other languages."""

import hashlib
import json
from collections.abc import Mapping
from io import BufferedIOBase
from pathlib import Path
from typing import Any

import cv2
import h5py
import numpy as np
from isal import isal_zlib
from isal.igzip_lib import IsalError

from sensors.arrays import Array

FORMAT_VERSION = 1
SEAL_BYTES = 512  # HDF5's user block, which the library leaves alone
_SEAL_PREFIX = b"simgen sha256 "
FOREIGN = "of another clip or dataset"
INDEX = np.dtype([("start", "<i8"), ("stop", "<i8"), ("crc32", "<u4")])


class ShardError(OSError):
    """A shard is missing, damaged or too new."""


def checksum(rows: Array) -> int:
    return isal_zlib.crc32(rows.reshape(-1).view(np.uint8).data)


def seal_of(file: BufferedIOBase) -> bytes:
    file.seek(SEAL_BYTES)
    return _SEAL_PREFIX + hashlib.file_digest(file, "sha256").hexdigest().encode() + b"\n"


def check_version(version: int, path: Path) -> None:
    if version > FORMAT_VERSION:
        raise ShardError(
            f"{path} has format version {version}, and this simgen reads up to {FORMAT_VERSION}; upgrade simgen"
        )


def fingerprint(scenario: Mapping[str, Any]) -> int:
    """The same for a dataset and its shards, however far it has been extended."""
    return isal_zlib.crc32(json.dumps({**scenario, "clips": None}, sort_keys=True).encode())


def fault_of(path: Path, dataset: int) -> str | None:
    """What is wrong with a shard, by a check of every byte; None when nothing is."""
    if not path.is_file():
        return "missing"
    with path.open("rb") as file:
        if file.read(SEAL_BYTES).rstrip(b"\0") != seal_of(file):
            return "truncated or altered"
    return None if Shard(path).belongs_to(dataset) else FOREIGN


def _inflated(data: h5py.Dataset, start: int, stop: int) -> Array:
    """Rows of a deflated table. ISA-L is several times faster at it than HDF5's zlib."""
    chunk_rows, *row_shape = data.chunks
    first, size = start - start % chunk_rows, data.dtype.itemsize
    chunks = [np.zeros(0, np.uint8)]
    for offset in range(first, stop, chunk_rows):
        shuffled = isal_zlib.decompress(data.id.read_direct_chunk((offset,) + (0,) * len(row_shape))[1])
        chunks.append(cv2.transpose(np.frombuffer(shuffled, np.uint8).reshape(size, -1)).ravel())
    return np.concatenate(chunks).view(data.dtype).reshape(-1, *row_shape)[start - first : stop - first]


class Shard:
    """An open shard. A table is the rows of all frames, and `<table>_index` says which are whose."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self.file = h5py.File(path, "r", rdcc_nbytes=0)
            version = int(self.file.attrs["format_version"])
        except (OSError, KeyError) as error:
            raise self._damaged(error) from None
        check_version(version, path)
        self._tables: dict[str, tuple[Any, Array]] = {}

    def describe(self, name: str) -> Any:
        try:
            return json.loads(self.file.attrs[name])
        except (OSError, KeyError, RuntimeError, ValueError) as error:
            raise self._damaged(error) from None

    def has(self, description: str) -> bool:
        return description in self.file.attrs

    def belongs_to(self, dataset: int) -> bool:
        """Shards of different datasets have the same names, so a copy can put one in the wrong place."""
        return self.describe("clip")["id"] == self.path.stem and fingerprint(self.describe("scenario")) == dataset

    def rows(self, table: str, frame: int, keep: bool = False) -> Array:
        """One frame's rows. With `keep`, the whole table is read once, which suits small ones."""
        try:
            if table not in self._tables:
                self._tables[table] = (
                    self.file[table][()] if keep else self.file[table],
                    self.file[f"{table}_index"][()],
                )
            data, index = self._tables[table]
            start, stop, crc32 = index.item(frame)
            rows = data[start:stop] if keep or not data.compression else _inflated(data, start, stop)
        except (OSError, KeyError, IndexError, RuntimeError, ValueError, IsalError) as error:  # type: ignore[misc]
            raise self._damaged(error) from None
        if checksum(rows) != crc32:
            raise self._damaged(f"{table} of frame {frame} fails its checksum")
        return rows.copy() if keep else rows

    def _damaged(self, cause: object) -> ShardError:
        return ShardError(f"{self.path} is damaged ({cause}); `simgen generate` makes it again")
