"""Clip plans: plain data that says what one clip is, whatever other clips there are."""

import hashlib
from dataclasses import dataclass
from itertools import product

import numpy as np

from scenarios.airframes import AIRCRAFT, BIRDS
from scenarios.schema import Scenario
from scenarios.weathers import Conditions

SPLITS = ("train", "val", "test")
# Clips, sites and held-out groups are dealt to the splits in this order, round and round.
_DEAL = ("train", "val", "test", "train", "train", "train", "train")
SITES = 9 * len(_DEAL)  # in each town


def seed_for(*identity: object) -> int:
    return int.from_bytes(hashlib.sha256("/".join(map(str, identity)).encode()).digest()[:8]) >> 1


def split_of(position: int) -> str:
    """The split of a site's number, or of a place in a list."""
    return _DEAL[position % len(_DEAL)]


@dataclass(frozen=True)
class Actor:
    model: str
    lights: bool = False
    path: int = 0  # its place in a list of paths


@dataclass(frozen=True)
class ClipPlan:
    id: str
    seed: int
    town: str
    town_seed: int
    weather: str
    weather_weight: float
    conditions: Conditions
    split: str
    sites: tuple[int, ...]  # the first with room for the flights is used
    actors: tuple[Actor, ...]  # actor i has track id i + 1
    traffic: bool = False  # vehicles follow the actors, and depend on the site


def plan_clips(scenario: Scenario) -> list[ClipPlan]:
    """Every clip, town by town."""
    indices = product(range(len(scenario.towns)), range(len(scenario.weathers)), range(scenario.clips))
    return [plan_clip(scenario, *index) for index in indices]


def plan_clip(scenario: Scenario, town_index: int, weather_index: int, number: int) -> ClipPlan:
    town, weather = scenario.towns[town_index], scenario.weathers[weather_index]
    clip_id = f"{town}-{weather.name}-{number:05d}"
    seed = seed_for(scenario.seed, clip_id)
    rng = np.random.default_rng(seed)

    # A stride that shares no factor with the deal takes each town and weather through every split.
    pairs = len(scenario.towns) * len(scenario.weathers)
    turn = number * (pairs + (pairs % len(_DEAL) == 0)) + town_index * len(scenario.weathers) + weather_index
    by = "town" if scenario.photos else scenario.split.by  # each photograph is a town
    split = split_of({"town": town_index, "weather": weather_index}.get(by, turn))
    sites = rng.permutation([site for site in range(SITES) if split_of(site) == split])

    conditions = weather.sample(rng)
    actors = _cast(scenario, split, conditions.night, rng)
    where, traffic = tuple(sites.tolist()), scenario.traffic is not None
    # From the air every site sees the ground of the others, so each split gets a layout of its own. So does traffic,
    # which picks other sites: one of its training sites could be a test site without it.
    town_seed = seed_for(scenario.seed, town, *[split] * (scenario.rig.mount == "airborne"), *["traffic"] * traffic)
    return ClipPlan(
        clip_id, seed, town, town_seed, weather.name, weather.weight, conditions, split, where, actors, traffic
    )


def as_drawn(scenario: Scenario, plan: ClipPlan) -> Scenario:
    """The scenario with the clip's own draw from each of the rig's ranges.

    A key has one draw for all cameras, so that their lenses widen and narrow together.
    """
    rig = scenario.rig.drawn(lambda key: np.random.default_rng(seed_for(plan.seed, "rig", key)).random())
    return scenario.model_copy(update={"rig": rig})


def _cast(scenario: Scenario, split: str, night: bool, rng: np.random.Generator) -> tuple[Actor, ...]:
    names = list(scenario.drones.airframes)
    if scenario.split.by == "airframe":
        names = [name for position, name in enumerate(names) if split_of(position) == split]
    drones, birds = (rng.integers(*group.count, endpoint=True) for group in (scenario.drones, scenario.birds))
    # No airframe repeats before all have flown, which keeps them balanced.
    models = np.resize(rng.permutation(names), drones).tolist()
    lit = (night & (rng.random(drones) < scenario.drones.lights)).tolist()
    species = rng.choice(list(BIRDS), birds).tolist()
    paths = [int(rng.choice(scenario.paths_for(model))) for model in models]
    aircraft = rng.choice(list(AIRCRAFT), rng.integers(*scenario.aircraft.count, endpoint=True)).tolist()
    return (*map(Actor, models, lit, paths), *map(Actor, species), *(Actor(model, night) for model in aircraft))
