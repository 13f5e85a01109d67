"""A clip as an MP4 that browsers play: H.264 in 4:2:0 and AAC, with its index at the front."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import chain
from pathlib import Path

import av
import numpy as np

from simgen.outputs import new_file
from simgen.progress import progress_bar
from simgen.store.clips import Clip
from simgen.store.sound import arrays_of, sound_of
from simgen.views.preview import draw_frame, panelled

_BT601 = 6  # the matrix that PyAV converts with. Unless told, a browser assumes BT.709 for a picture this large
_AAC_RATE_HZ, _PEAK = 48_000, 0.7


def save_video(path: Path, clip: Clip, rate_hz: float, panel_width: int) -> None:
    columns = 2 if len(panelled(clip)) < 4 else 3
    sheets = (draw_frame(frame, panel_width, columns) for frame in progress_bar("drawing", "frame", clip))
    first = next(sheets)
    height, width = (side // 2 * 2 for side in first.shape[:2])  # 4:2:0 needs even sides
    with new_file(path) as draft, av.open(f"file:{draft}", "w", "mp4", {"movflags": "+faststart"}) as container:
        rate = Fraction(rate_hz).limit_denominator(10_000)
        stream = container.add_stream("libx264", rate, {"crf": "20", "preset": "veryfast"})
        stream.width, stream.height, stream.pix_fmt = width, height, "yuv420p"
        stream.codec_context.colorspace = _BT601
        track = container.add_stream("aac", _AAC_RATE_HZ, layout="stereo") if arrays_of(clip) else None
        sounds = _stereo(clip, round(clip.details["rate_hz"] / rate_hz))
        for sheet in chain([first], sheets):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(sheet[:height, :width], "rgb24")))
            if track:
                container.mux(track.encode(next(sounds)))
        container.mux(stream.encode() + (track.encode() if track else []))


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
