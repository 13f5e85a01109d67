"""From a source to each microphone, straight and by way of the ground.

Delay, spreading and a microphone's directivity are worked out for each microphone. What colours the sound is worked
out once for each of the two paths, at the array's centre.
"""

from typing import NamedTuple

import numpy as np
from scipy.interpolate import PPoly

from sensors import frames
from sensors.arrays import Array
from sensors.audio import acoustics, signals
from sensors.audio.scene import Scene
from sensors.audio.settings import AudioSettings
from sensors.audio.signals import HOP, KNOT, RAMP
from sensors.audio.sources import Source
from sensors.medium import Medium

_OVERSAMPLING = 2
_NEAREST_M = 0.1
_GRAZING_SINES = np.linspace(0, 1, 128) ** 2  # closest where the reflection changes fastest
_PROFILE = np.linspace(0.01, 0.99, 64) ** 1.5
_LOWEST_BARRIER_M = 1.5
_HARMLESS_M = 1.0  # with this much to spare, an edge takes nothing that can be heard


class Listening(NamedTuple):
    """An array over a run of knots. Axis 1 holds the microphones, and axis 2 each of them and its mirror image."""

    times_s: Array
    centre_m: Array
    position_m: Array
    facing: Array


def emission(position_m: PPoly, ear_m: Array, heard_s: Array, speed_mps: float) -> tuple[Array, Array]:
    """When the sound that is heard at these places and times was sent, and the way from there to its source."""

    def improved(sent_s: Array, ear_m: Array, heard_s: Array) -> tuple[Array, Array]:
        """Exact for a source that keeps its velocity."""
        velocity = position_m(sent_s, 1)
        way_m = position_m(sent_s) + velocity * (heard_s - sent_s)[..., None] - ear_m
        along, room = np.vecdot(way_m, velocity), speed_mps**2 - np.vecdot(velocity, velocity)
        delay_s = (np.sqrt(along**2 + room * np.vecdot(way_m, way_m)) - along) / room
        return heard_s - delay_s, way_m - velocity * delay_s[..., None]

    sent_s = heard_s
    for _ in range(2):  # for one microphone, which brings the others close
        sent_s, _ = improved(sent_s, ear_m[:, :1], heard_s)
    return improved(sent_s, ear_m, heard_s)


