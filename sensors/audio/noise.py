"""Sound that comes from no one place: the town, the wind, the rain and the electronics."""

import numpy as np

from sensors.arrays import Array
from sensors.audio import signals
from sensors.audio.acoustics import sound_speed_mps
from sensors.audio.scene import Scene
from sensors.audio.settings import AudioSettings, pascals
from sensors.audio.signals import HOP, KNOT, Band
from sensors.audio.sources import Clock
from sensors.medium import Medium

_BACKGROUND_SPREAD_DB, _NIGHT_DB = 4.0, -6.0
_BUFFETING = 0.1  # a bare microphone's pressure, over the wind's dynamic pressure
_DROPS_HZ_PER_MMPH = 15.0  # that land close enough to be heard one by one


class Noise:
    def __init__(self, settings: AudioSettings, medium: Medium, clock: Clock, scene: Scene, seed: int) -> None:
        rate_hz, self.channels, self.clock = settings.sample_rate_hz, len(settings.microphones), clock
        town, rng = np.random.default_rng([scene.seed, 1]), np.random.default_rng(seed)
        self.seeds = rng.integers(2**63, size=3).tolist()
        wind_mps, rain_mmph = float(np.linalg.norm(medium.wind_mps)), medium.rain_mmph

        # All round: far traffic, leaves in the wind, and rain on everything.
        hum_pa = pascals(settings.background_db + _NIGHT_DB * scene.night + town.normal(0, _BACKGROUND_SPREAD_DB))
        rain_pa = pascals(42) * rain_mmph**0.65
        around = np.linalg.norm(
            [
                hum_pa * Band(40, town.uniform(80, 500), town.uniform(1.2, 2.2)).colour(rate_hz),
                pascals(town.uniform(5, 17)) * wind_mps**1.5 * Band(500, 3000, 2).colour(rate_hz),
                rain_pa * Band(600, town.uniform(3000, 8000), 1.5).colour(rate_hz),
            ],
            axis=0,
        )
        self.diffuse = (around[:, None, None] * _diffuse_mixing(settings, medium.air_k)).astype(np.complex64)
        self.swell = np.exp(0.15 * clock.wander(town, 1, 0.5)[0]).astype(np.float32)

        # At each microphone alone. A rig that flies makes its own wind, which is taken at its mean over the clip.
        rig_mps = np.diff(scene.world_from_rig[:, :3, 3], axis=0) / np.diff(scene.times_s)[:, None]
        air_mps = float(np.linalg.norm(rig_mps - medium.wind_mps, axis=1).mean()) if rig_mps.any() else wind_mps
        buffeting_pa = _BUFFETING * 0.6 * air_mps**2 * 10 ** (-settings.windscreen_db / 20)
        self.wind = buffeting_pa * Band(10, 20 + 5 * air_mps, 3).colour(rate_hz)
        gusts = 0.5 * clock.wander(town, 1, 0.5) + 0.3 * clock.wander(rng, self.channels, 0.08)
        self.gusts = np.exp(gusts).astype(np.float32)
        self.electronics = pascals(settings.self_noise_db) * Band(20, 20_000, 1).colour(rate_hz)
        self.drop_chance = _DROPS_HZ_PER_MMPH * rain_mmph / rate_hz
        self.drops = 0.5 * rain_pa * Band(1500, 5000, 2).colour(rate_hz)

    def pressure_pa(self, first_frame: int, hops: int) -> Array:
        """(channels, hops * HOP), from the middle of a frame on."""
        span = (first_frame - 1) * HOP // KNOT, (hops + 2) * HOP // KNOT, self.channels
        at = (first_frame + np.arange(hops + 1)) * HOP // KNOT - self.clock.first
        around, own = (signals.analyse(signals.white(seed, *span)) for seed in self.seeds[:2])
        spectra = (self.diffuse @ around.transpose(2, 0, 1)).transpose(1, 2, 0) * self.swell[at, None]
        spectra += own * np.sqrt((self.wind * self.gusts[:, at, None]) ** 2 + self.electronics**2)
        if self.drop_chance:
            # A draw under the chance is a drop, and the further under, the louder. The impulses have unit variance.
            draws = np.clip(signals.uniform(self.seeds[2], *span) / self.drop_chance, 1e-4, 1)
            spectra += self.drops * signals.analyse(np.log(draws) ** 2 / (24 * self.drop_chance) ** 0.5)
        return signals.synthesise(spectra)


def _diffuse_mixing(settings: AudioSettings, air_k: float) -> Array:
    """(bins, channels, channels): gives independent noises the coherence sin(kd) / kd of sound from all sides."""
    apart_m = np.linalg.norm(settings.microphones_m[:, None] - settings.microphones_m, axis=-1)
    waves_per_m = signals.bins_hz(settings.sample_rate_hz) / sound_speed_mps(air_k)
    powers, modes = np.linalg.eigh(np.sinc(2 * waves_per_m[:, None, None] * apart_m))
    return modes * np.sqrt(powers.clip(0))[:, None] @ modes.transpose(0, 2, 1)
