import numpy as np
import pytest
import shapely

from sensors.rectangles import area, boxes_of, corners_of, overlap, round_pixels


def shapely_overlap(first, second):
    first, second = shapely.polygons(first), shapely.polygons(second)
    common = shapely.area(shapely.intersection(first, second, grid_size=1e-9))
    return common / (shapely.area(first) + shapely.area(second) - common)


def random_boxes(rng, count):
    return rng.uniform((0, 0, 1, 1, -np.pi), (30, 30, 40, 15, np.pi), (count, 5))


def test_corners_run_clockwise_from_the_front_left():
    heading_up = corners_of(np.array([10, 20, 8, 4, -np.pi / 2]))
    np.testing.assert_allclose(heading_up, [(8, 16), (12, 16), (12, 24), (8, 24)])
    boxes = random_boxes(np.random.default_rng(0), 50)
    np.testing.assert_allclose(boxes_of(corners_of(boxes)), boxes)


@pytest.mark.parametrize("kind", ["any", "on a grid", "the same", "skewed and anticlockwise"])
def test_overlap_is_shapelys(kind):
    rng = np.random.default_rng(1)
    boxes = random_boxes(rng, 60)
    if kind == "on a grid":  # sides that touch, and sides that lie on each other
        boxes = np.ceil(boxes / (5, 5, 10, 10, np.pi / 2)) * (5, 5, 10, 10, np.pi / 2)
    first, second = np.split(corners_of(boxes), 2)
    if kind == "the same":
        first = np.roll(second, 1, axis=1)
    if kind == "skewed and anticlockwise":
        first = (first @ [[1, 0.4], [0, 1]])[:, ::-1]
    expected = shapely_overlap(first[:, None], second)
    assert 0.1 < (expected > 0).mean() < 0.9
    np.testing.assert_allclose(overlap(first[:, None], second), expected, atol=1e-7)


def test_nothing_overlaps_a_point_or_an_empty_list():
    box, point = corners_of(np.array([[5, 5, 4, 2, 1.0], [5, 5, 0, 0, 0]]))
    assert overlap(point[None], box[None]) == 0 == overlap(box[None], point[None])
    assert overlap(np.zeros((0, 1, 4, 2)), box[None]).shape == (0, 1)


@pytest.mark.parametrize("seed", range(8))
def test_the_rectangle_round_pixels_is_shapelys_least(seed):
    rng = np.random.default_rng(seed)
    patch = np.zeros((20, 30), np.uint8)
    patch[rng.integers(20, size=seed + 1), rng.integers(30, size=seed + 1)] = 1
    pixels = shapely.union_all([shapely.box(x, y, x + 1, y + 1) for y, x in np.argwhere(patch)])
    least, along = round_pixels(patch), round_pixels(patch, np.array([-1.0, 2.0]))
    assert area(least) == pytest.approx(shapely.oriented_envelope(pixels).area, rel=1e-5)
    assert boxes_of(least)[2] >= boxes_of(least)[3] - 1e-4 and boxes_of(along)[4] == pytest.approx(np.arctan2(2, -1))
    for corners in (least, along):
        assert shapely.Polygon(corners).buffer(1e-6).contains(pixels)
        sides = shapely.linestrings(np.stack([corners, np.roll(corners, 1, axis=0)], axis=1))
        assert shapely.distance(sides, pixels).max() < 1e-6
