"""Estimate the tempo of a pass: the phase of each frame, the period, and how sure they are.

The period is the peak of a Lomb-Scargle periodogram of the legs' signals, which needs neither
evenly spaced frames nor two whole cycles. A prior settles between a period and its half or double.
Slow motion and unknown frame rates only widen that prior.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from ..arrays import Floats, Gray
from ..tracking.detection import duration, times_of
from .cycle import (
    BALANCE,
    BOTH_HARMONICS,
    ONCE_A_CYCLE,
    ONCE_A_STEP,
    USUAL_PERIOD,
    WIDTH,
    aligned,
    fit,
    gaussian,
    leg_signals,
)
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
"""The weight of a width that beats once a cycle, as at an angle, where one step looks wider."""
RESOLUTION = 0.1
"""The cycles by which neighbouring rates of the periodogram drift apart over the walk."""
STEADY_CYCLES = 3
"""A longer walk may change its pace."""
FASTEST_DRIFT = 0.1
"""Cycles a step. A faster change of pace is noise, and could make the phase run backward."""
RAMP_GAIN = 0.1
"""The regularity that a clock by distance must add to show that the footage changes its speed."""
UNKNOWNS = 6
"""The numbers that a fit has to find: two for a line, and two for each of two sinusoids."""
SIGNIFICANCE = 0.1
"""A tempo is sure if noise would fit as well with a smaller chance than this."""


class Expectation(NamedTuple):
    """What is known of a walk before its legs are looked at. The default is a usual side view."""

    likely: tuple[float, float] = (USUAL_PERIOD, USUAL_PERIOD)
    """The periods, in seconds, between which the prior is flat and highest."""
    longest: float = 2 * USUAL_PERIOD
    """The longest period that is tried."""
    facing: float = 0
    """From 0 in profile to 1 from the front or back."""
    frontal: bool = False
    """Whether the phase is to be read off the legs' balance, since their width shows no steps."""

    @classmethod
    def of(cls, travel: Pass) -> Self:
        if travel.kind == "cropped":
            # Cropped masks don't travel and seldom state a frame rate. Only their length is a clue.
            seconds = duration(travel.detections)
            likely = SHORTEST_PERIOD, max(seconds / CROPPED_CYCLES, USUAL_PERIOD)
            longest = max(seconds / FEWEST_CYCLES, USUAL_PERIOD)
        else:
            likely = USUAL_PERIOD, travel.slowdown * USUAL_PERIOD
            longest = max(LONGEST_STRIDE / travel.speed, 2 * USUAL_PERIOD)
        facing = (travel.closer / travel.speed) ** 2
        return cls(likely, longest, facing, travel.frontal)


@dataclass(frozen=True)
class Tempo:
    """The gait cycle of a pass, and how clearly the legs show it."""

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
        """The cycles without the gaps between frames, in which nothing shows that steps went on."""
        return float(np.minimum(np.diff(self.phase), LONGEST_GAP).sum())

    @property
    def swing(self) -> float:
        return float(np.hypot(self.step_swing, self.cycle_swing))

    @property
    def false_alarm(self) -> float:
        """About the chance that noise fits this well. A few frames fit almost any sinusoid.

        It is the p-value of the fit's F-test, times the number of tries.
        """
        half_freedom = max(len(self.phase) - UNKNOWNS, 0) / 2
        p_value = (1 - self.regularity) ** half_freedom * (1 + half_freedom * self.regularity)
        # Three rhythms were tried, each at about one distinct rate for every cycle.
        return min(float(p_value) * 3 * max(self.cycles, 1), 1)

    @property
    def sure(self) -> bool:
        return self.cycles >= FEWEST_CYCLES and self.false_alarm < SIGNIFICANCE

    @property
    def real_time(self) -> bool:
        """Whether the footage seems to play at the speed at which it was filmed."""
        shortest, longest = BELIEVABLE_PERIODS
        return not self.ramped and shortest <= self.period <= longest


def estimate_tempo(travel: Pass, silhouettes: Gray) -> Tempo:
    """Find the tempo of a pass from its (n, 64, 64) silhouettes, one for each of its detections."""
    expected = Expectation.of(travel)
    tempo = fit_tempo(times_of(travel.detections), silhouettes, expected)
    if travel.kind == "slow":
        # Strides keep their length when the footage changes speed, so distance is a steady clock.
        by_distance = fit_tempo(travel.distances() / travel.speed, silhouettes, expected)
        if by_distance.regularity > tempo.regularity + RAMP_GAIN:
            return replace(by_distance, ramped=True)
    return tempo


def fit_tempo(times: Floats, silhouettes: Gray, expected: Expectation) -> Tempo:
    """Find the tempo of (n, 64, 64) silhouettes by one clock."""
    times = times - times.mean()
    signals = leg_signals(silhouettes)
    rate = _likeliest_rate(times, signals, expected)
    rate = _sharpened(rate, times, signals, frontal=expected.frontal)
    phase = rate * times
    clearest = _clearest_rhythm(times, signals, phase)
    if np.ptp(phase) > STEADY_CYCLES:
        phase = phase + _drift(phase, signals[:, clearest.signal], clearest.harmonic)
    phase = aligned(phase, times, signals, frontal=expected.frontal)
    return _tempo_of(phase - np.floor(phase[0]), times, signals, clearest.signal)


