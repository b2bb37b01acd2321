"""Score walks against a gallery and say whose they are."""

import math
import warnings
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import partial

import numpy as np

from ..errors import GaitpipeError
from ..gallery import Gallery, mixed_masks_notice, name_key, normalise_name
from ..methods import AUTO, AnyMethod, Method, resolve_method
from ..models.recognizer import Array, Recognizer
from ..stages.reason import Reason
from ..stages.templates.embedding import PartEmbedding
from ..stages.walk import Walk
from .candidate import Candidate
from .doubts import (
    BELOW_THRESHOLD,
    SEVERAL_PEOPLE,
    SOMEONE_ELSE,
    TOO_CLOSE,
    reason_for,
    unconfirmed,
)
from .evidence import Evidence, enrolled_evidence, evidence_of
from .matcher import DEFAULT_FALSE_MATCH_RATE, OpenSetMatcher, Verdict, finite
from .result import Result

_MOST_CHANCE = 0.999
"""No data set is large enough to bear out more."""


def check_rule(false_match_rate: float, threshold: float | None, *, closed_set: bool) -> None:
    """Refuse settings by which nothing can be decided."""
    if not 0 < false_match_rate < 1:
        raise GaitpipeError(
            f"The false match rate must be between 0 and 1, not {false_match_rate}. 1% is 0.01."
        )
    if threshold is not None and not math.isfinite(threshold):
        raise GaitpipeError(f"The threshold must be a score, not {threshold}.", "bad_threshold")
    if threshold is not None and closed_set:
        message = "A closed set names every walker, so it has no threshold. Give one or the other."
        raise GaitpipeError(message, "bad_threshold")


