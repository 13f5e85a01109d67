"""An MP4 that browsers play: H.264 in 4:2:0, with its index at the front."""

from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import av

from sensors.arrays import Array
from simgen.outputs import new_file

_BT601 = 6  # the matrix that PyAV converts with. Unless told, a browser assumes BT.709 for a large picture


class Mp4(NamedTuple):
    container: Any
    stream: Any

    def show(self, rgb: Array) -> None:
        codec = self.stream.codec_context
        frame = av.VideoFrame.from_ndarray(rgb[: codec.height, : codec.width].copy(), "rgb24")
        self.container.mux(self.stream.encode(frame))


@contextmanager
def new_mp4(path: Path, rate_hz: float, like: Array) -> Iterator[Mp4]:
    """For pictures of the size of `like`. Streams that are added to its container are flushed too."""
    with new_file(path) as draft, av.open(f"file:{draft}", "w", "mp4", {"movflags": "+faststart"}) as container:
        rate = Fraction(rate_hz).limit_denominator(10_000)
        stream = container.add_stream("libx264", rate, {"crf": "20", "preset": "veryfast"})
        codec = stream.codec_context
        codec.height, codec.width = (side // 2 * 2 for side in like.shape[:2])  # 4:2:0 needs even sides
        codec.pix_fmt, codec.colorspace = "yuv420p", _BT601
        yield Mp4(container, stream)
        streams: list[Any] = [*container.streams.video, *container.streams.audio]
        for each in streams:
            container.mux(each.encode())
