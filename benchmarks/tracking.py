"""UAV-MM3D's Table 7 and multi-object tracking, on `bench-track`: python -m benchmarks.tracking OUT"""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import baselines
import simgen
from baselines.splits import Frames
from baselines.tracking.association import Rules
from baselines.tracking.multiple import Seen, follow
from baselines.tracking.single_metrics import KEYS
from baselines.tracking.truth import drones_of, targets_in
from benchmarks.ledger import kept, print_table
from simgen.store.dataset import Dataset

MOT_KEYS = ("hota", "mota", "idf1", "det_a", "ass_a", "id_switches", "hota_3d", "mota_3d", "idf1_3d")
FALSE_ALARMS = 10  # in each frame of the timed association


def staying_put(data: Dataset) -> list[dict[str, Any]]:
    """Each drone's first true box and place, in all the frames that follow."""
    rows = []
    for target in targets_in(Frames(data.split("test")), "rgb"):
        (left, top, right, bottom), first = target.xyxy[0].tolist(), target.clip[target.indices[0]]
        place_m = first.objects[target.track_id - 1].world_from_object[:3, 3].tolist()
        still = {"clip": target.clip.id, "track_id": target.track_id, "bbox": [left, top, right - left, bottom - top]}
        rows += [still | {"frame": index, "position_m": place_m} for index in target.indices]
    return rows


def hardships(data: Dataset) -> dict[str, float]:
    """Of the test split's drones and frames."""
    counts: dict[str, float] = dict.fromkeys(("sequences", "boxes", "absent", "under half visible", "crossings"), 0)
    for clip in data.split("test"):
        drones = drones_of(clip, "rgb")
        visible = clip.stacked("sensors/rgb/boxes")["visible_fraction"][:, np.subtract(drones.track_ids, 1)]
        a, b = drones.xyxy[:, :, None], drones.xyxy[:, None]
        touching = np.triu((np.minimum(a[..., 2:], b[..., 2:]) > np.maximum(a[..., :2], b[..., :2])).all(3), 1)
        found = (drones.present.any(0), drones.present, ~drones.present, drones.present & (visible < 0.5))
        for name, cases in zip(counts, (*found, touching[1:] & ~touching[:-1]), strict=True):
            counts[name] += int(cases.sum())
    return counts


def speeds(data: Dataset, tracks: list[dict[str, Any]]) -> dict[str, float]:
    """Frames in a second of CPU time. Scoring includes reading the labels and checking the predictions."""
    clips, rng, seen = data.split("test"), np.random.default_rng(0), []
    for clip in clips:
        for index, xyxy in enumerate(drones_of(clip, "rgb").xyxy):
            false = np.tile(rng.uniform(0, 500, (FALSE_ALARMS, 2)), 2) + (0, 0, 12, 6)
            low, high = np.split(np.vstack([xyxy[xyxy.any(1)], false]), 2, axis=1)
            sightings = np.column_stack([(low + high) / 2, np.log(high - low), np.log(high - low)[:, 0]])
            seen.append(Seen(clip, index, sightings, np.r_[[0.9] * xyxy.any(1).sum(), rng.uniform(0, 0.4, len(false))]))
    still = staying_put(data)

    def rate(work: Callable[..., Any], *arguments: Any) -> float:
        start_s = time.process_time()
        list(work(*arguments))
        return len(seen) / (time.process_time() - start_s)

    return {
        "score sot": rate(baselines.score, "sot", data.folder, still),
        "score mot, 2D and 3D": rate(baselines.score, "mot", data.folder, tracks),
        "association": rate(follow, seen, "rgb", Rules()),
    }


def mot_tracks(data: Dataset, out: Path) -> list[dict[str, Any]]:
    """On the test split, over the detector of the pose benchmark."""
    if not (out / "rangefusion" / "val.json").exists():
        baselines.train(
            "rangefusion", simgen.generate("bench-pose", out / "bench-pose").folder, out / "rangefusion", "cpu"
        )
    if not (out / "mot" / "val.json").exists():
        baselines.train("mot", data.folder, out / "mot", "cpu", {"detector": str(out / "rangefusion")})
    return kept(out / "mot" / "test-tracks.json", baselines.predict, out / "mot", data.folder, "test")


def main(out: Path) -> None:
    data = simgen.generate("bench-track", out / "bench-track")
    still, tracks = staying_put(data), mot_tracks(data, out)
    single = {"the first box, staying put": baselines.score("sot", data.folder, still)}
    for name in ("mil", "onestream"):
        baselines.train(name, data.folder, out / name, "cpu")
        single[name] = kept(out / name / "test.json", baselines.evaluate, out / name, data.folder)
    multiple = {
        name: baselines.score("mot", data.folder, rows)
        for name, rows in (("the first boxes, staying put", still), ("mot", tracks))
    }
    for keys, rows in ((KEYS, single), (MOT_KEYS, multiple)):
        print_table(["", *keys], ([name, *(scores[key] for key in keys)] for name, scores in rows.items()))
    weathers = single["onestream"]["by_weather"]
    by_weather = {"onestream, auc": (single["onestream"], "auc"), "mot, hota": (multiple["mot"], "hota")}
    print_table(["", *weathers], ([n, *(s["by_weather"][w][k] for w in weathers)] for n, (s, k) in by_weather.items()))
    print_table(["in the test split", ""], hardships(data).items())
    print_table(["", "frames a CPU second"], speeds(data, tracks).items())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
