"""What the readings of all sensors share. A reading fetches and decodes only what is asked of it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from sensors import frames, rectangles
from sensors.arrays import Array
from sensors.calibration import Grid, Pinhole

BOX = np.dtype(
    [
        ("track_id", "<u2"),
        ("xyxy", "<i4", 4),
        ("full_xyxy", "<i4", 4),
        ("visible_fraction", "<f4"),
        ("area_px", "<f4"),
        ("contrast_to_noise", "<f4"),
    ]
)
RETURN_COUNT = np.dtype([("track_id", "<u2"), ("returns", "<u4")])
_STREET_M, _STREET_SLOPE = 3.0, 0.15  # a camera under this cone over a vehicle sees its sides, and little of its roof


@dataclass(frozen=True, eq=False)
class Box:
    """One object in one camera. Corners are pixel edges, so the width is `x2 - x1`."""

    track_id: int
    xyxy: Array | None  # what is visible; None when nothing is
    full_xyxy: Array | None  # with nothing in front, and past the picture's edge; None far out of view
    visible_fraction: float
    area_px: float
    contrast_to_noise: float
    camera_from_object: Array
    _paint: Callable[[], Array] = field(repr=False)
    _enclose: Callable[[], Array] = field(repr=False)

    @property
    def oriented(self) -> Array | None:
        """Corners (4, 2) of the least rectangle round the mask; for a vehicle, of the least one along its heading."""
        return None if self.xyxy is None else self._enclose()

    @property
    def coverage(self) -> Array:
        """The share of each pixel of the picture that the object covers."""
        return self._paint().astype(np.float32) / 255

    @property
    def mask(self) -> Array:
        """The pixels of the picture that the object covers in whole or in part."""
        return self._paint() > 0


@dataclass(eq=False)
class Reading:
    settings: Any
    grid: Grid = field(repr=False)
    time_ns: int
    world_from_sensor: Array
    rows: Callable[[str], Array] = field(repr=False)
    world_from_objects: Callable[[], Array] = field(repr=False)
    is_vehicle: Callable[[int], bool] = field(repr=False)  # of a track id


class CameraReading(Reading):
    grid: Pinhole

    @property
    def intrinsics(self) -> Array:
        return self.grid.intrinsics

    @property
    def distortion(self) -> Array:
        """OpenCV's k1, k2, p1, p2."""
        return np.array([self.grid.k1, self.grid.k2, 0, 0])

    def project(self, world_points_m: Array) -> Array:
        """The pixel positions (N, 2) of world points, through this lens."""
        return self.grid.project(frames.transform(frames.invert(self.world_from_sensor), world_points_m))

    @cached_property
    def boxes(self) -> list[Box]:
        """The objects of which something is visible."""
        return [box for box in self.all_boxes if box.xyxy is not None]

    @cached_property
    def all_boxes(self) -> list[Box]:
        """Every object, hidden or not, in the order of `frame.objects`."""
        rows = self.rows("boxes")
        sizes = (rows["xyxy"][:, 2:] - rows["xyxy"][:, :2]).prod(axis=1)
        poses = frames.invert(self.world_from_sensor) @ self.world_from_objects()
        return [self._box(*box) for box in zip(rows, poses, np.cumsum(sizes) - sizes, strict=True)]

    def _box(self, row: np.void, camera_from_object: Array, mask_start: int) -> Box:
        track_id, (left, top, right, bottom) = int(row["track_id"]), row["xyxy"]

        def patch() -> Array:
            return self._masks[mask_start:][: (bottom - top) * (right - left)].reshape(bottom - top, right - left)

        def paint() -> Array:
            picture = np.zeros((self.grid.height, self.grid.width), np.uint8)
            picture[top:bottom, left:right] = patch()
            return picture

        def enclose() -> Array:
            front = self._heading(camera_from_object) if self.is_vehicle(track_id) else None
            return rectangles.round_pixels(patch(), front) + (left, top)

        xyxy, full_xyxy = (row[name].astype(float) if row[name].any() else None for name in ("xyxy", "full_xyxy"))
        measures = (float(row[name]) for name in ("visible_fraction", "area_px", "contrast_to_noise"))
        visible_fraction, area_px, contrast = measures
        return Box(track_id, xyxy, full_xyxy, visible_fraction, area_px, contrast, camera_from_object, paint, enclose)

    @cached_property
    def _masks(self) -> Array:
        return self.rows("masks")

    def _heading(self, camera_from_object: Array) -> Array:
        """The way that a vehicle's nose points in the picture; from the street, the nearer of its two level ways."""
        ends_m = np.array([[0.1, 0, 0], [-0.1, 0, 0], [0, 0, 0.1], [0, 0, -0.1]])
        ahead, behind, top, bottom = self.grid.project(frames.transform(camera_from_object, ends_m))
        east_m, north_m, up_m = self.world_from_sensor[:3, :3] @ camera_from_object[:3, 3]
        if -up_m > _STREET_M + _STREET_SLOPE * np.hypot(east_m, north_m):
            return ahead - behind
        # The nose of one that is seen end on points away from the vanishing point, which would give a diamond.
        level = (top - bottom)[::-1] * (-1, 1)
        return level if level @ (ahead - behind) >= 0 else -level


class PictureReading(CameraReading):
    @cached_property
    def encoded(self) -> bytes:
        """The stored JPEG or PNG file."""
        return self.rows("encoded").tobytes()


class BeamReading(Reading):
    @cached_property
    def returns(self) -> dict[int, int]:
        """How many points lie on each object, by track id."""
        return dict(self.rows("returns").tolist())
