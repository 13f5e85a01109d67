"""From a scene to what an array records, tick by tick."""

import numpy as np
from scipy.interpolate import CubicSpline

from sensors.arrays import Array
from sensors.audio import acoustics
from sensors.audio.ambience import ambience, birdsong, driven
from sensors.audio.noise import Noise
from sensors.audio.propagation import Propagation
from sensors.audio.reading import FULL_SCALE, LEVEL
from sensors.audio.rotors import drone
from sensors.audio.scene import Flyer, Scene
from sensors.audio.settings import REFERENCE_PA, AudioSettings
from sensors.audio.signals import HOP, KNOT
from sensors.audio.sources import Clock, Source, course
from sensors.medium import Medium

_BLOCK_HOPS = 128
_LEAD_S = 1.0  # voices start this long before the first of their sound can be heard
_AMBIENCE_M = 1500.0


class AudioModel:
    """Sound is made in blocks that know nothing of the ticks, and each tick takes its share."""

    def __init__(self, settings: AudioSettings, scene: Scene, medium: Medium, ideal: bool, seed: int) -> None:
        self.settings, self.scene, self.ideal = settings, scene, ideal
        self.world_from_sensor = CubicSpline(scene.times_s, scene.world_from_rig @ settings.rig_from_sensor)
        self.propagation = Propagation(settings, scene, medium, self._ground(), ideal)
        wind_mps = float(np.linalg.norm(medium.wind_mps))
        flyers = enumerate(scene.flyers, start=1)
        self.sources = [self._source(flyer, number, wind_mps) for number, flyer in flyers if not flyer.silent]
        for number, vehicle in enumerate(scene.vehicles, start=len(scene.flyers) + 1):
            if not vehicle.silent:
                rng, clock = np.random.default_rng([scene.seed, 2, number]), self._clock(_AMBIENCE_M)
                self.sources.append(driven(vehicle, scene.times_s, clock, rng)._replace(track_id=number))
        if scene.carrier and settings.carrier:
            self.sources.append(self._source(scene.carrier, 0, wind_mps))
        self.sources += ambience(settings, scene, self._clock(_AMBIENCE_M))
        self.noise = None if ideal else Noise(settings, medium, self._clock(0), scene, seed)
        self.frame = self.start = 0  # the next block's first frame, and the first sample that is kept
        self.pressure_pa = np.zeros((len(settings.microphones), 0), np.float32)
        self.sounding = sorted({0, *(source.track_id for source in self.sources)})  # of hundreds of vehicles, a few
        self.power_pa2 = np.zeros((len(self.sounding), 0), np.float32)

    def capture(self, since_ns: int, time_ns: int) -> dict[str, Array]:
        """The rows of one frame. Frames must be asked for in order."""
        start, stop = self.settings.sample_at(since_ns), self.settings.sample_at(time_ns)
        while self.frame * HOP < stop:
            self._extend(start)
        tick = slice(start - self.start, stop - self.start)
        samples = self.pressure_pa[:, tick].T / np.float32(self.settings.full_scale_pa)
        levels = np.empty(len(self.scene.flyers) + len(self.scene.vehicles) + 1, LEVEL)
        levels["track_id"], levels["level_db"] = np.arange(len(levels)), -np.inf
        with np.errstate(divide="ignore"):
            levels["level_db"][self.sounding] = 10 * np.log10(self.power_pa2[:, tick].mean(axis=1) / REFERENCE_PA**2)
        stored = samples if self.ideal else np.rint(samples.clip(-1, 1) * FULL_SCALE).astype("<i2")
        return {"samples": stored, "levels": levels}

    def _extend(self, keep_from: int) -> None:
        rate_hz, channels = self.settings.sample_rate_hz, len(self.pressure_pa)
        hops = min(_BLOCK_HOPS, int(self.scene.times_s[-1] * rate_hz / HOP) + 1 - self.frame)
        times_s = Clock(rate_hz, self.frame * HOP // KNOT, hops * HOP // KNOT + 1).times_s
        array = self.propagation.listening(times_s, self.world_from_sensor(times_s))
        tracks = np.zeros((len(self.power_pa2), channels, hops * HOP), np.float32)
        if self.noise:
            tracks[0] = self.noise.pressure_pa(self.frame, hops)
        for source in self.sources:
            if (heard_pa := self.propagation.heard_pa(source, array)) is not None:
                tracks[self.sounding.index(source.track_id)] += heard_pa
        kept = slice(keep_from - self.start, None)
        self.pressure_pa = np.hstack([self.pressure_pa[:, kept], tracks.sum(axis=0)])
        self.power_pa2 = np.hstack([self.power_pa2[:, kept], np.einsum("tcn,tcn->tn", tracks, tracks) / channels])
        self.frame, self.start = self.frame + hops, keep_from

    def _ground(self) -> str:
        if self.settings.ground != "any":
            return self.settings.ground
        bare = [name for name in acoustics.GROUNDS if name != "snow"]
        return "snow" if self.scene.snowy else bare[self.scene.seed % len(bare)]

    def _clock(self, range_m: float) -> Clock:
        early_s = _LEAD_S + 1.3 * range_m / self.propagation.speed_mps
        return Clock.over(-early_s, self.scene.times_s[-1] + _LEAD_S, self.settings.sample_rate_hz)

    def _source(self, flyer: Flyer, track_id: int, wind_mps: float) -> Source:
        rng, times_s = np.random.default_rng([self.scene.seed, 2, track_id]), self.scene.times_s
        position_m = flyer.world_from_object[:, :3, 3]
        by_ground_m = np.array([position_m[0], self.scene.world_from_rig[0, :3, 3]]) - self.scene.ground_m
        clock = self._clock(np.linalg.norm(by_ground_m, axis=1).sum())
        if flyer.rotor_rad_s:
            return drone(flyer, times_s, clock, wind_mps, rng)._replace(track_id=track_id)
        path = course(times_s, position_m, flyer.velocity_mps)
        return Source(birdsong(flyer.mass_kg, clock, rng), path, track_id=track_id)
