"""Trials on real walks: who is enrolled with which clips, and who comes as a probe.

A data folder holds kth/PERSON/dSCENE-PASS.mp4, casia-a/PERSON/VIEW_N/ and casia-c/PERSON/SEQUENCE/,
or the walk files that `gaitpipe process` makes of them.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

import gaitpipe
from gaitpipe import Pipeline, Walk
from gaitpipe.identification.evidence import Evidence, evidence_of
from gaitpipe.identification.matcher import OpenSetMatcher

SETS = ("kth", "casia-a", "casia-c")
DRAWS = 4
"""Random orders of each case's people."""
SURE = 0.9
"""The chance from which a first candidate is counted as claimed."""


class Take(NamedTuple):
    """A walk, with whose it is and the name of its clip."""

    person: str
    clip: str
    walk: Walk


class Case(NamedTuple):
    """Which clips of a data set are enrolled, and which come as probes."""

    name: str
    data: str
    """The data set, one of `SETS`."""
    gallery: str
    """Patterns of clip names, separated by spaces, as are the next two."""
    probes: str
    first: str = ""
    """The clips that the first person is enrolled with, if not those of `gallery`."""


PLAIN = (
    Case("KTH same scene", "kth", "d[14]-[12]", "d[14]-[34]"),
    Case("KTH indoors", "kth", "d1-?", "d4-?"),
    Case("KTH other clothes", "kth", "d[14]-?", "d3-?"),
    Case("KTH diagonal", "kth", "d1-?", "d2-?"),
    Case("CASIA-A side", "casia-a", "00_[12]", "00_[34]"),
    Case("CASIA-A frontal", "casia-a", "90_[12]", "90_[34]"),
    Case("CASIA-A frontal, the other way", "casia-a", "90_[13]", "90_[24]"),
    Case("CASIA-A side to 45°", "casia-a", "00_?", "45_?"),
    Case("CASIA-A side to frontal", "casia-a", "00_?", "90_?"),
    Case("CASIA-C normal", "casia-c", "fn0[01]", "fn0[23]"),
    Case("CASIA-C pace", "casia-c", "fn0[01]", "f[sq]0?"),
    Case("CASIA-C bag", "casia-c", "fn0[01]", "fb0?"),
)
TAUGHT = (
    Case("KTH indoors, taught", "kth", "d1-? d4-1", "d4-[234]"),
    Case("KTH other clothes, taught", "kth", "d[14]-? d3-1", "d3-[234]"),
    Case("KTH diagonal, taught", "kth", "d1-? d2-1", "d2-[234]"),
    Case("CASIA-A 45°, taught", "casia-a", "00_? 45_1", "45_[234]"),
    Case("CASIA-A all views", "casia-a", "*_[12]", "*_[34]"),
)
"""Everyone has confirmed a walk in the probes' conditions."""
ONE_APART = (
    Case("One taught other clothes", "kth", "d1-[12]", "d3-[234]", first="d1-[12] d3-1"),
    Case("One taught the diagonal", "kth", "d1-[12]", "d2-[234]", first="d1-[12] d2-1"),
    Case("One frontal, the rest side", "casia-a", "00_[12]", "90_[34]", first="90_[12]"),
    Case("One at 45°, the rest side", "casia-a", "00_[12]", "45_[34]", first="45_[12]"),
    Case("One side, the rest frontal", "casia-a", "90_[12]", "00_[34]", first="00_[12]"),
    Case("One side, the rest in all views", "casia-a", "*_[12]", "00_[34]", first="00_[12]"),
)
"""One of eight people is enrolled otherwise than the rest, and strangers come as that one does."""
MIXED = {"kth": (1, 4, 12), "casia-a": (1, 4, 10), "casia-c": (1, 4, 8)}
"""How many walks each person is enrolled with, drawn from all their views, outfits and paces."""


@dataclass(frozen=True)
class Trial:
    """One gallery, and the probes that are put to it."""

    data: str
    row: str
    column: str
    """Trials that share a row and a column are counted together."""
    enrolled: Sequence[Take]
    probes: Sequence[Take]
    claim: str | None = None
    """The name that every probe is verified against. Without one, probes are identified."""

    def matcher(self) -> OpenSetMatcher:
        return OpenSetMatcher((take.person, evidence_of(take.walk)) for take in self.enrolled)

    def count(self, *, pooled: bool = False) -> Counter[str]:
        """Count the default method's answers. If `pooled`, each person's probes get one answer.

        Of the `strangers`, some are `accepted`. Of the `known`, some are ranked `first`, `named`
        or `misnamed`. Some of them are `told` a chance, which is `sure` if it is over `SURE`, and
        `rightly_sure` if the name is right too.
        """
        matcher = self.matcher()
        asked = matcher.subjects.index(self.claim) if self.claim else None
        questions: dict[tuple[str, str], list[Evidence]] = {}
        for take in self.probes:
            question = (take.person, "" if pooled else take.clip)
            questions.setdefault(question, []).append(evidence_of(take.walk))

        counts: Counter[str] = Counter()
        for (person, _), walks in questions.items():
            verdict = matcher.decide(walks, asked, claimed=asked is not None)
            named = verdict.doubt is None
            if person not in self.known:
                counts.update(strangers=1, accepted=named)
                continue
            right = matcher.subjects[verdict.subject] == person
            sure = verdict.chances is not None and bool(verdict.chances[verdict.subject] > SURE)
            counts.update(known=1, first=right, named=named and right, misnamed=named and not right)
            counts.update(told=verdict.chances is not None, sure=sure, rightly_sure=sure and right)
        return counts

    @property
    def known(self) -> set[str]:
        """Those whose walks should get a name."""
        return {self.claim} if self.claim else {take.person for take in self.enrolled}


