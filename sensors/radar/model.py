"""From surfaces and their motion to a list of radar detections."""

from typing import NamedTuple

import numpy as np

from sensors import frames, surfaces
from sensors.arrays import Array
from sensors.calibration import cell_rays
from sensors.radar.reading import DETECTION
from sensors.radar.settings import RadarSettings
from sensors.view import Capture, Model, Plate, Sampling, View

# A small drone at the end of the range has this signal-to-noise ratio.
REFERENCE_M2, REFERENCE_SNR = 0.01, 10 ** (15 / 10)
BLADE_SHARE = 0.03  # of a drone's cross-section, in each micro-Doppler line
_LINES = 4
_SOLID_M = 1.2


def signal_to_noise(cross_section_m2: Array, range_m: Array, extinction: float, settings: RadarSettings) -> Array:
    """The radar equation, with the loss on the way out and back."""
    spreading = (settings.range_m / range_m) ** 4
    return REFERENCE_SNR * cross_section_m2 / REFERENCE_M2 * spreading * np.exp(-2 * extinction * range_m)


def fluctuating_power(mean_snr: Array, rng: np.random.Generator) -> Array:
    """A Swerling 1 target plus noise, in units of the noise's power."""
    return (1 + mean_snr) * rng.standard_exponential(len(mean_snr))


def threshold(false_alarm_rate: float) -> float:
    """The power that noise alone passes with this chance."""
    return -np.log(false_alarm_rate)


class _Scatterers(NamedTuple):
    point_m: Array
    radial_mps: Array
    cross_section_m2: Array
    track_id: Array
    blade: Array

    @classmethod
    def still(cls, point_m: Array, cross_section_m2: Array) -> "_Scatterers":
        count = len(point_m)
        return cls(point_m, np.zeros(count), cross_section_m2, np.zeros(count, int), np.zeros(count, bool))

    def take(self, which: Array) -> "_Scatterers":
        return _Scatterers(*(part[which] for part in self))


def _join(*groups: _Scatterers) -> _Scatterers:
    return _Scatterers(*map(np.concatenate, zip(*groups, strict=True)))


def _to_polar(point_m: Array) -> Array:
    x, y, z = point_m.T
    level = np.hypot(x, y)
    return np.column_stack([np.hypot(level, z), np.arctan2(y, x), np.arctan2(z, level)])


def _from_polar(polar: Array) -> Array:
    range_m, azimuth, elevation = polar.T
    level = range_m * np.cos(elevation)
    return np.column_stack([level * np.cos(azimuth), level * np.sin(azimuth), range_m * np.sin(elevation)])


