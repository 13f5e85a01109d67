"""What vehicles do to a camera's plate: they shade it, light it, and warm or cool it."""

from dataclasses import dataclass

import drjit as dr
import mitsuba as mi
import numpy as np

from scenarios.lanes import leftward
from sensors import frames, jit, surfaces
from sensors.air import transmission
from sensors.arrays import Array, Jit, Triple
from sensors.calibration import Grid, extent_px, in_view
from sensors.ir.model import RADIANCE_PER_K
from sensors.medium import Lighting
from sensors.optics import luminance
from sensors.surfaces import Surface
from sensors.view import Plate
from simgen.actors.hangar import Hangar
from simgen.actors.shade import Shade
from simgen.actors.street import FORWARD, GROUND, LIGHTS, SIZE, Stance

_TILE_PX = 16
_BEAM_M, _BEAM_SPREAD, _BEAM_LUX, _BEAM_COLOUR = 28.0, 0.19, 34.0, (1.0, 0.95, 0.82)
_GLOW_M, _TAIL_LUX, _BRAKE_LUX, _TAIL_COLOUR = 4.0, 3.0, 9.0, (1.0, 0.03, 0.015)
_SKIRT_M = 1.2  # how far round it a vehicle hides the sky
_LONGEST_SHADOW_M = 30.0
_BRIGHTEST_LAMPLIGHT_LUX = 30.0
_UNDER = np.array([(x, y) for x in np.linspace(-0.6, 0.6, 5) for y in (-0.45, 0, 0.45)])  # shares of a vehicle's size
_TYPICAL = {Surface.ASPHALT: 0.115, Surface.FOLIAGE: 0.08, Surface.GRASS: 0.11, Surface.WATER: 0.02, Surface.SNOW: 0.7}
_ALBEDO = np.array([_TYPICAL.get(surface, 0.28) for surface in Surface], np.float32)


@dataclass
class _Ground:
    planes: list[Jit]
    range_m: Jit
    surface: Jit
    grid: Grid
    axes: list[Jit]  # the sensor's, in the world
    eye_m: Jit
    extinction: Jit  # of the air that the planes already hold
    airlight: Jit
    stances: Jit
    lists: Jit  # the stances that reach into each tile, one tile after another
    starts: Jit


def _outside_m(own_m: Jit, size_m: Jit) -> Jit:
    """The distance from a vehicle's footprint, negative within it."""
    beyond = dr.abs(mi.Vector2f(own_m.x, own_m.y)) - 0.5 * mi.Vector2f(size_m.x, size_m.y) + 0.3
    return dr.norm(dr.maximum(beyond, 0)) + dr.minimum(dr.max(beyond), 0) - 0.3


def _shadow(hangar: Hangar, stance: Stance, own_m: Jit, to_sun: Jit, pixel_m: Jit, active: Jit) -> Jit:
    """Two rays for a pixel, from where each enters the vehicle's box."""
    half_m, total = stance.size_m / 2, mi.Float(0)
    for side in (-0.3, 0.3):
        start_m = own_m + mi.Vector3f(side * pixel_m, side * pixel_m, -half_m.z)
        first, second = ((face * half_m - start_m) / to_sun for face in (-1, 1))
        enter_m, leave_m = dr.maximum(dr.max(dr.minimum(first, second)), 0), dr.min(dr.maximum(first, second))
        origin = start_m + enter_m * to_sun + mi.Vector3f(stance.bay_m, 0, 0)
        total += dr.select(hangar.blocked(origin, to_sun, leave_m - enter_m, active & (leave_m > enter_m)), 0.5, 0)
    return total


def _lamps_lux(stance: Stance, own_m: Jit) -> Jit:
    """Dipped headlights, and the red glow behind."""
    ahead_m, behind_m = own_m.x - stance.size_m.x / 2, -own_m.x - stance.size_m.x / 2
    across = own_m.y / (0.75 + _BEAM_SPREAD * dr.maximum(ahead_m, 0))
    beam = jit.smoothstep(0.1, 2.5, ahead_m) * (1 - jit.smoothstep(0.4 * _BEAM_M, _BEAM_M, ahead_m))
    beam *= (1 - jit.smoothstep(0.3, 1.5, dr.abs(across))) / (1 + dr.square(ahead_m / 9))
    glow = dr.square(1 - jit.smoothstep(0, _GLOW_M, dr.norm(mi.Vector2f(behind_m, 1.6 * own_m.y))))
    glow *= jit.smoothstep(-0.2, 0.5, behind_m) * (_TAIL_LUX + _BRAKE_LUX * stance.braking)
    low = 1 - jit.smoothstep(0.6, 1.4, dr.abs(own_m.z))
    return stance.lights * low * (_BEAM_LUX * beam * mi.Vector3f(_BEAM_COLOUR) + glow * mi.Vector3f(_TAIL_COLOUR))