def takes_in(folder: Path, pattern: str = "*", pipeline: Pipeline | None = None) -> Iterator[Take]:
    """Every walk of the clips that match the pattern. `folder` has a folder for each person."""
    inputs = folder if pattern == "*" else sorted(folder.glob(f"*/{pattern}"))
    for outcome in gaitpipe.examine(inputs, pipeline=pipeline or Pipeline()):
        person, clip = Path(outcome.source).relative_to(folder).parts[:2]
        for walk in outcome.walks:
            yield Take(person, Path(clip).stem, walk)


def read(folder: Path, pipeline: Pipeline | None = None) -> dict[str, list[Take]]:
    """The longest walk of each clip, by data set."""
    data = {}
    for name in SETS:
        takes = list(takes_in(folder / name, "*", pipeline))
        takes.sort(key=lambda take: (take.person, take.clip, take.walk.cycles))
        # A clip's longest walk comes last, and so replaces its others.
        longest = {(take.person, take.clip): take for take in takes}
        data[name] = list(longest.values())
    return data


def matching(
    takes: Sequence[Take], patterns: str, people: Sequence[str] | None = None
) -> list[Take]:
    """The takes whose clips match any of the `patterns`: everyone's, or only these people's."""
    theirs = (take for take in takes if people is None or take.person in people)
    return [
        take for take in theirs if any(fnmatch(take.clip, pattern) for pattern in patterns.split())
    ]


def people_in(takes: Sequence[Take], patterns: str) -> list[str]:
    return sorted({take.person for take in matching(takes, patterns)})


def trial_of(case: Case, takes: Sequence[Take], column: str, people: Sequence[str]) -> Trial:
    """The trial of a case in which `people` are enrolled, and all the others are strangers."""
    enrolled = matching(takes, case.first or case.gallery, people[:1])
    enrolled += matching(takes, case.gallery, people[1:])
    probed = people_in(takes, case.gallery)
    if case.first:
        probed = [person for person in probed if person not in people[1:]]
    return Trial(case.data, case.name, column, enrolled, matching(takes, case.probes, probed))


def galleries(people: Sequence[str], draw: int, rng: Generator) -> Iterator[tuple[str, list[str]]]:
    """Whom to enrol, in galleries of each size, with the name of its column."""
    order = rng.permutation(people).tolist()
    yield "half", order[: len(order) // 2]
    yield "half", order[len(order) // 2 :]
    # A few look-alikes decide the share of strangers named, so everyone must be enrolled often.
    for first in range(0, len(order) - 2, 3):
        yield "three", order[first : first + 3]
    for person in people[draw::DRAWS]:
        yield "one", [person]


def mixed_trials(
    data: dict[str, list[Take]], sizes: Mapping[str, Sequence[int]] = MIXED
) -> Iterator[Trial]:
    """Each person is enrolled with some of their walks at random, and probed with the rest."""
    rng = np.random.default_rng(0)
    for name, takes in data.items():
        people = people_in(takes, "*")
        for size, draw in product(sizes[name], range(DRAWS)):
            chosen = []
            probes = []
            for person in people:
                own = matching(takes, "*", [person])
                shuffled = [own[number] for number in rng.permutation(len(own))]
                chosen += shuffled[:size]
                probes += shuffled[size:]
            for column, group in [("everyone", people), *galleries(people, draw, rng)]:
                enrolled = matching(chosen, "*", group)
                yield Trial(name, f"{name}, {size} of all their walks", column, enrolled, probes)


def ordinary_trials(data: dict[str, list[Take]]) -> Iterator[Trial]:
    rng = np.random.default_rng(0)
    for case in (*PLAIN, *TAUGHT):
        takes = data[case.data]
        people = people_in(takes, case.gallery)
        yield trial_of(case, takes, "everyone", people)
        for draw in range(DRAWS):
            for column, group in galleries(people, draw, rng):
                yield trial_of(case, takes, column, group)
    for case in ONE_APART:
        people = people_in(data[case.data], case.first)
        for first in range(len(people)):
            yield trial_of(case, data[case.data], "eight", np.roll(people, -first)[:8].tolist())
