"""Print what was counted in some trials."""

from collections import Counter
from collections.abc import Sequence

from .cases import SURE, Trial


def cell(counts: Counter[str]) -> str:
    """The share of enrolled people's probes that were named, and then that of any strangers'."""
    text = f"{counts['named'] / max(counts['known'], 1):.0%}"
    if counts["strangers"]:
        text += f", {counts['accepted'] / counts['strangers']:.1%}"
    return text


def print_table(counted: Sequence[tuple[Trial, Counter[str]]]) -> None:
    """Print a cell for each row and column of the trials, and then their total."""
    cells: dict[str, dict[str, Counter[str]]] = {}
    for trial, counts in counted:
        by_column = cells.setdefault(trial.row, {})
        by_column.setdefault(trial.column, Counter()).update(counts)
    columns = list(dict.fromkeys(trial.column for trial, _ in counted))
    print("named, strangers named", *columns, "rank-1 among everyone", sep=" | ")
    for row, found in cells.items():
        texts = [cell(found[column]) if column in found else "" for column in columns]
        everyone = found.get("everyone")
        if everyone:
            texts.append(f"{everyone['first'] / everyone['known']:.0%}")
        print(row, *texts, sep=" | ")
    total = sum((counts for _, counts in counted), Counter())
    print(f"In all: {cell(total)}; {total['misnamed']} of {total['known']} misnamed\n", flush=True)


def print_chances(counted: Sequence[tuple[Trial, Counter[str]]]) -> None:
    """How far the first candidate's chance can be believed, with everyone enrolled."""
    rows: dict[str, Counter[str]] = {}
    for trial, counts in counted:
        if trial.column == "everyone":
            rows.setdefault(trial.row, Counter()).update(counts)
            rows.setdefault(f"All of {trial.data}", Counter()).update(counts)
    print("first candidates", "given a chance", f"over {SURE}", "of those, right", sep=" | ")
    for row, counts in rows.items():
        shares = (f"{counts[key] / counts['known']:.0%}" for key in ("told", "sure"))
        print(row, *shares, f"{counts['rightly_sure']} of {counts['sure']}", sep=" | ")
    print(flush=True)
