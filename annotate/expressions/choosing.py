"""Finds what can be said of one object alone, and chooses a varied few of those things."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from annotate.expressions import Expression
from annotate.expressions.events import RELATIONS, Span, conduct_of
from annotate.expressions.looks import Look
from annotate.expressions.tracks import Tracks
from annotate.expressions.wording import sentence, sentence_without_motion
from sensors.arrays import Array

_IN_VIEW = 0.9  # the share of the frames that a target and its look-alike need
_TRAVEL_M = 15.0
_SHARES = (0.394, 0.286)  # of multi-stage and of relative expressions in MoRe-UAV's Table 1
_MOST_STAGES, _MOST_TARGETS = 3, 32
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
    if len(tracks.times_s) < 2:  # nothing moves in one picture
        return []
    claims, chosen, rounding = _Clip(tracks, coloured).contested_claims(rng), list[Claim](), rng.random(len(_SHARES))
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
        self.conduct, self.arguable_at = cache(partial(conduct_of, tracks)), cache(self._arguable_at)
        self.stay_in_view, self.bearers = tracks.share_in_view >= _IN_VIEW, cache(self._bearers)
        self.might_mean = cache(lambda look: look.might_mean(tracks.described) & tracks.glimpsed.any(axis=0))

    def contested_claims(self, rng: np.random.Generator) -> list[Claim]:
        """Those with a look-alike that travels too, or is a target too. Else the liveliest would be the answer."""
        claims = list(self._claims(rng))
        travellers = np.flatnonzero(self.tracks.speed_mps.sum(axis=0) * self.tracks.step_s > _TRAVEL_M).tolist()
        contenders = {claim.look: self.bearers(claim.look).intersection(travellers) for claim in claims}
        for claim in claims:
            contenders[claim.look].add(claim.target)
        return [claim for claim in claims if len(contenders[claim.look]) > 1]

    def _claims(self, rng: np.random.Generator) -> Iterator[Claim]:
        tracks = self.tracks
        drones = np.array([each["category"] == "drone" for each in tracks.described], bool)
        targets = np.flatnonzero(self.stay_in_view & (tracks.on_road | drones))
        for target in rng.permutation(targets)[:_MOST_TARGETS].tolist():
            looks = [look for look in self._looks(target) if len(self.bearers(look)) > 1]
            accounts = dict(self._accounts(target)) if looks else {}
            for look in looks:
                rivals = [rival for rival in np.flatnonzero(self.might_mean(look)).tolist() if rival != target]
                for stages, spans in accounts.items():
                    if not any(self._arguably_does(rival, stages) for rival in rivals):
                        yield Claim(target, look, stages, spans)

    def _looks(self, index: int) -> list[Look]:
        """The fullest comes first."""
        described = self.tracks.described[index]
        return [Look(described["category"], colour) for colour in [described["colour"]] * self.coloured + [None]]

    def _bearers(self, look: Look) -> set[int]:
        """The objects that have this look, and stay in view."""
        return set(np.flatnonzero(look.is_true_of(self.tracks.described) & self.stay_in_view).tolist())

    def _accounts(self, index: int) -> Iterator[tuple[tuple[Stage, ...], tuple[Span, ...]]]:
        """Every true thing that a sentence could say of its motion."""
        episodes = [(event, span) for event, spans in self.conduct(index).clear.items() for span in spans]
        sequels = {first: [then for then in episodes if self._comes_next(first[1], then[1])] for first in episodes}
        chains = [[episode] for episode in episodes]
        for chain in chains:  # it grows as it is read
            if len(chain) < _MOST_STAGES:
                chains += [[*chain, then] for then in sequels[chain[-1]] if _reads_well([*chain, then])]
        for chain in chains:
            events, spans = zip(*chain, strict=True)
            others = [self._looks(span.other)[0] if event in RELATIONS else None for event, span in chain]
            for when in [None, *self._whens(spans[0])] if len(chain) == 1 else [None]:
                yield tuple(Stage(*said, when) for said in zip(events, others, strict=True)), spans

    def _comes_next(self, before: Span, after: Span) -> bool:
        pause_s = (after.first - before.last) * self.tracks.step_s
        in_order = after.first > before.first and after.last > before.last
        return in_order and -_LONGEST_OVERLAP_S <= pause_s <= _LONGEST_PAUSE_S

    def _whens(self, span: Span) -> list[str]:
        end = len(self.tracks.times_s) - 1
        return ["early"] * (span.last <= _CLEARLY_EARLY * end) + ["late"] * (span.first >= (1 - _CLEARLY_EARLY) * end)

    def _arguable_at(self, index: int, stage: Stage) -> list[int]:
        samples, others = self.conduct(index).arguable[stage.event]
        if stage.other:
            samples = samples[self.might_mean(stage.other)[others]]
        if stage.when:
            shares = samples / (len(self.tracks.times_s) - 1)
            samples = samples[(shares if stage.when == "early" else 1 - shares) <= _ARGUABLY_EARLY]
        return samples.tolist()

    def _arguably_does(self, index: int, stages: tuple[Stage, ...]) -> bool:
        """In this order, however long it takes. Stages that overlap count as in order."""
        since, slack = 0, self.tracks.samples(_LONGEST_OVERLAP_S)
        for stage in stages:
            samples = self.arguable_at(index, stage)
            if (place := bisect_left(samples, since - slack)) == len(samples):
                return False
            since = max(since, samples[place])
        return True


def _reads_well(chain: list[tuple[str, Span]]) -> bool:
    """No event comes twice, and at most one other object is named."""
    events = {event.removesuffix("_behind") for event, _ in chain}
    return len(events) == len(chain) and len({span.other for event, span in chain if event in RELATIONS}) <= 1
