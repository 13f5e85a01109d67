"""From luminance over time to a list of events."""

import numpy as np

from sensors.arrays import Array
from sensors.camera import CameraModel
from sensors.dvs.pixel import (
    DARK_NITS,
    Events,
    crossings,
    log_level,
    low_pass,
    outside_dead_time,
    pulse_trains,
    pulses,
)
from sensors.dvs.reading import EVENT
from sensors.dvs.settings import DvsSettings
from sensors.optics import travel_px
from sensors.precipitation import Shower, Streaks
from sensors.view import Capture, Sampling, Trace, View

STEPS = np.array([2, 3, 4, 6, 8, 12, 16, 24, 48])
FLICKER_HZ, FLICKER_DEPTH, LAMP_NITS = 100.0, 0.15, 300.0
_BLADE_CHORD = 0.035  # of the airframe's size
_HOT_PIXEL_SHARE, _HOT_PIXEL_HZ = 2e-5, 100.0


class DvsModel(CameraModel[DvsSettings]):
    def prepare(self) -> None:
        pixels, settings = self.grid.width * self.grid.height, self.settings
        mismatch = 0.0 if self.ideal else settings.threshold_mismatch
        self.threshold = settings.threshold * np.exp(mismatch * self.rng.standard_normal(pixels, np.float32))
        self.hot = self.rng.integers(pixels, size=round(pixels * _HOT_PIXEL_SHARE))
        self.shower = Shower(self.medium, self.lighting, self.grid, self.rng)
        self.before: Array | None = None
        self.reference, self.darker, self.brighter = np.zeros((3, pixels), np.float32)
        self.late = Events(np.zeros(0, int), np.zeros(0), np.zeros(0, bool))
        self.drawn: tuple[Array, ...] = (np.zeros(0, int), np.zeros(0, int), np.zeros(0), np.zeros(0))
        self.recent = (np.zeros(0, int),) * 3

    def capture(self, view: View) -> Capture:
        now = self.scenery(view)[0].ravel()
        duration_s = (view.time_ns - view.since_ns) * 1e-9
        steps, strides = self._pace(view, duration_s)
        # A whole turn of exposure leaves the rotors as even discs; their events are derived below.
        sampling = Sampling(rays_per_actor=650, exposure_s=1.0)
        trace = view.actors.trace(np.linspace(-duration_s, 0, steps + 1)[1:], sampling, strides)
        before, self.before = self.before, now
        touched, nits = self._histories(trace, strides, now if before is None else before, now, steps)
        contrasts = self._contrasts(trace, now, steps - 1)
        if before is None:
            self._settle(now, touched, nits[-1])
            return Capture({"events": np.zeros(0, EVENT)}, trace, steps - 1, contrasts)

        changed = (now >= self.brighter) | (now <= self.darker)
        changed[touched] = False
        scenery = np.flatnonzero(changed)
        sources = [
            self._follow(touched, nits, duration_s),
            self._follow(scenery, np.stack([before[scenery], now[scenery]]), duration_s),
        ]
        if not self.ideal:
            sources += [self._rotors(view, trace, now, steps, strides), self._noise(now, duration_s)]
            if self.lighting.night:
                sources.append(self._flicker(view, now, touched))
            if len(self.shower.diameter_m):
                sources.append(self._precipitation(view, now, duration_s))
        return Capture({"events": self._read_out(sources, view)}, trace, steps - 1, contrasts)

    def _pace(self, view: View, duration_s: float) -> tuple[int, Array]:
        """Steps in the tick, and the stride over them at which each actor moves about a pixel."""
        actors, size = view.actors, np.array([self.grid.width, self.grid.height])
        places = self.grid.project(actors.position_m)
        near = (np.abs(places / size - 0.5) < 0.6).all(axis=1)
        travel = np.linalg.norm(travel_px(self.grid, actors, duration_s), axis=1) * near
        wanted = np.clip(travel, 2, STEPS[-1])
        steps = int(STEPS[np.searchsorted(STEPS, wanted.max(initial=0))])
        own = STEPS[steps % STEPS == 0]
        strides = steps // own[np.searchsorted(own, wanted)]
        # Those that may hide each other must be traced at the same moments.
        across_rad = np.linalg.norm(actors.size_m, axis=1) / np.linalg.norm(actors.position_m, axis=1)
        reach = travel + across_rad / 2 * self.grid.cells_per_rad
        close = np.linalg.norm(places[:, None] - places, axis=-1) < reach[:, None] + reach
        return steps, np.gcd.reduce(np.where(close, strides, 0), axis=1)

    def _histories(self, trace: Trace, strides: Array, before: Array, now: Array, steps: int) -> tuple[Array, Array]:
        """The pixels that actors touch, and their luminance at each step."""
        seen = np.flatnonzero(trace.visible + trace.value[0] > 0)
        actor, moment = trace.table[trace.window[seen], :2].T
        traced = (trace.cell[seen], actor, trace.visible[seen], trace.value[0, seen])
        # Step 0 is the last step of the tick before.
        cell, actor, visible, value = map(np.concatenate, zip(self.drawn, traced, strict=True))
        self.drawn, moment = tuple(part[moment == steps - 1] for part in traced), np.r_[0 * self.drawn[0], moment + 1]
        touched, column = np.unique(cell, return_inverse=True)
        start, change = before[touched], now[touched] - before[touched]
        nits = start + np.linspace(0, 1, steps + 1, dtype=np.float32)[:, None] * change
        added = value - visible * nits[moment, column]
        for stride in set(strides.tolist()):
            own, samples = strides[actor] == stride, steps // stride + 1
            sampled = np.bincount(
                (moment[own] // stride) * len(touched) + column[own], added[own], samples * len(touched)
            )
            between = np.maximum(1 - np.abs(np.arange(steps + 1)[:, None] / stride - np.arange(samples)), 0)
            nits += between.astype(np.float32) @ sampled.reshape(samples, -1).astype(np.float32)
        return touched, nits

    def _settle(self, now: Array, touched: Array, nits: Array) -> None:
        """Start as a sensor that has run for a while, with each pixel somewhere between its thresholds."""
        level = log_level(now)
        level[touched] = log_level(nits)
        # Even an ideal pixel is a hair off, or a level that comes back would tie with a threshold.
        slack = -1e-3 if self.ideal else 1.2 * self.rng.random(len(now), np.float32) - 0.6
        self._remember(slice(None), level + slack * self.threshold)

    def _remember(self, pixels: Array | slice, reference: Array) -> None:
        # The luminances that would fire are kept too, which spares a logarithm of the whole frame.
        self.reference[pixels] = reference
        self.darker[pixels] = np.exp(reference - self.threshold[pixels]) - DARK_NITS
        self.brighter[pixels] = np.exp(reference + self.threshold[pixels]) - DARK_NITS

    def _follow(self, pixels: Array, nits: Array, duration_s: float) -> Events:
        reference, threshold = self.reference[pixels], self.threshold[pixels]
        events, moved = crossings(pixels, (log_level(nits) - reference) / threshold, duration_s)
        self._remember(pixels, reference + moved * threshold)
        return events

    def _rotors(self, view: View, trace: Trace, now: Array, steps: int, strides: Array) -> Events:
        """Each passing blade hides a chord's width of the disc in a pixel."""
        cells = np.flatnonzero(trace.rotor > 0)
        pixel, (actor, moment), actors = trace.cell[cells], trace.table[trace.window[cells], :2].T, view.actors
        chord_px = (
            _BLADE_CHORD
            * actors.size_m.max(axis=1)
            * self.grid.cells_per_rad
            / np.linalg.norm(actors.position_m, axis=1)
        )
        hidden = trace.rotor[cells] * np.minimum(chord_px[actor], 1)
        behind, blade = now[pixel], trace.value[0, cells] / np.maximum(trace.visible[cells], 1e-6)
        # A lamp in the pixel is not the blade's brightness.
        blade = np.minimum(blade, 3 * behind)
        hz = actors.blade_pass_hz[actor]
        swing = (log_level(behind + hidden * (blade - behind)) - log_level(behind)) * low_pass(hz, behind)
        step_s, since_s = (view.time_ns - view.since_ns) * 1e-9 / steps, view.since_ns * 1e-9
        end_s = (moment + 1) * step_s
        phase = (pixel * 0.618 - since_s * hz) % 1
        return pulse_trains(pixel, end_s - step_s * strides[actor], end_s, hz, phase, swing / self.threshold[pixel])

    def _flicker(self, view: View, now: Array, touched: Array) -> Events:
        """Lamps ripple at twice the mains frequency. Only the lamps themselves are bright enough to show it."""
        pixel = np.setdiff1d(np.flatnonzero(now > max(LAMP_NITS, 3 * self.shower.luminance)), touched, True)
        swing = np.log((1 + FLICKER_DEPTH) / (1 - FLICKER_DEPTH)) * low_pass(FLICKER_HZ, now[pixel])
        ones, duration_s = np.ones(len(pixel)), (view.time_ns - view.since_ns) * 1e-9
        phase = -view.since_ns * 1e-9 * FLICKER_HZ % 1
        return pulse_trains(
            pixel, 0 * ones, duration_s * ones, FLICKER_HZ * ones, phase * ones, swing / self.threshold[pixel]
        )

    def _precipitation(self, view: View, now: Array, duration_s: float) -> Events:
        """A drop or a flake is one short pulse in each pixel that it crosses."""
        falling = self.shower.streaks(view, view.since_ns * 1e-9, duration_s)
        falling = Streaks(*(part[falling.diameter_px > 0.6] for part in falling))
        streak, along, place = falling.sample(self.grid)
        column, row = np.floor(place).astype(np.int32)
        inside = (column >= 0) & (column < self.grid.width) & (row >= 0) & (row < self.grid.height)
        streak, pixel = streak[inside], (row * self.grid.width + column)[inside]
        spot_px = np.hypot(falling.diameter_px, 2.5 * self.settings.blur_px + 0.5)
        hidden = ((falling.diameter_px / spot_px) ** 2)[streak]
        width_s = (duration_s * spot_px / np.maximum(np.linalg.norm(falling.travel_px, axis=1), spot_px))[streak]
        behind = now[pixel]
        swing = log_level(behind + hidden * (self.shower.luminance - behind)) - log_level(behind)
        swing *= low_pass(0.5 / width_s, behind)
        return pulses(pixel, along[inside] * duration_s, width_s, swing / self.threshold[pixel])

    def _noise(self, now: Array, duration_s: float) -> Events:
        """Leaks fire ON; shot noise fires either way, up to ten times as often in the dark."""
        settings, rng = self.settings, self.rng
        leaks = rng.integers(len(now), size=rng.poisson(settings.leak_hz * duration_s * len(now)))
        shots = rng.integers(len(now), size=rng.poisson(10 * settings.shot_noise_hz * duration_s * len(now)))
        shots = shots[rng.random(len(shots)) < 0.1 + 0.9 / (1 + now[shots])]
        hot = np.repeat(self.hot, rng.poisson(_HOT_PIXEL_HZ * duration_s * (settings.leak_hz > 0), len(self.hot)))
        pixel = np.concatenate([leaks, hot, shots])
        on = np.r_[np.ones(len(leaks) + len(hot), bool), rng.random(len(shots)) < 0.5]
        return Events(pixel, rng.random(len(pixel)) * duration_s, on)

    def _read_out(self, sources: list[Events], view: View) -> Array:
        """Merge the sources on a microsecond clock. The end of a pulse may belong to the next tick."""
        pixel, time_s, on = map(np.concatenate, zip(self.late, *sources, strict=True))
        duration_s = (view.time_ns - view.since_ns) * 1e-9
        due = time_s <= duration_s * (1 + 1e-6)
        self.late = Events(pixel[~due], time_s[~due] - duration_s, on[~due])
        first_us, last_us = view.since_ns // 1000 + 1, view.time_ns // 1000
        time_us = np.minimum(first_us + (time_s[due] * 1e6).astype(np.int64), last_us)
        refractory_us = 0 if self.ideal else round(self.settings.refractory_s * 1e6)
        # Events from just before the tick still blind their pixels.
        pixel, time_us, on = outside_dead_time(
            np.r_[self.recent[0], pixel[due]],
            np.r_[self.recent[1], time_us],
            np.r_[self.recent[2], on[due]],
            refractory_us,
        )
        fresh, recent = np.searchsorted(time_us, (first_us, last_us + 1 - refractory_us))
        self.recent = (pixel[recent:], time_us[recent:], on[recent:])
        events = np.empty(len(pixel) - fresh, EVENT)
        events["y"], events["x"] = np.divmod(pixel[fresh:].astype(np.int32), self.grid.width)
        events["t_ns"], events["polarity"] = time_us[fresh:] * 1000, 2 * on[fresh:] - 1
        return events

    def _contrasts(self, trace: Trace, now: Array, steps: int) -> dict[int, float]:
        """The largest change of log luminance that each actor makes, in thresholds."""
        contrasts = {}
        for window in trace.windows(steps):
            behind = now[window.of(trace.cell)]
            seen = behind * (1 - window.of(trace.visible)) + window.of(trace.value[0])
            contrasts[window.actor] = float(np.abs(log_level(seen) - log_level(behind)).max()) / self.settings.threshold
        return contrasts
