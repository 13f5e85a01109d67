"""The stage of photographs."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import cast

import cv2
import numpy as np

from scenarios.photos import Album
from scenarios.plans import ClipPlan
from scenarios.sites import Site, open_ground
from sensors.arrays import Array
from sensors.medium import LUMINANCE, Lighting
from sensors.rgb.model import ELECTRONS_PER_NIT_S, FULL_WELL_E
from sensors.rgb.settings import RgbSettings
from simgen.controllers.weather import WeatherController
from simgen.stages.interface import Answer, Mounted, Tick
from simgen.stages.photos import matching
from simgen.stages.photos.camera import PhotoPlate, untone


def fitted(pixels: Array, width: int, height: int) -> Array:
    """The largest middle part that has this shape, at this size."""
    rows, columns = pixels.shape[:2]
    scale = min(columns / width, rows / height)
    top, left = round((rows - height * scale) / 2), round((columns - width * scale) / 2)
    middle = pixels[top : rows - top, left : columns - left]
    return cv2.resize(middle, (width, height), interpolation=cv2.INTER_AREA if scale >= 1 else cv2.INTER_CUBIC)


class PhotoStage:
    """A photograph has no depth, so it lies behind all actors, and they fly over open ground."""

    def __init__(self, album: Album) -> None:
        self.album = album

    def check_towns(self, towns: Iterable[str]) -> None:
        """Its towns are the album's own photographs."""

    def load(self, plan: ClipPlan, weather: WeatherController) -> None:
        self.photo, self.weather = self.album.photos[plan.town], weather

    def site(self, number: int, reach_m: float) -> Site:
        return replace(open_ground(), number=number)

    def mount(self, sensors: Mapping[str, Mounted], rate_hz: float) -> Lighting:
        ((self.camera, sensor),) = sensors.items()
        settings, planned = cast(RgbSettings, sensor.settings), self.weather.lighting
        width, height = settings.width, settings.height
        picture = untone()[fitted(self.photo.pixels(2 * max(width, height)), width, height)]
        sky, ground = matching.sky_and_ground(picture)
        # The weather says how bright the sky is, which decides the exposure, but the camera must be able to follow.
        dimmest = FULL_WELL_E / (ELECTRONS_PER_NIT_S * settings.max_exposure_s * settings.max_gain)
        nits_per_unit = max(float(np.dot(planned.sky_lux, LUMINANCE) / np.pi / (sky @ LUMINANCE)), dimmest)
        self.plate = PhotoPlate(
            range_m=np.full((height, width), np.inf, np.float32),
            surface=np.zeros((height, width), np.uint8),
            radiance=tuple(cv2.split(picture * nits_per_unit)),
            holds=frozenset(("air", "optics")),
            nits_per_unit=nits_per_unit,
            blur_px=matching.blur_px(picture),
        )
        return matching.lighting_of(nits_per_unit * sky, nits_per_unit * ground, planned)

    def request(self, tick: Tick) -> None:
        self.tick = tick

    def answers(self) -> Iterator[Answer]:
        planes = tuple(plane.copy() for plane in self.plate.radiance)
        yield Answer(self.tick.number, self.camera, replace(self.plate, radiance=planes))

    def sun_stops_m(self, points_m: Array) -> Array:
        return np.full(len(points_m), -np.inf)

    def close(self) -> None:
        """It holds nothing open."""
