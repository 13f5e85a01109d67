"""Names for the array types that cross module borders."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Triple: TypeAlias = tuple[float, float, float]

# Dr.Jit's classes depend on the device, which is chosen at run time.
Jit: TypeAlias = Any
