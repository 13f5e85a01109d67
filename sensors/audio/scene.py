"""What there is to hear in a clip. A stage gives only the lie of the land, so sound is the same on all."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass

from sensors.arrays import Array, Triple


@dataclass(frozen=True)
class Flyer:
    """One actor. Arrays have a row for each of the scene's times."""

    model: str
    mass_kg: float
    hubs_m: tuple[tuple[float, float], ...]  # none for what flies on wings
    rotor_radius_m: float
    blades: int
    rotor_rad_s: float  # in hover, or in cruise on wings; 0 for a bird
    world_from_object: Array
    velocity_mps: Array
    air_velocity_mps: Array
    thrust_mps2: Array  # all that the rotors and wings must give, over the mass
    _: KW_ONLY
    silent: bool = False  # an aircraft: its sound would have left it long before its flight is known


@dataclass(frozen=True)
class RoadVehicle:
    position_m: Array
    velocity_mps: Array
    heavy: bool
    silent: bool  # parked, or drowned by nearer ones


@dataclass(frozen=True)
class Scene:
    seed: int  # the clip's, so that all arrays on a rig hear the same things
    times_s: Array  # even steps from 0 to past the clip's end
    flyers: list[Flyer]  # flyer i has track id i + 1
    world_from_rig: Array
    ground_m: Triple
    barrier_top_m: Callable[[Array], Array]  # the height of the buildings under points
    snowy: bool
    night: bool
    vehicles: tuple[RoadVehicle, ...] = ()  # their track ids follow the flyers'
    carrier: Flyer | None = None  # of an airborne rig
