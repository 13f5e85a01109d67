"""Temperatures, and the radiance that they give from 8 to 14 um. Functions take floats or Dr.Jit arrays."""

import drjit as dr

from sensors import jit, surfaces
from sensors.arrays import Jit
from sensors.medium import Lighting
from sensors.surfaces import Surface

FREEZING_K = 273.15
# Planck's law at one effective wavelength, fitted to its integral over the band from 220 to 360 K.
_SCALE_W_M2_SR, _WAVENUMBER_K = 4827.6, 1344.9


def band_radiance(temperature_k: Jit) -> Jit:
    """A black body's radiance in W/m2/sr."""
    return _SCALE_W_M2_SR / (dr.exp(_WAVENUMBER_K / temperature_k) - 1)


def apparent_temperature_k(radiance: Jit) -> Jit:
    return _WAVENUMBER_K / dr.log(1 + _SCALE_W_M2_SR / radiance)


def grey_body(temperature_k: Jit, emissivity: Jit, surroundings: Jit) -> Jit:
    """Kirchhoff: what a surface does not emit, it reflects."""
    return dr.lerp(surroundings, band_radiance(temperature_k), emissivity)


def clear_sky_radiance(air_k: Jit, humidity: Jit, sin_elevation: Jit) -> Jit:
    """A slab of air, thin overhead and opaque along the horizon."""
    depth = (0.22 + 0.4 * humidity) / (dr.maximum(sin_elevation, 0) + 0.03)
    return band_radiance(air_k - 3) * (1 - dr.exp(-depth))


def surroundings_radiance(light: Lighting, sky_view: Jit) -> Jit:
    """The mean radiance that falls on a surface which has the sky in a share of its view."""
    return band_radiance(light.air_k) * (1 - 0.45 * light.clear_sky * sky_view)


def scenery_radiance(surface: Jit, albedo: Jit, sun_cosine: Jit, sky_view: Jit, light: Lighting) -> Jit:
    """A steady heat balance. `sun_cosine` is 0 in shadow, and `albedo` is the visible one."""
    emissivity, sun_gain_k, stored_k, sky_loss_k = (
        jit.lookup(surfaces.column(name), surface) for name in ("emissivity", "sun_gain_k", "stored_k", "sky_loss_k")
    )
    absorbed = (1 - albedo) * (light.sunshine * sun_cosine + 0.25 * (1 - light.night) * sky_view)
    stored = stored_k * dr.lerp(0.3, 1, light.night) * (1.15 - 0.6 * albedo)
    temperature_k = light.air_k + light.dryness * (
        sun_gain_k * absorbed + stored - sky_loss_k * light.clear_sky * sky_view
    )
    temperature_k = dr.select(surface == int(Surface.SNOW), dr.minimum(temperature_k, FREEZING_K), temperature_k)
    return grey_body(temperature_k, emissivity, surroundings_radiance(light, sky_view))
