"""`simgen doctor`."""

import platform
import shutil
from importlib.metadata import PackageNotFoundError, version

import click

import simgen
from scenarios.errors import RunError
from simgen.cli.words import bytes_in_words


def _line(name: str, text: str) -> None:
    click.echo(f"{name:<9} {text}")


_EXTRAS = {
    "carla": (["carla"], "--backend carla (Python 3.12 at most)"),
    "ray": (["ray"], "--ray"),
    "train": (["torch", "timm", "lightning"], "training the baselines"),
    "view": (["rerun-sdk", "open3d"], "`simgen view` and Open3D clouds"),
}


def _extra(name: str) -> str:
    packages, purpose = _EXTRAS[name]
    try:
        return "installed: " + ", ".join(f"{package} {version(package)}" for package in packages)
    except PackageNotFoundError:
        return f"not installed; for {purpose}, in simgen's folder: pip install '.[{name}]'"


@click.command()
@click.option("--carla", "servers", multiple=True, metavar="HOST:PORT", help="Also check this idle CARLA server.")
def doctor(servers: tuple[str, ...]) -> None:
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
    for name in _EXTRAS:
        _line(name, _extra(name))
    if not working:
        raise RunError("no device can trace rays; datasets can be read here, but not generated")
    for server in servers:
        from simgen.stages.carla.checkup import check_server

        start_device(working[0])
        for name, finding in check_server(server):
            _line(name, finding)
