"""The commands that show a dataset, or hand it to other tools."""

import os
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import simgen
from scenarios.errors import InputError
from simgen.cli.filters import selected_dataset
from simgen.cli.words import counted
from simgen.export import FORMATS

if TYPE_CHECKING:
    from simgen.store.dataset import Dataset

_clip = click.option("--clip", "clip_name", metavar="ID|NUMBER", help="[default: the one that shows the most]")


def _ending(*suffixes: str) -> Callable[..., Path | None]:
    """The check of a file's ending, which also keeps a slip from writing over a shard or a scenario."""

    def check(context: click.Context, parameter: click.Parameter, path: Path | None) -> Path | None:
        if path and path.suffix.lower() not in suffixes:
            raise InputError(f"{path}: give a name that ends in {' or '.join(suffixes)}")
        return path and Path(os.path.expanduser(path))

    return check


def _or_airframe(command: Callable[..., None]) -> Callable[..., None]:
    """With --airframe, the argument is a scenario, and no dataset is opened."""

    @click.option("--airframe", metavar="NAME", help="Draw this airframe alone, with its axes. DIR is then a scenario.")
    @wraps(command)
    def run(airframe: str | None, folder: Path, out: Path, **options: Any) -> None:
        if airframe is None:
            if folder.suffix.lower() in (".yaml", ".yml") and folder.is_file():
                raise InputError(f"{folder} is a scenario; add --airframe NAME, or give a dataset's folder")
            return command(folder=folder, out=out, **options)
        chosen = options.pop("stride") != 1 or any(value not in (None, ()) for value in options.values())
        if chosen or out.suffix.lower() == ".mp4":
            raise InputError("--airframe takes only a scenario, and --out with a name that ends in .png or .jpg")
        from simgen.running.machine import start_device

        scenario = simgen.load_scenario(folder)
        start_device("cpu")
        from simgen.views.airframe import draw_airframe
        from simgen.views.drawing import save_picture

        save_picture(out, draw_airframe(scenario, airframe))
        click.echo(f"{out} shows {airframe}; its nose belongs on the arrow `forward`")

    return run


@click.command()
@click.option("--out", required=True, type=Path, callback=_ending(".png", ".jpg", ".mp4"), metavar="FILE")
@_clip
@click.option("--frame", "frame_number", type=int, metavar="N", help="[default: the one that shows the most]")
@click.option(
    "--width", type=click.IntRange(160, 1920), metavar="PX", help="Of a panel.  [default: 960; 640 in a video]"
)
@click.option("--expression", type=int, metavar="N", help="Show just this sentence of the clip, and its target.")
@_or_airframe
@selected_dataset
def preview(
    dataset: "Dataset",
    out: Path,
    clip_name: str | None,
    frame_number: int | None,
    width: int | None,
    expression: int | None,
) -> None:
    """Draw a frame (.png, .jpg) or a clip (.mp4) in all its sensors, with labels."""
    from simgen.views.drawing import save_picture
    from simgen.views.expressions import expression_of, expression_panel, expression_sheet
    from simgen.views.preview import choose_frame, draw_frame

    frame = choose_frame(dataset, clip_name, frame_number)
    said = None if expression is None else expression_of(frame.clip, expression)
    if out.suffix.lower() != ".mp4" and said and frame_number is None:
        save_picture(out, expression_sheet(frame.clip, said, width or 640))
        click.echo(f"{out} shows {frame.clip.id}: {said.text}")
    elif out.suffix.lower() != ".mp4":
        save_picture(out, expression_panel(frame, width or 960, [said]) if said else draw_frame(frame, width or 960))
        click.echo(f"{out} shows frame {frame.index} of {frame.clip.id}")
    elif frame_number is not None:
        raise InputError("a video shows a whole clip; leave out --frame, or give a name that ends in .png")
    else:
        from simgen.views.video import save_video

        save_video(out, frame.clip, dataset.rate_hz, width or 640, said)
        click.echo(f"{out} shows {counted(len(frame.clip), 'frame')} of {frame.clip.id}")


@click.command()
@click.option("--save", type=Path, callback=_ending(".rrd"), metavar="FILE.rrd", help="Write a recording instead.")
@_clip
@selected_dataset
def view(dataset: "Dataset", save: Path | None, clip_name: str | None) -> None:
    """Open a clip in Rerun, with its sensors, the 3D scene and the paths."""
    from simgen.views.preview import choose_frame

    clip = choose_frame(dataset, clip_name, None).clip
    from simgen.views.recording import save_recording, show

    if save:
        save_recording(save, clip)
        click.echo(f"{save} holds {counted(len(clip), 'frame')} of {clip.id}; `rerun` opens it")
    else:
        show(clip)


@click.command()
@click.option("--out", required=True, type=Path, callback=_ending(".html", ".htm"), metavar="FILE.html")
@selected_dataset
def report(dataset: "Dataset", out: Path) -> None:
    """Describe a dataset in one HTML page, with charts and sample frames."""
    from simgen.views.report import save_report

    save_report(out, dataset)
    click.echo(f"{out} describes {counted(len(dataset), 'clip')}, {counted(sum(map(len, dataset)), 'frame')}")


@click.command()
@click.option("--format", "name", required=True, metavar="NAME", help=f"One of {', '.join(FORMATS)}.")
@click.option("--out", required=True, type=Path, metavar="DIR", help="A new or an empty folder.")
@click.option("--misalign-px", default=0, metavar="N", help="Move each RGB picture by up to N pixels (dota, yolo-obb).")
@click.option("--min-contrast", default=0.0, metavar="X", help="Label no object that is fainter (dota, yolo-obb).")
@selected_dataset
def export(dataset: "Dataset", name: str, out: Path, **flaws: Any) -> None:
    """Write a dataset in the format of another tool."""
    record = simgen.export_dataset(dataset, name, out, **flaws)
    for note in record["notes"]:
        click.echo(f"Note: {note}", err=True)
    held = f"{counted(record['clips'], 'clip')}, {counted(record['frames'], 'frame')}"
    click.echo(f"{out} holds {held} of {', '.join(record['filters']['sensor'])} as {record['format']}")
