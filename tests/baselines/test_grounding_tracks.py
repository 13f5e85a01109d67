"""The parts of `track-ground`, on a flat ground under a camera that circles."""

import cv2
import numpy as np
import pytest
import torch

from baselines.grounding.linking import link
from baselines.grounding.matcher import Lesson, Matcher, words_of
from baselines.grounding.movement import conduct_of, course_of
from baselines.grounding.spotting import Spotted
from baselines.grounding.steadying import carried, ground_steps

RATE_HZ, FRAMES, SIZE, PX_PER_M = 3, 24, (320, 200), 3
TIMES_S = np.arange(FRAMES) / RATE_HZ
TURNS = {"turns left": 1, "turns right": -1, "goes straight": 0}
COLOURS = ("red", "blue")


def circling(slant=0.0, shift_px=0):
    """For each frame, the homography to the picture from the ground's east and north, in metres."""
    views = []
    for time_s in TIMES_S:
        cos, sin = np.cos(0.25 * time_s), np.sin(0.25 * time_s)
        turned = np.array([[cos, -sin, 2 * time_s - 8], [sin, cos, 0], [0, 0, 1]])
        lens = np.array([[PX_PER_M, 0, SIZE[0] / 2 + shift_px], [0, -PX_PER_M, SIZE[1] / 2], [0, 0, 1]])
        views.append(lens @ np.array([[1, 0, 0], [0, 1, 0], [0, slant, 1]]) @ turned)
    return np.array(views)


def steps_of(views):
    return np.concatenate([np.eye(3)[None], views[1:] @ np.linalg.inv(views[:-1])])


def drive(start_m, heading_deg, speed_mps, turn=0):
    """With a quarter turn in the middle, to the left for 1."""
    heading = np.radians(heading_deg + 90 * turn * (TIMES_S / 3 - 0.8).clip(0, 1))
    return start_m + np.cumsum(np.column_stack([np.cos(heading), np.sin(heading)]), 0) * speed_mps / RATE_HZ


def spotted(ways, views, colours=None):
    middles, count = carried(views, np.array(ways)).swapaxes(0, 1), len(ways)
    look = np.eye(2)[[0] * count if colours is None else colours]
    return [Spotted(np.ones(count), own, np.full((count, 2), 10.0), np.full(count, PX_PER_M), look) for own in middles]


def test_the_grounds_motion_is_found_from_pictures():
    ground = cv2.GaussianBlur(np.random.default_rng(0).uniform(0, 255, (150, 150)), (0, 0), 0.8).astype(np.uint8)
    views, centred = circling(slant=0.004), np.array([[1, 0, -0.5], [0, 1, -0.5], [0, 0, 1]])
    metres_from_cells = np.array([[1, 0, -75], [0, 1, -75], [0, 0, 1]])
    greys = [cv2.warpPerspective(ground, centred @ view @ metres_from_cells, SIZE) for view in views[:8]]
    steps = ground_steps(np.stack([greys] * 3, -1), spotted([drive((0, 0), 0, 0)], views))
    points = np.array([[130.0, 80], [170, 120]])[:, None]
    assert carried(steps, points) == pytest.approx(carried(steps_of(views)[:8], points), abs=0.4)


def test_blank_pictures_give_a_still_camera_and_no_tracks():
    nothing = [own.take([]) for own in spotted([drive((0, 0), 0, 0)], circling())]
    steps = ground_steps(np.zeros((FRAMES, 40, 60, 3), np.uint8), nothing)
    assert (steps == np.eye(3)).all()
    assert len(conduct_of(link(nothing, steps, RATE_HZ), steps, RATE_HZ).own) == 0


def test_tracks_survive_a_meeting_and_a_gap_is_bridged_on_the_ground():
    views = circling(slant=0.004)
    spots = spotted([drive((-30, 0), 0, 9), drive((30, 3.5), 180, 9), drive((0, -3), 0, 0)], views)
    truth = np.stack([own.middle for own in spots], 1)
    spots[15:19] = [own.take([2, 1]) for own in spots[15:19]]
    tracks = link(spots, steps_of(views), RATE_HZ)
    assert tracks.middle == pytest.approx(truth, abs=0.6)
    assert np.flatnonzero(tracks.score[0] == 0).tolist() == [15, 16, 17, 18]


@pytest.mark.parametrize("turn", [1, 0, -1])
def test_speed_and_turn_are_the_vehicles_own_while_the_camera_circles(turn):
    views = circling()
    steps = steps_of(views)
    course = course_of(link(spotted([drive((-20, 5), 30, 6, turn), drive((9, -9), 0, 0)], views), steps, 3), steps, 3)
    assert np.abs(course.velocity_mps) == pytest.approx(np.tile([[6], [0]], FRAMES), abs=0.15)
    assert np.degrees(course.turn_rad_s.sum(1)) / RATE_HZ == pytest.approx([90 * turn, 0], abs=2)


def test_where_a_track_is_in_the_picture_changes_nothing():
    ways = [drive((-20, 0), 0, 6, 1), drive((-30, 0), 0, 6), drive((0, -3), 0, 0)]
    here, there = (
        conduct_of(link(spotted(ways, views), steps_of(views), RATE_HZ), steps_of(views), RATE_HZ)
        for views in (circling(), circling(shift_px=120))
    )
    assert here.pairs.any()
    for ours, theirs in zip(here, there, strict=True):
        assert ours == pytest.approx(theirs, abs=1e-4)


def test_the_matcher_learns_colours_and_turns_and_needs_the_motion_words():
    rng, views = np.random.default_rng(0), circling()
    steps, kinds = steps_of(views), [(colour, act) for colour in COLOURS for act in TURNS]

    def lesson():
        drawn = [kinds[index] for index in rng.permutation(len(kinds))]
        ways = [drive((90 * n, 0), rng.uniform(0, 360), rng.uniform(4, 8), TURNS[k[1]]) for n, k in enumerate(drawn)]
        tracks = link(spotted(ways, views, [COLOURS.index(colour) for colour, _ in drawn]), steps, RATE_HZ)
        return Lesson(conduct_of(tracks, steps, RATE_HZ), [f"The {c} car {act}." for c, act in drawn], range(6))

    torch.manual_seed(0)
    *taught, new = (lesson() for _ in range(7))
    matcher = Matcher(sorted(set(words_of(" ".join(new.sentences)))), len(COLOURS))
    matcher.learn(taught, 60, rng, progress=False)
    bare = [" ".join(sentence.split()[:3]) for sentence in new.sentences]
    full, without = (logits.argmax(1).numpy() for logits in matcher([new.conduct] * 2, [new.sentences, bare]))
    assert (full == new.answers).all() and (without == new.answers).sum() == len(COLOURS)
