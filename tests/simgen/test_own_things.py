import cv2
import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image
from scipy.special import ndtr

import simgen
from scenarios.plans import plan_clips
from simgen.cli import main
from simgen.stages.photos.matching import blur_px
from simgen.stages.photos.stage import PhotoStage
from tests.clips import hovering, only, record
from tests.darts import dart

STILL = {"weathers": {"name": "clear_day", "wind_mps": 0}, "rig.pitch_deg": 0, "drones.count": 1, "duration_s": 0.14}
LEFT_TO_RIGHT = np.linspace(0, 1, 320)[None, :, None]


def save(path, pixels, **options):
    Image.fromarray(np.uint8(np.broadcast_to(pixels, (*np.maximum(np.shape(pixels)[:2], (180, 320)), 3)))).save(
        path, **options
    )
    return path


def before(photo, overrides=(), flights=None):
    keys = only("rgb") | STILL | {"photos": photo, "rig.sensors.rgb.codec": "png"} | dict(overrides)
    return record(PhotoStage(simgen.load_scenario("smoke", keys).photos.content), keys, flights)[1]["rgb"]


def test_an_own_drone_is_in_every_sensor_and_label_at_its_size(embedded, tmp_path):
    own = {"airframes.dart": {"mesh": dart(tmp_path / "a.ply"), "span_m": 4}, "drones.airframes": "dart"}
    keys = STILL | own | {"ideal": True, "rig.height_m": 60, "rig.sensors.audio": {}, "drones.path.range_m": 30}
    frame = record(embedded, keys, lambda recording: [(hovering((9, 5, -2))(recording)[0][0], (0, 0, 0.5))])[1]
    (label,), (box,) = frame.objects, frame["rgb"].boxes
    assert (label.model, label.category) == ("dart", "drone") and label.size_m == pytest.approx((4, 2.5, 1.5))
    assert len(frame["ir"].boxes) == len(frame["dvs"].boxes) == 1 and len(frame["dvs"].events)
    assert frame["radar"].returns[1] and frame["audio"].samples.std() > 0
    lidar = frame["lidar"]
    to_object = np.linalg.inv(label.world_from_object) @ lidar.world_from_sensor
    reach = np.abs(lidar.points_m[lidar.track_id == 1] @ to_object[:3, :3].T + to_object[:3, 3]).max(axis=0)
    assert (reach < label.size_m / 2 + 1e-3).all() and (reach > 0.9 * label.size_m / 2).all()
    for channel, place_m in enumerate([(1, -1.25, -0.5), (-0.25, 0.6, -0.5), (-1, -1.25, -0.5)]):
        column, row, depth = frame["rgb"].intrinsics @ (box.camera_from_object @ (*place_m, 1))[:3]
        assert frame["rgb"].image[int(row / depth), int(column / depth)].argmax() == channel


def test_the_preview_shows_which_way_the_nose_is(tmp_path):
    def preview(*options):
        return CliRunner().invoke(
            main, ["preview", str(tmp_path / "s.yaml"), "--out", str(tmp_path / "a.png"), *options]
        )

    def nose_is_up(forward):
        (tmp_path / "s.yaml").write_text(f"airframes: {{dart: {{mesh: a.ply, span_m: 1, forward: {forward}}}}}")
        assert preview("--airframe", "Dart").exit_code == 0
        above = np.array(Image.open(tmp_path / "a.png"), int)[:560, :560]
        rows, _ = np.nonzero((above[..., 0] > 150) & (above[..., 1:].max(axis=-1) < 60))
        return rows.mean() < 280

    dart(tmp_path / "a.ply")
    assert nose_is_up("x") and not nose_is_up("-x")
    assert preview("--airframe", "drat").exit_code == preview("--airframe", "dart", "--frame", "0").exit_code == 2
    assert "add --airframe" in preview().output


@pytest.mark.parametrize("brightest", [60, 255])
def test_a_photograph_comes_back_as_it_was_and_upright(tmp_path, brightest):
    upright = np.uint8(brightest * LEFT_TO_RIGHT * np.linspace((1, 0.2, 0.6), (0.3, 1, 0.6), 240)[:, None])
    exif = Image.Exif()
    exif[0x0112] = 6  # to be turned a quarter clockwise
    Image.fromarray(np.rot90(upright)).save(tmp_path / "a.png", exif=exif)
    image = before(tmp_path / "a.png", {"drones.count": 0, "ideal": True}).image
    assert np.abs(image.astype(int) - upright[30:210]).max() <= 1


def test_a_photograph_with_a_name_in_any_script_can_be_exported(tmp_path):
    keys = only("rgb") | STILL | {"photos": save(tmp_path / "Straße 公园.png", 200 * LEFT_TO_RIGHT)}
    clip = record(PhotoStage(simgen.load_scenario("smoke", keys).photos.content), keys)
    simgen.export_dataset(simgen.open_dataset(clip.path.parents[1]), "yolo", tmp_path / "yolo")
    assert len(list(tmp_path.glob("yolo/images/train/Straße_公园-*.jpg"))) == len(clip)


