"""Prints what Ultralytics' loader finds in a YOLO export, for the task `detect` or `obb`."""

import json
import os
import sys
from pathlib import Path

# Settings of its own, no analytics, and a font in place so that it fetches none.
os.environ |= {"YOLO_OFFLINE": "true", "YOLO_CONFIG_DIR": os.getcwd(), "YOLO_AUTOINSTALL": "false"}
from ultralytics import settings
from ultralytics.data import YOLODataset
from ultralytics.data.utils import check_det_dataset
from ultralytics.utils import USER_CONFIG_DIR

settings.update({"sync": False})
(USER_CONFIG_DIR / "Arial.ttf").touch()

data, found = check_det_dataset(f"{sys.argv[1]}/data.yaml", autodownload=False), {}
for split in ("train", "val", "test"):
    loader = YOLODataset(data[split], data=data, task=sys.argv[2], imgsz=320, augment=False)
    for sample, label in zip(loader, loader.labels, strict=True):
        height, width = sample["ori_shape"]
        assert len(sample["bboxes"]) == len(label["bboxes"])
        found[Path(label["im_file"]).stem] = {
            "split": split,
            "categories": [data["names"][int(number)] for number in label["cls"].ravel()],
            "centre_and_size": (label["bboxes"] * (width, height, width, height)).tolist(),
            "as_trained": sample["bboxes"].tolist(),
        }
print(json.dumps(found))
