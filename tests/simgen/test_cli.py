import json
import os
import subprocess
import sys
import zipfile

import pytest

from scenarios.forecast import expected_clip_bytes
from scenarios.loading import load_scenario
from scenarios.plans import plan_clips
from tests.exports import call
from tests.processes import ROOT, run


def test_help_loads_nothing_heavy():
    script = """
import sys, simgen.cli
simgen.cli.main(["--help"], standalone_mode=False)
print(sorted({"numpy", "pydantic", "h5py", "torch"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True, cwd=ROOT).splitlines()[-1] == "[]"


def test_other_packages_add_commands(tmp_path):
    (tmp_path / "hello.py").write_text("import click\nALL = [click.Command('hello', callback=lambda: print('hi'))]")
    (info := tmp_path / "hello-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: hello\nVersion: 1")
    (info / "entry_points.txt").write_text("[simgen.commands]\nhello = hello:ALL\nlost = nowhere:ALL")
    result = run("hello", env=os.environ | {"PYTHONPATH": str(tmp_path)})
    assert result.stdout == "hi\n" and "the commands of lost are left out" in result.stderr


def test_a_printed_preset_is_a_scenario(tmp_path):
    assert {"demo", "smoke", "uav-mm3d"} <= {line.split()[0] for line in call("scenarios").output.splitlines()}
    (tmp_path / "mine.yaml").write_text(call("scenarios", "uav-mm3d").output)
    report = call("check", tmp_path / "mine.yaml").output
    assert "1,344 (train 960, val 192, test 192)" in report and "403,200" in report
    shares = {line.split()[0]: int(line.split()[1].rstrip("%,")) for line in report.splitlines()[-5:]}
    assert shares["rgb"] > 95 and shares["lidar"] > 80 and 5 < shares["radar"] < 40


def test_the_forecast_of_size_is_near_the_truth(smoke):
    scenario = load_scenario("smoke")
    assert 0.6 < expected_clip_bytes(scenario, plan_clips(scenario)) / smoke[0].path.stat().st_size < 1.6


def test_info_and_doctor(smoke):
    described = json.loads(call("info", smoke.folder, "--json").output)
    assert (described["clips"], described["frames"], described["splits"]) == (1, 15, {"train": 1})
    assert "rgb, ir, dvs, lidar, radar" in call("info", smoke.folder).output
    assert "cpu       ready" in run("doctor").stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["generate", "nope.yaml"], "no file nope.yaml"),
        (["generate", "smok"], "did you mean smoke"),
        (["generate", "smoke", "--set", "clips"], "KEY=VALUE"),
        (["generate", "smoke", "--set", "towns=Town05"], "unknown town"),
        (["generate", "smoke", "--set", "drones.path.range_m=2", "--set", "drones.count=9"], "no room"),
        (["generate", "smoke", "--workers", "0"], "workers"),
        (["generate", "smoke", "--part", "3/2"], "from 1 to N"),
        (["generate", "smoke", "--carla", "127.0.0.1:1"], "--backend carla"),
        (["generate", "smoke", "--set", "weathers.0.wetness=1"], "set whole"),
        (["generate", "~nobody-here/x.yaml"], "no file"),
    ],
)
def test_bad_input_exits_with_2_and_writes_nothing(tmp_path, arguments, message):
    result = call(*arguments, "--out", tmp_path / "new")
    assert result.exit_code == 2 and message in result.stderr and not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["thesis.txt", "dataset.json"])
def test_other_files_are_never_written_over(tmp_path, name):
    (tmp_path / name).write_text('{"mine": 1}')
    for target in (tmp_path, tmp_path / name):
        assert call("generate", "smoke", "--out", target).exit_code == call("info", target).exit_code == 2
    assert [path.read_text() for path in tmp_path.iterdir()] == ['{"mine": 1}']


def test_the_wheel_serves_a_script_without_a_main_guard_outside_the_checkout(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")
    (tmp_path / "scenarios").mkdir()  # a user's own folder, named like one of our packages
    (tmp_path / "script.py").write_text(
        "import simgen\nprint(len(simgen.generate('smoke', out='data')[0]), simgen.__file__)"
    )
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    output = subprocess.check_output([sys.executable, "script.py"], cwd=tmp_path, env=environment, text=True)
    assert output.split() == ["15", str(tmp_path / "site/simgen/__init__.py")]
