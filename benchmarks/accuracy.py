"""Measure identification on real walks: python -m benchmarks.accuracy FOLDER [--table T]...

training/trials/cases.py says what FOLDER holds.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from gaitpipe import Pipeline
from gaitpipe.identification.evidence import evidence_of
from gaitpipe.models.left_out import LeftOutMatcher
from training.trials.cases import (
    TAUGHT,
    Case,
    Take,
    matching,
    mixed_trials,
    ordinary_trials,
    people_in,
    read,
    trial_of,
)
from training.trials.tables import print_chances, print_table

Data = dict[str, list[Take]]

FURTHER_WALKS = (
    (Case("CASIA-A side", "casia-a", "00_[12]", "00_[34]"), "*_[12]"),
    (Case("CASIA-A frontal", "casia-a", "90_[12]", "90_[34]"), "*_[12]"),
    (Case("CASIA-A side to 45°", "casia-a", "00_?", "45_?"), "00_? 90_?"),
    (Case("KTH indoors", "kth", "d1-?", "d4-?"), "d[123]-?"),
    (Case("KTH other clothes", "kth", "d1-?", "d3-?"), "d[124]-?"),
    (Case("CASIA-C pace", "casia-c", "fn0[01]", "f[sq]0?"), "f[nb]0?"),
)
"""Cases, and a larger gallery for each."""
DISCARDED = (0, 0.005, 0.01, 0.02, 0.05, 0.1)
"""The shares of the walks that `error_versus_discard` discards."""


def galleries(data: Data) -> None:
    counted = [(trial, trial.count()) for trial in (*ordinary_trials(data), *mixed_trials(data))]
    print_table(counted)
    print_chances(counted)


def halves(people: list[str]) -> Iterator[list[str]]:
    """Half of the people, once with each person first."""
    for first in range(len(people)):
        yield np.roll(people, -first)[: len(people) // 2].tolist()


def more_evidence(data: Data) -> None:
    """Each person is probed in turn, in a gallery of half the people."""
    counted = []
    for case, further in FURTHER_WALKS:
        takes = data[case.data]
        people = people_in(takes, case.gallery)
        kinds = {
            "as it is": case._replace(first=case.gallery),
            "they add walks": case._replace(first=further),
            "others add walks": case._replace(first=case.gallery, gallery=further),
            "all add walks": case._replace(first=further, gallery=further),
        }
        for chosen in halves(people):
            trials = {kind: trial_of(each, takes, kind, chosen) for kind, each in kinds.items()}
            counted += [(trial, trial.count()) for trial in trials.values()]
            pooled = replace(trials["as it is"], column="probes pooled")
            counted.append((pooled, pooled.count(pooled=True)))
    print_table(counted)


def outfits(data: Data) -> None:
    """KTH's taught cases as they are, and with each scene dated as a day of its own."""

    def dated(take: Take) -> Take:
        scene = int(take.clip[1])
        return take._replace(walk=replace(take.walk, recorded=f"2026-03-0{scene}T12:00Z"))

    columns = {"gait": data["kth"], "gait and outfit": [dated(take) for take in data["kth"]]}
    cases = [case for case in TAUGHT if case.data == "kth"]
    counted = []
    for column, takes in columns.items():
        for case in cases:
            for chosen in halves(people_in(takes, case.gallery)):
                trial = trial_of(case, takes, column, chosen)
                counted.append((trial, trial.count()))
    print_table(counted)


def error_versus_discard(data: Data) -> None:
    """How many walks rank somebody else first, once the worst by each measure are discarded."""
    wrong = []
    all_evidence = []
    for takes in data.values():
        # A person's only walk has nothing to match.
        takes = [take for take in takes if len(matching(takes, "*", [take.person])) > 1]
        evidence = [evidence_of(take.walk) for take in takes]
        people = np.array([take.person for take in takes])
        matcher = LeftOutMatcher().fit(np.array([each.embedding for each in evidence]), people)
        for person, scores in zip(people, matcher.left_out_scores(range(len(takes))), strict=True):
            wrong.append(matcher.classes_[scores.argmax()] != person)
        all_evidence += evidence

    shares = [f"{share:.1%}" for share in DISCARDED]
    print(f"errors left of {len(wrong)} walks, discarding", *shares, sep=" | ")
    for measure in ("matchability", "quality"):
        values = [getattr(evidence, measure) for evidence in all_evidence]
        worst_first = np.array(wrong)[np.argsort(values)]
        errors_left = [worst_first[round(share * len(wrong)) :].sum() for share in DISCARDED]
        print(measure, *errors_left, sep=" | ")


TABLES = {
    "galleries": galleries,
    "evidence": more_evidence,
    "outfits": outfits,
    "discard": error_versus_discard,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--table", action="append", choices=TABLES, help="may be repeated")
    parser.add_argument("--no-refine", action="store_true")
    arguments = parser.parse_args()
    data = read(arguments.folder, Pipeline(refine=not arguments.no_refine))
    for table in arguments.table or TABLES:
        TABLES[table](data)


if __name__ == "__main__":
    main()
