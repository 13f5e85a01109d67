"""Prints what the nuScenes devkit makes of each sample of an export's val split, and has it draw one."""

import json
import sys

import matplotlib
import numpy as np
from nuscenes import NuScenes
from nuscenes.utils.data_classes import LidarPointCloud, RadarPointCloud
from nuscenes.utils.geometry_utils import BoxVisibility, points_in_box, view_points
from nuscenes.utils.splits import get_scenes_of_split

matplotlib.use("agg")
tables = NuScenes("v1.0-simgen", sys.argv[1], verbose=False, colormap={"drone": (255, 200, 0), "bird": (0, 200, 255)})
(name,) = get_scenes_of_split("simgen_val", tables)
token, found = tables.get("scene", tables.field2token("scene", "name", name)[0])["first_sample_token"], []
while token:
    sample = tables.get("sample", token)
    seen = {"velocity": [tables.box_velocity(each).tolist() for each in sample["anns"]]}
    for channel, data in sample["data"].items():
        path, boxes, intrinsics = tables.get_sample_data(data, BoxVisibility.NONE)
        if intrinsics is not None:
            seen[channel] = [view_points(box.corners(), intrinsics, True)[:2].T.tolist() for box in boxes]
        else:
            points = (LidarPointCloud if "LIDAR" in channel else RadarPointCloud).from_file(path).points[:3]
            seen[channel] = [points.shape[1]] + [int(points_in_box(box, points, 1.3).sum()) for box in boxes]
            seen[f"{channel} nearest"] = [float(np.linalg.norm(points.T - box.center, axis=1).min()) for box in boxes]
    found.append(seen)
    token = sample["next"]
tables.render_sample_data(sample["data"]["CAM_FRONT"], out_path="boxes.png", verbose=False)
tables.render_pointcloud_in_image(sample["token"], out_path="points.png", verbose=False)
print(json.dumps(found))
