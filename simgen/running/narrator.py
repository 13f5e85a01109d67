"""Writes a clip's referring expressions from the labels of its frames."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from annotate.expressions.choosing import write_expressions
from annotate.expressions.tracks import Witness
from scenarios.plans import ClipPlan, seed_for
from scenarios.schema import Scenario
from sensors.arrays import Array


class Narrator:
    """It watches the rig's first camera."""

    def __init__(self, scenario: Scenario, plan: ClipPlan, tracks: Sequence[Mapping[str, Any]]) -> None:
        assert scenario.expressions
        self._count, self._camera = scenario.expressions.count, scenario.rig.lead
        self._coloured = scenario.sensors[self._camera].band == "colour" and not plan.conditions.night
        self._witness, self._seed = Witness(tracks, scenario.rate_hz), seed_for(plan.seed, "expressions")

    def see(self, frame: Mapping[str, Array]) -> None:
        boxes, poses = (frame[f"sensors/{self._camera}/{table}"] for table in ("boxes", "world_from_sensor"))
        self._witness.see(frame["time_ns"][0] * 1e-9, frame["objects"], boxes, poses[0, :3, 3])

    def expressions(self) -> list[dict[str, Any]]:
        rng = np.random.default_rng(self._seed)
        return list(map(asdict, write_expressions(self._witness.tracks(), self._count, self._coloured, rng)))
