"""An evaluation's figures as text, the same in the terminal and in the report."""

from .comparison import Evaluation
from .figures import Rate

COLUMNS = (
    "Method",
    "Condition",
    "Rank-1",
    "95% CI",
    "Rank-5",
    "95% CI",
    "EER",
    "Missed",
    "No walk",
    "Fit",
    "Search",
)


def rows(evaluation: Evaluation) -> list[tuple[str, ...]]:
    """A row under `COLUMNS` for each method and condition, with each condition's rows together."""
    table = [
        (
            result.method,
            each.condition,
            *_rate(each.rank1),
            *_rate(each.rank5),
            percent(each.eer),
            percent(each.miss_rate),
            str(each.no_walk),
            _duration(result.fit_seconds),
            _duration(result.search_seconds),
        )
        for result in evaluation.methods
        for each in result.conditions
    ]
    conditions = [row[1] for row in table]
    return sorted(table, key=lambda row: conditions.index(row[1]))


def notes(evaluation: Evaluation) -> list[str]:
    """What a reader needs to know about the table."""
    rate = evaluation.false_match_rate
    lines = [
        f"Missed: not rightly named at the threshold that names at most {100 * rate:g}% of strangers' walks.",
        "A probe without a walk is a miss in every figure.",
    ]
    if any(each.strangers * rate < 1 for result in evaluation.methods for each in result.conditions):
        lines.insert(
            1, "There are too few strangers to set it, so probes stand in, against the other people."
        )
    return lines


def percent(share: float | None, *, sign: str = "%") -> str:
    return "-" if share is None else f"{100 * share:.1f}{sign}"


def _rate(rate: Rate) -> tuple[str, str]:
    low, high = rate.interval
    return f"{percent(rate.share)} ({rate.hits}/{rate.total})", f"{100 * low:.0f}-{100 * high:.0f}%"


def _duration(seconds: float | None) -> str:
    if seconds is None:
        return "-"
    return f"{seconds:.1f} s" if seconds >= 1 else f"{1000 * seconds:.1f} ms"
