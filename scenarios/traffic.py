"""Traffic: which vehicles there are round a site, and where each is at any moment."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.interpolate import BSpline
from scipy.spatial import KDTree

from scenarios.driving import AXLE, PULL_OUT_M, STEP_S, Drive, Driver, poses_on
from scenarios.lanes import OPEN_ROAD, Place, Roads, flat, plain_grid
from scenarios.plans import ClipPlan, seed_for
from scenarios.schema import Scenario, TrafficSettings
from scenarios.sites import Site
from scenarios.vehicles import BODIES, PAINTS, Vehicle
from sensors.arrays import Array

_WARM_UP_S, _MARGIN_S = 6.0, 1.5
_LEAVING, _HALTING = 0.12, 0.1  # of the drivers
_STILL_WARM, _GHOSTS = 0.2, 0.15  # for each parked vehicle
_SPARES = 8  # parked in place of drivers who would touch another
_CHECK_S, _CHECKS_AT_ONCE, _CLEAR_M = 0.1, 20, 0.08
_RIG_ROOM_M, _RIG_FROM_LANE_M = 9.0, 3.6


class Ghost(NamedTuple):
    """Ground that a vehicle has stood on for long enough to change its temperature."""

    world_from_object: Array
    size_m: Array
    left_s: float  # when the vehicle left it; infinite if it stays


@dataclass(frozen=True)
class Traffic:
    """Arrays are (times, vehicles, ...)."""

    vehicles: tuple[Vehicle, ...]
    size_m: Array
    axles_m: BSpline  # the ground under the front axle and the rear one
    set_off_s: Array  # before the clip for those that drive into it, and infinite for those that stay parked
    ghosts: tuple[Ghost, ...] = ()

    def at(self, times_s: Array) -> tuple[Array, Array]:
        """`world_from_object` and `velocity_mps`."""
        axles_m = self.axles_m(times_s)
        poses = poses_on(axles_m.mean(axis=2), axles_m[:, :, 0] - axles_m[:, :, 1], self.size_m[:, 2])
        return poses, self.axles_m(times_s, 1).mean(axis=2).round(9)

    def positions_m(self, times_s: Array) -> Array:
        return self.at(times_s)[0][..., :3, 3]

    def braking(self, times_s: Array) -> Array:
        """Whether a driver's foot is on the brake: to slow down, or to wait."""
        velocity, acceleration = (self.axles_m(times_s, order)[:, :, 0] for order in (1, 2))
        speed_mps = np.linalg.norm(velocity, axis=-1)
        slowing = (velocity * acceleration).sum(axis=-1) < -0.8 * speed_mps
        return (slowing | (speed_mps < 0.05)) & (times_s[:, None] > self.set_off_s)

    def only(self, kept: Array) -> "Traffic":
        axles_m = BSpline(self.axles_m.t, self.axles_m.c[:, kept], self.axles_m.k)
        return Traffic(tuple(self.vehicles[i] for i in kept), self.size_m[kept], axles_m, self.set_off_s[kept])


