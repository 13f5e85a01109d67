import sys

import numpy as np
import pytest
import trimesh
from PIL import Image

from scenarios import surfaces
from scenarios.errors import InputError
from scenarios.loading import load_scenario
from scenarios.plans import plan_clips
from tests.darts import dart

TETRAHEDRON = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 2 3\nf 1 2 4\nf 1 3 4\nf 2 3 4\n"


def own(path, **keys):
    return load_scenario("uav-mm3d", {"airframes.dart": {"mesh": path, "span_m": 0.8} | keys}).airframes["dart"]


def middle_of(airframe, colour):
    chosen = np.abs(airframe.mesh.content.colours - colour).max(axis=1) < 0.01
    return airframe.placed_m()[0][chosen].reshape(-1, 3).mean(axis=0)


@pytest.mark.parametrize("suffix", ["obj", "stl", "glb", "ply", "dae"])
def test_every_format_comes_to_scale_nose_first_and_in_colour(tmp_path, suffix):
    # In millimetres, with the nose on -z and the top on +y.
    path = dart(tmp_path / f"a.{suffix}", [(0, -1, 0), (0, 0, 1), (-1, 0, 0)], unit=1000)
    airframe = own(path.rename(path.with_suffix(path.suffix.upper())), up="+Y", forward="-z")
    assert airframe.airframe.size_m == pytest.approx((0.8, 0.5, 0.3))
    points_m = airframe.placed_m()[0].reshape(-1, 3)
    assert points_m[points_m[:, 2] > 0.14].mean(axis=0) == pytest.approx((-0.35, -0.2, 0.15), abs=0.01)
    if suffix == "stl":
        assert np.isnan(airframe.mesh.content.colours).all()
    else:
        assert middle_of(airframe, (1, 0, 0)) == pytest.approx((0.2, -0.2, -0.1), abs=0.04)
        assert middle_of(airframe, (0, 1, 0)) == pytest.approx((0, 0.05, -0.1), abs=0.04)
        grey = 0.502 if suffix == "glb" else 0.216  # glTF's factors are linear, and the others sRGB
        assert middle_of(airframe, [grey] * 3)[2] > 0


def test_axes_default_to_what_the_format_says(tmp_path):
    assert own(dart(tmp_path / "a.glb")).axes == ("y", "z") and own(tmp_path / "a.glb", up="z").axes == ("z", "x")
    assert own(dart(tmp_path / "a.stl")).axes == ("z", "x") and own(dart(tmp_path / "a.dae")).axes == ("y", "x")
    (tmp_path / "a.dae").write_text((tmp_path / "a.dae").read_text().replace("Y_UP", "Z_UP"))
    assert own(tmp_path / "a.dae").axes == ("z", "x")
    assert "check `up`" in own(tmp_path / "a.stl", up="x").notes[0]


@pytest.mark.parametrize("suffix", ["obj", "glb"])
def test_a_texture_keeps_its_pattern_on_large_faces(tmp_path, suffix):
    box = trimesh.creation.box((2, 2, 1))
    texture = Image.fromarray(np.uint8([[(255, 0, 0)] * 64] * 32 + [[(0, 0, 255)] * 64] * 32))  # red at the top
    material = trimesh.visual.material.SimpleMaterial(texture, diffuse=(255, 255, 255))
    box.visual = trimesh.visual.TextureVisuals(box.vertices[:, :2] * 0.49 + 0.5, material)
    box.export(tmp_path / f"a.{suffix}")
    airframe = own(tmp_path / f"a.{suffix}", up="z")
    y_m, red = airframe.placed_m()[0].mean(axis=1)[:, 1], airframe.mesh.content.colours[:, 0]
    assert (red[y_m > 0.02] == 1).all() and (red[y_m < -0.02] == 0).all() and (np.abs(y_m) < 0.05).any()


def test_a_missing_material_is_named(tmp_path):
    (tmp_path / "a.obj").write_text(
        "mtllib paint.mtl\nusemtl red\nvt 0 0\n" + TETRAHEDRON.replace("f 1 2 3", "f 1/1 2/1 3/1")
    )
    airframe = own(tmp_path / "a.obj")
    assert "paint.mtl is not beside it" in airframe.notes[1] and np.isnan(airframe.mesh.content.colours).all()


def test_a_damaged_texture_is_named(tmp_path):
    (tmp_path / "a.obj").write_text("mtllib a.mtl\nusemtl red\n" + TETRAHEDRON)
    (tmp_path / "a.mtl").write_text("newmtl red\nKd 1 0 0\nmap_Kd paint.png")
    (tmp_path / "paint.png").write_text("not a picture")
    assert own(tmp_path / "a.obj").notes[1:] == ["a.obj: paint.png is damaged, so those colours are missing"]


