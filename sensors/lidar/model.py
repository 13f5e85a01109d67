"""From surfaces along each beam to a range image."""

from typing import NamedTuple

import numpy as np

from sensors import surfaces
from sensors.arrays import Array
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
    beam: Array
    range_m: Array
    reflectance: Array  # as it appears, after the air
    strength: Array


class LidarModel(Model[LidarSettings]):
    def prepare(self) -> None:
        self.plate: Plate | None = None
        self.beams = self.grid.width * self.grid.height
        steps_rad = 2 * np.array(self.grid.half_angles_rad) / (self.grid.width, self.grid.height)
        across, up = self.settings.divergence_mrad / 1000 / steps_rad
        self.sampling = Sampling((0, 0), rays_per_actor=0) if self.ideal else Sampling((across, up), 2048)

    def capture(self, view: View) -> Capture:
        if view.plate is not self.plate:
            self.plate, self.scenery = view.plate, self._scenery(view.plate)
        range_m, intensity = np.zeros((2, self.beams), np.float32)
        track_id = np.zeros(self.beams, np.uint16)

        def report(echoes: _Echoes, identity: Array | None = None) -> None:
            kept, measured = self._detect(echoes)
            beam = echoes.beam[kept]
            range_m[beam], intensity[beam] = measured, echoes.reflectance[kept]
            if identity is not None:
                track_id[beam] = identity[kept]

        # The first echo wins, so nearer ones are written later.
        report(self.scenery)
        report(*self._actors(view))
        if not self.ideal:
            clutter = self._weather(np.where(range_m, range_m, view.plate.range_m.ravel()))
            report(clutter, np.zeros(len(clutter.beam), np.uint16))
            range_m = np.minimum(range_m * (RANGE_COUNTS / self.settings.range_m) + 0.5, RANGE_COUNTS).astype(np.uint16)

        on_actors = np.flatnonzero(track_id)
        identities = np.empty(len(on_actors), ACTOR_RETURN)
        identities["beam"], identities["track_id"] = on_actors, track_id[on_actors]
        shape = (self.grid.height, self.grid.width)
        levels = (np.minimum(intensity, 1) * 255 + 0.5).astype(np.uint8)
        tables = {"range": range_m.reshape(shape), "intensity": levels.reshape(shape), "actor_returns": identities}
        return Capture(tables, track_ids=identities["track_id"])

    def _echoes(self, beam: Array, range_m: Array, reflectance: Array) -> _Echoes:
        extinction = self.medium.lidar_extinction
        strength = echo_strength(reflectance, range_m, extinction, self.settings)
        return _Echoes(beam, range_m, reflectance * np.exp(-2 * extinction * range_m), strength)

    def _scenery(self, plate: Plate) -> _Echoes:
        assert plate.cos_incidence is not None
        beam = np.flatnonzero(plate.range_m <= self.settings.range_m)
        matte = surfaces.column("reflectance")[plate.surface.ravel()[beam]] * (1 - 0.5 * self.medium.wetness)
        return self._echoes(beam, plate.range_m.ravel()[beam], matte * plate.cos_incidence.ravel()[beam])

    def _actors(self, view: View) -> tuple[_Echoes, Array]:
        trace = view.actors.trace(np.zeros(1), self.sampling)
        cells = np.flatnonzero(trace.visible > 1e-3)
        range_m = trace.value[0, cells] / trace.visible[cells]
        order = np.argsort(-range_m)
        order = order[range_m[order] <= self.settings.range_m]
        cells = cells[order]
        return self._echoes(trace.cell[cells], range_m[order], trace.value[1, cells]), trace.actor[cells] + 1

    def _weather(self, solid_m: Array) -> _Echoes:
        """Echoes of fog, drops and flakes, which are strong enough only in the first metres."""
        medium = self.medium
        fog = (
            0 if medium.rain_mmph or medium.snow_mmph else 0.4 * medium.lidar_extinction * (medium.visibility_m < 1000)
        )
        rain = 2e-5 * drops_per_m3(medium.rain_mmph, 1.0) if medium.rain_mmph else 0
        chance = min(fog + rain + 0.008 * medium.snow_mmph, 0.3)
        beam = self.rng.integers(self.beams, size=self.rng.binomial(self.beams, chance))
        range_m = _NEAREST_M + self.rng.gamma(2, 1.5 if fog else 3.0, len(beam))
        clear = range_m < np.minimum(solid_m[beam], self.settings.range_m)
        return self._echoes(beam[clear], range_m[clear], self.rng.exponential(0.01, clear.sum()))

    def _detect(self, echoes: _Echoes) -> tuple[Array | slice, Array]:
        """Which echoes pass the threshold, and the range measured for them."""
        if self.ideal:
            return slice(None), echoes.range_m
        passes = echoes.strength > 1
        doubtful = np.flatnonzero(np.abs(echoes.strength - 1) < 4 * _RECEIVER_NOISE)
        passes[doubtful] = echoes.strength[doubtful] + _RECEIVER_NOISE * self.rng.standard_normal(len(doubtful)) > 1
        range_m = echoes.range_m[passes]
        jitter = self.settings.range_noise_m * self.rng.standard_normal(len(range_m), np.float32)
        return passes, np.maximum(range_m + jitter, 0.01)
