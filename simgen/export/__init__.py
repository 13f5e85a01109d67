"""Datasets in the formats of other tools."""

from typing import NamedTuple


class Format(NamedTuple):
    """Writers are named, not imported, so that `--help` can list them at once."""

    writer: str  # a module of this package, with `write(job)`
    takes: tuple[str, ...]  # kinds of sensor, or their families `camera` and `beam`
    default: tuple[str, ...] = ()  # the first sensor of each of these; with none, all that it takes
    sequences: bool = False  # whether a clip must keep every frame of its stride
    flaws: bool = False  # whether it takes those of `simgen.store.flaws`


FORMATS = {
    "coco": Format("coco", ("camera",), ("camera",)),
    "yolo": Format("yolo", ("camera",), ("camera",)),
    "yolo-obb": Format("yolo_obb", ("camera",), ("camera",), flaws=True),
    "dota": Format("dota", ("camera",), ("camera",), flaws=True),
    "mot": Format("mot", ("camera",), ("camera",), sequences=True),
    "got10k": Format("got10k", ("camera",), ("camera",), sequences=True),
    "anti-uav": Format("anti_uav", ("camera",), ("ir",), sequences=True),
    "more-uav": Format("more_uav", ("camera",), ("camera",), sequences=True),
    "kitti": Format("kitti", ("camera", "lidar"), ("camera", "lidar")),
    "nuscenes": Format("nuscenes", ("camera", "lidar", "radar"), sequences=True),
    "mcap": Format("mcap", ("camera", "lidar", "radar"), sequences=True),
    "pcd": Format("pcd", ("lidar", "radar")),
    "wav": Format("wav", ("audio",), sequences=True),
}
