"""What the matcher learns from: a training clip's true boxes, spoilt as a detector's are, and sentences about them.

A clip has few sentences. So its vehicles also swap their looks, which makes others the look-alikes, and are described
anew. That costs no rendering, as the matcher sees no pictures.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from annotate.expressions import Expression
from annotate.expressions.choosing import write_expressions
from annotate.expressions.tracks import Tracks, Witness
from baselines.grounding.linking import link
from baselines.grounding.matcher import Lesson
from baselines.grounding.movement import conduct_of
from baselines.grounding.spotting import Looks, Spotted, true_spots
from baselines.grounding.steadying import ground_steps
from baselines.grounding.truth import pictures_of, true_boxes
from baselines.pose.matching import overlap
from baselines.splits import cameras_of
from sensors.arrays import Array
from simgen.store.clips import Clip

_BOX_NOISE, _SCALE_NOISE, _LOOK_NOISE, _MISSED = 0.03, 0.08, 1.2, 0.03
_SENTENCES, _BARE_SHARE = 12, 0.1


def lessons_of(clip: Clip, looks: Looks, retellings: int, rng: np.random.Generator) -> Iterator[Lesson]:
    spots, rate_hz = true_spots(clip, looks), clip.details["rate_hz"]
    steps = ground_steps(pictures_of(clip, range(len(clip))), spots)
    tracks = link([_spoilt(own, rng) for own in spots], steps, rate_hz)
    if not len(tracks.look):
        return
    conduct, fits = conduct_of(tracks, steps, rate_hz), overlap(tracks.xyxy, true_boxes(clip)[:, None]).mean(2)
    for described, expressions in [(clip.tracks, clip.expressions), *_retold(clip, retellings, rng)]:
        taught = [
            (each, fits[each.track_id - 1].argmax()) for each in expressions if fits[each.track_id - 1].max() > 0.5
        ]
        pairs = [(each.text, track) for each, track in taught]
        # Some lack their motion words, so that what such sentences score is not owed to their being strange.
        pairs += [(each.text_without_motion, track) for each, track in taught if rng.random() < _BARE_SHARE]
        if pairs:
            look = _doubted(looks.of(described)[fits.argmax(0)], looks, rng)
            yield Lesson(conduct._replace(look=look), *zip(*pairs, strict=True))


def _retold(clip: Clip, times: int, rng: np.random.Generator) -> Iterator[tuple[Sequence[dict], list[Expression]]]:
    truth = _witnessed(clip)
    for _ in range(times):
        described, vehicles = clip.tracks, np.flatnonzero(truth.on_road)
        for own, other in zip(vehicles, rng.permutation(vehicles), strict=True):
            described[own] = described[own] | {key: truth.described[other][key] for key in ("category", "colour")}
        yield described, write_expressions(replace(truth, described=described), _SENTENCES, True, rng)


def _witnessed(clip: Clip) -> Tracks:
    witness, sensor = Witness(clip.tracks, clip.details["rate_hz"]), f"sensors/{cameras_of(clip)[0]}"
    tables = ("time_ns", "objects", f"{sensor}/boxes", f"{sensor}/world_from_sensor")
    for time_ns, objects, boxes, pose in zip(*map(clip.stacked, tables), strict=True):
        witness.see(time_ns[0] / 1e9, objects, boxes, pose[0, :3, 3])
    return witness.tracks()


def _spoilt(spots: Spotted, rng: np.random.Generator) -> Spotted:
    middle, size = rng.normal(0, _BOX_NOISE, (2, *spots.middle.shape)) * spots.box_px
    px_per_m = spots.px_per_m * rng.lognormal(0, _SCALE_NOISE, len(middle))
    spoilt = spots._replace(middle=spots.middle + middle, box_px=spots.box_px + size, px_per_m=px_per_m)
    return spoilt.take(rng.random(len(middle)) > _MISSED)


def _doubted(look: Array, looks: Looks, rng: np.random.Generator) -> Array:
    odds = np.exp(4 * look + rng.normal(0, _LOOK_NOISE, look.shape))
    return np.hstack([own / own.sum(1, keepdims=True) for own in np.hsplit(odds, [len(looks.categories)])])