@jit.kernel
def _mark(hangar: Hangar, ground: _Ground, shade: Shade, light: Jit, thermal: bool) -> list[Jit]:
    """`light` is a `Lighting` of kernel inputs."""
    grid, cell = ground.grid, dr.arange(mi.UInt32, dr.width(ground.range_m))
    row, column = jit.divide(cell, grid.width)
    tile = row // _TILE_PX * ((grid.width + _TILE_PX - 1) // _TILE_PX) + column // _TILE_PX
    first, last = (dr.gather(mi.UInt32, ground.starts, tile + step) for step in (0, 1))

    def marked() -> list[Jit]:
        sight = grid.ray(mi.Float(column) + 0.5, mi.Float(row) + 0.5, dr)
        point_m = ground.eye_m + ground.range_m * sum(a * part for a, part in zip(ground.axes, sight, strict=True))
        sunlit = dr.select(light.sunshine > 0, shade.sunlit(point_m), 0)

        def add(index: Jit, shares: Jit, lux: Jit) -> tuple[Jit, Jit, Jit]:
            """Shares are of the sun that is lost, of the sky that is lost, and of an engine's heat."""
            stance = Stance.load(ground.stances, dr.gather(mi.UInt32, ground.lists, index))
            own_m, to_sun = stance.to_own(point_m - stance.ground_m), stance.to_own(light.to_sun)
            low, outside_m = 1 - jit.smoothstep(0.3, 0.8, dr.abs(own_m.z)), _outside_m(own_m, stance.size_m)
            covered = low * dr.square(1 - jit.smoothstep(-0.6, _SKIRT_M, outside_m))
            if thermal:
                sunward_m = own_m + to_sun * (0.5 * stance.size_m.z / dr.maximum(to_sun.z, 0.3))
                apart_m = mi.Vector2f(dr.minimum(_outside_m(sunward_m, stance.size_m), outside_m), outside_m)
                stain = low * (1 - jit.smoothstep(-0.3, 0.2, apart_m))
                own = stance.warmth * dr.select(stance.bay_m > 0, mi.Vector3f(0, 0, covered), mi.Vector3f(*stain, 0))
                return index + 1, dr.maximum(shares, own), lux
            pixel_m = dr.minimum(ground.range_m / grid.cells_per_rad, 0.3)
            shadow = _shadow(hangar, stance, own_m, to_sun, pixel_m, (sunlit > 0) & (own_m.z > -1))
            return index + 1, dr.maximum(shares, mi.Vector3f(shadow, 0.9 * covered, 0)), lux + _lamps_lux(stance, own_m)

        state = (mi.UInt32(first), mi.Vector3f(0), mi.Vector3f(0))
        _, (no_sun, no_sky, engine), lux = dr.while_loop(state, lambda index, *_: index < last, add)
        clear = transmission(ground.extinction, ground.range_m)
        if thermal:
            gain_k, loss_k = (jit.lookup(surfaces.column(key), ground.surface) for key in ("sun_gain_k", "sky_loss_k"))
            missed = no_sun * sunlit * light.sunshine * light.to_sun.z + no_sky * 0.25 * (1 - light.night)
            rise_k = light.dryness * (no_sky * loss_k * light.clear_sky - 0.6 * gain_k * missed) + 4 * engine
            return [ground.planes[0] + clear * RADIANCE_PER_K * rise_k]
        sun_lux, sky_lux = light.sun_lux * light.to_sun.z * sunlit, 0.85 * light.sky_lux + 1e-6
        lost = (sun_lux * no_sun + sky_lux * no_sky) / (sun_lux + sky_lux)
        lit = clear * lux * (1 - no_sky) * _albedo(ground, column, row) / dr.pi
        terms = [list(lost), list(lit), list(ground.airlight * (1 - clear))]
        if len(ground.planes) == 1:
            terms = [[luminance(term)] for term in terms]
        return [p - a * dr.maximum(p - veil, 0) + b for p, a, b, veil in zip(ground.planes, *terms, strict=True)]

    reached = (last > first) & dr.isfinite(ground.range_m)
    return dr.if_stmt((), reached, marked, lambda: [mi.Float(plane) for plane in ground.planes])


