from itertools import islice

import numpy as np
import pytest
import torch
from torch.utils.data import DataLoader

from baselines.machine import inference
from baselines.recipe import make_recipe
from baselines.running import scores_of
from baselines.scoring import read_predictions
from baselines.stream import Stream
from baselines.vehicles import data, regions
from baselines.vehicles.labels import LABEL, illumination, with_uncertainty
from baselines.vehicles.metrics import ORIENTED
from baselines.vehicles.suppression import merged
from baselines.vehicles.ua_cmdet import UaCmdet
from scenarios.errors import InputError
from sensors.rectangles import corners_of
from sensors.rgb.settings import RgbSettings
from tests.baselines.car_parks import Clip, random_clip
from tests.baselines.tiny import TINY


def car(x, y=20.0):
    return corners_of(np.array([x, y, 24, 10, 0]))


def tiny_model(clip, **keys):
    recipe = make_recipe(UaCmdet.recipe_kind, UaCmdet.presets["cpu"], TINY | {"zoom": 1, "proposals": 10} | keys)
    torch.manual_seed(0)
    return UaCmdet(recipe, UaCmdet.survey(recipe, [clip]))


@pytest.fixture(autouse=True)
def made_up_frames(monkeypatch):
    monkeypatch.setattr("baselines.splits.Frame", lambda clip, index: clip[index])


def test_map_50_of_a_case_worked_by_hand():
    day = Clip([[("car", 20, 20, 0, 1), ("car", 60, 20, 0, 1), ("car", 100, 20, 0, 0.3), ("bus", 60, 60, 1, 1)]])
    night = Clip([[("car", 20, 20, 0, 1), ("car", 60, 20, 0, 1)]], "night")
    guesses = [
        ("day", "car", car(100)),  # mostly hidden, so neither right nor wrong
        ("day", "car", car(27.9)),  # an overlap just over a half
        ("day", "car", car(20)),  # found already
        ("day", "car", car(68.1)),  # just under a half
        ("night", "car", car(60)[::-1]),
        ("night", "bus", car(20)),
        ("day", "bus", day[0]["rgb"].boxes[3].oriented),
    ]
    rows = [
        {"clip": clip, "frame": 0, "category": category, "corners": corners.tolist(), "score": -rank}
        for rank, (clip, category, corners) in enumerate(guesses)
    ]
    scores = ORIENTED.score([*day, *night], read_predictions(ORIENTED, rows[::-1]))
    cars = 100 * (26 * 1 + 25 * 2 / 4) / 101  # recalls of 1/4 and 2/4, at precisions of 1 and 2/4
    assert scores["by_class"] == {
        "car": {"vehicles": 4, "ap_50": pytest.approx(cars)},
        "bus": {"vehicles": 1, "ap_50": 50},
    }
    assert scores["map_50"] == pytest.approx((cars + 50) / 2)
    assert scores["map_50_with_difficult"] == pytest.approx((100 * (41 * 1 + 20 * 3 / 5) / 101 + 50) / 2)
    assert scores["by_weather"]["day"] == {"vehicles": 3, "map_50": pytest.approx((100 * 51 / 101 + 100) / 2)}
    assert ORIENTED.score(day, [])["map_50"] == 0


@pytest.mark.parametrize(
    ("vehicles", "guesses", "expected"),
    [
        ([(20, 0.3), (60, 1)], (20, 21, 60), 100),  # a hidden vehicle may be found twice at no cost
        ([(20, 1), (26, 1)], (20, 22), 100 * 51 / 101),  # a repeat does not pass on to the next vehicle
    ],
)
def test_a_prediction_is_judged_by_its_nearest_vehicle_alone_as_in_dota(vehicles, guesses, expected):
    clip = Clip([[("car", x, 20, 0, visible) for x, visible in vehicles]])
    rows = [{"clip": "day", "frame": 0, "category": "car", "corners": car(x).tolist(), "score": -x} for x in guesses]
    assert ORIENTED.score(clip, read_predictions(ORIENTED, rows))["map_50"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("change", "message"),
    [({"corners": car(20)[[0, 2, 1, 3]].tolist()}, "one after the other"), ({"category": "drone"}, "freight_car")],
)
def test_a_bad_prediction_is_named(change, message):
    row = {"clip": "day", "frame": 0, "category": "Freight car", "corners": car(20).tolist(), "score": 1}
    with pytest.raises(InputError, match=f"prediction 1.*{message}"):
        read_predictions(ORIENTED, [row, row | change])


