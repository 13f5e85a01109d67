"""The points of a beam sensor, with what is known of each."""

from typing import Any

import numpy as np

from scenarios.errors import InputError
from sensors import frames
from sensors.arrays import Array
from simgen.extras import import_extra

_FIELDS = {
    "lidar": ("intensity", "track_id"),
    "radar": ("radial_velocity_mps", "cross_section_dbsm", "track_id"),
}


def point_fields(reading: Any) -> dict[str, Array]:
    """One value for each of `reading.points_m`, by name."""
    if reading.settings.kind not in _FIELDS:
        raise InputError(f"a reading of {reading.settings.kind} has no points; give one of {' or '.join(_FIELDS)}")
    return {name: getattr(reading, name) for name in _FIELDS[reading.settings.kind]}


def to_open3d(reading: Any, world: bool = False) -> Any:
    """A LiDAR or radar reading as an `open3d.t.geometry.PointCloud`, in the sensor's frame or in the world's."""
    fields, open3d = point_fields(reading), import_extra("open3d", "view")
    points_m = frames.transform(reading.world_from_sensor, reading.points_m) if world else reading.points_m
    cloud = open3d.t.geometry.PointCloud(open3d.core.Tensor(points_m.astype(np.float32)))
    for name, values in fields.items():
        cloud.point[name] = open3d.core.Tensor(values.astype(values.dtype.name)[:, None])  # it refuses a byte order
    return cloud
