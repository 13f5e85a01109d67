"""A clip as a video, with its sound."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import chain
from pathlib import Path

import av
import numpy as np

from annotate.expressions import Expression
from simgen.progress import progress_bar
from simgen.store.clips import Clip
from simgen.store.sound import arrays_of, sound_of
from simgen.views.expressions import expression_panel
from simgen.views.mp4 import new_mp4
from simgen.views.preview import draw_frame, panelled

_AAC_RATE_HZ, _PEAK = 48_000, 0.7


def save_video(path: Path, clip: Clip, rate_hz: float, panel_width: int, expression: Expression | None = None) -> None:
    """With an expression, the video shows just that and its target."""
    columns = 2 if len(panelled(clip)) < 4 else 3
    sheets = (
        expression_panel(frame, panel_width, [expression]) if expression else draw_frame(frame, panel_width, columns)
        for frame in progress_bar("drawing", "frame", clip)
    )
    first = next(sheets)
    with new_mp4(path, rate_hz, first) as video:
        track = video.container.add_stream("aac", _AAC_RATE_HZ, layout="stereo") if arrays_of(clip) else None
        sounds = _stereo(clip, round(clip.details["rate_hz"] / rate_hz))
        for sheet in chain([first], sheets):
            video.show(sheet)
            if track:
                video.container.mux(track.encode(next(sounds)))


def _stereo(clip: Clip, stride: int) -> Iterator[av.AudioFrame]:
    """For each picture, the first array's leftmost and rightmost microphones, made loud enough to hear."""
    name, array = next(iter(arrays_of(clip).items()))
    sides, played = np.argsort(-array.microphones_m[:, 1])[[0, -1]], 0
    spans = [range(index, index + stride) for index in clip.indices]
    gain = _PEAK / max(1e-9, *(float(np.abs(sound_of(clip, name, span)[sides]).max()) for span in spans))
    for span in spans:
        piece = av.AudioFrame.from_ndarray(gain * sound_of(clip, name, span)[sides], "fltp", "stereo")
        piece.sample_rate, piece.time_base, piece.pts = array.sample_rate_hz, Fraction(1, array.sample_rate_hz), played
        played += piece.samples
        yield piece
