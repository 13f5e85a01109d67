"""Prints TrackEval's scores of the trackers in a folder, on the val split of a MOT export."""

import json
import sys

import trackeval

dataset = trackeval.datasets.MotChallenge2DBox(
    {"GT_FOLDER": sys.argv[1], "TRACKERS_FOLDER": sys.argv[2], "BENCHMARK": "simgen", "SPLIT_TO_EVAL": "val"}
)
evaluator = trackeval.Evaluator({"PLOT_CURVES": False, "LOG_ON_ERROR": None})
results, _ = evaluator.evaluate([dataset], [trackeval.metrics.HOTA(), trackeval.metrics.CLEAR()])
totals = {name: each["COMBINED_SEQ"]["pedestrian"] for name, each in results["MotChallenge2DBox"].items()}
scores = {
    name: [each["HOTA"]["HOTA"].mean(), each["CLEAR"]["MOTA"], int(each["CLEAR"]["CLR_TP"])]
    for name, each in totals.items()
}
print(json.dumps(scores))
