"""What drives: the size of each vehicle, and the paints that it comes in."""

from typing import NamedTuple

from sensors.arrays import Triple


class Body(NamedTuple):
    category: str
    size_m: Triple

    @property
    def heavy(self) -> bool:
        """Too large for a parking place."""
        return self.category not in ("car", "van")

    @property
    def cross_section_m2(self) -> float:
        """To a 77 GHz radar: about 10 dBsm for a car, and 18 for a bus."""
        return round(0.4 * self.size_m[0] * self.size_m[1] * self.size_m[2] ** 1.2 + 5, 1)


# A truck carries its load in the open or in a tank, and a freight car in a closed box.
BODIES = {
    "city_car": Body("car", (3.6, 1.66, 1.5)),
    "hatchback": Body("car", (4.15, 1.78, 1.46)),
    "saloon": Body("car", (4.7, 1.82, 1.44)),
    "estate": Body("car", (4.75, 1.82, 1.5)),
    "suv": Body("car", (4.65, 1.9, 1.72)),
    "flatbed_truck": Body("truck", (6.2, 2.15, 2.35)),
    "tipper": Body("truck", (8.2, 2.5, 3.1)),
    "tanker": Body("truck", (9.0, 2.5, 3.2)),
    "minibus": Body("bus", (7.2, 2.15, 2.75)),
    "city_bus": Body("bus", (11.5, 2.5, 3.15)),
    "coach": Body("bus", (12.0, 2.5, 3.6)),
    "microvan": Body("van", (4.1, 1.64, 1.9)),
    "passenger_van": Body("van", (5.0, 1.9, 1.98)),
    "panel_van": Body("van", (5.4, 1.98, 2.45)),
    "box_truck": Body("freight_car", (6.4, 2.25, 3.1)),
    "box_lorry": Body("freight_car", (9.4, 2.5, 3.7)),
    "container_lorry": Body("freight_car", (11.8, 2.5, 3.9)),
}

# Linear reflectance, and how many in a hundred vehicles have it.
PAINTS: dict[str, tuple[Triple, int]] = {
    "white": ((0.8, 0.8, 0.79), 25),
    "black": ((0.014, 0.014, 0.016), 17),
    "grey": ((0.19, 0.195, 0.205), 15),
    "red": ((0.48, 0.018, 0.018), 12),
    "blue": ((0.02, 0.09, 0.42), 13),
    "green": ((0.025, 0.24, 0.06), 6),
    "yellow": ((0.78, 0.6, 0.025), 7),
    "orange": ((0.8, 0.2, 0.015), 5),
}


class Vehicle(NamedTuple):
    model: str
    colour: str
    paint: Triple
    driven: bool  # its engine runs at some time in the clip
    warmth: float  # of its engine at the start, from 0 for cold to 1

    @property
    def body(self) -> Body:
        return BODIES[self.model]

    @property
    def category(self) -> str:
        return self.body.category

    @property
    def size_m(self) -> Triple:
        return self.body.size_m
