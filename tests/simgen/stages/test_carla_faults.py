"""Servers that are absent, wrong, slow or dying, and runs that are cut short. All are stand-ins."""

import os
import signal
import socket
import subprocess
import sysconfig
import venv
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from click.testing import CliRunner

import simgen
from scenarios.errors import InputError, RunError
from simgen.cli import main
from simgen.stages.interface import StageError
from tests.clips import only, record
from tests.processes import ROOT, start, wait_for
from tests.standin import StandIn

pytest.importorskip("carla")
from simgen.stages.carla.stage import CarlaStage

SHORT = only("rgb", "lidar") | {"duration_s": 0.4, "drones.count": 1}
IN_THE_CLIP = 12  # ticks: past those that let the sensors settle


@pytest.fixture
def server():
    with closing(StandIn()) as server:
        yield server


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setenv("SIMGEN_CARLA_TIMEOUT_S", "3")


def generate(folder, *servers, **overrides):
    addresses = [server.address for server in servers]
    return simgen.generate(
        "smoke", folder, overrides=SHORT | overrides, backend="carla", carla=addresses, progress=False
    )


def start_long_run(server, folder):
    changes = ["--set", "duration_s=100", "--set", "weathers=rain_night"]
    run = start("generate", "smoke", "--out", folder, "--backend", "carla", "--carla", server.address, *changes)
    wait_for(lambda: len(server.state["found"]["actors"]) > 5 or run.poll() is not None)
    assert run.poll() is None
    return run


@pytest.mark.parametrize("address", ["", "2000", "127.0.0.1", "127.0.0.1:0", "127.0.0.1:70000", "127.0.0.1:x"])
def test_a_malformed_address_is_bad_input(address):
    with pytest.raises(InputError, match="HOST:PORT"):
        CarlaStage(address)


@pytest.mark.parametrize("listens", [False, True], ids=["refusing", "silent"])
def test_no_server(monkeypatch, listens):
    monkeypatch.setenv("SIMGEN_CARLA_TIMEOUT_S", "0.3")
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        if listens:
            ours.listen()
        address = f"127.0.0.1:{ours.getsockname()[1]}"
        with pytest.raises(RunError, match=f"no CARLA server answers at {address}"):
            CarlaStage(address)


def test_a_wrong_version_is_refused_before_anything_is_written(server, tmp_path):
    server.play(version="0.9.15")
    with pytest.raises(RunError, match=r"needs CARLA 0\.9\.16; the server at .* is 0\.9\.15"):
        generate(tmp_path / "out", server)
    assert not (tmp_path / "out").exists()


def test_a_missing_map_names_the_package_that_has_it(server, tmp_path):
    with pytest.raises(InputError, match=r"no map Town07.*AdditionalMaps.*Town01, Town03"):
        generate(tmp_path, server, towns=["Town01", "Town07"])
    assert not list(tmp_path.rglob("*.*"))
    with closing(CarlaStage(server.address)) as stage, pytest.raises(InputError, match="no map Town07"):
        stage.check_towns(["town10hd_opt", "Town07"])
    assert not server.state["loads"]


def test_without_the_extra_both_commands_say_what_to_install(server, tmp_path):
    venv.create(tmp_path / "env", symlinks=True)
    (packages,) = (tmp_path / "env").glob("lib/*/site-packages")
    for package in Path(sysconfig.get_path("platlib")).iterdir():
        if not package.name.startswith("carla"):
            (packages / package.name).symlink_to(package)
    for command in (["doctor"], ["generate", "smoke", "--out", tmp_path / "out", "--backend", "carla"]):
        command = [tmp_path / "env/bin/python", "-m", "simgen", *command, "--carla", server.address]
        run = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
        assert run.returncode == 1 and "Error: CARLA needs its extra" in run.stderr
        assert "pip install '.[carla]'" in run.stderr


