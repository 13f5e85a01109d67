"""A town while it is laid out: one fixed mesh, props that are placed many times, lamps and spots for a rig."""

from collections.abc import Callable, Sequence
from itertools import compress
from typing import NamedTuple, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree

from scenarios.lanes import Lane, Place, Roads, Street, lanes_of
from sensors import frames
from sensors.arrays import Array, Triple
from simgen.meshes import Assembly
from simgen.stages.embedded.materials import Material
from simgen.stages.embedded.towns import trees

Parts: TypeAlias = Assembly[Material]
_Item = TypeVar("_Item")
_LANE_ROOM_M, _PLACE_ROOM_M, _SITE_FROM_LANE_M = 2.0, 1.2, 15.0


def pick(rng: np.random.Generator, items: Sequence[_Item]) -> _Item:
    return items[int(rng.integers(len(items)))]


class Copy(NamedTuple):
    prop: str
    position_m: Array
    yaw_deg: float
    scale: float
    tint: Triple


class Town:
    def __init__(self, seed: int, winter: bool, traffic: bool = False) -> None:
        self.rng, self.winter = np.random.default_rng(seed), winter
        self.salt = seed % 100_000
        self.fixed: Parts = Assembly()
        self.props: dict[str, Parts] = {}
        self.copies: list[Copy] = []
        self.crowns: dict[str, tuple[float, float]] = {}
        self.lamps: list[tuple[float, ...]] = []  # position, then candela in red, green and blue
        self.spots: list[Triple] = []
        self.traffic = traffic
        self.streets: list[Street] = []
        self.lanes: list[Lane] = []  # besides those of the streets
        self.places: list[Place] = []
        self.roads: Roads | None = None

    def open_roads(self) -> None:
        """Lay the lanes. Take away the cars that are props, all that stands in a lane, and spots far from one."""
        self.props = {name: parts for name, parts in self.props.items() if not name.startswith("car_")}
        self.roads = roads = Roads(lanes_of(self.streets) + self.lanes)
        gaps_m = roads.tree.query([copy.position_m for copy in self.copies], distance_upper_bound=_LANE_ROOM_M)[0]
        self.copies = [
            c for c, gap_m in zip(self.copies, gaps_m, strict=True) if np.isinf(gap_m) and c.prop in self.props
        ]
        solid = KDTree([copy.position_m for copy in self.copies if not copy.prop.startswith("tufts")])
        ground_m, forward = np.swapaxes(self.places, 0, 1)
        free = solid.query(ground_m + np.linspace(-2, 2, 5)[:, None, None] * forward)[0].min(axis=0) > _PLACE_ROOM_M
        roads.places = list(compress(self.places, free))
        self.spots = list(compress(self.spots, roads.tree.query(self.spots)[0] < _SITE_FROM_LANE_M))

    def build(self, parts: Parts, position_m: ArrayLike, yaw_deg: float = 0) -> None:
        self.fixed.include(parts, position_m, frames.rotation(yaw_deg))

    def place(
        self,
        make: Callable[[np.random.Generator], Parts],
        position_m: ArrayLike,
        yaw_deg: float = 0,
        scale: float = 1,
        tint: Triple = (1, 1, 1),
        variants: int = 1,
    ) -> None:
        """A copy of one of the props that `make` gives."""
        name = f"{make.__name__}_{self.rng.integers(variants)}"
        if name not in self.props:
            self.props[name] = make(self.rng.spawn(1)[0])
        self.copies.append(Copy(name, np.asarray(position_m, float), yaw_deg, scale, tint))

    def plant(self, kinds: Sequence[str], position_m: ArrayLike, scale: float = 1) -> None:
        kind, variant = pick(self.rng, kinds), int(self.rng.integers(trees.VARIANTS))
        name = f"{kind}_{variant}"
        self.props[name], self.crowns[name] = trees.grown(kind, variant, self.winter), trees.CROWNS_M[kind]
        yaw, size, light, yellow = self.rng.random(4).tolist()
        shade = 0.75 + 0.5 * light
        tint = (shade * (0.85 + 0.7 * yellow**3), shade * (1 + 0.1 * yellow), shade)
        self.copies.append(Copy(name, np.asarray(position_m, float), 360 * yaw, scale * (0.75 + 0.45 * size), tint))
