import json
import multiprocessing
import pickle
import shutil
import subprocess
import sys

import cv2
import h5py
import numpy as np
import pytest

import simgen
from sensors.dvs.reading import EVENT
from simgen.store.shard import Shard, fault_of, fingerprint
from simgen.store.writer import write_shard
from tests.processes import ROOT


@pytest.mark.parametrize("seed", range(4))
def test_tables_of_any_length_come_back_through_our_reader_and_through_hdf5s(tmp_path, seed):
    rng = np.random.default_rng(seed)

    def rows(dtype, count, *shape):
        return np.frombuffer(rng.bytes(count * int(np.prod(shape)) * np.dtype(dtype).itemsize), dtype).reshape(
            count, *shape
        )

    frames = [
        {
            "a/events": rows(EVENT, rng.choice([0, 1, 5041, 20_000])),
            "a/encoded": rows("u1", rng.integers(200_000)),
            "range": rows("<u2", 7, 33),
            "never": rows("<i8", 0),
        }
        for _ in range(6)
    ]
    with write_shard(tmp_path / "s.h5") as writer:
        for frame in frames:
            writer.append(frame)
    shard = Shard(tmp_path / "s.h5")
    for table in frames[0]:
        assert np.array_equal(shard.file[table][()], np.concatenate([frame[table] for frame in frames]))
        assert all(np.array_equal(shard.rows(table, index), frame[table]) for index, frame in enumerate(frames))


def test_an_unfinished_shard_leaves_nothing(tmp_path):
    with pytest.raises(KeyboardInterrupt), write_shard(tmp_path / "s.h5") as writer:
        writer.append({"x": np.zeros(3)})
        raise KeyboardInterrupt
    assert not list(tmp_path.iterdir())


def test_plain_h5py_reads_a_shard_as_the_docs_say(smoke):
    with h5py.File(smoke[0].path) as shard:
        start, stop, _ = shard["sensors/rgb/encoded_index"][3]
        picture = cv2.imdecode(shard["sensors/rgb/encoded"][start:stop], cv2.IMREAD_COLOR_RGB)
        assert shard.attrs["format_version"] == 1 and json.loads(shard.attrs["clip"])["backend"] == "embedded"
        assert json.loads(shard.attrs["scenario"])["towns"] == ["Town01"]
        np.testing.assert_allclose(json.loads(shard.attrs["sensors"])["ir"]["intrinsics"], smoke[0][0]["ir"].intrinsics)
    assert picture.shape == (180, 320, 3) and np.array_equal(picture, smoke[0][3]["rgb"].image)


def test_the_reader(smoke):
    (clip,) = smoke
    assert (clip.town, clip.weather, clip.weather_weight, clip.split, len(clip)) == (
        "Town01",
        "clear_day",
        1,
        "train",
        15,
    )
    assert (
        smoke.split("train") == [clip]
        and clip[-1].time_ns == 10**9
        and list(clip[0]) == ["rgb", "ir", "dvs", "lidar", "radar"]
    )
    assert clip.details["id"] == clip.id and clip.details["conditions"]["sun_elevation_deg"] > 0
    frame = clip[7]
    for number, label in enumerate(frame.objects, start=1):
        distance_m = np.linalg.norm(label.world_from_object[:3, 3] - frame["rgb"].world_from_sensor[:3, 3])
        assert (label.track_id, label.category, label.difficulty) == (number, "drone", "easy")
        assert (label.distance_m, label.difficulty_score) == pytest.approx(
            (distance_m, distance_m / label.size_m.max())
        )
        assert all(frame[name].returns[number] == (frame[name].track_id == number).sum() for name in ("lidar", "radar"))
    assert all(reading.time_ns == frame.time_ns for reading in frame.values())
    with pytest.raises(KeyError, match="rgb, ir"):
        frame["audio"]
    with pytest.raises(IndexError, match="has 15"):
        clip[15]


def test_changing_what_was_read_does_not_change_the_next_read(smoke):
    smoke[0][0].objects[0].world_from_object[:] = 0
    assert smoke[0][0].objects[0].world_from_object[3, 3] == 1


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_open_clips_can_be_sent_to_other_processes(smoke, method):
    frames = pickle.loads(pickle.dumps(smoke))[0][:4]
    times = [frame.time_ns for frame in frames]
    with multiprocessing.get_context(method).Pool(2) as pool:
        assert pool.starmap(getattr, [(frame, "time_ns") for frame in frames]) == times


def test_no_flipped_byte_is_read_in_silence(smoke, tmp_path):
    def everything(folder):
        found = []
        for frame in simgen.open_dataset(folder)[0]:
            found += [
                frame.time_ns,
                [(o.model, o.world_from_object.tolist()) for o in frame.objects],
                frame["dvs"].events.tobytes(),
            ]
            found += [frame[name].encoded for name in ("rgb", "ir")] + [
                frame[name].points_m.tobytes() for name in ("lidar", "radar")
            ]
        return found

    truth, whole, refused = everything(smoke.folder), smoke[0].path.read_bytes(), 0
    places = np.r_[np.random.default_rng(0).integers(len(whole), size=25), 600:12_000:600]
    for place in places.tolist():
        path = shutil.copytree(smoke.folder, tmp_path / str(place)) / "shards" / smoke[0].path.name
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0x10]) + whole[place + 1 :])
        assert fault_of(path, fingerprint(smoke.scenario)) == "truncated or altered"
        try:
            assert everything(path.parents[1]) == truth
        except simgen.ShardError:
            refused += 1
    assert refused > 10


def test_a_newer_format_is_refused_by_name(smoke, tmp_path):
    folder = shutil.copytree(smoke.folder, tmp_path / "copy")
    with h5py.File(folder / "shards" / smoke[0].path.name, "r+") as shard:
        shard.attrs["format_version"] = 2
    with pytest.raises(simgen.ShardError, match=f"{smoke[0].id}.h5 has format version 2"):
        simgen.open_dataset(folder)[0][0].objects  # noqa: B018


def test_reading_loads_no_heavy_library(smoke):
    script = f"""
import sys, simgen
frame = simgen.open_dataset({str(smoke.folder)!r})[0][0]
frame["rgb"].image, frame["ir"].boxes, frame["dvs"].events, frame["lidar"].points_m, frame["radar"].points_m
simgen.open_dataset({str(smoke.folder)!r}).select(difficulty="easy").labels()
print(sorted({{"mitsuba", "drjit", "torch", "carla", "open3d", "scipy"}} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True, cwd=ROOT).strip() == "[]"
