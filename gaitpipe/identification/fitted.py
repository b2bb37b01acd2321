"""A method fitted on a gallery, as that gallery was at one moment."""

from collections.abc import Sequence

import numpy as np

from ..errors import GaitpipeError
from ..gallery import Gallery, name_key, normalise_name
from ..methods import AUTO, Method
from ..models.recognizer import Array, Recognizer
from ..stages.templates.embedding import PartEmbedding
from .candidate import Candidate
from .evidence import enrolled_evidence
from .matcher import OpenSetMatcher, require_finite

_MOST_CHANCE = 0.999
"""No data set is large enough to bear out a higher chance."""


class FittedGallery:
    """What an `Identifier` keeps of a gallery, so that the gallery itself may be closed.

    Attributes:
        revision: The gallery's revision when it was read.
        matcher: Scores by the gait network. Other methods need it too, to check their choices.
        subjects: The people's names, sorted. Scores are in this order.
        refined: The values of `Walk.refined` among the enrolled walks.
    """

    def __init__(
        self, gallery: Gallery, method: Method, template: PartEmbedding, false_match_rate: float
    ) -> None:
        self.revision = gallery.revision
        if method.recognizer.max_walks:
            method.check_size(len(gallery.entries()))

        is_auto = method.name == AUTO
        samples_by_id = {}
        if not is_auto:
            samples_by_id = {entry.id: each for entry, each in gallery.samples(method.template)}
        walks = enrolled_evidence(gallery, template)
        if not is_auto:
            # Another process may have changed the gallery between the two readings.
            walks = [walk for walk in walks if walk.entry.id in samples_by_id]
        if not walks:
            where = gallery.path or "the gallery"
            raise GaitpipeError(f"Nobody is enrolled in {where}.", "empty_gallery")

        named = [(walk.entry.name, walk.evidence) for walk in walks]
        self.matcher = OpenSetMatcher(named, false_match_rate)
        self.subjects = self.matcher.subjects
        self.refined = {walk.entry.refined for walk in walks}

        # `auto` needs no recognizer of its own, since its scores are the matcher's.
        self._recognizer: Recognizer | None = None
        if not is_auto:
            samples = [samples_by_id[walk.entry.id] for walk in walks]
            # A template may give several samples for one walk, and each needs its label.
            labels = self.matcher.labels.repeat([len(each) for each in samples])
            self._recognizer = method.fit(np.concatenate(samples), labels)

    def index_of(self, name: str) -> int:
        """Return a name's index among the subjects.

        Its case matters only where two names differ in nothing else.
        """
        in_any_case = [each for each in self.subjects if name_key(each) == name_key(name)]
        exact = [each for each in in_any_case if each == normalise_name(name)]
        found = exact or in_any_case
        if len(found) != 1:
            raise GaitpipeError(f"Nobody called {name!r} is enrolled.", "no_such_person")
        return self.subjects.index(found[0])

    def candidates(
        self, scores: Array, chances: Array | None, top: int, claim: int | None
    ) -> tuple[Candidate, ...]:
        """Return the person who was claimed, or else the `top` people with the best scores."""
        if claim is None:
            best_first = np.argsort(-scores, kind="stable")
            shown = best_first[: max(top, 1)].tolist()
        else:
            shown = [claim]

        candidates = []
        for index in shown:
            chance = None
            # In a gallery of one person, "if the walker is enrolled" already says that it is them.
            if chances is not None and len(self.subjects) > 1:
                chance = min(float(chances[index]), _MOST_CHANCE)
            candidates.append(Candidate(self.subjects[index], float(scores[index]), chance))
        return tuple(candidates)

    def recognizer_scores(self, samples: Sequence[Array]) -> Array:
        """Return (subjects,) the mean scores that a method other than `auto` gives some walks.

        Args:
            samples: For each walk, what the method's template gave.
        """
        assert self._recognizer is not None
        by_walk = []
        for walks_samples in samples:
            by_sample = require_finite(self._recognizer.similarity(walks_samples))
            by_walk.append(by_sample.mean(axis=0))
        scores: Array = np.mean(by_walk, axis=0)
        return scores

    def votes(self, samples: Sequence[Array]) -> dict[str, str] | None:
        """Return whom each region of the body chose most often, if the recognizer votes."""
        if self._recognizer is None or not hasattr(self._recognizer, "votes"):
            return None
        votes = self._recognizer.votes(np.concatenate(samples))
        return {
            region: self.subjects[np.bincount(labels).argmax()] for region, labels in votes.items()
        }
