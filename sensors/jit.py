"""The bridge to Dr.Jit: the device, data in and out, recorded kernels and random numbers."""

import dataclasses
import gc
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

import drjit as dr
import mitsuba as mi
import numpy as np

from sensors.arrays import Array, Jit

VARIANTS = {"cpu": "llvm_ad_rgb", "cuda": "cuda_ad_rgb"}
_PACKET_BYTES = 64
_Function = TypeVar("_Function", bound=Callable[..., Any])


def use_device(device: str) -> None:
    mi.set_variant(VARIANTS[device])


def kernel(function: _Function) -> _Function:
    """Record a function's kernels once and replay them. Pass what changes through `uniform` or `upload`."""

    @dr.freeze(limit=16, warn_after=10**9, auto_opaque=False)
    def recorded(arguments: list[Any]) -> Any:
        return function(*map(_from_plain, arguments))

    @wraps(function)
    def call(*arguments: Any) -> Any:
        # An uploaded array that is collected during a recording aborts the process.
        collecting = gc.isenabled()
        gc.disable()
        try:
            return recorded(list(map(_to_plain, arguments)))
        finally:
            if collecting:
                gc.enable()

    return cast(_Function, call)


def _to_plain(value: Any) -> Any:
    """Dr.Jit looks up a dataclass's type hints at every replay, which takes longer than a small kernel."""
    if not hasattr(value, "__dataclass_fields__"):
        return value
    return {"": type(value)} | {name: _to_plain(field) for name, field in vars(value).items()}


def _from_plain(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    return value[""](**{name: _from_plain(field) for name, field in value.items() if name})


def upload(array: Array) -> Jit:
    """A flat array on the device. On a CPU it may share memory with `array`."""
    kind, dtype = (mi.Float, np.float32) if array.dtype.kind == "f" else (mi.UInt32, np.uint32)
    flat: Array = np.ascontiguousarray(array, dtype).reshape(-1)
    if flat.ctypes.data % _PACKET_BYTES or flat.nbytes % _PACKET_BYTES:
        # Kernels read whole SIMD packets, and are recorded anew when an input's alignment changes.
        room = np.empty(flat.size + _PACKET_BYTES, dtype)
        start = -room.ctypes.data % _PACKET_BYTES // flat.itemsize
        room[start : start + flat.size] = flat
        flat = room[start : start + flat.size]
    return kind(flat)


def download(values: Jit, height: int, width: int) -> Array:
    return values.numpy().reshape(height, width)


def uniform(value: Any) -> Jit:
    """Numbers, vectors and dataclasses of them as kernel inputs; plain numbers would be compiled in."""
    if isinstance(value, bool | str):
        return value
    if isinstance(value, int | np.integer):
        return dr.opaque(mi.UInt32, int(value))
    if isinstance(value, float | np.floating):
        return dr.opaque(mi.Float, float(value))
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return dataclasses.replace(value, **{name: uniform(field) for name, field in vars(value).items()})
    vector = {2: mi.Vector2f, 3: mi.Vector3f}[len(value)]
    return vector(*(dr.opaque(mi.Float, float(part)) for part in value))


def row(table: Jit, index: Jit, columns: int) -> Jit:
    """One row of an uploaded table. Rows of a power of two load fastest."""
    return dr.gather(mi.ArrayXf, table, index, shape=(columns, dr.width(index)))


def divide(count: Jit, divisor: Jit) -> tuple[Jit, Jit]:
    """`divmod` for counts under 2**24. A CPU divides integers lane by lane, and floats all at once."""
    guess = mi.UInt32(mi.Float(count) / mi.Float(divisor))
    quotient = dr.select(guess * divisor > count, guess - 1, guess)
    return quotient, count - quotient * divisor


def scramble(bits: Jit) -> Jit:
    """An integer hash: two rounds of multiply and shift."""
    bits = (bits ^ (bits >> 16)) * 0x7FEB352D
    bits = (bits ^ (bits >> 15)) * 0x846CA68B
    return bits ^ (bits >> 16)


def random_unit(key: Jit) -> Jit:
    return mi.Float(scramble(key) >> 8) * 2.0**-24


def random_normal(key: Jit) -> Jit:
    """Unit variance, from the sum of a hash's four bytes; the tails end at 3.45."""
    bits = scramble(key)
    pairs = (bits & 0x00FF00FF) + ((bits >> 8) & 0x00FF00FF)
    return (mi.Float(mi.Int32((pairs & 0xFFFF) + (pairs >> 16))) - 510) * (1 / 147.8)


def smoothstep(low: Jit, high: Jit, value: Jit) -> Jit:
    t = dr.clip((value - low) / (high - low), 0, 1)
    return t * t * (3 - 2 * t)


def lookup(values: Array, index: Jit) -> Jit:
    """An entry of a short, constant table, compiled into the kernel."""
    found = mi.Float(float(values[0]))
    for position, value in enumerate(values.tolist()[1:], start=1):
        found = dr.select(index == position, value, found)
    return found
