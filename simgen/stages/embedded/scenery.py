"""A town in Mitsuba: where rays hit it, how high it stands, and where a rig has room."""

from dataclasses import dataclass
from functools import cached_property

import drjit as dr
import mitsuba as mi
import numpy as np
from scipy.ndimage import uniform_filter
from scipy.spatial import KDTree

from scenarios.plans import SITES
from scenarios.sites import HeightMap, spread_out
from sensors import frames, jit
from sensors.arrays import Array, Jit, Triple
from simgen.stages.embedded.materials import Material, load_material, material_table
from simgen.stages.embedded.towns.town import Town
from simgen.tracing import face_point, facing, mitsuba_mesh, ray

FAR_M = 20_000.0
LAMPS_PER_POINT = 4
_LAMP_CELL_M, _LAMP_CELLS = 4.0, 256
_SURVEY_CELLS = 600
_HIGHEST_M = 250.0


@dataclass
class Met:
    """Where rays ended, as Mitsuba tells it."""

    range_m: Jit  # infinite for the sky
    copy: Jit
    face: Jit
    barycentric: Jit


@dataclass
class Spot:
    range_m: Jit
    point: Jit
    normal: Jit  # on the ray's side

    @property
    def just_outside(self) -> Jit:
        """Where a further ray can start without meeting this surface again."""
        return self.point + self.normal * (0.004 + 2e-5 * self.range_m)


@dataclass
class Hit(Spot):
    uv: Jit
    material: Jit
    face: Jit
    tint: Jit
    seed: Jit


@dataclass
class Tables:
    faces: Jit
    materials: Jit
    copies: Jit

    def describe(self, met: Met, origin: Jit, direction: Jit) -> Hit:
        cos, sin, *tint, first_face, seed, _ = jit.row(self.copies, met.copy, 8)
        face = mi.UInt32(first_face) + met.face
        (x, y, z), uv, number = face_point(self.faces, face, met.barycentric)
        normal = facing(mi.Vector3f(cos * x - sin * y, sin * x + cos * y, z), direction)
        point, material = origin + met.range_m * direction, load_material(self.materials, number)
        return Hit(met.range_m, point, normal, uv, material, face, mi.Vector3f(tint), mi.UInt32(seed))


@dataclass
class Lamps:
    rows: Jit  # of position and candela
    nearest: Jit  # for each cell of a grid over the town

    @classmethod
    def of(cls, rows: Array) -> "Lamps":
        centres = (np.indices((_LAMP_CELLS, _LAMP_CELLS)).reshape(2, -1).T + 0.5 - _LAMP_CELLS / 2) * _LAMP_CELL_M
        return cls(jit.upload(rows), jit.upload(KDTree(rows[:, :2]).query(centres, LAMPS_PER_POINT)[1]))

    def near(self, point: Jit, rank: Jit) -> tuple[Jit, Jit]:
        x, y = mi.Vector2u(dr.clip(mi.Vector2f(point.x, point.y) / _LAMP_CELL_M + _LAMP_CELLS / 2, 0, _LAMP_CELLS - 1))
        lamp = dr.gather(mi.UInt32, self.nearest, (x * _LAMP_CELLS + y) * LAMPS_PER_POINT + rank)
        row = list(jit.row(self.rows, lamp, 8))
        return mi.Vector3f(row[:3]), mi.Vector3f(row[3:6])


