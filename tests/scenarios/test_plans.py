from collections import Counter, defaultdict

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from annotate import difficulty
from scenarios.airframes import FLYERS, PAPER_AIRFRAMES
from scenarios.loading import load_scenario
from scenarios.motion import plan_motion
from scenarios.plans import plan_clips
from scenarios.sites import open_ground


def plans_of(preset, **overrides):
    return plan_clips(load_scenario(preset, overrides))


def splits_by(plans, keys):
    found = defaultdict(set)
    for plan in plans:
        for key in keys(plan):
            found[key].add(plan.split)
    return found


def test_the_papers_preset_has_its_size_and_every_town_and_weather_in_every_split():
    plans = plans_of("uav-mm3d")
    assert len(plans) * load_scenario("uav-mm3d").frames == pytest.approx(400_000, rel=0.01)
    groups = splits_by(plans, lambda plan: [(plan.town, plan.weather)])
    assert len(groups) == 32 and all(splits == {"train", "val", "test"} for splits in groups.values())
    assert len({plan.seed for plan in plans}) == len(plans)
    assert {plan.split for plan in plans_of("demo")} == {"train", "val", "test"}


@pytest.mark.parametrize("by", ["site", "town", "weather", "airframe"])
def test_splits_share_no_site_nor_what_is_held_out(by):
    plans = plans_of("uav-mm3d", clips=8, split={"by": by}, birds={"count": 0})
    held = {
        "site": lambda p: [],
        "town": lambda p: [p.town],
        "weather": lambda p: [p.weather],
        "airframe": lambda p: [a.model for a in p.actors],
    }[by]
    groups = splits_by(plans, lambda plan: [*held(plan), *((plan.town, site) for site in plan.sites)])
    assert all(len(splits) == 1 for splits in groups.values()) and {plan.split for plan in plans} == {
        "train",
        "val",
        "test",
    }


def test_more_clips_leave_the_first_ones_as_they_were():
    assert set(plans_of("uav-mm3d", clips=3)) < set(plans_of("uav-mm3d", clips=5))
    assert not set(plans_of("uav-mm3d", clips=1, seed=1)) & set(plans_of("uav-mm3d", clips=1))


def test_the_papers_statistics():
    scenario, rows = load_scenario("uav-mm3d"), []
    plans = plan_clips(scenario)
    models = Counter(actor.model for plan in plans for actor in plan.actors if actor.model in PAPER_AIRFRAMES)
    assert len(models) == 7 and max(models.values()) < 1.1 * min(models.values())
    assert {sum(actor.model in models for actor in plan.actors) for plan in plans} == set(range(1, 8))
    for plan in plans[::5]:
        motion = plan_motion(scenario, plan, open_ground())
        for actor, poses in zip(
            plan.actors, motion.at(np.linspace(0, 20, 20)).world_from_object.swapaxes(0, 1), strict=True
        ):
            if actor.model in models:
                distance = np.linalg.norm(poses[:, :3, 3] - motion.rig_pose[:3, 3], axis=1)
                score = distance / max(FLYERS[actor.model].size_m) * plan.weather_weight
                rows.append(
                    np.column_stack(
                        [distance, score, Rotation.from_matrix(poses[:, :3, :3]).as_euler("ZYX", degrees=True)]
                    )
                )
    distance, score, _, pitch, roll = np.vstack(rows).T
    assert distance.min() > 19.5 and distance.max() < 60.5 and distance.std() > 8
    assert min(np.ptp(np.quantile(angle, (0.025, 0.975))) for angle in (pitch, roll)) > 35
    levels = Counter(map(difficulty.level, score))
    assert min(levels[level] for level in ("easy", "moderate", "hard")) > len(score) / 5


def test_long_range_has_empty_skies_dark_drones_and_wings():
    plans = plans_of("long-range")
    drones = [[actor for actor in plan.actors if FLYERS[actor.model].category == "drone"] for plan in plans]
    at_night = {
        actor.lights for plan, actors in zip(plans, drones, strict=True) if plan.conditions.night for actor in actors
    }
    assert [] in drones and at_night == {True, False}
    assert {"fixed_wing", "racer"} < {actor.model for actors in drones for actor in actors}
