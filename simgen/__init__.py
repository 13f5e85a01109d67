"""Synchronized, labelled, multi-sensor recordings of drones."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from scenarios.errors import InputError, RunError
    from scenarios.loading import load_scenario
    from simgen.export.job import export_dataset
    from simgen.running.generate import generate
    from simgen.store.clouds import to_open3d
    from simgen.store.dataset import open_dataset
    from simgen.store.shard import ShardError

__version__ = "0.1.0.dev0"
__all__ = [
    "InputError",
    "RunError",
    "ShardError",
    "export_dataset",
    "generate",
    "load_scenario",
    "open_dataset",
    "to_open3d",
]

# Loaded on first use, so that `simgen --help` answers at once.
_HOMES = {
    "InputError": "scenarios.errors",
    "RunError": "scenarios.errors",
    "ShardError": "simgen.store.shard",
    "export_dataset": "simgen.export.job",
    "generate": "simgen.running.generate",
    "load_scenario": "scenarios.loading",
    "open_dataset": "simgen.store.dataset",
    "to_open3d": "simgen.store.clouds",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'simgen' has no attribute {name!r}")
    return resolve_name(f"{_HOMES[name]}:{name}")
