"""Sites and heights, from the server's own roads and geometry."""

from functools import cached_property

import numpy as np
from scipy.ndimage import distance_transform_edt

from scenarios.errors import InputError
from scenarios.lanes import Roads
from scenarios.plans import SITES
from scenarios.sites import HeightMap, Site, spread_out
from sensors import frames
from sensors.arrays import Array
from sensors.calibration import Fan
from simgen.stages.carla.link import carla
from simgen.stages.carla.roads import read_roads
from simgen.stages.carla.server import Server
from simgen.stages.carla.sources import read_points, scanner
from simgen.stages.carla.taps import glance, pose_of

# A power of two, so that a sweep ends exactly where it began and a survey is the same each time.
STEP_S = 1 / 16
_SPOT_SPACING_M, _ELBOW_ROOM_M, _KERB_M = 3.0, 2.0, 0.9
_MOST_CELLS, _RAYS_PER_CELL, _LEAST_HEIGHT_M = 600, 1.5, 1500.0
_SLENDER = ("Poles", "TrafficLight", "TrafficSigns", "Vegetation")
_WIDEST_PROP_M = 30.0  # a wider box is round a whole hedge or a line of wires


class Survey:
    """One map. A LiDAR high above it sees the same whatever the weather, the wind and the server's quality."""

    def __init__(self, server: Server) -> None:
        self.server = server
        labels = [getattr(carla.CityObjectLabel, name) for name in _SLENDER]
        boxes = [_bounds(box) for label in labels for box in server.world.get_level_bbs(label)]
        self.props_m = [box for box in boxes if np.ptp(box, axis=0)[:2].max() < _WIDEST_PROP_M]
        waypoints = server.world.get_map().generate_waypoints(_SPOT_SPACING_M)
        spots = np.unique(np.reshape([pose_of(point.transform)[:3, 3] for point in waypoints], (-1, 3)), axis=0)
        if len(spots):
            low, high = spots.min(axis=0), spots.max(axis=0)
            heights = self._heights((low + high) / 2, (high - low)[:2].max() / 2 + 10)
            spots = spots[heights.widened(_ELBOW_ROOM_M).at(spots) < spots[:, 2] + _KERB_M]
        if len(spots) < SITES:
            raise InputError(f"{server.town} has {len(spots)} places on its roads under open sky; {SITES} are needed")
        self.sites_m = spread_out(spots, SITES)

    @cached_property
    def roads(self) -> Roads:
        return read_roads(self.server.world.get_map(), [vehicle.bounding_box for vehicle in self.server.parked()])

    def site(self, number: int, reach_m: float) -> Site:
        return Site(number, tuple(self.sites_m[number].tolist()), self._heights(self.sites_m[number], reach_m))

    def _heights(self, centre_m: Array, reach_m: float) -> HeightMap:
        cell_m, height_m = max(2 * reach_m / _MOST_CELLS, 1.0), max(_LEAST_HEIGHT_M, 5 * reach_m)
        cells, corner_m = int(np.ceil(2 * reach_m / cell_m)), centre_m[:2] - reach_m
        # The fan is a tenth wider than the square, for the tops of tall things at its edge.
        rays, step_rad = int(1.1 * cells * _RAYS_PER_CELL), cell_m / _RAYS_PER_CELL / height_m
        above = frames.pose(frames.rotation(pitch_deg=-90), centre_m + (0, 0, height_m))
        lidar = scanner(Fan(rays, rays, step_rad, step_rad, handed=1), 2 * height_m, STEP_S)
        points_m = frames.transform(above, read_points(glance(self.server, [(lidar, above)], ticks=1)[0]))

        index = np.floor((points_m[:, :2] - corner_m) / cell_m).astype(int)
        inside = ((index >= 0) & (index < cells)).all(axis=1)
        if not inside.any():
            raise RuntimeError(f"its LiDAR sees no ground in {self.server.town}")
        top_m = np.full((cells, cells), -np.inf)
        np.maximum.at(top_m, tuple(index[inside].T), points_m[inside, 2])
        top_m = top_m[tuple(distance_transform_edt(np.isinf(top_m), return_distances=False, return_indices=True))]
        for box in self.props_m:  # rays pass by poles and through leaves
            (x0, y0), (x1, y1) = ((box[:, :2] - corner_m) // cell_m + [[0], [1]]).clip(0, cells).astype(int)
            np.maximum(top_m[x0:x1, y0:y1], box[1, 2], out=top_m[x0:x1, y0:y1])
        return HeightMap(tuple(corner_m.tolist()), cell_m, top_m)


def _bounds(box: "carla.BoundingBox") -> Array:
    corners = frames.transform(
        pose_of(box), frames.box_corners(2 * np.array([box.extent.x, box.extent.y, box.extent.z]))
    )
    return np.array([corners.min(axis=0), corners.max(axis=0)])
