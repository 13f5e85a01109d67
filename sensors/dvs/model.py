"""From luminance over time to a list of events."""

from functools import reduce

import numpy as np

from sensors.arrays import Array
from sensors.camera import CameraModel
from sensors.dvs.analytic import Analytic
from sensors.dvs.pixel import (
    DARK_NITS,
    Events,
    crossings,
    log_level,
)
from sensors.dvs.reading import EVENT
from sensors.dvs.readout import Readout
from sensors.dvs.settings import DvsSettings
from sensors.flow import Flow, fastest_flow_px_s
from sensors.optics import travel_px
from sensors.precipitation import Shower
from sensors.view import Capture, Sampling, Trace, View

STEPS = np.array([2, 3, 4, 6, 8, 12, 16, 24, 48])
_MOST_SCENERY_STEPS = 16


def _between(steps: int, coarse_steps: int) -> Array:
    """The matrix that interpolates from the ends of even steps over a tick to those of other steps."""
    places = np.arange(steps + 1)[:, None] * coarse_steps / steps
    return np.maximum(1 - np.abs(places - np.arange(coarse_steps + 1)), 0).astype(np.float32)


class DvsModel(CameraModel[DvsSettings]):
    def prepare(self) -> None:
        pixels, settings = self.grid.width * self.grid.height, self.settings
        mismatch = 0.0 if self.ideal else settings.threshold_mismatch
        self.threshold = settings.threshold * np.exp(mismatch * self.rng.standard_normal(pixels, np.float32))
        self.analytic = Analytic(
            settings, self.grid, self.threshold, Shower(self.medium, self.lighting, self.grid, self.rng), self.rng
        )
        self.readout = Readout(self.grid.width, 0 if self.ideal else settings.refractory_s)
        self.before: tuple[Array, Flow | None] | None = None
        self.reference, self.darker, self.brighter = np.zeros((3, pixels), np.float32)
        self.drawn: tuple[Array, ...] = (np.zeros(0, int), np.zeros(0, int), np.zeros(0), np.zeros(0))

    def capture(self, view: View) -> Capture:
        duration_s, first = view.duration_s, self.before is None
        scenes = self._scenes(view)
        now, (steps, strides) = scenes[-1], self._pace(view, duration_s, len(scenes) - 1)
        # A whole turn of exposure leaves the rotors as even discs; their events are derived below.
        sampling = Sampling(rays_per_actor=650, exposure_s=1.0)
        trace = view.actors.trace(np.linspace(-duration_s, 0, steps + 1)[1:], sampling, strides)
        touched, nits = self._histories(trace, strides, scenes, steps)
        contrasts = self._contrasts(trace, now, steps - 1)
        if first:
            self._settle(now, touched, nits[-1])
            return Capture({"events": np.zeros(0, EVENT)}, trace, steps - 1, contrasts)

        changed = reduce(np.logical_or, ((scene >= self.brighter) | (scene <= self.darker) for scene in scenes[1:]))
        changed[touched] = False
        scenery = np.flatnonzero(changed)
        sources = [
            self._follow(touched, nits, duration_s),
            self._follow(scenery, np.stack([scene[scenery] for scene in scenes]), duration_s),
        ]
        if not self.ideal:
            sources.append(self.analytic.rotors(view, now, trace, duration_s / steps, strides))
            sources.append(self.analytic.noise(view, now))
            if self.lighting.lamps:
                sources.append(self.analytic.flicker(view, now, touched))
            if self.medium.rain_mmph or self.medium.snow_mmph:
                sources.append(self.analytic.precipitation(view, now))
        return Capture({"events": self.readout.read(sources, view)}, trace, steps - 1, contrasts)

    def _scenes(self, view: View) -> list[Array]:
        """The scenery's luminance at even steps from the tick before to this one, about a pixel's travel apart."""
        now, duration_s = self.scenery(view)[0], view.duration_s
        flow = Flow(self.grid, view.ego, view.plate.range_m) if view.ego.moves else None
        (before, flow_before), self.before = self.before or (now, None), (now, flow)
        between = []
        if flow and flow_before:
            moved_px = duration_s * fastest_flow_px_s(self.grid, view.ego, view.plate.range_m)
            for share in np.linspace(0, 1, min(int(moved_px), _MOST_SCENERY_STEPS - 1) + 2)[1:-1].tolist():
                (early,) = flow_before.seen((before,), share * duration_s)
                (late,) = flow.seen((now,), (share - 1) * duration_s)
                between.append(early + share * (late - early))
        return [scene.ravel() for scene in (before, *between, now)]

    def _pace(self, view: View, duration_s: float, least: int) -> tuple[int, Array]:
        """Steps in the tick, and the stride over them at which each actor moves about a pixel."""
        actors, size = view.actors, np.array([self.grid.width, self.grid.height])
        places = self.grid.project(actors.position_m)
        near = (np.abs(places / size - 0.5) < 0.6).all(axis=1)
        travel = np.linalg.norm(travel_px(self.grid, actors, duration_s), axis=1) * near
        wanted = np.clip(travel, 2, STEPS[-1])
        steps = int(STEPS[np.searchsorted(STEPS, wanted.max(initial=least))])
        own = STEPS[steps % STEPS == 0]
        strides = steps // own[np.searchsorted(own, wanted)]
        # Those that may hide each other must be traced at the same moments.
        across_rad = np.linalg.norm(actors.size_m, axis=1) / np.linalg.norm(actors.position_m, axis=1)
        reach = travel + across_rad / 2 * self.grid.cells_per_rad
        close = np.linalg.norm(places[:, None] - places, axis=-1) < reach[:, None] + reach
        return steps, np.gcd.reduce(np.where(close, strides, 0), axis=1)

    def _histories(self, trace: Trace, strides: Array, scenes: list[Array], steps: int) -> tuple[Array, Array]:
        """The pixels that actors touch, and their luminance at each step."""
        seen = np.flatnonzero(trace.visible + trace.value[0] > 0)
        actor, moment = trace.table[trace.window[seen], :2].T
        traced = (trace.cell[seen], actor, trace.visible[seen], trace.value[0, seen])
        # Step 0 is the last step of the tick before.
        cell, actor, visible, value = map(np.concatenate, zip(self.drawn, traced, strict=True))
        self.drawn, moment = tuple(part[moment == steps - 1] for part in traced), np.r_[0 * self.drawn[0], moment + 1]
        touched, column = np.unique(cell, return_inverse=True)
        behind = np.stack([scene[touched] for scene in scenes])
        nits = behind[0] + _between(steps, len(scenes) - 1) @ (behind - behind[0])
        added = value - visible * nits[moment, column]
        for stride in set(strides.tolist()):
            own, samples = strides[actor] == stride, steps // stride + 1
            sampled = np.bincount(
                (moment[own] // stride) * len(touched) + column[own], added[own], samples * len(touched)
            )
            nits += _between(steps, samples - 1) @ sampled.reshape(samples, -1).astype(np.float32)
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

    def _contrasts(self, trace: Trace, now: Array, steps: int) -> dict[int, float]:
        """The largest change of log luminance that each actor makes, in thresholds."""
        contrasts = {}
        for window in trace.windows(steps):
            behind = now[window.of(trace.cell)]
            seen = behind * (1 - window.of(trace.visible)) + window.of(trace.value[0])
            contrasts[window.actor] = float(np.abs(log_level(seen) - log_level(behind)).max()) / self.settings.threshold
        return contrasts
