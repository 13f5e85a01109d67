"""How a run grows with its workers, the length of its clips and their number: `python -m benchmarks.scaling`."""

import shutil
import tempfile
from pathlib import Path

from benchmarks.throughput import timed_run


def measure(workers, **overrides):
    """Frames a second, and the workers' peak memory in GB after each clip."""
    folder = Path(tempfile.mkdtemp())
    try:
        _, timings, fps = timed_run(folder, workers, "cpu", seed=2028, **overrides)
    finally:
        shutil.rmtree(folder)
    return fps, [done.peak_bytes / 1e9 for done in timings.values()]


if __name__ == "__main__":
    one, two = (measure(workers, towns=["Town03", "Town07"], clips=1)[0] for workers in (1, 2))
    print(f"1 worker: {one:.1f} frames a second; 2 workers: {two:.1f}, {two / one:.2f} times as many")
    for duration_s in (20, 200):
        fps, peaks = measure(1, towns="Town10HD", weathers="rain_night", clips=1, duration_s=duration_s)
        print(f"one clip of {duration_s} s: {fps:.1f} frames a second, {peaks[-1]:.2f} GB")
    _, peaks = measure(1, clips=4, duration_s=0.2)
    print("after " + ", ".join(f"{clips} clips: {max(peaks[:clips]):.2f} GB" for clips in (1, 32, 64, 128)))
