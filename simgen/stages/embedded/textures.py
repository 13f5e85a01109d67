"""Tiling textures of two 8-bit channels, and the noise that fills them."""

from dataclasses import dataclass
from functools import cache

import drjit as dr
import mitsuba as mi
import numpy as np
from scipy import fft

from sensors import jit
from sensors.arrays import Array, Jit


@cache
def fractal_noise(size: int, seed: int, slope: float, lowest_cycles: float) -> Array:
    """Gaussian noise of unit variance that tiles, with amplitude falling as frequency ** -slope."""
    cycles = size * np.hypot(fft.fftfreq(size)[:, None], fft.rfftfreq(size)).astype(np.float32)
    white = np.random.default_rng(seed).standard_normal((size, size), np.float32)
    field = fft.irfft2(fft.rfft2(white) * (cycles > 0) * np.hypot(cycles, lowest_cycles) ** -slope)
    return field / field.std()


@dataclass
class Texture:
    """Each word holds a texel and the next one along y, so a bilinear sample takes two loads."""

    words: Jit
    size: int  # a power of two

    @classmethod
    def of(cls, first: Array, second: Array) -> "Texture":
        low, high = ((channel.clip(0, 1) * 255 + 0.5).astype(np.uint32) for channel in (first, second))
        texels = low | high << 8
        return cls(jit.upload(texels | np.roll(texels, -1, axis=1) << 16), len(first))

    def at(self, place: Jit) -> Jit:
        """Both channels, 0 to 1. The texture repeats at each whole `place`."""
        texel = place * self.size
        corner = dr.floor(texel)
        part, (x, y), wrap = texel - corner, mi.Vector2u(mi.Vector2i(corner)), self.size - 1
        sides = []
        for step in (0, 1):
            word = dr.gather(mi.UInt32, self.words, ((x + step) & wrap) * self.size + (y & wrap))
            a, b, c, d = (mi.Float(mi.Int32((word >> shift) & 255)) for shift in (0, 8, 16, 24))
            sides.append(dr.lerp(mi.Vector2f(a, b), mi.Vector2f(c, d), part.y))
        return dr.lerp(*sides, part.x) * (1 / 255)


@cache
def surface_noise() -> Texture:
    """Smooth patches in the first channel, and a rougher grain in the second."""
    return Texture.of(0.5 + fractal_noise(512, 1, 1.5, 6) / 6, 0.5 + fractal_noise(512, 2, 0.9, 8) / 6)
