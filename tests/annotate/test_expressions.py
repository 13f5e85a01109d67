import json
import re
from collections import Counter
from contextlib import suppress

import numpy as np
import pytest

import simgen
from annotate.expressions.events import EVENTS, RELATIONS
from annotate.expressions.tracks import ROAD_CATEGORIES
from annotate.expressions.wording import sentence, sentence_without_motion
from scenarios.airframes import VEHICLES
from scenarios.errors import NoRoomError
from scenarios.plans import plan_clips
from scenarios.sites import open_ground
from sensors import frames
from sensors.calibration import Pinhole
from tests.annotate.planned import filmed, narrated, planned_clip
from tests.annotate.viewer import Viewer

DRONES = {
    "towns": "all",
    "clips": 12,
    "duration_s": 10,
    "rate_hz": 5,
    "drones": {"count": 3, "airframes": "matrice_600", "path": {"kind": "pilot", "range_m": [8, 35]}},
    "birds.count": [0, 1],
    "rig.sensors.rgb": {"width": 1280, "height": 720},
}


@pytest.fixture(scope="module")
def clips():
    found = []
    for preset, overrides in (("more-uav", {"clips": 60, "split.by": "site"}), ("demo", DRONES)):
        scenario = simgen.load_scenario(preset, overrides | {"weathers": "clear_day", "expressions.count": 64})
        for plan in plan_clips(scenario):
            with suppress(NoRoomError):
                found.append(planned_clip(scenario, plan, open_ground()))
    assert len(found) >= 200
    return [(Viewer(clip), each) for clip in found for each in clip.expressions]


def test_each_expression_picks_out_its_target_and_nothing_else(clips):
    for viewer, expression in clips:
        assert viewer.picks(expression["form"]) == [expression["track_id"]], expression
    told = Counter(stage["event"] for _, each in clips for stage in each["form"]["stages"])
    assert len(clips) > 500 and len(told) >= len(EVENTS) - 3, told
    assert told.keys() >= {"hovers", "climbs", "descends", "approaches", "recedes"}


@pytest.mark.parametrize(("word", "opposite"), [("turns_left", "turns_right"), ("follows", "leads"), ("early", "late")])
def test_the_second_reading_objects_to_the_opposite(clips, word, opposite):
    still_fits = [
        each["track_id"] in viewer.picks(json.loads(form.replace(word, opposite)))
        for viewer, each in clips
        if word in (form := json.dumps(each["form"]))
    ]
    assert len(still_fits) >= 10 and np.mean(still_fits) < 0.3  # some do both


def test_each_expression_needs_its_motion_words_and_happens_in_view(clips):
    for viewer, expression in clips:
        form, target, tracks = expression["form"], expression["track_id"] - 1, viewer.clip.tracks
        assert viewer.shown[target].mean() >= 0.9
        twins = [
            i
            for i, track in enumerate(tracks)
            if track["category"] == form["category"] and form["colour"] in (None, track["colour"])
        ]
        assert target in twins and (viewer.shown[twins].mean(axis=1) >= 0.9).sum() >= 2
        for stage in form["stages"]:
            during = np.arange(*np.searchsorted(viewer.clip.times_s, (stage["start_s"] - 0.01, stage["end_s"] + 0.01)))
            other = stage["other"] and stage["other"]["track_id"] - 1
            assert any(viewer.does(target, stage["event"], t, other) for t in during[:-1]), expression
            assert all(viewer.shown[i, during].mean() >= 0.5 for i in (target, other) if i is not None), expression


def test_expressions_are_as_long_and_as_mixed_as_the_papers(clips):
    on_roads = [each for _, each in clips if each["form"]["category"] != "drone"]
    stages = [each["form"]["stages"] for each in on_roads]
    assert np.mean([len(each["text"].split()) for each in on_roads]) == pytest.approx(11, abs=1)
    assert np.mean([len(each) > 1 for each in stages]) == pytest.approx(0.394, abs=0.06)
    assert np.mean([any(stage["other"] for stage in each) for each in stages]) == pytest.approx(0.286, abs=0.06)
    assert len({each["text"] for each in on_roads}) > 0.85 * len(on_roads)


TIMES_S = np.arange(1, 51) / 5


def car(start_m=0j, heading_deg=0, turn_deg=0, least_mps=5, colour="white", category="car"):
    """It drives at 5 m/s. In the middle of the clip it turns, and slows to `least_mps`."""
    heading = np.exp(1j * np.radians(heading_deg + turn_deg * ((TIMES_S - 4) / 2).clip(0, 1)))
    velocity = heading * np.interp(TIMES_S, (3, 6), (5, least_mps))
    place = start_m + np.cumsum(velocity) / 5
    turned = np.array([frames.rotation(np.degrees(np.angle(way))) for way in heading])
    poses = frames.pose(turned, np.c_[place.real, place.imag, np.full(len(place), 0.7)])
    track = {"category": category, "colour": colour, "size_m": (4.5, 1.8, 1.4)}
    return track, poses, np.c_[velocity.real, velocity.imag, 0 * TIMES_S]


def said_of_the_first(*cars, hidden_s=(0, 0), camera_yaw_deg=0, **overrides):
    """Seen from above. Gives every event that is named, and every colour."""
    scenario = simgen.load_scenario("more-uav", {"rate_hz": 5, "expressions.count": 64, "split.by": "site"} | overrides)
    tracks, poses, velocities = zip(*cars, strict=True)
    camera = (
        frames.pose(frames.rotation(camera_yaw_deg, -90), np.array([0, 0, 100.0]))
        @ scenario.sensors["rgb"].rig_from_sensor
    )
    states = np.stack(poses, axis=1), np.stack(velocities, axis=1)
    clip = filmed(tracks, TIMES_S, *states, np.array([camera] * 50), Pinhole(900, 900, 400), open_ground().heights)
    clip.boxes[(hidden_s[0] < TIMES_S) & (hidden_s[1] > TIMES_S), 0] = 0
    forms = [
        each["form"]
        for plan in plan_clips(scenario)[:4]
        for each in narrated(clip, scenario, plan)
        if each["track_id"] == 1
    ]
    return {stage["event"] for form in forms for stage in form["stages"]} | {form["colour"] for form in forms}


