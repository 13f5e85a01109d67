"""PyTorch data sets, models, metrics and training, straight from shards."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from baselines.running import evaluate, predict
    from baselines.scoring import score
    from baselines.training import train

__all__ = ["evaluate", "predict", "score", "train"]

# Loaded on first use, so that `simgen --help` answers at once, and `score` needs no PyTorch.
_HOMES = {"evaluate": "running", "predict": "running", "score": "scoring", "train": "training"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'baselines' has no attribute {name!r}")
    if name != "score":
        resolve_name("baselines.catalogue:require_extra")()
    return resolve_name(f"baselines.{_HOMES[name]}:{name}")
