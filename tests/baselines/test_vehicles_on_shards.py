import json

import numpy as np
import pytest

import baselines
import simgen
from sensors.rectangles import boxes_of
from tests.baselines.tiny import train_tiny
from tests.clips import only
from tests.exports import call


@pytest.fixture(scope="module")
def streets(tmp_path_factory):
    """A frame of traffic from straight above in each split."""
    overrides = only("rgb", "ir") | {"clips": 3, "duration_s": 1, "rate_hz": 1, "drones.count": 0}
    overrides |= {"traffic": {"count": 40, "radius_m": 40}, "rig.mount": "airborne", "rig.pitch_deg": -90}
    overrides |= {"rig.height_m": 100, "rig.sensors.rgb.fov_deg": 40, "rig.sensors.ir.fov_deg": 40}
    return simgen.generate("smoke", tmp_path_factory.mktemp("streets"), overrides=overrides, workers=1, progress=False)


def test_a_vehicles_box_has_its_heading_and_its_size(streets):
    whole = [(frame, box) for frame in streets.frames() for box in frame["rgb"].boxes if box.visible_fraction > 0.99]
    assert len(whole) > 10
    for frame, box in whole:
        size_m, pose = frame.objects[box.track_id - 1].size_m, box.camera_from_object
        *_, length_px, width_px, angle = boxes_of(box.oriented)
        assert np.dot((np.cos(angle), np.sin(angle)), pose[:2, 0]) > 0.999
        # Off the axis, the camera also sees a side.
        spare_m = np.array([length_px, width_px]) * pose[2, 3] / frame["rgb"].grid.focal_px - size_m[:2]
        assert spare_m.min() > -0.2 and spare_m.max() < 0.7 + 0.4 * size_m[2]


def test_a_run_predicts_what_score_reads_and_the_truth_scores_100(streets, tmp_path):
    train_tiny("ua-cmdet", streets, tmp_path / "run")
    call("predict", tmp_path / "run", streets.folder, "--out", tmp_path / "found.json")
    scored = call("score", "oriented", "--data", streets.folder, "--predictions", tmp_path / "found.json", "--json")
    evaluated = baselines.evaluate(tmp_path / "run", streets.folder, progress=False)
    assert json.loads(scored.stdout) | {"parts": evaluated["parts"]} == evaluated
    assert "{" not in call("evaluate", tmp_path / "run", "--data", streets.folder).stdout
    truth = [
        {"clip": frame.clip.id, "frame": 0, "score": 1, "corners": box.oriented.tolist(), "category": label.category}
        for frame in streets.frames()
        for box, label in zip(frame["rgb"].all_boxes, frame.objects, strict=True)
        if box.xyxy is not None
    ]
    assert baselines.score("oriented", streets.folder, truth)["map_50_with_difficult"] == 100


def test_a_dataset_without_traffic_is_refused(shards, tmp_path):
    with pytest.raises(simgen.InputError, match="no vehicles"):
        train_tiny("ua-cmdet", shards, tmp_path)
    with pytest.raises(simgen.InputError, match="no vehicle"):
        baselines.score("oriented", shards.folder, [])
