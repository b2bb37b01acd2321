"""Hold a pass's tempo against its travel, to tell whether the legs are what carries the body."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Gray
from ..reason import Reason
from ..silhouette import COLUMNS, SOLES
from ..walk import Heading
from . import reasons
from .cycle import leg_width
from .passes import LONGEST_STRIDE, Pass
from .quality import areas
from .tempo import Tempo

VISIBLE_STRIDE = 0.5
"""Body heights a cycle across the picture. With less, the legs needn't be seen to open."""
PROFILE_INEQUALITY = 0.45
"""In profile both steps look alike, so the swing once a cycle is under this share of a step's."""
THIN_AREA = 0.128
"""An area over the height squared. A thinner body is squeezed, unless it strides in full."""
FASTEST = 1.7
"""Body heights a second. People break into a run at about 1.3."""
RUNNING_SWING = 0.035
"""Body heights. The legs' width swings by more in a run, and by less where only the thighs show."""
LEAST_SPREAD = 0.029
"""The standard deviation of the legs' width, over the stride. Legs in full view give about 0.04."""
SLIPPING = 0.6
"""Soles fall behind by all of the body's advance, and shins above a wall by about this share."""
FEWEST_FRONTAL_CYCLES = 1.2
"""From the front the signal is weak, and it has to repeat before it can be told from a sway."""
FEWEST_TREADMILL_CYCLES = 2
"""With no travel as evidence of walking, the rhythm has to last."""
FAINT_RHYTHM = 0.3
"""The least regularity of a walk."""
CLEAR_RHYTHM = 0.6
"""That of a slow pass or one on a treadmill, since people who stand about resemble those."""


@dataclass(frozen=True)
class Steps:
    """A pass with its gait cycle."""

    travel: Pass
    tempo: Tempo
    silhouettes: Gray
    """(n, 64, 64), facing as they were filmed."""

    @property
    def stride(self) -> float:
        """Body heights a cycle across the picture. It is 0 where the body doesn't travel."""
        return 0 if self.travel.in_place else abs(self.travel.across) * self.tempo.period

    @property
    def heading(self) -> Heading:
        """Which way the walker goes.

        Travel in depth is a rough guess, so legs that are plainly seen from the side overrule it.
        """
        steps_alike = self.tempo.cycle_swing < PROFILE_INEQUALITY * self.tempo.step_swing
        if steps_alike and self.stride > VISIBLE_STRIDE:
            return "sideways"
        return self.travel.heading

    def fault(self, *, too_short: Reason) -> Reason | None:
        """Say why these are not the steps of a walk, if they aren't.

        Args:
            too_short: The reason to give if there are too few of them.
        """
        striding = self.stride > VISIBLE_STRIDE
        gliding = striding and self._glides()
        full_stride = self.travel.in_place or (striding and not gliding)
        if not full_stride and np.median(areas(self.silhouettes)) < THIN_AREA:
            return reasons.SQUEEZED
        if self.stride > LONGEST_STRIDE or self.travel.speed > FASTEST:
            # Lengths are in the body's own heights, so one that lacks its legs also seems to race.
            if striding and self.tempo.swing < RUNNING_SWING:
                return reasons.LEGS_HIDDEN
            return reasons.TOO_FAST
        if self.tempo.regularity < self._least_regularity():
            return reasons.NO_STEPS
        if not self.tempo.sure or self.tempo.cycles_seen < self._fewest_cycles():
            return too_short
        return reasons.LEGS_HIDDEN if gliding else None

    def _least_regularity(self) -> float:
        return CLEAR_RHYTHM if self.travel.kind in ("slow", "treadmill") else FAINT_RHYTHM

    def _fewest_cycles(self) -> float:
        if self.travel.kind == "treadmill":
            return FEWEST_TREADMILL_CYCLES
        # Whoever cropped the masks has already vouched for a walk.
        return FEWEST_FRONTAL_CYCLES if self.travel.frontal and not self.travel.in_place else 0

    def _glides(self) -> bool:
        """Whether the legs open too little for the stride, and their lowest part slips along."""
        # Without a clear rhythm the period may be wrong, and then so is the stride.
        return bool(
            self.tempo.regularity > CLEAR_RHYTHM
            and leg_width(self.silhouettes).std() < LEAST_SPREAD * self.stride
            and self._sole_overlap(lag=SLIPPING) > self._sole_overlap(lag=1)
        )

    def _sole_overlap(self, *, lag: float) -> float:
        """Return how well the soles match themselves a little later.

        Args:
            lag: The share of the body's advance by which they are taken to fall behind it.
        """
        soles = self.silhouettes[:, SOLES].mean(axis=1)
        phase = self.tempo.phase
        places = lag * np.copysign(self.stride, self.travel.across) * phase
        # A foot stays down for over half a cycle, so an eighth later it is mostly still there.
        later_frames = np.searchsorted(phase, phase + 1 / 8)
        overlap = 0.0
        for now, later in enumerate(later_frames[later_frames < len(phase)]):
            left_behind = np.interp(COLUMNS + places[later] - places[now], COLUMNS, soles[now])
            overlap += np.minimum(left_behind, soles[later]).sum()
        return overlap
