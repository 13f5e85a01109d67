"""Pose models that take a moment to train."""

import baselines

TINY = {"pretrained": False, "backbone": "resnet10t", "stages": 2, "width": 32, "crop_px": 64, "batch_size": 2}


def train_tiny(model, shards, out, **keys):
    return baselines.train(model, shards.folder, out, "cpu", TINY | {"max_steps": 2} | keys, progress=False)


def as_options(**keys):
    return [word for key, value in (TINY | keys).items() for word in ("--set", f"{key}={value}")]


def truth_as_predictions(clips, camera="rgb"):
    return [
        {
            "clip": clip.id,
            "frame": frame.index,
            "sensor": camera,
            "category": (label := frame.objects[box.track_id - 1]).category,
            "score": 0.9,
            "bbox": [*box.xyxy[:2].tolist(), *(box.xyxy[2:] - box.xyxy[:2]).tolist()],
            "camera_from_object": box.camera_from_object.tolist(),
            "size_m": label.size_m.tolist(),
        }
        for clip in clips
        for frame in clip
        for box in frame[camera].boxes
    ]
