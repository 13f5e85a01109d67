"""nuScenes: linked tables, in which a clip is a scene, a frame is a sample and the rig is the ego vehicle."""

import hashlib
import json
from bisect import bisect_left
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from sensors import frames
from sensors.arrays import Array
from simgen.export.files import json_list, note_distortion, quaternion_wxyz, save_picture
from simgen.export.job import Job
from simgen.export.nuscenes_points import lidar_file, radar_file
from simgen.store.clips import Clip, Frame

VERSION = "v1.0-simgen"
_TABLES = (
    *("attribute", "calibrated_sensor", "category", "ego_pose", "instance", "log", "map"),
    *("sample", "sample_annotation", "sample_data", "scene", "sensor", "visibility"),
)
_STOCK_CHANNELS = {"camera": "CAM_FRONT", "lidar": "LIDAR_TOP", "radar": "RADAR_FRONT"}  # which many tools assume
_VISIBILITIES, _VISIBILITY_STEPS = ("v0-40", "v40-60", "v60-80", "v80-100"), (0.4, 0.6, 0.8)
_DAY_US = 86_400_000_000  # between scenes, as tools sort all samples by time

Tables = dict[str, Callable[[Any], None]]


def write(job: Job) -> None:
    channels, folder = _channels(job.dataset.sensors), job.subfolder(VERSION)
    with ExitStack() as stack:
        add = {name: stack.enter_context(json_list(folder / f"{name}.json")) for name in _TABLES}
        for name in job.categories:
            add["category"]({"token": _token("category", name), "name": name, "description": ""})
        for number, level in enumerate(_VISIBILITIES, start=1):
            add["visibility"]({"token": str(number), "level": level, "description": "in the camera that shows most"})
        for sensor, (modality, channel) in channels.items():
            add["sensor"]({"token": _token("sensor", sensor), "channel": channel, "modality": modality})
            job.subfolder("samples", channel)
        # The devkit loads nothing without a map.
        (job.subfolder("maps") / "blank.png").write_bytes(cv2.imencode(".png", np.zeros((8, 8), np.uint8))[1].tobytes())
        blank = {"token": _token("map"), "category": "semantic_prior", "filename": "maps/blank.png"}
        add["map"](blank | {"log_tokens": [_token("log", clip.id) for clip in job.dataset]})
        for number, clip in enumerate(job.dataset):
            _Scene(job, add, channels, clip, number * _DAY_US).write()
    # The devkit keeps `train`, `val` and `test` for its own scenes.
    splits = {f"simgen_{split}": [clip.id for clip in clips] for split, clips in job.splits.items()}
    (folder / "splits.json").write_text(json.dumps(splits, indent=1))


def _token(*identity: object) -> str:
    return hashlib.blake2b("/".join(map(str, identity)).encode(), digest_size=16).hexdigest()


def _channels(kinds: dict[str, str]) -> dict[str, tuple[str, str]]:
    """The modality and the channel of each sensor."""
    found: dict[str, tuple[str, str]] = {}
    for sensor, kind in kinds.items():
        modality = kind if kind in _STOCK_CHANNELS else "camera"
        stock = _STOCK_CHANNELS[modality]
        channel = f"{stock}_{sensor.upper()}" if (modality, stock) in found.values() else stock
        found[sensor] = modality, channel
    return found


def _placed(pose: Array) -> dict[str, Any]:
    return {"translation": pose[:3, 3].tolist(), "rotation": quaternion_wxyz(pose)}


