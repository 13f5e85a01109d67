"""`dataset.json`: the scenario that a folder holds, and the clips that it should have."""

import json
from pathlib import Path
from typing import Any

from scenarios.errors import InputError
from simgen.store.shard import check_version

MANIFEST = "dataset.json"


def shard_path(folder: Path, clip_id: str) -> Path:
    return folder / "shards" / f"{clip_id}.h5"


def read_manifest(folder: Path) -> dict[str, Any]:
    path = folder / MANIFEST
    if not path.is_file():
        raise InputError(f"{folder} is not a simgen dataset: it has no {MANIFEST}")
    try:
        manifest = json.loads(path.read_bytes())
        check_version(manifest["format_version"], path)
        return {key: manifest[key] for key in ("format_version", "simgen_version", "backend", "scenario", "clips")}
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{path} is damaged, or was not written by simgen") from None
