"""The command line as real processes, and ways to compare what it leaves."""

import os
import subprocess
import sys
import time
from pathlib import Path

import h5py
import pytest

SIMGEN = [sys.executable, "-m", "simgen"]
ROOT = Path(__file__).parent.parent


def run(*arguments, **options):
    return subprocess.run([*SIMGEN, *map(str, arguments)], capture_output=True, text=True, cwd=ROOT, **options)


def start(*arguments):
    """In a session of its own, so that `members` can find all that it starts."""
    command = ["env", "--default-signal=INT", *SIMGEN, *map(str, arguments)]  # a background job ignores Ctrl-C
    return subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, cwd=ROOT, start_new_session=True
    )


def members(process):
    """The ids of the live processes in a started process's session."""
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            state, _, _, session, *_ = stat.read_text().rpartition(")")[2].split()
        except OSError:
            continue
        if int(session) == process.pid and state != "Z":
            found.append(int(stat.parent.name))
    return found


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


def contents(folder):
    """Every attribute and table of every shard, as plain h5py reads them."""
    found = {}
    for path in sorted(Path(folder).glob("shards/*.h5")):
        with h5py.File(path) as shard:
            names = []
            shard.visit(names.append)
            tables = {name: shard[name][()].tobytes() for name in names if isinstance(shard[name], h5py.Dataset)}
            found[path.name] = hash(tuple(sorted((tables | dict(shard.attrs)).items())))
    assert found, f"no shards in {folder}"
    return found


def in_namespaces(*kinds):
    """The start of a command that runs in namespaces of its own; skips the test where there are none."""
    command = ["unshare", *(["--map-root-user"] if os.geteuid() else []), *kinds]
    try:
        subprocess.run([*command, "true"], check=True, capture_output=True)
    except (OSError, subprocess.CalledProcessError):
        pytest.skip("needs Linux namespaces")
    return command
