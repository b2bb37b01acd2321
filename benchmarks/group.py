"""Measure `group` on labelled walks: python -m benchmarks.group FOLDER [PATTERN...]

FOLDER has a folder of clips or walk files for each person. PATTERN picks some in each, as 'd4-*'
does KTH's indoor walks. The walks are shuffled, and grouped without their names.
"""

import random
from collections import Counter, defaultdict
from pathlib import Path
from typing import Annotated

import typer

from gaitpipe.grouping import group_walks
from training.trials.cases import takes_in


def main(folder: Path, patterns: Annotated[list[str] | None, typer.Argument()] = None) -> None:
    for pattern in patterns or ["*"]:
        walks = list(takes_in(folder, pattern))
        random.Random(0).shuffle(walks)
        groups: defaultdict[int, Counter[str]] = defaultdict(Counter)
        for take, group in zip(walks, group_walks([take.walk for take in walks]), strict=True):
            if group is not None:
                groups[group][take.person] += 1
        # A group belongs to the person who has the most walks in it.
        own = sum(max(names.values()) for names in groups.values())
        misplaced = sum(names.total() for names in groups.values()) - own
        people = len({take.person for take in walks})
        print(
            f"{pattern}: {len(walks)} walks, {people} people; "
            f"{own / len(walks):.0%} with their own person, "
            f"{misplaced / len(walks):.0%} with another; {len(groups) / people:.2f} groups a person"
        )


if __name__ == "__main__":
    typer.run(main)
