"""KITTI's 3D object benchmark: one camera, and one LiDAR if there is any."""

from bisect import bisect_left
from itertools import count
from typing import Any

import numpy as np

from annotate.objects import ObjectLabel
from scenarios.errors import InputError
from sensors import frames
from sensors.readings import Box
from simgen.export.files import note_distortion, save_picture
from simgen.export.job import Job
from simgen.store.clips import Frame

_OCCLUSION_STEPS = (0.05, 0.5)  # fully visible, partly hidden, largely hidden
_MOST_TILT_DEG = 25


def write(job: Job) -> None:
    lidars = [name for name, kind in job.dataset.sensors.items() if kind == "lidar"]
    cameras = [name for name in job.dataset.sensors if name not in lidars]
    if len(cameras) != 1 or len(lidars) > 1:
        raise InputError(f"kitti holds one camera and at most one lidar, not {' and '.join(job.dataset.sensors)}")
    job.note("KITTI's boxes only turn about the camera's vertical axis, so the roll and pitch of objects are lost")
    # All frames have labels, so all are in `training`, and ImageSets has the splits.
    folders = {
        name: job.subfolder("training", name) for name in ["image_2", "label_2", "calib"] + ["velodyne"] * len(lidars)
    }
    stems = (f"{number:06d}" for number in count())
    with (job.folder / "frames.csv").open("w") as index:
        index.write("name,clip,frame\n")
        for split, clips in job.splits.items():
            with (job.subfolder("ImageSets") / f"{split}.txt").open("w") as listed:
                for frame in (frame for clip in clips for frame in job.frames(clip)):
                    stem = next(stems)
                    _write_frame(job, frame, cameras[0], lidars[0] if lidars else None, folders, stem)
                    listed.write(f"{stem}\n")
                    index.write(f"{stem},{frame.clip.id},{frame.index}\n")


def _write_frame(job: Job, frame: Frame, camera: str, lidar: str | None, folders: dict[str, Any], stem: str) -> None:
    reading = frame[camera]
    note_distortion(job, reading)
    if -reading.world_from_sensor[2, 1] < np.cos(np.radians(_MOST_TILT_DEG)):
        job.note(
            f"{camera} is tilted by over {_MOST_TILT_DEG} degrees, and its 3D boxes tilt with it, so they do not fit "
            "their objects; nuscenes keeps the whole attitude"
        )
    save_picture(job, reading, folders["image_2"], stem, ".png")
    shown = [(frame.objects[box.track_id - 1], box) for box in reading.boxes]
    lines = [_label(label, box, reading.grid, job.wants(label)) for label, box in shown]
    (folders["label_2"] / f"{stem}.txt").write_text("".join(lines))

    world_from_rig = frame.world_from_rig
    world_from_lidar = frame[lidar].world_from_sensor if lidar else world_from_rig
    matrices = {f"P{number}": reading.intrinsics @ np.eye(3, 4) for number in range(4)} | {
        "R0_rect": np.eye(3),
        "Tr_velo_to_cam": (frames.invert(reading.world_from_sensor) @ world_from_lidar)[:3],
        "Tr_imu_to_velo": (frames.invert(world_from_lidar) @ world_from_rig)[:3],
    }
    lines = [f"{name}: {' '.join(f'{v:.9e}' for v in matrix.ravel().tolist())}\n" for name, matrix in matrices.items()]
    (folders["calib"] / f"{stem}.txt").write_text("".join(lines))
    if lidar:
        points = np.column_stack([frame[lidar].points_m, frame[lidar].intensity]).astype("<f4", copy=False)
        (folders["velodyne"] / f"{stem}.bin").write_bytes(points.tobytes())


def _label(label: ObjectLabel, box: Box, grid: Any, wanted: bool) -> str:
    assert box.xyxy is not None and box.full_xyxy is not None
    corners = " ".join(f"{side:.2f}" for side in box.xyxy.tolist())
    if not wanted:
        return f"DontCare -1 -1 -10 {corners} -1 -1 -1 -1000 -1000 -1000 -10\n"
    full = box.full_xyxy.reshape(2, 2)
    inside = np.diff(full.clip(0, (grid.width, grid.height)), axis=0).prod() / np.diff(full, axis=0).prod()
    occluded = bisect_left(_OCCLUSION_STEPS, 1 - box.visible_fraction / inside)
    length, width, height = label.size_m.tolist()
    (x, y, z), nose = box.camera_from_object[:3, 3].tolist(), box.camera_from_object[:3, 0]
    rotation_y = np.arctan2(-nose[2], nose[0])
    alpha = (rotation_y - np.arctan2(x, z) + np.pi) % (2 * np.pi) - np.pi
    # The place is the centre of the box's floor. Two decimals, KITTI's own, are too few for a drone.
    placed = " ".join(f"{value:.4f}" for value in (height, width, length, x, y + height / 2, z, rotation_y))
    return f"{label.category.capitalize()} {1 - inside:.2f} {occluded} {alpha:.4f} {corners} {placed}\n"
