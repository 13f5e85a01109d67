"""Sources that are not drones: birds, insects, cars and helicopters."""

from collections.abc import Iterator

import numpy as np
from scipy.interpolate import PPoly

from sensors.arrays import Array, Triple
from sensors.audio.scene import RoadVehicle, Scene
from sensors.audio.settings import AudioSettings, pascals
from sensors.audio.signals import Band
from sensors.audio.sources import Clock, Source, Tone, Voice, course, scattered

_CAR_HEARD_S = 8.0  # before and after it is nearest
_ORDERS = np.arange(1.0, 61)
_HORNS = 0.15  # the share of cars that sound theirs


def ambience(settings: AudioSettings, scene: Scene, clock: Clock) -> Iterator[Source]:
    birds, cars, helicopters, insects = np.random.default_rng([scene.seed, 0]).spawn(4)
    for _ in range(birds.poisson(settings.songbirds * (not scene.night))):
        perch = _passing(scene.ground_m, birds.uniform(8, 50), birds.uniform(2, 12), 0, 0, birds)
        yield Source(birdsong(birds.uniform(0.01, 0.1), clock, birds), perch)
    for _ in range(insects.poisson(settings.insects * (not scene.snowy))):
        yield Source(_cricket(clock, insects), _passing(scene.ground_m, insects.uniform(3, 25), 0.3, 0, 0, insects))
    start_s, stop_s = -_CAR_HEARD_S, scene.times_s[-1] + _CAR_HEARD_S
    for nearest_s in cars.uniform(start_s, stop_s, cars.poisson(settings.cars_per_minute * (stop_s - start_s) / 60)):
        yield _car(scene.ground_m, nearest_s, clock.sample_rate_hz, cars)
    if helicopters.random() < settings.helicopters:
        yield _helicopter(scene.ground_m, helicopters.uniform(start_s, stop_s), clock, helicopters)


def _passing(
    ground_m: Triple, aside_m: float, height_m: float, speed_mps: float, nearest_s: float, rng: np.random.Generator
) -> PPoly:
    bearing = rng.uniform(0, 2 * np.pi)
    nearest_m = np.add(ground_m, (aside_m * np.cos(bearing), aside_m * np.sin(bearing), height_m))
    velocity_mps = rng.choice((-1, 1)) * speed_mps * np.array([-np.sin(bearing), np.cos(bearing), 0])
    times_s = np.array([nearest_s, nearest_s + 1])
    return course(times_s, np.array([nearest_m, nearest_m + velocity_mps]), np.array([velocity_mps] * 2))


def _bursts(clock: Clock, period_s: float, share: float, rng: np.random.Generator) -> tuple[Array, Array]:
    """A gate that is open for a share of each uneven period, and how far through the opening each knot is."""
    through = (clock.times_s / period_s + rng.random() + 0.2 * clock.wander(rng, 1, min(period_s, 2))[0]) % 1 / share
    return (8 * np.minimum(through, 1 - through)).clip(0, 1), through.clip(0, 1)


def birdsong(mass_kg: float, clock: Clock, rng: np.random.Generator) -> Voice:
    """Phrases of gliding syllables. Small birds whistle, and large ones call lower and harsher."""
    harsh = mass_kg > 0.2
    phrase, _ = _bursts(clock, rng.uniform(2, 6), rng.uniform(0.15, 0.5), rng)
    syllable, through = _bursts(clock, rng.uniform(0.08, 0.3) * (1 + 2 * harsh), rng.uniform(0.4, 0.8), rng)
    glide = rng.uniform(-0.6, 0.6) * (through - 0.5) + rng.uniform(-0.2, 0.2) * np.sin(np.pi * through)
    base_hz = 700 * mass_kg**-0.5 * rng.uniform(0.8, 1.2) / (1 + harsh)
    pitch_hz = base_hz * np.exp(glide / (1 + harsh) + 0.08 * clock.wander(rng, 1, 0.1)[0])
    pressure_pa = pascals(rng.uniform(70, 85)) * phrase * syllable
    song = Tone(scattered(np.arange(1.0, 9) ** (-0.7 if harsh else -4), 3, rng), pitch_hz, pressure_pa)
    hiss_pa = pressure_pa * (0.5 if harsh else 0.05)
    return Voice(clock, [song], hiss_pa, Band(base_hz, 2 * base_hz, 4), int(rng.integers(2**63)))