def steady_tempo(times: Floats, silhouettes: Gray, period: float) -> Tempo:
    """Find the tempo of (n, 64, 64) silhouettes whose period was found in some other way."""
    phase = gait_phase(silhouettes, period, times)
    times = times - times.mean()
    signals = leg_signals(silhouettes)
    clearest_signal = int(fit(times, signals, phase).explained.argmax())
    return _tempo_of(phase, times, signals, clearest_signal)


def _tempo_of(phase: Floats, times: Floats, signals: Floats, clearest_signal: int) -> Tempo:
    fitted = fit(times, signals, phase)
    cycle_waves, step_waves = fitted.waves
    return Tempo(
        phase,
        period=float(np.ptp(times) / np.ptp(phase)),
        regularity=float(fitted.explained[clearest_signal]),
        step_swing=float(abs(step_waves[WIDTH])),
        cycle_swing=float(abs(cycle_waves[WIDTH])),
    )


class _Rhythm(NamedTuple):
    """One of the legs' signals, beating at one harmonic. A clearer rhythm compares as greater."""

    explained: float
    signal: int
    harmonic: int


def _clearest_rhythm(times: Floats, signals: Floats, phase: Floats) -> _Rhythm:
    """Choose the rhythm to follow, and to judge the fit by."""
    by_cycle = fit(times, signals, phase, [ONCE_A_CYCLE]).explained
    by_step = fit(times, signals, phase, [ONCE_A_STEP]).explained
    from_the_side = _Rhythm(by_step[WIDTH], WIDTH, ONCE_A_STEP)
    from_an_angle = _Rhythm(by_cycle[WIDTH], WIDTH, ONCE_A_CYCLE)
    from_the_front = _Rhythm(by_cycle[BALANCE], BALANCE, ONCE_A_CYCLE)
    return max(from_the_side, from_an_angle, from_the_front)


def _likeliest_rate(times: Floats, signals: Floats, expected: Expectation) -> float:
    """Return the cycles a second that the periodogram and the prior support best."""
    spacing = RESOLUTION / max(np.ptp(times), expected.longest)
    rates = np.arange(1 / expected.longest, 1 / SHORTEST_PERIOD, spacing)
    phases = np.outer(rates, times)
    by_cycle = fit(times, signals, phases, [ONCE_A_CYCLE]).explained
    by_step = fit(times, signals, phases, [ONCE_A_STEP]).explained
    # The more a walker faces the camera, the less steps show as width, and the more as balance.
    power = (1 - expected.facing / 2) * by_step[:, WIDTH] + UNEQUAL_STEPS * by_cycle[:, WIDTH]
    power += expected.facing**2 * by_cycle[:, BALANCE]
    nearest_likely_periods = np.clip(1 / rates, *expected.likely)
    prior = gaussian(np.log(rates * nearest_likely_periods) / PRIOR_SPREAD)
    return float(rates[np.argmax(power * prior)])


def _sharpened(rate: float, times: Floats, signals: Floats, *, frontal: bool) -> float:
    """Search closely around a rate, with both harmonics at once.

    In a short walk, unequal steps pull a single sinusoid off the true rate.
    """
    cycles = np.ptp(times) * rate
    rates = rate * (1 + np.linspace(-RESOLUTION, RESOLUTION, 21) / max(cycles, 1))
    # Within one cycle, the first harmonic would suit any rate.
    harmonics = BOTH_HARMONICS if frontal or cycles >= 1 else (ONCE_A_STEP,)
    explained = fit(times, signals, np.outer(rates, times), harmonics).explained
    signal = BALANCE if frontal else WIDTH
    return float(rates[np.argmax(explained[:, signal])])


def _drift(phase: Floats, signal: Floats, harmonic: int) -> Floats:
    """Return the cycles by which a long walk runs ahead of its steady `phase` as the pace wanders.

    This is complex demodulation: about once a step, the signal nearby is compared with the steady
    sinusoid, and the angle between the two is followed.
    """
    knots = np.linspace(phase[0], phase[-1], int(2 * np.ptp(phase)))
    nearby = gaussian(phase - knots[:, None])
    level = nearby @ signal / nearby.sum(axis=1)
    waves = (nearby * (signal - level[:, None])) @ np.exp(-2j * np.pi * harmonic * phase)
    gains = np.diff(np.unwrap(np.angle(waves))) / (2 * np.pi * harmonic)
    gains = np.clip(gains, -FASTEST_DRIFT, FASTEST_DRIFT)
    drift: Floats = np.interp(phase, knots, [0, *gains.cumsum()])
    return drift
