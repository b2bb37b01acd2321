"""Hold a pass's gait cycle against its travel, to tell whether the legs are what carries the body."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Gray
from ..reason import Reason
from ..tracking.detection import Detection
from ..walk import Heading
from . import reasons
from .cycle import ORDINARY, USUAL_PERIOD, GaitCycle, Periods, find_cycle
from .in_place import periods_at_any_rate
from .passes import Pass
from .slow_motion import even_times

USUAL_STRIDE, LONGEST_STRIDE = 0.8, 1.25
"""Body heights a cycle. Real side views give 0.6 to 1.1."""
HALVED_STRIDE = 0.55
"""Half-width video shows at most this."""
PROFILE_STRIDE = 0.6
PROFILE_INEQUALITY = 0.45
"""A walk is in profile if its stride across the picture is this long, and its two steps look this alike."""
LONGEST_ORDINARY_PERIOD = 3.0
"""Seconds. A pass with a longer cycle is slow enough to be found as a slow pass."""
BELIEVABLE_PERIODS = (0.78, 1.65)
"""Seconds. Adults told to hurry or to dawdle stay within these, so another period is the clock's doing."""
RAMP_GAIN = 0.1
"""The regularity that `even_times` must add before the footage is taken to change its speed."""

FEWEST_CYCLES = 0.7
"""Steps mirror each other, so from the side a little under one cycle still shows every pose."""
FEWEST_FRONTAL_CYCLES = 1.2
"""From the front the signal is weak, and it has to repeat before it can be told from a sway."""
FEWEST_TREADMILL_CYCLES = 2.0
"""With no travel as evidence of walking, the rhythm has to last."""
LEAST_REGULARITY, LEAST_FRONTAL_REGULARITY = 0.35, 0.2
FURTHER_REGULARITY = 0.25
"""Slow and treadmill passes need this much more regularity, since people who stand about resemble them."""
LEAST_AMPLITUDE = 0.005
"""Body heights. The noise in the mask of something rigid comes to less."""

FASTEST = 1.7
"""Body heights a second. People break into a run at about 1.3."""
SHORTEST_GLIDE = 0.5
"""Body heights a cycle across the picture. With less, the legs needn't be seen to open and close."""
GLIDING = 0.018
"""The step's amplitude over the stride. Legs in full view give about 0.055, and a body without them less."""
RUNNING = 0.035
"""Body heights. A step's amplitude is greater in a run, and smaller where only the thighs show."""


@dataclass(frozen=True)
class Steps:
    travel: Pass
    cycle: GaitCycle
    period: float
    """Seconds a cycle, at the pass's usual speed."""
    ramped: bool = False
    """Whether the footage changes its speed during the pass."""

    @property
    def stride(self) -> float:
        """Body heights a cycle across the picture. It is 0 where the body doesn't travel."""
        return 0 if self.travel.in_place else abs(self.travel.across) * self.period

    @property
    def real_time(self) -> bool:
        return not self.ramped and BELIEVABLE_PERIODS[0] <= self.period <= BELIEVABLE_PERIODS[1]

    @property
    def heading(self) -> Heading:
        """Travel in depth is a rough guess, and yields to legs that are plainly seen from the side."""
        alike = self.cycle.inequality < PROFILE_INEQUALITY * self.cycle.step_amplitude
        return "sideways" if alike and self.stride > PROFILE_STRIDE else self.travel.heading

    def fault(self, *, too_short: Reason, thin: bool) -> Reason | None:
        """Why these are not the steps of a walk, if they aren't. A `thin` body may be a squeezed one."""
        cycle, travel = self.cycle, self.travel
        gliding = self.stride > SHORTEST_GLIDE and cycle.step_amplitude < GLIDING * self.stride
        halved = self.heading == "sideways" and 0 < self.stride < HALVED_STRIDE
        if thin and (gliding or halved or travel.frontal):
            return reasons.SQUEEZED
        if self.stride > LONGEST_STRIDE or abs(travel.across) > FASTEST:
            return reasons.TOO_FAST if cycle.step_amplitude > RUNNING else reasons.LEGS_HIDDEN
        if cycle.cycles < self._fewest_cycles:
            return too_short
        if gliding:
            return reasons.LEGS_HIDDEN
        least = LEAST_FRONTAL_REGULARITY if travel.frontal else LEAST_REGULARITY
        least += FURTHER_REGULARITY if travel.kind in ("slow", "treadmill") else 0
        return None if cycle.regularity > least and cycle.amplitude > LEAST_AMPLITUDE else reasons.NO_STEPS

    @property
    def _fewest_cycles(self) -> float:
        if self.travel.kind == "treadmill":
            return FEWEST_TREADMILL_CYCLES
        # Whoever cropped the masks has already vouched for a walk.
        return FEWEST_FRONTAL_CYCLES if self.travel.frontal and not self.travel.in_place else FEWEST_CYCLES


def find_steps(travel: Pass, detections: Sequence[Detection], silhouettes: Gray) -> Steps:
    """The steps in a pass's sound `detections`, whose `silhouettes` are (n, 64, 64)."""
    times, periods = np.array([detection.time for detection in detections]), _periods(travel)
    cycle = find_cycle(times, silhouettes, frontal=travel.frontal, periods=periods)
    if travel.kind == "slow":
        even = even_times(travel, detections)
        evened = find_cycle(even, silhouettes, frontal=travel.frontal, periods=periods)
        if evened.regularity > cycle.regularity + RAMP_GAIN:
            return Steps(travel, evened, float(even[-1]) / evened.cycles, ramped=True)
    return Steps(travel, cycle, float(times[-1] - times[0]) / cycle.cycles)


def _periods(travel: Pass) -> Periods:
    """The slower a body travels, the longer its cycle may last."""
    if travel.kind == "cropped":
        return periods_at_any_rate(travel.detections)
    longest = max(LONGEST_STRIDE / travel.speed, ORDINARY.longest)
    if travel.kind == "slow":
        return Periods(longest=longest, likely=(USUAL_PERIOD, max(USUAL_STRIDE / travel.speed, USUAL_PERIOD)))
    return Periods(longest=min(longest, LONGEST_ORDINARY_PERIOD))
