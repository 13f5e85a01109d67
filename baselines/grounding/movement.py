"""What each track does, alone and toward its neighbours, as numbers.

All are taken on the ground and from the track's own heading. None says where in the picture it is.
"""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.special import expit

from baselines.grounding.linking import Tracks
from baselines.grounding.steadying import carried
from sensors.arrays import Array

_PERIODS, _OWN_SIGNALS, _PAIR_SIGNALS = 3, 10, 11
OWN_FEATURES, PAIR_FEATURES = ((_PERIODS + 1) * signals for signals in (_OWN_SIGNALS, _PAIR_SIGNALS))
NEIGHBOURS = 10
_SMOOTHING_S, _MOVING_MPS = 0.35, 1.2


class Conduct(NamedTuple):
    look: Array  # (tracks, looks)
    own: Array  # (tracks, OWN_FEATURES)
    neighbours: Array  # (tracks, NEIGHBOURS): their numbers; its own fills the row
    pairs: Array  # (tracks, NEIGHBOURS, PAIR_FEATURES)


class Course(NamedTuple):
    """Arrays are (tracks, frames). Vectors are complex numbers in each picture's axes, with up as the imaginary one."""

    alive: Array
    velocity_mps: Array
    heading: Array  # of length 1, and 0 for what never moves
    turn_rad_s: Array  # positive to its left


def _complex(pixels: Array) -> Array:
    return pixels[..., 0] - 1j * pixels[..., 1]


def course_of(tracks: Tracks, steps: Array, rate_hz: float) -> Course:
    alive, metres = tracks.px_per_m > 0, 1 / np.maximum(tracks.px_per_m, 1e-6)
    linked = alive & np.roll(alive, 1, 1) & (np.arange(len(steps)) > 0)
    before = np.roll(tracks.middle, 1, 1)
    came = np.where(linked, _complex(tracks.middle - carried(steps, before)) * metres * rate_hz, 0)
    # The same step as the picture before saw it. Their angle is the camera's doing, and is taken out.
    went = np.where(linked, _complex(carried(np.linalg.inv(steps), tracks.middle) - before), 0)
    spin = np.angle(_complex(carried(steps, before + (1, 0)) - carried(steps, before)))
    unspun = np.exp(-1j * np.cumsum(np.where(np.abs(came) > _MOVING_MPS, np.angle(came * went.conj()), spin), 1))

    def smoothed(values: Array) -> Array:
        return gaussian_filter1d(values, _SMOOTHING_S * rate_hz, mode="constant")

    velocity = smoothed(came * unspun) / np.maximum(smoothed(linked * 1.0), 1e-6) * alive
    moving, frames = np.abs(velocity) > _MOVING_MPS, np.arange(len(steps))
    angle = np.zeros(alive.shape)
    for own, there, vector in zip(angle, moving, velocity, strict=True):
        if there.any():  # what stands keeps the heading that it had, or will have
            own[:] = np.interp(frames, frames[there], np.unwrap(np.angle(vector[there])))
    heading = np.exp(1j * angle) / unspun * moving.any(1, keepdims=True)
    return Course(alive, velocity / unspun, heading, _rate(angle, rate_hz) * moving)


def conduct_of(tracks: Tracks, steps: Array, rate_hz: float) -> Conduct:
    course = course_of(tracks, steps, rate_hz)
    speed = np.abs(course.velocity_mps)
    moving = expit(4 * (speed - _MOVING_MPS))
    steady = course.alive & np.roll(course.alive, 1, 1) & np.roll(course.alive, -1, 1)
    gain, turn = _rate(speed, rate_hz) * steady / 2, (2 * course.turn_rad_s).clip(-2, 2)
    own = [tracks.score > 0, 1 - moving, speed / 8, moving * expit(4 - speed), moving * np.exp(-((turn / 0.2) ** 2))]
    own += [(sign * rate - 0.1).clip(0, 2) for rate in (gain, turn) for sign in (1, -1)] + [course.alive]

    place, together = _complex(tracks.middle), course.alive[:, None] & course.alive
    offset_m = (place - place[:, None]) / np.maximum((tracks.px_per_m + tracks.px_per_m[:, None]) / 2, 1e-6)
    nearest_m = np.where(together, np.abs(offset_m), np.inf).min(2, initial=np.inf)
    np.fill_diagonal(nearest_m, np.inf)
    selves = np.arange(len(place))[:, None]
    order = np.argsort(np.pad(nearest_m, ((0, 0), (0, NEIGHBOURS)), constant_values=np.inf))[:, :NEIGHBOURS]
    others = np.where(np.arange(NEIGHBOURS) < np.isfinite(nearest_m).sum(1)[:, None], order, selves)

    seen_m = offset_m[selves, others] * course.heading[:, None].conj()
    ahead_m, aside_m, turned = seen_m.real, np.abs(seen_m.imag), course.heading[others] * course.heading[:, None].conj()
    near, its_moving = expit((30 - np.abs(seen_m)) / 5), moving[others]
    in_lane, abreast = near * expit(2 * (2.5 - aside_m)), np.exp(-((ahead_m / 6) ** 2)) * expit(10 - aside_m)
    ahead, behind = in_lane * expit(ahead_m), in_lane * expit(-ahead_m)
    along, against, across = turned.real.clip(0) ** 2, (-turned.real).clip(0) ** 2, turned.imag**2
    close_ahead = expit((18 - np.abs(seen_m)) / 3) * expit(ahead_m)
    pair = [side * way for side in (ahead, behind) for way in (along * its_moving, 1 - its_moving)]
    pair += [abreast * moving[:, None] * way for way in (along * its_moving, against * its_moving, 1 - its_moving)]
    pair += [abreast * across, close_ahead * turn[:, None].clip(0), close_ahead * (-turn[:, None]).clip(0), near]
    known = together[selves, others] & (course.heading[:, None] != 0)
    return Conduct(tracks.look, _pooled(own, course.alive), others, _pooled(pair, known))


def _rate(values: Array, rate_hz: float) -> Array:
    return np.gradient(values, axis=1) * rate_hz if values.shape[1] > 1 else 0 * values


def _pooled(signals: list[Array], known: Array) -> Array:
    """Each signal's mean early, midway and late in the clip, and its peak."""
    stacked = np.stack(signals, -2) * known[..., None, :]
    times = np.linspace(0, _PERIODS - 1, stacked.shape[-1])[:, None]
    weights = (1 - np.abs(times - np.arange(_PERIODS))).clip(0)
    weights /= np.maximum(weights.sum(0), 1e-6)
    pooled = np.concatenate([stacked @ weights, stacked.max(-1, keepdims=True)], -1)
    return pooled.reshape(*known.shape[:-1], len(signals) * (_PERIODS + 1)).astype(np.float32)