def test_uncertainty_weighs_aligned_misaligned_and_missing_boxes_as_equations_2_and_3_do():
    rgb, ir = (np.array([(car(x), 0, True, 1) for x in xs], LABEL) for xs in ((1, 58, 100), (0, 50, 150)))
    for_rgb, for_ir = with_uncertainty(rgb, ir, light=0.5)
    np.testing.assert_allclose(for_rgb["corners"].mean(1)[:, 0], (1, 58, 100, 150))
    np.testing.assert_allclose(for_rgb["weight"], (0.5, 0.5 * 16 / 32, 0.5, 0.1))
    np.testing.assert_allclose(for_ir["corners"].mean(1)[:, 0], (0, 50, 150, 100), atol=1e-9)
    np.testing.assert_allclose(for_ir["weight"], 1)
    assert with_uncertainty(rgb[:0], ir, 1)[0]["weight"] == pytest.approx([0.1] * 3)


@pytest.mark.parametrize(("kind", "scaled"), [("rgb", {"rgb box"}), ("ir", {"ir box", "fusion box"})])
def test_a_cameras_weights_scale_the_box_losses_of_its_branches_as_equations_4_to_7_do(kind, scaled):
    clip = random_clip(0, 1)
    model = tiny_model(clip, crop_px=None)
    examples = model.examples([clip])
    batch = examples.collate(examples[0])
    torch.manual_seed(0)
    before = model.losses(batch)
    batch["labels"][kind]["weight"] /= 2
    torch.manual_seed(0)
    shares = {term: (loss / before[term]).item() for term, loss in model.losses(batch).items()}
    assert len(shares) == 6 and shares == pytest.approx({term: 0.5 if term in scaled else 1 for term in shares})


@pytest.mark.parametrize(("dark_rows", "light"), [(4, 1), (5, 0.5), (10, 0)])
def test_illumination_is_the_share_that_is_not_dark_once_it_is_night(dark_rows, light):
    picture = np.full((10, 10, 3), 60, np.uint8)
    picture[:dark_rows] = 59
    assert illumination(picture) == light


@pytest.mark.parametrize(("light", "kept"), [(1, [(21, 0.9), (60, 0.3)]), (0.5, [(20, 0.6), (60, 0.3)])])
def test_the_rgb_branch_wins_only_in_good_light(light, kept):
    found = {
        "rgb": (car(21)[None], np.outer([0.9], np.eye(5)[0])),
        "ir": (np.array([car(20), car(60)]), np.outer([0.6, 0.3], np.eye(5)[0])),
    }
    assert [(np.mean(row["corners"], 0)[0], row["score"]) for row in merged(found, light)] == kept


def test_changes_lead_back_to_their_boxes_up_to_a_half_turn():
    torch.manual_seed(0)
    boxes, starts = torch.rand(2, 100, 5) * torch.tensor([50, 50, 30, 30, 12]) + 3
    reached = regions.changed(starts, regions.changes_to(boxes, starts))
    torch.testing.assert_close(reached[:, :4], boxes[:, :4], atol=1e-3, rtol=0)
    assert (reached[:, 4] - boxes[:, 4]).sin().abs().max() < 1e-4


