"""An airframe alone, from four sides and with its axes, so that a wrong nose is seen before a long run."""

import cv2
import mitsuba as mi
import numpy as np

from scenarios.airframes import FLYERS
from scenarios.errors import InputError
from scenarios.fields import known_name
from scenarios.schema import Scenario
from sensors import frames, jit
from sensors.arrays import Array
from simgen.actors.hangar import crafts
from simgen.actors.imported import imported
from simgen.actors.parts import Craft, Finish
from simgen.meshes import Assembly
from simgen.tracing import mitsuba_mesh, ray
from simgen.views.drawing import tiled

_SIZE_PX, _FINER = 560, 2
# The yaw and the pitch of each line of sight.
_VIEWS = {
    "from above": (0, -90),
    "from ahead, left and above": (215, -25),
    "from ahead": (180, 0),
    "from its right": (90, 0),
}
_AXES = {"forward": (200, 30, 30), "left": (0, 110, 0), "up": (20, 50, 200)}
_PAPER, _INK = np.array([0.42, 0.5, 0.6]), (30, 30, 30)
_DISC_SHARE = 0.35


def draw_airframe(scenario: Scenario, name: str) -> Array:
    """An RGB picture of one of the scenario's own airframes, or of a built-in one."""
    try:
        model = known_name(name, [*scenario.airframes, *FLYERS], "airframe")
    except ValueError as error:
        raise InputError(str(error)) from None
    craft = imported(scenario.airframes[model]) if model in scenario.airframes else crafts(model)[0]
    size_m = np.array(scenario.flyer(model).size_m)
    field_m = 1.3 * float(np.linalg.norm(size_m))
    turns = [frames.rotation(*angles) @ frames.RIGHT_DOWN_FORWARD for angles in _VIEWS.values()]
    panels = [
        _annotated(*view, size_m, field_m) for view in zip(_rendered(craft, turns, field_m), turns, _VIEWS, strict=True)
    ]
    picture = tiled(panels, 2)
    _write(picture, f"{model}: {' x '.join(f'{side:.3f}' for side in size_m)} m", (10, 2 * _SIZE_PX - 12), _INK)
    return picture


def _rendered(craft: Craft, turns: list[Array], field_m: float) -> list[Array]:
    """Parallel views. Each turn's columns are the picture's right, its down, and the line of sight."""
    count = _FINER * _SIZE_PX
    rows, columns = (np.mgrid[:count, :count].reshape(2, -1) + 0.5) / count - 0.5
    starts_m = field_m * np.column_stack([columns, rows, np.full(count**2, -1)])
    body, discs = _Solid(craft.body, craft), _Solid(craft.rotors, craft) if craft.rotors.parts else None
    pictures = []
    for turn in turns:
        colour, range_m = body.seen(starts_m @ turn.T, turn)
        if discs:
            blades, blades_m = discs.seen(starts_m @ turn.T, turn)
            colour += _DISC_SHARE * (blades_m < range_m)[:, None] * (blades - colour)
        fine = (255 * np.sqrt(colour)).astype(np.uint8).reshape(count, count, 3)
        pictures.append(cv2.resize(fine, (_SIZE_PX, _SIZE_PX), interpolation=cv2.INTER_AREA))
    return pictures


class _Solid:
    def __init__(self, parts: Assembly[Finish], craft: Craft) -> None:
        finishes: dict[Finish, int] = {}
        mesh = parts.mesh(finishes)
        self.scene = mi.load_dict({"type": "scene", "mesh": mitsuba_mesh(mesh)})
        colours = np.array([np.multiply(each.colour, craft.paints[0] if each.painted else 1) for each in finishes])
        self.colours, self.normals = colours[mesh.face_table[:, 15].astype(int)], mesh.face_table[:, :3]

    def seen(self, starts_m: Array, turn: Array) -> tuple[Array, Array]:
        """The colour and the range of each ray, under a lamp over the viewer's left shoulder."""
        origin = mi.Point3f([jit.upload(axis) for axis in starts_m.T])
        hit = self.scene.ray_intersect_preliminary(ray(origin, mi.Vector3f(turn[:, 2].tolist()), np.inf))
        range_m = hit.t.numpy()
        met = np.isfinite(range_m)
        lit = np.abs(self.normals @ turn @ frames.unit(np.array([0.4, 0.6, 1])))[:, None]
        shaded = self.colours * (0.3 + 0.7 * lit) + 0.04 * lit**4
        return np.where(met[:, None], shaded[hit.prim_index.numpy() * met], _PAPER), range_m


def _annotated(panel: Array, turn: Array, title: str, size_m: Array, field_m: float) -> Array:
    def pixel(point_m: Array) -> tuple[int, int]:
        column, row = (point_m @ turn[:, :2] / field_m + 0.5) * _SIZE_PX
        return round(column), round(row)

    for axis, half_m, (name, colour) in zip(np.eye(3), size_m / 2, _AXES.items(), strict=True):
        if abs(axis @ turn[:, 2]) < 0.99:
            tip = pixel(axis * (half_m + 0.08 * field_m))
            cv2.arrowedLine(panel, pixel(0 * axis), tip, colour, 2, cv2.LINE_AA, tipLength=0.08)
            _write(
                panel,
                name,
                (min(tip[0] - 25, _SIZE_PX - 75), tip[1] + (22 if tip[1] >= _SIZE_PX // 2 else -10)),
                colour,
            )
    _write(panel, title, (10, 24), _INK)
    return cv2.rectangle(panel, (0, 0), (_SIZE_PX - 1, _SIZE_PX - 1), (255, 255, 255))


def _write(picture: Array, text: str, place: tuple[int, int], colour: tuple[int, int, int]) -> None:
    cv2.putText(picture, text, place, cv2.FONT_HERSHEY_SIMPLEX, 0.55, colour, 1, cv2.LINE_AA)
