"""Score walks against a gallery and say whose they are."""

from collections import Counter
from dataclasses import replace

import numpy as np

from ..errors import GaitpipeError
from ..gallery import Gallery, normalise_name
from ..methods import AUTO, Method, resolve_method
from ..models.recognizer import Array
from ..pipeline import Outcome
from ..stages.walk import Walk
from .decision import DecisionRule
from .enrolled import Enrolled
from .rehearsal import Lesson, rehearse
from .result import Candidate, Result

DEFAULT_FALSE_MATCH_RATE = 0.01


class Identifier:
    """A method fitted on a gallery as it is now. It needs the gallery only while it is made.

    `false_match_rate` is the share of strangers' walks that may get a name.
    """

    def __init__(
        self,
        gallery: Gallery,
        method: Method | str = AUTO,
        *,
        false_match_rate: float = DEFAULT_FALSE_MATCH_RATE,
    ) -> None:
        if not 0 < false_match_rate < 1:
            raise GaitpipeError(
                f"The false match rate must be between 0 and 1, not {false_match_rate}. 1% is 0.01."
            )
        self.method = resolve_method(method) if isinstance(method, str) else method
        enrolled = Enrolled.of(gallery, self.method)
        if not enrolled.walks:
            raise GaitpipeError(
                f"Nobody is enrolled in {gallery.path or 'the gallery'}. Use `gaitpipe enroll`."
            )
        self._fitted = enrolled.fit()
        self.subjects = self._fitted.subjects
        seen_from = {(entry.name, entry.heading == "sideways") for entry, _ in enrolled.walks}
        self._peers = Counter(sideways for _, sideways in seen_from)

        prior, lesson = getattr(self._fitted.recognizer, "stranger_prior", None), None
        if prior is None:
            seen = rehearse(enrolled)
            if len(seen):
                lesson = Lesson.of(seen, false_match_rate, people=len(self.subjects))
        self._rule = DecisionRule(false_match_rate, prior, lesson)

    def scores(self, walk: Walk) -> Array:
        """How alike the walk is to each of `subjects`."""
        return self._fitted.scores(self.method.template(walk))

    def identify(self, walk: Walk, *, top: int = 3) -> Result:
        return self._result(walk, top=top)

    def verify(self, walk: Walk, name: str) -> Result:
        """Is this walk `name`'s? The result's only candidate is that person."""
        if (name := normalise_name(name)) not in self.subjects:
            raise GaitpipeError(
                f"Nobody called {name!r} is enrolled. `gaitpipe gallery list` shows the names."
            )
        return self._result(walk, claimed=self.subjects.index(name))

    def results(self, outcome: Outcome, *, top: int = 3, name: str | None = None) -> list[Result]:
        """One result for each of a clip's walks, or one that says why it has none. With `name`, verifies."""
        results = [
            self.identify(walk, top=top) if name is None else self.verify(walk, name)
            for walk in outcome.walks
        ] or [
            Result(
                source=outcome.source,
                decision="unreadable" if outcome.unreadable else "no_walk",
                method=self.method.name,
                reason=outcome.reason,
            )
        ]
        return [replace(result, damage=outcome.damage) for result in results]

    def _result(self, walk: Walk, *, top: int = 1, claimed: int | None = None) -> Result:
        samples = self.method.template(walk)
        scores = self._fitted.scores(samples)
        shown = np.argsort(-scores, kind="stable")[: max(top, 1)].tolist() if claimed is None else [claimed]
        verdict = self._rule.decide(
            scores,
            self.subjects,
            quality=walk.quality,
            claimed=claimed,
            kinship=self._fitted.kinship(shown[0]),
            peers=self._peers[walk.heading == "sideways"],
        )
        return Result(
            source=walk.source,
            start=walk.start,
            end=walk.end,
            decision="unknown" if verdict.doubt else "match",
            subject=None if verdict.doubt else self.subjects[shown[0]],
            candidates=tuple(Candidate(self.subjects[index], float(scores[index])) for index in shown),
            threshold=verdict.threshold,
            method=self.method.name,
            reason=verdict.doubt,
            quality=walk.quality,
            votes=self._votes(samples),
        )

    def _votes(self, samples: Array) -> dict[str, str] | None:
        """Whom each region chose most often, if the recognizer votes."""
        if not hasattr(self._fitted.recognizer, "votes"):
            return None
        votes = self._fitted.recognizer.votes(samples)
        return {region: self.subjects[np.bincount(labels).argmax()] for region, labels in votes.items()}
