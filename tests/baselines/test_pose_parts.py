import cv2
import numpy as np
import pytest
import torch
from scipy.spatial.transform import Rotation

from baselines.pose.alignment import NEIGHBOURS, RADIUS_CELLS, STRIDE, aligned, mirrored_cells, neighbour_cells
from baselines.pose.data import PoseExamples, whole_window
from baselines.pose.detections import Detections, fuse_scores
from baselines.pose.heads import CenterHead, KeypointHead
from baselines.pose.judge import Judge, _classes
from baselines.pose.labels import keypoints_m, labels_of, mirrored
from baselines.pose.networks import CrossAttention, _recoloured
from baselines.pose.ranging import with_measured_depth
from baselines.pose.scene import Returns, View, Window
from sensors import frames
from sensors.calibration import Pinhole
from tests.clips import hovering, only, record

ALL = {"rgb": ["rgb", "lidar", "radar"], "ir": ["ir", "lidar"], "dvs": ["dvs"]}


@pytest.mark.parametrize("seed", range(3))
def test_the_alignment_is_algorithm_1_as_a_plain_loop_has_it(seed):
    rng, window = np.random.default_rng(seed), Window(10, 7, 96, 64)
    here = rng.uniform((0, 0), (70, 80), (120, 2))
    there = here + rng.normal((6, 0), 3, here.shape)
    features = torch.randn(2, 3, 16, 24, generator=torch.manual_seed(seed))
    cells = neighbour_cells(Returns(*here.T, None), Returns(*there.T, None), window)

    inside = window.holds(*here.T) & window.holds(*there.T)
    pairs = [
        ((a - window[:2]) / STRIDE, (b - window[:2]) / STRIDE) for a, b in zip(here[inside], there[inside], strict=True)
    ]
    expected = torch.zeros_like(features)
    for row, column in np.ndindex(16, 24):
        near = sorted((np.hypot(*(a - (column + 0.5, row + 0.5))), int(b[1]), int(b[0])) for a, b in pairs)
        if chosen := [features[:, :, i, j] for distance, i, j in near[:NEIGHBOURS] if distance < RADIUS_CELLS]:
            expected[:, :, row, column] = torch.stack(chosen).mean(0)

    assert 0.1 < (expected == 0).float().mean() < 0.9
    torch.testing.assert_close(aligned(features, torch.tensor(np.stack([cells] * 2))), expected)
    flipped = aligned(features.flip(3), torch.tensor(np.stack([mirrored_cells(cells)] * 2)))
    torch.testing.assert_close(flipped, expected.flip(3))


def test_attention_looks_only_within_a_cells_window():
    there = torch.randn(2, 8, 16, 24, requires_grad=True)
    CrossAttention(8)(torch.randn(2, 8, 16, 24), there)[1, :, 3, 17].sum().backward()
    heard = there.grad.abs().sum(1) > 0
    assert heard[1, :8, 16:].all() and heard.sum() == 64


@pytest.mark.parametrize("head", [CenterHead, KeypointHead])
def test_a_head_that_says_the_labels_gives_the_true_pose_and_in_a_mirror_its_image(shards, head):
    frame = shards[0][0]
    view = View(frame, "rgb", "rgb")
    labels = {name: values.astype(float) for name, values in labels_of(view, ["drone", "bird"]).items()}
    true = np.array([box.camera_from_object for box in frame["rgb"].boxes])
    assert len(true) >= 3
    assert head(8, 1).poses(labels, view.grid) == pytest.approx(true, abs=2e-3)
    image = np.diag([-1, 1, 1, 1]) @ true @ np.diag([1, -1, 1, 1])
    assert head(8, 1).poses(mirrored(labels, view.grid.width), view.grid) == pytest.approx(image, abs=2e-3)


def test_pnp_finds_any_pose_of_a_drone_a_few_pixels_wide():
    rng, grid = np.random.default_rng(0), Pinhole(960, 540, 480)
    positions = rng.uniform((-0.9, -0.5, 1), (0.9, 0.5, 1), (50, 3)) * rng.uniform(3, 80, (50, 1))
    poses, size_m = frames.pose(Rotation.random(50, rng).as_matrix(), positions), rng.uniform(0.1, 0.5, (50, 3))
    fields = {"size_m": size_m, "keypoints": grid.project(frames.transform(poses, keypoints_m(size_m)))}
    assert KeypointHead(8, 1).poses(fields, grid) == pytest.approx(poses, rel=0.01, abs=0.02)


def test_every_sensor_shows_the_drone_where_its_label_is_through_crops_and_mirrors(embedded):
    other_lens = {"width": 200, "height": 160, "fov_deg": 60, "rotation_deg": {"yaw": 8}, "radiometric": True}
    keys = {"drones.count": 1, "drones.airframes": "matrice_600", "duration_s": 0.07, "rig.pitch_deg": 60}
    keys["weathers"] = [{"name": "bare", "extends": "clear_day", "cloud_cover": 0}]
    clip = record(embedded, keys | {"rig.sensors.ir": other_lens}, hovering((9, 2, 1)))
    examples, rng = PoseExamples([clip], ALL, crop_px=96), np.random.default_rng(0)
    for _ in range(8):
        example = examples.augment(examples.read(0, rng)[0], rng)
        for camera, planes in example["planes"].items():
            (middle,), (box_px,) = (example["labels"][camera][name] for name in ("middle", "box_px"))
            for sensor, plane in planes.items():
                first = plane[..., 0].copy()
                signal = cv2.absdiff(first, cv2.medianBlur(first, 41))
                rows, columns = np.nonzero(signal > 0.7 * signal.max())
                offset = np.abs(np.median([columns, rows], axis=1) - middle)
                assert (offset < box_px / 2).all(), (camera, sensor)


