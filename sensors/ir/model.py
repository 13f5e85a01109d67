"""From band radiance to a thermal picture: blur, noise, and automatic gain or temperatures."""

import cv2
import drjit as dr
import mitsuba as mi
import numpy as np

from sensors import jit
from sensors.arrays import Array, Jit
from sensors.camera import CameraModel, adapt, encode
from sensors.ir.heat import apparent_temperature_k, band_radiance
from sensors.ir.reading import KELVIN_PER_COUNT
from sensors.ir.settings import IrSettings
from sensors.optics import draw_actors, travel_px
from sensors.processing import Processor
from sensors.view import Capture, Sampling, View

TIME_CONSTANT_S = 0.01  # of a microbolometer
RADIANCE_PER_K = band_radiance(300.5) - band_radiance(299.5)  # noise figures are quoted at 300 K
_BINS, _STEPS = 32, 2048
_NARROWEST_K = 20.0
_WIDE_CELLS = 32  # across the picture


def gain_curve(radiance: Array, gain: float = 1) -> Array:
    """Plateau equalisation. Gives the ends of the range, then the grey level at each edge of its bins."""
    low, high = np.quantile(radiance, (0.002, 0.998))
    spare = max(_NARROWEST_K * RADIANCE_PER_K - (high - low), 0)
    low, high = low - RADIANCE_PER_K - 0.3 * spare, high + 0.25 * (high - low) + 0.7 * spare  # room for what is hot
    low, high = np.array([low, high]) / gain + (1 - 1 / gain) * np.median(radiance)
    counts = np.histogram(radiance, _BINS, (low, high))[0] / radiance.size
    slopes = np.convolve(np.minimum(counts, 3 / _BINS), (0.25, 0.5, 0.25), "same") + 0.55 / _BINS
    return np.r_[low, high, 0, 255 * np.cumsum(slopes) / slopes.sum()]


def flattened(radiance: Array, share: float) -> Array:
    """Detail enhancement. With less of the wide differences left, the gain rises, and small warm things saturate."""
    height, width = radiance.shape
    cells = cv2.resize(radiance, (_WIDE_CELLS, -(-_WIDE_CELLS * height // width)), interpolation=cv2.INTER_AREA)
    wide = cv2.GaussianBlur(cells - cells.mean(), (0, 0), 2)
    return radiance - share * cv2.resize(wide, (width, height), interpolation=cv2.INTER_CUBIC)


@jit.kernel
def _read_out(radiance: Jit, noise: Jit, curve: Jit) -> Jit:
    if noise is not None:
        key, sigma, pattern = noise
        radiance += pattern + sigma * jit.random_normal(dr.arange(mi.UInt32, dr.width(radiance)) + key)
    if curve is None:
        return mi.UInt32(dr.minimum(apparent_temperature_k(dr.maximum(radiance, 1e-3)) / KELVIN_PER_COUNT + 0.5, 65535))
    low, high, levels = curve
    step = mi.UInt32(dr.clip((radiance - low) * (_STEPS / (high - low)), 0, _STEPS - 1))
    return mi.UInt8(dr.gather(mi.UInt32, levels, step))


class IrModel(CameraModel[IrSettings]):
    def prepare(self) -> None:
        shape = (self.grid.height, self.grid.width)
        columns, pixels = self.rng.standard_normal(shape[1]), self.rng.standard_normal(shape, np.float32)
        self.pattern = jit.upload((0.8 * columns + 0.6 * pixels) * self.settings.fixed_pattern_k * RADIANCE_PER_K)
        self.process = Processor(self.settings)
        self.curve: Array | float | None = None

    def capture(self, view: View) -> Capture:
        settings = self.settings
        lag_s, sigma = 0.0 if self.ideal else TIME_CONSTANT_S, settings.noise_k * RADIANCE_PER_K
        (plane,) = planes = self.through_shutter(self.scenery(view), view, lag_s)
        trace = view.actors.trace(np.zeros(1), Sampling(exposure_s=lag_s))
        contrasts = draw_actors(planes, trace, settings, travel_px(self.grid, view.actors, lag_s), lambda _: sigma)
        noise = None if self.ideal else (jit.uniform(self.noise_key()), jit.uniform(sigma), self.pattern)
        if settings.flattening and not settings.radiometric:
            plane = flattened(plane, settings.flattening)
        curve = None if settings.radiometric else self._automatic_gain(plane, view)
        counts = jit.download(_read_out(jit.upload(plane), noise, curve), *plane.shape)
        if settings.radiometric:
            encoded = encode(counts.astype(np.uint16), "png", 0)
        else:
            encoded = encode(self.process(counts), settings.codec, settings.jpeg_quality)
        return Capture({"encoded": encoded}, trace, contrast_to_noise=contrasts)

    def _automatic_gain(self, plane: Array, view: View) -> Jit:
        step = max(self.grid.width // 64, 1)
        self.curve = curve = np.asarray(
            adapt(self.curve, gain_curve(plane[::step, ::step].ravel(), self.settings.gain), view)
        )
        levels = np.interp(np.linspace(0, _BINS, _STEPS), np.arange(_BINS + 1), curve[2:]) + 0.5
        return jit.uniform(curve[0]), jit.uniform(curve[1]), jit.upload(levels.astype(np.uint32))