@pytest.mark.parametrize(
    ("fault", "message"),
    [({"strike": "drop"}, "rgb sent nothing for frame"), ({"strike": "hang", "hang_s": 4}, "time-out")],
    ids=["drop", "hang"],
)
def test_a_fault_in_a_clip_ends_it_and_the_next_try_is_whole(server, impatient, fault, message):
    found = server.state["found"]
    with closing(CarlaStage(server.address)) as stage:
        server.play(**fault, after=IN_THE_CLIP)
        with pytest.raises(StageError, match=message):
            record(stage, SHORT)
        assert len(record(stage, SHORT)) == 6
    assert server.state["found"] == found


def test_a_server_that_dies_and_comes_back_costs_no_clip(server, impatient, tmp_path):
    server.play(strike="die", after=IN_THE_CLIP)
    with ThreadPoolExecutor() as threads:
        run = threads.submit(generate, tmp_path, server, clips=2)
        wait_for(lambda: server.process.poll() is not None or run.done())
        assert server.process.returncode == 1
        server.close()
        server.start()
        assert [len(clip) for clip in run.result()] == [6, 6]
    assert server.state["found"]["actors"] == [] and not server.state["found"]["settings"][0]


def test_a_server_that_stays_dead_is_given_up(server, capfd):
    stage = CarlaStage(server.address)
    record(stage, SHORT)
    server.close()
    stage.server.link.timeout_s = stage.server.link.greeting_s = 0.3
    stage.server.client.set_timeout(0.3)
    with pytest.raises(StageError, match="time-out"):
        record(stage, SHORT)
    with pytest.raises(RunError, match="no CARLA server answers"):
        record(stage, SHORT)
    stage.close()
    assert "could not be restored" in capfd.readouterr().err


def test_servers_share_the_clips_load_each_town_once_and_are_left_as_found(server, tmp_path):
    with closing(StandIn()) as other:
        found = server.state["found"]
        dataset = generate(tmp_path, server, other, towns=["Town01", "Town03"], weathers=["fog_day", "clear_night"])
        assert [len(clip) for clip in dataset] == [6] * 4
        for state in (server.state, other.state):
            assert state["loads"] and len(set(state["loads"])) == len(state["loads"]) and state["found"] == found


def test_ctrl_c_leaves_the_server_as_found(server, tmp_path):
    found = server.state["found"]
    run = start_long_run(server, tmp_path)
    os.killpg(run.pid, signal.SIGINT)
    run.communicate()
    assert run.returncode != 0 and server.state["found"] == found


def test_the_next_run_clears_up_after_one_that_was_killed(server, tmp_path):
    found = server.state["found"]
    run = start_long_run(server, tmp_path)
    os.killpg(run.pid, signal.SIGKILL)
    run.communicate()
    assert server.state["found"]["actors"]
    with closing(CarlaStage(server.address)) as stage:
        record(stage, SHORT)
    assert server.state["found"]["actors"] == [] and server.state["found"]["settings"] == found["settings"]


@pytest.mark.skipif(not Path("/proc/net/tcp").exists(), reason="reads Linux's table of sockets")
def test_the_client_opens_no_port_as_the_traffic_manager_would(server):
    def listening():
        rows = [line.split() for table in Path("/proc/net").glob("tcp*") for line in table.read_text().splitlines()]
        ours = {os.readlink(handle) for handle in Path("/proc/self/fd").iterdir() if handle.exists()}
        return {row[1] for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in ours}

    before = listening()
    with closing(CarlaStage(server.address)) as stage, socket.create_server(("127.0.0.1", 0)):
        record(stage, SHORT)
        assert len(listening() - before) == 1  # the one that was just opened here


def test_doctor_passes_a_sound_server_and_leaves_it_as_found(server):
    found = server.state
    result = CliRunner().invoke(main, ["doctor", "--carla", server.address])
    assert result.exit_code == 0 and server.state == found
    assert all(words in result.output for words in ("CARLA 0.9.16", "Town07 (import AdditionalMaps)", "agree within"))


@pytest.mark.parametrize(
    ("fault", "message"),
    [("radial_depth", "depth pictures"), ("stale", "depth pictures"), ("stuck", "was not at its place")],
)
def test_doctor_finds_a_server_whose_frames_are_wrong(server, fault, message):
    server.play(**{fault: True})
    result = CliRunner().invoke(main, ["doctor", "--carla", server.address])
    assert result.exit_code == 1 and message in result.output
