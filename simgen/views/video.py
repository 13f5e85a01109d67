"""A clip as an MP4 that browsers play: H.264 in 4:2:0, with its index at the front."""

from fractions import Fraction
from itertools import chain
from pathlib import Path

import av

from simgen.outputs import new_file
from simgen.progress import progress_bar
from simgen.store.clips import Clip
from simgen.views.preview import draw_frame, pictured

_BT601 = 6  # the matrix that PyAV converts with. Unless told, a browser assumes BT.709 for a picture this large


def save_video(path: Path, clip: Clip, rate_hz: float, panel_width: int) -> None:
    columns = 2 if len(pictured(clip)) < 4 else 3
    sheets = (draw_frame(frame, panel_width, columns) for frame in progress_bar("drawing", "frame", clip))
    first = next(sheets)
    height, width = (side // 2 * 2 for side in first.shape[:2])  # 4:2:0 needs even sides
    with new_file(path) as draft, av.open(f"file:{draft}", "w", "mp4", {"movflags": "+faststart"}) as container:
        rate = Fraction(rate_hz).limit_denominator(10_000)
        stream = container.add_stream("libx264", rate, {"crf": "20", "preset": "veryfast"})
        stream.width, stream.height, stream.pix_fmt = width, height, "yuv420p"
        stream.codec_context.colorspace = _BT601
        for sheet in chain([first], sheets):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(sheet[:height, :width], "rgb24")))
        container.mux(stream.encode())