def test_drones_take_the_light_of_the_photograph(tmp_path):
    def seen(sky):
        keys = {"drones.airframes": "phantom_4", "ideal": True}
        rgb = before(save(tmp_path / "a.png", np.full((1, 1, 3), sky)), keys, hovering((1, 0, 0)))
        return np.median(rgb.image[rgb.boxes[0].coverage > 0.99], axis=0)

    dim, bright, dusk = seen((60, 60, 60)), seen((120, 120, 120)), seen((150, 110, 70))
    assert bright / dim == pytest.approx(2, rel=0.08) and np.ptp(bright) < 3 and dusk[0] > 1.2 * dusk[2]


@pytest.mark.parametrize("sigma_px", [0.7, 1.5, 3])
def test_the_blur_of_edges_is_measured(sigma_px):
    rows, columns = np.mgrid[:200, :200] - 100
    disc = 0.1 + 0.6 * ndtr((70 - np.hypot(rows, columns)) / np.hypot(sigma_px, 12**-0.5))
    noisy = disc + np.random.default_rng(0).normal(0, 0.002, disc.shape)
    assert blur_px(np.dstack([noisy] * 3)) == pytest.approx(sigma_px, rel=0.15)
    assert blur_px(np.full((50, 50, 3), 0.3)) == 0


def test_drones_are_no_sharper_than_the_photograph(tmp_path):
    def steepest(sigma_px):
        photo = cv2.GaussianBlur(np.where(LEFT_TO_RIGHT > 0.2, 200.0, 60), (0, 0), sigma_px).reshape(1, -1, 1)
        rgb = before(save(tmp_path / "a.png", photo), {"drones.airframes": "matrice_600"}, hovering((5, 0, 0)))
        return np.abs(np.diff(rgb.image[:, 110:210, 1].astype(int))).max()

    assert steepest(2.5) < 0.5 * steepest(0.3)


@pytest.fixture
def site(tmp_path):
    (tmp_path / "site").mkdir()
    for number in range(4):
        save(tmp_path / f"site/IMG {number}.JPG", 50 * number + 90 * LEFT_TO_RIGHT)
    return tmp_path / "site"


def test_splits_share_no_photograph(site):
    plans = plan_clips(simgen.load_scenario("smoke", only("rgb") | {"photos": site, "clips": 9}))
    pairs = {(plan.town, plan.split) for plan in plans}
    assert pairs == {("IMG_0", "train"), ("IMG_1", "val"), ("IMG_2", "test"), ("IMG_3", "train")}


def test_what_photographs_cannot_give_is_refused_by_name(site):
    def refused(keys, message, backend="embedded"):
        with pytest.raises(simgen.InputError, match=message):
            simgen.load_scenario("smoke", {"photos": site} | keys, backend)

    refused({"rig.sensors.zoom.kind": "rgb"}, "cannot feed ir, dvs, lidar, radar, zoom")
    refused(only("rgb") | {"weathers": "all"}, "their own weather")
    refused(only("rgb"), "--backend carla", "carla")
    whole = (site / "IMG 0.JPG").read_bytes()
    for data, message in ((whole, "is a copy of"), (whole[:-400], "is damaged"), (b"", "is not a picture")):
        (site / "z.jpg").write_bytes(data)
        refused(only("rgb"), f"z.jpg: {message}")
    Image.new("F", (32, 32), 0.5).save(site / "a.tif")
    refused(only("rgb"), "a.tif: has 32-bit values")


def test_a_photograph_that_changes_during_a_run_is_not_used(site):
    photo = simgen.load_scenario("smoke", only("rgb") | {"photos": site}).photos.content.photos["IMG_0"]
    save(photo.path, LEFT_TO_RIGHT)
    with pytest.raises(simgen.InputError, match="has changed"):
        photo.pixels(64)


def test_a_dataset_notices_changed_files_holds_no_path_and_opens_without_them(tmp_path):
    mine, out = tmp_path / "private", tmp_path / "out"
    mine.mkdir()
    writers = {
        "airframes.dart.mesh": lambda n: dart(mine / "a.ply", np.diag([1, 1 + n, 1])),
        "drones.path.file": lambda n: (mine / "a.csv").write_text(f"x,y,z\n0,0,9\n20,{n},9"),
        "photos": lambda n: save(mine / "a.png", (100 + n) * LEFT_TO_RIGHT),
    }
    for write in writers.values():
        write(0)
    (mine / "s.yaml").write_text(
        "extends: smoke\nduration_s: 0.1\nphotos: a.png\nairframes: {dart: {mesh: a.ply, span_m: 1}}\n"
        "drones: {airframes: dart, path: {kind: mission, file: a.csv}}"
    )
    simgen.generate(mine / "s.yaml", out, overrides=only("rgb"), workers=1, progress=False)
    for key, write in writers.items():
        write(1)
        with pytest.raises(simgen.InputError, match=f"These differ: {key} "):
            simgen.generate(mine / "s.yaml", out, overrides=only("rgb") | {"clips": 2})
        write(0)
    moved = mine.rename(tmp_path / "moved")
    assert len(simgen.generate(moved / "s.yaml", out, overrides=only("rgb"), progress=False)) == 1
    assert not any(b"private" in path.read_bytes() for path in out.rglob("*.*") if path.is_file())
    for path in moved.iterdir():
        path.unlink()
    assert len(simgen.open_dataset(out)[0][0]["rgb"].boxes) == 3
