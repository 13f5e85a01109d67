"""MCAP with Foxglove's schemas: a file for each clip, with calibration, transforms and labels."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from foxglove_schemas_protobuf.CameraCalibration_pb2 import CameraCalibration
from foxglove_schemas_protobuf.CompressedImage_pb2 import CompressedImage
from foxglove_schemas_protobuf.FrameTransforms_pb2 import FrameTransforms
from foxglove_schemas_protobuf.ImageAnnotations_pb2 import ImageAnnotations
from foxglove_schemas_protobuf.PointCloud_pb2 import PointCloud
from foxglove_schemas_protobuf.SceneUpdate_pb2 import SceneUpdate
from mcap_protobuf.writer import Writer

from annotate.objects import ObjectLabel
from sensors import frames
from sensors.arrays import Array
from sensors.readings import CameraReading
from simgen.export.files import picture_file, quaternion_wxyz, sightings
from simgen.export.job import Job
from simgen.store.clips import Frame
from simgen.store.clouds import point_fields
from simgen.views.drawing import caption, track_colour

_UNTURNED = {"orientation": {"w": 1}}


def write(job: Job) -> None:
    if job.dataset.filters.stride > 1 and "dvs" in job.dataset.sensors.values():
        job.note("a stride leaves out the events of the frames that it skips, so the stream of events has gaps")
    for clip in job.dataset:
        with (job.subfolder(clip.split) / f"{clip.id}.mcap").open("wb") as file, Writer(file) as writer:
            described = {key: getattr(clip, key) for key in ("id", "town", "weather", "split")}
            writer.add_metadata("clip", described)
            for frame in job.frames(clip):
                for topic, message in _messages(job, frame):
                    writer.write_message(topic, message, frame.time_ns, frame.time_ns, frame.index)


def _messages(job: Job, frame: Frame) -> Iterator[tuple[str, Any]]:
    stamp = {"timestamp": dict(zip(("seconds", "nanos"), divmod(frame.time_ns, 10**9), strict=True))}
    # Prefixed, as a sensor may be called `rig` or `world`.
    frame_ids, world_from_rig = {name: f"sensor_{name}" for name in frame}, frame.world_from_rig
    links = [("world", "rig", world_from_rig)]
    links += [("rig", frame_ids[name], frames.invert(world_from_rig) @ frame[name].world_from_sensor) for name in frame]
    transforms = [
        stamp | {"parent_frame_id": parent, "child_frame_id": child} | _pose(pose, "translation", "rotation")
        for parent, child, pose in links
    ]
    yield "/tf", FrameTransforms(transforms=transforms)
    yield "/objects", SceneUpdate(entities=[stamp | _entity(label) for label in frame.objects])
    for name, reading in frame.items():
        header = stamp | {"frame_id": frame_ids[name]}
        if isinstance(reading, CameraReading):
            data, suffix = picture_file(job, reading)
            yield f"/{name}/image", CompressedImage(**header, data=data, format="png" if suffix == ".png" else "jpeg")
            yield f"/{name}/calibration", _calibration(header, reading)
            yield f"/{name}/boxes", _boxes(stamp, frame, name)
        else:
            place = dict(zip("xyz", reading.points_m.T, strict=True))
            yield f"/{name}/points", _cloud(header, place | point_fields(reading))
        if reading.settings.kind == "dvs":
            events = reading.events
            columns = {key: events[key] for key in ("x", "y", "polarity")}
            age_us = ((frame.time_ns - events["t_ns"]) // 1000).astype(np.uint32)
            yield f"/{name}/events", _cloud(header, columns | {"age_us": age_us})


def _xyz(vector: Array) -> dict[str, float]:
    return dict(zip("xyz", vector.tolist(), strict=True))


def _pose(pose: Array, place: str = "position", turn: str = "orientation") -> dict[str, Any]:
    return {place: _xyz(pose[:3, 3]), turn: dict(zip("wxyz", quaternion_wxyz(pose), strict=True))}


def _colour(track_id: int, alpha: float = 1.0) -> dict[str, float]:
    return {key: level / 255 for key, level in zip("rgb", track_colour(track_id), strict=True)} | {"a": alpha}


def _entity(label: ObjectLabel) -> dict[str, Any]:
    pose, keys = _pose(label.world_from_object), ("category", "model", "distance_m", "difficulty")
    above = {"position": _xyz(label.world_from_object[:3, 3] + (0, 0, label.size_m.max()))} | _UNTURNED
    text = {"pose": above, "text": caption(label), "billboard": True, "scale_invariant": True, "font_size": 12}
    return {
        "frame_id": "world",
        "id": str(label.track_id),
        "metadata": [{"key": key, "value": str(getattr(label, key))} for key in keys],
        "cubes": [{"pose": pose, "size": _xyz(label.size_m), "color": _colour(label.track_id, 0.5)}],
        "texts": [text | {"color": _colour(label.track_id)}],
    }


def _calibration(header: dict[str, Any], reading: CameraReading) -> Any:
    return CameraCalibration(
        **header,
        width=reading.grid.width,
        height=reading.grid.height,
        distortion_model="plumb_bob",
        D=[*reading.distortion, 0],
        K=reading.intrinsics.ravel(),
        R=np.eye(3).ravel(),
        P=(reading.intrinsics @ np.eye(3, 4)).ravel(),
    )


def _boxes(stamp: dict[str, Any], frame: Frame, name: str) -> Any:
    outlines, texts = [], []
    for label, _, (left, top, width, height) in sightings(frame, name):
        corners = [{"x": left + x * width, "y": top + y * height} for x, y in ((0, 0), (1, 0), (1, 1), (0, 1))]
        colour = _colour(label.track_id)
        outlines.append(stamp | {"type": "LINE_LOOP", "points": corners, "outline_color": colour, "thickness": 1})
        texts.append(stamp | {"position": corners[0], "text": caption(label), "font_size": 12, "text_color": colour})
    return ImageAnnotations(points=outlines, texts=texts)


def _cloud(header: dict[str, Any], columns: dict[str, Array]) -> Any:
    layout = np.dtype([(name, values.dtype) for name, values in columns.items()], align=True)
    rows, fields = np.zeros(len(columns["x"]), layout), []
    for name, values in columns.items():
        rows[name] = values
        fields.append({"name": name, "offset": layout.fields[name][1], "type": values.dtype.name.upper()})  # type: ignore[index]
    return PointCloud(**header, pose=_UNTURNED, point_stride=layout.itemsize, fields=fields, data=rows.tobytes())