@pytest.mark.parametrize(("heading_deg", "camera_yaw_deg"), [(0, 0), (180, 0), (-90, 45), (135, 200)])
def test_left_is_the_vehicles_own(heading_deg, camera_yaw_deg):
    rival = car(-30 - 30j, heading_deg)
    for turn_deg, said, unsaid in ((90, "turns_left", "turns_right"), (-90, "turns_right", "turns_left")):
        words = said_of_the_first(car(0, heading_deg, turn_deg), rival, camera_yaw_deg=camera_yaw_deg)
        assert said in words and unsaid not in words


@pytest.mark.parametrize(
    ("target", "clear_rival", "borderline_rival", "event"),
    [
        ({"turn_deg": 90}, {"turn_deg": 10}, {"turn_deg": 40}, "turns_left"),
        ({"least_mps": 0}, {"least_mps": 3}, {"least_mps": 1.2}, "stops"),
        ({"turn_deg": 90}, {"turn_deg": 90, "colour": "red"}, {"turn_deg": 90, "colour": "grey"}, "turns_left"),
        ({"turn_deg": 90}, {"turn_deg": 90, "category": "bus"}, {"turn_deg": 90, "category": "van"}, "turns_left"),
    ],
)
def test_a_borderline_rival_rules_a_sentence_out(target, clear_rival, borderline_rival, event):
    cars = car(**target), car(-40j)
    assert event in said_of_the_first(*cars, car(40j, **clear_rival))
    assert event not in said_of_the_first(*cars, car(40j, **borderline_rival))


def test_nothing_is_said_that_is_slight_hidden_or_needless():
    assert "turns_left" in said_of_the_first(car(turn_deg=70), car(-40j), hidden_s=(8, 9))
    assert not said_of_the_first(car(turn_deg=50), car(-40j))
    assert not said_of_the_first(car(turn_deg=70), car(-40j), hidden_s=(4.5, 5.5))
    assert not said_of_the_first(car(turn_deg=70), car(-40j), hidden_s=(7, 9))
    assert not said_of_the_first(car(turn_deg=70), car(-40j, category="bus"))


def test_a_target_is_not_given_away_by_being_the_only_look_alike_that_moves():
    parked = [(track, poses[[0] * 50], 0 * velocities) for track, poses, velocities in (car(-20j), car(-30j))]
    assert not said_of_the_first(car(turn_deg=90), *parked)
    # Alone, the parked one is a target too.
    assert "turns_left" in said_of_the_first(car(turn_deg=90), parked[0])
    assert "keeps_still" in said_of_the_first(parked[0], car(turn_deg=90))


def test_at_night_no_colour_is_named_or_relied_on():
    cars = car(turn_deg=90), car(-40j)
    assert said_of_the_first(*cars, weathers="clear_night") >= {"turns_left", None}
    assert "white" in said_of_the_first(*cars) - said_of_the_first(*cars, weathers="clear_night")
    assert not said_of_the_first(*cars, car(40j, turn_deg=90, colour="red"), weathers="clear_night")


def test_an_overtaking_car_is_told_from_the_one_that_it_overtakes():
    fast, slow = car(-22 + 3.5j), car(-10, least_mps=1.5)
    assert "overtakes" in said_of_the_first(fast, slow) - said_of_the_first(slow, fast)


def test_every_event_has_grammatical_words_that_keep_its_side():
    rng = np.random.default_rng(0)
    words = set()
    for event in EVENTS:
        other = {"category": "freight_car", "colour": "orange"} if event in RELATIONS else None
        stage = {"event": event, "when": None, "other": other}
        for stages in ([stage], [stage, {"event": "speeds_up", "when": None, "other": None}]) * 40:
            text = sentence(form := {"category": "van", "colour": "orange", "stages": stages}, rng)
            assert re.fullmatch(r"(The|An|After .*, the) orange van [a-zU, -]+\.", text) and not re.search(
                r"\ba [aeiou]", text
            )
            assert all((f" {side}" in text) == (f"_{side}" in event) for side in ("left", "right"))
            assert ("orange freight truck" in text) == bool(other)
            words |= set(re.findall(r"[a-z]+", text.lower()))
        assert sentence_without_motion(form) == f"The orange van{' and an orange freight truck' * bool(other)}."
    assert words >= {"flies", "stopping", "setting", "beginning", "goes", "passes", "approaches", "making", "coming"}
    assert not [word for word in words if word.endswith(("eing", "sss", "chs", "flys", "gos"))]


@pytest.mark.parametrize("count", [2, 3])
def test_a_sentence_tells_its_stages_in_their_order(count):
    rng, words = np.random.default_rng(0), ["left", "straight", "right"][:count]
    stages = [{"event": event, "when": None, "other": None} for event in ("turns_left", "goes_straight", "turns_right")]
    for _ in range(40):
        text = sentence({"category": "bus", "colour": None, "stages": stages[:count]}, rng)
        assert re.findall("left|straight|right", text) == words and " after " not in text


def test_the_two_packages_agree_on_what_drives():
    assert tuple(VEHICLES) == ROAD_CATEGORIES
