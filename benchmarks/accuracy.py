"""Measure identification on real walks: python benchmarks/accuracy.py FOLDER [--method M]... [--table T]...

FOLDER holds kth/PERSON/dSCENE-PASS.mp4, casia-a/PERSON/VIEW_N/ and casia-c/PERSON/SEQUENCE/, or the walk
files that `gaitpipe process` makes of them. A probe is ranked by its longest walk, is misnamed if any of its
walks is, and is a miss without one.

Hundreds of galleries are drawn, so each walk is described once and they are fitted without being stored.
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatch
from functools import cached_property
from pathlib import Path

import numpy as np
from gaitpipe.identification.cameras import CameraAverages
from gaitpipe.identification.fixed_camera import FixedCamera

import gaitpipe
from gaitpipe import GaitpipeError, Pipeline, Walk
from gaitpipe.identification import DEFAULT_FALSE_MATCH_RATE
from gaitpipe.identification.decision import Question
from gaitpipe.identification.description import Description, describe
from gaitpipe.identification.doubts import LOWEST_QUALITY
from gaitpipe.identification.matcher import Matcher
from gaitpipe.methods import AUTO, Method, comparison_methods, resolve_method

DRAWS = 20


@dataclass
class Take:
    """One person's walk."""

    person: str
    walk: Walk
    _samples: dict[str, np.ndarray] = field(default_factory=dict)

    @cached_property
    def description(self) -> Description:
        return describe(self.walk)

    def samples(self, method: Method) -> np.ndarray:
        if (key := repr(method.template)) not in self._samples:
            self._samples = {key: method.template(self.walk)}
        return self._samples[key]


Clips = dict[tuple[str, str], list[Take]]
"""By person and clip name."""


@dataclass(frozen=True)
class Case:
    name: str
    data: str
    gallery: str
    """Patterns of clip names, separated by spaces, as are the next two."""
    probes: str
    first: str = ""
    """The clips that the first person is enrolled with, if not those of `gallery`."""


CASES = (
    Case("KTH same scene", "kth", "d?-[12]", "d?-[34]"),
    Case("KTH indoors", "kth", "d1-?", "d4-?"),
    Case("KTH other clothes", "kth", "d[14]-?", "d3-?"),
    Case("KTH diagonal", "kth", "d1-?", "d2-?"),
    Case("CASIA-A side", "casia-a", "00_[12]", "00_[34]"),
    Case("CASIA-A frontal", "casia-a", "90_[12]", "90_[34]"),
    Case("CASIA-A cross-view", "casia-a", "00_?", "45_?"),
    Case("CASIA-A one clip", "casia-a", "00_1", "00_[234]"),
    Case("CASIA-C normal", "casia-c", "fn0[01]", "fn0[23]"),
    Case("CASIA-C pace", "casia-c", "fn0[01]", "f[sq]0?"),
    Case("CASIA-C bag", "casia-c", "fn0[01]", "fb0?"),
    Case("CASIA-C one clip", "casia-c", "fn00", "f[nsq]0[123]"),
)
HARD_CASES = tuple(CASES[index] for index in (1, 2, 3, 6, 10))
STRANGER_CASES = (
    Case("KTH", "kth", "d[14]-[12]", "d[14]-[34]"),
    Case("CASIA-A", "casia-a", "00_[12]", "00_[34]"),
    Case("CASIA-C", "casia-c", "fn0[01]", "fn0[23] fq0?"),
    Case("One side, the rest frontal", "casia-a", "90_[12]", "00_[34]", first="00_[12]"),
    Case("One both, the rest frontal", "casia-a", "90_[12]", "00_[34]", first="[09]0_[12]"),
    Case("One frontal, the rest side", "casia-a", "00_[12]", "90_[34]", first="90_[12]"),
    Case("One at 45°, the rest side", "casia-a", "00_[12]", "45_[34]", first="45_[12]"),
)


