"""Sensors and labels agree, on every stage. The geometry here is NumPy's and OpenCV's, not the project's."""

from itertools import pairwise, product

import cv2
import numpy as np
import pytest
from scipy.spatial import KDTree

from tests.clips import ahead, hovering, only, record

CAMERAS = ("rgb", "ir", "dvs")
# Every sensor is turned, so that a slip of axes or of order cannot cancel out.
TURNED = {
    "rig.sensors.ir.rotation_deg": {"yaw": 6, "roll": 10},
    "rig.sensors.dvs.rotation_deg": {"pitch": 4, "roll": -7},
    "rig.sensors.lidar.rotation_deg": {"yaw": -8, "pitch": 5, "roll": 4},
    "rig.sensors.radar.rotation_deg": {"yaw": 9, "pitch": 3, "roll": -6},
    "drones.heading": "random",
}
CIRCLING = {"rig.mount": "airborne", "rig.target": "drone", "rig.height_m": 30, "rig.pitch_deg": -10}
CIRCLING |= {"rig.path": {"kind": "circle", "range_m": [5, 7], "elevation_deg": [20, 35], "speed_mps": 2}}
CIRCLING |= {"rig.sensors.radar.range_m": 80}  # to reach the ground
PANNING = {"rig.mount": "pan_tilt", "rig.wander": 0.3}


@pytest.fixture(scope="module", params=[True, False], ids=["ideal", "real"])
def ideal(request):
    return request.param


@pytest.fixture(scope="module", params=[False, True], ids=["still", "moving"])
def clip(request, stage, ideal):
    """The ideal rig that moves circles a drone, and the real one pans after it."""
    rig = (CIRCLING if ideal else PANNING) if request.param else {}
    clip = record(stage, TURNED | rig | {"ideal": ideal, "duration_s": 2})
    turn = np.linalg.inv(clip[0].world_from_rig) @ clip[-1].world_from_rig
    assert (np.abs(turn - np.eye(4)).max() > 0.1) == request.param
    return clip


def moved(matrix, points):
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def corners(label):
    return moved(label.world_from_object, np.array(list(product((-0.5, 0.5), repeat=3))) * label.size_m)


def pixels(camera, world_points):
    points = moved(np.linalg.inv(camera.world_from_sensor), world_points)
    return cv2.projectPoints(points, np.zeros(3), np.zeros(3), camera.intrinsics, camera.distortion)[0][:, 0]


def outside_box_m(reading, label):
    world = moved(reading.world_from_sensor, reading.points_m[reading.track_id == label.track_id])
    return (np.abs(moved(np.linalg.inv(label.world_from_object), world)) - label.size_m / 2).max(axis=1)


def worst_mask_overhang_px(clip, name):
    """How far mask pixels' centres lie outside the outline of the projected 3D box."""
    overhangs = []
    for frame in clip:
        for box in frame[name].boxes:
            outline = cv2.convexHull(pixels(frame[name], corners(frame.objects[box.track_id - 1])).astype(np.float32))
            rows, columns = box.mask.nonzero()
            overhangs += [
                -cv2.pointPolygonTest(outline, (x + 0.5, y + 0.5), True) for x, y in zip(columns, rows, strict=True)
            ]
    assert len(overhangs) > 500, "too few mask pixels to judge"
    return max(overhangs)


def test_lidar_points_lie_in_their_drones_box(clip, ideal):
    outside = np.concatenate([outside_box_m(frame["lidar"], label) for frame in clip for label in frame.objects])
    assert len(outside) > 300, "too few returns to judge"
    assert outside.max() < (1e-4 if ideal else 0.1)  # five times the range noise


def test_radar_points_lie_in_their_drones_box(clip, ideal):
    outside = np.concatenate([outside_box_m(frame["radar"], label) for frame in clip for label in frame.objects])
    assert len(outside) > 100, "too few returns to judge"
    assert outside.max() < (1e-4 if ideal else 0.4)  # about one resolution cell


@pytest.mark.parametrize("name", CAMERAS)
def test_the_projected_box_holds_the_mask(clip, name):
    assert worst_mask_overhang_px(clip, name) <= np.sqrt(0.5)  # a pixel that the box only touches


