"""Labels as columns, with a row for each object in each frame."""

from typing import TYPE_CHECKING, Any

import numpy as np

from sensors import frames
from sensors.arrays import Array
from simgen.store.clips import Clip
from simgen.store.dataset import Dataset
from simgen.store.selection import family, in_turn, levels_of

if TYPE_CHECKING:
    import pandas


def label_table(dataset: Dataset) -> "pandas.DataFrame":
    import pandas

    parts = [label_columns(clip, dataset.filters.difficulty) for clip in in_turn(dataset, "reading labels")]
    return pandas.DataFrame(
        {name: np.concatenate([part[name] for part in parts]) for name in parts[0]} if parts else {}
    )


def label_columns(clip: Clip, levels: tuple[str, ...] = ()) -> dict[str, Array]:
    """The columns of one clip, for the objects of these levels of difficulty or of all."""
    objects, tracks = clip.stacked("objects"), clip.tracks
    poses = objects["world_from_object"]
    first, settings = next(iter(clip.sensors.items()))
    world_from_rig = clip.stacked(f"sensors/{first}/world_from_sensor") @ frames.invert(settings.rig_from_sensor)
    # Not the rig's nose, which has no heading when it points straight down.
    rig_yaw_deg = np.degrees(np.arctan2(-world_from_rig[..., 0, 1], world_from_rig[..., 1, 1]))
    attitude = _attitude_deg(poses)
    columns: dict[str, Any] = {
        "clip": np.array(clip.id, object),
        **{key: np.array(getattr(clip, key), object) for key in ("town", "weather", "split")},
        "frame": np.array(clip.indices)[:, None],
        "time_ns": clip.stacked("time_ns"),
        "track_id": objects["track_id"].astype(int),
        **{key: np.array([track[key] for track in tracks], object) for key in ("category", "model")},
        **_named("length_m width_m height_m", np.reshape([track["size_m"] for track in tracks], (-1, 3))),
        **_named("x_m y_m z_m", poses[..., :3, 3]),
        **_named("yaw_deg pitch_deg roll_deg", attitude),
        "yaw_from_rig_deg": (attitude[..., 0] - rig_yaw_deg + 180) % 360 - 180,
        **_named("vx_mps vy_mps vz_mps", objects["velocity_mps"]),
        "distance_m": objects["distance_m"],
        "difficulty_score": objects["difficulty_score"],
        "difficulty": levels_of(objects["difficulty_score"]),
    }
    for name, settings in clip.sensors.items():
        columns |= {f"{name}_{key}": values for key, values in _sightings(clip, name, settings.kind).items()}
    wanted = np.isin(columns["difficulty"], levels) if levels else np.ones(objects.shape, bool)
    return {name: np.broadcast_to(values, objects.shape)[wanted] for name, values in columns.items()}


def _named(names: str, vectors: Array) -> dict[str, Array]:
    return dict(zip(names.split(), np.moveaxis(vectors, -1, 0), strict=True))


def _attitude_deg(poses: Array) -> Array:
    """Yaw, pitch and roll, as `sensors.frames.rotation` takes them."""
    yaw = np.arctan2(poses[..., 1, 0], poses[..., 0, 0])
    pitch = np.arcsin(poses[..., 2, 0].clip(-1, 1))
    roll = np.arctan2(poses[..., 2, 1], poses[..., 2, 2])
    return np.degrees(np.stack([yaw, pitch, roll], axis=-1))


def _sightings(clip: Clip, name: str, kind: str) -> dict[str, Array]:
    match family(kind):
        case "camera":
            boxes = clip.stacked(f"sensors/{name}/boxes")
            corners = np.where(boxes["xyxy"].any(axis=-1, keepdims=True), boxes["xyxy"], np.nan)
            measures = ("visible_fraction", "area_px", "contrast_to_noise")
            return _named("x1 y1 x2 y2", corners) | {key: boxes[key] for key in measures}
        case "beam":
            return {"returns": clip.stacked(f"sensors/{name}/returns")["returns"].astype(int)}
    return {}
