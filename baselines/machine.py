"""The device and the precision that this machine runs a model in."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from scenarios.errors import InputError


def choose_device(asked: str) -> str:
    if asked == "cuda" and not torch.cuda.is_available():
        raise InputError("PyTorch finds no GPU here; use the CPU, or install a CUDA build of PyTorch")
    return asked if asked != "auto" else "cuda" if torch.cuda.is_available() else "cpu"


def choose_precision(asked: str, device: str) -> str:
    if asked != "auto":
        return asked
    if device == "cuda":
        return "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "16"
    # Without instructions of its own, bfloat16 is many times slower than float32.
    return "bf16" if torch.cpu.get_capabilities().get("avx512_bf16") else "32"


@contextmanager
def inference(device: str, precision: str = "auto") -> Iterator[None]:
    """In full precision for a run that asked for it, and else in what suits this machine, which may be another."""
    chosen = choose_precision("32" if precision == "32" else "auto", device)
    half = {"bf16": torch.bfloat16, "16": torch.float16}.get(chosen)
    with torch.inference_mode(), torch.autocast(device, half, enabled=half is not None):
        yield
