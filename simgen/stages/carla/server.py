"""A CARLA server, borrowed: its map, clock, weather and lamps, and how they are given back."""

import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import chain
from typing import Any

from scenarios.errors import InputError, RunError, choices
from simgen.stages.carla.link import Link, carla
from simgen.stages.interface import StageError

ROLE = "simgen"  # marks our actors, so that those of an interrupted call or a killed run are found too
# In timeouts.
_LOADING, _RESTARTING = 10, 3
_VEHICLES = ("Car", "Truck", "Bus", "Motorcycle", "Bicycle")


class Server:
    def __init__(self, address: str) -> None:
        self.link = Link(address)
        self.client, self.lost = self.link.connect(), False
        self.world: Any = None
        self.town = ""
        self.listening: list[Any] = []
        self._step_s: float | None = None
        self._found: tuple[Any, Any] | None = None  # settings and weather
        self._found_lit: dict[str, set[int]] = {}  # by town
        self._hidden_in = ""  # the town whose parked vehicles are hidden
        with self.talking():
            self.towns = sorted({_last_part(path) for path in self.client.get_available_maps()})

    @contextmanager
    def talking(self) -> Iterator[None]:
        """After any failure in here, the connection is not trusted again."""
        try:
            yield
        except RuntimeError as error:
            self.lost = True
            if isinstance(error, RunError):
                raise
            raise StageError(f"CARLA at {self.link.address} failed: {error}") from None

    def find_town(self, name: str) -> str:
        for town in self.towns:
            if town.lower() == name.lower():
                return town
        raise InputError(
            f"CARLA at {self.link.address} has no map {name} (Town06 and Town07 come in its AdditionalMaps "
            f"package); {choices(name, self.towns)}"
        )

    def attach(self, patience_s: float = 0.0) -> None:
        """Find the world as it is now, on a new connection if the old one failed."""
        if self.lost:
            self._stop_listening()
            self.client, self.world, self.lost = self.link.connect(patience_s), None, False
        if self.world is None:
            with self.talking():
                self._adopt(self.client.get_world())

    def enter(self, name: str) -> None:
        """Have this map loaded, with none of our actors in it."""
        town = self.find_town(name)
        self.attach(_RESTARTING * self.link.timeout_s)
        with self.talking():
            if self._found is None:
                self._found = self.world.get_settings(), self.world.get_weather()
                if self.clear():  # a killed run left these, and with them a clock that waits for it
                    self._found[0].synchronous_mode, self._found[0].fixed_delta_seconds = False, None
                    self._hidden_in = self.town  # as it may have left them
            if town != self.town:
                # Loading may outlast the grace that an interrupted run gets, so all is put back first.
                self._restore()
                self.client.set_timeout(_LOADING * self.link.timeout_s)
                self.world = None
                self._adopt(self.client.load_world(town, reset_settings=False))
                self.client.set_timeout(self.link.timeout_s)
            self._found_lit.setdefault(town, {lamp.id for lamp in self._lamps() if lamp.is_on})
            self.clear()

    def pace(self, step_s: float) -> None:
        """Make the world wait for our ticks."""
        if step_s != self._step_s:
            settings = self.world.get_settings()
            settings.synchronous_mode, settings.fixed_delta_seconds, settings.no_rendering_mode = True, step_s, False
            self.world.apply_settings(settings, self.link.timeout_s)
            self._step_s = step_s

    def tick(self) -> int:
        """Returns when the world has moved, which is before its sensors have rendered."""
        return self.world.tick(self.link.timeout_s)

    def set_weather(self, fields: Mapping[str, float], lamps_on: bool) -> None:
        self.world.set_weather(carla.WeatherParameters(**fields))
        self._light({lamp.id for lamp in self._lamps() if lamps_on})

    def parked(self) -> list[Any]:
        """The vehicles that are part of the scenery."""
        found = (self.world.get_environment_objects(getattr(carla.CityObjectLabel, name)) for name in _VEHICLES)
        return sorted(chain(*found), key=lambda vehicle: vehicle.id)

    def hide_parked(self, hidden: bool) -> None:
        if hidden or self._hidden_in == self.town:
            self._hidden_in = self.town * hidden
            self.world.enable_environment_objects({vehicle.id for vehicle in self.parked()}, not hidden)
            self._next_snapshot()  # the call is not acknowledged

    def apply(self, commands: Iterable[Any]) -> None:
        """A command that is not acknowledged may miss the next tick."""
        for response in self.client.apply_batch_sync(list(commands)):
            if response.has_error():
                raise RuntimeError(response.error)

    def clear(self) -> int:
        """Destroy our actors, and say how many there were."""
        self._stop_listening()
        self._next_snapshot()
        ours = [actor.id for actor in self.world.get_actors() if actor.attributes.get("role_name") == ROLE]
        self.client.apply_batch_sync(list(map(carla.command.DestroyActor, ours)))  # one that is gone is no fault
        return len(ours)

    def close(self) -> None:
        if self._found is None:
            return
        try:
            self.link.timeout_s = self.link.greeting_s  # whoever ends the run will not wait long
            self.client.set_timeout(self.link.timeout_s)
            self.attach()
            with self.talking():
                self._restore()
        except RunError as error:
            print(f"The server's settings could not be restored: {error}", file=sys.stderr)
        self._found = None

    def _adopt(self, world: Any) -> None:
        self.world, self.town, self._step_s = world, _last_part(world.get_map().name), None
        if world.get_settings().synchronous_mode:
            with suppress(RuntimeError):  # a first tick may outrun the stream that would tell of it
                world.tick(min(self.link.timeout_s, 1.0))

    def _restore(self) -> None:
        assert self._found
        settings, weather = self._found
        self.clear()
        self.hide_parked(False)
        self.world.set_weather(weather)
        if self.town in self._found_lit:
            self._light(self._found_lit.pop(self.town))
        self.world.apply_settings(settings, self.link.timeout_s)
        self._step_s = None

    def _lamps(self) -> list[Any]:
        manager = self.world.get_lightmanager()
        return [*manager.get_all_lights(carla.LightGroup.Street), *manager.get_all_lights(carla.LightGroup.Building)]

    def _light(self, lit: set[int]) -> None:
        lamps = self._lamps()
        self.world.get_lightmanager().set_active(lamps, [lamp.id in lit for lamp in lamps])
        self._next_snapshot()  # the client sends its changes only then

    def _next_snapshot(self) -> None:
        if self.world.get_settings().synchronous_mode:
            self.tick()
        else:
            self.world.wait_for_tick(self.link.timeout_s)

    def _stop_listening(self) -> None:
        while self.listening:
            self.listening.pop().stop()


def _last_part(path: str) -> str:
    return path.rpartition("/")[2]
