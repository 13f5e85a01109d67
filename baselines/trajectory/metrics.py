"""The scores of trajectory prediction: average and final displacement errors."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from baselines.splits import by_clip
from baselines.task import Prediction, Scores, Task
from baselines.trajectory.flights import HORIZONS_S, Span, flights_of, paths_in, scenario_of
from scenarios.errors import InputError
from sensors.arrays import Array
from simgen.store.clips import Clip, Frame


class Forecast(Prediction):
    """`frame` is the last one observed."""

    track_id: int
    future_m: list[tuple[float, float, float]]  # in the world, at each of the frames that follow


def displacement_errors(apart_m: Array, span: Span) -> Scores:
    """From the distances (windows, future frames) between prediction and truth."""
    scores: Scores = {"windows": len(apart_m)}
    for horizon_s in HORIZONS_S:
        within = apart_m[:, : round(horizon_s * span.rate_hz)]
        for name, errors_m in (("ade", within), ("fde", within[:, -1])):
            scores[f"{name}_{horizon_s}s"] = float(errors_m.mean()) if len(errors_m) else None
    return scores


def _score(frames: Sequence[Frame], predictions: Sequence[Forecast]) -> Scores:
    span, given = Span.of(frames[0].clip), dict[tuple[str, int, int], Forecast]()
    for p in predictions:
        if given.setdefault((p.clip, p.frame, p.track_id), p) is not p:
            raise InputError(f"track {p.track_id} has two predictions in frame {p.frame} of {p.clip}")
    by_path = defaultdict(list)
    for clip, indices in by_clip(frames):
        flights, kinds = flights_of(clip), _path_kinds(clip)
        last, drone = flights.windows(span, indices)
        for index, column, true_m in zip(last.tolist(), drone, flights.future_m(span, last, drone), strict=True):
            found = given.get((clip.id, index, track_id := flights.track_ids[column]))
            if found is None or len(found.future_m) < span.future:
                raise InputError(
                    f"track {track_id} in frame {index} of {clip.id} needs a future_m of {span.future} positions, and "
                    f"has {len(found.future_m) if found else 'none; for every N-th frame, give --stride'}"
                )
            by_path[kinds[track_id - 1]].append(np.linalg.norm(found.future_m[: span.future] - true_m, axis=1))
    every = np.reshape([apart_m for own in by_path.values() for apart_m in own], (-1, span.future))
    groups = {kind: displacement_errors(np.array(by_path[kind]), span) for kind in sorted(by_path)}
    return displacement_errors(every, span) | {"by_path": groups}


def _path_kinds(clip: Clip) -> list[str]:
    paths = paths_in(scenario_of(clip))
    return [paths[track.get("path", 0)]["kind"] for track in clip.tracks]


TRAJECTORY = Task(Forecast, _score)
