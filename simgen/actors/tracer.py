"""Shows the actors to one sensor: finds their windows, and traces nothing else."""

from dataclasses import replace

import numpy as np

from sensors import frames, jit
from sensors.arrays import Array
from sensors.calibration import extent_px
from sensors.camera import air_in_band
from sensors.ego import Ego
from sensors.medium import Lighting, Medium
from sensors.optics import luminance
from sensors.view import Plate, Sampling, Trace
from simgen.actors.cast import Moment
from simgen.actors.ground import GroundMarks
from simgen.actors.kernel import Cells, Optics, Shot, trace_cells
from simgen.actors.street import LAMPLIGHT, Street
from simgen.stages.interface import Mounted

_RAYS_PER_CELL = (4, 64)
_OVERHANG = 0.25  # of the grid: how far past its edges an actor's full extent is followed


class Tracer:
    """One sensor's tracer for a clip."""

    def __init__(self, sensor: Mounted, medium: Medium, lighting: Lighting) -> None:
        self.grid, self.band, self.reach_m = sensor.grid, sensor.settings.band, sensor.settings.reach_m
        self.extinction, airlight = air_in_band(self.band, medium, lighting)
        self.light = jit.uniform(lighting)
        self.optics = jit.uniform(Optics(self.band, self.grid, (1, 1), 0.0, self.extinction, airlight))
        self.marks = GroundMarks(self.grid, self.band == "thermal", (self.extinction, airlight), lighting)
        width, height = self.grid.width, self.grid.height
        self.axis, *edges = np.transpose(
            self.grid.ray(np.array([0.5, 0, 0, 0.5]) * width, np.array([0.5, 0, 0.5, 0]) * height)
        )
        self.widest_rad = np.arccos(np.dot(edges, self.axis).min())


