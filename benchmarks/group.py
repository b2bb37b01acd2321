"""Measure `group` on labelled walks: python benchmarks/group.py FOLDER [PATTERN...]

FOLDER has a folder of clips or walk files for each person. PATTERN picks some in each, as 'd4-*' does KTH's
indoor passes. The walks are shuffled, and grouped without their names.
"""

import random
from collections import Counter, defaultdict
from pathlib import Path
from typing import Annotated

import typer

import gaitpipe
from gaitpipe.grouping import group_walks


def main(folder: Path, patterns: Annotated[list[str] | None, typer.Argument()] = None) -> None:
    for pattern in patterns or ["*"]:
        outcomes = gaitpipe.examine(sorted(folder.glob(f"*/{pattern}")))
        walks = [(Path(each.source).relative_to(folder).parts[0], w) for each in outcomes for w in each.walks]
        random.Random(0).shuffle(walks)
        groups: defaultdict[int, Counter[str]] = defaultdict(Counter)
        for (name, _), group in zip(walks, group_walks([walk for _, walk in walks]), strict=True):
            if group is not None:
                groups[group][name] += 1
        # A group belongs to the person who has the most walks in it.
        own = sum(max(names.values()) for names in groups.values())
        misplaced = sum(names.total() for names in groups.values()) - own
        people = len({name for name, _ in walks})
        print(
            f"{pattern}: {len(walks)} walks, {people} people; {own / len(walks):.0%} with their own person, "
            f"{misplaced / len(walks):.0%} with another; {len(groups) / people:.2f} groups a person"
        )


if __name__ == "__main__":
    typer.run(main)