class Identifier:
    """A method fitted on a gallery. The gallery may be closed afterwards.

    If the gallery's people or walks change, it fits itself again before its next answer.

    Args:
        false_match_rate: The share of strangers' walks that may get a name.
        closed_set: Take every walker to be enrolled, and always name the likest person.
        threshold: Name whoever's score under `method` reaches this, with no check by the gait
            network. It replaces the false match rate.
        warn: Is told when an answer compares refined masks with plain ones.
    """

    def __init__(
        self,
        gallery: Gallery,
        method: AnyMethod = AUTO,
        *,
        false_match_rate: float = DEFAULT_FALSE_MATCH_RATE,
        closed_set: bool = False,
        threshold: float | None = None,
        warn: Callable[[Reason], None] = warnings.warn,
    ) -> None:
        check_rule(false_match_rate, threshold, closed_set=closed_set)
        self.method = resolve_method(method)
        self._closed_set = closed_set
        self._threshold = threshold
        self._warn = warn
        self._gallery = gallery.path.absolute() if gallery.path else gallery
        # It keeps to the network that is in use now, so it never compares one's samples with another's.
        self._template = PartEmbedding()
        self._fit = partial(_Enrolled, self.method, false_match_rate, self._template)
        self._enrolled = self._fit(gallery)

    @property
    def subjects(self) -> list[str]:
        """The names that it knows, sorted."""
        return self._current().subjects

    @property
    def stale(self) -> bool:
        """Whether the gallery's people or walks have changed since it was fitted."""
        with self._opened() as gallery:
            return gallery.revision != self._enrolled.revision

    def scores(self, walk: Walk) -> Array:
        """How alike the walk is to each of `subjects`."""
        enrolled = self._to_compare_with([walk])
        if self.method.name != AUTO:
            return enrolled.own_scores([self.method.template(walk)])
        return enrolled.matcher.decide([evidence_of(walk, self._template)]).scores

    def identify(self, walk: Walk, *, top: int = 3) -> Result:
        return self.answer([walk], top=top)

    def verify(self, walk: Walk, name: str) -> Result:
        """Is this walk `name`'s? The result's only candidate is that person."""
        return self.answer([walk], name=name)

    def answer(self, walks: Sequence[Walk], *, top: int = 3, name: str | None = None) -> Result:
        """One result for walks that are all one person's, at the same false match rate as for one walk.

        Args:
            name: Ask only whether they are this person's.
        """
        if not walks:
            raise GaitpipeError("There are no walks to pool. Give at least one.")
        enrolled = self._to_compare_with(walks)
        claim = None if name is None else enrolled.number_of(name)
        if self.method.name == AUTO:
            return self._by_network(enrolled, self._better(walks), top, claim)
        if self._threshold is None:
            walks = self._better(walks)
        return self._by_own_scores(enrolled, walks, top, claim)

    def _better(self, walks: Sequence[Walk]) -> Sequence[Walk]:
        """A poor walk adds only noise to better ones."""
        return [walk for walk in walks if not evidence_of(walk, self._template).is_poor] or walks

    def _by_network(
        self, enrolled: "_Enrolled", walks: Sequence[Walk], top: int, claim: int | None
    ) -> Result:
        claimed = claim is not None
        verdict, reason = self._ask_network(enrolled, walks, claim, claimed=claimed)
        threshold: float | None = verdict.threshold
        if self._threshold is not None:
            threshold = self._threshold
            reason = _short_of(threshold, verdict.scores, claim)
        elif self._closed_set and not claimed:
            threshold = reason = None
        candidates = enrolled.candidates(verdict.scores, verdict.chances, top, claim)
        result = self._result(walks, candidates, reason)
        return replace(result, threshold=threshold, evidence=verdict.evidence)

    def _by_own_scores(
        self, enrolled: "_Enrolled", walks: Sequence[Walk], top: int, claim: int | None
    ) -> Result:
        """Another method ranks the people. Its scores have no known scale, so no chances."""
        samples = [self.method.template(walk) for walk in walks]
        scores = enrolled.own_scores(samples)
        first = int(scores.argmax())
        verdict = reason = None
        if self._threshold is not None:
            reason = _short_of(self._threshold, scores, claim)
        elif claim not in (None, first):
            reason = SOMEONE_ELSE
        elif claim is not None or not self._closed_set:
            # Only the network's calibration can say whether a stranger would do as well.
            verdict, refusal = self._ask_network(enrolled, walks, first, claimed=claim is not None)
            reason = refusal and unconfirmed(refusal)
        return replace(
            self._result(walks, enrolled.candidates(scores, None, top, claim), reason),
            threshold=self._threshold,
            votes=enrolled.votes(samples),
            evidence=verdict.evidence if verdict else ("gait",),
            network_score=float(verdict.scores[first]) if verdict else None,
            network_threshold=verdict.threshold if verdict else None,
        )

    def _ask_network(
        self, enrolled: "_Enrolled", walks: Sequence[Walk], subject: int | None, *, claimed: bool
    ) -> tuple[Verdict, Reason | None]:
        probes = [evidence_of(walk, self._template) for walk in walks]
        verdict = enrolled.matcher.decide(probes, subject, claimed=claimed)
        # A pool follows its most telling walk, and would give that name to everyone else's.
        if len(probes) > 1 and len(enrolled.named_in(probes)) > 1:
            return replace(verdict, chances=None), SEVERAL_PEOPLE
        if verdict.doubt is None:
            return verdict, None
        return verdict, reason_for(verdict.doubt, walks[0], probes[0], claimed=claimed)

    def _result(
        self, walks: Sequence[Walk], candidates: tuple[Candidate, ...], reason: Reason | None
    ) -> Result:
        return Result(
            source=walks[0].source,
            start=walks[0].start,
            end=walks[0].end,
            time=walks[0].time,
            direction=walks[0].direction,
            decision="unknown" if reason else "match",
            subject=None if reason else candidates[0].subject,
            candidates=candidates,
            method=self.method.name,
            reason=reason,
            quality=max(walk.quality for walk in walks),
            walks=len(walks),
        )

    def _opened(self) -> AbstractContextManager[Gallery]:
        """A file is opened afresh, so that this works from any thread and after closing."""
        gallery = self._gallery
        return nullcontext(gallery) if isinstance(gallery, Gallery) else Gallery.open(gallery)

    def _to_compare_with(self, walks: Sequence[Walk]) -> "_Enrolled":
        enrolled = self._current()
        for notice in mixed_masks_notice(enrolled.refined | {walk.refined for walk in walks}):
            self._warn(notice)
        return enrolled

    def _current(self) -> "_Enrolled":
        if self.stale:
            with self._opened() as gallery:
                self._enrolled = self._fit(gallery)
        return self._enrolled