class ActorsInView:
    """The `Actors` that a sensor model is given at one tick."""

    def __init__(self, tracer: Tracer, moment: Moment, ego: Ego, plate: Plate) -> None:
        self.tracer, self.moment, self.plate, self.grid = tracer, moment, plate, tracer.grid
        self.ego, self.sensor_from_world = ego, frames.invert(ego.pose)
        cast, states = moment.cast, moment.states
        self.position_m = frames.transform(self.sensor_from_world, states.world_from_object[0, :, :3, 3])
        self.velocity_mps = states.velocity_mps[0] @ ego.pose[:3, :3] + ego.flow_mps(self.position_m)
        self.size_m, self.cross_section_m2 = cast.size_m, cast.cross_section_m2
        self.blade_pass_hz, self.blade_tip_mps = cast.blade_pass_hz, cast.blade_tip_mps

    def marked_plate(self) -> Plate:
        """The plate with the shadows, the light and the heat that vehicles put on it."""
        tracer, cast, plate = self.tracer, self.moment.cast, self.plate
        if not (cast.vehicles and plate.radiance):
            return plate
        # Only heat shows the ghosts, which follow the actors.
        stances = self.moment.stances[cast.flyers : None if tracer.band == "thermal" else len(self.size_m)]
        return replace(plate, radiance=tracer.marks.planes(plate, self.ego.pose, stances, cast.hangar, cast.shade))

    def trace(self, offsets_s: Array, sampling: Sampling, strides: Array | int = 1) -> Trace:
        in_reach = self._in_reach(np.abs(offsets_s).max() + sampling.readout_s)
        moment, actor = (in_reach & (np.arange(len(offsets_s))[::-1, None] % strides == 0)).nonzero()
        world_from_object = self.moment.around(offsets_s).world_from_object[moment, actor]
        times_s = self.moment.time_s + offsets_s
        sensor_from_world = frames.invert(self.ego.poses(offsets_s))[moment]
        bays, poses = self.moment.cast.bays(times_s)[moment, actor], sensor_from_world @ world_from_object
        outlines_m = frames.transform(poses, self.moment.cast.outlines_m[bays])
        table, shown, bounds = self._windows(actor, moment, outlines_m, sampling)
        actor, moment, left, top, width, height, start = table.T.astype(np.int32)
        window = np.repeat(np.arange(len(table)), width * height)
        row, column = np.divmod(np.arange(len(window), dtype=np.int32) - start[window], width[window])
        row, column = row + top[window], column + left[window]
        on_grid = (column >= 0) & (column < self.grid.width) & (row >= 0) & (row < self.grid.height)
        cell = (row * self.grid.width + column) * on_grid
        if not len(table):
            nothing = np.zeros(0, np.float32)
            return Trace(table, window, cell, nothing, nothing, nothing, np.zeros((len(self.plate.radiance) or 2, 0)))

        poses = poses[shown]
        shots, rivals = self._shots(table, poses, world_from_object[shown], times_s[moment], bays[shown], sampling)
        on_plate, farther_m = cell, np.zeros(1)
        if offsets_s.any() and self.ego.moves:
            shift, farther_m = self._since(poses, world_from_object[shown])
            place = np.column_stack([column, row]) + shift[window]
            on_plate = place.clip(0, (self.grid.width - 1, self.grid.height - 1)) @ (1, self.grid.width)
            farther_m = farther_m[window]
        scenery_m = np.where(on_grid, self.plate.range_m.take(on_plate) + farther_m.astype(np.float32), 0)
        columns = (shots, bounds, rivals, window, column.astype(np.float32), row.astype(np.float32), scenery_m)
        cells = Cells(*map(jit.upload, columns), [jit.upload(plane.take(on_plate)) for plane in self.plate.radiance])  # type: ignore[call-arg]
        if self.moment.cast.vehicles and self.tracer.band != "beam":
            cells.street = self._street(actor)
        optics = replace(
            self.tracer.optics, footprint=jit.uniform(sampling.footprint), readout_s=jit.uniform(sampling.readout_s)
        )
        parts = trace_cells(self.moment.cast.hangar, cells, optics, self.tracer.light)
        traced = np.stack([part.numpy() for part in parts])
        trace = Trace(table, window, cell, traced[0], traced[1], traced[2], traced[3:])
        if self.tracer.band in ("colour", "luminance"):
            self._add_lights(trace, poses, scenery_m)
        return trace

    def _since(self, poses: Array, world_from_object: Array) -> tuple[Array, Array]:
        """The plate is the tick's. How many cells each place has moved on it since, and how much farther off it was."""
        then_m, now_m = poses[:, :3, 3], frames.transform(self.sensor_from_world, world_from_object[:, :3, 3])
        shift = np.rint(self.grid.project(now_m) - self.grid.project(then_m)).astype(int)
        return shift, np.linalg.norm(then_m, axis=1) - np.linalg.norm(now_m, axis=1)

    def _in_reach(self, within_s: float) -> Array:
        """The actors that are near enough, and that come into a cone round the view."""
        range_m, size_m = np.linalg.norm(self.position_m, axis=1), self.size_m.max(axis=1)
        sweep_m = size_m + 2 * within_s * np.linalg.norm(self.velocity_mps, axis=1)
        off_rad = (
            np.arccos((frames.unit(self.position_m) @ self.tracer.axis).clip(-1, 1)) - 1.1 * self.tracer.widest_rad
        )
        return (range_m - size_m < self.tracer.reach_m) & (range_m * np.sin(np.minimum(off_rad, np.pi / 2)) < sweep_m)

    def _street(self, actor: Array) -> Street:
        cast, stances = self.moment.cast, self.moment.stances[actor]
        if cast.lighting.night and self.tracer.band != "thermal":
            driving = actor >= cast.flyers
            stances[driving, LAMPLIGHT] = self.tracer.marks.lamplight_lux(self.plate, self.ego.pose, stances[driving])
        return Street(jit.upload(stances), cast.shade)

    def _windows(self, actor: Array, moment: Array, outlines_m: Array, sampling: Sampling) -> tuple[Array, ...]:
        """A row of `Window` fields for each outline that touches the grid, which those are, and their bounds."""
        if sampling.readout_s:
            shift = self.velocity_mps[actor, None] * sampling.readout_s / 2
            outlines_m = np.concatenate([outlines_m - shift, outlines_m + shift], axis=1)
        (low, high), size = extent_px(self.grid, outlines_m), np.array([self.grid.width, self.grid.height])
        if getattr(self.grid, "distorts", True):  # straight edges bow in a fan or through a lens
            bow = 0.1 * (high - low).max(axis=1, keepdims=True) ** 2 / self.grid.cells_per_rad
            low, high = low - bow, high + bow
        # A light spreads over half a cell.
        bounds, margin = np.hstack([low, high]), max(*sampling.footprint, 1) / 2
        low = np.floor(np.maximum(low - margin, -_OVERHANG * size))
        high = np.ceil(np.minimum(high + margin, (1 + _OVERHANG) * size))
        shown = np.flatnonzero(self.grid.faces(outlines_m).any(axis=1) & ((low < size) & (high > 0)).all(axis=1))
        low, extent = low[shown].astype(int), (high - low)[shown].astype(int)
        areas = extent.prod(axis=1)
        return (
            np.column_stack([actor[shown], moment[shown], low, extent, np.cumsum(areas) - areas]),
            shown,
            bounds[shown],
        )

    def _shots(
        self, table: Array, poses: Array, world_from_object: Array, times_s: Array, bays: Array, sampling: Sampling
    ) -> tuple[Array, Array]:
        """The table of `Shot`s, and the list of rivals that it points into."""
        cast, actor = self.moment.cast, table[:, 0]
        axes, rotor_rad_s = poses[:, :3, :3], cast.rotor_rad_s[actor]
        rays = np.clip(sampling.rays_per_actor // (table[:, 4] * table[:, 5]), *_RAYS_PER_CELL)
        rivals, spans = _rivals(table)
        shots = Shot(
            x_axis=axes[:, 0],
            y_axis=axes[:, 1],
            eye_m=-(poses[:, None, :3, 3] @ axes)[:, 0],
            velocity_mps=(self.velocity_mps[actor, None] @ axes)[:, 0],
            to_sun=np.array(cast.lighting.to_sun) @ world_from_object[:, :3, :3],
            up=world_from_object[:, 2, :3],
            paint=cast.paint[actor],
            radius_m=np.linalg.norm(self.size_m[actor], axis=1) / 2,
            bay_m=cast.places_m[bays],
            rotor_rad=rotor_rad_s * times_s % (2 * np.pi),
            sweep_rad=np.where(rotor_rad_s, rotor_rad_s * sampling.exposure_s, -1),
            sunlit=self.moment.sunlit[actor],
            warmth=cast.warmth[actor],
            rays=rays if sampling.rays_per_actor else np.ones(len(table)),
            first_rival=spans[:, 0],
            last_rival=spans[:, 1],
        )
        return shots.table(), rivals

    def _add_lights(self, trace: Trace, poses: Array, scenery_m: Array) -> None:
        """Navigation lights are far smaller than a pixel, so they are points that rays need not find."""
        for actor, lights in self.moment.cast.lights.items():
            windows = np.flatnonzero(trace.table[:, 0] == actor)
            points = frames.transform(poses[windows], lights[:, 0])
            range_m = np.linalg.norm(points, axis=-1)
            pixel_sr = np.maximum(points[..., 2] / range_m, 0.1) ** 3 / self.grid.cells_per_rad**2
            nits = np.exp(-self.tracer.extinction * range_m) / (range_m**2 * pixel_sr)
            corner, extent, start = (trace.table[windows, None, part] for part in (slice(2, 4), slice(4, 6), 6))
            place = self.grid.project(points) - 0.5 - corner
            nearest = np.floor(place).astype(int) + np.array([(0, 0), (1, 0), (0, 1), (1, 1)])[:, None, None]
            inside = ((nearest >= 0) & (nearest < extent)).all(axis=-1)
            index = (start + nearest[..., 1] * extent[..., 0] + nearest[..., 0]) * inside
            weight = (1 - np.abs(place - nearest)).prod(axis=-1) * nits * (inside & (range_m < scenery_m[index]))
            candela = lights[:, 1].T if len(trace.value) == 3 else [luminance(lights[:, 1].T)]
            for channel, strength in zip(trace.value, candela, strict=True):
                np.add.at(channel, index.ravel(), (weight * strength).ravel().astype(np.float32))


def _rivals(table: Array) -> tuple[Array, Array]:
    """The windows that overlap each window at its moment, as one list, and each window's span of that list."""
    moment, low, high = table[:, 1], table[:, 2:4], table[:, 2:4] + table[:, 4:6]
    first, second = (moment[:, None] == moment).nonzero()
    overlap = (first != second) & ((low[first] < high[second]) & (low[second] < high[first])).all(axis=1)
    ends = np.searchsorted(first[overlap], np.arange(len(table) + 1))
    # Dr.Jit takes an empty array or one of a single value for something else.
    return np.r_[second[overlap], 0, 0], np.column_stack([ends[:-1], ends[1:]])
