"""Checks a live server, on the map that it has loaded."""

from collections.abc import Iterator, Mapping
from contextlib import closing

import numpy as np

from scenarios.errors import RunError
from scenarios.loading import load_scenario
from scenarios.plans import plan_clips
from scenarios.schema import TOWNS
from sensors import frames
from sensors.arrays import Array
from sensors.calibration import cell_rays, in_view
from sensors.dvs.settings import DvsSettings
from sensors.lidar.settings import LidarSettings
from sensors.view import Plate
from simgen.controllers.frame import FrameController
from simgen.controllers.weather import WeatherController
from simgen.stages.carla.link import VERSION
from simgen.stages.carla.stage import CarlaStage
from simgen.stages.interface import Mounted, Tick

_RATE_HZ, _TICKS = 15, 6
_CAMERA = DvsSettings(kind="dvs", width=480, height=270)
_LIDAR = LidarSettings(kind="lidar", channels=48, rays_per_second=1e5, fov_deg=88, range_m=100)
# Leaves, glass and edges differ between what is drawn and what rays hit.
_TOLERANCE, _LEAST_AGREEING = 0.03, 0.7


def check_server(address: str) -> Iterator[tuple[str, str]]:
    """A name and a finding for each check. Raises at the first that fails."""
    with closing(CarlaStage(address)) as stage:
        server = stage.server
        yield "server", f"CARLA {VERSION} at {server.link.address}"
        missing = [town for town in TOWNS if town not in server.towns]
        lacks = f"; the presets also use {', '.join(missing)} (import AdditionalMaps)" if missing else ""
        yield "maps", ", ".join(server.towns) + lacks

        server.attach()
        plan = plan_clips(load_scenario("smoke", {"towns": server.town}, "carla"))[0]
        stage.load(plan, WeatherController(plan.conditions))
        ground_m = np.array(stage.site(0, 20).ground_m)
        sensors = {s.kind: Mounted(s, s.grid(_RATE_HZ)) for s in (_CAMERA, _LIDAR)}
        stage.mount(sensors, _RATE_HZ)
        ticks = (_tick(number, ground_m) for number in range(_TICKS))
        shares = [_agreeing(sensors, frame.plates) for frame in FrameController(stage, sensors).frames(ticks)]
        yield "frames", f"every sensor answered each of {_TICKS} ticks in {server.town}, from the place it was sent to"
        finding = f"camera and LiDAR agree within {_TOLERANCE:.0%} on {min(shares):.0%} of the rays in the worst tick"
        if min(shares) < _LEAST_AGREEING:
            raise RunError(f"{finding}; this server's depth pictures are late, or not what CARLA {VERSION}'s are")
        yield "depth", finding


def _tick(number: int, ground_m: Array) -> Tick:
    """The rig turns and climbs, so that nothing from another tick can agree."""
    rig = frames.pose(frames.rotation(65 * number, -20, 8), ground_m + (0, 0, 2 * 1.2**number))
    return Tick(number, 0, {s.kind: rig @ frames.pose(s.axes) for s in (_CAMERA, _LIDAR)})


def _agreeing(sensors: Mapping[str, Mounted], plates: Mapping[str, Plate]) -> float:
    camera, lidar_m = sensors[_CAMERA.kind].grid, plates[_LIDAR.kind].range_m.ravel()
    rays = cell_rays(sensors[_LIDAR.kind].grid) @ _CAMERA.axes
    shared = in_view(camera, rays) & np.isfinite(lidar_m)
    column, row = camera.project(rays[shared]).astype(int).T
    error = np.abs(plates[_CAMERA.kind].range_m[row, column] / lidar_m[shared] - 1)
    return float((error < _TOLERANCE).sum() / max(len(error), 1))
