"""Finds what can be said of one object alone, and chooses a varied few of those things."""

from collections import Counter
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from annotate.expressions import Expression
from annotate.expressions.events import IN_THE_AIR, OF_ALL, ON_ROADS, RELATIONS, Actor, Span
from annotate.expressions.looks import Look
from annotate.expressions.tracks import Tracks
from annotate.expressions.wording import sentence, sentence_without_motion
from sensors.arrays import Array

TARGET_IN_VIEW, LOOK_ALIKE_IN_VIEW = 0.9, 0.5  # shares of the frames
_SHARES = (0.394, 0.286)  # of multi-stage and of relative expressions in MoRe-UAV's Table 1
_MOST_STAGES = 3
_LONGEST_PAUSE_S, _LONGEST_OVERLAP_S = 3.0, 0.7  # between two stages
_CLEARLY_EARLY, _ARGUABLY_EARLY = 0.4, 0.65  # shares of the clip; "late" mirrors them


class Stage(NamedTuple):
    """What a sentence says of one event."""

    event: str
    other: Look | None
    when: str | None = None


class Claim(NamedTuple):
    target: int
    look: Look
    stages: tuple[Stage, ...]
    spans: tuple[Span, ...]

    @property
    def events(self) -> tuple[str, ...]:
        return tuple(stage.event for stage in self.stages)

    @property
    def kind(self) -> tuple[bool, bool]:
        """Whether it is multi-stage, and whether it is relative."""
        return len(self.stages) > 1, any(stage.other for stage in self.stages)


def write_expressions(tracks: Tracks, count: int, coloured: bool, rng: np.random.Generator) -> list[Expression]:
    """Up to `count` of them. Without `coloured`, the pictures show no colours, and none is named or relied on."""
    claims, chosen, rounding = list(_Clip(tracks, coloured).claims()), list[Claim](), rng.random(len(_SHARES))
    while len(chosen) < count and (fitting := _next_in_turn(claims, chosen, rounding)):
        # Else an event that can be said in many ways, such as passing a row of parked cars, would crowd out the rest.
        ways = Counter(claim.events for claim in fitting)
        weights = np.array([_appeal(claim) / ways[claim.events] for claim in fitting])
        chosen.append(last := fitting[rng.choice(len(fitting), p=weights / weights.sum())])
        claims = [claim for claim in claims if (claim.target, claim.events) != (last.target, last.events)]
    forms = [(claim.target + 1, _form(tracks, claim)) for claim in chosen]
    return [Expression(track_id, sentence(form, rng), sentence_without_motion(form), form) for track_id, form in forms]


def _next_in_turn(claims: list[Claim], chosen: list[Claim], rounding: Array) -> list[Claim]:
    """Those that keep the clip nearest to the paper's shares, about the objects that have the fewest sentences.

    A clip has few sentences, so its quota of each kind is rounded up or down at random. Only its first may pass one.
    """
    used = sum((np.array(claim.kind, int) for claim in chosen), np.zeros(len(_SHARES), int))
    due = (used + 1 <= np.multiply(_SHARES, len(chosen) + 1) + rounding).tolist()
    told = Counter(claim.target for claim in chosen)

    def misfit(claim: Claim) -> tuple[int, int, int]:
        pairs = list(zip(claim.kind, due, strict=True))
        return pairs.count((True, False)), told[claim.target], pairs.count((False, True))

    least = min(map(misfit, claims), default=(0, 0, 0))
    return [] if chosen and least[0] else [claim for claim in claims if misfit(claim) == least]


def _appeal(claim: Claim) -> float:
    """People mostly name the colour, and seldom tell three stages."""
    return (1 if claim.look.colour else 0.1) * (0.3 if len(claim.stages) > 2 else 1)


def _form(tracks: Tracks, claim: Claim) -> dict[str, Any]:
    stages = [
        {
            "event": stage.event,
            "when": stage.when,
            "other": stage.other and {"track_id": span.other + 1, **stage.other._asdict()},
            "start_s": round(float(tracks.times_s[span.first]), 3),
            "end_s": round(float(tracks.times_s[span.last]), 3),
        }
        for stage, span in zip(claim.stages, claim.spans, strict=True)
    ]
    return claim.look._asdict() | {"stages": stages}


