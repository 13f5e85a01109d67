"""Point clouds as PCD files, written by Open3D, each with its 3D boxes beside it."""

import json
from pathlib import Path
from typing import Any

from sensors import frames
from simgen.export.job import Job
from simgen.extras import import_extra
from simgen.store.clips import Frame
from simgen.store.clouds import to_open3d

# Open3D refuses to write a cloud without points.
_EMPTY = "VERSION 0.7\nFIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nCOUNT 1 1 1\nWIDTH 0\nHEIGHT 1\nPOINTS 0\nDATA binary\n"


def write(job: Job) -> None:
    open3d = import_extra("open3d", "view")
    for clip in job.dataset:
        folders = {sensor: job.subfolder(clip.split, clip.id, sensor) for sensor in clip.sensors}
        for frame in job.frames(clip):
            for sensor, folder in folders.items():
                path = folder / f"{frame.index:06d}.pcd"
                _write_cloud(open3d, frame[sensor], path)
                path.with_suffix(".json").write_text(json.dumps(_labels(frame, frame[sensor])))


def _write_cloud(open3d: Any, reading: Any, path: Path) -> None:
    if not len(reading.points_m):
        path.write_text(_EMPTY)
    elif not open3d.t.io.write_point_cloud(str(path), to_open3d(reading)):
        raise OSError(f"Open3D could not write {path}")


def _labels(frame: Frame, reading: Any) -> dict[str, Any]:
    sensor_from_world = frames.invert(reading.world_from_sensor)
    objects = [
        {key: getattr(label, key) for key in ("track_id", "category", "model", "difficulty")}
        | {"size_m": label.size_m.tolist(), "returns": reading.returns[label.track_id]}
        | {"sensor_from_object": (sensor_from_world @ label.world_from_object).tolist()}
        for label in frame.objects
    ]
    return {"time_ns": frame.time_ns, "world_from_sensor": reading.world_from_sensor.tolist(), "objects": objects}
