"""Made-up clips of rectangles, with as much of a dataset's interface as the models of vehicles read."""

from types import SimpleNamespace

import cv2
import numpy as np

from sensors.ir.settings import IrSettings
from sensors.rectangles import corners_of
from sensors.rgb.settings import RgbSettings

SIZES_PX = {"car": (24, 10), "bus": (44, 13)}
_LENS = {"width": 128, "height": 128}


class Clip(list):
    """`frames` lists, for each frame, each vehicle's category, x, y, angle and visible fraction."""

    def __init__(self, frames, weather="day"):
        self.id = self.weather = weather
        self.sensors = {"rgb": RgbSettings(kind="rgb", **_LENS), "ir": IrSettings(kind="ir", **_LENS)}
        self.tracks = [{"category": category} for category in SIZES_PX]
        super().__init__(Frame(self, index, vehicles) for index, vehicles in enumerate(frames))


class Frame(dict):
    def __init__(self, clip, index, vehicles):
        self.clip, self.index = clip, index
        self.objects = [SimpleNamespace(category=category) for category, *_ in vehicles]
        boxes, picture = [], np.full((128, 128), 90, np.uint8)
        for track_id, (category, x, y, angle, visible) in enumerate(vehicles, 1):
            corners = corners_of(np.array([x, y, *SIZES_PX[category], angle]))
            cv2.fillConvexPoly(picture, np.round(16 * (corners - 0.5)).astype(np.int32), 220, shift=4)
            places = {"oriented": corners, "xyxy": np.r_[corners.min(0), corners.max(0)]}
            boxes.append(SimpleNamespace(track_id=track_id, visible_fraction=visible, contrast_to_noise=50, **places))
        for name, image in (("rgb", np.dstack([picture] * 3)), ("ir", picture)):
            settings = clip.sensors[name]
            self[name] = SimpleNamespace(settings=settings, grid=settings.grid(0), image=image, boxes=boxes)


def random_clip(seed, frames):
    """A vehicle in each quarter of each frame."""
    rng, quarters = np.random.default_rng(seed), [(32, 32), (32, 96), (96, 32), (96, 96)]
    return Clip(
        [
            (str(rng.choice(list(SIZES_PX))), *rng.uniform(-8, 8, 2) + middle, rng.uniform(-3, 3), 1)
            for middle in quarters
        ]
        for _ in range(frames)
    )
