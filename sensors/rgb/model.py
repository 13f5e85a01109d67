"""From luminance to an 8-bit colour picture: exposure, blur, weather, noise and tone."""

from dataclasses import dataclass

import drjit as dr
import mitsuba as mi
import numpy as np

from sensors import jit
from sensors.arrays import Array, Jit, Triple
from sensors.camera import CameraModel, adapt, encode
from sensors.optics import draw_actors, luminance, travel_px
from sensors.precipitation import Shower
from sensors.processing import Processor
from sensors.rgb import streaks
from sensors.rgb.settings import RgbSettings
from sensors.view import Capture, Sampling, View

ELECTRONS_PER_NIT_S = 14_000.0  # a 4 um pixel behind an f/1.4 lens and a colour filter
FULL_WELL_E = 14_000.0
MID_GREY = 0.24  # where the meter puts the scene, as a share of the full well
_WHITE = 2.2
_IRIS = 64.0  # by day it closes to f/11, and the exposure is this much longer for the same light


@dataclass
class Exposure:
    time_s: float
    electrons_per_nit: float
    gain: Triple  # from electrons to the tone curve's input, for red, green and blue


def meter(nits: Array) -> float:
    """The luminance to show as mid grey. As in a camera's scene metering, fog stays light and night dark."""
    typical, bright = float(np.sqrt(nits).mean()) ** 2, float(np.quantile(nits, 0.93))
    return typical**0.3 * max(bright / 3.2, typical / 3.2) ** 0.7 * float(np.interp(np.log10(typical), (0, 2), (3, 1)))


def expose(metered_nits: float, settings: RgbSettings) -> Exposure:
    """Lengthen the exposure first, and only then raise the gain."""
    wanted_s = 2**settings.exposure_ev * MID_GREY * FULL_WELL_E / (ELECTRONS_PER_NIT_S * max(metered_nits, 1e-9))
    collected_s = min(wanted_s, settings.max_exposure_s)
    gain = min(wanted_s / collected_s, settings.max_gain)
    time_s = max(min(_IRIS * collected_s, settings.max_exposure_s / 4), collected_s)
    green, tint = gain / FULL_WELL_E, 2**settings.warmth
    return Exposure(time_s, ELECTRONS_PER_NIT_S * collected_s, (green * tint, green, green / tint))


def noise_e(electrons: Jit, read_noise_e: Jit) -> Jit:
    """Shot noise and read noise, as in EMVA 1288."""
    return dr.sqrt(dr.maximum(electrons, 0) + read_noise_e * read_noise_e)


def tone(linear: Jit) -> Jit:
    """A soft shoulder that reaches 1 at `_WHITE`, then a gamma of 2."""
    x = dr.clip(linear, 0, _WHITE)
    return dr.sqrt(x * dr.rsqrt(1 + x * x * (1 - _WHITE**-2)))


@jit.kernel
def _develop(planes: list[Jit], veil: Jit, veil_colour: Jit, exposure: Exposure, noise: Jit) -> Jit:
    pixel = dr.arange(mi.UInt32, dr.width(planes[0]))
    blue_green_red = mi.UInt32(0)
    for channel, radiance in enumerate(planes):
        if veil is not None:
            radiance = dr.lerp(radiance, veil_colour[channel], dr.minimum(mi.Float(veil) / streaks.OPAQUE, 1))
        electrons = radiance * exposure.electrons_per_nit
        if noise is not None:
            key, read_noise_e = noise
            electrons += noise_e(electrons, read_noise_e) * jit.random_normal(3 * pixel + channel + key)
        blue_green_red |= mi.UInt32(tone(electrons * exposure.gain[channel]) * 255 + 0.5) << 8 * (2 - channel)
    return blue_green_red


class RgbModel(CameraModel[RgbSettings]):
    def prepare(self) -> None:
        self.shower = Shower(self.medium, self.lighting, self.grid, self.rng)
        self.process = Processor(self.settings)
        self.metered: Array | float | None = None

    def capture(self, view: View) -> Capture:
        settings = self.settings
        planes = self.scenery(view)
        exposure = self._meter(planes, view)
        open_s = 0.0 if self.ideal else exposure.time_s
        planes = self.through_shutter(planes, view, open_s, settings.readout_s)

        def noise_nits(nits: float) -> float:
            return (
                noise_e(max(nits * exposure.electrons_per_nit, 1.0), settings.read_noise_e) / exposure.electrons_per_nit
            )

        trace = view.actors.trace(np.zeros(1), Sampling(exposure_s=open_s, readout_s=settings.readout_s))
        contrasts = draw_actors(planes, trace, settings, travel_px(self.grid, view.actors, open_s), noise_nits)
        veil, veil_colour = self._precipitation(view, open_s)
        noise = None if self.ideal else (jit.uniform(self.noise_key()), jit.uniform(settings.read_noise_e))
        packed = _develop([jit.upload(p) for p in planes], veil, jit.uniform(veil_colour), jit.uniform(exposure), noise)
        image = self.process(packed.numpy().view(np.uint8).reshape(settings.height, settings.width, 4))
        # JPEG drops the fourth byte by itself.
        encoded = encode(image if settings.codec == "jpeg" else image[..., :3], settings.codec, settings.jpeg_quality)
        tables = {"encoded": encoded, "exposure_s": np.array([exposure.time_s], np.float32)}
        return Capture(tables, trace, contrast_to_noise=contrasts)

    def _meter(self, planes: tuple[Array, ...], view: View) -> Exposure:
        step = max(self.grid.width // 48, 1)
        nits = luminance([plane[::step, ::step] for plane in planes])
        self.metered = adapt(self.metered, meter(np.maximum(nits, 1e-6)), view)
        return expose(float(self.metered), self.settings)

    def _precipitation(self, view: View, open_s: float) -> tuple[Jit, Triple]:
        colour = tuple(self.shower.colour)
        if not len(self.shower.diameter_m) or "precipitation" in view.plate.holds:
            return None, colour
        falling = self.shower.streaks(view, view.time_ns * 1e-9 - open_s / 2, open_s)
        return streaks.coverage(falling, self.grid.width, self.grid.height), colour