def test_labels_follow_a_distorting_lens(stage):
    lens = {"rig.sensors.rgb.distortion": [-0.22, 0.06], "drones.count": 2, "duration_s": 0.6}
    clip = record(stage, only("rgb") | lens, hovering((4, 3, 1.2), (4, -3.2, 0.6)))
    assert worst_mask_overhang_px(clip, "rgb") <= np.sqrt(0.5) + 0.3  # the box's edges bow
    camera, label = clip[0]["rgb"], clip[0].objects[0]
    centre = moved(np.linalg.inv(camera.world_from_sensor), label.world_from_object[None, :3, 3])[0]
    straight = (camera.intrinsics @ centre / centre[2])[:2]
    assert np.linalg.norm(pixels(camera, label.world_from_object[None, :3, 3])[0] - straight) > 10


@pytest.mark.parametrize("name", CAMERAS)
def test_boxes_are_the_bounds_of_their_masks(clip, name):
    boxes = [(frame, box) for frame in clip for box in frame[name].boxes]
    assert len(boxes) > 60
    for frame, box in boxes:
        x, y, width, height = cv2.boundingRect(box.mask.astype(np.uint8))
        assert box.xyxy.tolist() == [x, y, x + width, y + height]
        assert (box.full_xyxy[:2] <= box.xyxy[:2]).all() and (box.full_xyxy[2:] >= box.xyxy[2:]).all()
        assert box.area_px == pytest.approx(box.coverage.sum(), rel=0.03, abs=0.05)
        pose = frame[name].world_from_sensor @ box.camera_from_object
        np.testing.assert_allclose(pose, frame.objects[box.track_id - 1].world_from_object, atol=1e-9)


def test_a_drone_far_under_a_pixel_is_seen_steadily_with_its_true_area(stage):
    settings = only("rgb") | {"ideal": True, "drones.count": 1, "drones.airframes": "phantom_4", "rig.height_m": 100}
    settings |= {"rig.pitch_deg": 30}

    def areas(distance_m):
        clip = record(stage, settings, lambda recording: [(ahead(recording, distance_m), (0.3, 0.2, 0.1))])
        return np.array([frame["rgb"].boxes[0].area_px for frame in clip]) * distance_m**2

    np.testing.assert_allclose(areas(300), areas(8).mean(), rtol=0.35)  # a fifth of a pixel across


def test_the_picture_shows_a_drone_where_its_mask_is(stage):
    settings = only("rgb", "ir") | {
        "ideal": True,
        "duration_s": 0.1,
        "drones.count": 1,
        "rig.sensors.ir.radiometric": True,
    }
    settings |= {"drones.airframes": "matrice_600", "weathers": {"name": "clear_day", "cloud_cover": 0, "wind_mps": 0}}
    near, away = (record(stage, settings, hovering(place))[0] for place in ((5, 0.5, 1), (-9, 0, 60)))
    changed = near["ir"].image != away["ir"].image
    box = near["ir"].boxes[0]
    assert box.mask.sum() > 100 and not away["ir"].boxes
    assert (changed & box.mask).sum() > 0.95 * max(changed.sum(), box.mask.sum())
    difference = np.abs(near["rgb"].image.astype(int) - away["rgb"].image).max(axis=2)
    mask = near["rgb"].boxes[0].mask
    assert difference[mask].mean() > 15 and difference[~mask].max() <= 1


def test_doppler_is_the_labelled_velocity_along_the_line_of_sight(clip, ideal):
    errors, speeds = [], []
    places_m = np.array([frame["radar"].world_from_sensor[:3, 3] for frame in clip])
    own_mps = np.gradient(places_m, 1 / 15, axis=0, edge_order=2)
    for frame, radar_mps in zip(clip, own_mps, strict=True):
        radar = frame["radar"]
        sight = (
            radar.points_m / np.linalg.norm(radar.points_m, axis=1, keepdims=True) @ radar.world_from_sensor[:3, :3].T
        )
        for label in frame.objects:
            body = (radar.track_id == label.track_id) & ~radar.micro_doppler
            speeds += list(sight[body] @ label.velocity_mps)
            errors += list(radar.radial_velocity_mps[body] - sight[body] @ (label.velocity_mps - radar_mps))
        if ideal:  # which has no false alarms
            errors += list((radar.radial_velocity_mps + sight @ radar_mps)[radar.track_id == 0])
    assert len(errors) > 100 and np.abs(speeds).mean() > 0.5, "too few moving returns to judge"
    assert np.abs(errors).max() < (1e-4 if ideal else 0.15) + 0.01 * np.abs(own_mps).max()  # a difference of poses


