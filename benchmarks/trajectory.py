"""UAV-MM3D's Table 8, on `bench-track` and on a real flight: python -m benchmarks.trajectory OUT [LOG]"""

import sys
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

import baselines
import simgen
from baselines.runs import load_run
from baselines.trajectory.data import crops_of, glimpsed_frames, glimpses_of
from baselines.trajectory.flights import HORIZONS_S, Span, flights_of
from baselines.trajectory.logs import Log
from baselines.trajectory.metrics import displacement_errors
from benchmarks.ledger import kept, print_table
from benchmarks.tracking import mot_tracks
from sensors.arrays import Array
from simgen.store.clips import Clip
from simgen.store.dataset import Dataset

RUNS = {
    "kalman-velocity": ("kalman", {"motion": "velocity"}),
    "kalman-acceleration": ("kalman", {"motion": "acceleration"}),
    "kalman": ("kalman", {}),
    "lstm": ("lstm", {}),
    "uavstrajectory": ("uavstrajectory", {}),
}
KEYS = [f"{name}_{horizon_s}s" for horizon_s in HORIZONS_S for name in ("ade", "fde")]
STILL = "staying put"


def staying_put(data: Dataset, span: Span) -> dict[str, Any]:
    """Its scores, and how many frames a second of CPU time scores."""
    rows = [
        {"clip": clip.id, "frame": frame.index, "track_id": label.track_id}
        | {"future_m": [label.world_from_object[:3, 3].tolist()] * span.future}
        for clip in data.split("test")
        for frame in clip[span.past : -span.future]
        for label in frame.objects
        if label.category == "drone"
    ]
    start_s = time.process_time()
    scores = baselines.score("trajectory", data.folder, rows)
    return scores | {"frames_a_cpu_s": scores["frames"] / (time.process_time() - start_s)}


def tracked_windows(clip: Clip, tracks: list[dict[str, Any]], span: Span) -> tuple[Array, Array, Array]:
    """The windows in which a track of `mot` is unbroken and ends within 1 m of the drone, and its places in them."""
    flights = flights_of(clip)
    places_m: dict[int, Array] = defaultdict(
        lambda: np.full((len(clip), 3), np.nan), {0: np.full((len(clip), 3), np.nan)}
    )
    for row in tracks:
        if row["clip"] == clip.id:
            places_m[row["track_id"]][row["frame"]] = row["position_m"]
    last, drone = flights.windows(span, clip.indices)
    histories_m = np.array(list(places_m.values()))[:, last[:, None] + np.arange(-span.past, 1)]
    off_m = np.linalg.norm(histories_m[:, :, -1] - flights.position_m[last, drone], axis=2)
    off_m[np.isnan(histories_m).any((2, 3))] = np.inf
    near = off_m.min(0) < 1
    return last[near], drone[near], histories_m[off_m.argmin(0), np.arange(len(last))][near]


def on_tracks(run: Path, data: Dataset, tracks: list[dict[str, Any]]) -> dict[str, Any]:
    model, apart_m, noise_m = load_run(run), [], []
    for clip in data.split("test"):
        flights, span, glimpses = flights_of(clip), model.span, None
        last, drone, history_m = tracked_windows(clip, tracks, span)
        if model.camera:
            crops = crops_of(clip, model.camera, np.unique(glimpsed_frames(span, last)).tolist())
            glimpses = glimpses_of(crops, span, last, drone)
        future_m = model.forecast(history_m, True, flights.rig(last, history_m[:, -1]), glimpses)
        apart_m.append(np.linalg.norm(future_m - flights.future_m(span, last, drone), axis=2))
        noise_m.append(history_m - flights.history_m(span, last, drone))
    return displacement_errors(np.vstack(apart_m), span) | {"noise_m": float(np.sqrt(np.mean(np.vstack(noise_m) ** 2)))}


def main(out: Path, flight: Path | None = None) -> None:
    data = simgen.generate("bench-track", out / "bench-track")
    span, tracks = Span.of(data[0]), mot_tracks(data, out)
    tables: dict[str, dict[str, Any]] = defaultdict(dict, {"clean": {STILL: staying_put(data, span)}})
    for name, (model, overrides) in RUNS.items():
        baselines.train(model, data.folder, out / name, "cpu", overrides)
        tables["clean"][name] = tested = kept(out / name / "test.json", baselines.evaluate, out / name, data.folder)
        tables["noisy"][name] = tested["parts"]["noisy"]
        tables["tracked"][name] = kept(out / name / "tracked.json", on_tracks, out / name, data, tracks)
    if flight:
        log = Log.read(flight)
        still = [{"time_s": now_s, "future_m": own[-1]} for now_s, own in log.histories(span).items()]
        rows = {STILL: still} | {name: baselines.predict(out / name, flight) for name in RUNS}
        tables[flight.name] = {name: log.score(own, span) for name, own in rows.items()}
    for title, table in tables.items():
        columns = ["windows", *KEYS, *["noise_m"] * (title == "tracked")]
        print_table([title, *columns], ([name, *(scores[key] for key in columns)] for name, scores in table.items()))
    kinds = list(tested["by_path"])
    by_path = ([name, *(own["by_path"][kind]["ade_3s"] for kind in kinds)] for name, own in tables["clean"].items())
    print_table(["clean, ade_3s", *kinds], by_path)
    print_table(["", "frames a CPU second"], [["score trajectory", tables["clean"][STILL]["frames_a_cpu_s"]]])


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:3]))
