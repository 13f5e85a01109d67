"""The output folder: whether a run may write there, and what is left for it to do."""

import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from filelock import FileLock
from tqdm import tqdm

import simgen
from scenarios.errors import InputError, RunError
from scenarios.plans import ClipPlan
from scenarios.schema import Scenario
from simgen.running.machine import cores
from simgen.store.manifest import MANIFEST, read_manifest
from simgen.store.shard import FORMAT_VERSION, fault_of, fingerprint

_LOCK, _DRAFT = ".dataset.lock", ".dataset.partial"


def _nearest_existing(folder: Path) -> Path:
    return next(path for path in (folder, *folder.parents) if path.exists())


def check_folder(folder: Path, scenario: Scenario, backend: str) -> None:
    """Refuse a folder that holds anything but this scenario's dataset, or fewer clips of it."""
    existing = _nearest_existing(folder)
    if not existing.is_dir():
        raise InputError(f"{existing} is a file; give a folder")
    names = {path.name for path in folder.iterdir()} - {_LOCK, _DRAFT} if existing == folder else set()
    if not names:
        return
    if MANIFEST not in names:
        raise InputError(f"{folder} holds other files ({min(names)}); give a new or an empty folder")
    manifest = read_manifest(folder)
    held = manifest["scenario"] | {key: manifest[key] for key in ("backend", "simgen_version")}
    asked = scenario.model_dump(mode="json") | {"backend": backend, "simgen_version": simgen.__version__}
    if scenario.clips > held.get("clips", 0):
        held["clips"] = scenario.clips
    if differences := _differences(held, asked, ""):
        raise InputError(
            f"{folder} holds another scenario's dataset; give a new folder. Only `clips` may rise. "
            f"These differ: {'; '.join(differences)}"
        )


def _differences(held: Any, asked: Any, key: str) -> list[str]:
    if isinstance(held, list) and isinstance(asked, list) and len(held) == len(asked) and isinstance(held[0], dict):
        held, asked = dict(enumerate(held)), dict(enumerate(asked))
    if isinstance(held, dict) and isinstance(asked, dict):
        found = [d for k in held | asked for d in _differences(held.get(k), asked.get(k), f"{key}.{k}".lstrip("."))]
        return found or ([] if list(held) == list(asked) else [f"the order of {key}"])
    return [] if held == asked else [f"{key} ({_brief(held)} there, {_brief(asked)} here)"]


def _brief(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_brief, value))}]"
    return str(value.get("name", "present") if isinstance(value, dict) else "absent" if value is None else value)


def check_space(folder: Path, needed_bytes: float) -> None:
    free = shutil.disk_usage(_nearest_existing(folder)).free
    if needed_bytes > free:
        raise RunError(
            f"the clips need about {needed_bytes / 1e9:,.2f} GB, and {folder} has {free / 1e9:,.2f} GB free; "
            "free some space, lower `clips`, or split the run with --part"
        )


def claim_folder(folder: Path, scenario: Scenario, backend: str, plans: list[ClipPlan]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    keys = ("id", "town", "weather", "weather_weight", "split")
    manifest = {
        "format_version": FORMAT_VERSION,
        "simgen_version": simgen.__version__,
        "backend": backend,
        "scenario": scenario.model_dump(mode="json"),
        "clips": [{key: getattr(plan, key) for key in keys} | {"frames": scenario.frames} for plan in plans],
    }
    with FileLock(folder / _LOCK):
        check_folder(folder, scenario, backend)  # again: another run may have come first
        with (folder / _DRAFT).open("w") as draft:
            json.dump(manifest, draft, indent=1)
            draft.flush()
            os.fsync(draft.fileno())
        (folder / _DRAFT).replace(folder / MANIFEST)
        (folder / "shards").mkdir(exist_ok=True)


def faults(paths: list[Path], scenario: dict[str, Any], progress: bool) -> dict[Path, str]:
    """The shards among these that are not whole, with what is wrong."""
    with ThreadPoolExecutor(cores()) as threads:
        checked = threads.map(partial(fault_of, dataset=fingerprint(scenario)), paths)
        found = list(tqdm(checked, "checking shards", len(paths), leave=False, disable=not progress, delay=1))
    return {path: fault for path, fault in zip(paths, found, strict=True) if fault}
