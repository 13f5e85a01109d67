"""Meshes in Mitsuba, which is asked only where rays hit; all shading is ours."""

from types import ModuleType
from typing import NamedTuple

import drjit as dr
import mitsuba as mi

from sensors import jit
from sensors.arrays import Jit
from simgen.meshes import Mesh


def mitsuba_mesh(mesh: Mesh) -> Jit:
    shape = mi.Mesh("mesh", len(mesh.vertices), len(mesh.faces))
    buffers = mi.traverse(shape)
    buffers["vertex_positions"], buffers["faces"] = jit.upload(mesh.vertices), jit.upload(mesh.faces)
    buffers.update()
    return shape


def ray(origin: Jit, direction: Jit, length_m: Jit, variant: ModuleType = mi) -> Jit:
    return variant.Ray3f(variant.Ray3f(origin, direction), length_m)


class FacePoint(NamedTuple):
    normal: Jit
    uv: Jit
    material: Jit


def face_point(face_table: Jit, face: Jit, barycentric: Jit) -> FacePoint:
    """What a `Mesh.face_table` says of one point on a face."""
    row = jit.row(face_table, face, 16)
    weights = (1 - barycentric.x - barycentric.y, barycentric.x, barycentric.y)

    def blend(first: int, size: int) -> list[Jit]:
        return [sum(row[first + corner * size + axis] * weights[corner] for corner in range(3)) for axis in range(size)]

    normal = mi.Vector3f(blend(0, 3))
    return FacePoint(normal * dr.rsqrt(dr.squared_norm(normal) + 1e-12), mi.Vector2f(blend(9, 2)), mi.UInt32(row[15]))


def facing(normal: Jit, direction: Jit) -> Jit:
    """Surfaces have two sides: the normal of the one that the ray meets."""
    return dr.select(dr.dot(normal, direction) > 0, -normal, normal)


def lattice(index: Jit, count: Jit) -> Jit:
    """Point `index` of `count` that fill the unit square evenly, for any count."""
    place = mi.Float(index) + 0.5
    across = 0.5 + mi.Float(index) * 0.618034
    return mi.Vector2f(place / count, across - dr.floor(across))


def fresnel(head_on: Jit, cosine: Jit) -> Jit:
    """Schlick's approximation."""
    grazing = 1 - dr.clip(cosine, 0, 1)
    return head_on + (1 - head_on) * dr.square(dr.square(grazing)) * grazing


def glint(normal: Jit, direction: Jit, to_light: Jit, sharpness: Jit) -> Jit:
    """A normalised Blinn-Phong highlight: radiance for each lux of the light, before Fresnel's factor."""
    halfway = dr.normalize(to_light - direction)
    lobe = dr.exp(sharpness * (dr.minimum(dr.dot(normal, halfway), 1) - 1))
    return (sharpness + 8) / (8 * dr.pi) * lobe * dr.maximum(dr.dot(normal, to_light), 0)
