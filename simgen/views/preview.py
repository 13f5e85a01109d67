"""One frame in all its sensors, side by side."""

from scenarios.errors import InputError
from sensors.arrays import Array
from sensors.readings import BeamReading, CameraReading
from simgen.store.clips import Clip, Frame
from simgen.store.dataset import Dataset
from simgen.store.sound import arrays_of
from simgen.views.drawing import tiled
from simgen.views.expressions import expression_panel
from simgen.views.panels import label_panel, sensor_panel
from simgen.views.pictures import PICTURES

_CLIPS_TRIED, _FRAMES_TRIED = 8, 12


def choose_frame(dataset: Dataset, clip_name: str | None, number: int | None) -> Frame:
    """What is not given is chosen so that as many objects as can be show in every sensor."""
    clips = [clip for index, clip in enumerate(dataset) if clip_name in (None, clip.id, str(index))]
    if not clips:
        known = f"its clips are 0 to {len(dataset) - 1}, such as {dataset[0].id}" if dataset else "it has none yet"
        raise InputError(f"{dataset.folder} has no clip {clip_name or ''}; {known}".replace(" ;", ";"))
    if number is None:
        return max(map(best_frame, clips[:_CLIPS_TRIED]), key=lambda each: (bool(each.clip.expressions), _shown(each)))
    found = [Frame(clip, number) for clip in clips if number in clip.indices][:_CLIPS_TRIED]
    if not found:
        left_out = f", less those left out by {dataset.filters}" * (len(clips[0]) < clips[0].frames)
        raise InputError(f"no frame {number}; a clip has frames 0 to {clips[0].frames - 1}{left_out}")
    return max(found, key=_shown)


def best_frame(clip: Clip) -> Frame:
    return max(clip[:: len(clip) // _FRAMES_TRIED + 1], key=_shown)


def _shown(frame: Frame) -> float:
    counts = [len(each.boxes) for each in frame.values() if isinstance(each, CameraReading)]
    counts += [sum(map(bool, each.returns.values())) for each in frame.values() if isinstance(each, BeamReading)]
    return min(counts, default=0) + sum(counts) / 100 + 2 * (frame.clip.weather_weight == 1)


def pictured(clip: Clip) -> list[str]:
    """The sensors whose readings are pictures."""
    return [name for name, settings in clip.sensors.items() if settings.kind in PICTURES]


def panelled(clip: Clip) -> list[str]:
    """The sensors that get a panel."""
    return [*pictured(clip), *arrays_of(clip)]


def draw_frame(frame: Frame, panel_width: int = 960, columns: int = 2) -> Array:
    panels = [
        *(sensor_panel(frame, name, panel_width) for name in panelled(frame.clip)),
        label_panel(frame, panel_width),
    ]
    if frame.clip.expression_camera in frame.clip.sensors and frame.clip.expressions:
        panels.insert(-1, expression_panel(frame, panel_width))
    return tiled(panels, min(columns, len(panels)))
