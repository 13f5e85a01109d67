"""Prints TrackEval's scores of each tracker in a folder, on one split of a MOT export."""

import json
import sys

import trackeval
from trackeval.metrics import CLEAR, HOTA, Identity

folders = {"GT_FOLDER": sys.argv[1], "TRACKERS_FOLDER": sys.argv[2]}
dataset = trackeval.datasets.MotChallenge2DBox(folders | {"BENCHMARK": "simgen", "SPLIT_TO_EVAL": sys.argv[3]})
evaluator = trackeval.Evaluator({"PLOT_CURVES": False, "LOG_ON_ERROR": None})
results, _ = evaluator.evaluate([dataset], [HOTA(), CLEAR(), Identity()])
scores = {}
for name, sequences in results["MotChallenge2DBox"].items():
    total = sequences["COMBINED_SEQ"]["pedestrian"]
    shares = {"hota": "HOTA", "det_a": "DetA", "ass_a": "AssA"}
    scores[name] = {ours: 100 * total["HOTA"][theirs].mean() for ours, theirs in shares.items()}
    scores[name] |= {"mota": 100 * total["CLEAR"]["MOTA"], "idf1": 100 * total["Identity"]["IDF1"]}
    scores[name]["id_switches"] = int(total["CLEAR"]["IDSW"])
print(json.dumps(scores))