class Propagation:
    def __init__(self, settings: AudioSettings, scene: Scene, medium: Medium, ground: str, ideal: bool) -> None:
        self.settings, self.scene, self.rate_hz = settings, scene, settings.sample_rate_hz
        self.speed_mps, self.bins_hz = acoustics.sound_speed_mps(medium.air_k), signals.bins_hz(self.rate_hz)
        self.paths = 1 if ground == "none" else 2
        if self.paths == 2:
            table = acoustics.ground_reflection(self.bins_hz, _GRAZING_SINES[:, None], ground, self.speed_mps)
            self.reflection = table.astype(np.complex64)
        absorption = acoustics.absorption_db_per_m(self.bins_hz, medium.air_k, medium.humidity) * (not ideal)
        self.nepers_per_m = (absorption * np.log(10) / 20).astype(np.float32)
        # Leaves room for a Doppler shift under the Nyquist frequency, and makes up for the smoothing of `_parabolas`.
        cycles = self.bins_hz / self.rate_hz
        passed = np.interp(cycles, (0.42, 0.47), (1, 0)) / np.sinc(cycles / _OVERSAMPLING) ** 3
        self.passband = passed.astype(np.float32)
        self.directivity = np.array([microphone.directivity for microphone in settings.microphones])[:, None]

    def listening(self, times_s: Array, world_from_sensor: Array) -> Listening:
        """A microphone hears the ground's echo as its image under the ground would hear the source."""
        mirror = np.array([[1, 1, 1], [1, 1, -1]])[: self.paths]
        level_m = np.array([0, 0, self.scene.ground_m[2]])
        position_m = frames.transform(world_from_sensor, self.settings.microphones_m)[:, :, None]
        position_m = (position_m - level_m) * mirror + level_m
        facing = (self.settings.facings @ world_from_sensor[:, :3, :3].transpose(0, 2, 1))[:, :, None] * mirror
        return Listening(times_s, position_m.mean(axis=1), position_m, facing)

    def heard_pa(self, source: Source, array: Listening) -> Array | None:
        """(channels, samples) from the first knot to the last, or None while the source is silent."""
        sent_s, way_m = emission(source.position_m, array.position_m, array.times_s[:, None, None], self.speed_mps)
        hops = sent_s * self.rate_hz / HOP
        first, last = int(np.floor(hops.min() - 0.01)), int(np.ceil(hops.max() + 0.01))
        span = (first - 1) * HOP // KNOT, (last - first + 2) * HOP // KNOT
        if not source.voice.sounds_in(*span):
            return None
        sound = self._coloured(source, span, np.arange(first, last + 1) * HOP / self.rate_hz, sent_s, array)
        range_m = np.maximum(np.sqrt(np.vecdot(way_m, way_m)), _NEAREST_M)
        gains = (1 - self.directivity + np.vecdot(way_m, array.facing) / range_m) / range_m
        places = (hops - first) * HOP * _OVERSAMPLING + np.arange(self.paths) * sound.shape[1]
        curves = _parabolas(sound.ravel())
        return np.array([signals.mix(_read(curves, places[:, ear]), gains[:, ear]) for ear in range(gains.shape[1])])

    def _coloured(
        self, source: Source, span: tuple[int, int], frames_s: Array, sent_s: Array, array: Listening
    ) -> Array:
        """(paths, samples), oversampled: what the source sends at 1 m, as each path will have filtered it."""
        tones, hiss = map(signals.analyse, source.voice.emit(*span))
        source_m = source.position_m(frames_s)
        ear_m = array.centre_m[np.searchsorted(sent_s[:, 0, 0], frames_s).clip(0, len(sent_s) - 1)]
        way_m = source_m[:, None] - ear_m
        range_m = np.maximum(np.linalg.norm(way_m, axis=-1), _NEAREST_M).astype(np.float32)
        hiss *= source.voice.colour
        if source.axis:  # blade tones go out round the rim, and hiss along the axis
            axial = (np.vecdot(source.axis(frames_s), way_m[:, 0]) / range_m[:, 0]).astype(np.float32)[:, None] ** 2
            tones *= np.sqrt(1.2 - 0.6 * axial)
            hiss *= np.sqrt(0.7 + 0.9 * axial)
        # The cap keeps clear of subnormal numbers, which are slow.
        passed = np.exp(-np.minimum(range_m.T[..., None] * self.nepers_per_m, 20)) * self.passband
        detour_m = self._detour_m(ear_m[:, 0], source_m)
        if detour_m.max() > -_HARMLESS_M:
            passed *= acoustics.behind_barrier(self.bins_hz, detour_m[:, None].astype(np.float32), self.speed_mps)
        spectra = (tones + hiss) * passed
        if self.paths == 2:
            sine = (way_m[:, 1, 2] / range_m[:, 1]).clip(0, 1)
            spectra[1] *= self.reflection[np.rint(np.sqrt(sine) * (len(_GRAZING_SINES) - 1)).astype(int)]
        return signals.synthesise(spectra, _OVERSAMPLING)

    def _detour_m(self, ear_m: Array, source_m: Array) -> Array:
        """How much longer the way over the worst roof is than the straight one; negative where that is clear."""
        way_m = source_m - ear_m
        line_m = np.moveaxis(ear_m.T[..., None] + way_m.T[..., None] * _PROFILE, 0, -1)
        top_m = self.scene.barrier_top_m(line_m)
        level_m, straight_m = (np.linalg.norm(part, axis=1, keepdims=True) for part in (way_m[:, :2], way_m))
        near_m = np.sqrt((level_m * _PROFILE) ** 2 + (top_m - ear_m[:, 2:]) ** 2)
        far_m = np.sqrt((level_m * (1 - _PROFILE)) ** 2 + (top_m - source_m[:, 2:]) ** 2)
        detour_m = np.copysign(near_m + far_m - straight_m, top_m - line_m[..., 2])
        return np.where(top_m > self.scene.ground_m[2] + _LOWEST_BARRIER_M, detour_m, -np.inf).max(axis=1)


def _parabolas(sound: Array) -> tuple[Array, Array, Array]:
    """The terms of a quadratic B-spline. Piece i starts half a sample after sample i."""
    slope = np.diff(sound)
    return sound[:-1] + 0.5 * slope, slope, 0.5 * np.diff(slope)


def _read(curves: tuple[Array, Array, Array], places: Array) -> Array:
    """(knots, paths, KNOT) samples, from their places at the knots. As the delay changes, so does the pitch."""
    start = places[:-1, :, None] - 0.5
    whole = np.floor(start)
    offset = np.diff(places, axis=0).astype(np.float32)[..., None] * RAMP
    offset += (start - whole).astype(np.float32)
    steps = np.floor(offset)
    offset -= steps
    piece = steps.astype(np.intp)
    piece += whole.astype(np.intp)
    level, slope, value = (terms.take(piece, mode="wrap") for terms in curves)  # the quickest mode
    for term in (slope, level):
        value *= offset
        value += term
    return value
