"""The commands that take a scenario."""

import re
import time
from collections import Counter
from pathlib import Path
from typing import Any

import click

from scenarios.errors import InputError, choices
from simgen.cli.words import bytes_in_words, counted, tally
from simgen.stages import BACKENDS

_overrides = click.option(
    "--set", "overrides", multiple=True, metavar="KEY=VALUE", help="Change a key, as in rig.sensors.rgb.width=640."
)
_backend = click.option(
    "--backend", type=click.Choice(list(BACKENDS), case_sensitive=False), default="embedded", show_default=True
)


def _part(context: click.Context, parameter: click.Parameter, text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"(\d+)/(\d+)", text.strip())):
        raise click.BadParameter("write I/N, as in 2/8")
    return int(match[1]), int(match[2])


@click.command()
@click.argument("scenario")
@click.option("--out", required=True, type=Path, metavar="DIR", help="A new folder, or this scenario's own.")
@_overrides
@_backend
@click.option("--carla", multiple=True, metavar="HOST:PORT", help="A CARLA server; repeat it to share the clips.")
@click.option("--workers", type=int, metavar="N", help="Worker processes.  [default: one for each core]")
@click.option(
    "--device", type=click.Choice(["auto", "cpu", "cuda"], case_sensitive=False), default="auto", show_default=True
)
@click.option("--ray", metavar="ADDRESS", help="Spread the clips over this Ray cluster.")
@click.option("--part", default="1/1", callback=_part, metavar="I/N", help="Make every N-th clip; I is 1 to N.")
def generate(scenario: str, out: Path, **options: Any) -> None:
    """Record a SCENARIO (a preset or a YAML file) into shards.

    The same command goes on where it stopped, and makes damaged shards again.
    """
    import simgen

    started = time.monotonic()
    dataset = simgen.generate(scenario, out, **options)
    size = bytes_in_words(sum(clip.path.stat().st_size for clip in dataset))
    frames, seconds = counted(sum(map(len, dataset)), "frame"), time.monotonic() - started
    click.echo(f"{out} holds {counted(len(dataset), 'clip')}, {frames}, {size} (this run took {seconds:,.0f} s)")


@click.command()
@click.argument("scenario")
@_overrides
@_backend
def check(scenario: str, overrides: tuple[str, ...], backend: str) -> None:
    """Validate a SCENARIO, and say what it will give."""
    from scenarios.forecast import coverage, expected_clip_bytes
    from scenarios.loading import load_scenario
    from scenarios.plans import SPLITS, plan_clips

    loaded = load_scenario(scenario, overrides, backend)
    plans = plan_clips(loaded)
    covered, splits = coverage(loaded, plans), Counter(plan.split for plan in plans)
    click.echo(f"clips    {len(plans):,} ({tally({name: splits[name] for name in SPLITS})})")
    click.echo(f"frames   {len(plans) * loaded.frames:,} ({loaded.frames:,} a clip at {loaded.rate_hz:g} Hz)")
    click.echo(f"size     about {bytes_in_words(len(plans) * expected_clip_bytes(loaded, plans))}")
    click.echo(f"sensors  {', '.join(loaded.sensors)}")
    for note in loaded.notes:
        click.echo(f"note     {note}")
    for group, by_sensor in covered.items():
        click.echo(f"{group} in view and in range, on open ground:")
        for name, found in by_sensor.items():
            cells = "rays" if loaded.sensors[name].band == "beam" else "px"
            across = f", the median one {found.median_cells:.1f} {cells} across" if found.median_cells else ""
            many = f"{found.per_frame:.0f} a frame" if group == "vehicles" else f"{found.share:4.0%}"
            click.echo(f"  {name:<6} {many}{across}")


@click.command()
@click.argument("name", required=False)
def scenarios(name: str | None) -> None:
    """List the presets, or print the one called NAME."""
    from scenarios.loading import PRESETS, preset_path

    if name is None:
        for preset, file in PRESETS.items():
            click.echo(f"{preset:<13} {file.read_text('utf-8').splitlines()[0].removeprefix('# ')}")
    elif path := preset_path(name):
        click.echo(path.read_text("utf-8"), nl=False)
    else:
        raise InputError(f"no preset {name!r}; {choices(name, PRESETS)}")
