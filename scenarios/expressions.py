"""The settings of a scenario's referring expressions."""

from pydantic import Field

from sensors.settings import Settings, Whole

MAX_DURATION_S = 60  # in a longer clip every object does nearly everything


class Expressions(Settings):
    count: Whole = Field(4, ge=1, le=64)  # at most, in each clip
