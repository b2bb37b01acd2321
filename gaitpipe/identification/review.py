"""Look at a gallery's own walks: who resembles whom, and who needs more clips."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np

from ..gallery import Entry, Gallery
from ..methods import resolve_method
from ..models.fusion import FusedMatcher
from ..stages.templates.embedding import HALF
from .decision import LOWEST_QUALITY, DecisionRule
from .enrolled import Enrolled
from .identifier import DEFAULT_FALSE_MATCH_RATE

_RULE = DecisionRule(DEFAULT_FALSE_MATCH_RATE, FusedMatcher.stranger_prior)
_FOLDS = 5
_NEIGHBOURS = 200
"""Walks."""


@dataclass(frozen=True)
class LookAlike:
    walk: Entry
    resembles: str
    """The other person whose name this walk would have got."""
    score: float


@dataclass(frozen=True)
class PersonReport:
    name: str
    walks: int
    clips: int
    recognised: int | None
    """How many of their walks rank them first when that walk's clip is left out. None with only one clip."""
    nearest: str | None
    """The other person they resemble most."""
    advice: str | None


def look_alikes(gallery: Gallery, walk_ids: Collection[int]) -> list[LookAlike]:
    """Which of these newly enrolled walks look like somebody else in the gallery."""
    if not (wanted := set(walk_ids)):
        return []
    enrolled = _neighbourhood(Enrolled.of(gallery, resolve_method()), wanted)
    rivals = _rivals(enrolled, enrolled.only(entry.id in wanted for entry, _ in enrolled.walks))
    return [rival for would_match, rival in rivals if would_match]


def check_gallery(gallery: Gallery) -> list[PersonReport]:
    """How well the default method tells the enrolled apart, a person at a time."""
    enrolled = Enrolled.of(gallery, resolve_method())
    recognised = Counter(entry.name for entry, first in _held_out(enrolled) if first == entry.name)
    rivals: dict[str, list[tuple[bool, float, str]]] = defaultdict(list)
    for would_match, rival in _rivals(enrolled, enrolled):
        rivals[rival.walk.name].append((would_match, rival.score, rival.resembles))

    people = defaultdict(list)
    for entry, _ in enrolled.walks:
        people[entry.name].append(entry)
    reports = []
    for name, entries in sorted(people.items()):
        confusable, _, nearest = max(rivals[name], default=(False, 0, None))
        clips = len({entry.digest for entry in entries})
        hits = recognised[name] if clips > 1 else None
        advice = _advice(entries, hits, nearest if confusable else None)
        reports.append(PersonReport(name, len(entries), clips, hits, nearest, advice))
    return reports


def _neighbourhood(enrolled: Enrolled, walk_ids: Collection[int]) -> Enrolled:
    """The people whose embeddings are nearest to these walks'. It spares an enrolment a fit on thousands."""
    if len(walk_ids) * _NEIGHBOURS >= len(enrolled.walks):
        return enrolled
    embeddings = np.array([samples[0, : 2 * HALF] for _, samples in enrolled.walks])
    likeness = embeddings[[entry.id in walk_ids for entry, _ in enrolled.walks]] @ embeddings.T
    nearest = np.argpartition(-likeness, _NEIGHBOURS)[:, :_NEIGHBOURS]
    names = {enrolled.walks[index][0].name for index in nearest.flat}
    return enrolled.only(entry.name in names for entry, _ in enrolled.walks)


def _held_out(enrolled: Enrolled) -> Iterator[tuple[Entry, str]]:
    """Whom each walk ranks first, in a fit that hasn't seen its clip, which would flatter it."""
    clips = sorted({(entry.name, entry.digest) for entry, _ in enrolled.walks})
    folds = {clip: number % _FOLDS for number, clip in enumerate(clips)}
    for fold in range(_FOLDS):
        held = [folds[entry.name, entry.digest] == fold for entry, _ in enrolled.walks]
        if any(held) and not all(held):
            fitted = enrolled.only(not each for each in held).fit()
            for entry, samples in enrolled.only(held).walks:
                yield entry, fitted.subjects[fitted.scores(samples).argmax()]


def _rivals(enrolled: Enrolled, chosen: Enrolled) -> Iterator[tuple[bool, LookAlike]]:
    """For each `chosen` walk, the likest other person, and whether the score would pass for theirs."""
    if len(enrolled.subjects()) < 2:
        return
    fitted = enrolled.fit()
    for entry, samples in chosen.walks:
        own = fitted.subjects.index(entry.name)
        scores = np.delete(fitted.scores(samples), own)
        others = fitted.subjects[:own] + fitted.subjects[own + 1 :]
        rival = LookAlike(entry, others[scores.argmax()], float(scores.max()))
        kinship = fitted.kinship(fitted.subjects.index(rival.resembles))
        verdict = _RULE.decide(scores, others, quality=1, kinship=kinship)
        yield verdict.threshold is not None and rival.score > verdict.threshold, rival


def _advice(entries: list[Entry], recognised: int | None, confused_with: str | None) -> str | None:
    if confused_with:
        return f"looks like {confused_with}: check that no clip is under the wrong name"
    if poor := [entry.id for entry in entries if entry.quality < LOWEST_QUALITY]:
        return f"walk {poor[0]} is of poor quality: replace it"
    if recognised is None:
        return "has only one clip: enrol another, walking the other way"
    if recognised < len(entries):
        return "their clips differ from each other: enrol more of each view and outfit"
    return None
