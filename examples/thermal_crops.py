"""Cut the drones out of every third thermal frame, by airframe: `python examples/thermal_crops.py DIR OUT`."""

import sys
from pathlib import Path

import cv2

import simgen

for frame in simgen.open_dataset(sys.argv[1]).select(split="train", stride=3).frames():
    for box in frame["ir"].boxes:
        label = frame.objects[box.track_id - 1]
        if label.category == "drone" and box.visible_fraction > 0.9:
            left, top, right, bottom = box.xyxy.astype(int)
            path = Path(sys.argv[2], label.model, f"{frame.clip.id}-{frame.index}-{label.track_id}.png")
            path.parent.mkdir(parents=True, exist_ok=True)
            cv2.imwrite(path, frame["ir"].image[top:bottom, left:right])