def test_a_frame_whole_holds_all_its_labels_and_collates(shards):
    examples = PoseExamples(shards, ALL, guide="lidar")
    batch = examples.collate(examples[0] + examples[5])
    assert batch["planes"]["ir"]["lidar"].shape == (2, 192, 320, 2) and batch["neighbours"].shape == (2, 48, 80, 5)
    drones = [
        sum(f.objects[b.track_id - 1].category == "drone" for b in f["ir"].boxes) for f in (shards[0][0], shards[1][1])
    ]
    assert batch["labels"]["ir"]["example"].bincount().tolist() == drones
    assert whole_window(320, 180) == Window(0, 0, 320, 192)


def detections(*rows):
    """Each row is a score, a box's left edge and a depth."""
    score, left, depth_m = np.array(rows, float).T
    xyxy = left[:, None] + np.array([0, 0, 10, 10])
    poses = np.array([frames.pose(position_m=(0, 0, depth)) for depth in depth_m])
    return Detections(np.zeros(len(rows), int), score, xyxy, poses, np.ones((len(rows), 3)))


def test_scores_fuse_by_equation_10_and_the_surest_detector_gives_the_pose():
    found = [detections((0.5, 0, 11), (0.4, 50, 20)), detections((0.9, 1, 12)), detections((0.2, 2, 13), (0.1, 3, 14))]
    fused = fuse_scores(found, [0.3, 0.3, 0.2])
    assert fused.camera_from_object[:, 2, 3].tolist() == [20, 12]
    assert fused.score == pytest.approx(np.array([0.3 * 0.4, 0.3 * 0.5 + 0.3 * 0.9 + 0.2 * 0.2]) / 0.8)


def test_a_box_moves_by_the_parallax_between_cameras():
    seen = detections((1, 0, 10)).seen_from(np.array([0.5, 0, 0]), Pinhole(100, 100, 200))
    assert seen.xyxy.tolist() == [[10, 0, 20, 10]]


@pytest.mark.parametrize("sensor", ["lidar", "radar"])
def test_returns_put_a_wrong_depth_right(embedded, sensor):
    keys = only("rgb", sensor) | {"drones.count": 1, "drones.airframes": "matrice_210", "duration_s": 0.07}
    frame = record(embedded, keys, hovering((10, 1, 0)))[0]
    (box,), size_m = frame["rgb"].boxes, frame.objects[0].size_m
    guess = box.camera_from_object.copy()
    guess[:3, 3] *= 1.3
    found = Detections(np.zeros(1, int), np.ones(1), box.xyxy[None], guess[None], 1.3 * size_m[None])
    measured = with_measured_depth(found, View(frame, "rgb", "rgb"), [sensor])
    assert measured.camera_from_object[0] == pytest.approx(box.camera_from_object, abs=0.3)
    assert measured.size_m[0] == pytest.approx(size_m, rel=0.03)


def test_jitter_puts_a_black_thermal_sky_at_any_grey_and_keeps_what_is_warm_brighter():
    torch.manual_seed(0)
    pictures = torch.zeros(200, 16, 16, 1)
    pictures[:, 7:9, 7:9] = 200
    varied = _recoloured(pictures, 1)
    sky, warm = varied[:, :4].mean((1, 2, 3)), varied[:, 7:9, 7:9].mean((1, 2, 3))
    assert sky.min() < 10 and sky.max() > 120 and (warm > sky).all()


def test_the_judge_takes_a_peak_on_a_rotor_for_no_drone():
    labels = {"middle": torch.tensor([[42.0, 22.0]]), "box_px": torch.tensor([[60.0, 24.0]])}
    labels |= {"category": torch.tensor([0]), "example": torch.tensor([0])}
    middle, rotor, other_picture = (0, 5, 10), (0, 5, 16), (1, 5, 10)
    assert _classes(torch.tensor([middle, rotor, other_picture]), labels, nothing=2).tolist() == [0, 2, 2]


def test_the_judge_learns_what_lies_under_each_peak_and_applies_bayes_rule():
    torch.manual_seed(0)
    features, heat = torch.zeros(1, 3, 8, 12), torch.zeros(1, 2, 8, 12)
    drone, bird, clutter = (1, 9), (6, 2), (4, 6)
    for look, (row, column) in enumerate((drone, bird, clutter)):
        features[0, look, row, column], heat[0, 0, row, column] = 1, 0.5
    cells = torch.tensor([drone, bird]).flip(1)
    labels = {"middle": 4.0 * cells + 2, "box_px": torch.full((2, 2), 6.0), "category": torch.arange(2)}
    judge = Judge(3, 2, rarity=1)
    adam = torch.optim.Adam(judge.parameters(), 0.003)
    for _ in range(60):
        adam.zero_grad()
        judge.loss(features, heat, cells, labels | {"example": torch.zeros(2, dtype=torch.long)}).backward()
        adam.step()
    plain = judge.scores(features, heat)[0].detach()
    assert plain[0][drone] > 0.8 and plain[1][bird] > 0.8 and plain[:, *clutter].sum() < 0.3
    judge.rarity, something = 30, plain[:, *drone].sum()
    expected = plain[0][drone] / (something + 30 * (1 - something))
    assert judge.scores(features, heat)[0, 0][drone].item() == pytest.approx(expected, rel=0.25)
