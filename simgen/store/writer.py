"""Writes a shard frame by frame, in constant memory."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import cv2
import h5py
import numpy as np
from isal import isal_zlib

from sensors.arrays import Array
from simgen.store.shard import FORMAT_VERSION, INDEX, SEAL_BYTES, checksum, seal_of

_CHUNK_BYTES = 64 * 1024
_ALREADY_COMPRESSED = "encoded"


class _Table:
    """Fills chunks here and deflates them with ISA-L, several times faster than HDF5's zlib."""

    def __init__(self, file: h5py.File, name: str, first: Array) -> None:
        self.name, self.deflate = name, not name.endswith(_ALREADY_COMPRESSED)
        row_shape = first.shape[1:]
        # Pictures of numbers, such as range images, get a chunk for each frame.
        rows = len(first) if first.ndim == 2 else max(_CHUNK_BYTES // (first.itemsize * int(np.prod(row_shape))), 1)
        self.chunk = np.zeros((rows, *row_shape), first.dtype)
        filters = {"compression": "gzip", "shuffle": True} if self.deflate else {}
        self.data = file.create_dataset(
            name, (0, *row_shape), first.dtype, maxshape=(None, *row_shape), chunks=self.chunk.shape, **filters
        )
        self.length = 0
        self.index: list[tuple[int, int, int]] = []

    def append(self, rows: Array) -> None:
        self.index.append((self.length, self.length + len(rows), checksum(rows)))
        # As bytes, because NumPy copies records field by field.
        source, target = (a.reshape(-1).view(np.uint8) for a in (rows, self.chunk))
        row_bytes = len(target) // len(self.chunk)
        while len(source):
            filled = self.length % len(self.chunk) * row_bytes
            count = min(len(source), len(target) - filled)
            target[filled : filled + count], source = source[:count], source[count:]
            self.length += count // row_bytes
            if filled + count == len(target):
                self._flush()

    def finish(self, file: h5py.File) -> None:
        if filled := self.length % len(self.chunk):
            self.chunk[filled:] = 0
            self._flush()
        file[f"{self.name}_index"] = np.array(self.index, INDEX)

    def _flush(self) -> None:
        raw: Any = self.chunk.reshape(-1).view(np.uint8)
        if self.deflate:  # the transpose is HDF5's shuffle filter
            raw = isal_zlib.compress(cv2.transpose(raw.reshape(-1, self.chunk.itemsize)), 1)
        self.data.id.set_extent((self.length, *self.chunk.shape[1:]))
        start = (self.length - 1) // len(self.chunk) * len(self.chunk)
        self.data.id.write_direct_chunk((start,) + (0,) * (self.chunk.ndim - 1), raw)


class ShardWriter:
    def __init__(self, file: h5py.File) -> None:
        self.file = file
        self.tables: dict[str, _Table] = {}

    def describe(self, **descriptions: Any) -> None:
        for name, description in descriptions.items():
            self.file.attrs[name] = np.bytes_(json.dumps(description))

    def append(self, frame: Mapping[str, Array]) -> None:
        for name, rows in frame.items():
            if name not in self.tables:
                self.tables[name] = _Table(self.file, name, rows)
            self.tables[name].append(np.ascontiguousarray(rows))


@contextmanager
def write_shard(path: Path) -> Iterator[ShardWriter]:
    """The shard gets its name only when it is whole and on the disk."""
    partial = path.with_name(f".{path.stem}.partial")
    # HDF5 1.10's layout has checksums on its own structures.
    file = h5py.File(partial, "w", libver=("v110", "v110"), userblock_size=SEAL_BYTES, locking=False)
    try:
        file.attrs["format_version"] = FORMAT_VERSION
        writer = ShardWriter(file)
        yield writer
        for table in writer.tables.values():
            table.finish(file)
        file.close()
        with partial.open("r+b") as raw:
            seal = seal_of(raw)
            raw.seek(0)
            raw.write(seal)
            raw.flush()
            os.fsync(raw.fileno())
        partial.replace(path)
    finally:
        with suppress(OSError, RuntimeError):  # on a full disk, closing fails too
            file.close()
        partial.unlink(missing_ok=True)