def _short_of(threshold: float, scores: Array, claim: int | None) -> Reason | None:
    """Why the scores alone give no name. A claim is judged by that person's score only."""
    score = scores.max() if claim is None else scores[claim]
    if score < threshold:
        return BELOW_THRESHOLD
    is_tie = claim is None and np.count_nonzero(scores == score) > 1
    return TOO_CLOSE if is_tie else None


class _Enrolled:
    """A gallery as it was when a method was fitted on it."""

    def __init__(
        self, method: Method, rate: float, template: PartEmbedding, gallery: Gallery
    ) -> None:
        self.revision = gallery.revision
        if method.recognizer.max_walks:
            method.check_size(len(gallery.entries()))
        own = (
            {}
            if method.name == AUTO
            else {e.id: each for e, each in gallery.samples(method.template)}
        )
        # Another process may have changed the gallery between the two readings.
        described = enrolled_evidence(gallery, template)
        walks = [walk for walk in described if method.name == AUTO or walk[0].id in own]
        if not walks:
            raise GaitpipeError(
                f"Nobody is enrolled in {gallery.path or 'the gallery'}.", "empty_gallery"
            )
        self.matcher = OpenSetMatcher([(entry.name, walk) for entry, walk in walks], rate)
        self.subjects = self.matcher.subjects
        self.refined = {entry.refined for entry, _ in walks}
        self._recognizer: Recognizer | None = None
        """None under `auto`, whose scores are the matcher's."""
        if own:
            samples = [own[entry.id] for entry, _ in walks]
            labels = self.matcher.labels.repeat(list(map(len, samples)))
            self._recognizer = method.fit(np.concatenate(samples), labels)

    def number_of(self, name: str) -> int:
        """A name's place among the subjects. Its case matters only where two names differ in nothing else."""
        subjects = self.subjects
        alike = [each for each in subjects if name_key(each) == name_key(name)]
        if len(found := [each for each in alike if each == normalise_name(name)] or alike) != 1:
            raise GaitpipeError(f"Nobody called {name!r} is enrolled.", "no_such_person")
        return subjects.index(found[0])

    def named_in(self, probes: Sequence[Evidence]) -> set[int]:
        """Those whom the walks are taken for, each by itself."""
        verdicts = [self.matcher.decide([probe]) for probe in probes]
        return {verdict.subject for verdict in verdicts if verdict.doubt is None}

    def candidates(
        self, scores: Array, chances: Array | None, top: int, claim: int | None
    ) -> tuple[Candidate, ...]:
        """The person who was claimed, or else the likest few."""
        ranked = np.argsort(-scores, kind="stable")[: max(top, 1)].tolist()
        shown = ranked if claim is None else [claim]
        found = []
        for number in shown:
            chance = None
            # Of one person, "if the walker is enrolled" already says that it is them.
            if chances is not None and len(self.subjects) > 1:
                chance = min(float(chances[number]), _MOST_CHANCE)
            found.append(Candidate(self.subjects[number], float(scores[number]), chance))
        return tuple(found)

    def own_scores(self, samples: Sequence[Array]) -> Array:
        """The recognizer's score for each subject, averaged over some walks' samples."""
        assert self._recognizer is not None
        by_walk = [finite(self._recognizer.similarity(each)).mean(axis=0) for each in samples]
        scores: Array = np.mean(by_walk, axis=0)
        return scores

    def votes(self, samples: Sequence[Array]) -> dict[str, str] | None:
        """Whom each region of the body chose, if the recognizer votes."""
        if self._recognizer is None or not hasattr(self._recognizer, "votes"):
            return None
        votes = self._recognizer.votes(np.concatenate(samples))
        return {
            region: self.subjects[np.bincount(labels).argmax()] for region, labels in votes.items()
        }