def test_pooling_an_upright_region_is_torchvisions_roi_align_and_a_turned_one_turns_with_it():
    roi_align = pytest.importorskip("torchvision.ops").roi_align
    features = torch.randn(2, 3, 12, 16, generator=torch.Generator().manual_seed(0))
    upright = torch.tensor([30, 22, 20 / 1.2, 14 / 1.4, 0]).expand(2, 1, 5)
    expected = roi_align(features, [torch.tensor([[20.0, 15, 40, 29]])] * 2, 5, 1 / 4, 1, aligned=True)
    torch.testing.assert_close(regions.pooled(features, upright, 5).view(2, 5, 5, 3), expected.permute(0, 3, 2, 1))
    turned = torch.tensor([30, 22, 14 / 1.2, 20 / 1.4, np.pi / 2]).expand(2, 1, 5)
    torch.testing.assert_close(
        regions.pooled(features, turned, 5).view(2, 5, 5, 3), expected.permute(0, 2, 3, 1).flip(2)
    )


def test_labels_stay_on_their_vehicles_in_shifted_turned_and_mirrored_crops():
    clip = random_clip(0, 8)
    examples = list(islice(Stream(tiny_model(clip, zoom=0.8, misalign_px=6).examples([clip])), 30))
    for kind in ("rgb", "ir"):
        batch = data.PairExamples.collate(examples)
        pictures, labels = batch["pictures"][kind][..., :1].permute(0, 3, 1, 2), batch["labels"][kind]
        inner = labels["boxes"] * torch.tensor([4, 4, 4 * 0.85 / 1.2, 4 * 0.85 / 1.4, 1])
        levels = regions.pooled(pictures, inner, 5).view(*inner.shape[:2], -1)
        inside = labels["counts"] & ((labels["boxes"][..., :2] - 32).abs() < 12).all(-1)
        assert inside.sum() > 8 and levels[inside].mean(1).min() > 205


@pytest.mark.parametrize(
    ("keys", "heads"),
    [
        ({"fusion": "add"}, ["rgb", "ir", "fusion"]),
        ({"uncertainty": False, "crop_px": None}, ["rgb", "ir", "fusion"]),
        ({"sensors": ["rgb"]}, ["rgb"]),
        ({"sensors": ["ir"], "uncertainty": False}, ["ir"]),
    ],
)
def test_each_variant_gives_all_its_weights_a_gradient_even_without_vehicles(keys, heads):
    clip = Clip([[]])
    model = tiny_model(clip, **keys)
    examples = model.examples([clip])
    sum(model.losses(examples.collate(examples[0])).values()).backward()
    assert list(model.heads) == heads and all(weights.grad.isfinite().all() for weights in model.parameters())


def test_it_learns_to_find_rectangles_that_it_has_not_seen():
    clip, unseen = random_clip(0, 40), random_clip(1, 8)
    model = tiny_model(clip, width=16, regions=8)
    examples, adam = model.examples([clip]), torch.optim.Adam(model.parameters(), 5e-3, fused=True)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(adam, steps := 100)
    for batch in islice(DataLoader(Stream(examples), 4, collate_fn=examples.collate), steps):
        adam.zero_grad(), sum(model.losses(batch).values()).backward(), adam.step(), schedule.step()
    with inference("cpu"):
        scores = scores_of(model.eval(), unseen, list(model.predict(unseen)))
    assert scores["map_50"] > 70 and scores["parts"]["fusion"]["map_50"] > 70


def test_sensors_that_it_cannot_pair_are_refused():
    clip = random_clip(0, 1)
    with pytest.raises(InputError, match="not rgb, lidar; this dataset has rgb, ir"):
        tiny_model(clip, sensors=["rgb", "lidar"])
    clip.sensors["rgb"] = RgbSettings(kind="rgb")
    with pytest.raises(InputError, match="rgb and ir to have the same width"):
        tiny_model(clip)
    del clip.sensors["ir"]
    with pytest.raises(InputError, match="uncertainty=false"):
        tiny_model(clip, sensors=["rgb"])