class Trial:
    """A gallery, which answers as an `Identifier` does."""

    def __init__(self, enrolled: Sequence[Take], method: str = AUTO) -> None:
        self._enrolled, self._method = enrolled, resolve_method(method)
        self._matcher = Matcher([(take.person, take.description) for take in enrolled])
        self.subjects, self._compare, self._other = self._matcher.subjects, self._matcher.compare, None
        if method != AUTO:
            samples = [take.samples(self._method) for take in enrolled]
            labels = [self.subjects.index(take.person) for take in enrolled]
            self._other = self._method.fit(
                np.concatenate(samples), np.repeat(labels, list(map(len, samples)))
            )

    def learn_camera(self, passers_by: Sequence[Take], *, enrolled_there: bool) -> None:
        averages = CameraAverages.of([take.description for take in passers_by])
        enrolled = [(take.person, take.description, enrolled_there) for take in self._enrolled]
        self._compare = (
            FixedCamera(averages, self._matcher, enrolled) if averages else self._matcher
        ).compare

    def answer(self, takes: Sequence[Take], claim: str | None = None) -> tuple[str, bool]:
        """Who is first or claimed for these pooled walks, and whether they are named."""
        takes = [take for take in takes if take.walk.quality >= LOWEST_QUALITY] or takes
        comparison = self._compare([take.description for take in takes])
        scores = comparison.scores
        if self._other:
            scores = np.mean(
                [self._other.similarity(t.samples(self._method)).mean(axis=0) for t in takes], axis=0
            )
        subject = self.subjects.index(claim) if claim else int(scores.argmax())
        question = Question(subject, claim is not None, DEFAULT_FALSE_MATCH_RATE)
        verdict = question.decide_by(scores, comparison) if self._other else question.decide(comparison)
        return self.subjects[subject], verdict.doubt is None and takes[0].walk.quality >= LOWEST_QUALITY

    def count(self, probes: Clips, *, claim: str | None = None, pooled: bool = False) -> Counter[str]:
        counts: Counter[str] = Counter()
        for (person, _), takes in probes.items():
            longest_first = sorted(takes, key=lambda take: take.walk.start - take.walk.end)
            groups = [takes] if pooled and takes else [[take] for take in longest_first]
            answers = [self.answer(group, claim) for group in groups]
            names = {name for name, named in answers if named}
            if person in ([claim] if claim else self.subjects):
                first = bool(answers) and answers[0][0] == person
                counts.update(known=1, first=first, named=names == {person}, misnamed=bool(names - {person}))
            else:
                counts.update(strangers=1, accepted=bool(names))
        return counts


def read(folder: Path, pipeline: Pipeline) -> Clips:
    clips: Clips = defaultdict(list)
    for outcome in gaitpipe.examine(folder, pipeline=pipeline):
        person, clip = Path(outcome.source).relative_to(folder).parts[:2]
        clips[person, Path(clip).stem] += [Take(person, walk) for walk in outcome.walks]
    return clips


def matching(clips: Clips, patterns: str, people: Sequence[str] | None = None) -> Clips:
    return {
        (person, clip): takes
        for (person, clip), takes in clips.items()
        if (people is None or person in people) and any(fnmatch(clip, each) for each in patterns.split())
    }


def takes_of(clips: Clips) -> list[Take]:
    return [take for takes in clips.values() for take in takes]


def people_in(case: Case, clips: Clips) -> list[str]:
    return sorted({take.person for take in takes_of(matching(clips, case.gallery))})


def trial_of(case: Case, clips: Clips, people: Sequence[str], method: str = AUTO) -> Trial:
    first = matching(clips, case.first or case.gallery, people[:1])
    return Trial(takes_of(first | matching(clips, case.gallery, people[1:])), method)


def draws(case: Case, clips: Clips) -> Iterator[list[str]]:
    """The people in random orders, each of them first in turn."""
    rng, people = np.random.default_rng(0), people_in(case, clips)
    for draw in range(DRAWS):
        first = people[draw % len(people)]
        yield [first, *rng.permutation([person for person in people if person != first]).tolist()]


