"""What came of searching one gallery for one probe."""

from collections.abc import Mapping, Sequence

import numpy as np

from ..identification.doubts import BELOW_THRESHOLD, TOO_CLOSE
from ..stages.arrays import Floats
from ..stages.reason import Reason
from . import metrics
from .protocol import NamedClip, Split

NO_WALK = Reason("no_walk", "the clip has no usable walk")
_STRANGER = -1


class Search:
    """One probe against one gallery. A score of minus infinity is no score at all.

    Args:
        people: Everyone's number, which is their place in the evaluation's `people`.
        scores: One for each person, or for each gallery clip if `owners` is given. None if the
            probe has no walk.
        owners: The number of each gallery clip's person, where clips are ranked by themselves.
        kept: The people whose scores are kept. A very large evaluation keeps only some.
    """

    answer: str | None = None
    """The name that the method gives."""
    reason: Reason | None = None
    """Why it gives none. Both are None until the method is asked."""

    def __init__(
        self,
        probe: NamedClip,
        split: Split,
        people: Mapping[str, int],
        scores: Floats | None,
        owners: Floats | None = None,
        kept: slice = slice(None),
    ) -> None:
        self.probe = probe
        self.split = split
        self.has_walk = scores is not None
        self.enrolled = probe.name in split.people
        """Whether the protocol puts its person in this gallery, even if their clips had no walk."""
        self.person = people[probe.name] if self.enrolled else _STRANGER
        self.is_counted = split.view is None or split.view != probe.view
        """Whether it is in the figures. Across views, searches within one view are left out."""

        if scores is None:
            scores = np.empty(0)
        whose = np.arange(len(scores)) if owners is None else owners[: len(scores)]
        own_ranks = metrics.relevant_ranks(scores, whose == self.person)
        self.rank = own_ranks.min(initial=np.inf)
        """Where the right answer comes, from 1. It is infinite if that has no score."""
        self.precision = None if owners is None else metrics.average_precision(own_ranks)

        by_person = np.full(len(people), -np.inf)
        np.maximum.at(by_person, whose, scores)
        self.best_score = by_person.max()
        has_one_best = np.count_nonzero(by_person == self.best_score) == 1
        self.best_person = int(by_person.argmax()) if has_one_best else None
        """The number of the person with the best score. None in a tie."""

        self.own_score = -np.inf
        if self.enrolled:
            self.own_score = by_person[self.person]
            by_person[self.person] = -np.inf
        self.rival = int(by_person.argmax())
        """The number of the person who is most alike, other than the probe's own."""
        self.rival_score = by_person.max()
        self.impostor_scores = by_person[kept].copy()
        """The scores of the `kept` people, with minus infinity for the probe's own."""

    @property
    def is_mated(self) -> bool:
        """Whether it counts toward the ranks: it is counted, and its person is enrolled."""
        return self.enrolled and self.is_counted

    @property
    def was_asked(self) -> bool:
        """Whether the method has given a name, or a reason for giving none."""
        return bool(self.answer or self.reason)

    @property
    def scores(self) -> Floats:
        """Each person's score, if all of them were kept."""
        is_own = np.arange(len(self.impostor_scores)) == self.person
        return np.where(is_own, self.own_score, self.impostor_scores)

    def answer_by(self, threshold: float, people: Sequence[str]) -> None:
        """Answer by the scores alone, as identification does when it is given this threshold."""
        if not self.has_walk:
            self.reason = NO_WALK
        elif self.best_score < threshold:
            self.reason = BELOW_THRESHOLD
        elif self.best_person is None:
            self.reason = TOO_CLOSE
        else:
            self.answer = people[self.best_person]
