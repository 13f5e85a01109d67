"""A clip's sound as one track."""

from collections.abc import Iterable

import numpy as np

from sensors.arrays import Array
from sensors.audio.settings import AudioSettings
from simgen.store.clips import Clip, Frame


def arrays_of(clip: Clip) -> dict[str, AudioSettings]:
    return {name: sensor for name, sensor in clip.sensors.items() if isinstance(sensor, AudioSettings)}


def sound_of(clip: Clip, sensor: str, indices: Iterable[int]) -> Array:
    """(channels, samples) of these frames, whether or not a filter has left them in. Those past the end are skipped."""
    return np.hstack([Frame(clip, index)[sensor].samples for index in indices if index < clip.frames])
