"""The two kinds of point file in nuScenes."""

from typing import Any

import numpy as np

from sensors import frames
from simgen.store.clips import Frame

_RADAR_NAMES = (
    "x y z dyn_prop id rcs vx vy vx_comp vy_comp is_quality_valid ambig_state "
    "x_rms y_rms invalid_state pdh0 vx_rms vy_rms"
)
_RADAR = np.dtype({"names": _RADAR_NAMES.split(), "formats": ["<f4"] * 3 + ["i1", "<i2"] + ["<f4"] * 5 + ["i1"] * 8})
_MOVING, _STATIONARY, _UNAMBIGUOUS = 0, 1, 3


def lidar_file(reading: Any) -> bytes:
    """x, y, z, intensity from 0 to 255, and the ring, counted from the lowest."""
    rings = reading.grid.height - 1 - np.nonzero(reading.range_image_m > 0)[0]
    return np.stack([*reading.points_m.T, 255 * reading.intensity, rings], axis=1, dtype="<f4").tobytes()


def radar_file(frame: Frame, name: str) -> bytes:
    reading = frame[name]
    points_m, radial_mps = reading.points_m @ frames.FORWARD_RIGHT_DOWN, reading.radial_velocity_mps
    rays = frames.unit(points_m)
    over_ground_mps = radial_mps + rays @ frames.FORWARD_RIGHT_DOWN @ _own_velocity_mps(frame, name)
    rows = np.zeros(len(points_m), _RADAR)
    rows["x"], rows["y"], rows["z"] = points_m.T
    rows["vx"], rows["vy"], _ = rays.T * radial_mps
    rows["vx_comp"], rows["vy_comp"], _ = rays.T * over_ground_mps
    rows["dyn_prop"] = np.where(
        np.abs(over_ground_mps) > reading.settings.velocity_resolution_mps, _MOVING, _STATIONARY
    )
    rows["id"], rows["rcs"] = np.arange(len(rows)) % 2**15, reading.cross_section_dbsm
    rows["is_quality_valid"], rows["ambig_state"], rows["pdh0"] = 1, _UNAMBIGUOUS, 1
    if not len(rows):  # the devkit's mark for an empty cloud
        rows = np.zeros(1, _RADAR)
        rows["x"] = np.nan
    types = [_RADAR[field] for field in _RADAR_NAMES.split()]
    header = (
        f"# .PCD v0.7 - Point Cloud Data file format\nVERSION 0.7\nFIELDS {_RADAR_NAMES}\n"
        f"SIZE {' '.join(str(each.itemsize) for each in types)}\nTYPE {' '.join(each.kind.upper() for each in types)}\n"
        f"COUNT{' 1' * len(types)}\nWIDTH {len(rows)}\nHEIGHT 1\nVIEWPOINT 0 0 0 1 0 0 0\nPOINTS {len(rows)}\n"
        "DATA binary\n"
    )
    return header.encode() + rows.tobytes() + b"\n"  # the devkit wants a byte after the last point


def _own_velocity_mps(frame: Frame, name: str) -> Any:
    """The radar's velocity in its own frame, from a parabola through three stored frames; 0 in a clip of one."""
    first = max(min(frame.index - 1, frame.clip.frames - 3), 0)
    near = [Frame(frame.clip, index) for index in range(first, min(first + 3, frame.clip.frames))]
    if len(near) == 1:
        return np.zeros(3)
    places_m = np.array([each[name].world_from_sensor[:3, 3] for each in near]) - frame[name].world_from_sensor[:3, 3]
    times_s = [each.time_ns * 1e-9 for each in near]
    velocities_mps = np.gradient(places_m, times_s, axis=0, edge_order=2 if len(near) > 2 else 1)
    return velocities_mps[frame.index - first] @ frame[name].world_from_sensor[:3, :3]
