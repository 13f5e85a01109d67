import numpy as np
import pytest

from annotate import difficulty
from annotate.sightings import sighting_tables
from sensors.view import Capture, Trace


def test_difficulty_is_distance_over_size_times_the_weathers_weight():
    assert difficulty.score(40.0, np.array([0.3, 0.5, 0.2]), 2.5) == 200
    assert [difficulty.level(score) for score in (79.9, 80, 199.9, 200)] == ["easy", "moderate", "moderate", "hard"]


def test_boxes_masks_and_visibility_of_a_known_window():
    full = np.array([[0, 0, 0, 0], [1, 1, 0.5, 0], [0, 1, 0.5, 0]], np.float32).ravel()
    visible = full * np.tile([0, 1, 1, 1], 3).astype(np.float32)
    second_actor_at_the_left_edge = np.array([[1, 0, -1, 20, 4, 3, 0]])
    trace = Trace(second_actor_at_the_left_edge, *[np.zeros(12, int)] * 2, full, visible, 0 * full, full[None])
    tables = sighting_tables(Capture({}, trace, contrast_to_noise={1: 9.0}), objects=2)
    unseen, seen = tables["boxes"]
    assert unseen["track_id"] == 1 and not unseen["xyxy"].any() and unseen["visible_fraction"] == 0
    assert seen["xyxy"].tolist() == [0, 21, 2, 23] and seen["full_xyxy"].tolist() == [-1, 21, 2, 23]
    assert (seen["area_px"], seen["visible_fraction"], seen["contrast_to_noise"]) == pytest.approx((3, 0.75, 9))
    assert tables["masks"].tolist() == [255, 128, 255, 128]
