"""The panel of a microphone array: some seconds of its spectrogram, and the level of each object."""

import cv2
import numpy as np
from scipy import fft

from sensors.arrays import Array
from simgen.store.clips import Frame
from simgen.store.sound import sound_of
from simgen.views.drawing import WHITE, blank, track_colour, write

_PAGE_S, _WINDOW_S, _TOP_HZ = 4.0, 0.04, 8000
_SCALE_DB = (-10, 40)  # in each hertz; the same for all clips, so that a faint drone looks faint
_LEVELS_SHOWN = 7


def spectrogram_db(pressure_pa: Array, rate_hz: int, columns: int) -> Array:
    """(bins, columns) of the level in each hertz, from 0 Hz up to the top of the panel."""
    length = round(_WINDOW_S * rate_hz)
    window = np.hanning(length).astype(np.float32)
    centres = ((np.arange(columns) + 0.5) * len(pressure_pa) / columns).astype(int)
    pieces = np.lib.stride_tricks.sliding_window_view(np.pad(pressure_pa, length // 2), length)[centres]
    power = np.abs(fft.rfft(pieces * window)[:, : round(_TOP_HZ * _WINDOW_S)].T) ** 2
    return 10 * np.log10(2 * power / (rate_hz * window @ window) / 20e-6**2 + 1e-9)


def sound_panel(frame: Frame, name: str, size: tuple[int, int], strip: int, text: float) -> Array:
    """Of the first microphone. A line marks the frame's tick."""
    (width, height), reading, rate_hz = size, frame[name], frame.clip.details["rate_hz"]
    count = min(round(_PAGE_S * rate_hz), frame.clip.frames)
    first = min(frame.index // count * count, frame.clip.frames - count)
    pressure_pa = sound_of(frame.clip, name, range(first, first + count))[0] * reading.settings.full_scale_pa
    levels = np.interp(spectrogram_db(pressure_pa, reading.sample_rate_hz, width), _SCALE_DB, (0, 255))
    panel, top_hz = blank(height + strip, width), len(levels) / _WINDOW_S
    shades = cv2.resize(levels[::-1].astype(np.uint8), size, interpolation=cv2.INTER_AREA)
    panel[:height] = cv2.applyColorMap(shades, cv2.COLORMAP_MAGMA)[..., ::-1]
    panel[:height, min((frame.index + 1 - first) * width // count, width - 1)] = WHITE
    for hertz in range(2000, int(top_hz) - 500, 2000):
        write(panel, f"{hertz // 1000} kHz", 6, height * (1 - hertz / top_hz) + 5, size=0.45 * text)
    title = name if name == reading.settings.kind else f"{name} ({reading.settings.kind})"
    write(
        panel,
        f"{title}, {first / rate_hz:.1f} to {(first + count) / rate_hz:.1f} s",
        12 * text,
        26 * text,
        size=0.7 * text,
    )
    levels_db = reading.levels_db
    vehicles = sorted((n for n in levels_db if n and reading.is_vehicle(n)), key=lambda n: -levels_db[n])
    for place, number in enumerate([*(n for n in levels_db if n not in vehicles), *vehicles][: _LEVELS_SHOWN + 1]):
        colour, x, level_db = track_colour(number) if number else WHITE, place * strip + 6, levels_db[number]
        write(panel, str(number or "other"), x, height + 0.4 * strip, colour, 0.55 * text)
        write(panel, f"{level_db:.0f} dB" if level_db > 0 else "silent", x, height + 0.7 * strip, colour, 0.55 * text)
    return panel
