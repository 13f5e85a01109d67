"""Shapes made in code, for airframes and for towns. Faces that share vertices are shaded smooth."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from sensors import frames
from sensors.arrays import Array

_Material = TypeVar("_Material", bound=Hashable)
_BOX_FACES = np.array([[0, 4, 5, 1], [4, 6, 7, 5], [6, 2, 3, 7], [2, 0, 1, 3], [1, 5, 7, 3], [0, 2, 6, 4]])


class Shape(NamedTuple):
    vertices: Array
    faces: Array
    uv: Array | None = None

    def moved(self, by: ArrayLike = (0, 0, 0), turn: Array = frames.FORWARD_LEFT_UP, scale: ArrayLike = 1) -> "Shape":
        return self._replace(vertices=(self.vertices * np.asarray(scale)) @ turn.T + np.asarray(by))


def quads(corners: ArrayLike, uv: ArrayLike | None = None) -> Shape:
    """Flat faces from corners (..., 4, 3)."""
    vertices = np.reshape(corners, (-1, 3)).astype(float)
    faces = (np.arange(0, len(vertices), 4)[:, None] + (0, 1, 2, 0, 2, 3)).reshape(-1, 3)
    return Shape(vertices, faces, None if uv is None else np.reshape(uv, (-1, 2)))


def triangles(corners: ArrayLike) -> Shape:
    vertices = np.reshape(corners, (-1, 3)).astype(float)
    return Shape(vertices, np.arange(len(vertices)).reshape(-1, 3))


def boxes(centres: ArrayLike, sizes: ArrayLike) -> Shape:
    return quads((frames.box_corners(sizes) + np.asarray(centres)[..., None, :])[..., _BOX_FACES, :])


def sheets(points: Array, uv: Array | None = None, closed: bool = False) -> Shape:
    """Smooth surfaces through grids of points (..., rows, columns, 3); `closed` joins the last column to the first."""
    index = np.arange(points.size // 3).reshape(-1, *points.shape[-3:-1])
    if closed:
        index = np.concatenate([index, index[..., :1]], axis=-1)
    a, b, c, d = index[:, :-1, :-1], index[:, :-1, 1:], index[:, 1:, 1:], index[:, 1:, :-1]
    faces = np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3)
    return Shape(points.reshape(-1, 3), faces, None if uv is None else uv.reshape(-1, 2))


def _circle(sides: int) -> tuple[Array, Array]:
    angle = np.arange(sides) * 2 * np.pi / sides
    return np.cos(angle), np.sin(angle)


def tubes(
    starts: ArrayLike, ends: ArrayLike, radius: ArrayLike, end_radius: ArrayLike | None = None, sides: int = 6
) -> Shape:
    """Open, straight tubes, which may taper."""
    start, end = (points.reshape(-1, 3) for points in np.broadcast_arrays(np.asarray(starts, float), ends))
    axis = frames.unit(end - start)
    across = frames.unit(np.cross(axis, np.where(np.abs(axis[:, 2:]) > 0.9, (1, 0, 0), (0, 0, 1))))
    cos, sin = _circle(sides)
    ring = across[:, None] * cos[:, None] + np.cross(axis, across)[:, None] * sin[:, None]
    radii = [np.reshape(r, (-1, 1, 1)) for r in (radius, radius if end_radius is None else end_radius)]
    return sheets(np.stack([start[:, None] + ring * radii[0], end[:, None] + ring * radii[1]], axis=1), closed=True)


def lathe(profile: Sequence[tuple[float, float]] | Array, sides: int = 16) -> Shape:
    """A profile of (radius, height) turned about z. Give a point twice for a sharp edge."""
    (radius, height), (cos, sin) = np.transpose(profile)[:, :, None], _circle(sides)
    return sheets(np.stack([radius * cos, radius * sin, height + 0 * cos], axis=-1), closed=True)


def cylinder(radius: float, bottom: float, top: float, sides: int = 16) -> Shape:
    return lathe([(0, bottom), *[(radius, bottom)] * 2, *[(radius, top)] * 2, (0, top)], sides)


def hull(
    sections: Sequence[tuple[float, float, float, float]] | Array, squareness: float = 2, sides: int = 20
) -> Shape:
    """A closed body along x, from sections of (x, half width, bottom, top). Squareness 2 is round."""
    x, half, bottom, top = np.transpose(sections)[:, :, None]
    across, up = (np.sign(wave) * np.abs(wave) ** (2 / squareness) for wave in _circle(sides))
    rings = np.stack([x + 0 * up, half * across, (top + bottom) / 2 + (top - bottom) / 2 * up], axis=-1)
    caps = np.broadcast_to(rings.mean(axis=1, keepdims=True), rings.shape)
    return sheets(np.concatenate([caps[:1], rings, caps[-1:]]), closed=True)


def blob(centre: ArrayLike, size: ArrayLike, squareness: float = 2) -> Shape:
    """An ellipsoid, or with more squareness a box with round edges."""
    along = -np.cos(np.linspace(0.12, np.pi - 0.12, 11))
    half = (1 - np.abs(along) ** squareness) ** (1 / squareness)
    return hull(np.column_stack([along / along[-1], half, -half, half]), squareness).moved(
        centre, scale=np.divide(size, 2)
    )


class Mesh(NamedTuple):
    vertices: Array
    faces: Array
    # For each face: the normals (9) and texture coordinates (6) of its corners, and its material's number.
    face_table: Array


@dataclass
class Assembly(Generic[_Material]):
    parts: list[tuple[Shape, _Material]] = field(default_factory=list)

    def add(self, material: _Material, *shapes: Shape) -> None:
        self.parts += [(shape, material) for shape in shapes]

    def include(self, other: "Assembly[_Material]", by: ArrayLike, turn: Array = frames.FORWARD_LEFT_UP) -> None:
        self.parts += [(shape.moved(by, turn), material) for shape, material in other.parts]

    def mesh(self, numbers: dict[_Material, int]) -> Mesh:
        """One mesh of all parts. Materials that are new to `numbers` are entered there."""
        shapes = [shape for shape, _ in self.parts]
        starts = np.cumsum([0] + [len(shape.vertices) for shape in shapes])
        vertices = np.concatenate([shape.vertices for shape in shapes])
        faces = np.concatenate([shape.faces + start for shape, start in zip(shapes, starts, strict=False)])
        uv = np.concatenate([np.zeros((len(s.vertices), 2)) if s.uv is None else s.uv for s in shapes])
        material = [numbers.setdefault(material, len(numbers)) for _, material in self.parts]
        material_of_face = np.repeat(material, [len(shape.faces) for shape in shapes])

        corners = vertices[faces]
        areas = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        normals = frames.unit(
            np.column_stack([np.bincount(faces.ravel(), a.repeat(3), len(vertices)) for a in areas.T])
        )
        table = np.empty((len(faces), 16), np.float32)
        table[:, :9], table[:, 9:15], table[:, 15] = (
            normals[faces].reshape(-1, 9),
            uv[faces].reshape(-1, 6),
            material_of_face,
        )
        solid = np.einsum("ij,ij->i", areas, areas) > 1e-24
        return Mesh(vertices.astype(np.float32), faces[solid].astype(np.uint32), table[solid])
