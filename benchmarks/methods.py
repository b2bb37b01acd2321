"""Rank real walks by every method: python -m benchmarks.methods FOLDER

It prints the two tables of methods.md. training/trials/cases.py says what FOLDER holds, which here
must be clips.
"""

import argparse
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from gaitpipe import GaitpipeError, Pipeline, Walk, resolve_method
from gaitpipe.methods import comparison_methods
from gaitpipe.methods.method import Method
from gaitpipe.stages.arrays import Floats
from training.trials.cases import Case, Take, matching, people_in, read

CASES = (
    Case("KTH outdoors", "kth", "d1-[12]", "d1-[34]"),
    Case("KTH indoors", "kth", "d1-?", "d4-?"),
    Case("KTH clothes", "kth", "d[14]-?", "d3-?"),
    Case("KTH diagonal", "kth", "d1-?", "d2-?"),
    Case("A side", "casia-a", "00_[12]", "00_[34]"),
    Case("A frontal", "casia-a", "90_[12]", "90_[34]"),
    Case("A side to 45°", "casia-a", "00_?", "45_?"),
    Case("A one clip", "casia-a", "00_1", "00_[234]"),
    Case("C normal", "casia-c", "fn0[01]", "fn0[23]"),
    Case("C pace", "casia-c", "fn0[01]", "f[sq]0?"),
    Case("C bag", "casia-c", "fn0[01]", "fb0?"),
    Case("C one clip", "casia-c", "fn00", "fn0[123]"),
)
PIPELINES = {"Refined masks": Pipeline(), "Published masks": Pipeline(published=True)}


def rank_one(
    method: Method,
    samples_of: Callable[[Walk], Floats],
    enrolled: Sequence[Take],
    probes: Sequence[Take],
) -> str:
    """The percentage of the probes whose person scores highest, or a dash if it can't be fitted."""
    samples = [samples_of(take.walk) for take in enrolled]
    people = np.repeat([take.person for take in enrolled], [len(each) for each in samples])
    try:
        recognizer = method.fit(np.concatenate(samples), people)
    except GaitpipeError:
        return "-"
    asked = [samples_of(take.walk) for take in probes]
    # A walk may give several samples, whose scores are averaged.
    ends = np.cumsum([len(each) for each in asked])
    scores = np.split(recognizer.similarity(np.concatenate(asked)), ends[:-1])
    firsts = [recognizer.classes_[each.mean(axis=0).argmax()] for each in scores]
    right = [first == take.person for first, take in zip(firsts, probes, strict=True)]
    return f"{100 * np.mean(right):.0f}"


def split_of(case: Case, takes: Sequence[Take]) -> tuple[list[Take], list[Take]]:
    """The walks to enrol, and the probes of those people."""
    people = people_in(takes, case.gallery)
    return matching(takes, case.gallery), matching(takes, case.probes, people)


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_table(data: dict[str, list[Take]]) -> None:
    splits = [split_of(case, data[case.data]) for case in CASES]
    print_row("Method", *(case.name for case in CASES))
    print("|---" * (1 + len(CASES)) + "|")
    print_row("Probes with a walk", *(len(probes) for _, probes in splits))
    # Many methods share a template, whose samples are then made only once.
    cached_templates = {}
    for name in comparison_methods():
        if name != "auto":
            method = resolve_method(name)
            samples_of = cached_templates.setdefault(method.template, cache(method.template))
            print_row(f"`{name}`", *(rank_one(method, samples_of, *split) for split in splits))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    for title, pipeline in PIPELINES.items():
        print(f"### {title}\n")
        print_table(read(folder, pipeline))
        print()


if __name__ == "__main__":
    main()