def scenery_m(reading):
    return moved(reading.world_from_sensor, reading.points_m[reading.track_id == 0])


def grey(camera):
    return np.atleast_3d(camera.image).mean(axis=2)


def likeness(world_points, *shown):
    """The correlation of two pictures, each with its camera, at the places where they show these points."""
    values = []
    for camera, picture in shown:
        places = pixels(camera, world_points)[None].astype(np.float32) - 0.5
        values += [cv2.remap(picture.astype(np.float32), places, None, cv2.INTER_LINEAR, borderValue=np.nan)[0]]
    both = np.isfinite(values).all(axis=0)
    assert both.sum() > 500, "too few points to judge"
    return np.corrcoef(np.array(values)[:, both])[0, 1]


def test_the_scenery_stays_where_it_is_in_every_sensor(clip, ideal):
    early, before, late = clip[10], clip[19], clip[20]
    points = scenery_m(late["lidar"])
    assert np.median(KDTree(scenery_m(early["lidar"])).query(points)[0]) < 0.5
    if np.allclose(early.world_from_rig, late.world_from_rig):
        return  # a still rig's beams are compared further down, in a view that both share
    if ideal:  # which has no false alarms
        assert np.median(KDTree(points).query(scenery_m(late["radar"]))[0]) < 0.5
    for name in ("rgb", "ir"):
        first = early[name], grey(early[name])
        fresh, stale = (likeness(points, first, (late[name], grey(frame[name]))) for frame in (late, early))
        assert 1 - fresh < 0.4 * (1 - stale)
    change = cv2.blur(np.log((grey(late["rgb"]) + 5) / (grey(before["rgb"]) + 5)), (3, 3))
    events, net = late["dvs"].events, np.zeros(change.shape)
    np.add.at(net, (events["y"], events["x"]), events["polarity"])
    assert likeness(points, (late["rgb"], change), (late["dvs"], cv2.blur(net, (3, 3)))) > 0.7


def test_velocity_is_the_rate_of_change_of_position(clip):
    positions = np.array([[label.world_from_object[:3, 3] for label in frame.objects] for frame in clip])
    velocities = np.array([[label.velocity_mps for label in frame.objects] for frame in clip])
    times_s = np.array([frame.time_ns for frame in clip]) / 1e9
    np.testing.assert_allclose(np.gradient(positions, times_s, axis=0)[1:-1], velocities[1:-1], atol=0.03)


def test_events_fall_on_the_moving_drone_when_it_is_there(stage, ideal):
    settings = only("dvs") | {"ideal": ideal, "drones.count": 1, "drones.airframes": "matrice_210", "duration_s": 0.4}
    settings |= {"weathers": {"name": "clear_day", "wind_mps": 0}}

    def crossing(recording):
        return [(ahead(recording, 6, 3, 1.5), ahead(recording, 0, -16) - ahead(recording, 0))]

    clip, on_drone, total = record(stage, settings, crossing), 0, 0
    for before, frame in pairwise(clip):
        events, label = frame["dvs"].events, frame.objects[0]
        assert (np.diff(events["t_ns"]) >= 0).all() and before.time_ns < events["t_ns"][0] <= events["t_ns"][
            -1
        ] <= frame.time_ns
        # The drone moves 28 px a tick, further than it is wide, so an event with the wrong time misses it.
        for slot in np.array_split(events, 12):
            swept = [corners(label) + label.velocity_mps * (t - frame.time_ns) / 1e9 for t in slot["t_ns"][[0, -1]]]
            outline, xy = pixels(frame["dvs"], np.vstack(swept)), np.column_stack([slot["x"], slot["y"]]) + 0.5
            on_drone += ((xy > outline.min(axis=0) - 2) & (xy < outline.max(axis=0) + 2)).all(axis=1).sum()
        total += len(events)
    assert total > 2000, "too few events to judge"
    assert on_drone / total >= (1 if ideal else 0.85)  # the rest is the sensor's noise


