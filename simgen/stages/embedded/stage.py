"""The embedded stage."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import astuple

from scenarios.errors import InputError, choices
from scenarios.plans import SPLITS, ClipPlan, seed_for
from scenarios.sites import Site
from sensors.arrays import Array
from sensors.medium import Lighting
from simgen.controllers.weather import WeatherController
from simgen.stages.embedded.plates import Viewpoint
from simgen.stages.embedded.scenery import Scenery
from simgen.stages.embedded.sky import Skies
from simgen.stages.embedded.towns import LAYOUTS, build_town
from simgen.stages.interface import Answer, Mounted, Tick

_LEAFLESS_SNOW_COVER = 0.3


class EmbeddedStage:
    """Keeps the last town, since clips come town by town. For an airborne rig that is a layout for each split."""

    def __init__(self, server: str | None = None) -> None:
        self.built: dict[tuple[str, int, bool, bool], Scenery] = {}
        self.viewpoints: list[Viewpoint] = []

    def check_towns(self, towns: Iterable[str]) -> None:
        for town in towns:
            if town not in LAYOUTS:
                raise InputError(f"the embedded stage has no town {town}; {choices(town, LAYOUTS)}")

    def load(self, plan: ClipPlan, weather: WeatherController) -> None:
        self.plan, self.weather = plan, weather
        self.viewpoints.clear()
        leafless = plan.conditions.snow_cover > _LEAFLESS_SNOW_COVER or plan.conditions.air_temperature_c < 0
        self.key = plan.town, plan.town_seed, leafless, plan.traffic
        if self.key not in self.built:
            alike = [key for key in self.built if (key[0], key[2:]) == (plan.town, self.key[2:])]
            self.built = {key: self.built[key] for key in alike[1 - len(SPLITS) :]}
            self.built[self.key] = Scenery(build_town(*self.key))

    @property
    def scenery(self) -> Scenery:
        return self.built[self.key]

    def site(self, number: int, reach_m: float) -> Site:
        ground_m = self.scenery.sites_m[number]
        return Site(number, tuple(ground_m.tolist()), self.scenery.survey(ground_m, reach_m), self.scenery.town.roads)

    def mount(self, sensors: Mapping[str, Mounted], rate_hz: float) -> Lighting:
        self.sensors, self.viewpoints = sensors, []
        return self.weather.lighting

    def request(self, tick: Tick) -> None:
        self.tick = tick

    def answers(self) -> Iterator[Answer]:
        tick = self.tick
        self.viewpoints = self.viewpoints or self._viewpoints(tick)
        for viewpoint in self.viewpoints:
            pose = tick.world_from_sensor[next(iter(viewpoint.sensors))]
            for name, plate in viewpoint.plates(pose, tick.time_ns * 1e-9).items():
                yield Answer(tick.number, name, plate)

    def _viewpoints(self, tick: Tick) -> list[Viewpoint]:
        name, (settings, _) = next(iter(self.sensors.items()))
        looking = tick.world_from_sensor[name][:3, :3] @ settings.axes[0]
        skies = Skies(self.weather, looking, seed_for(self.plan.seed, "clouds"))
        alike: dict[object, dict[str, Mounted]] = defaultdict(dict)
        for name, sensor in self.sensors.items():
            alike[astuple(sensor.grid), tuple(sensor.settings.rig_from_sensor.flat)][name] = sensor
        return [Viewpoint(self.scenery, skies, sensors, tick.moving) for sensors in alike.values()]

    def sun_stops_m(self, points_m: Array) -> Array:
        return self.scenery.sun_stops_m(points_m, self.weather.lighting.to_sun)

    def close(self) -> None:
        self.viewpoints.clear()
        self.built.clear()
