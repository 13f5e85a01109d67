"""Reaching a server: its address, its version, and how long to wait for it."""

import os
import re
import time
from typing import Any

from scenarios.errors import InputError, RunError

VERSION = "0.9.16"

try:
    import carla
except ImportError as error:
    raise RunError(
        f"CARLA needs its extra (Python 3.12 at most). In simgen's folder: pip install '.[carla]' ({error})"
    ) from None

_GREETING_S = 5.0
_CLIENT_THREADS = 4


class NoAnswerError(RunError):
    """Nothing at the address answers as CARLA does."""


class Link:
    def __init__(self, address: str) -> None:
        match = re.fullmatch(r"([\w.-]+):(\d{1,5})", address.strip(), re.ASCII)
        if not match or not 0 < int(match[2]) < 65536:
            raise InputError(f"write a CARLA server as HOST:PORT, as in 127.0.0.1:2000 (got {address!r})")
        self.address, self.host, self.port = match[0], match[1], int(match[2])
        given = os.environ.get("SIMGEN_CARLA_TIMEOUT_S", "20")
        if not re.fullmatch(r"\d{1,4}(\.\d+)?", given, re.ASCII) or float(given) < 0.1:
            raise InputError(f"SIMGEN_CARLA_TIMEOUT_S must be 0.1 to 9999 seconds (got {given!r})")
        self.timeout_s = float(given)
        self.greeting_s = min(self.timeout_s, _GREETING_S)

    def connect(self, patience_s: float = 0.0) -> Any:
        """A new client, since one that has lost its server never finds it again."""
        deadline = time.monotonic() + patience_s
        while True:
            try:
                client = carla.Client(self.host, self.port, _CLIENT_THREADS)
                client.set_timeout(self.greeting_s)
                versions = client.get_client_version(), client.get_server_version()
                break
            except RuntimeError:
                if time.monotonic() > deadline:
                    raise NoAnswerError(
                        f"no CARLA server answers at {self.address}; start one with ./CarlaUE4.sh -RenderOffScreen "
                        f"-carla-rpc-port={self.port}, and give it time to load"
                    ) from None
                time.sleep(0.2)
        # Another version's world snapshot would abort the process, so this comes before `get_world`.
        if versions != (VERSION, VERSION):
            raise RunError(
                f"simgen needs CARLA {VERSION}; the server at {self.address} is {versions[1]} "
                f"and the installed client is {versions[0]}"
            )
        client.set_timeout(self.timeout_s)
        return client