def plan_traffic(scenario: Scenario, plan: ClipPlan, site: Site) -> Traffic | None:
    """None for a scenario without traffic. A site without roads is given a plain grid of avenues."""
    if (settings := scenario.traffic) is None:
        return None
    rng = np.random.default_rng(seed_for(plan.seed, "traffic", site.number))
    roads, centre = site.roads or plain_grid(), complex(*site.ground_m[:2])
    duration_s, count = scenario.time_ns(scenario.frames) * 1e-9, int(rng.integers(*settings.count, endpoint=True))
    fleet = _fleet(settings, count + _SPARES * (settings.parked > 0), rng)
    places = _places(roads, centre, settings.radius_m, rng)
    if scenario.rig.mount != "airborne":
        places = [place for place in places if abs(flat(place.ground_m) - centre) > _RIG_ROOM_M]

    small = [index for index in range(count) if not fleet[index].body.heavy]
    parking = set(small[: min(round(settings.parked * count), 2 * len(places) // 3)])  # drivers need some too
    moving = [vehicle for index, vehicle in enumerate(fleet[:count]) if index not in parking]
    drivers = _drivers(settings, roads, moving, places, centre, duration_s, rng)
    standing = [fleet[index] for index in sorted(parking)] + [spare for spare in fleet[count:] if not spare.body.heavy]
    parked = list(zip(standing, places, strict=False))

    times_s = np.arange(-_WARM_UP_S, duration_s + _MARGIN_S + 2 * STEP_S, STEP_S)
    axles_m, set_off_s = np.zeros((len(times_s), len(drivers) + len(parked), 2, 3)), np.full(len(drivers), np.inf)
    if drivers:
        drive = Drive(roads, [driver for _, driver in drivers], (centre, settings.radius_m), times_s, rng)
        axles_m[:, : len(drivers)], set_off_s = drive.run()
    for index, (vehicle, place) in enumerate(parked, start=len(drivers)):
        axles_m[:, index] = place.ground_m + np.outer((AXLE, -AXLE), vehicle.size_m[0] * place.forward)
    set_off_s = np.append(set_off_s, np.full(len(parked), np.inf))
    vehicles = tuple(
        vehicle._replace(driven=bool(off_s < duration_s), warmth=_warmth(off_s, rng))
        for (vehicle, _), off_s in zip([*drivers, *parked], set_off_s, strict=True)
    )
    # The steps are the control points of a cubic spline, which is smooth and never rolls back.
    spline = BSpline(times_s[0] + STEP_S * np.arange(-2, len(times_s) + 2), axles_m, 3)
    traffic = Traffic(vehicles, np.reshape([vehicle.size_m for vehicle in vehicles], (-1, 3)), spline, set_off_s)
    traffic = traffic.only(_untouched(traffic, duration_s)[:count])
    return replace(traffic, ghosts=_ghosts(traffic, places[len(parked) :], rng))


def standing_clear(scenario: Scenario, site: Site) -> Site:
    """For a rig that stands among traffic, the site is moved to the nearest open ground that no lane crosses."""
    if scenario.traffic is None or scenario.rig.mount == "airborne":
        return site
    steps_m = np.mgrid[-24:25, -24:25, :1].reshape(3, -1).T
    spots_m = site.ground_m + steps_m[np.argsort(np.linalg.norm(steps_m, axis=1), kind="stable")]
    from_lane_m = (site.roads or plain_grid()).tree.query(spots_m, distance_upper_bound=_RIG_FROM_LANE_M)[0]
    top_m = site.heights.at(spots_m)
    level = np.abs(top_m - site.ground_m[2]) < 1
    best = (4 * np.isinf(from_lane_m) + 2 * level + (site.heights.widened(1.5).at(spots_m) < top_m + 0.5)).argmax()
    x, y, _ = spots_m[best].tolist()
    return replace(site, ground_m=(x, y, float(top_m[best]))) if best else site


def _fleet(settings: TrafficSettings, count: int, rng: np.random.Generator) -> list[Vehicle]:
    """A look-alike takes the class and colour of one of the first few, which are the likeliest to be copied."""
    shares, often = np.array(list(settings.mix.values())), np.array([often for _, often in PAINTS.values()])
    categories = rng.choice(list(settings.mix), count, p=shares / shares.sum()).tolist()
    looks = list(zip(categories, rng.choice(list(PAINTS), count, p=often / often.sum()).tolist(), strict=True))
    fleet = []
    for index, (alike, pick, shape, shade) in enumerate(rng.random((count, 4)).tolist()):
        category, colour = looks[int(4 * pick) % count if alike < settings.look_alikes else index]
        models = [model for model, body in BODIES.items() if body.category == category]
        red, green, blue = (part * (0.8 + 0.25 * shade) for part in PAINTS[colour][0])
        fleet.append(Vehicle(models[int(shape * len(models))], colour, (red, green, blue), False, 0.0))
    return fleet


def _nearest_first(points: Array, centre: complex, radius_m: float, rng: np.random.Generator) -> Array:
    """Those within the radius in any order, then the others from near to far."""
    return np.argsort(np.maximum(np.abs(points - centre) / radius_m, 1) + 0.05 * rng.random(len(points)))


def _places(roads: Roads, centre: complex, radius_m: float, rng: np.random.Generator) -> list[Place]:
    points = flat(np.reshape([place.ground_m for place in roads.places], (-1, 3)))
    order = _nearest_first(points, centre, radius_m, rng)
    return [roads.places[index] for index in order[np.abs(points[order] - centre) < 2 * radius_m]]


def _drivers(
    settings: TrafficSettings,
    roads: Roads,
    vehicles: list[Vehicle],
    places: list[Place],
    centre: complex,
    duration_s: float,
    rng: np.random.Generator,
) -> list[tuple[Vehicle, Driver]]:
    """Those that there is room for. Takes out of `places` the ones that they leave, and need clear to leave."""
    # They start where they will be near the site once the clip is under way.
    lead_m = 0.5 * np.mean(settings.speed_mps) * (_WARM_UP_S + min(duration_s / 2, 10))
    heading_for = flat(roads.points_m[::3] + lead_m * roads.forward[::3])
    starts = iter(3 * _nearest_first(heading_for, centre, settings.radius_m, rng))
    taken, drivers = roads.junction != OPEN_ROAD, []
    for vehicle in vehicles:
        length_m, (leaves, halts, when, pace) = vehicle.size_m[0], rng.random(4).tolist()
        cruise_mps = float(np.interp(pace * (1 - 0.5 * vehicle.body.heavy), (0, 1), settings.speed_mps))
        if leaves < _LEAVING and not vehicle.body.heavy and (found := _way_out(roads, places, length_m)):
            leaves_s = when * (0.7 * duration_s + 1) - 1
            drivers.append((vehicle, Driver(vehicle.size_m, *found, cruise_mps, leaves_s)))
            continue
        for point in starts:
            room = slice(point - int(length_m) - 3, point + 5)
            if room.start >= roads.first[roads.lane[point]] and roads.to_end_m(point) > 4 and not taken[room].any():
                taken[room], halt_s = True, when * (duration_s + 4) - 6 if halts < _HALTING else np.inf
                start = (roads.points_m[point], roads.forward[point], point)
                drivers.append((vehicle, Driver(vehicle.size_m, *start, cruise_mps, halt_s=(halt_s, halt_s + 7))))
                break
    return drivers


def _way_out(roads: Roads, places: list[Place], length_m: float) -> tuple[Array, Array, int] | None:
    """The start of a driver in one of the first places that has a lane beside it."""
    for ground_m, forward in places[:12]:
        front_m = ground_m + AXLE * length_m * forward
        point = roads.point_near(front_m, forward, 4.0)
        if point is not None and roads.to_end_m(point) > PULL_OUT_M + 4:
            ahead = flat(np.array([place.ground_m for place in places]) - ground_m) / flat(forward)
            needed = (np.abs(ahead.imag) < 1.5) & (ahead.real > -1) & (ahead.real < PULL_OUT_M + 1)
            places[:] = [place for place, gone in zip(places, needed, strict=True) if not gone]
            return front_m, forward, point
    return None


def _warmth(set_off_s: float, rng: np.random.Generator) -> float:
    return 1.0 if set_off_s == -np.inf else max(1 - rng.random() / _STILL_WARM, 0.0)


def _untouched(traffic: Traffic, duration_s: float) -> Array:
    """The vehicles that are left when the later one of each two that would touch is taken out."""
    half_m, touching = traffic.size_m[:, :2] / 2 + _CLEAR_M, set()
    times_s = np.arange(-_CHECK_S, duration_s + 2 * _CHECK_S, _CHECK_S)
    for chunk_s in np.array_split(times_s, -(-len(times_s) // _CHECKS_AT_ONCE)) if len(half_m) else ():
        axles_m = traffic.axles_m(chunk_s)
        front, rear = np.moveaxis(flat(axles_m), -1, 0)
        centre, heading = (front + rear) / 2, np.exp(1j * np.angle(front - rear))
        # Each is lengthened by the way that it goes between checks.
        long_m = half_m[:, 0] + np.abs(np.gradient(centre, axis=0)) / 2
        middle, level_m = centre.mean(axis=0), axles_m[..., 2].mean(axis=(0, 2))
        reach_m = (np.abs(centre - middle) + np.hypot(long_m, half_m[:, 1])).max(axis=0)
        a, b = KDTree(np.c_[middle.real, middle.imag]).query_pairs(2 * reach_m.max(), output_type="ndarray").T
        near = (np.abs(middle[a] - middle[b]) < reach_m[a] + reach_m[b]) & (np.abs(level_m[a] - level_m[b]) < 4.5)
        a, b = a[near], b[near]
        overlap, turn = np.ones((len(chunk_s), len(a)), bool), heading[:, a] * heading[:, b].conj()
        cos, sin = np.abs(turn.real), np.abs(turn.imag)
        for own, other in ((a, b), (b, a)):  # the separating axis theorem
            seen = (centre[:, other] - centre[:, own]) * heading[:, own].conj()
            overlap &= np.abs(seen.real) < long_m[:, own] + cos * long_m[:, other] + sin * half_m[other, 1]
            overlap &= np.abs(seen.imag) < half_m[own, 1] + sin * long_m[:, other] + cos * half_m[other, 1]
        touching |= set(zip(*(side[overlap.any(axis=0)].tolist() for side in (a, b)), strict=True))
    kept = np.ones(len(half_m), bool)
    for earlier, later in sorted(touching):
        kept[later] &= not kept[earlier]
    return np.flatnonzero(kept)


def _ghosts(traffic: Traffic, free: list[Place], rng: np.random.Generator) -> tuple[Ghost, ...]:
    """Under all that are parked at first, and in some free places that were left in the last minutes."""
    (poses,), _ = traffic.at(np.array([STEP_S - _WARM_UP_S]))
    ghosts = [Ghost(*each) for each in zip(poses, traffic.size_m, traffic.set_off_s, strict=True) if each[2] > -np.inf]
    size_m = np.array(BODIES["saloon"].size_m)
    for place in free[: round(_GHOSTS * min(len(free), len(ghosts)))]:
        ghosts.append(Ghost(poses_on(place.ground_m, place.forward, np.array(size_m[2])), size_m, -rng.uniform(5, 240)))
    return tuple(ghosts)
