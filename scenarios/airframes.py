"""What flies: the size, limits and rotors of each airframe and bird."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from sensors.arrays import Triple

VEHICLES = ("car", "truck", "bus", "van", "freight_car")
CATEGORIES = ("drone", "bird", "aeroplane", "helicopter", *VEHICLES)
GRAVITY_MPS2 = 9.81
AIR_KG_M3 = 1.225


@dataclass(frozen=True)
class Airframe:
    mass_kg: float
    published_size_m: Triple
    published_as: Literal["with rotors", "without rotors", "folded"]
    max_speed_mps: float
    max_climb_mps: float
    max_tilt_deg: float
    cross_section_m2: float  # to a 77 GHz radar
    hubs_m: tuple[tuple[float, float], ...] = ()
    rotor_radius_m: float = 0.0
    blades: int = 2
    min_speed_mps: float = 0.0  # above 0 for what flies on wings
    flap_hz: float = 0.0
    crewed: bool = False

    @property
    def category(self) -> str:
        if self.crewed:
            return "helicopter" if self.hubs_m else "aeroplane"
        return "bird" if self.flap_hz else "drone"

    @property
    def size_m(self) -> Triple:
        """The box that holds all that is drawn, rotor discs included."""
        length, width, height = self.published_size_m
        for x, y in self.hubs_m:
            length = max(length, round(2 * (abs(x) + self.rotor_radius_m), 6))
            width = max(width, round(2 * (abs(y) + self.rotor_radius_m), 6))
        return length, width, height

    @property
    def max_acceleration_mps2(self) -> float:
        return GRAVITY_MPS2 * float(np.tan(np.radians(self.max_tilt_deg)))

    @property
    def drag_per_m(self) -> float:
        """Drag over mass and airspeed squared: at top speed it takes the steepest tilt. Wings need none."""
        return 0.0 if self.min_speed_mps else self.max_acceleration_mps2 / self.max_speed_mps**2

    @property
    def rotor_rad_s(self) -> float:
        """In hover, by momentum theory with a thrust coefficient of 0.012."""
        if not self.hubs_m:
            return 0.0
        area_m2 = len(self.hubs_m) * np.pi * self.rotor_radius_m**2
        return float(np.sqrt(self.mass_kg * GRAVITY_MPS2 / (0.012 * AIR_KG_M3 * area_m2))) / self.rotor_radius_m


def _quad(x: float, y: float) -> tuple[tuple[float, float], ...]:
    return (x, y), (-x, y), (-x, -y), (x, -y)


def _generic(
    mass_kg: float, rotors: int, reach_m: float, radius_m: float, height_m: float, speed_mps: float
) -> Airframe:
    """A multirotor of a common type, with its hubs `reach_m` from its middle."""
    angles = (np.arange(rotors) + 0.5) * 2 * np.pi / rotors
    hubs = tuple(map(tuple, (reach_m * np.column_stack([np.cos(angles), np.sin(angles)])).round(4).tolist()))
    length_m, width_m = (2 * (np.abs(hubs).max(axis=0) + radius_m)).round(4).tolist()
    cross_section_m2 = round(0.1 * length_m * width_m, 4)
    size_m = (length_m, width_m, height_m)
    return Airframe(mass_kg, size_m, "with rotors", speed_mps, 5, 50, cross_section_m2, hubs, radius_m)


def _aeroplane(mass_kg: float, size_m: Triple, speeds_mps: tuple[float, float]) -> Airframe:
    return Airframe(mass_kg, size_m, "with rotors", speeds_mps[1], 15, 35, 10, min_speed_mps=speeds_mps[0], crewed=True)


def _helicopter(mass_kg: float, length_m: float, radius_m: float, blades: int) -> Airframe:
    size_m, hubs = (length_m, 2 * radius_m, 0.6 * radius_m), ((length_m / 2 - radius_m, 0.0),)
    return Airframe(mass_kg, size_m, "with rotors", 75, 8, 25, 5, hubs, radius_m, blades, crewed=True)


_HEXA = ((0.567, 0.0), (0.2835, 0.492), (-0.2835, 0.492), (-0.567, 0.0), (-0.2835, -0.492), (0.2835, -0.492))

# Mass, size and top speed are those of UAV-MM3D's Table 2.
PAPER_AIRFRAMES = {
    "avata_2": Airframe(0.377, (0.185, 0.212, 0.064), "with rotors", 27, 9, 45, 0.01, _quad(0.0485, 0.062), 0.038, 3),
    "mavic_mini": Airframe(
        0.249, (0.159, 0.202, 0.055), "without rotors", 13, 4, 30, 0.008, _quad(0.0705, 0.092), 0.058
    ),
    "phantom_4": Airframe(1.38, (0.289, 0.289, 0.196), "without rotors", 20, 5, 42, 0.03, _quad(0.124, 0.124), 0.12),
    "matrice_210": Airframe(4.69, (0.883, 0.886, 0.398), "with rotors", 15, 4, 35, 0.1, _quad(0.2255, 0.227), 0.216),
    "matrice_300": Airframe(3.6, (0.81, 0.67, 0.43), "without rotors", 23, 5, 30, 0.15, _quad(0.37, 0.3), 0.267),
    "matrice_600": Airframe(10.5, (1.668, 1.518, 0.727), "with rotors", 18, 4, 25, 0.3, _HEXA, 0.267),
    "k3_mini": Airframe(0.12, (0.13, 0.07, 0.055), "folded", 5, 2, 25, 0.004, _quad(0.07, 0.076), 0.054),
}
AIRFRAMES = PAPER_AIRFRAMES | {
    "racer": Airframe(0.65, (0.284, 0.31, 0.085), "with rotors", 40, 15, 60, 0.012, _quad(0.078, 0.091), 0.064, 3),
    "fixed_wing": Airframe(2.2, (1.1, 1.8, 0.28), "with rotors", 25, 4, 50, 0.05, min_speed_mps=10),
    "whoop": _generic(0.15, 4, 0.06, 0.04, 0.045, 15),
    "toy_quad": _generic(0.12, 4, 0.16, 0.07, 0.075, 8),
    "camera_quad": _generic(0.45, 4, 0.16, 0.08, 0.085, 15),
    "folding_quad": _generic(0.9, 4, 0.18, 0.11, 0.09, 19),
    "kit_quad": _generic(1.2, 4, 0.225, 0.12, 0.13, 16),
    "kit_hexa": _generic(2.2, 6, 0.275, 0.12, 0.24, 16),
    "shell_quad": _generic(1.2, 4, 0.175, 0.12, 0.19, 16),
    "cine_quad": _generic(3.4, 4, 0.3, 0.19, 0.3, 24),
    "octocopter": _generic(9, 8, 0.52, 0.19, 0.5, 15),
    "sprayer": _generic(30, 6, 0.9, 0.42, 0.7, 10),
    "courier": _generic(8, 4, 0.55, 0.3, 0.5, 18),
}
BIRDS = {
    "pigeon": Airframe(0.3, (0.33, 0.66, 0.4), "with rotors", 18, 4, 55, 0.004, min_speed_mps=6, flap_hz=6),
    "crow": Airframe(0.5, (0.47, 0.95, 0.58), "with rotors", 14, 3, 50, 0.006, min_speed_mps=5, flap_hz=4),
    "gull": Airframe(1.0, (0.58, 1.35, 0.82), "with rotors", 14, 3, 45, 0.01, min_speed_mps=5, flap_hz=2.9),
}
AIRCRAFT = {
    "airliner": _aeroplane(65_000, (38, 35, 9), (65, 230)),
    "wide_body": _aeroplane(250_000, (70, 64, 16), (75, 250)),
    "business_jet": _aeroplane(12_000, (19, 18, 5), (60, 230)),
    "turboprop": _aeroplane(20_000, (26, 27, 6.5), (55, 140)),
    "light_aeroplane": _aeroplane(1000, (8.2, 11, 2.7), (28, 70)),
    "light_helicopter": _helicopter(2200, 13, 5.25, 4),
    "heavy_helicopter": _helicopter(9000, 19.5, 8, 5),
}
FLYERS = AIRFRAMES | BIRDS | AIRCRAFT