def before_and_behind_a_wall(lidar):
    """Two places on the way to the nearest gapless scenery that is above the rig and in the cameras' view."""
    ranges, patch = lidar.range_image_m, np.ones((11, 11))
    world = np.zeros((*ranges.shape, 3))
    world[ranges > 0] = moved(lidar.world_from_sensor, lidar.points_m)
    eye, nearest, farthest = lidar.world_from_sensor[:3, 3], cv2.erode(ranges, patch), cv2.dilate(ranges, patch)
    solid = (nearest > 10) & (farthest < 1.25 * nearest) & (world[..., 2] > eye[2] + 1)
    solid[:, : ranges.shape[1] // 6] = solid[:, -ranges.shape[1] // 6 :] = False
    if not solid.any():
        return None
    wall = np.unravel_index(np.where(solid, ranges, np.inf).argmin(), ranges.shape)
    return [eye + (world[wall] - eye) / ranges[wall] * way_m for way_m in (nearest[wall] - 3, farthest[wall] + 3)]


def test_a_drone_behind_a_wall_keeps_its_3d_label_and_has_no_visible_box(stage, ideal):
    settings = {"ideal": ideal, "duration_s": 0.2, "drones.count": 1, "drones.airframes": "matrice_210"}
    settings |= {"rig.sensors.radar.range_m": 200, "rig.sensors.radar.rays_per_second": 5e6, "towns": "Town10HD"}
    for settings["seed"] in range(5):  # some sites face the open sea
        empty = record(stage, settings | only("lidar", "rgb") | {"ideal": True}, hovering((-9, 0, 60)))
        if places := before_and_behind_a_wall(empty[0]["lidar"]):
            break
    assert places, "no wall in view"

    before, behind = (record(stage, settings, lambda _, at=at: [(at, (0, 0, 0))])[-1] for at in places)
    assert all(before[name].boxes[0].visible_fraction > 0.9 for name in CAMERAS) and before["radar"].returns[1] > 0
    np.testing.assert_allclose(behind.objects[0].world_from_object[:3, 3], places[1])
    for name in CAMERAS:
        (hidden,) = behind[name].all_boxes
        assert not behind[name].boxes and hidden.xyxy is None and hidden.full_xyxy is not None
        assert hidden.visible_fraction == 0 and not hidden.mask.any()
    assert behind["lidar"].returns == behind["radar"].returns == {1: 0}


def test_one_drone_hides_another_and_the_edge_cuts_one_off(stage):
    settings = only("rgb") | {"ideal": True, "duration_s": 0.1, "drones.count": 4, "drones.airframes": "matrice_300"}
    frame = record(stage, settings, hovering((3, 0, 0.6), (4.5, 0.08, 0.9), (4, 4, 1), (-5, 0, 5)))[0]
    front, back, edge, behind_rig = frame["rgb"].all_boxes
    assert front.visible_fraction == pytest.approx(1) and 0.05 < back.visible_fraction < 0.8
    assert (front.coverage + back.coverage).max() < 1.2  # each has rays of its own
    assert edge.full_xyxy[0] < 0 == edge.xyxy[0] and 0.2 < edge.visible_fraction < 0.8
    assert behind_rig.xyxy is None and behind_rig.full_xyxy is None and len(frame.objects) == 4


def test_scenery_is_in_the_same_place_for_lidar_and_radar(stage):
    frame = record(stage, TURNED | only("lidar", "radar") | {"ideal": True, "duration_s": 0.1, "rig.pitch_deg": 0})[0]
    lidar, radar = (moved(r.world_from_sensor, r.points_m[r.track_id == 0]) for r in (frame["lidar"], frame["radar"]))
    assert len(radar) > 500, "too few returns to judge"
    gaps = np.array([np.linalg.norm(lidar - point, axis=1).min() for point in radar[::10]])
    assert np.median(gaps) < 0.4  # the LiDAR's rings are about this far apart on the ground
    rig_height_m = frame["lidar"].world_from_sensor[2, 3] - np.median(
        lidar[np.argsort(lidar[:, 2])[: len(lidar) // 3], 2]
    )
    assert rig_height_m == pytest.approx(2.0, abs=0.3)
