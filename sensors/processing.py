"""What a camera does to its finished 8-bit picture: contrast, colour, sharpening and video compression."""

from fractions import Fraction
from typing import Any

import cv2
import numpy as np

from sensors.arrays import Array
from sensors.settings import PictureSettings

_SHARPEN_PX, _NEIGHBOURHOOD_SHARE = 1.2, 1 / 40
_SHRINK = 4


def unsharp(image: Array, blurred: Array, amount: float) -> Array:
    return cv2.addWeighted(image, 1 + amount, blurred, -amount, 0)


class Processor:
    """One camera's, for one clip. Pictures are grey, or blue, green, red and a spare byte."""

    def __init__(self, settings: PictureSettings) -> None:
        self.settings = settings
        self._codec: tuple[Any, Any] | None = None
        self._frames = 0

    def __call__(self, image: Array) -> Array:
        settings = self.settings
        if settings.local_contrast:
            small = cv2.resize(image, None, fx=1 / _SHRINK, fy=1 / _SHRINK, interpolation=cv2.INTER_AREA)
            around = cv2.GaussianBlur(small, (0, 0), _NEIGHBOURHOOD_SHARE * small.shape[1])
            image = unsharp(image, cv2.resize(around, image.shape[1::-1]), settings.local_contrast)
        if (saturation := getattr(settings, "saturation", 1)) != 1:
            grey = cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_BGRA2GRAY), cv2.COLOR_GRAY2BGRA)
            image = unsharp(image, grey, saturation - 1)
        if settings.sharpen:
            image = unsharp(image, cv2.GaussianBlur(image, (0, 0), _SHARPEN_PX), settings.sharpen)
        return self._through_video(image) if settings.video_crf else image

    def _through_video(self, image: Array) -> Array:
        """H.264 as a live camera writes it: each frame comes out of the decoder as soon as it has gone in."""
        import av

        height, width = image.shape[:2]
        even = cv2.copyMakeBorder(image, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
        if self._codec is None:
            encoder: Any = av.CodecContext.create("libx264", "w")
            encoder.height, encoder.width, encoder.pix_fmt = even.shape[0], even.shape[1], "yuv420p"
            encoder.time_base, encoder.thread_count = Fraction(1, 25), 1  # more threads would change the picture
            encoder.options = {"crf": str(self.settings.video_crf), "preset": "veryfast", "tune": "zerolatency"}
            decoder = av.CodecContext.create("h264", "r")
            decoder.thread_count = 1
            self._codec = encoder, decoder
        encoder, decoder = self._codec
        colour = cv2.cvtColor(even, cv2.COLOR_GRAY2BGRA) if image.ndim == 2 else even
        frame = av.VideoFrame.from_ndarray(cv2.cvtColor(colour, cv2.COLOR_BGRA2YUV_I420), "yuv420p")
        frame.pts, self._frames = self._frames, self._frames + 1
        (decoded,) = (each for packet in encoder.encode(frame) for each in decoder.decode(packet))
        colour = cv2.cvtColor(decoded.to_ndarray(), cv2.COLOR_YUV2BGRA_I420)[:height, :width]
        return np.ascontiguousarray(colour[..., 1] if image.ndim == 2 else colour)