def _albedo(ground: _Ground, column: Jit, row: Jit) -> Jit:
    """That of the surface's class, times how much brighter a pixel is than those round it: paint shows in a beam."""
    plane, size = ground.planes[len(ground.planes) // 2], mi.Vector2i(ground.grid.width, ground.grid.height)

    def beside(step: tuple[int, int]) -> Jit:
        x, y = dr.clip(mi.Vector2i(column, row) + mi.Vector2i(step), 0, size - 1)
        return dr.gather(mi.Float, plane, mi.UInt32(y * size.x + x))

    around = sum(map(beside, ((7, 3), (-3, 7), (-7, -3), (3, -7)))) / 4
    return jit.lookup(_ALBEDO, ground.surface) * dr.clip(plane / (around + 1e-9), 0.8, 4)


def _on_ground(stances: Array, own_m: Array) -> Array:
    """World points (stances, N, 3), from how far forward and left of each vehicle they are."""
    forward = stances[:, None, FORWARD]
    return stances[:, None, GROUND] + own_m[..., :1] * forward + own_m[..., 1:] * leftward(forward)


class GroundMarks:
    """For one camera and one clip. `pose` is its `world_from_sensor`."""

    def __init__(self, grid: Grid, thermal: bool, air: tuple[float, Triple], lighting: Lighting) -> None:
        self.grid, self.thermal, self.air, self.lighting = grid, thermal, air, lighting
        self.kernel_grid, self.light = jit.uniform(grid), jit.uniform(lighting)

    def planes(self, plate: Plate, pose: Array, stances: Array, hangar: Hangar, shade: Shade) -> tuple[Array, ...]:
        """The plate's radiance with the marks on it."""
        grid, points_m = self.grid, frames.transform(frames.invert(pose), self._reach_m(stances))
        low, high = extent_px(grid, points_m)
        shown = grid.faces(points_m).any(axis=1) & ((low < (grid.width, grid.height)) & (high > 0)).all(axis=1)
        if not shown.any():
            return plate.radiance
        columns, rows = (
            (edges[:, None] < high[shown, axis]) & (edges[:, None] + _TILE_PX > low[shown, axis])
            for axis, edges in enumerate((np.arange(0, grid.width, _TILE_PX), np.arange(0, grid.height, _TILE_PX)))
        )
        tile, stance = (rows[:, None] & columns).reshape(-1, shown.sum()).nonzero()
        extinction, airlight = self.air
        ground = _Ground(
            planes=list(map(jit.upload, plate.radiance)),
            range_m=jit.upload(plate.range_m),
            surface=jit.upload(plate.surface),
            grid=self.kernel_grid,
            axes=list(map(jit.uniform, pose[:3, :3].T)),
            eye_m=jit.uniform(pose[:3, 3]),
            extinction=jit.uniform(extinction * ("air" in plate.holds)),
            airlight=jit.uniform(airlight),
            stances=jit.upload(stances[shown]),
            lists=jit.upload(np.r_[stance, 0, 0]),  # Dr.Jit takes a single value for something else
            starts=jit.upload(np.searchsorted(tile, np.arange(len(rows) * len(columns) + 1))),
        )
        marked = _mark(hangar, ground, shade, self.light, self.thermal)
        return tuple(jit.download(plane, grid.height, grid.width) for plane in marked)

    def lamplight_lux(self, plate: Plate, pose: Array, stances: Array) -> Array:
        """What street lamps put on each vehicle, read from how bright the plate is under it."""
        grid, under_m = self.grid, _on_ground(stances, _UNDER * stances[:, None, SIZE][..., :2])
        points_m = frames.transform(frames.invert(pose), under_m)
        column, row = np.moveaxis(grid.project(points_m).clip(0, (grid.width - 1, grid.height - 1)).astype(int), -1, 0)
        way_m = np.linalg.norm(points_m, axis=-1)
        seen = in_view(grid, points_m) & (np.abs(plate.range_m[row, column] - way_m) < 1 + 0.03 * way_m)
        lux = np.pi * np.stack([plane[row, column] for plane in plate.radiance], axis=-1)
        lux = np.sort(np.where(seen[..., None], lux / _ALBEDO[plate.surface[row, column], None], np.inf), axis=1)
        lux, known = lux[np.arange(len(lux)), seen.sum(axis=1) // 3], seen.any(axis=1)  # low, as road paint is bright
        lux[~known] = np.median(lux[known], axis=0) if known.any() else 0
        return self.lighting.night * (lux - self.lighting.sky_lux).clip(0, _BRIGHTEST_LAMPLIGHT_LUX)

    def _reach_m(self, stances: Array) -> Array:
        """Points (stances, N, 3) whose hull holds all that each may change."""
        lighting, size_m = self.lighting, stances[:, None, SIZE]
        own_m = frames.box_corners(stances[:, SIZE] + (2 * _SKIRT_M, 2 * _SKIRT_M, 0))[:, ::2, :2]
        if stances[:, LIGHTS].any() and not self.thermal:
            wide_m = 1.5 * (0.75 + _BEAM_SPREAD * _BEAM_M)
            lit_m = np.array([(_BEAM_M, wide_m), (_BEAM_M, -wide_m), (-_GLOW_M, 2), (-_GLOW_M, -2)])
            lit_m = stances[:, None, LIGHTS, None] * (lit_m + np.sign(lit_m) * size_m[..., :2] * (0.5, 0))
            own_m = np.concatenate([own_m, lit_m], axis=1)
        points_m = _on_ground(stances, own_m)
        if lighting.sunshine:
            long_m = np.minimum(size_m[..., 2:] / max(lighting.to_sun[2], 1e-3), _LONGEST_SHADOW_M)
            points_m = np.concatenate([points_m, points_m - long_m * lighting.to_sun * (1, 1, 0)], axis=1)
        return np.concatenate([points_m - (0, 0, 0.3), points_m + (0, 0, 1.4)], axis=1)
