"""Score walks against a gallery and say whose they are."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..errors import GaitpipeError
from ..gallery import Gallery, normalise_name
from ..methods import AUTO, AnyMethod, resolve_method
from ..models.recognizer import Array
from ..pipeline import Outcome
from ..stages.walk import Walk
from . import doubts
from .decision import DEFAULT_FALSE_MATCH_RATE, Question, Verdict
from .result import Candidate, Result
from .snapshot import Origin, Snapshot


class Identifier:
    """A method fitted on a gallery as it is now. The gallery may be closed afterwards.

    People enrolled later are not known to it, and make it `stale`. If anyone is erased or renamed, it fits
    itself again before it answers, so that it never gives a name that the gallery has dropped.

    Args:
        false_match_rate: The share of strangers' walks that may get a name.
    """

    def __init__(
        self,
        gallery: Gallery,
        method: AnyMethod = AUTO,
        *,
        false_match_rate: float = DEFAULT_FALSE_MATCH_RATE,
    ) -> None:
        if not 0 < false_match_rate < 1:
            raise GaitpipeError(
                f"The false match rate must be between 0 and 1, not {false_match_rate}. 1% is 0.01."
            )
        self.method = resolve_method(method)
        self._false_match_rate = false_match_rate
        self._origin = Origin(gallery)
        self._snapshot = Snapshot.of(gallery, self.method)
        self._checked_revision = self._snapshot.revision

    @property
    def subjects(self) -> list[str]:
        """The names that it knows, sorted."""
        return self._current().matcher.subjects

    @property
    def stale(self) -> bool:
        """Whether the gallery's people or walks have changed since it was fitted."""
        return self._origin.revision() not in (None, self._snapshot.revision)

    def scores(self, walk: Walk) -> Array:
        """How alike the walk is to each of `subjects`."""
        return self._current().scores(walk)

    def identify(self, walk: Walk, *, top: int = 3) -> Result:
        return self._result([walk], top=top)

    def verify(self, walk: Walk, name: str) -> Result:
        """Is this walk `name`'s? The result's only candidate is that person."""
        return self._result([walk], claim=name)

    def identify_pooled(self, walks: Sequence[Walk], *, top: int = 3) -> Result:
        """One answer for walks that are all one person's, at the same false match rate as for one walk."""
        return self._result(walks, top=top)

    def verify_pooled(self, walks: Sequence[Walk], name: str) -> Result:
        """Are these walks, which are all one person's, `name`'s?"""
        return self._result(walks, claim=name)

    def results(self, outcome: Outcome, *, top: int = 3, name: str | None = None) -> list[Result]:
        """One result for each of a clip's walks, or one that says why it has none. With `name`, verifies."""
        results = [self._result([walk], top=top, claim=name) for walk in outcome.walks] or [
            Result(
                source=outcome.source,
                decision="unreadable" if outcome.unreadable else "no_walk",
                method=self.method.name,
                reason=outcome.reason,
                walks=0,
            )
        ]
        return [
            replace(
                result,
                damage=outcome.damage,
                file=None if result.source == outcome.source else outcome.source,
            )
            for result in results
        ]

    def _current(self) -> Snapshot:
        revision = self._origin.revision()
        if revision not in (None, self._checked_revision):
            with self._origin.opened() as gallery:
                if not self._snapshot.is_still_in(gallery):
                    self._snapshot = Snapshot.of(gallery, self.method)
            self._checked_revision = revision
        return self._snapshot

    def _result(self, walks: Sequence[Walk], *, top: int = 1, claim: str | None = None) -> Result:
        if not walks:
            raise GaitpipeError("There are no walks to pool. Give at least one.")
        snapshot = self._current()
        subjects = snapshot.matcher.subjects
        if claim is not None and (claim := normalise_name(claim)) not in subjects:
            raise GaitpipeError(f"Nobody called {claim!r} is enrolled.", "no_such_person")
        # A poor walk adds only noise to better ones.
        walks = [walk for walk in walks if walk.quality >= doubts.LOWEST_QUALITY] or walks
        quality = max(walk.quality for walk in walks)

        comparison = snapshot.compare(walks)
        scores, votes = snapshot.own_scores(walks) or (comparison.scores, None)
        ranked = np.argsort(-scores, kind="stable")[: max(top, 1)].tolist()
        shown = ranked if claim is None else [subjects.index(claim)]
        question = Question(shown[0], claim is not None, self._false_match_rate)
        verdict = question.decide_by(scores, comparison) if snapshot.other else question.decide(comparison)
        if quality < doubts.LOWEST_QUALITY:
            verdict = Verdict(verdict.threshold, doubts.poor_quality(quality))
        return Result(
            source=walks[0].source,
            start=walks[0].start,
            end=walks[0].end,
            time=walks[0].time,
            direction=walks[0].direction,
            decision="unknown" if verdict.doubt else "match",
            subject=None if verdict.doubt else subjects[shown[0]],
            candidates=tuple(Candidate(subjects[index], float(scores[index])) for index in shown),
            threshold=verdict.threshold,
            method=self.method.name,
            reason=verdict.doubt,
            quality=quality,
            votes=votes,
            walks=len(walks),
        )