@dataclass
class _Scene:
    job: Job
    add: Tables
    channels: dict[str, tuple[str, str]]
    clip: Clip
    start_us: int

    def write(self) -> None:
        clip, add = self.clip, self.add
        log = {"token": _token("log", clip.id), "logfile": clip.id, "vehicle": "simgen", "location": clip.town}
        add["log"](log | {"date_captured": "1970-01-01"})
        add["scene"](
            {"token": _token("scene", clip.id), "log_token": log["token"], "name": clip.id}
            | {"description": f"{clip.town}, {clip.weather}"}
            | self._chain("sample", "sample")
        )
        for track in clip.tracks:
            add["instance"](
                {"token": _token("instance", clip.id, track["track_id"]), "model": track["model"]}
                | {"category_token": _token("category", track["category"]), "track_id": track["track_id"]}
                | self._chain("annotation", f"annotation {track['track_id']}")
            )
        sensor_from_rig = {sensor: self._calibrate(sensor, clip[0][sensor]) for sensor in self.channels}
        for place, frame in enumerate(self.job.frames(clip)):
            sample = self._link("sample", place) | {"timestamp": self.start_us + frame.time_ns // 1000}
            add["sample"](sample | {"scene_token": _token("scene", clip.id)})
            for sensor in self.channels:
                world_from_rig = frame[sensor].world_from_sensor @ sensor_from_rig[sensor]
                self._sample_data(sample, self._link(f"data {sensor}", place), frame, sensor, world_from_rig)
            self._annotations(sample, place, frame)

    def _link(self, chain: str, place: int) -> dict[str, Any]:
        """The token of a record, and those of its neighbours in time."""
        places = {"token": place, "prev": place - 1, "next": place + 1}
        return {key: _token(chain, self.clip.id, at) if 0 <= at < len(self.clip) else "" for key, at in places.items()}

    def _chain(self, noun: str, chain: str) -> dict[str, Any]:
        first, last = (self._link(chain, place)["token"] for place in (0, len(self.clip) - 1))
        return {f"nbr_{noun}s": len(self.clip), f"first_{noun}_token": first, f"last_{noun}_token": last}

    def _calibrate(self, sensor: str, reading: Any) -> Array:
        modality, rig_from_sensor, intrinsics = self.channels[sensor][0], reading.settings.rig_from_sensor, []
        sensor_from_rig = frames.invert(rig_from_sensor)
        if modality == "radar":  # nuScenes' radars are forward-left-up
            rig_from_sensor = rig_from_sensor @ frames.pose(frames.FORWARD_RIGHT_DOWN)
        if modality == "camera":
            intrinsics = reading.intrinsics.tolist()
            note_distortion(self.job, reading)
        self.add["calibrated_sensor"](
            {"token": _token("calibration", self.clip.id, sensor), "sensor_token": _token("sensor", sensor)}
            | {"camera_intrinsic": intrinsics}
            | _placed(rig_from_sensor)
        )
        return sensor_from_rig

    def _sample_data(self, sample: dict[str, Any], link: dict[str, Any], frame: Frame, sensor: str, ego: Array) -> None:
        reading, (modality, channel) = frame[sensor], self.channels[sensor]
        folder, stem = self.job.folder / "samples" / channel, f"{self.clip.id}__{channel}__{sample['timestamp']}"
        if modality == "camera":
            path = save_picture(self.job, reading, folder, stem)
            described = {"fileformat": path.suffix[1:], "width": reading.grid.width, "height": reading.grid.height}
        else:
            path = folder / (f"{stem}.pcd.bin" if modality == "lidar" else f"{stem}.pcd")
            path.write_bytes(lidar_file(reading) if modality == "lidar" else radar_file(frame, sensor))
            described = {"fileformat": "pcd", "width": 0, "height": 0}
        self.add["ego_pose"]({"token": link["token"], "timestamp": sample["timestamp"]} | _placed(ego))
        self.add["sample_data"](
            link
            | {"sample_token": sample["token"], "timestamp": sample["timestamp"], "ego_pose_token": link["token"]}
            | {"calibrated_sensor_token": _token("calibration", self.clip.id, sensor), "is_key_frame": True}
            | {"filename": f"samples/{channel}/{path.name}"}
            | described
        )

    def _annotations(self, sample: dict[str, Any], place: int, frame: Frame) -> None:
        readings = {
            modality: [frame[sensor] for sensor, (own, _) in self.channels.items() if own == modality]
            for modality in _STOCK_CHANNELS
        }
        for label in frame.objects:
            track_id, (length, width, height) = label.track_id, label.size_m.tolist()
            visible = max((each.all_boxes[track_id - 1].visible_fraction for each in readings["camera"]), default=0)
            self.add["sample_annotation"](
                self._link(f"annotation {track_id}", place)
                | {"sample_token": sample["token"], "instance_token": _token("instance", self.clip.id, track_id)}
                | {"visibility_token": str(bisect_left(_VISIBILITY_STEPS, visible) + 1), "attribute_tokens": []}
                | {
                    f"num_{beam}_pts": sum(each.returns[track_id] for each in readings[beam])
                    for beam in ("lidar", "radar")
                }
                | {"size": [width, length, height], "difficulty": label.difficulty}
                | _placed(label.world_from_object)
            )
