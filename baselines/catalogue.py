"""The tables of models and tasks. Both are named, not imported, as PyTorch takes seconds to load."""

import os
from importlib.util import find_spec
from pkgutil import resolve_name
from typing import Any

from scenarios.errors import InputError, choices

MODELS = {
    "center": "baselines.pose.models:Center",
    "yolo6d": "baselines.pose.models:Yolo6d",
    "lgfusionnet": "baselines.pose.models:LgFusionNet",
    "rangefusion": "baselines.pose.models:RangeFusion",
    "tame": "baselines.audio.tame:Tame",
    "tame-phase": "baselines.audio.tame:TamePhase",
    "drone-or-not": "baselines.audio.presence:DroneOrNot",
    "onestream": "baselines.tracking.onestream:OneStream",
    "mil": "baselines.tracking.single:Mil",
    "mot": "baselines.tracking.multiple:Mot",
    "kalman": "baselines.trajectory.kalman:Kalman",
    "lstm": "baselines.trajectory.networks:Lstm",
    "uavstrajectory": "baselines.trajectory.networks:UavsTrajectory",
    "more-ground": "baselines.grounding.more:MoreGround",
    "track-ground": "baselines.grounding.track:TrackGround",
    "ua-cmdet": "baselines.vehicles.ua_cmdet:UaCmdet",
}
TASKS = {
    "detection": "baselines.pose.metrics:DETECTION",
    "pose": "baselines.pose.metrics:POSE",
    "location": "baselines.audio.metrics:LOCATION",
    "presence": "baselines.audio.metrics:PRESENCE",
    "sot": "baselines.tracking.single_metrics:SOT",
    "mot": "baselines.tracking.multiple_metrics:MOT",
    "trajectory": "baselines.trajectory.metrics:TRAJECTORY",
    "grounding": "baselines.grounding.metrics:GROUNDING",
    "oriented": "baselines.vehicles.metrics:ORIENTED",
}


def look_up(name: str, table: dict[str, str], what: str) -> tuple[str, Any]:
    """The name as the table spells it, and what it stands for."""
    spelt = name.strip().lower().replace("_", "-")
    if spelt not in table:
        raise InputError(f"no {what} {name!r}; {choices(name, table)}")
    return spelt, resolve_name(table[spelt])


def require_extra() -> None:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    if missing := [
        name for name in ("torch", "lightning", "timm", "safetensors", "transformers") if not find_spec(name)
    ]:
        raise InputError(f"this needs {missing[0]}; in simgen's folder, run: pip install '.[train]'")
