"""How the commands that read a dataset grow with it: `python -m benchmarks.commands [WORD]...`.

Each runs as a process of its own, on datasets that repeat one recorded second. Words choose the rows that hold them.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import simgen
from simgen.export import FORMATS
from simgen.store.manifest import MANIFEST, read_manifest, shard_path
from simgen.store.shard import Shard
from simgen.store.writer import write_shard

SIZES = (100, 1_000, 10_000)
SMALL = {f"rig.sensors.{name}": {"width": 128, "height": 72} for name in ("rgb", "ir", "dvs")}
SMALL |= {"rig.sensors.lidar": {"channels": 24, "rays_per_second": 3e4}, "rig.sensors.radar.rays_per_second": 1e4}
PAPER = {f"rig.sensors.{name}": None for name in ("ir", "dvs", "lidar", "radar")}
PAPER |= {"rig.sensors.rgb": {"width": 1280, "height": 720}, "drones.count": 7, "drones.path.range_m": [20, 60]}
# The peak is the process's own. That of `wait4` would start from its parent's.
RUNNER = """
import atexit, pathlib, simgen.cli
atexit.register(lambda: print(pathlib.Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]))
simgen.cli.main()
"""


def repeated(source, folder, clips, frames):
    """A dataset of this many clips and frames, which goes round the frames of the source's clip."""
    manifest, shard, names = read_manifest(source.folder), Shard(source[0].path), []
    shard.file.visit(names.append)
    tables = [name.removesuffix("_index") for name in names if name.endswith("_index")]
    rows = [{table: shard.rows(table, index) for table in tables} for index in range(len(source[0]))]
    described = {name: shard.describe(name) for name in ("scenario", "clip", "tracks", "sensors")}
    entries = [manifest["clips"][0] | {"id": f"clip-{number}", "frames": frames} for number in range(clips)]
    (folder / "shards").mkdir(parents=True)
    (folder / MANIFEST).write_text(json.dumps(manifest | {"clips": entries}))
    for entry in entries:
        with write_shard(shard_path(folder, entry["id"])) as writer:
            writer.describe(**described | {"clip": described["clip"] | entry})
            for index in range(frames):
                writer.append(rows[index % len(rows)] | {"time_ns": np.array([(index + 1) * source[0][0].time_ns])})
    return folder


def measure(arguments, folder):
    """Wall seconds, CPU seconds and peak megabytes."""
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        words = [word.replace("OUT", f"{scratch}/out") for word in arguments.split()]
        before, started = os.times(), time.perf_counter()
        done = subprocess.run([sys.executable, "-c", RUNNER, *words, folder], capture_output=True, text=True)
        wall_s, after = time.perf_counter() - started, os.times()
    assert done.returncode == 0, done.stderr
    cpu_s = after.children_user + after.children_system - before.children_user - before.children_system
    return wall_s, cpu_s, int(done.stdout.split()[-1]) / 1024


def report(title, overrides, frames_a_clip, commands, scratch):
    commands = [each for each in commands if all(word in f"{title} {each}" for word in sys.argv[1:])]
    if not commands:
        return
    source = simgen.generate("smoke", scratch / "source", overrides=overrides, workers=1, progress=False)
    shapes = [(size // (frames_a_clip or size), frames_a_clip or size) for size in SIZES]
    folders = [repeated(source, scratch / str(size), *shape) for size, shape in zip(SIZES, shapes, strict=True)]
    print(f"\n{title}, for {' / '.join(f'{size:,}' for size in SIZES)} frames:\n")
    print("| Command | Wall, s | CPU, s | Peak, MB | CPU ms for each added frame | Frames a second: wall, CPU |")
    print("|---|---|---|---|---|---|")
    for command in commands:
        wall_s, cpu_s, peak_mb = np.transpose([measure(command, folder) for folder in folders])
        columns = ((wall_s, 1), (cpu_s, 1), (peak_mb, 0), (1000 * np.diff(cpu_s) / np.diff(SIZES), 2))
        cells = [" / ".join(f"{value:.{digits}f}" for value in values) for values, digits in columns]
        rates = f"{SIZES[-1] / wall_s[-1]:,.0f}, {SIZES[-1] / cpu_s[-1]:,.0f}"
        print(f"| `{command}` | {' | '.join(cells)} | {rates} |", flush=True)
    for folder in (source.folder, *folders):
        shutil.rmtree(folder)


if __name__ == "__main__":
    unfed = ("wav", "more-uav")  # no rig here listens, and no scenario has expressions
    exports = {name: f"export --format {name} --out OUT" for name in FORMATS if name not in unfed}
    whole = ["preview --out OUT.png", "report --out OUT.html", *exports.values()]
    one_clip = ["preview --width 160 --sensor rgb --out OUT.mp4", "view --save OUT.rrd"]
    with tempfile.TemporaryDirectory() as name:
        report("Five small sensors, 100 frames a clip", SMALL, 100, whole, Path(name))
        report("Five small sensors, one clip", SMALL, None, one_clip, Path(name))
        report("RGB at 1280x720 with seven drones", PAPER, 100, [exports["coco"], exports["yolo"]], Path(name))
