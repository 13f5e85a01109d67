"""The CARLA stage."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

import numpy as np

from scenarios.plans import ClipPlan
from scenarios.sites import Site
from sensors.arrays import Array
from sensors.calibration import Pinhole
from sensors.medium import Lighting
from simgen.controllers.carla_weather import carla_weather
from simgen.controllers.weather import WeatherController
from simgen.stages.carla import survey
from simgen.stages.carla.light import Compass, measure_light
from simgen.stages.carla.plates import BeamPlates, CameraPlates, Plates
from simgen.stages.carla.rig import Head, Rig
from simgen.stages.carla.server import Server
from simgen.stages.interface import Answer, Mounted, Tick

_LONGEST_STEP_S = 0.1  # that CARLA's default physics settings allow
_SLENDER_M = 4.0  # what is narrower stands in the heights as a block, and casts no shade


class CarlaStage:
    """Remembers the sites and the compass of each town that it has been in."""

    def __init__(self, server: str) -> None:
        self.server = Server(server)
        self.known: dict[str, tuple[survey.Survey, Compass]] = {}

    def check_towns(self, towns: Iterable[str]) -> None:
        for town in towns:
            self.server.find_town(town)

    def load(self, plan: ClipPlan, weather: WeatherController) -> None:
        server, self.weather = self.server, weather
        server.enter(plan.town)
        with server.talking():
            server.pace(survey.STEP_S)
            if server.town not in self.known:
                server.hide_parked(False)
                found = survey.Survey(server)
                self.known[server.town] = found, Compass.of(server, found.sites_m.mean(axis=0))
            self.survey, compass = self.known[server.town]
            self.roads = self.survey.roads if plan.traffic else None
            server.hide_parked(plan.traffic)
            azimuth_deg = compass.carla_azimuth_deg(weather.conditions.sun_azimuth_deg)
            server.set_weather(
                carla_weather(weather, azimuth_deg), lamps_on=weather.conditions.night and weather.conditions.lamps
            )
        self.ground_m = self.survey.sites_m[0]

    def site(self, number: int, reach_m: float) -> Site:
        with self.server.talking():
            self.server.pace(survey.STEP_S)
            site = self.survey.site(number, reach_m)
        self.ground_m, self.heights = np.array(site.ground_m), site.heights
        return replace(site, roads=self.roads)

    def mount(self, sensors: Mapping[str, Mounted], rate_hz: float) -> Lighting:
        """The light is measured over the site that was last asked for."""
        server, step_s = self.server, min(1 / rate_hz, _LONGEST_STEP_S)
        with server.talking():
            server.clear()
            server.pace(step_s)
            light = measure_light(server, self.weather, self.ground_m)

        def plates(sensor: Mounted) -> Plates:
            if isinstance(sensor.grid, Pinhole):
                return CameraPlates(sensor.grid, sensor.settings.band, self.weather, light)
            return BeamPlates(sensor, self.weather, step_s)

        self.rig = Rig(server, {name: Head(server, plates(s), s.settings.axes) for name, s in sensors.items()})
        return light.lighting

    def request(self, tick: Tick) -> None:
        with self.server.talking():
            self.rig.request(tick)

    def answers(self) -> Iterator[Answer]:
        with self.server.talking():
            yield from self.rig.answers()

    def sun_stops_m(self, points_m: Array) -> Array:
        return self.heights.opened(_SLENDER_M).stops_m(points_m, np.array(self.weather.lighting.to_sun))

    def close(self) -> None:
        self.server.close()