class _Clip:
    def __init__(self, tracks: Tracks, coloured: bool) -> None:
        self.tracks, self.coloured = tracks, coloured
        self.actors = [Actor(tracks, index) for index in range(len(tracks.described))]
        self.might_mean = cache(lambda look: look.might_mean(tracks.described) & tracks.glimpsed.any(axis=0))
        self.arguable_at = cache(self._arguable_at)

    def claims(self) -> Iterator[Claim]:
        tracks = self.tracks
        for target in np.flatnonzero(tracks.share_in_view >= TARGET_IN_VIEW).tolist():
            if not tracks.on_road[target] and tracks.described[target]["category"] != "drone":
                continue
            for look in self._looks(target):
                if (look.is_true_of(tracks.described) & (tracks.share_in_view >= LOOK_ALIKE_IN_VIEW)).sum() < 2:
                    continue
                rivals = [rival for rival in np.flatnonzero(self.might_mean(look)).tolist() if rival != target]
                for stages, spans in dict(self._accounts(self.actors[target])).items():
                    if not any(self._arguably_does(rival, stages) for rival in rivals):
                        yield Claim(target, look, stages, spans)

    def _looks(self, index: int) -> list[Look]:
        described = self.tracks.described[index]
        return [Look(described["category"], colour) for colour in [described["colour"]] * self.coloured + [None]]

    def _accounts(self, actor: Actor) -> Iterator[tuple[tuple[Stage, ...], tuple[Span, ...]]]:
        """Every true thing that a sentence could say of its motion."""
        names = OF_ALL | (ON_ROADS if actor.on_road else IN_THE_AIR)
        episodes = [(event, span) for event in names for span in actor.verdict(event).clear]
        chains = [[episode] for episode in episodes]
        for chain in chains:  # it grows as it is read
            if len(chain) < _MOST_STAGES:
                chains += [[*chain, episode] for episode in episodes if self._continues(chain, *episode)]
        for chain in chains:
            events, spans = zip(*chain, strict=True)
            if events == ("waits",):  # so does every parked car
                continue
            others = [self._looks(span.other)[0] if event in RELATIONS else None for event, span in chain]
            for when in [None, *self._whens(spans[0])] if len(chain) == 1 else [None]:
                yield tuple(Stage(*said, when) for said in zip(events, others, strict=True)), spans

    def _continues(self, chain: list[tuple[str, Span]], event: str, span: Span) -> bool:
        before, step_s = chain[-1][1], self.tracks.step_s
        in_order = span.first > before.first and span.last > before.last
        close = -_LONGEST_OVERLAP_S <= (span.first - before.last) * step_s <= _LONGEST_PAUSE_S
        told = [earlier.removesuffix("_behind") for earlier, _ in chain]
        second_relation = event in RELATIONS and any(e in RELATIONS and s.other != span.other for e, s in chain)
        return in_order and close and event.removesuffix("_behind") not in told and not second_relation

    def _whens(self, span: Span) -> list[str]:
        end = len(self.tracks.times_s) - 1
        return ["early"] * (span.last <= _CLEARLY_EARLY * end) + ["late"] * (span.first >= (1 - _CLEARLY_EARLY) * end)

    def _arguable_at(self, index: int, stage: Stage) -> list[int]:
        arguable = self.actors[index].verdict(stage.event).arguable
        samples = np.flatnonzero((arguable & self.might_mean(stage.other) if stage.other else arguable).any(axis=1))
        shares = samples / max(len(arguable) - 1, 1)
        timely = {"early": shares <= _ARGUABLY_EARLY, "late": shares >= 1 - _ARGUABLY_EARLY}
        return (samples[timely[stage.when]] if stage.when else samples).tolist()

    def _arguably_does(self, index: int, stages: tuple[Stage, ...]) -> bool:
        """In this order, however long it takes. Stages that overlap count as in order."""
        since, slack = 0, self.actors[index].samples(_LONGEST_OVERLAP_S)
        for stage in stages:
            later = [sample for sample in self.arguable_at(index, stage) if sample >= since - slack]
            if not later:
                return False
            since = max(since, later[0])
        return True
