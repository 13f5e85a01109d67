"""English for a structured form."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from annotate.expressions.tracks import ROAD_CATEGORIES

_NOUNS = {"freight_car": "freight truck"}
# A capital marks a verb, which is conjugated. "Go" stands for a verb of travel that suits the object.
_PHRASES = {
    "starts": ("Start to move", "Set off from a standstill", "Move off from a stop", "Begin to move forward"),
    "stops": ("Come to a stop", "Slow down and Stop", "Slow to a halt", "Come to a complete stop"),
    "speeds_up": ("Speed up", "Pick up speed", "Accelerate"),
    "slows_down": ("Slow down", "Reduce its speed", "Lose speed"),
    "goes_straight": ("Go straight", "Go straight ahead", "Go in a straight line"),
    "keeps_straight": (
        "Go straight on without stopping or turning",
        "Go straight ahead the whole time without stopping",
        "Go in a straight line without ever stopping",
    ),
    "turns_left": ("Turn left", "Make a left turn", "Turn to its left", "Take a left turn"),
    "turns_right": ("Turn right", "Make a right turn", "Turn to its right", "Take a right turn"),
    "turns_around": ("Make a U-turn", "Turn around and Head back"),
    "follows": ("Follow {other}", "Go behind {other}", "Follow along behind {other}"),
    "leads": ("Go ahead of {other}", "Go along in front of {other}"),
    "overtakes": ("Overtake {other}", "Catch up with and Overtake {other}"),
    "meets": ("Pass {other} coming the other way", "Pass {other} heading in the opposite direction"),
    "crosses": ("Cross in front of {other}", "Go across in front of {other}"),
    "waits": ("Wait", "Stand still", "Wait for a while"),
    "keeps_still": (
        "Stay still the whole time",
        "Remain stationary throughout the clip",
        "Stand still from start to finish",
    ),
    "waits_behind": ("Wait behind {other}", "Stand still behind {other}"),
    "passes": ("Go past {still}", "Pass {still}", "Pass by {still}"),
    "stops_behind": ("Stop behind {other}", "Come to a stop behind {other}", "Pull up behind {other}"),
    "turns_left_behind": ("Turn left behind {other}", "Make a left turn behind {other}"),
    "turns_right_behind": ("Turn right behind {other}", "Make a right turn behind {other}"),
    "hovers": ("Hover", "Hover in place", "Hold still in the air"),
    "climbs": ("Climb", "Gain height", "Fly upward", "Climb higher"),
    "descends": ("Descend", "Lose height", "Fly downward"),
    "approaches": ("Approach the camera", "Fly toward the camera", "Come closer to the camera"),
    "recedes": ("Fly away from the camera", "Move away from the camera"),
}
_TRAVEL = {True: ("Drive", "Drive", "Move", "Go"), False: ("Fly", "Fly", "Move")}  # by whether it is on a road
_WHEN = {
    "early": ("early in the clip", "in the first half of the video", "early on"),
    "late": ("late in the clip", "in the second half of the video", "toward the end"),
}
# By the number of stages. {s} is "turns left", and {ing} is "turning left".
_SENTENCES = {
    1: ("The {it} that {s[0]}", "The {it} that {s[0]}", "{A} {it} {s[0]}", "The {it} {ing[0]}"),
    2: (
        "The {it} that {s[0]} and then {s[1]}",
        "{A} {it} {s[0]} and then {s[1]}",
        "The {it} that first {s[0]}, then {s[1]}",
        "The {it} that {s[0]} before {ing[1]}",
        "After {ing[0]}, the {it} {s[1]}",
    ),
    3: ("The {it} that {s[0]}, {s[1]} and then {s[2]}", "{A} {it} {s[0]}, then {s[1]}, and finally {s[2]}"),
}


def sentence(form: Mapping[str, Any], rng: np.random.Generator) -> str:
    def any_of(options: Sequence[str]) -> str:
        return options[int(rng.integers(len(options)))]

    phrases, named = [], False
    for stage in form["stages"]:
        # An "and" inside one stage would read as the start of the next.
        options = [each for each in _PHRASES[stage["event"]] if len(form["stages"]) == 1 or " and " not in each]
        phrase = any_of(options).replace("Go", any_of(_TRAVEL[form["category"] in ROAD_CATEGORIES]))
        if other := stage["other"]:  # all stages of a form relate to the same object
            words = {"other": _another(form, other), "still": _another(form, other, "stationary ")}
            phrase, named = phrase.format_map(dict.fromkeys(words, "it") if named else words), True
        phrases.append(f"{phrase} {any_of(_WHEN[stage['when']])}" if stage["when"] else phrase)
    present, participle = ([_conjugated(phrase, ending) for phrase in phrases] for ending in (_present, _participle))
    name = _name(form)
    return any_of(_SENTENCES[len(phrases)]).format(it=name, A=_article(name).title(), s=present, ing=participle) + "."


def sentence_without_motion(form: Mapping[str, Any]) -> str:
    others = [f" and {_another(form, stage['other'])}" for stage in form["stages"] if stage["other"]]
    return f"The {_name(form)}{''.join(others[:1])}."


def _name(look: Mapping[str, Any]) -> str:
    noun = _NOUNS.get(look["category"], look["category"])
    return f"{look['colour']} {noun}" if look["colour"] else noun


def _article(name: str) -> str:
    return "an" if name[0] in "aeiou" else "a"


def _another(subject: Mapping[str, Any], other: Mapping[str, Any], adjective: str = "") -> str:
    name = adjective + _name(other)
    return f"{'another' if name == _name(subject) else _article(name)} {name}"


def _conjugated(phrase: str, inflect: Callable[[str], str]) -> str:
    return " ".join(inflect(word.lower()) if word.istitle() else word for word in phrase.split())


def _present(verb: str) -> str:
    return "flies" if verb == "fly" else verb + ("es" if verb.endswith(("s", "ch", "o")) else "s")


def _participle(verb: str) -> str:
    return (verb + verb[-1] if verb in ("stop", "set", "begin") else verb.removesuffix("e")) + "ing"
