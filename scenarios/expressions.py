"""The settings of a scenario's referring expressions."""

from pydantic import Field

from scenarios.fields import KeyedError
from scenarios.rigs import Rig
from sensors.settings import CameraSettings, Settings, Whole

_LONGEST_S = 60  # in a longer clip every object does nearly everything


class Expressions(Settings):
    count: Whole = Field(4, ge=1, le=64)  # at most, in each clip

    def check(self, rig: Rig, duration_s: float) -> None:
        if not isinstance(rig.sensors[rig.lead], CameraSettings):
            raise KeyedError(("expressions",), "are about what a camera shows; add one to rig.sensors")
        if duration_s > _LONGEST_S:
            raise KeyedError(
                ("duration_s",), f"expressions need clips of {_LONGEST_S} s or less; about 10 s suits them"
            )
