"""Records one clip: plan, site, motion, then tick after tick into a shard."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

import simgen
from annotate.objects import object_rows
from annotate.sightings import sighting_tables
from scenarios.errors import NoRoomError
from scenarios.motion import Motion, plan_motion
from scenarios.plans import ClipPlan, as_drawn, seed_for
from scenarios.schema import Scenario
from scenarios.sites import Site
from scenarios.traffic import standing_clear
from sensors.arrays import Array
from sensors.audio.settings import AudioSettings
from sensors.calibration import Pinhole
from sensors.kinds import model_class
from sensors.view import View
from simgen.actors.cast import Cast, Moment
from simgen.actors.tracer import ActorsInView, Tracer
from simgen.controllers.coordinates import CoordinateController
from simgen.controllers.frame import FrameController
from simgen.controllers.weather import WeatherController
from simgen.running.narrator import Narrator
from simgen.running.sound import check_above_ground, sound_scene
from simgen.running.stopwatch import Stopwatch
from simgen.stages.interface import Mounted, Stage, Tick
from simgen.stages.photos.camera import PhotoCamera
from simgen.store.writer import write_shard


def find_room(scenario: Scenario, plan: ClipPlan, stage: Stage) -> tuple[Site, Motion]:
    reach_m = 1.3 * max(scenario.drones.distances_m[1], 60) + scenario.rig.reach_m

    def planned(number: int) -> tuple[Site, Motion]:
        site = standing_clear(scenario, stage.site(number, reach_m))
        return site, plan_motion(scenario, plan, site)

    for number in plan.sites[:-1]:
        with suppress(NoRoomError):
            return planned(number)
    return planned(plan.sites[-1])


def _model_class(scenario: Scenario, kind: str) -> Any:
    return PhotoCamera if scenario.photos else model_class(kind)


class Recording:
    """A clip on a stage. Making one loads the town and plans the flights."""

    def __init__(self, scenario: Scenario, plan: ClipPlan, stage: Stage, stopwatch: Stopwatch | None = None) -> None:
        # Without `clips`, a shard is the same before and after its dataset is extended.
        self._described, scenario = scenario.model_dump(exclude={"clips"}), as_drawn(scenario, plan)
        self.scenario, self.plan, self.stage, self.stopwatch = scenario, plan, stage, stopwatch or Stopwatch()
        self.sensors = {name: Mounted(s, s.grid(scenario.rate_hz)) for name, s in scenario.sensors.items()}
        self.weather = WeatherController(plan.conditions, scenario.ideal)
        with self.stopwatch("town and weather"):
            stage.load(plan, self.weather)
        with self.stopwatch("site and flights"):
            self.site, self.motion = find_room(scenario, plan, stage)

    @cached_property
    def cast(self) -> Cast:
        with self.stopwatch("sensor set-up"):
            return Cast(self.scenario, self.plan, self.motion, self.site.heights, self.weather.lighting)

    def write(self, path: Path, backend: str, on_frame: Callable[[], None] = lambda: None) -> None:
        with self.stopwatch("compress and write"), write_shard(path) as shard:
            shard.describe(**(described := self._descriptions(backend)))
            narrator = Narrator(self.scenario, self.plan, described["tracks"]) if self.scenario.expressions else None
            for frame in self.frames():
                shard.append(frame)
                if narrator:
                    with self.stopwatch("expressions"):
                        narrator.see(frame)
                on_frame()
            if narrator:
                with self.stopwatch("expressions"):
                    shard.describe(expressions=narrator.expressions())

    def frames(self) -> Iterator[dict[str, Array]]:
        """Each frame's rows, by table."""
        scenario, plan, medium, timed = self.scenario, self.plan, self.weather.medium, self.stopwatch
        with timed("sensor set-up"):
            seeing = {name: sensor for name, sensor in self.sensors.items() if sensor.settings.band != "sound"}
            lighting = self.stage.mount(seeing, scenario.rate_hz) if seeing else self.weather.lighting
            cast = self.cast
            cast.light(lighting, self.stage.sun_stops_m if seeing else None)
            tracers = {name: Tracer(sensor, medium, lighting) for name, sensor in seeing.items()}
            models = {
                name: _model_class(scenario, s.kind)(
                    s, grid, medium, lighting, scenario.ideal, seed_for(plan.seed, name)
                )
                for name, (s, grid) in seeing.items()
            }
            arrays = self._arrays(cast)
        lead, coordinates = scenario.rig.lead, CoordinateController(scenario.sensors, self.motion.world_from_rig)
        for tick, plates in timed.each("plates", FrameController(self.stage, seeing).frames(self._ticks(coordinates))):
            with timed("motion and labels"):
                moment = Moment(cast, tick.time_ns * 1e-9)
                (poses,), (velocities,) = moment.states
                objects = object_rows(
                    poses, velocities, cast.size_m, tick.world_from_sensor[lead][:3, 3], plan.weather_weight
                )
            frame = {"time_ns": np.array([tick.time_ns]), "objects": objects}
            for name, model in models.items():
                pose, plate = tick.world_from_sensor[name], plates[name]
                with timed(f"{model.settings.kind}, with its actors"):
                    ego, since_ns = coordinates.ego(name, moment.time_s), scenario.time_ns(tick.number - 1)
                    actors = ActorsInView(tracers[name], moment, ego, plate)
                    capture = model.capture(View(tick.time_ns, since_ns, ego, actors.marked_plate(), actors))
                with timed("motion and labels"):
                    tables = capture.tables | sighting_tables(capture, len(objects)) | {"world_from_sensor": pose[None]}
                frame |= {f"sensors/{name}/{table}": rows for table, rows in tables.items()}
            if not tick.number:  # tick 0 only lets the sensors settle
                continue
            for name, array in arrays.items():
                with timed("audio"):
                    tables = array.capture(scenario.time_ns(tick.number - 1), tick.time_ns)
                tables["world_from_sensor"] = tick.world_from_sensor[name][None]
                frame |= {f"sensors/{name}/{table}": rows for table, rows in tables.items()}
            yield frame

    def _arrays(self, cast: Cast) -> dict[str, Any]:
        """The models of the sensors that listen. They need no plates."""
        scenario, plan, arrays, scene = self.scenario, self.plan, {}, None
        duration_s = scenario.time_ns(scenario.frames) * 1e-9
        carrier = scenario.rig.carrier if scenario.rig.mount == "airborne" else None
        for name, settings in scenario.sensors.items():
            if isinstance(settings, AudioSettings):
                scene = scene or sound_scene(plan, self.site, cast, duration_s, carrier)
                check_above_ground(name, settings, scene)
                model, seed = model_class(settings.kind), seed_for(plan.seed, name)
                arrays[name] = model(settings, scene, self.weather.medium, scenario.ideal, seed)
        return arrays

    def _ticks(self, coordinates: CoordinateController) -> Iterator[Tick]:
        # To a moving rig tick 0 is a whole picture more, and only event pixels cannot do without it.
        skips = self.motion.rig_moves and not any(s.band == "luminance" for s in self.scenario.sensors.values())
        for index in range(skips, self.scenario.frames + 1):
            time_ns = self.scenario.time_ns(index)
            yield Tick(index, time_ns, coordinates.world_from_sensors(time_ns * 1e-9), self.motion.rig_moves)

    def _descriptions(self, backend: str) -> dict[str, Any]:
        plan, scenario = self.plan, self.scenario
        clip = {key: value for key, value in asdict(plan).items() if key not in ("sites", "actors", "traffic")}
        clip |= {"site": self.site.number, "frames": scenario.frames, "rate_hz": scenario.rate_hz}
        clip |= {"backend": backend, "simgen_version": simgen.__version__}
        clip |= {"target_track_id": None if self.motion.target is None else self.motion.target + 1}
        sensors = {
            name: {
                "settings": settings.model_dump(),
                "rig_from_sensor": settings.rig_from_sensor.tolist(),
                "grid": asdict(grid),
            }
            | ({"intrinsics": grid.intrinsics.tolist()} if isinstance(grid, Pinhole) else {})
            for name, (settings, grid) in self.sensors.items()
        }
        return {"scenario": self._described, "clip": clip, "tracks": self.cast.tracks, "sensors": sensors}
