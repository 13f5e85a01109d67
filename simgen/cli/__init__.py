"""The command line. Commands import what they need when they run, so that `--help` answers at once."""

import sys
from importlib.metadata import entry_points
from typing import Any

import click

import simgen
from scenarios.errors import InputError, RunError
from simgen.cli.datasets import info, verify
from simgen.cli.doctor import doctor
from simgen.cli.scenarios import check, generate, scenarios
from simgen.cli.views import export, preview, report, view


class _Commands(click.Group):
    """Exit status 2 for bad input and 1 for any other foreseen failure, with no traceback."""

    def list_commands(self, context: click.Context) -> list[str]:
        self._add_plugins()
        return super().list_commands(context)

    def get_command(self, context: click.Context, name: str) -> click.Command | None:
        if name not in self.commands:
            self._add_plugins()
        return super().get_command(context, name)

    def _add_plugins(self) -> None:
        """Packages above this one add commands by an entry point. Ours run without them."""
        for entry in entry_points(group="simgen.commands"):
            try:
                self.commands = {command.name: command for command in entry.load()} | dict(self.commands)
            except ImportError as error:  # as when a user's own module has the package's name
                click.echo(f"Warning: the commands of {entry.name} are left out: {error}", err=True)

    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except BrokenPipeError:
            raise
        except (InputError, RunError, OSError) as error:
            click.echo(f"Error: {error}", err=True)
            sys.exit(2 if isinstance(error, InputError) else 1)


@click.group(cls=_Commands, commands=[generate, check, scenarios, doctor, info, verify, preview, view, report, export])
@click.version_option(simgen.__version__, prog_name="simgen")
def main() -> None:
    """Labelled RGB, thermal, event, LiDAR, radar and audio recordings of drones, from a YAML scenario.

    Start with: simgen generate demo --out out/demo
    """
