"""Score walks against a gallery and say whose they are.

`Identifier.answer` gives every `Result`. What decides between a name and `unknown` depends on the
settings:

- By default, the gait network scores the walk, and `OpenSetMatcher` decides.
- Another method ranks the people by its own scores, and the matcher checks its first choice.
- With a `threshold`, the method's score alone decides.
- In a closed set, a search always names whoever scores best.
"""

import math
import warnings
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace

import numpy as np

from ..errors import GaitpipeError
from ..gallery import Gallery, mixed_masks_notice
from ..methods import AUTO, AnyMethod, resolve_method
from ..models.recognizer import Array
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
from .evidence import Evidence, evidence_of
from .fitted import FittedGallery
from .matcher import DEFAULT_FALSE_MATCH_RATE, OpenSetMatcher, Verdict
from .result import Result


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
        closed_set: Take every walker to be enrolled, and always name whoever scores best.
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
        self._false_match_rate = false_match_rate
        self._closed_set = closed_set
        self._threshold = threshold
        self._warn = warn
        self._gallery = gallery.path.absolute() if gallery.path else gallery
        # Keep to the network that is in use now, since two networks' embeddings can't be compared.
        self._template = PartEmbedding()
        self._fitted = self._fit(gallery)

    @property
    def subjects(self) -> list[str]:
        """The names that it knows, sorted."""
        return self._up_to_date().subjects

    @property
    def stale(self) -> bool:
        """Whether the gallery's people or walks have changed since it was fitted."""
        with self._open_gallery() as gallery:
            return gallery.revision != self._fitted.revision

    def scores(self, walk: Walk) -> Array:
        """Return how alike the walk is to each of `subjects`."""
        fitted = self._up_to_date()
        self._warn_of_mixed_masks(fitted, [walk])
        if self.method.name == AUTO:
            return fitted.matcher.decide([self._evidence_of(walk)]).scores
        return fitted.recognizer_scores([self.method.template(walk)])

    def identify(self, walk: Walk, *, top: int = 3) -> Result:
        """Say whose walk this is, and give the `top` likeliest people as candidates."""
        return self.answer([walk], top=top)

    def verify(self, walk: Walk, name: str) -> Result:
        """Say whether this walk is `name`'s. The result's only candidate is that person."""
        return self.answer([walk], name=name)

    def answer(self, walks: Sequence[Walk], *, top: int = 3, name: str | None = None) -> Result:
        """Return one result for walks that are all one person's.

        The false match rate is the same for several walks as for one.

        Args:
            name: Ask only whether they are this person's.
        """
        if not walks:
            raise GaitpipeError("There are no walks to pool. Give at least one.")
        fitted = self._up_to_date()
        self._warn_of_mixed_masks(fitted, walks)
        claim = None if name is None else fitted.index_of(name)
        if self.method.name == AUTO:
            return self._answer_by_network(fitted, walks, top, claim)
        return self._answer_by_other_method(fitted, walks, top, claim)

    def _answer_by_network(
        self, fitted: FittedGallery, walks: Sequence[Walk], top: int, claim: int | None
    ) -> Result:
        """Answer by the default method. `claim` is the index of the person asked about, if any."""
        walks = self._without_poor_ones(walks)
        verdict, reason = self._ask_matcher(fitted.matcher, walks, claim, claimed=claim is not None)
        threshold: float | None = verdict.threshold
        if self._threshold is not None:
            threshold = self._threshold
            reason = _doubt_at_threshold(threshold, verdict.scores, claim)
        elif self._closed_set and claim is None:
            threshold = None
            reason = None

        candidates = fitted.candidates(verdict.scores, verdict.chances, top, claim)
        result = self._result(walks, candidates, reason)
        return replace(result, threshold=threshold, evidence=verdict.evidence)

    def _answer_by_other_method(
        self, fitted: FittedGallery, walks: Sequence[Walk], top: int, claim: int | None
    ) -> Result:
        """Answer by a method whose scores have no known scale, and so give no chances."""
        if self._threshold is None:
            walks = self._without_poor_ones(walks)
        samples = [self.method.template(walk) for walk in walks]
        scores = fitted.recognizer_scores(samples)
        best = int(scores.argmax())
        claimed = claim is not None

        verdict = None
        if self._threshold is not None:
            reason = _doubt_at_threshold(self._threshold, scores, claim)
        elif claimed and claim != best:
            reason = SOMEONE_ELSE
        elif self._closed_set and not claimed:
            reason = None
        else:
            # Only the network's calibration can say whether a stranger would do as well.
            verdict, refusal = self._ask_matcher(fitted.matcher, walks, best, claimed=claimed)
            reason = unconfirmed(refusal) if refusal else None

        candidates = fitted.candidates(scores, None, top, claim)
        result = self._result(walks, candidates, reason)
        result = replace(result, threshold=self._threshold, votes=fitted.votes(samples))
        if verdict is None:
            return replace(result, evidence=("gait",))
        return replace(
            result,
            evidence=verdict.evidence,
            network_score=float(verdict.scores[best]),
            network_threshold=verdict.threshold,
        )

    def _ask_matcher(
        self, matcher: OpenSetMatcher, walks: Sequence[Walk], subject: int | None, *, claimed: bool
    ) -> tuple[Verdict, Reason | None]:
        """Return the matcher's verdict, and unless it is a match, the reason in words."""
        probes = [self._evidence_of(walk) for walk in walks]
        verdict = matcher.decide(probes, subject, claimed=claimed)
        # A pool follows its most telling walk, and would give that name to everyone else's.
        if _are_several_people(matcher, probes):
            return replace(verdict, chances=None), SEVERAL_PEOPLE
        if verdict.doubt is None:
            return verdict, None
        return verdict, reason_for(verdict.doubt, walks[0], probes[0], claimed=claimed)

    def _result(
        self, walks: Sequence[Walk], candidates: tuple[Candidate, ...], reason: Reason | None
    ) -> Result:
        """Name the first candidate, unless there is a `reason` not to."""
        first_walk = walks[0]
        return Result(
            source=first_walk.source,
            start=first_walk.start,
            end=first_walk.end,
            time=first_walk.time,
            direction=first_walk.direction,
            decision="unknown" if reason else "match",
            subject=None if reason else candidates[0].subject,
            candidates=candidates,
            method=self.method.name,
            reason=reason,
            quality=max(walk.quality for walk in walks),
            walks=len(walks),
        )

    def _evidence_of(self, walk: Walk) -> Evidence:
        return evidence_of(walk, self._template)

    def _without_poor_ones(self, walks: Sequence[Walk]) -> Sequence[Walk]:
        """Leave out the poor walks, which only add noise to better ones, unless all are poor."""
        better = [walk for walk in walks if not self._evidence_of(walk).is_poor]
        return better or walks

    def _warn_of_mixed_masks(self, fitted: FittedGallery, walks: Sequence[Walk]) -> None:
        for notice in mixed_masks_notice(fitted.refined | {walk.refined for walk in walks}):
            self._warn(notice)

    def _up_to_date(self) -> FittedGallery:
        """Return the fitted gallery, after fitting it again if it has changed."""
        if self.stale:
            with self._open_gallery() as gallery:
                self._fitted = self._fit(gallery)
        return self._fitted

    def _fit(self, gallery: Gallery) -> FittedGallery:
        return FittedGallery(gallery, self.method, self._template, self._false_match_rate)

    def _open_gallery(self) -> AbstractContextManager[Gallery]:
        """A file is opened afresh, so that this works from any thread and after it was closed."""
        if isinstance(self._gallery, Gallery):
            return nullcontext(self._gallery)
        return Gallery.open(self._gallery)


def _are_several_people(matcher: OpenSetMatcher, probes: Sequence[Evidence]) -> bool:
    """Whether the walks would get different names if each were identified alone."""
    if len(probes) < 2:
        return False
    verdicts = [matcher.decide([probe]) for probe in probes]
    named = {verdict.subject for verdict in verdicts if verdict.doubt is None}
    return len(named) > 1


def _doubt_at_threshold(threshold: float, scores: Array, claim: int | None) -> Reason | None:
    """Return why the scores earn no name at a threshold that the user gave, or None if they do."""
    if claim is not None:
        # A claim is judged by that person's score alone.
        return BELOW_THRESHOLD if scores[claim] < threshold else None
    best = scores.max()
    if best < threshold:
        return BELOW_THRESHOLD
    if np.count_nonzero(scores == best) > 1:
        return TOO_CLOSE
    return None
