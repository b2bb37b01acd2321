"""Turn scores into a name, or a reason for giving none. Every method decides here."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np

from ..models.calibration import Impostors
from ..models.recognizer import Array
from ..stages.reason import Reason
from . import doubts
from .matcher import Comparison

DEFAULT_FALSE_MATCH_RATE = 0.01

_MARGIN = 1.5
"""By how many spreads of impostor scores the best must lead the next."""
_NEAR_MISS_RATE = 0.15
"""A miss is near if no more than this share of strangers score as high."""


@dataclass(frozen=True)
class Verdict:
    threshold: float | None
    doubt: Reason | None
    """Why the person can't be named. None for a match."""


@dataclass(frozen=True)
class Question:
    """Is this walk the `subject`'s?"""

    subject: int
    claimed: bool
    """Whether the subject was claimed beforehand, rather than found by a search of everyone."""
    false_match_rate: float

    def decide(self, comparison: Comparison) -> Verdict:
        """By the default method."""
        return self._decide(comparison, comparison.scores)

    def decide_by(self, scores: Array, comparison: Comparison) -> Verdict:
        """By another method's `scores`.

        The method sets a threshold from its own scores against the other people. That misleads when the
        subject was enrolled in other conditions than they were, so the default method must agree.
        """
        if len(scores) < doubts.FEWEST_PEOPLE:
            return Verdict(None, doubts.SMALL_GALLERY)
        verdict = self._decide(
            comparison, scores, lambda without: Impostors.of(np.delete(scores, [self.subject, *without]))
        )
        if verdict.doubt is None and self.decide(comparison).doubt:
            return Verdict(verdict.threshold, doubts.unconfirmed(comparison.matcher.subjects[self.subject]))
        return verdict

    def _decide(
        self,
        comparison: Comparison,
        scores: Array,
        impostors: Callable[[Collection[int]], Impostors] | None = None,
    ) -> Verdict:
        names, score = comparison.matcher.subjects, scores[self.subject]
        candidacy = comparison.candidate(self.subject)
        impostors = impostors or candidacy.impostors
        # A stranger has a chance against everyone in a search, but only one against a claim.
        chances = 1 if self.claimed else len(scores)
        everyone = impostors(())
        threshold = everyone.threshold(self.false_match_rate, chances=chances)

        if len(scores) > 1:
            rival = int(np.where(np.arange(len(scores)) == self.subject, -np.inf, scores).argmax())
            rest = impostors([rival])
            lead = (score - scores[rival]) / rest.spread
            rival_stands_out = scores[rival] > rest.threshold(self.false_match_rate, chances=chances)
            if lead < -_MARGIN and (score > threshold or rival_stands_out):
                return Verdict(threshold, doubts.SOMEONE_ELSE)
            # A rival who is nearly as alike can also be what raised the threshold out of reach.
            if lead < _MARGIN and (score > threshold or rival_stands_out):
                return Verdict(threshold, doubts.too_close(names[self.subject], names[rival]))
        if score > threshold:
            return Verdict(threshold, None)
        near = score > everyone.threshold(_NEAR_MISS_RATE, chances=chances)
        doubt = doubts.shortfall(candidacy, names[self.subject], near=near, claimed=self.claimed)
        return Verdict(threshold, doubt)
