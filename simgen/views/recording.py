"""A clip in Rerun: every sensor, the 3D scene and the paths, on one time line."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from scenarios.errors import InputError, RunError
from sensors.arrays import Array
from sensors.readings import BeamReading, CameraReading, PictureReading
from simgen.extras import import_extra
from simgen.outputs import new_file
from simgen.progress import progress_bar
from simgen.store.clips import Clip, Frame
from simgen.views.drawing import WHITE, caption, encoded, track_colour
from simgen.views.pictures import RANGE_COLOURS, nearness, picture_of, velocity_colours
from simgen.views.preview import pictured

rr: Any = import_extra("rerun", "view")
layout: Any = import_extra("rerun.blueprint", "view")

_FRAMES_IN_FLIGHT = 50  # Rerun queues without limit what it has not yet written


def show(clip: Clip) -> None:
    """Open the viewer on a clip, and wait until it is closed."""
    if sys.platform == "linux" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        raise InputError("this machine has no screen; write a recording with --save FILE.rrd, and open it elsewhere")
    with tempfile.TemporaryDirectory() as folder:
        save_recording(path := Path(folder, "clip.rrd"), clip)
        # Rerun's only switch for analytics that leaves the user's own settings alone is CI.
        environment = {key: value for key, value in os.environ.items() if key != "FORCE_RERUN_ANALYTICS"} | {"CI": "1"}
        command = [sys.executable, "-m", "rerun_cli", "--bind", "127.0.0.1", "--port", "auto", str(path)]
        if status := subprocess.run(command, env=environment, check=False).returncode:
            raise RunError(f"Rerun's viewer ended with status {status}; --save FILE.rrd writes a recording instead")


def save_recording(path: Path, clip: Clip) -> None:
    with new_file(path) as draft:
        stream = rr.RecordingStream("simgen")
        try:
            stream.save(draft, _blueprint(clip))
            stream.send_recording_name(clip.id)
            _log_fixed(stream, clip)
            for place, frame in enumerate(progress_bar("recording", "frame", clip), start=1):
                _log_frame(stream, frame)
                if place % _FRAMES_IN_FLIGHT == 0 or place == len(clip):
                    _flush(stream, path)
        finally:
            stream.disconnect()


def _flush(stream: Any, path: Path) -> None:
    try:
        stream.flush()
    except RuntimeError as error:  # as on a full disk
        raise RunError(f"Rerun could not write {path}: {error}") from None


def _picture_path(name: str, reading: Any) -> str:
    return f"world/sensors/{name}" if isinstance(reading, CameraReading) else f"pictures/{name}"


def _subject_m(clip: Clip) -> Array:
    """Where the 3D view opens: on its subjects, since other objects may be kilometres away."""
    shown = [column for column, track in enumerate(clip.tracks) if track["category"] in clip.subjects]
    if not shown:
        return (clip[0].world_from_rig @ (30, 0, 0, 1))[:3]
    return clip.stacked("objects")["world_from_object"][:, shown, :3, 3].mean(axis=(0, 1))


def _blueprint(clip: Clip) -> Any:
    first, target = clip[0], _subject_m(clip)
    rig = first.world_from_rig
    back = rig[:3, 3] - target
    eye = rig[:3, 3] + 0.5 * back + 0.3 * np.linalg.norm(back) * (rig[:3, 1] + (0, 0, 1))
    scene = layout.Spatial3DView(
        name=clip.id,
        origin="world",
        contents=["world/**", *(f"- world/sensors/{name}/boxes" for name in first)],
        eye_controls=layout.EyeControls3D(position=eye, look_target=(target + rig[:3, 3]) / 2, eye_up=(0, 0, 1)),
    )
    pictures = [layout.Spatial2DView(name=name, origin=_picture_path(name, first[name])) for name in pictured(clip)]
    views = layout.Horizontal(scene, layout.Grid(*pictures, grid_columns=2)) if pictures else scene
    return layout.Blueprint(views, layout.TimePanel(timeline="time", state="collapsed"), collapse_panels=True)


def _log_fixed(stream: Any, clip: Clip) -> None:
    stream.log("world", rr.ViewCoordinates.RIGHT_HAND_Z_UP, static=True)
    paths_m = clip.stacked("objects")["world_from_object"][..., :3, 3].swapaxes(0, 1)
    for track_id, path_m in enumerate(paths_m, start=1):
        line = rr.LineStrips3D([path_m], colors=track_colour(track_id), radii=rr.Radius.ui_points(0.7))
        stream.log(f"world/paths/{track_id}", line, static=True)
    rig_m = np.array([frame.world_from_rig[:3, 3] for frame in clip])
    if np.ptp(rig_m, axis=0).max() > 0.01:
        stream.log("world/paths/rig", rr.LineStrips3D([rig_m], colors=WHITE, radii=rr.Radius.ui_points(1)), static=True)
    for name, reading in clip[0].items():
        if isinstance(reading, CameraReading):
            size = reading.grid.width, reading.grid.height
            lens = rr.Pinhole(image_from_camera=reading.intrinsics, resolution=size, image_plane_distance=1.0)
            stream.log(f"world/sensors/{name}", lens, static=True)


def _log_frame(stream: Any, frame: Frame) -> None:
    stream.set_time("time", duration=np.timedelta64(frame.time_ns, "ns"))
    stream.set_time("frame", sequence=frame.index)
    if objects := frame.objects:
        poses = np.array([label.world_from_object for label in objects])
        boxes = rr.Boxes3D(
            sizes=[label.size_m for label in objects],
            centers=poses[:, :3, 3],
            quaternions=Rotation.from_matrix(poses[:, :3, :3]).as_quat(),
            colors=[track_colour(label.track_id) for label in objects],
            labels=list(map(caption, objects)),
        )
        stream.log("world/objects", boxes)
    for name, reading in frame.items():
        path, pose = f"world/sensors/{name}", reading.world_from_sensor
        stream.log(path, rr.Transform3D(translation=pose[:3, 3], mat3x3=pose[:3, :3]))
        if isinstance(reading, CameraReading):
            stream.log(f"{path}/boxes", _boxes(reading))
        if isinstance(reading, BeamReading):
            stream.log(f"{path}/points", _points(reading))
    for name in pictured(frame.clip):
        stream.log(f"{_picture_path(name, frame[name])}/image", _picture(frame[name]))


def _picture(reading: Any) -> Any:
    stored = isinstance(reading, PictureReading) and not getattr(reading.settings, "radiometric", False)
    data = reading.encoded if stored else encoded(picture_of(reading), ".png")
    return rr.EncodedImage(contents=data, media_type="image/png" if data.startswith(b"\x89PNG") else "image/jpeg")


def _boxes(reading: Any) -> Any:
    corners = np.reshape([box.xyxy for box in reading.boxes], (-1, 4))
    return rr.Boxes2D(
        mins=corners[:, :2],
        sizes=corners[:, 2:] - corners[:, :2],
        colors=_packed(np.reshape([track_colour(box.track_id) for box in reading.boxes], (-1, 3))),
        labels=[str(box.track_id) for box in reading.boxes],
        radii=rr.Radius.ui_points(0.5),
    )


def _points(reading: Any) -> Any:
    if reading.settings.kind == "radar":
        colours, radius = velocity_colours(reading.radial_velocity_mps), 1.5
    else:
        colours, radius = RANGE_COLOURS[nearness(reading, np.linalg.norm(reading.points_m, axis=1))], 0.7
    return rr.Points3D(reading.points_m, colors=_packed(colours), radii=rr.Radius.ui_points(radius))


def _packed(colours: Array) -> Array:
    """As 0xRRGGBBAA, which cannot be mistaken for anything else, however few there are."""
    return colours.astype(np.uint32) @ np.array([1 << 24, 1 << 16, 1 << 8], np.uint32) + np.uint32(255)
