"""The commands that take a dataset."""

import json
from collections import Counter
from pathlib import Path

import click

import simgen
from scenarios.errors import RunError
from simgen.cli.expressions import expression_figures, expression_lines, list_expressions
from simgen.cli.words import bytes_in_words, counted, tally

_folder = click.argument("folder", metavar="DIR", type=Path)


@click.command()
@_folder
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.option("--expressions", "listed", is_flag=True, help="List its referring expressions instead.")
def info(folder: Path, as_json: bool, listed: bool) -> None:
    """Say what the dataset in DIR holds."""
    dataset = simgen.open_dataset(folder)
    if listed:
        return list_expressions(dataset, as_json)
    groups = {f"{key}s": Counter(getattr(clip, key) for clip in dataset) for key in ("split", "town", "weather")}
    sensors = dataset.sensors
    frames, size = sum(map(len, dataset)), sum(clip.path.stat().st_size for clip in dataset)
    if as_json:
        totals = {"clips": len(dataset), "frames": frames, "bytes": size, "missing": dataset.missing}
        rest = {"backend": dataset.backend, "sensors": sensors, "scenario": dataset.scenario}
        click.echo(json.dumps(totals | groups | expression_figures(dataset) | rest, indent=2))
        return
    missing = f" ({len(dataset.missing):,} more are missing; `simgen generate` makes them)" * bool(dataset.missing)
    lines = {
        "clips": f"{len(dataset):,}{missing}",
        "frames": f"{frames:,} at {dataset.scenario['rate_hz']:g} Hz",
        "size": bytes_in_words(size),
        "back end": dataset.backend,
        "sensors": ", ".join(name if name == kind else f"{name} ({kind})" for name, kind in sensors.items()),
    }
    lines |= {name: tally(counts) for name, counts in groups.items()}
    for name, text in (lines | expression_lines(dataset)).items():
        click.echo(f"{name:<9} {text}")


@click.command()
@_folder
def verify(folder: Path) -> None:
    """Check every byte of the dataset in DIR, and name the shards that are missing or damaged."""
    from simgen.running.folder import faults
    from simgen.store.manifest import read_manifest, shard_path

    manifest = read_manifest(folder)
    paths = [shard_path(folder, entry["id"]) for entry in manifest["clips"]]
    found = faults(paths, manifest["scenario"], progress=True)
    for path, fault in found.items():
        click.echo(f"{path}: {fault}")
    if found:
        raise RunError(
            f"{len(found):,} of {counted(len(paths), 'shard')} not whole; `simgen generate` makes them again"
        )
    click.echo(f"{counted(len(paths), 'shard')}, all whole")
