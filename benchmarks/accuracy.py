"""Measure identification on real walks: python benchmarks/accuracy.py FOLDER [--method M]...

FOLDER holds kth/PERSON/dSCENE-PASS.mp4, casia-a/PERSON/VIEW_N/ and casia-c/PERSON/SEQUENCE/.
A probe is ranked by its longest walk, is misnamed if any of its walks is, and is a miss without one.
"""

import argparse
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

import numpy as np

import gaitpipe
from gaitpipe import GaitpipeError, Gallery, Identifier, Pipeline, Walk
from gaitpipe.methods import comparison_methods

Clips = dict[tuple[str, str], Sequence[Walk]]
"""By person and clip name."""


@dataclass(frozen=True)
class Case:
    name: str
    data: str
    gallery: tuple[str, ...]
    probes: tuple[str, ...]
    first: tuple[str, ...] = ()
    """The clips that the first person is enrolled with, if not those of `gallery`."""


CASES = (
    Case("KTH same scene", "kth", ("d?-[12]",), ("d?-[34]",)),
    Case("KTH indoors", "kth", ("d1-?",), ("d4-?",)),
    Case("KTH other clothes", "kth", ("d[14]-?",), ("d3-?",)),
    Case("KTH diagonal", "kth", ("d1-?",), ("d2-?",)),
    Case("CASIA-A side", "casia-a", ("00_[12]",), ("00_[34]",)),
    Case("CASIA-A frontal", "casia-a", ("90_[12]",), ("90_[34]",)),
    Case("CASIA-A cross-view", "casia-a", ("00_?",), ("45_?",)),
    Case("CASIA-A one clip", "casia-a", ("00_1",), ("00_[234]",)),
    Case("CASIA-C normal", "casia-c", ("fn0[01]",), ("fn0[23]",)),
    Case("CASIA-C pace", "casia-c", ("fn0[01]",), ("f[sq]0?",)),
    Case("CASIA-C bag", "casia-c", ("fn0[01]",), ("fb0?",)),
    Case("CASIA-C one clip", "casia-c", ("fn00",), ("f[nsq]0[123]",)),
)
STRANGER_CASES = (
    Case("KTH", "kth", ("d[14]-[12]",), ("d[14]-[34]",)),
    Case("CASIA-A", "casia-a", ("00_[12]",), ("00_[34]",)),
    Case("CASIA-C", "casia-c", ("fn0[01]",), ("fn0[23]", "fq0?")),
    Case("One side, the rest frontal", "casia-a", ("90_[12]",), ("00_[34]",), first=("00_[12]",)),
    Case("One frontal, the rest side", "casia-a", ("00_[12]",), ("90_[34]",), first=("90_[12]",)),
    Case("One at 45°, the rest side", "casia-a", ("00_[12]",), ("45_[34]",), first=("45_[12]",)),
)


def read(folder: Path, pipeline: Pipeline) -> Clips:
    outcomes = gaitpipe.examine(folder, pipeline=pipeline)
    return {(Path(each.source).parent.name, Path(each.source).stem): each.walks for each in outcomes}


def matching(clips: Clips, patterns: Sequence[str]) -> Clips:
    return {key: walks for key, walks in clips.items() if any(fnmatch(key[1], each) for each in patterns)}


def count(
    case: Case, clips: Clips, method: str, enrolled: Sequence[str], *, verify: bool = False
) -> Counter[str]:
    with Gallery.in_memory() as gallery:
        for person in enrolled:
            patterns = case.first if case.first and person == enrolled[0] else case.gallery
            for (owner, _), walks in matching(clips, patterns).items():
                for walk in walks if owner == person else ():
                    gallery.add(person, walk)
        identifier = Identifier(gallery, method)
    counts: Counter[str] = Counter()
    claim = enrolled[0]
    for (person, _), walks in matching(clips, case.probes).items():
        results = [identifier.verify(walk, claim) if verify else identifier.identify(walk) for walk in walks]
        names = {result.subject for result in results} - {None}
        if person not in ([claim] if verify else enrolled):
            counts.update(strangers=1, accepted=int(bool(names)))
            continue
        longest = max(results, key=lambda result: result.end - result.start, default=None)
        first = longest is not None and longest.candidates[0].subject == person
        counts.update(
            known=1, first=int(first), named=int(names == {person}), misnamed=int(bool(names - {person}))
        )
    return counts


def people_in(case: Case, clips: Clips) -> list[str]:
    return sorted({person for (person, _), walks in matching(clips, case.gallery).items() if walks})


def closed_set(data: dict[str, Clips], method: str) -> str:
    cells = []
    for case in CASES:
        try:
            found = count(case, data[case.data], method, people_in(case, data[case.data]))
        except GaitpipeError:
            cells.append("-")
            continue
        first, named = (100 * found[key] / found["known"] for key in ("first", "named"))
        cells.append(f"{first:.0f} {named:.0f} {found['misnamed']}/{found['known']}")
    return " | ".join([method, *cells])


def open_set(data: dict[str, Clips], method: str, size: int, *, verify: bool = False) -> str:
    """Over twenty galleries drawn at random, with everyone else as strangers."""
    cells, rng = [], np.random.default_rng(0)
    for case in STRANGER_CASES:
        clips, found = data[case.data], Counter()
        for _ in range(20):
            enrolled = rng.choice(people_in(case, clips), size, replace=False).tolist()
            found += count(case, clips, method, enrolled, verify=verify)
        cells.append(f"{found['named'] / found['known']:.0%} {found['accepted'] / found['strangers']:.1%}")
    return " | ".join([f"{method}, {'verify among ' * verify}{size}", *cells])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--method", action="append", help="may be repeated, or be `all`")
    parser.add_argument("--strangers", action="store_true", help="enrol only some of the people")
    parser.add_argument("--no-refine", action="store_true")
    arguments = parser.parse_args()
    methods = comparison_methods() if arguments.method == ["all"] else arguments.method or ["auto"]
    pipeline = Pipeline(refine=not arguments.no_refine)
    data = {name: read(arguments.folder / name, pipeline) for name in {case.data for case in CASES}}

    if not arguments.strangers:
        print("rank-1 %, named %, misnamed/probes", *(case.name for case in CASES), sep=" | ")
        for method in methods:
            print(closed_set(data, method), flush=True)
        return
    print("enrolled named, strangers named", *(case.name for case in STRANGER_CASES), sep=" | ")
    for method in methods:
        for size in (1, 3, 10) if method == "auto" else (10,):
            print(open_set(data, method, size), flush=True)
        print(open_set(data, method, 10, verify=True), flush=True)


if __name__ == "__main__":
    main()
