"""Use a fixed camera's averages: remove its usual look from a walk, and compare heights in its picture.

Both are built to fade to nothing, not to mislead, when the camera has moved or has seen too few people.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..models.recognizer import Array
from .cameras import CameraAverages
from .description import Description
from .matcher import Comparison, Matcher

_FEWEST_PEOPLE = 5
"""With fewer enrolled elsewhere, their mean says more about who they are than about their camera."""
_WALKS_A_PERSON, _MOST_PEOPLE = 4, 16
"""A camera can't count the people it has seen. It assumes one for every few walks, up to a limit."""
_VARIETY = (0.7, 0.9)
"""The scatter of a camera's walks over the gallery's. A camera that has mostly seen one person is below the
first figure, and isn't used. One above the second is used in full."""
_SHOWN = (0.4, 0.9)
"""A walk that shows less of the offset than the first figure is left alone: that much can be the person."""

_OWN_HEIGHT, _HEIGHTS = 0.02, 0.05
"""The standard deviation of relative height between one person's walks, and between people."""
_MISMEASURED = 0.3
"""The chance that a height says nothing. It bounds what a small move of the camera can cost."""
_HEIGHT_WEIGHT = 1 / 3
"""Spreads of score for each unit of log likelihood ratio. Near a threshold, a spread is worth about three."""

_Enrolled = Sequence[tuple[str, Description, bool]]
"""Each walk's owner and description, and whether it was enrolled from this camera."""


class FixedCamera:
    def __init__(self, averages: CameraAverages, matcher: Matcher, enrolled: _Enrolled) -> None:
        self._matcher = matcher
        self._offset = _Offset.of(averages, matcher.subjects, enrolled)
        self._heights = _Heights.of(averages, matcher.subjects, enrolled)

    def compare(self, probes: Sequence[Description]) -> Comparison:
        """Like `Matcher.compare`, for walks past this camera."""
        comparison = self._matcher.compare(probes)
        if self._offset:
            corrected = self._matcher.scores([self._offset.remove(probe.sample) for probe in probes])
            scores, away = comparison.gait_scores.copy(), self._offset.elsewhere
            scores[away] = _on_the_scale_of(scores[away], self._matcher.calibration.pool(corrected)[away])
            comparison = replace(comparison, gait_scores=scores)
        if self._heights:
            evidence = np.mean([self._heights.evidence(probe.placement) for probe in probes], axis=0)
            comparison = replace(
                comparison, bonus=_HEIGHT_WEIGHT * self._matcher.calibration.spread * evidence
            )
        return comparison


@dataclass(frozen=True)
class _Offset:
    """From the mean template of the people enrolled elsewhere to the camera's."""

    elsewhere: Array
    """(subjects,) who has no walk like the camera's."""
    origin: Array
    offset: Array
    trust: float

    @classmethod
    def of(cls, averages: CameraAverages, subjects: list[str], enrolled: _Enrolled) -> Self | None:
        samples = np.array([walk.sample for _, walk, _ in enrolled])
        origin = samples.mean(axis=0)
        alike = _progress(samples, origin, averages.sample - origin) > 0.5
        at_home = {name for (name, _, here), like in zip(enrolled, alike, strict=True) if here or like}
        if (people := len(subjects) - len(at_home)) < _FEWEST_PEOPLE:
            return None
        samples = samples[[name not in at_home for name, _, _ in enrolled]]
        origin, scatter = samples.mean(axis=0), float(samples.var(axis=0).sum())
        offset = averages.sample - origin
        if not scatter or not offset.any():
            return None
        # Two means of different people differ even on one camera, so the offset is shrunk by that much.
        seen = min(averages.count / _WALKS_A_PERSON, _MOST_PEOPLE)
        signal = 1 - (scatter / people + averages.scatter / seen) / np.sum(offset**2)
        trust = float(signal * np.interp(averages.scatter / scatter, _VARIETY, (0, 1)))
        elsewhere = np.array([name not in at_home for name in subjects])
        return cls(elsewhere, origin, offset, trust) if trust > 0 else None

    def remove(self, sample: Array) -> Array:
        """Remove only as much as the walk shows of it, which is little once the camera has moved."""
        shown = np.interp(_progress(sample[None], self.origin, self.offset), _SHOWN, (0, 1))
        corrected: Array = sample - self.trust * shown * self.offset
        return corrected


@dataclass(frozen=True)
class _Heights:
    """Heights relative to the usual for the place where the feet are, which takes out perspective."""

    line: Array
    """The usual height as a polynomial in the row of the feet."""
    enrolled: Array
    """(subjects,) NaN for those never enrolled from this camera."""

    @classmethod
    def of(cls, averages: CameraAverages, subjects: list[str], enrolled: _Enrolled) -> Self | None:
        # A pixel's uncertainty in the row keeps the line level when everyone walks along one path.
        (_, row, height), (_, squares, products) = averages.placement[:2]
        slope = (products - row * height) / (squares - row**2 + 1)
        line = np.array([slope, height - slope * row])
        own = defaultdict(list)
        for name, walk, here in enrolled:
            if here:
                own[name].append(_relative_height(walk.placement, line))
        heights = np.array([np.median(own[name]) if name in own else np.nan for name in subjects])
        # If the enrolled are far from the usual on the whole, the camera has moved since they were filmed.
        return cls(line, heights) if own and abs(np.nanmedian(heights)) < _HEIGHTS else None

    def evidence(self, placement: Array) -> Array:
        """(subjects,) the log likelihood ratio of a walk's height, for that person against anybody."""
        height = _relative_height(placement, self.line)
        if abs(height) > 3 * _HEIGHTS:
            return np.zeros(len(self.enrolled))
        exponent = ((height / _HEIGHTS) ** 2 - ((height - self.enrolled) / _OWN_HEIGHT) ** 2) / 2
        ratio = _HEIGHTS / _OWN_HEIGHT * np.exp(np.minimum(exponent, 1))
        evidence: Array = np.nan_to_num(np.log(_MISMEASURED + (1 - _MISMEASURED) * ratio))
        return evidence


def _relative_height(placement: Array, line: Array) -> float:
    row, height = placement
    return float(height / max(np.polyval(line, row), 1) - 1)


def _progress(samples: Array, origin: Array, offset: Array) -> Array:
    """How far each sample lies along `offset`: 0 at its start and 1 at its end."""
    along = (samples - origin).reshape(len(samples), -1) @ offset.ravel()
    progress: Array = along / max(np.sum(offset**2), np.finfo(np.float32).tiny)
    return progress


def _on_the_scale_of(plain: Array, corrected: Array) -> Array:
    """Give corrected scores the level of the plain ones, which is what the calibration expects.

    Their spread is brought halfway back, since the cohort's own spread raises the threshold too. The best of
    each is left out of the reckoning, since it may be the walker's own.
    """
    before, after = np.sort(plain)[:-1], np.sort(corrected)[:-1]
    scale = np.sqrt(before.std() / after.std()) if after.std() > before.std() else 1
    rescaled: Array = before.mean() + scale * (corrected - after.mean())
    return rescaled
