"""A mesh file as coloured triangles."""

import io
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from scenarios.files import Own, opened, own
from sensors.arrays import Array

MAX_FILE_MB, MAX_TRIANGLES = 100, 1_000_000
_SUFFIXES = [".obj", ".stl", ".glb", ".ply", ".dae"]
_TEXTURED_TRIANGLES = 40_000  # a textured mesh is cut up toward this many, since each has one colour
_FLAT = 1e-5


@dataclass(frozen=True)
class Surface:
    corners: Array  # (triangles, 3, 3), in the file's axes, with its box centred and its longest side 1
    colours: Array  # (triangles, 3), linear; NaN where the file gives none
    up: str  # what the format or the file says, or else the usual
    forward: str
    notes: tuple[str, ...]

    @property
    def essence(self) -> tuple[Array, ...]:
        return self.corners, self.colours


def linear(srgb: Array) -> Array:
    return np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)


def read_surface(given: Any) -> Own[Surface]:
    with opened(given, _SUFFIXES, MAX_FILE_MB) as path:
        kind = path.suffix.lower()[1:]
        meshes, notes = _load(path, kind)
        count = sum(len(mesh.faces) for mesh in meshes)
        if not count:
            raise ValueError("holds no triangles; it may be cut short, or be a cloud of points")
        if count > MAX_TRIANGLES:
            raise ValueError(f"has {count:,} triangles, and the limit is {MAX_TRIANGLES:,}; simplify it")
        if any(mesh.faces.min() < 0 or mesh.faces.max() >= len(mesh.vertices) for mesh in meshes):
            raise ValueError("a face names a vertex that is not there")
        cuts = max(int(np.log(_TEXTURED_TRIANGLES / count) / np.log(4)), 0)
        corners, colours = map(
            np.concatenate, zip(*(_coloured(mesh, cuts, kind == "glb") for mesh in meshes), strict=True)
        )
        if not np.isfinite(corners).all():
            raise ValueError("has a vertex that is not a number")
        # What has no area is never drawn, and must not widen the box.
        solid = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]).any(axis=1)
        points = corners[solid].reshape(-1, 3)
        if not len(points) or np.linalg.eigvalsh(np.cov(points.T))[0] < (_FLAT * np.ptp(points, axis=0).max()) ** 2:
            raise ValueError("is flat, or has no size; a drone needs a body")
        points = (points - (points.min(axis=0) + points.max(axis=0)) / 2) / np.ptp(points, axis=0).max()
        surface = points.reshape(-1, 3, 3).astype(np.float32), colours[solid].astype(np.float32)
        return own(path.name, Surface(*surface, *_axes(path, kind), notes))


def _load(path: Path, kind: str) -> tuple[list[Any], tuple[str, ...]]:
    """The meshes in place, and notes of what was left out."""
    import trimesh
    from PIL import Image

    lost = {}

    class Neighbours(trimesh.resolvers.FilePathResolver):
        """trimesh goes on without a word when a material or a texture cannot be read."""

        def get(self, name: str) -> bytes:
            lost[name] = "is not beside it"
            data = super().get(name.replace("\\", "/"))
            if Path(name).suffix.lower() in Image.registered_extensions():
                lost[name] = "is damaged"
                Image.open(io.BytesIO(data)).load()
            del lost[name]
            return _as_utf8(data) if name.lower().endswith(".mtl") else data

    file, strict = io.BytesIO(_prepared(path.read_bytes(), kind)), {"ignore_broken": False} if kind == "dae" else {}
    try:
        parts = trimesh.load_scene(file, kind, Neighbours(str(path)), process=False, **strict).dump()
    except OSError:
        raise
    except Exception as error:  # its readers raise whatever they run into
        raise ValueError(f"is damaged, or not {kind.upper()} ({type(error).__name__}: {str(error)[:100]})") from None
    meshes = [part for part in parts if isinstance(part, trimesh.Trimesh) and len(part.faces)]
    notes = [f"{name} {fault}, so those colours are missing" for name, fault in lost.items()]
    return meshes, (*notes, *["its lines and points are not drawn"] * (len(meshes) < len(parts)))


