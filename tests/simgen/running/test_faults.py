"""Runs that are hurt, as real processes."""

import os
import shutil
import signal
import subprocess
import sys

import h5py
import pytest

import simgen
from simgen.running import pool
from tests.processes import ROOT, SIMGEN, contents, in_namespaces, members, run, start, wait_for

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="looks for processes in /proc")


def in_mid_run(folder):
    wait_for(lambda: list(folder.glob("shards/*.h5")) and list(folder.glob("shards/.*.partial")))


def only_shards(folder):
    return all(path.suffix == ".h5" for path in (folder / "shards").iterdir())


def test_two_workers_give_the_same_data_as_one(job, expected, tmp_path):
    assert run(*job, "--out", tmp_path, "--workers", 2).returncode == 0
    assert contents(tmp_path) == expected and len(set(expected.values())) == 4


def test_workers_are_replaced_after_some_clips_with_no_change_of_data(job, expected, tmp_path, monkeypatch):
    started, start_process = [], pool.LocalWorker._start
    monkeypatch.setattr(pool, "CLIPS_PER_PROCESS", 3)
    monkeypatch.setattr(pool.LocalWorker, "_start", lambda worker: started.append(start_process(worker)))
    simgen.generate("smoke", tmp_path, overrides=job[3::2], workers=1, progress=False)
    assert len(started) == 2 and contents(tmp_path) == expected


def test_parts_and_whole_runs_share_a_folder(job, expected, tmp_path):
    runs = [start(*job, "--out", tmp_path / "new", "--workers", 1, "--part", part) for part in ("1/2", "2/2", "1/1")]
    assert [process.wait() for process in runs] == [0, 0, 0]
    assert contents(tmp_path / "new") == expected and only_shards(tmp_path / "new")


def test_a_part_makes_only_its_own_clips(job, expected, tmp_path):
    assert run(*job, "--out", tmp_path, "--part", "2/4").returncode == 0
    assert contents(tmp_path) == dict([list(expected.items())[1]])
    assert len(simgen.open_dataset(tmp_path).missing) == 3


@pytest.mark.parametrize("blow", ["ctrl-c", "kill -9"])
def test_a_stopped_run_goes_on_and_leaves_no_process(job, expected, tmp_path, blow):
    process = start(*job, "--out", tmp_path, "--workers", 1)
    in_mid_run(tmp_path)
    os.killpg(process.pid, signal.SIGINT) if blow == "ctrl-c" else process.kill()
    assert process.wait() != 0 and "Traceback" not in process.stderr.read()
    wait_for(lambda: not members(process))
    kept = {path: path.stat().st_mtime_ns for path in tmp_path.glob("shards/*.h5")}
    assert len(kept) < 4 and contents(tmp_path).items() <= expected.items()
    assert not list(tmp_path.glob("shards/.*.partial"))

    assert run(*job, "--out", tmp_path).returncode == 0
    assert contents(tmp_path) == expected and only_shards(tmp_path)
    assert all(path.stat().st_mtime_ns == stamp for path, stamp in kept.items())


def test_a_killed_worker_costs_one_try(job, expected, tmp_path):
    process = start(*job, "--out", tmp_path, "--workers", 1)
    in_mid_run(tmp_path)
    (worker,) = set(members(process)) - {process.pid}
    os.kill(worker, signal.SIGKILL)
    assert process.wait() == 0 and "tried again" in process.stderr.read()
    assert contents(tmp_path) == expected and only_shards(tmp_path) and not members(process)


def test_a_clip_that_keeps_failing_is_reported_and_the_rest_are_made(job, unbroken, expected, tmp_path):
    shutil.copy(unbroken / "dataset.json", tmp_path)
    (tmp_path / "shards/.Town01-rain_night-00000.partial").mkdir(parents=True)  # its shard cannot be written
    result = run(*job, "--out", tmp_path)
    assert result.returncode == 1 and result.stderr.count("tried again") == 2
    assert "1 of 4 clips were not made" in result.stderr and "Town01-rain_night-00000: " in result.stderr
    assert contents(tmp_path) == dict(list(expected.items())[1:])


