"""How fast one core reads a dataset: `python -m benchmarks.reading DIR`."""

import json
import random
import sys
import tempfile
import time
from pathlib import Path

import cv2

import simgen


def decode(frame):
    lidar, radar = frame["lidar"], frame["radar"]
    cameras = frame["rgb"].image, frame["ir"].image, frame["dvs"].events, frame["rgb"].boxes
    return cameras, lidar.points_m, lidar.intensity, lidar.track_id, radar.points_m, frame.objects


def frames_a_second(dataset, read, count):
    places = random.Random(0).choices([(clip, index) for clip in dataset for index in range(len(clip))], k=count)
    started = time.perf_counter()
    for clip, index in places:
        read(clip[index])
    return count / (time.perf_counter() - started)


def seconds_to_open(dataset, scratch, shards=1344):
    """A dataset of the paper's size, whose shards are links to one."""
    manifest = json.loads((dataset.folder / "dataset.json").read_text())
    manifest["clips"] = [manifest["clips"][0] | {"id": f"clip-{number}"} for number in range(shards)]
    (scratch / "large/shards").mkdir(parents=True)
    (scratch / "large/dataset.json").write_text(json.dumps(manifest))
    for entry in manifest["clips"]:
        (scratch / f"large/shards/{entry['id']}.h5").symlink_to(dataset[0].path)
    started = time.perf_counter()
    assert len(simgen.open_dataset(scratch / "large")) == shards
    return time.perf_counter() - started


def report_reading(dataset, scratch):
    cv2.setNumThreads(1)
    print("\nReading in random order, on one core:")
    print(f"  labels alone: {frames_a_second(dataset, lambda frame: frame.objects, 50_000):,.0f} frames a second")
    print(f"  five sensors decoded: {frames_a_second(dataset, decode, 1000):.0f} frames a second")
    print(f"  opening 1,344 shards: {seconds_to_open(dataset, scratch):.3f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        report_reading(simgen.open_dataset(sys.argv[1]), Path(name))
