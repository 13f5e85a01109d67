from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field

from sensors import frames
from sensors.arrays import Array
from sensors.calibration import Fan
from sensors.settings import AnyCase, Offset, SensorSettings, Settings, Whole

MAX_MICROPHONES = 64
REFERENCE_PA = 20e-6


def pascals(level_db: float) -> float:
    return REFERENCE_PA * 10 ** (level_db / 20)


class Microphone(Settings):
    position_m: tuple[Offset, Offset, Offset] = (0, 0, 0)
    yaw_deg: float = Field(0, ge=-180, le=180)
    pitch_deg: float = Field(0, ge=-90, le=90)
    directivity: float = Field(0.5, ge=0, le=1)  # 0 is omnidirectional, 0.5 a cardioid and 1 a figure of eight


_CROSS = tuple(
    Microphone(position_m=(x, y, 0), yaw_deg=yaw)
    for x, y, yaw in ((0.25, 0, 0), (0, 0.25, 90), (-0.25, 0, 180), (0, -0.25, -90))
)


class AudioSettings(SensorSettings):
    axes = frames.FORWARD_LEFT_UP
    band = "sound"

    position_m: tuple[Offset, Offset, Offset] = (0, 0, 0.4)
    microphones: tuple[Microphone, ...] = Field(_CROSS, min_length=1, max_length=MAX_MICROPHONES)
    sample_rate_hz: Whole = Field(48_000, ge=8000, le=96_000)
    full_scale_db: float = Field(110, ge=60, le=140)
    self_noise_db: float = Field(24, ge=0, le=80)
    windscreen_db: float = Field(35, ge=0, le=100)
    ground: Annotated[Literal["any", "asphalt", "soil", "grass", "snow", "none"], AnyCase] = "any"
    background_db: float = Field(45, ge=0, le=90)
    cars_per_minute: float = Field(2, ge=0, le=60)
    songbirds: float = Field(1, ge=0, le=10)
    insects: float = Field(0, ge=0, le=10)
    helicopters: float = Field(0.05, ge=0, le=1)
    carrier: bool = True  # the rotors of an airborne rig's own drone

    @property
    def microphones_m(self) -> Array:
        return np.array([microphone.position_m for microphone in self.microphones])

    @property
    def facings(self) -> Array:
        """(microphones, 3): the way that each faces, times its directivity."""
        return np.array([frames.rotation(m.yaw_deg, m.pitch_deg)[:, 0] * m.directivity for m in self.microphones])

    @property
    def full_scale_pa(self) -> float:
        """The peak of the loudest sine that fits."""
        return 2**0.5 * pascals(self.full_scale_db)

    def sample_at(self, time_ns: int) -> int:
        """The first sample at or after a time. Sample n is taken at n / `sample_rate_hz`."""
        # Ticks are rounded to nanoseconds, so one that falls on a sample may be half of one late.
        return -((1 - time_ns) * self.sample_rate_hz // 10**9)

    def grid(self, rate_hz: float) -> Fan:
        """One cell, which takes in the whole sphere."""
        return Fan(1, 1, 2 * np.pi, np.pi, handed=1.0)

    def expected_bytes(self, rate_hz: float, ideal: bool, actors_sr: float) -> float:
        return self.sample_rate_hz / rate_hz * len(self.microphones) * (3.6 if ideal else 1.25)

    def made_ideal(self) -> Self:
        unheard = dict.fromkeys(("cars_per_minute", "songbirds", "insects", "helicopters"), 0.0)
        return self.model_copy(update={"ground": "none", "carrier": False, **unheard})
