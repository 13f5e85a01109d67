"""The radiance that comes back along rays. Sun, lamps and one mirror bounce are exact."""

from dataclasses import dataclass
from functools import cached_property

import drjit as dr
import mitsuba as mi
import numpy as np

from sensors import jit
from sensors.air import transmission
from sensors.arrays import Array, Jit
from sensors.ir import heat
from sensors.medium import Lighting
from sensors.optics import luminance
from simgen.stages.embedded.lamps import lamplight, lamplit_share
from simgen.stages.embedded.patterns import Season
from simgen.stages.embedded.scenery import FAR_M, Lamps, Scenery, Spot
from simgen.stages.embedded.sky import Sky
from simgen.stages.embedded.waves import Rays, Seen, Wave, send, some_of
from simgen.tracing import fresnel

CHANNELS = {"colour": 3, "luminance": 1, "thermal": 1}
_BRIGHTEST_MIRRORED_NITS = 30.0
_OPEN_IN_A_MIRROR = 0.7


def in_band(colour: Jit, band: str) -> list[Jit]:
    return [luminance(list(colour))] if band == "luminance" else list(colour)[: CHANNELS[band]]


def _sun_cosine(spot: Spot, leaves: Jit, to_sun: Jit) -> Jit:
    cosine = dr.dot(spot.normal, to_sun)
    return dr.maximum(cosine, dr.select(leaves, -0.45 * cosine, 0))  # leaves let light through


def _mirrored(seen: Seen) -> Jit:
    """The share of a point's light that is a mirror's."""
    look = seen.look
    share = dr.minimum(look.mirror / 0.025, 1) * fresnel(look.mirror, -dr.dot(look.normal, seen.direction))
    return dr.select(share > 0.004, share, 0)


def _radiance(seen: Seen, opened: Jit, lit: Jit, lamps: Lamps | None, light: Jit, band: str, direct: bool) -> Jit:
    look, leaves = seen.look, seen.leaves
    sun_cosine = lit * _sun_cosine(seen.spot, leaves, light.to_sun)
    sky_view = dr.select(leaves, 0.75, 0.5 + 0.5 * seen.spot.normal.z)
    if band == "thermal":
        albedo = dr.minimum(luminance(list(look.albedo)), 1)
        return mi.Vector3f(heat.scenery_radiance(look.surface, albedo, sun_cosine, opened * sky_view, light))
    # A lamp in a ripple would be a single blinding sample; the glints of `lamplight` stand for it.
    own = look.glow if direct else look.glow / (1 + look.glow.x / _BRIGHTEST_MIRRORED_NITS)
    if lamps:
        own = own + light.lamps * lit * lamplight(lamps, seen)
    open_lux = dr.lerp(light.ground_lux, light.sky_lux, sky_view) + light.lamps * 0.25
    # What blocks the sky is itself lit, and sends some light on.
    shut_lux = 0.3 * light.ground_lux + 0.12 * light.sky_lux + 0.035 * light.sun_lux * dr.select(leaves, 2.0, 1.0)
    return own + look.albedo * (light.sun_lux * sun_cosine + dr.lerp(shut_lux, open_lux, opened)) / dr.pi


@jit.kernel
def _shade(
    seen: Seen, opened: Jit, lit: Jit, lamps: Lamps | None, light: Lighting, air: Jit, band: str, direct: bool
) -> list[Jit]:
    """The band's channels, and then the weight of what a mirror shows."""
    (extinction, airlight), mirrored = air, _mirrored(seen) if direct else 0
    through = transmission(extinction, seen.spot.range_m)
    radiance = (1 - mirrored) * _radiance(seen, opened, lit, lamps, light, band, direct)
    return [*in_band(dr.lerp(airlight, radiance, through), band), through * mirrored]


@jit.kernel
def _bounce(seen: Seen) -> Rays:
    normal = seen.spot.normal
    onward = seen.direction - 2 * dr.dot(seen.look.normal, seen.direction) * seen.look.normal
    onward = dr.normalize(onward + normal * dr.maximum(0.005 - dr.dot(onward, normal), 0))
    return Rays(seen.spot.just_outside, onward, seen.spot.range_m)


@jit.kernel
def _sky_radiance(sky: Sky, direction: Jit, band: str) -> list[Jit]:
    return in_band(sky.radiance(direction), band)


def _rows(planes: list[Jit]) -> Array:
    return np.stack([plane.numpy() for plane in planes])


@dataclass
class Shader:
    """For one clip. Cameras that see from one place share its rays: its channels are all their bands', in order."""

    scenery: Scenery
    season: Season
    lighting: Lighting
    skies: dict[str, Sky]  # by band
    pixel_rad: Jit

    @cached_property
    def _light(self) -> Jit:
        return jit.uniform(self.lighting)

    @cached_property
    def channels(self) -> dict[str, slice]:
        ends = np.cumsum([CHANNELS[band] for band in self.skies]).tolist()
        return {band: slice(end - CHANNELS[band], end) for band, end in zip(self.skies, ends, strict=True)}

    @property
    def channel_count(self) -> int:
        return sum(CHANNELS[band] for band in self.skies)

    def send(self, rays: Rays) -> Wave:
        return send(self.scenery, self.season, rays, self.pixel_rad)

    def lit_share(self, spot: Spot, leaves: Jit, close: bool = False) -> Jit:
        """Of the sun's light by day, and of the lamps' by night."""
        if self._lamps:
            return lamplit_share(self.scenery, spot, leaves, close)
        if not self.lighting.sunshine:
            return dr.opaque(mi.Float, 0, dr.width(spot.range_m))
        to_sun = self._light.to_sun
        start = dr.select(dr.dot(spot.normal, to_sun) < 0, 2 * spot.point - spot.just_outside, spot.just_outside)
        faces_sun = dr.isfinite(spot.range_m) & (_sun_cosine(spot, leaves, to_sun) > 0)
        return mi.Float(faces_sun & ~self.scenery.blocked(start, to_sun, FAR_M, faces_sun, close))

    def radiance(self, seen: Seen, opened: Jit, lit: Jit, direct: bool = True) -> Array:
        """(channels, points), for points that are this open to the sky and this lit."""
        channels, weights = [], {}
        for band, sky in self.skies.items():
            air, lamps = (sky.clouds.extinction, sky.clouds.airlight), None if band == "thermal" else self._lamps
            *planes, weights[band] = _shade(seen, opened, lit, lamps, self._light, air, band, direct)
            channels += planes
        radiance = _rows(channels)
        if direct and len(mirrors := np.flatnonzero(weights[band].numpy() > 0)):
            shown = self._in_mirrors(_bounce(some_of(seen, mirrors)))
            for band, own in self.channels.items():
                radiance[own, mirrors] += weights[band].numpy()[mirrors] * shown[own]
        return radiance

    @cached_property
    def _lamps(self) -> Lamps | None:
        return self.scenery.lamps if self.lighting.lamps and set(self.skies) != {"thermal"} else None

    def _in_mirrors(self, rays: Rays) -> Array:
        shown = np.vstack([_rows(_sky_radiance(sky, rays.direction, band)) for band, sky in self.skies.items()])
        hits, seen = self.send(rays)
        if seen:
            lit = jit.uniform(1.0) if self._lamps else self.lit_share(seen.spot, seen.leaves)
            shown[:, hits] = self.radiance(seen, jit.uniform(_OPEN_IN_A_MIRROR), lit, direct=False)
        return shown
