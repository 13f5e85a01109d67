"""What this machine can run."""

import os
import sys

from scenarios.errors import RunError

INSTALL_LLVM = "brew install llvm@19" if sys.platform == "darwin" else "sudo apt-get install -y llvm"


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def start_device(device: str) -> str:
    """Start `cpu`, `cuda`, or for `auto` the first of `cuda` and `cpu` that traces a ray. Gives its name."""
    import drjit as dr
    import mitsuba as mi

    from sensors.jit import use_device

    if device != "cpu":
        try:
            use_device("cuda")
            mi.load_dict({"type": "scene", "ball": {"type": "sphere"}}).ray_test(mi.Ray3f(0, mi.Vector3f(0, 0, 1)))[0]
            return "cuda"
        except (ImportError, RuntimeError):
            if device == "cuda":
                raise RunError("no NVIDIA GPU with a working driver and OptiX was found; use --device cpu") from None
    if not dr.has_backend(dr.JitBackend.LLVM):
        raise RunError(f"the ray tracer needs the LLVM library. Install it with: {INSTALL_LLVM}")
    use_device("cpu")
    return "cpu"
