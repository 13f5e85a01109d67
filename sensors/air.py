"""Radiance on its way through the air."""

import drjit as dr

from sensors.arrays import Jit


def transmission(extinction: Jit, range_m: Jit) -> Jit:
    """Beer and Lambert. The cap keeps an endless path through no air from giving NaN."""
    return dr.exp(-extinction * dr.minimum(range_m, 1e12))


def seen_through(radiance: Jit, airlight: Jit, extinction: Jit, range_m: Jit) -> Jit:
    """Koschmieder's law: what the air takes out, it replaces with its own light."""
    return dr.lerp(airlight, radiance, transmission(extinction, range_m))
