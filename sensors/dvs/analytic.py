"""Events that are derived, because their causes are too fast to sample: rotors, lamps, rain, snow and noise."""

from dataclasses import dataclass

import numpy as np

from sensors.arrays import Array
from sensors.calibration import Grid
from sensors.dvs.pixel import Events, log_level, low_pass, pulse_trains, pulses
from sensors.dvs.settings import DvsSettings
from sensors.precipitation import Shower, Streaks
from sensors.view import Trace, View

FLICKER_HZ, FLICKER_DEPTH, LAMP_NITS = 100.0, 0.15, 300.0
_BLADE_CHORD = 0.035  # of the airframe's size
_HOT_PIXEL_SHARE, _HOT_PIXEL_HZ = 2e-5, 100.0


@dataclass
class Analytic:
    """`nits` is the scenery's luminance at the tick, for each pixel."""

    settings: DvsSettings
    grid: Grid
    threshold: Array
    shower: Shower
    rng: np.random.Generator

    def __post_init__(self) -> None:
        self.hot = self.rng.integers(len(self.threshold), size=round(len(self.threshold) * _HOT_PIXEL_SHARE))

    def rotors(self, view: View, nits: Array, trace: Trace, step_s: float, strides: Array) -> Events:
        """Each passing blade hides a chord's width of the disc in a pixel."""
        cells, actors = np.flatnonzero(trace.rotor > 0), view.actors
        pixel, (actor, moment) = trace.cell[cells], trace.table[trace.window[cells], :2].T
        chord_rad = _BLADE_CHORD * actors.size_m.max(axis=1) / np.linalg.norm(actors.position_m, axis=1)
        hidden = trace.rotor[cells] * np.minimum(chord_rad * self.grid.cells_per_rad, 1)[actor]
        # The cap keeps a navigation light in the pixel from being taken for the blade.
        blade = np.minimum(trace.value[0, cells] / np.maximum(trace.visible[cells], 1e-6), 3 * nits[pixel])
        hz, end_s = actors.blade_pass_hz[actor], (moment + 1) * step_s
        phase = (pixel * 0.618 - view.since_ns * 1e-9 * hz) % 1
        swing = self._swing(pixel, nits, hidden, blade, hz)
        return pulse_trains(pixel, end_s - step_s * strides[actor], end_s, hz, phase, swing)

    def flicker(self, view: View, nits: Array, covered: Array) -> Events:
        """Lamps ripple at twice the mains frequency. Only the lamps themselves are bright enough to show it."""
        pixel = np.setdiff1d(np.flatnonzero(nits > max(LAMP_NITS, 3 * self.shower.luminance)), covered, True)
        swing = np.log((1 + FLICKER_DEPTH) / (1 - FLICKER_DEPTH)) * low_pass(FLICKER_HZ, nits[pixel])
        timing = (0.0, view.duration_s, FLICKER_HZ, -view.since_ns * 1e-9 * FLICKER_HZ % 1)
        begin_s, end_s, hz, phase = (np.full(len(pixel), value) for value in timing)
        return pulse_trains(pixel, begin_s, end_s, hz, phase, swing / self.threshold[pixel])

    def precipitation(self, view: View, nits: Array) -> Events:
        """A drop or a flake is one short pulse in each pixel that it crosses."""
        falling = self.shower.streaks(view, view.since_ns * 1e-9, view.duration_s)
        falling = Streaks(*(part[falling.diameter_px > 0.6].astype(np.float32) for part in falling))
        spot_px = np.hypot(falling.diameter_px, 2.5 * self.settings.blur_px + 0.5)
        width_s = view.duration_s * spot_px / np.maximum(np.linalg.norm(falling.travel_px, axis=1), spot_px)
        streak, along, pixel = falling.crossed(self.grid)
        hidden, width_s = ((falling.diameter_px / spot_px) ** 2)[streak], width_s[streak]
        swing = self._swing(pixel, nits, hidden, self.shower.luminance, 0.5 / width_s)
        return pulses(pixel, along * view.duration_s, width_s, swing)

    def noise(self, view: View, nits: Array) -> Events:
        """Leaks fire ON; shot noise fires either way, up to ten times as often in the dark."""
        settings, rng, pixel_seconds = self.settings, self.rng, view.duration_s * len(nits)
        leaks = rng.integers(len(nits), size=rng.poisson(settings.leak_hz * pixel_seconds))
        shots = rng.integers(len(nits), size=rng.poisson(10 * settings.shot_noise_hz * pixel_seconds))
        shots = shots[rng.random(len(shots)) < 0.1 + 0.9 / (1 + nits[shots])]
        hot = np.repeat(self.hot, rng.poisson(_HOT_PIXEL_HZ * view.duration_s * (settings.leak_hz > 0), len(self.hot)))
        pixel = np.concatenate([leaks, hot, shots])
        on = np.r_[np.ones(len(leaks) + len(hot), bool), rng.random(len(shots)) < 0.5]
        return Events(pixel, rng.random(len(pixel)) * view.duration_s, on)

    def _swing(self, pixel: Array, nits: Array, hidden: Array, front_nits: Array | float, hz: Array) -> Array:
        """In thresholds: what is left after the pixel's bandwidth, when something hides a share of it."""
        behind = nits[pixel]
        step = log_level(behind + hidden * (front_nits - behind)) - log_level(behind)
        return step * low_pass(hz, behind) / self.threshold[pixel]
