"""The user's own airframes: a mesh, its size and its limits."""

from functools import lru_cache
from typing import Annotated, Any, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from scenarios.airframes import Airframe
from scenarios.fields import KeyedError, Point
from scenarios.files import Own, read_by
from scenarios.surfaces import Surface, read_surface
from sensors.arrays import Array
from sensors.settings import Settings, Whole

_AXES = {sign + name: np.eye(3)[n] * (-1 if sign else 1) for sign in ("", "-") for n, name in enumerate("xyz")}
_CROSS_SECTION = 0.12  # of the span squared, as with the built-in airframes
_KG_AT_1_M = 4.0  # and so is this, which goes with the span squared too


def _axis(given: Any) -> str:
    if (name := str(given).strip().lower().removeprefix("+")) not in _AXES:
        raise ValueError(f"must be one of the mesh's axes: {', '.join(_AXES)} (got {given})")
    return name


Axis = Annotated[str, BeforeValidator(_axis)]
Share = Annotated[float, Field(ge=0, le=1)]


class OwnAirframe(Settings):
    mesh: Annotated[Own[Surface], read_by(read_surface)]
    span_m: float = Field(ge=0.03, le=10)  # the mesh's length or width, whichever is more
    up: Axis | None = None
    forward: Axis | None = None
    colour: tuple[Share, Share, Share] = (0.3, 0.3, 0.32)  # sRGB, of what has none in the file
    mass_kg: float | None = Field(None, ge=0.005, le=1000)
    max_speed_mps: float = Field(15, ge=2, le=100)
    max_climb_mps: float = Field(4, ge=0.5, le=50)
    max_tilt_deg: float = Field(35, ge=10, le=70)
    min_speed_mps: float = Field(0, ge=0, le=50)  # above 0 for wings
    rotors_m: tuple[Point, ...] | None = Field(None, min_length=1, max_length=16)  # from the middle of the mesh
    rotor_radius_m: float | None = Field(None, ge=0.005, le=5)
    blades: Whole = Field(2, ge=2, le=8)

    @model_validator(mode="after")
    def _keys_agree(self) -> Self:
        up, forward = self.axes
        if up[-1] == forward[-1]:
            raise KeyedError(("forward",), f"must be square to `up`, which is {up}")
        if (self.rotors_m is None) != (self.rotor_radius_m is None):
            raise KeyedError(("rotor_radius_m" if self.rotors_m else "rotors_m",), "is missing; rotors need both keys")
        if self.rotors_m and np.abs(self.rotors_m).max() > self.span_m:
            raise KeyedError(("rotors_m",), "lies off the drone; give metres from the middle of the mesh")
        if self.min_speed_mps > 0.7 * self.max_speed_mps:
            raise KeyedError(("min_speed_mps",), "must be at most 0.7 of max_speed_mps")
        if self.airframe.size_m[2] > 20 * self.span_m:
            raise KeyedError(("up",), f"makes it {self.airframe.size_m[2]:,.0f} m tall; name another axis")
        return self

    @property
    def axes(self) -> tuple[str, str]:
        """Up and forward, in the file."""
        surface = self.mesh.content
        up = self.up or surface.up
        return up, self.forward or next(axis for axis in (surface.forward, "x", "y") if axis != up[-1])

    def placed_m(self) -> tuple[Array, Array]:
        """The triangles' corners and the drawn rotors' hubs: to scale, nose on +x, and centred with the discs."""
        up, forward = (_AXES[axis] for axis in self.axes)
        corners = self.mesh.content.corners @ np.column_stack([forward, np.cross(up, forward), up])
        corners_m = corners * self.span_m / np.ptp(corners[..., :2], axis=(0, 1)).max()
        hubs_m = np.reshape(self.rotors_m or (), (-1, 3))
        middle_m = np.mean(self._bounds_m(corners_m, hubs_m), axis=0)
        return corners_m - middle_m, hubs_m - middle_m

    def _bounds_m(self, corners_m: Array, hubs_m: Array) -> tuple[Array, Array]:
        disc_m = np.array([1, 1, 0]) * (self.rotor_radius_m or 0)
        points_m = np.vstack([corners_m.reshape(-1, 3), hubs_m - disc_m, hubs_m + disc_m])
        return points_m.min(axis=0), points_m.max(axis=0)

    @property
    def airframe(self) -> Airframe:
        return _airframe(self)

    @property
    def notes(self) -> list[str]:
        (length, width, height), (up, forward) = self.airframe.size_m, self.axes
        summary = f"{length:.3f} m long, {width:.3f} m wide and {height:.3f} m tall, with {up} up and {forward} forward"
        doubt = "; that is taller than it is wide, so check `up`" * (height > 1.05 * min(length, width))
        return [f"{self.mesh.name}: {summary}{doubt}", *self.mesh.notes]


@lru_cache(maxsize=32)
def _airframe(own: OwnAirframe) -> Airframe:
    corners_m, hubs_m = own.placed_m()
    length, width, height = (2 * own._bounds_m(corners_m, hubs_m)[1]).round(6).tolist()
    radius_m = own.rotor_radius_m or 0.0
    if not own.rotors_m and not own.min_speed_mps:  # none are drawn, but radar and microphones need four
        hubs_m = np.array([(1, 1, 0), (-1, 1, 0), (-1, -1, 0), (1, -1, 0)]) * (length / 4, width / 4, 0)
        radius_m = 0.95 * min(length, width) / 4
    return Airframe(
        own.mass_kg or _KG_AT_1_M * own.span_m**2,
        (length, width, height),
        "with rotors",
        own.max_speed_mps,
        own.max_climb_mps,
        own.max_tilt_deg,
        _CROSS_SECTION * max(length, width) ** 2,
        tuple((x, y) for x, y, _ in hubs_m.tolist()),
        radius_m,
        own.blades,
        own.min_speed_mps,
    )