def cell(counts: Counter[str], *keys: str) -> str:
    shares = {key: f"{counts[key] / max(counts['known'], 1):.0%}" for key in ("first", "named")}
    shares["accepted"] = f"{counts['accepted'] / max(counts['strangers'], 1):.1%}"
    shares["misnamed"] = f"{counts['misnamed']}/{counts['known']}"
    return ", ".join(shares[key] for key in keys)


def closed_set(data: dict[str, Clips], methods: Sequence[str]) -> Iterator[list[str]]:
    yield ["rank-1, named, misnamed", *(case.name for case in CASES)]
    for method in methods:
        row = [method]
        for case in CASES:
            clips = data[case.data]
            people = people_in(case, clips)
            try:
                counts = trial_of(case, clips, people, method).count(matching(clips, case.probes, people))
                row.append(cell(counts, "first", "named", "misnamed"))
            except GaitpipeError:
                row.append("-")
        yield row


def strangers(data: dict[str, Clips], methods: Sequence[str]) -> Iterator[list[str]]:
    yield ["named, strangers named", *(case.name for case in STRANGER_CASES)]
    for method in methods:
        for size, verify in [(1, False), (3, False), (10, False), (10, True)][0 if method == AUTO else 2 :]:
            row = [f"{method}, {'verify among ' * verify}{size}"]
            for case in STRANGER_CASES:
                clips, counts = data[case.data], Counter()
                for people in draws(case, clips):
                    probes = matching(clips, case.probes, people[:1] + people[size:] if case.first else None)
                    trial = trial_of(case, clips, people[:size], method)
                    counts += trial.count(probes, claim=people[0] if verify else None)
                row.append(cell(counts, "named", "accepted"))
            yield row


def more_evidence(data: dict[str, Clips], _: Sequence[str]) -> Iterator[list[str]]:
    """Half of the people are enrolled. The others are the strangers, and all that a camera learns from."""
    kinds = ("one walk", "pooled", "learnt camera", "camera of mostly one person", "moved camera")
    yield ["rank-1, named, strangers named", *kinds]
    for case in HARD_CASES:
        clips, counts = data[case.data], {kind: Counter() for kind in kinds}
        probes, by_person = matching(clips, case.probes), defaultdict(list)
        for (person, _clip), takes in probes.items():
            by_person[person, "pooled"] += takes
        moved = {"kth": "d4-?" if case.probes == "d2-?" else "d2-?", "casia-a": "90_?", "casia-c": "fq0?"}
        for people in draws(case, clips):
            enrolled, others = people[::2], people[1::2]
            trial, passers_by = (
                trial_of(case, clips, enrolled),
                takes_of(matching(clips, case.probes, others)),
            )
            counts["one walk"] += trial.count(probes)
            counts["pooled"] += trial.count(by_person, pooled=True)
            regular = takes_of(matching(clips, case.probes, enrolled[:1]))
            for kind, seen in (
                ("learnt camera", passers_by),
                ("camera of mostly one person", passers_by + 30 * regular),
                ("moved camera", takes_of(matching(clips, moved[case.data], others))),
            ):
                # Only CASIA-C's probes are from the camera that its people were enrolled from.
                trial.learn_camera(seen, enrolled_there=case.data == "casia-c")
                counts[kind] += trial.count(probes)
        yield [case.name, *(cell(counts[kind], "first", "named", "accepted") for kind in kinds)]


TABLES: dict[str, Callable[[dict[str, Clips], Sequence[str]], Iterator[list[str]]]] = {
    "enrolled": closed_set,
    "strangers": strangers,
    "evidence": more_evidence,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--method", action="append", help="may be repeated, or be `all`")
    parser.add_argument("--table", action="append", choices=TABLES, help="may be repeated")
    parser.add_argument("--no-refine", action="store_true")
    arguments = parser.parse_args()
    methods = comparison_methods() if arguments.method == ["all"] else arguments.method or [AUTO]
    pipeline = Pipeline(refine=not arguments.no_refine)
    data = {name: read(arguments.folder / name, pipeline) for name in {case.data for case in CASES}}
    for table in arguments.table or ["enrolled"]:
        for row in TABLES[table](data, methods):
            print(*row, sep=" | ", flush=True)


if __name__ == "__main__":
    main()