class RadarModel(Model[RadarSettings]):
    def prepare(self) -> None:
        self.plate: Plate | None = None
        self.rays = cell_rays(self.grid)
        angle_rad = np.radians(self.settings.angle_resolution_deg)
        self.resolution = np.array([self.settings.range_resolution_m, angle_rad, angle_rad])
        self.limits = np.array([self.settings.range_m, *self.grid.half_angles_rad])

    def capture(self, view: View) -> Capture:
        actors, hidden = self._actors(view)
        if view.plate is not self.plate or len(hidden):
            self.plate, self.scenery = None if len(hidden) else view.plate, self._scenery(view.plate, hidden)
        found = _join(self.scenery, actors)
        approach_mps = frames.unit(found.point_m) @ view.ego.velocity_mps
        found = found._replace(radial_mps=found.radial_mps - approach_mps)
        if not self.ideal:
            found = _join(
                self._detect(_join(found, self._blades(found.take(found.track_id > 0), view))), self._false_alarms()
            )
        detections = np.empty(len(found.point_m), DETECTION)
        detections["point_m"], detections["radial_velocity_mps"] = found.point_m, found.radial_mps
        detections["cross_section_dbsm"] = 10 * np.log10(np.maximum(found.cross_section_m2, 1e-12))
        detections["track_id"], detections["micro_doppler"] = found.track_id, found.blade
        return Capture({"detections": detections}, track_ids=detections["track_id"])

    def _scenery(self, plate: Plate, hidden: Array) -> _Scatterers:
        assert plate.cos_incidence is not None
        reached = plate.range_m.ravel() <= self.settings.range_m
        reached[hidden] = False
        ray = np.flatnonzero(reached)
        range_m = plate.range_m.ravel()[ray]
        ray_sr = 4 * np.prod(self.grid.half_angles_rad) / len(self.rays)
        backscatter = surfaces.column("backscatter")[plate.surface.ravel()[ray]]
        # Rough ground scatters in proportion to the area that the beam sees; walls also flash when faced.
        cross_section_m2 = backscatter * ray_sr * range_m**2 * (1 + 30 * plate.cos_incidence.ravel()[ray] ** 20)
        return self._resolve(_Scatterers.still(self.rays[ray] * range_m[:, None], cross_section_m2))

    def _actors(self, view: View) -> tuple[_Scatterers, Array]:
        """Each actor's cross-section, shared among the rays that see it; and the rays that end on one."""
        actors = view.actors
        trace = actors.trace(np.zeros(1), Sampling((0, 0), 0) if self.ideal else Sampling(rays_per_actor=700))
        whole = np.bincount(trace.actor, trace.full, len(actors.size_m))
        cells = np.flatnonzero((trace.visible > 1e-3) & (trace.value[0] <= self.settings.range_m * trace.visible))
        actor, rays = trace.actor[cells], self.rays[trace.cell[cells]]
        point_m = rays * (trace.value[0, cells] / trace.visible[cells])[:, None]
        cross_section_m2 = actors.cross_section_m2[actor] * trace.visible[cells] / whole[actor]
        found = self._resolve(_Scatterers.still(point_m, cross_section_m2)._replace(track_id=actor + 1))
        own_mps = actors.velocity_mps - view.ego.flow_mps(actors.position_m)
        radial_mps = (frames.unit(found.point_m) * own_mps[found.track_id - 1]).sum(axis=1)
        # Real waves pass round anything as small as a drone.
        solid = self.ideal | ((actors.size_m[actor].min(axis=1) > _SOLID_M) & (trace.visible[cells] > 0.5))
        return found._replace(radial_mps=radial_mps), trace.cell[cells[solid]]

    def _resolve(self, found: _Scatterers) -> _Scatterers:
        """Merge what one object has in one resolution cell, at its centre of power."""
        if self.ideal:
            return found
        cell = np.floor(_to_polar(found.point_m) / self.resolution).astype(np.int64) + (0, 512, 512)
        keys = (cell @ (1 << 20, 1 << 10, 1)) << 16 | found.track_id
        _, first, group = np.unique(keys, return_index=True, return_inverse=True)
        weight = np.maximum(found.cross_section_m2, 1e-15)
        total = np.bincount(group, weight)
        centres = np.column_stack([np.bincount(group, weight * axis) / total for axis in found.point_m.T])
        return found.take(first)._replace(point_m=centres, cross_section_m2=total)

    def _blades(self, bodies: _Scatterers, view: View) -> _Scatterers:
        """Micro-Doppler: weak echoes at speeds up to that of the blade tips, either side of the body's."""
        tip_mps = view.actors.blade_tip_mps[bodies.track_id - 1]
        source = np.repeat(np.flatnonzero(tip_mps), _LINES)
        lines, count = bodies.take(source), len(source)
        offset_mps = tip_mps[source] * self.rng.uniform(0.2, 1, count) * np.sin(self.rng.uniform(0, 2 * np.pi, count))
        return lines._replace(
            radial_mps=lines.radial_mps + offset_mps,
            cross_section_m2=BLADE_SHARE * lines.cross_section_m2,
            blade=np.ones(count, bool),
        )

    def _detect(self, found: _Scatterers) -> _Scatterers:
        polar = _to_polar(found.point_m)
        per_m2 = signal_to_noise(np.ones(len(polar)), polar[:, 0], self.medium.radar_extinction, self.settings)
        power = fluctuating_power(per_m2 * found.cross_section_m2, self.rng)
        kept = np.flatnonzero(power > threshold(self.settings.false_alarm_rate))
        # An estimate is finer than the resolution by the root of twice the power, down to a floor.
        error = np.hypot(0.03, (2 * power[kept, None]) ** -0.5) * self.rng.standard_normal((len(kept), 4))
        return found.take(kept)._replace(
            point_m=_from_polar(polar[kept] + error[:, :3] * self.resolution),
            radial_mps=found.radial_mps[kept] + error[:, 3] * self.settings.velocity_resolution_mps,
            cross_section_m2=power[kept] / per_m2[kept],
        )

    def _false_alarms(self) -> _Scatterers:
        rate, low = self.settings.false_alarm_rate, self.limits * (0.02, -1, -1)
        count = self.rng.poisson(min(rate * np.prod((self.limits - low) / self.resolution), 1e4))
        polar = self.rng.uniform(low, self.limits, (count, 3))
        power = threshold(rate) + self.rng.standard_exponential(count)
        cross_section_m2 = power / signal_to_noise(np.ones(count), polar[:, 0], 0, self.settings)
        return _Scatterers.still(_from_polar(polar), cross_section_m2)._replace(
            radial_mps=self.rng.uniform(-30, 30, count)
        )
