"""From surfaces along each beam to a range image."""

from typing import NamedTuple

import drjit as dr
import mitsuba as mi
import numpy as np

from sensors import jit, surfaces
from sensors.arrays import Array, Jit
from sensors.lidar.reading import ACTOR_RETURN, RANGE_COUNTS
from sensors.lidar.settings import LidarSettings
from sensors.precipitation import drops_per_m3
from sensors.view import Capture, Model, Plate, Sampling, View

# Half of the shots at a 10 % target return at this share of `range_m`; a 40 % target reaches all of it.
DARK_TARGET_REACH = 0.5
_RECEIVER_NOISE = 0.2  # of the detection threshold
_NEAREST_M = 0.5


def echo_strength(reflectance: Array, range_m: Array, extinction: float, settings: LidarSettings) -> Array:
    """The LiDAR equation for a matte surface, in detection thresholds.

    `reflectance` includes the cosine of incidence and the share of the beam that the surface fills.
    """
    return reflectance / 0.1 * (DARK_TARGET_REACH * settings.range_m / range_m) ** 2 * np.exp(-2 * extinction * range_m)


class _Echoes(NamedTuple):
    range_m: Array
    reflectance: Array  # as it appears, after the air
    strength: Array


@jit.kernel
def _measure(range_m: Jit, strength: Jit, key: Jit, range_noise_m: Jit) -> Jit:
    """The range that is reported for each echo, or 0 where it is lost in the receiver's noise."""
    key = key + 2 * dr.arange(mi.UInt32, dr.width(range_m))
    detected = strength + _RECEIVER_NOISE * jit.random_normal(key) > 1
    return dr.select(detected, dr.maximum(range_m + range_noise_m * jit.random_normal(key + 1), 0.1), 0)


class LidarModel(Model[LidarSettings]):
    def prepare(self) -> None:
        self.plate: Plate | None = None
        self.beams = self.grid.width * self.grid.height
        steps_rad = 2 * np.array(self.grid.half_angles_rad) / (self.grid.width, self.grid.height)
        across, up = self.settings.divergence_mrad / 1000 / steps_rad
        self.sampling = Sampling((0, 0), rays_per_actor=0) if self.ideal else Sampling((across, up), 1300)

    def capture(self, view: View) -> Capture:
        if view.plate is not self.plate:
            self.plate, self.scenery = view.plate, self._scenery(view.plate)
            self.levels = _levels(self.scenery.reflectance)
        range_m, levels, track_id = self._detect(self.scenery), self.levels.copy(), np.zeros(self.beams, np.uint16)

        def report(beam: Array, echoes: _Echoes, identity: Array) -> None:
            measured = self._detect(echoes)
            kept = measured > 0
            beam = beam[kept]
            range_m[beam], levels[beam], track_id[beam] = (
                measured[kept],
                _levels(echoes.reflectance[kept]),
                identity[kept],
            )

        # The first echo wins, so nearer ones are written later.
        report(*self._actors(view))
        if not self.ideal:
            report(*self._weather(range_m, view.plate))
            counts = range_m * np.float32(RANGE_COUNTS / self.settings.range_m) + np.float32(0.5)
            range_m = np.minimum(counts, RANGE_COUNTS).astype(np.uint16)

        on_actors = np.flatnonzero(track_id > 0)
        identities = np.empty(len(on_actors), ACTOR_RETURN)
        identities["beam"], identities["track_id"] = on_actors, track_id[on_actors]
        shape = (self.grid.height, self.grid.width)
        levels *= range_m > 0
        tables = {"range": range_m.reshape(shape), "intensity": levels.reshape(shape), "actor_returns": identities}
        return Capture(tables, track_ids=identities["track_id"])

    def _echoes(self, range_m: Array, reflectance: Array) -> _Echoes:
        extinction, reached = self.medium.lidar_extinction, range_m <= self.settings.range_m
        way_m, reflectance = np.minimum(range_m, self.settings.range_m), reflectance * reached
        strength = echo_strength(reflectance, way_m, extinction, self.settings)
        return _Echoes(way_m * reached, reflectance * np.exp(-2 * extinction * way_m), strength)

    def _scenery(self, plate: Plate) -> _Echoes:
        assert plate.cos_incidence is not None
        matte = surfaces.column("reflectance")[plate.surface] * (1 - 0.5 * self.medium.wetness)
        return self._echoes(plate.range_m.ravel(), (matte * plate.cos_incidence).ravel())

    def _actors(self, view: View) -> tuple[Array, _Echoes, Array]:
        trace = view.actors.trace(np.zeros(1), self.sampling)
        cells = np.flatnonzero(trace.visible > 1e-3)
        range_m = trace.value[0, cells] / trace.visible[cells]
        order = np.argsort(-range_m)
        cells = cells[order]
        return trace.cell[cells], self._echoes(range_m[order], trace.value[1, cells]), trace.actor[cells] + 1

    def _weather(self, measured_m: Array, plate: Plate) -> tuple[Array, _Echoes, Array]:
        """Echoes of fog, drops and flakes, which are strong enough only in the first metres."""
        medium = self.medium
        foggy = medium.visibility_m < 1000 and not (medium.rain_mmph or medium.snow_mmph)
        rain = 2e-5 * drops_per_m3(medium.rain_mmph, 1.0) if medium.rain_mmph else 0
        chance = min(foggy * 0.4 * medium.lidar_extinction + rain + 0.008 * medium.snow_mmph, 0.3)
        beam = self.rng.integers(self.beams, size=self.rng.binomial(self.beams, chance))
        range_m = _NEAREST_M + self.rng.gamma(2, 1.5 if foggy else 3.0, len(beam))
        clear = range_m < np.where(measured_m[beam], measured_m[beam], plate.range_m.take(beam))
        echoes = self._echoes(range_m[clear], self.rng.exponential(0.01, clear.sum()))
        return beam[clear], echoes, np.zeros(clear.sum(), np.uint16)

    def _detect(self, echoes: _Echoes) -> Array:
        if self.ideal or not len(echoes.range_m):
            return echoes.range_m.astype(np.float32)
        noise = jit.uniform(self.noise_key()), jit.uniform(self.settings.range_noise_m)
        return _measure(jit.upload(echoes.range_m), jit.upload(echoes.strength), *noise).numpy()


def _levels(reflectance: Array) -> Array:
    return (reflectance.clip(0, 1) * 255 + 0.5).astype(np.uint8)
