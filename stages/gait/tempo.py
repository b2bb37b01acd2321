"""Estimate the tempo of a pass: the phase of each frame, the period, and how sure they are.

The period is the peak of a Lomb-Scargle periodogram of the legs' signals, which needs neither evenly spaced
frames nor two whole cycles. A prior settles between a period and its half or double. Slow motion and unknown
frame rates only widen that prior.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from ..arrays import Floats, Gray
from ..tracking.detection import duration, times_of
from .cycle import BALANCE, USUAL_PERIOD, WIDTH, aligned, fit, gaussian, leg_signals
from .passes import LONGEST_STRIDE, Pass
from .width import gait_phase

SHORTEST_PERIOD = 0.36
"""Seconds. That is a walk filmed at 9 frames a second and read at 25."""
BELIEVABLE_PERIODS = (0.78, 2.55)
"""Seconds: 154 to 47 steps a minute. Outside these, it is the clock that is wrong."""
PRIOR_SPREAD = 0.5
"""The standard deviation of the period's logarithm beyond its likely range."""
CROPPED_CYCLES = 2.5
"""A data set's clip usually holds at least this many cycles."""
FEWEST_CYCLES = 0.7
"""Steps mirror each other, so from the side a little under one cycle still shows every pose."""
LONGEST_GAP = 0.25
"""Cycles. Frames that are farther apart can't show a step."""
UNEQUAL_STEPS = 0.75
"""The weight of a width that beats once a cycle, as it does from an angle, where one step looks wider."""
RESOLUTION = 0.1
"""The cycles by which neighbouring rates of the periodogram drift apart over the walk."""
STEADY_CYCLES = 3
"""A longer walk may change its pace."""
FASTEST_DRIFT = 0.1
"""Cycles a step. A faster change of pace is noise, and could make the phase run backward."""
RAMP_GAIN = 0.1
"""The regularity that a clock by distance must add before the footage is taken to change its speed."""
UNKNOWNS = 6
"""Of a fit: a line and two sinusoids."""
SIGNIFICANCE = 0.1
"""A tempo is sure if noise would fit as well with a smaller chance than this."""


class Expectation(NamedTuple):
    """What is known of a walk before its legs are looked at. By default it is an ordinary side view."""

    likely: tuple[float, float] = (USUAL_PERIOD, USUAL_PERIOD)
    """The periods, in seconds, between which the prior is flat and highest."""
    longest: float = 2 * USUAL_PERIOD
    facing: float = 0
    """From 0 in profile to 1 from the front or back."""
    frontal: bool = False
    """Whether the phase is to be read off the legs' balance, since their width shows no steps."""

    @classmethod
    def of(cls, travel: Pass) -> Self:
        view = (travel.closer / travel.speed) ** 2, travel.frontal
        if travel.kind == "cropped":
            # Cropped masks seldom state their frame rate, and don't travel. Only their length is a clue.
            seconds = duration(travel.detections)
            likely = SHORTEST_PERIOD, max(seconds / CROPPED_CYCLES, USUAL_PERIOD)
            return cls(likely, max(seconds / FEWEST_CYCLES, USUAL_PERIOD), *view)
        longest = max(LONGEST_STRIDE / travel.speed, 2 * USUAL_PERIOD)
        return cls((USUAL_PERIOD, travel.slowdown * USUAL_PERIOD), longest, *view)


@dataclass(frozen=True)
class Tempo:
    phase: Floats
    """(n,) cycles, with a double support at each multiple of 0.5."""
    period: float
    """Seconds a cycle, at the pass's usual speed."""
    regularity: float
    """The share of the clearest signal's variance that the cycle explains."""
    step_swing: float
    """Body heights: the amplitude of the legs' width at once a step."""
    cycle_swing: float
    """The same at once a cycle. It is small in profile, where both steps look alike."""
    ramped: bool = False
    """Whether the footage changes its speed during the pass, as a phone's slow motion does."""

    @property
    def cycles(self) -> float:
        return float(np.ptp(self.phase))

    @property
    def cycles_seen(self) -> float:
        """Without the stretches in which frames are missing, where nothing shows that the steps went on."""
        return float(np.minimum(np.diff(self.phase), LONGEST_GAP).sum())

    @property
    def swing(self) -> float:
        return float(np.hypot(self.step_swing, self.cycle_swing))

    @property
    def false_alarm(self) -> float:
        """About the chance that noise fits this well. A few frames fit almost any sinusoid.

        It is the fit's F-test, times the tries: three signals, and about one distinct rate for each cycle.
        """
        freedom = max(len(self.phase) - UNKNOWNS, 0) / 2
        p_value = (1 - self.regularity) ** freedom * (1 + freedom * self.regularity)
        return min(float(p_value) * 3 * max(self.cycles, 1), 1)

    @property
    def sure(self) -> bool:
        return self.cycles >= FEWEST_CYCLES and self.false_alarm < SIGNIFICANCE

    @property
    def real_time(self) -> bool:
        return not self.ramped and BELIEVABLE_PERIODS[0] <= self.period <= BELIEVABLE_PERIODS[1]


