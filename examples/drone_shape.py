"""Gather a clip's LiDAR points on one drone into its own frame: `python examples/drone_shape.py DIR OUT.ply`."""

import sys

import numpy as np
import open3d

import simgen

shape = open3d.geometry.PointCloud()
for frame in simgen.open_dataset(sys.argv[1])[0]:
    drone, cloud = frame.objects[0], simgen.to_open3d(frame["lidar"], world=True)
    on_drone = cloud.select_by_mask(cloud.point.track_id[:, 0] == drone.track_id).to_legacy()
    shape += on_drone.transform(np.linalg.inv(drone.world_from_object))
open3d.io.write_point_cloud(sys.argv[2], shape)
print(f"{len(shape.points)} points on a {drone.model}")
