"""Prints what the nuScenes devkit's KITTI reader makes of each frame of an export."""

import json
import sys

from nuscenes.utils.geometry_utils import points_in_box, view_points
from nuscenes.utils.kitti import KittiDB
from PIL import Image
from pyquaternion import Quaternion

root = sys.argv[1]
kitti, found = KittiDB(root, splits=("training",)), []
for token in kitti.tokens:
    cloud, calibration, boxes = kitti.get_pointcloud(token, root), kitti.get_transforms(token, root), []
    assert Image.open(kitti.get_filepath(token, "image_2", root)).convert("RGB").size == (320, 180)
    for box, xyxy in zip(kitti.get_boxes(token), kitti.get_boxes_2d(token)[0], strict=True):
        box.rotate(kitti.kitti_to_nu_lidar_inv)  # back from nuScenes' axes to those of the stored cloud
        seen = {"name": box.name, "xyxy": xyxy, "wlh": box.wlh.tolist(), "nose": box.rotation_matrix[:, 0].tolist()}
        seen |= {"centre": box.center.tolist(), "points": int(points_in_box(box, cloud.points[:3], 1.3).sum())}
        box.rotate(Quaternion(matrix=calibration["velo_to_cam"]["R"], atol=1e-6))
        box.translate(calibration["velo_to_cam"]["T"])
        boxes.append(
            seen | {"pixel": view_points(box.center[:, None], calibration["p_combined"], True)[:2, 0].tolist()}
        )
    found.append(boxes)
print(json.dumps(found))
