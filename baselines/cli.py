"""The commands that this package adds to `simgen`."""

import click

COMMANDS: list[click.Command] = []