def estimate_tempo(travel: Pass, silhouettes: Gray) -> Tempo:
    """`silhouettes` is (n, 64, 64), with one for each of the pass's detections."""
    expected = Expectation.of(travel)
    tempo = fit_tempo(times_of(travel.detections), silhouettes, expected)
    if travel.kind == "slow":
        # Strides keep their length when the footage speeds up or slows down, so distance is a steady clock.
        by_distance = fit_tempo(travel.distances() / travel.speed, silhouettes, expected)
        if by_distance.regularity > tempo.regularity + RAMP_GAIN:
            return replace(by_distance, ramped=True)
    return tempo


def fit_tempo(times: Floats, silhouettes: Gray, expected: Expectation) -> Tempo:
    """The tempo of (n, 64, 64) silhouettes by one clock."""
    times, signals = times - times.mean(), leg_signals(silhouettes)
    rate = _likeliest_rate(times, signals, expected)
    phase = _sharpened(rate, times, signals, frontal=expected.frontal) * times
    # The clearest of the three rhythms is the one to follow, and to judge the fit by.
    by_cycle, by_step = (fit(times, signals, phase, [harmonic]).explained for harmonic in (1, 2))
    _, clearest, harmonic = max(
        (by_step[WIDTH], WIDTH, 2), (by_cycle[WIDTH], WIDTH, 1), (by_cycle[BALANCE], BALANCE, 1)
    )
    if np.ptp(phase) > STEADY_CYCLES:
        phase = phase + _drift(phase, signals[:, clearest], harmonic)
    phase = aligned(phase, times, signals, frontal=expected.frontal)
    return _tempo_of(phase - np.floor(phase[0]), times, signals, clearest)


def steady_tempo(times: Floats, silhouettes: Gray, period: float) -> Tempo:
    """The tempo of (n, 64, 64) silhouettes whose period was found in some other way."""
    phase = gait_phase(silhouettes, period, times)
    times, signals = times - times.mean(), leg_signals(silhouettes)
    clearest = int(fit(times, signals, phase).explained.argmax())
    return _tempo_of(phase, times, signals, clearest)


def _tempo_of(phase: Floats, times: Floats, signals: Floats, clearest: int) -> Tempo:
    waves, explained = fit(times, signals, phase)
    return Tempo(
        phase,
        period=float(np.ptp(times) / np.ptp(phase)),
        regularity=float(explained[clearest]),
        step_swing=float(abs(waves[1, WIDTH])),
        cycle_swing=float(abs(waves[0, WIDTH])),
    )


def _likeliest_rate(times: Floats, signals: Floats, expected: Expectation) -> float:
    """The cycles a second that the periodogram and the prior support best."""
    spacing = RESOLUTION / max(np.ptp(times), expected.longest)
    rates = np.arange(1 / expected.longest, 1 / SHORTEST_PERIOD, spacing)
    by_cycle, by_step = (
        fit(times, signals, np.outer(rates, times), [each]).explained for each in (1, 2)
    )
    # The more the walker faces the camera, the less their steps show as width, and the more as balance.
    power = (1 - expected.facing / 2) * by_step[:, WIDTH] + UNEQUAL_STEPS * by_cycle[:, WIDTH]
    power += expected.facing**2 * by_cycle[:, BALANCE]
    prior = gaussian(np.log(rates * np.clip(1 / rates, *expected.likely)) / PRIOR_SPREAD)
    return float(rates[np.argmax(power * prior)])


def _sharpened(rate: float, times: Floats, signals: Floats, *, frontal: bool) -> float:
    """Unequal steps pull one sinusoid off a short walk's rate, so search closely with both harmonics."""
    cycles = np.ptp(times) * rate
    rates = rate * (1 + np.linspace(-RESOLUTION, RESOLUTION, 21) / max(cycles, 1))
    # Within one cycle, the first harmonic would suit any rate.
    harmonics = (1, 2) if frontal or cycles >= 1 else (2,)
    explained = fit(times, signals, np.outer(rates, times), harmonics).explained
    return float(rates[np.argmax(explained[:, BALANCE if frontal else WIDTH])])


def _drift(phase: Floats, signal: Floats, harmonic: int) -> Floats:
    """How far a long walk runs ahead of its steady `phase` as the pace wanders, by complex demodulation."""
    knots = np.linspace(phase[0], phase[-1], int(2 * np.ptp(phase)))
    nearby = gaussian(phase - knots[:, None])
    level = nearby @ signal / nearby.sum(axis=1)
    waves = (nearby * (signal - level[:, None])) @ np.exp(-2j * np.pi * harmonic * phase)
    steps = np.diff(np.unwrap(np.angle(waves))) / (2 * np.pi * harmonic)
    drift: Floats = np.interp(
        phase, knots, [0, *np.clip(steps, -FASTEST_DRIFT, FASTEST_DRIFT).cumsum()]
    )
    return drift
