import runpy
import sys

import cv2
import numpy as np
import pytest

from tests.processes import ROOT


@pytest.fixture
def example(monkeypatch, mixed):
    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, str(mixed.folder), *map(str, arguments)])
        runpy.run_path(ROOT / "examples" / name)

    return run


def test_label_table(example, capsys):
    example("label_table.py")
    assert [line.split()[0] for line in capsys.readouterr().out.splitlines()[2:]] == ["murk", "plain", "soup"]


def test_thermal_crops(example, mixed, tmp_path):
    example("thermal_crops.py", tmp_path)
    left, top, right, bottom = mixed[0][3]["ir"].boxes[0].xyxy
    assert cv2.imread(tmp_path / "matrice_210" / f"{mixed[0].id}-3-1.png").shape == (bottom - top, right - left, 3)


def test_drone_shape(example, mixed, tmp_path):
    open3d = pytest.importorskip("open3d")
    example("drone_shape.py", tmp_path / "shape.ply")
    points_m = np.asarray(open3d.io.read_point_cloud(tmp_path / "shape.ply").points)
    assert len(points_m) > 100 and (np.abs(points_m) < mixed[0][0].objects[0].size_m / 2 + 0.1).all()
