"""Libraries that are installed only on request."""

from importlib import import_module
from types import ModuleType

from scenarios.errors import RunError


def import_extra(module: str, extra: str) -> ModuleType:
    try:
        return import_module(module)
    except ModuleNotFoundError:
        raise RunError(f"this needs the {extra} extra; in simgen's folder run: pip install '.[{extra}]'") from None
    except ImportError as error:  # Open3D, for one, needs the system's libusb-1.0
        raise RunError(f"{module} is installed but does not load; install the system library in: {error}") from None
