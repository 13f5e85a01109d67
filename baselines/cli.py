"""The commands that this package adds to `simgen`."""

import json
from pathlib import Path
from typing import Any

import click

import baselines
from baselines.catalogue import MODELS, TASKS
from scenarios.errors import InputError
from simgen.cli.words import counted

_SPLITS = click.Choice(["train", "val", "test", "all"], case_sensitive=False)
_data = click.option("--data", required=True, type=Path, metavar="DIR", help="A dataset.")
_split = click.option("--split", type=_SPLITS, default="test", show_default=True)
_stride = click.option("--stride", default=1, metavar="N", help="Score every N-th frame of each clip.")
_device = click.option(
    "--device", type=click.Choice(["auto", "cpu", "cuda"], case_sensitive=False), default="auto", show_default=True
)
_json = click.option("--json", "as_json", is_flag=True, help="Print every score, as JSON.")


def _show(scores: dict[str, Any], as_json: bool = False) -> None:
    from baselines.tables import as_text

    click.echo(json.dumps(scores, indent=1) if as_json else as_text(scores))


@click.command(epilog=f"Models: {', '.join(MODELS)}.")
@click.argument("model")
@_data
@click.option("--out", required=True, type=Path, metavar="RUN", help="A new folder, or this run's own.")
@click.option(
    "--preset",
    type=click.Choice(["cpu", "paper", "sim2real"], case_sensitive=False),
    help="[default: paper with a GPU, else cpu]",
)
@click.option("--set", "overrides", multiple=True, metavar="KEY=VALUE", help="Change a key, as in sensors=[ir].")
def train(**options: Any) -> None:
    """Train a MODEL on the train split, and score it on the val split.

    The same command goes on where it stopped.
    """
    if scores := baselines.train(**options):
        _show(scores)


@click.command()
@click.argument("run", type=Path)
@_data
@_split
@_stride
@_device
@_json
def evaluate(as_json: bool, **options: Any) -> None:
    """Score a trained RUN on a dataset."""
    _show(baselines.evaluate(**options), as_json)


@click.command()
@click.argument("run", type=Path)
@click.argument("inputs", nargs=-1, required=True, type=Path, metavar="INPUT...")
@click.option("--out", required=True, type=Path, metavar="FILE.json")
@click.option("--split", type=_SPLITS, default="all", show_default=True, help="Of a dataset.")
@click.option("--draw", type=Path, metavar="DIR", help="Also draw the predictions, into this new folder.")
@click.option("--sentence", metavar="TEXT", help="For a grounding model: what to find in one video.")
@_device
def predict(out: Path, **options: Any) -> None:
    """Write what a trained RUN finds in a dataset, or in pictures, videos and folders of them."""
    if out.suffix.lower() != ".json" or out.is_dir():
        raise InputError(f"--out {out}: give the name of a .json file")
    if out.is_file() and not out.read_bytes().startswith((b"[]", b'[{"clip": ', b'[{"file_name": ')):
        raise InputError(f"--out {out}: this file holds something other than predictions; give another name")
    out.parent.mkdir(parents=True, exist_ok=True)
    rows = baselines.predict(**options)
    from simgen.outputs import new_file

    with new_file(out) as draft:
        draft.write_text("[" + ",\n".join(map(json.dumps, rows)) + "]\n", "utf-8")
    click.echo(f"{out} holds {counted(len(rows), 'prediction')}")


@click.command(epilog=f"Tasks: {', '.join(TASKS)}.")
@click.argument("task")
@_data
@click.option("--predictions", required=True, type=Path, metavar="PATH", help="JSON, or a tracker's results.")
@_split
@_stride
@_json
def score(as_json: bool, **options: Any) -> None:
    """Score any model's predictions for a TASK."""
    _show(baselines.score(**options), as_json)


COMMANDS = [train, evaluate, predict, score]
