import json

import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import baselines
from baselines.pose.matching import average_precision, match, pairs_in_frames
from sensors import frames
from simgen import InputError
from tests.baselines.tiny import truth_as_predictions


@pytest.fixture
def drones(shards):
    return [row for row in truth_as_predictions(shards) if row["category"] == "drone"]


def scores(shards, rows, task="pose"):
    return baselines.score(task, shards.folder, rows, "all")


def moved(row, object_from_moved=None, along_sight_m=0):
    pose = np.array(row["camera_from_object"]) @ (np.eye(4) if object_from_moved is None else object_from_moved)
    pose[:3, 3] += along_sight_m * frames.unit(pose[:3, 3])
    return row | {"camera_from_object": pose.tolist()}


def false_alarm(row, score):
    return moved(row, frames.pose(position_m=(0, 0, 50))) | {"bbox": [0, 0, 1, 1], "score": score}


def test_the_truth_scores_perfectly_in_every_group(shards):
    found = scores(shards, truth_as_predictions(shards))
    groups = [found, *(group for by in ("difficulty", "weather", "airframe") for group in found[f"by_{by}"].values())]
    assert len(groups) >= 6 and found["ads"] == pytest.approx(100, abs=1e-3)
    for group in groups:
        assert [group[key] for key in ("ap_2d", "ap_3d", "coco_ap")] == [100, 100, 100]
        assert max(group[key] for key in ("position_error_m", "rotation_error_deg", "size_error_m")) < 1e-4
    assert sum(group["drones"] for group in found["by_airframe"].values()) == found["drones"]
    assert {group["detected"] for group in found["by_range_m"].values()} == {100}


def test_no_predictions_score_nothing_and_have_no_errors_to_report(shards):
    found = scores(shards, [])
    assert (found["ap_2d"], found["ap_3d"], found["ads"], found["position_error_m"]) == (0, 0, 0, None)


def test_a_known_error_in_depth_costs_the_thresholds_below_it(shards, drones):
    one_each = list({(row["clip"], row["frame"]): row for row in drones if row["size_m"][0] > 1.5}.values())
    exact, off = (scores(shards, [moved(row, along_sight_m=error) for row in one_each]) for error in (0, 1.1))
    assert off["position_error_m"] == pytest.approx(1.1)
    assert off["ap_3d"] == pytest.approx(0.75 * exact["ap_3d"])


def test_a_drone_that_faces_backwards_is_wrong_by_180_degrees(shards, drones):
    found = scores(shards, [moved(row, frames.pose(frames.rotation(170))) for row in drones])
    assert (found["rotation_error_deg"], found["folded_rotation_error_deg"]) == pytest.approx((170, 10))


def test_boxes_of_a_known_wrong_size(shards, drones):
    found = scores(shards, [row | {"size_m": [0.74 * side for side in row["size_m"]]} for row in drones])
    assert found["size_error_m"] == pytest.approx(0.26 * np.mean([row["size_m"] for row in drones]))
    assert found["ap_2d"] == pytest.approx(100 * 5 / 9)  # an overlap of 0.55 passes five thresholds of nine


def test_a_missed_airframe_costs_only_its_own_group(shards, drones):
    found = scores(shards, [row for row in drones if row["size_m"][0] < 1.5])["by_airframe"]
    assert {name: group["coco_ap"] for name, group in found.items()} == {
        "matrice_210": 100,
        "matrice_600": 0,
        "phantom_4": 100,
    }


def test_the_chance_of_detection_is_taken_at_the_allowed_rate_of_false_alarms(shards, drones):
    rows = [row | {"score": 0.9 if index % 2 else 0.5} for index, row in enumerate(drones)]

    def detected(false_alarms):  # twelve frames allow one
        found = scores(shards, rows + [false_alarm(rows[0], 0.7)] * false_alarms)["by_range_m"].values()
        return round(sum(group["drones"] * group["detected"] / 100 for group in found))

    assert (detected(1), detected(2)) == (len(rows), len(rows) // 2)


def test_average_precision_of_a_known_ranking():
    assert average_precision(np.array([True, False, True]), 4) == pytest.approx((26 + 25 * 2 / 3) / 101 * 100)


def test_a_true_object_is_matched_once_and_only_in_its_own_frame():
    pairs = pairs_in_frames(np.array([1, 0, 1, 2]), np.array([0, 1, 1]))
    assert list(zip(*pairs, strict=True)) == [(0, 1), (0, 2), (1, 0), (2, 1), (2, 2)]
    fit = np.array([0.9, 0.2, 0.6, 0.8, 0.3])
    assert match(pairs, fit, np.argsort(-fit), [0.25, 0.7], 4).tolist() == [[1, 0, 2, -1], [1, -1, -1, -1]]


@pytest.mark.parametrize("seed", range(3))
def test_coco_ap_agrees_with_pycocotools(shards, drones, seed):
    rng = np.random.default_rng(seed)
    rows = [
        row | {"bbox": np.abs(row["bbox"] + rng.normal(0, 1, 4)).tolist(), "score": rng.random()}
        for row in rng.choice(drones, 2 * len(drones))
    ]
    images = {place: number for number, place in enumerate({(row["clip"], row["frame"]) for row in drones})}

    def as_coco(row):
        return {"image_id": images[row["clip"], row["frame"]], "category_id": 1, "iscrowd": 0, "area": 1} | row

    truth = COCO()
    truth.dataset = {
        "info": {},
        "images": [{"id": number} for number in images.values()],
        "categories": [{"id": 1}],
        "annotations": [as_coco(row) | {"id": number} for number, row in enumerate(drones, 1)],
    }
    truth.createIndex()
    judge = COCOeval(truth, truth.loadRes(list(map(as_coco, rows))), "bbox")
    judge.evaluate(), judge.accumulate(), judge.summarize()
    found = scores(shards, rows, "detection")
    assert 5 < found["coco_ap"] < 95
    assert (found["coco_ap"], found["coco_ap_50"]) == pytest.approx(100 * judge.stats[:2])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"clip": "elsewhere"}, "lacks"),
        ({"frame": 4}, "frames count from 0"),
        ({"bbox": [1, 2, 3]}, "prediction 0, bbox"),
        ({"score": float("nan")}, "prediction 0, score"),
        ({"sensor": "lidar"}, "all must be in one of rgb, ir, dvs"),
        ({"category": "uav"}, "no prediction has the category drone"),
        ({"camera_from_object": (2 * np.eye(4)).tolist()}, "a rotation and a translation"),
    ],
)
def test_bad_predictions_are_refused_with_the_cause(shards, drones, change, message):
    with pytest.raises(InputError, match=message):
        scores(shards, [drones[0] | change])


def test_a_file_with_a_byte_order_mark_scores_the_same_and_only_the_test_split_counts(shards, drones, tmp_path):
    (tmp_path / "rows.json").write_text(json.dumps(drones, indent=2), "utf-8-sig", newline="\r\n")
    found = baselines.score("pose", shards.folder, tmp_path / "rows.json")
    assert (found["frames"], found["ap_3d"]) == (4, 100)
    with pytest.raises(InputError, match="none of the predictions is on the test split"):
        baselines.score("pose", shards.folder, truth_as_predictions(shards.split("val")))