def _prepared(data: bytes, kind: str) -> bytes:
    """Mends or refuses the text of which trimesh would read only a part."""
    if kind == "obj":
        return re.sub(rb"\n +", b"\n", b"\n" + _as_utf8(data).replace(b"\t", b" "))
    if kind == "stl" and b"endsolid" in data[-200:].lower():
        return _as_utf8(data)
    if kind == "ply":
        header, _, body = data.partition(b"end_header")
        promised = sum(map(int, re.findall(rb"\nelement +\w+ +(\d+)", header)))
        if b"format ascii" in header and (found := len(body.strip().splitlines())) < promised:
            raise ValueError(f"is damaged: it has {found:,} of the {promised:,} lines that its header names")
    return data


def _as_utf8(text: bytes) -> bytes:
    """Modellers on Windows write names in its code page, which trimesh reads only with a further package."""
    try:
        return text.decode("utf-8-sig").encode()
    except UnicodeDecodeError:
        return text.decode("utf-16" if text.startswith(b"\xff\xfe") else "cp1252", "replace").encode()


def _axes(path: Path, kind: str) -> tuple[str, str]:
    """Up and forward. glTF fixes both, and COLLADA states the first."""
    if kind == "dae":
        up = ElementTree.parse(path).findtext("{*}asset/{*}up_axis", "Y_UP").strip()[:1].lower()
        return up, "y" if up == "x" else "x"
    return ("y", "z") if kind == "glb" else ("z", "x")


def _coloured(mesh: Any, cuts: int, factors_are_linear: bool) -> tuple[Array, Array]:
    """Corners, and a colour for each triangle. glTF's colours are linear, and all textures are sRGB."""
    from trimesh.visual.color import uv_to_color

    def decoded(rgba: Array) -> Array:
        return rgba[..., :3] / 255 if factors_are_linear else linear(rgba[..., :3] / 255)

    corners, visual = np.array(mesh.triangles), mesh.visual
    if visual.kind in ("face", "vertex"):
        return corners, decoded(np.array(visual.face_colors))
    if "color" in mesh.vertex_attributes:  # where trimesh puts those of a mesh that has a material too
        return corners, linear(_fractions(mesh.vertex_attributes["color"])[mesh.faces, :3].mean(axis=1))
    material = getattr(visual, "material", None)
    texture = getattr(material, "baseColorTexture", None) or getattr(material, "image", None)
    factor = getattr(material, "baseColorFactor", getattr(material, "diffuse", None))
    # An OBJ with texture coordinates and no material is given a placeholder of 2 x 2 pixels.
    if material is None or (texture is not None and texture.size == (2, 2) and not texture.format):
        return corners, np.full((len(corners), 3), np.nan)
    tint = np.ones(3) if factor is None else decoded(np.array(factor))
    if texture is None or visual.uv is None:
        painted = getattr(visual, "vertex_attributes", {}).get("color")
        shades = 1 if painted is None else _fractions(painted)[mesh.faces, :3].mean(axis=1)
        return corners, np.broadcast_to(tint * shades, (len(corners), 3))
    pieces = np.concatenate([corners, visual.uv[mesh.faces]], axis=-1)
    for _ in range(cuts):
        points = np.concatenate([pieces, (pieces + np.roll(pieces, -1, axis=1)) / 2], axis=1)
        pieces = points[:, [(0, 3, 5), (3, 1, 4), (5, 4, 2), (3, 4, 5)]].reshape(-1, 3, 5)
    texels = linear(uv_to_color(pieces[..., 3:].mean(axis=1) % 1, texture)[:, :3] / 255)
    return pieces[..., :3], texels * (tint if factors_are_linear else 1)


def _fractions(colours: Array) -> Array:
    return colours / np.iinfo(colours.dtype).max if colours.dtype.kind == "u" else colours