def test_a_disk_that_fills_in_mid_run(job, expected, tmp_path):
    (tmp_path / "disk").mkdir()
    script = """
        mount -t tmpfs -o size=64m tmpfs "$HERE/disk" || exit 9
        "$@" --out "$HERE/disk/data" --workers 1 & run=$!
        until ls "$HERE"/disk/data/shards/*.h5 >/dev/null 2>&1; do sleep 0.02; done
        cat /dev/zero > "$HERE/disk/ballast" 2>/dev/null
        wait $run; echo "first: $?"
        cp -r "$HERE/disk/data" "$HERE/when-full"
        rm "$HERE/disk/ballast"
        "$@" --out "$HERE/disk/data"; echo "second: $?"
        cp -r "$HERE/disk/data" "$HERE/afterwards"
    """
    command = [*in_namespaces("--mount"), "sh", "-c", script, "sh", *SIMGEN, *job]
    result = subprocess.run(
        command, env=os.environ | {"HERE": str(tmp_path)}, capture_output=True, text=True, cwd=ROOT, timeout=200
    )
    assert "first: 1" in result.stdout and "the disk is full" in result.stderr and "second: 0" in result.stdout
    assert contents(tmp_path / "when-full").items() < expected.items()
    assert contents(tmp_path / "afterwards") == expected


def test_too_little_disk_is_said_before_the_run(tmp_path):
    result = run(
        "generate",
        "uav-mm3d",
        "--out",
        tmp_path / "new",
        "--set",
        "clips=300",
        "--set",
        "duration_s=600",
        "--set",
        "rate_hz=240",
    )
    assert result.returncode == 1 and "GB free" in result.stderr and not (tmp_path / "new").exists()


def test_raising_clips_extends_a_dataset(job, expected, tmp_path):
    assert run(*job, "--set", "clips=2", "--out", tmp_path).returncode == 0
    before = {clip.id: (clip.split, clip.path.stat().st_mtime_ns) for clip in simgen.open_dataset(tmp_path)}
    assert run(*job, "--out", tmp_path).returncode == 0
    after = {clip.id: (clip.split, clip.path.stat().st_mtime_ns) for clip in simgen.open_dataset(tmp_path)}
    assert len(before) == 2 and before.items() < after.items() and contents(tmp_path) == expected


def test_any_other_change_is_refused_by_name(job, unbroken, expected):
    result = run(*job, "--set", "seed=1", "--set", "rig.sensors.ir.width=64", "--set", "clips=3", "--out", unbroken)
    assert result.returncode == 2 and contents(unbroken) == expected
    for difference in (
        "seed (0 there, 1 here)",
        "rig.sensors.ir.width (320 there, 64 here)",
        "clips (4 there, 3 here)",
    ):
        assert difference in result.stderr


def test_damaged_shards_are_named_never_read_and_made_again(job, unbroken, expected, tmp_path):
    folder = shutil.copytree(unbroken, tmp_path / "copy")
    assert run("verify", folder).returncode == 0
    cut, altered, missing, whole = sorted(folder.glob("shards/*.h5"))
    os.truncate(cut, cut.stat().st_size // 2)
    with h5py.File(altered, "r+") as shard:
        shard["sensors/lidar/range"][5, 5] += 1
    missing.unlink()

    result = run("verify", folder)
    assert result.returncode == 1 and whole.name not in result.stdout
    assert all(
        f"{path.name}: {fault}" in result.stdout
        for path, fault in ((cut, "trunc"), (altered, "trunc"), (missing, "missing"))
    )
    for clip in simgen.open_dataset(folder)[:2]:
        with pytest.raises(simgen.ShardError, match=clip.id):
            clip[0]["lidar"].points_m  # noqa: B018

    assert run(*job, "--out", folder).returncode == 0
    assert contents(folder) == expected and run("verify", folder).returncode == 0


def test_a_whole_shard_of_another_dataset_is_named_not_read_and_not_deleted(job, unbroken, smoke, tmp_path):
    folder = shutil.copytree(unbroken, tmp_path / "copy")
    stranger = shutil.copy(smoke[0].path, simgen.open_dataset(folder)[0].path)
    assert f"{stranger.name}: of another" in run("verify", folder).stdout
    with pytest.raises(simgen.ShardError, match="of another"):
        simgen.open_dataset(folder)[0][0].objects  # noqa: B018
    assert run(*job, "--out", folder).returncode == 2 and stranger.read_bytes() == smoke[0].path.read_bytes()


def test_without_llvm_the_message_says_how_to_install_it(tmp_path):
    environment = os.environ | {"DRJIT_LIBLLVM_PATH": str(tmp_path / "none.so"), "CUDA_VISIBLE_DEVICES": ""}
    result = run("generate", "smoke", "--out", tmp_path / "new", env=environment)
    assert result.returncode == 1 and "install -y llvm" in result.stderr and "Traceback" not in result.stderr
    assert not (tmp_path / "new").exists()
