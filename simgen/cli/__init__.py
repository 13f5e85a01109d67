"""The command line. Commands import what they need when they run, so that `--help` answers at once."""

import sys
from typing import Any

import click

import simgen
from scenarios.errors import InputError, RunError
from simgen.cli.datasets import info, preview, verify
from simgen.cli.doctor import doctor
from simgen.cli.scenarios import check, generate, scenarios


class _Commands(click.Group):
    """Exit status 2 for bad input and 1 for any other foreseen failure, with no traceback."""

    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except BrokenPipeError:
            raise
        except (InputError, RunError, OSError) as error:
            click.echo(f"Error: {error}", err=True)
            sys.exit(2 if isinstance(error, InputError) else 1)


@click.group(cls=_Commands, commands=[generate, check, scenarios, doctor, info, verify, preview])
@click.version_option(simgen.__version__, prog_name="simgen")
def main() -> None:
    """Labelled RGB, thermal, event, LiDAR and radar recordings of drones, from a YAML scenario.

    Start with: simgen generate demo --out out/demo
    """