def _cricket(clock: Clock, rng: np.random.Generator) -> Voice:
    """One high note in quick pulses, as chirps or as a long trill."""
    pulses = _bursts(clock, rng.uniform(0.02, 0.08), rng.uniform(0.5, 1), rng)[0]
    chirps = _bursts(clock, np.exp(rng.uniform(-1, 2.5)), rng.uniform(0.4, 1), rng)[0]
    base_hz, pressure_pa = rng.uniform(2500, 8000), pascals(rng.uniform(60, 80)) * pulses * chirps
    pitch_hz = base_hz * np.exp(rng.uniform(0.002, 0.03) * clock.wander(rng, 1, 0.01)[0])
    note = Tone(scattered(np.array([1, 0.1]), 6, rng), pitch_hz, pressure_pa)
    return Voice(clock, [note], rng.uniform(0, 0.5) * pressure_pa, Band(base_hz, base_hz, 8), int(rng.integers(2**63)))


def _engine(clock: Clock, pace: Array | float, gain: Array, rng: np.random.Generator) -> Tone:
    firing_hz = pace * rng.uniform(35, 110) * np.exp(0.08 * clock.wander(rng, 1, 1)[0])
    harmonics = scattered(_ORDERS ** -rng.uniform(0.9, 1.6), 5, rng)
    return Tone(harmonics, firing_hz, pascals(rng.uniform(74, 86)) * gain)


def _on_tyres(
    clock: Clock, tones: list[Tone], speed_mps: Array | float, gain: Array, rng: np.random.Generator
) -> Voice:
    tyres_pa = pascals(82) * (speed_mps / 14) ** 1.5 * gain
    return Voice(clock, tones, tyres_pa, Band(500, 1200, 3), int(rng.integers(2**63)))


def driven(vehicle: RoadVehicle, times_s: Array, clock: Clock, rng: np.random.Generator) -> Source:
    """A vehicle of the traffic. Its engine idles while it stands."""
    speed_mps = np.interp(clock.times_s, times_s, np.linalg.norm(vehicle.velocity_mps, axis=1))
    gain, pace = np.full(clock.knots, 2.5 if vehicle.heavy else 1), 0.5 + speed_mps / 20
    voice = _on_tyres(clock, [_engine(clock, pace, gain * pace**2, rng)], speed_mps, gain, rng)
    return Source(voice, course(times_s, vehicle.position_m, vehicle.velocity_mps))


def _car(ground_m: Triple, nearest_s: float, sample_rate_hz: int, rng: np.random.Generator) -> Source:
    """Tyres, the firing of an engine, and now and then a horn."""
    clock = Clock.over(nearest_s - _CAR_HEARD_S, nearest_s + _CAR_HEARD_S, sample_rate_hz)
    speed_mps = rng.uniform(5, 20)
    fade = np.sin(np.linspace(0, np.pi, clock.knots)) ** 2
    tones = [_engine(clock, 1, fade, rng)]
    if rng.random() < _HORNS:
        blasts_pa = (
            pascals(rng.uniform(85, 98)) * fade * _bursts(clock, rng.uniform(1, 6), rng.uniform(0.1, 0.6), rng)[0]
        )
        for pitch_hz in rng.uniform(300, 520) * np.array([1, 1.25])[: rng.integers(1, 3)]:
            tones.append(Tone(scattered(1 / _ORDERS[:24], 6, rng), np.full(clock.knots, pitch_hz), blasts_pa))
    voice = _on_tyres(clock, tones, speed_mps, fade, rng)
    return Source(voice, _passing(ground_m, rng.uniform(15, 100), 0.4, speed_mps, nearest_s, rng))


def _helicopter(ground_m: Triple, nearest_s: float, clock: Clock, rng: np.random.Generator) -> Source:
    """The slap of the main rotor, which also chops its hiss, the tail rotor's buzz, and the turbine."""
    orders, level_pa = np.arange(1.0, 81), pascals(rng.uniform(112, 122))
    governed = np.exp(0.002 * clock.wander(rng, 1, 0.5)[0])
    main_pa, tail_pa, turbine_pa, hiss_pa = level_pa * np.exp(0.25 * clock.wander(rng, 4, 0.2))
    slap = 1j * orders ** -rng.uniform(0.3, 1) * np.exp(-orders / rng.uniform(10, 40))
    buzz = scattered(np.exp(-orders / rng.uniform(3, 10)), 3, rng)
    tones = [
        Tone(slap, rng.uniform(10, 30) * governed, main_pa),
        Tone(buzz, rng.uniform(55, 160) * governed, rng.uniform(0.2, 0.7) * tail_pa),
        Tone(np.ones(1), rng.uniform(1500, 7000) * governed, rng.uniform(0, 0.05) * turbine_pa),
    ]
    band = Band(80, rng.uniform(300, 900), rng.uniform(1.4, 2.2))
    chop = rng.uniform(0.1, 0.8) * np.exp(-orders[:8] / 3)
    voice = Voice(clock, tones, rng.uniform(0.5, 1) * hiss_pa, band, int(rng.integers(2**63)), chop)
    path = _passing(ground_m, rng.uniform(0, 600), rng.uniform(100, 400), rng.uniform(5, 55), nearest_s, rng)
    return Source(voice, path)
