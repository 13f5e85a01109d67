"""One HTML page that describes a dataset, and needs no other file."""

from base64 import b64encode
from collections import Counter
from importlib.resources import files
from pathlib import Path

import jinja2
import numpy as np
import yaml

import simgen
from simgen.outputs import new_file
from simgen.store.clips import Frame
from simgen.store.dataset import Dataset
from simgen.views.charts import charts
from simgen.views.drawing import encoded
from simgen.views.panels import sensor_panel
from simgen.views.preview import best_frame, choose_frame, draw_frame, panelled
from simgen.views.statistics import gather

_SAMPLES = 12


def save_report(path: Path, dataset: Dataset) -> None:
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.filters |= {"data": _data_address, "n": "{:,.0f}".format}
    template = environment.from_string((files(__package__) / "report.html").read_text("utf-8"))
    with new_file(path) as draft:
        found, shown = gather(dataset), choose_frame(dataset, None, None)
        page = template.render(
            dataset=dataset,
            version=simgen.__version__,
            frames=sum(map(len, dataset)),
            found=found,
            charts=charts(found),
            coverage=Counter((clip.town, clip.weather, clip.split) for clip in dataset),
            sheet=(shown, encoded(draw_frame(shown, 640, 3), ".jpg")),
            samples=_samples(dataset),
            scenario=yaml.safe_dump(dataset.scenario, sort_keys=False, default_flow_style=None),
        )
        draft.write_text(page, "utf-8")


def _data_address(data: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{b64encode(data).decode()}"


def _samples(dataset: Dataset) -> list[tuple[Frame, bytes]]:
    """The first sensor in clips of as many towns and weathers as fit."""
    clips = list({(clip.town, clip.weather): clip for clip in dataset[::-1]}.values())[::-1]
    places = np.linspace(0, len(clips) - 1, min(len(clips), _SAMPLES)).round().astype(int)
    chosen = [best_frame(clips[place]) for place in places]
    return [
        (each, encoded(sensor_panel(each, name, 640), ".jpg")) for each in chosen for name in panelled(each.clip)[:1]
    ]
