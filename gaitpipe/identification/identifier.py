"""Score walks against a gallery and say whose they are."""

import sqlite3
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial

import numpy as np

from ..errors import GaitpipeError
from ..gallery import Gallery, name_key, normalise_name
from ..methods import AUTO, AnyMethod, Method, resolve_method
from ..models.recognizer import Array, Recognizer
from ..stages.templates.embedding import Signature
from ..stages.walk import Walk
from .description import describe, describe_enrolled
from .doubts import UNCONFIRMED, reason_for
from .matcher import DEFAULT_FALSE_MATCH_RATE, OpenSetMatcher, finite
from .result import Candidate, Result


class Identifier:
    """A method fitted on a gallery. The gallery may be closed afterwards.

    If the gallery's people or walks change, it fits itself again before its next answer.

    Args:
        false_match_rate: The share of strangers' walks that may get a name.
        closed_set: Take every walker to be enrolled, and always name the likest person.
    """

    def __init__(
        self,
        gallery: Gallery,
        method: AnyMethod = AUTO,
        *,
        false_match_rate: float = DEFAULT_FALSE_MATCH_RATE,
        closed_set: bool = False,
    ) -> None:
        if not 0 < false_match_rate < 1:
            raise GaitpipeError(
                f"The false match rate must be between 0 and 1, not {false_match_rate}. 1% is 0.01."
            )
        self.method, self._closed_set = resolve_method(method), closed_set
        self._gallery = gallery.path.absolute() if gallery.path else gallery
        # It keeps to the network that is in use now, so it never compares one's samples with another's.
        self._signature = Signature()
        self._fit = partial(_Enrolled, self.method, false_match_rate, self._signature)
        self._enrolled = self._fit(gallery)

    @property
    def subjects(self) -> list[str]:
        """The names that it knows, sorted."""
        return self._current().matcher.subjects

    @property
    def stale(self) -> bool:
        """Whether the gallery's people or walks have changed since it was fitted."""
        try:
            with self._opened() as gallery:
                return gallery.revision != self._enrolled.revision
        except sqlite3.ProgrammingError:  # A gallery in memory has been closed, or is another thread's.
            return False

    def scores(self, walk: Walk) -> Array:
        """How alike the walk is to each of `subjects`."""
        enrolled = self._current()
        own = enrolled.own_scores([walk])
        return own[0] if own else enrolled.matcher.decide([describe(walk, self._signature)]).scores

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
        enrolled, claimed = self._current(), name is not None
        # A poor walk adds only noise to better ones.
        walks = [walk for walk in walks if not describe(walk, self._signature).is_poor] or walks

        # Another method proposes, and the network's calibration says whether a stranger could do as well.
        own = enrolled.own_scores(walks)
        proposed = None if own is None else int(own[0].argmax())
        asked = proposed if name is None else enrolled.number_of(name)
        probes = [describe(walk, self._signature) for walk in walks]
        verdict = enrolled.matcher.decide(probes, asked, claimed=claimed)
        scores, votes = own or (verdict.scores, None)
        doubt = "someone_else" if proposed not in (None, asked) else verdict.doubt
        if self._closed_set and not claimed:
            reason = None
        elif doubt == "someone_else" and not claimed:
            reason = UNCONFIRMED
        else:
            reason = doubt and reason_for(doubt, walks[0], claimed=claimed)

        subjects = enrolled.matcher.subjects
        shown = [verdict.subject] if claimed else np.argsort(-scores, kind="stable")[: max(top, 1)].tolist()
        return Result(
            source=walks[0].source,
            start=walks[0].start,
            end=walks[0].end,
            time=walks[0].time,
            direction=walks[0].direction,
            decision="unknown" if reason else "match",
            subject=None if reason else subjects[verdict.subject],
            candidates=tuple(Candidate(subjects[index], float(scores[index])) for index in shown),
            threshold=None if own or self._closed_set else verdict.threshold,
            method=self.method.name,
            reason=reason,
            quality=max(walk.quality for walk in walks),
            votes=votes,
            walks=len(walks),
        )

    def _opened(self) -> AbstractContextManager[Gallery]:
        """A file is opened afresh, so that this works from any thread and after closing."""
        gallery = self._gallery
        return nullcontext(gallery) if isinstance(gallery, Gallery) else Gallery.open(gallery)

    def _current(self) -> "_Enrolled":
        if self.stale:
            with self._opened() as gallery:
                self._enrolled = self._fit(gallery)
        return self._enrolled


class _Enrolled:
    """A gallery as it was when a method was fitted on it."""

    def __init__(self, method: Method, rate: float, signature: Signature, gallery: Gallery) -> None:
        self.revision, self._template = gallery.revision, method.template
        if method.recognizer.max_walks:
            method.check_size(len(gallery.entries()))
        own = {} if method.name == AUTO else {e.id: each for e, each in gallery.samples(method.template)}
        # Another process may have changed the gallery between the two readings.
        described = describe_enrolled(gallery, signature)
        walks = [walk for walk in described if method.name == AUTO or walk[0].id in own]
        if not walks:
            raise GaitpipeError(f"Nobody is enrolled in {gallery.path or 'the gallery'}.", "empty_gallery")
        self.matcher = OpenSetMatcher([(entry.name, walk) for entry, walk in walks], rate)
        self._recognizer: Recognizer | None = None
        if own:
            samples = [own[entry.id] for entry, _ in walks]
            labels = self.matcher.labels.repeat(list(map(len, samples)))
            self._recognizer = method.fit(np.concatenate(samples), labels)

    def number_of(self, name: str) -> int:
        """A name's place among the subjects. Its case matters only where two names differ in nothing else."""
        subjects = self.matcher.subjects
        alike = [each for each in subjects if name_key(each) == name_key(name)]
        if len(found := [each for each in alike if each == normalise_name(name)] or alike) != 1:
            raise GaitpipeError(f"Nobody called {name!r} is enrolled.", "no_such_person")
        return subjects.index(found[0])

    def own_scores(self, walks: Sequence[Walk]) -> tuple[Array, dict[str, str] | None] | None:
        """For a method other than the default: its mean scores, and whom each region chose if it votes."""
        if self._recognizer is None:
            return None
        samples = [self._template(walk) for walk in walks]
        scores = np.mean([finite(self._recognizer.similarity(each)).mean(axis=0) for each in samples], axis=0)
        if not hasattr(self._recognizer, "votes"):
            return scores, None
        votes, subjects = self._recognizer.votes(np.concatenate(samples)), self.matcher.subjects
        return scores, {region: subjects[np.bincount(labels).argmax()] for region, labels in votes.items()}