class Scenery:
    def __init__(self, town: Town) -> None:
        self.town = town
        materials: dict[Material, int] = {}
        self.fixed = town.fixed.mesh(materials)
        props = {name: assembly.mesh(materials) for name, assembly in town.props.items()}
        tables = [self.fixed.face_table, *(mesh.face_table for mesh in props.values())]
        first_face = dict(zip(props, np.cumsum([len(table) for table in tables]).tolist(), strict=False))
        # Radius and height. A tree's are those of summer, so that sites stay where they are in snow.
        self.bulk = {
            name: (np.hypot(*mesh.vertices.T[:2]).max(), mesh.vertices[:, 2].max()) for name, mesh in props.items()
        }
        self.bulk |= town.crowns

        groups = {
            name: mi.load_dict({"type": "shapegroup", "mesh": mitsuba_mesh(mesh)}) for name, mesh in props.items()
        }
        shapes = {"type": "scene", "fixed": mitsuba_mesh(self.fixed)}
        self.without_props = mi.load_dict(shapes)
        shapes |= {f"group_{name}": group for name, group in groups.items()}
        for number, copy in enumerate(town.copies):
            to_world = mi.ScalarTransform4f(frames.pose(frames.rotation(copy.yaw_deg) * copy.scale, copy.position_m))
            shapes[f"copy_{number}"] = {"type": "instance", "group": groups[copy.prop], "to_world": to_world}
        self.scene = mi.load_dict(shapes, parallel=False, optimize=False)

        # A hit names its instance by Dr.Jit's handle, which is 0 for the fixed mesh.
        handles = dr.reinterpret_array(mi.UInt32, self.scene.shapes_dr()).numpy()
        copies = np.zeros((handles.max() + 1, 8), np.float32)
        copies[0] = (1, 0, 1, 1, 1, 0, town.salt, 0)
        for handle, shape in zip(handles, self.scene.shapes(), strict=True):
            if shape.id().startswith("copy_"):
                copy = town.copies[number := int(shape.id().removeprefix("copy_"))]
                yaw = np.radians(copy.yaw_deg)
                copies[handle] = (np.cos(yaw), np.sin(yaw), *copy.tint, first_face[copy.prop], 17 * number, 0)
        self.tables = Tables(*map(jit.upload, (np.vstack(tables), material_table(list(materials)), copies)))
        self.lamp_rows = np.pad(town.lamps, ((0, 0), (0, 2)))
        self.lamps = Lamps.of(self.lamp_rows)

    def cast(self, origin: Jit, direction: Jit) -> Met:
        met = self.scene.ray_intersect_preliminary(ray(origin, direction, FAR_M), coherent=True)
        return Met(met.t, dr.reinterpret_array(mi.UInt32, met.instance), met.prim_index, met.prim_uv)

    def blocked(self, origin: Jit, direction: Jit, length_m: Jit, active: Jit, close: bool = False) -> Jit:
        """Rays that run `close` beside their neighbours are faster if that is known."""
        return self.scene.ray_test(ray(origin, direction, length_m), close, active)

    def survey(self, centre_m: Array, reach_m: float) -> HeightMap:
        """Rays from above find what is fixed, and its vertices what is too thin for rays. Props count as blocks."""
        cell_m = max(2 * reach_m / _SURVEY_CELLS, 1.0)
        cells, corner_m = int(np.ceil(2 * reach_m / cell_m)), centre_m[:2] - reach_m
        x, y = (np.indices((cells, cells)) + 0.5) * cell_m + corner_m[:, None, None]
        down = ray(mi.Point3f(jit.upload(x), jit.upload(y), 1000), mi.Vector3f(0, 0, -1), 1010)
        drop_m = self.without_props.ray_intersect_preliminary(down, coherent=True).t
        top_m = np.maximum(1000 - jit.download(drop_m, cells, cells), -10)
        index = np.floor((self.fixed.vertices[:, :2] - corner_m) / cell_m).astype(int)
        inside = ((index >= 0) & (index < cells)).all(axis=1)
        np.maximum.at(top_m, tuple(index[inside].T), self.fixed.vertices[inside, 2])

        position_m = np.array([copy.position_m for copy in self.town.copies])
        radius_m, height_m = np.array([np.multiply(self.bulk[copy.prop], copy.scale) for copy in self.town.copies]).T
        low, high = ((position_m[:, :2] - corner_m + side * 0.75 * radius_m[:, None]) // cell_m for side in (-1, 1))
        blocks = np.hstack([low, high + 1]).clip(0, cells).astype(int)
        for (x0, y0, x1, y1), block_top_m in zip(blocks.tolist(), position_m[:, 2] + height_m, strict=True):
            if x1 > x0 and y1 > y0:
                np.maximum(top_m[x0:x1, y0:y1], block_top_m, out=top_m[x0:x1, y0:y1])
        return HeightMap(tuple(corner_m.tolist()), cell_m, top_m)

    def sun_stops_m(self, points_m: Array, to_sun: Triple) -> Array:
        way_m = _HIGHEST_M / max(to_sun[2], 0.1)
        start = mi.Point3f(*map(jit.upload, (points_m + np.multiply(way_m, to_sun)).T))
        return points_m[:, 2] + (way_m - self.cast(start, -jit.uniform(to_sun)).range_m.numpy()) * to_sun[2]

    @cached_property
    def sites_m(self) -> Array:
        """The town's spots that have elbow room and the most open surroundings, far from each other."""
        spots, heights = np.array(self.town.spots), self.survey(np.zeros(3), 400)
        spots = spots[heights.widened(2.5).at(spots) < spots[:, 2] + 0.9]
        around = HeightMap(heights.corner_m, heights.cell_m, uniform_filter(heights.top_m, int(60 / heights.cell_m)))
        return spread_out(
            spots[np.argsort(around.at(spots) - spots[:, 2], kind="stable")[: max(4 * len(spots) // 5, SITES)]], SITES
        )
