"""`simgen doctor`."""

import platform
import shutil

import click

import simgen
from scenarios.errors import RunError
from simgen.cli.words import bytes_in_words


def _line(name: str, text: str) -> None:
    click.echo(f"{name:<9} {text}")


@click.command()
def doctor() -> None:
    """Say what this machine can run, and what to install for the rest."""
    from simgen.running.machine import cores, start_device

    _line("simgen", f"{simgen.__version__} on Python {platform.python_version()}, {platform.system()}")
    _line("machine", f"{cores()} cores, {bytes_in_words(shutil.disk_usage('.').free)} free in this folder")
    working = []
    for device in ("cpu", "cuda"):
        try:
            working.append(start_device(device))
            _line(device, "ready")
        except RunError as error:
            _line(device, f"not ready: {error}")
    if not working:
        raise RunError("no device can trace rays; datasets can be read here, but not generated")