@pytest.mark.parametrize(
    "text", ["\ufeff" + TETRAHEDRON, TETRAHEDRON.replace(" ", "\t"), TETRAHEDRON.replace("f 2", "  f 2")]
)
def test_an_obj_is_the_same_however_an_editor_saved_it(tmp_path, text):
    (tmp_path / "a.obj").write_text(TETRAHEDRON), (tmp_path / "b.obj").write_text(text, "utf-8")
    assert own(tmp_path / "a.obj").mesh.digest == own(tmp_path / "b.obj").mesh.digest


def test_text_in_the_code_page_of_windows_needs_no_further_package(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "charset_normalizer", None)
    (tmp_path / "a.obj").write_text("mtllib a.mtl\nusemtl Grün\n" + TETRAHEDRON, "cp1252")
    (tmp_path / "a.mtl").write_text("newmtl Grün\nKd 0 1 0", "cp1252")
    (tmp_path / "a.stl").write_text(box := trimesh.creation.box().export(file_type="stl_ascii"))
    (tmp_path / "b.stl").write_text(box.replace("solid", "solid Gehäuse", 1), "cp1252")
    assert (own(tmp_path / "a.obj").mesh.content.colours == (0, 1, 0)).all()
    assert own(tmp_path / "a.stl").mesh.digest == own(tmp_path / "b.stl").mesh.digest


def test_a_text_ply_that_is_cut_short_is_refused(tmp_path):
    whole = trimesh.creation.icosphere(1).export(file_type="ply", encoding="ascii")
    (tmp_path / "a.ply").write_bytes(whole), (tmp_path / "b.ply").write_bytes(whole[:-200])
    assert len(own(tmp_path / "a.ply").mesh.content.corners) == 80
    with pytest.raises(InputError, match=r"b\.ply: is damaged"):
        own(tmp_path / "b.ply")


def test_the_box_holds_the_rotors(tmp_path):
    airframe = own(dart(tmp_path / "a.stl"), rotors_m=[[0.4, 0, 0.25]], rotor_radius_m=0.2)
    assert airframe.airframe.size_m == pytest.approx((1.0, 0.5, 0.4))
    assert airframe.placed_m()[1][0] == pytest.approx((0.3, 0, 0.2))


@pytest.mark.parametrize("suffix", ["stl", "glb", "ply", "dae"])
def test_a_file_that_is_cut_short_is_refused(tmp_path, suffix):
    path = dart(tmp_path / f"a.{suffix}")
    path.write_bytes(path.read_bytes()[:-300])
    with pytest.raises(InputError, match=rf"airframes\.dart\.mesh: .*a\.{suffix}: (is damaged|holds no triangles)"):
        own(path)


@pytest.mark.parametrize(
    ("text", "keys", "message"),
    [
        ("", {}, "a.obj: holds no triangles"),
        ("v 0 0 0\nv 1 0 0\nv 0 1 1\nf 1 2 3", {}, "a.obj: is flat"),
        (TETRAHEDRON.replace("v 1", "v nan"), {}, "a.obj: has a vertex that is not a number"),
        (TETRAHEDRON + "f 1 2 9", {}, "a.obj: (is damaged|a face names)"),
        (TETRAHEDRON + "f 1 2 3\n" * 9, {}, "a.obj: has 13 triangles, and the limit is 12"),
        (TETRAHEDRON, {"forward": "-z"}, "forward: must be square"),
        (TETRAHEDRON, {"up": "top"}, "up: must be one of"),
        (TETRAHEDRON, {"span_m": 450}, "span_m: must be less"),
        (TETRAHEDRON, {"spam_m": 1}, "did you mean span_m"),
        (TETRAHEDRON, {"rotors_m": [[0, 0, 0]]}, "rotor_radius_m: is missing"),
        (TETRAHEDRON, {"mesh": "nowhere.stl"}, "nowhere.stl: no such file"),
    ],
)
def test_what_is_no_drone_is_refused(tmp_path, monkeypatch, text, keys, message):
    monkeypatch.setattr(surfaces, "MAX_TRIANGLES", 12)
    (tmp_path / "a.obj").write_text(text)
    with pytest.raises(InputError, match=message):
        own(tmp_path / "a.obj", **keys)


def test_own_airframes_fly_unless_a_list_leaves_them_out(tmp_path):
    keys = {"airframes.my_dart": {"mesh": dart(tmp_path / "a.stl"), "span_m": 1}, "clips": 1, "birds.count": 0}
    assert {actor.model for plan in plan_clips(load_scenario("uav-mm3d", keys)) for actor in plan.actors} == {"my_dart"}
    assert {"my_dart", "racer"} < set(load_scenario("smoke", keys | {"drones.airframes": "all"}).drones.airframes)
    assert "my_dart does not fly" in load_scenario("smoke", keys).notes[-1]
    with pytest.raises(InputError, match="did you mean my_dart"):
        load_scenario("smoke", keys | {"drones.airframes": "my_drat"})
    with pytest.raises(InputError, match="phantom4: this name is taken"):
        load_scenario("smoke", {"airframes.phantom4": keys["airframes.my_dart"]})
