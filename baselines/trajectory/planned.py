"""More flights to learn from: a predictor needs thousands, and planning one costs far less than recording it."""

from contextlib import suppress
from itertools import count

import numpy as np

from baselines.trajectory.flights import Flights, paths_in, scenario_of
from scenarios.errors import NoRoomError
from scenarios.motion import plan_motion
from scenarios.plans import plan_clip, seed_for
from scenarios.schema import Scenario
from scenarios.sites import open_ground
from simgen.store.clips import Clip

_DRAWN_PATHS = {"ellipse", "pilot"}  # any other could repeat a flight of the test split
_KEPT_KEYS = ("weathers", "duration_s", "rate_hz", "split", "drones", "rig")


def scenario_like(clip: Clip) -> Scenario | None:
    """The clip's own, with another seed. None for written paths, own airframes, or a rig that flies or tracks cars."""
    stored = scenario_of(clip)
    if stored.get("airframes") or {path["kind"] for path in paths_in(stored)} - _DRAWN_PATHS:
        return None
    if stored["rig"]["mount"] == "airborne" or stored["rig"].get("target") == "vehicle":
        return None
    keys = {key: stored[key] for key in _KEPT_KEYS} | {"seed": seed_for(stored["seed"], "planned")}
    return Scenario.model_validate(keys)


def planned_flights(scenario: Scenario, number: int) -> Flights | None:
    """Over open ground, with the weathers and airframes of the train split. None if there is no room."""
    weathers = len(scenario.weathers)
    plans = (plan_clip(scenario, 0, (number + turn) % weathers, 100 * number + turn) for turn in count())
    plan = next(plan for plan in plans if plan.split == "train")
    with suppress(NoRoomError):
        motion, times_s = plan_motion(scenario, plan, open_ground()), np.arange(scenario.frames) / scenario.rate_hz
        position_m = motion.positions(times_s)
        rig = np.array([motion.world_from_rig(time_s) for time_s in times_s])
        return Flights(list(range(1, len(plan.actors) + 1)), position_m, np.ones(position_m.shape[:2], bool), rig)
    return None
