"""Each clip's sound as a WAV file with a channel for each microphone, and its labels beside it."""

import json
from typing import Any

import numpy as np
from scipy.io import wavfile

from sensors import frames
from sensors.audio.settings import AudioSettings
from simgen.export.job import Job
from simgen.store.clips import Frame
from simgen.store.sound import arrays_of


def write(job: Job) -> None:
    for clip in job.dataset:
        arrays, folder = arrays_of(clip), job.subfolder(clip.split)
        for name, array in arrays.items():
            stored = np.vstack([Frame(clip, index)[name].rows("samples") for index in range(clip.frames)])
            wavfile.write(folder / f"{clip.id}-{name}.wav", array.sample_rate_hz, stored)
        labels = [{name: _labels(frame, name, array) for name, array in arrays.items()} for frame in job.frames(clip)]
        for name, array in arrays.items():
            record = {"clip": clip.id, "town": clip.town, "weather": clip.weather}
            record |= array.model_dump(include={"sample_rate_hz", "full_scale_db", "microphones"})
            (folder / f"{clip.id}-{name}.json").write_text(
                json.dumps(record | {"frames": [own[name] for own in labels]})
            )


def _labels(frame: Frame, name: str, array: AudioSettings) -> dict[str, Any]:
    reading, stop = frame[name], array.sample_at(frame.time_ns)
    levels_db = {number: level if np.isfinite(level) else None for number, level in reading.levels_db.items()}
    objects = []
    for label in frame.objects:
        x, y, z = (frames.invert(reading.world_from_sensor) @ label.world_from_object)[:3, 3].tolist()
        azimuth, elevation = np.degrees([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))]).tolist()
        objects.append(
            {key: getattr(label, key) for key in ("track_id", "category", "model", "difficulty")}
            | {"position_m": [x, y, z], "azimuth_deg": azimuth, "elevation_deg": elevation}
            | {"level_db": levels_db[label.track_id]}
        )
    times = {"frame": frame.index, "time_ns": frame.time_ns, "samples": [stop - len(reading.rows("samples")), stop]}
    return times | {"other_db": levels_db[0], "objects": objects}
