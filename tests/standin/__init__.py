"""A stand-in for a CARLA server, on 127.0.0.1, for the real client to talk to."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import msgpack


class StandIn:
    """The server has a process of its own, since the client holds Python's lock during some calls."""

    def __init__(self):
        self.port = 0
        self.start()

    def start(self):
        """After the first time, on the same port."""
        self.process = subprocess.Popen(
            [sys.executable, "-m", "tests.standin.server", str(self.port)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=Path(__file__).parents[2],
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        )
        self.port = int(self.process.stdout.readline())
        self.address = f"127.0.0.1:{self.port}"

    def close(self):
        self.process.kill()
        self.process.communicate()

    def play(self, **faults):
        """Replace the faults.

        Lasting ones: `version`, `late`, `stale`, `stuck`, `radial_depth` and `sweep_deg`. One that comes once:
        `strike` ("drop", "die", or "hang" for `hang_s`), `after` so many ticks of a clip.
        """
        self._call("standin_faults", faults)

    @property
    def state(self):
        return self._call("standin_state")[1]

    def _call(self, name, *arguments):
        with socket.create_connection(("127.0.0.1", self.port), timeout=60) as connection:
            connection.sendall(msgpack.packb([0, 0, name, [[False], *arguments]]))
            with connection.makefile("rb", buffering=0) as replies:
                return next(msgpack.Unpacker(replies))[3][0]
