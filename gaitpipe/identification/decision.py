"""Turn one walk's scores into a name, or a reason for giving none. Every method decides here."""

from dataclasses import dataclass

import numpy as np

from ..models.calibration import Prior, Strangers
from ..models.recognizer import Array
from .rehearsal import FEWEST_PEOPLE, Lesson

LOWEST_QUALITY = 0.4
_MARGIN = 1.0
"""By how many spreads of strangers' scores the best must lead the next."""

_TOO_SMALL = (
    "the gallery is too small for this method to tell strangers. "
    f"Enrol at least {FEWEST_PEOPLE} people with two clips each, or use the method auto"
)
_TOO_FEW_IN_VIEW = (
    "too few people are enrolled from this walk's direction for this method to tell strangers. "
    f"Enrol at least {FEWEST_PEOPLE} from it, or use the method auto"
)
_TOO_POOR = (
    f"the walk's quality is too poor to name anyone ({{:.2f}}, and {LOWEST_QUALITY} is needed). "
    "Film more steps, closer, against a background unlike the clothes"
)
_TOO_CLOSE = "{} and {} are too close to call. Enrol more clips of both, or check that they are two people"


@dataclass(frozen=True)
class Verdict:
    threshold: float | None
    doubt: str | None
    """Why the person can't be named. None for a match."""


@dataclass(frozen=True)
class DecisionRule:
    false_match_rate: float
    prior: Prior | None
    """Only the default method comes with one."""
    lesson: Lesson | None = None
    """For the others, if the gallery was large enough to rehearse on."""

    def decide(
        self,
        scores: Array,
        subjects: list[str],
        *,
        quality: float,
        claimed: int | None = None,
        kinship: float | None = None,
        peers: int = FEWEST_PEOPLE,
    ) -> Verdict:
        """About the `claimed` subject, or else the one with the best score.

        `kinship` is that subject's. `peers` counts the people enrolled from the probe's direction.
        """
        if self.prior is None and self.lesson is None:
            return Verdict(None, _TOO_SMALL)
        if self.prior is None and peers < FEWEST_PEOPLE:
            return Verdict(None, _TOO_FEW_IN_VIEW)
        # A stranger has a chance against everyone in a search, but only one against a claim.
        chances, chosen = (len(scores), int(scores.argmax())) if claimed is None else (1, claimed)
        others = np.delete(np.arange(len(scores)), chosen)
        threshold = self._threshold(self._strangers(scores[others]), chances)
        if self.prior and kinship is not None:
            threshold = self.prior.for_outsider(threshold, self.false_match_rate, kinship=kinship)

        if quality < LOWEST_QUALITY:
            return Verdict(threshold, _TOO_POOR.format(quality))
        if len(others):
            rival = others[scores[others].argmax()]
            rest = self._strangers(np.delete(scores, [chosen, rival]))
            lead = (scores[chosen] - scores[rival]) / rest.spread
            both_stand_out = min(scores[chosen], scores[rival]) > self._threshold(rest, chances)
            if lead < -_MARGIN:
                return Verdict(threshold, "the walk is more like another enrolled person's")
            # A rival who is nearly as alike can also be what raised the threshold out of reach.
            too_close = lead < _MARGIN if scores[chosen] > threshold else both_stand_out
            if too_close:
                return Verdict(threshold, _TOO_CLOSE.format(subjects[chosen], subjects[rival]))
        if scores[chosen] <= threshold:
            whom = "anyone enrolled" if claimed is None else subjects[chosen]
            return Verdict(threshold, f"not enough like {whom}")
        return Verdict(threshold, None)

    def _strangers(self, scores: Array) -> Strangers:
        return Strangers.of(scores, self.prior or Prior())

    def _threshold(self, strangers: Strangers, chances: int) -> float:
        threshold = strangers.threshold(self.false_match_rate, chances=chances)
        return max(threshold, self.lesson.threshold(strangers)) if self.lesson else threshold
