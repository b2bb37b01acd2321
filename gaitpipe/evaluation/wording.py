"""An evaluation's figures as text, the same in the terminal, the report and a notebook."""

from collections import Counter
from collections.abc import Iterator

from .accuracy import Figures, Rate, Row, best_row, mean_rank1
from .evaluation import Evaluation

_ANSWERS = ["Decided by", "Named", "Misnamed", "Strangers named"]


def cells(row: Row) -> dict[str, str]:
    """By the title of their column."""
    figures = row.figures
    return {
        "Rank-1": _counted(figures.rank1),
        "95% CI": interval(figures.rank1) + "%",
        "p": _p_value(row.p_value),
        "Adjusted p": _p_value(row.adjusted_p_value),
        "Rank-5": percent(figures.rank5.share),
        "mAP": "" if figures.map is None else percent(figures.map),
        "EER": percent(figures.eer),
        "Missed": percent(figures.miss_rate),
        "Threshold": "-" if figures.threshold is None else _exactly(figures.threshold),
        "No walk": str(figures.no_walk),
        "Fit": _duration(row.result.fit_seconds),
        "Search": _duration(row.result.search_seconds),
        "Decided by": _decider(figures),
        "Named": _counted(figures.named),
        "Misnamed": _counted(figures.misnamed),
        "Strangers named": _counted(figures.strangers_named),
    }


def tables(evaluation: Evaluation) -> dict[str, list[str]]:
    """The columns of each table by its title, without those that have nothing to show."""
    rows = [row for rows in evaluation.conditions.values() for row in rows]
    filled = [title for title in cells(rows[0]) if any(cells(row)[title] for row in rows)]
    titled = {"Who is most alike": [title for title in filled if title not in _ANSWERS]}
    if any(row.figures.named for row in rows):
        titled["Who gets a name"] = _ANSWERS
    return titled


def overview(evaluation: Evaluation) -> list[list[str]]:
    """Rank-1 by method and condition, under a row of titles. Empty if there is only one condition."""
    if len(evaluation.conditions) == 1:
        return []
    lines = [["Method", *evaluation.conditions, "Mean"]]
    for label, rows in evaluation.overview.items():
        shares = [row.figures.headline if row else None for row in rows]
        lines.append([label, *map(percent, shares), percent(mean_rank1(rows))])
    return lines


def verdict(rows: list[Row]) -> str:
    """Say over which of one condition's other methods the best one's lead is significant."""
    if len(rows) == 1:
        return ""
    beaten = [row.result.label for row in rows if row.significant]
    joint = "joint " if any(row.lead == 0 for row in rows) else ""
    opening = f"{best_row(rows).result.label} has the {joint}highest rank-1."
    if not beaten:
        return f"{opening} It has no significant lead over any other method."
    if len(beaten) == len(rows) - 1:
        return f"{opening} Its lead over every other method is significant."
    return f"{opening} Its lead is significant only over {', '.join(beaten)}."


def notes(evaluation: Evaluation) -> Iterator[str]:
    """What a reader needs to know about the tables."""
    rate, methods = evaluation.false_match_rate, evaluation.methods
    figures = [each for result in methods for each in result.conditions]
    named = any(each.named for each in figures)
    yield (
        f"Threshold is set with hindsight, to name at most {100 * rate:g}% of strangers' walks by the "
        "method's own scores, and gives Missed. On new clips it will do a little worse."
    )
    if not all(each.hindsight for each in figures):
        yield "auto names by its own rule, with that aim but no hindsight. Compare methods by Missed."
    if any(each.strangers * rate < 1 for each in figures):
        yield "There are too few strangers to set Threshold, so each walk stands in against the other people."
    if named and not any(each.strangers_named for each in figures):
        yield "Everyone who was tested is enrolled, so Strangers named is not measured."
    if any(each.no_walk for each in figures):
        yield "A tested clip without a usable walk counts as a miss."
    if len(evaluation.overview) > 1:
        yield "p is from a paired test over people. Adjusted p allows for the number of methods."
    if max(Counter(each.method for each in methods if each.parameters).values(), default=0) > 1:
        yield "The best of several settings looks better here than it will on new clips."
    if evaluation.shares_recordings:
        yield "Some tested walks come from a recording that is also enrolled, which makes them easier."
    if trained := [result.label for result in methods if result.trained]:
        yield f"{', '.join(trained)} learnt from {evaluation.training_people} other people."
    if evaluation.unchecked:
        yield f"Sequences that are scored although no walk was found in them: {evaluation.unchecked}."


def percent(share: float | None, *, sign: str = "%") -> str:
    return "-" if share is None else f"{100 * share:.1f}{sign}"


def interval(rate: Rate) -> str:
    low, high = rate.interval
    return f"{100 * low:.0f}-{100 * high:.0f}"


def _decider(figures: Figures) -> str:
    if not figures.hindsight:
        return "its own rule"
    return "-" if figures.threshold is None else f"threshold {_exactly(figures.threshold)}"


def _exactly(number: float) -> str:
    """With every digit, so that it can be given back as it is."""
    return repr(number).removesuffix(".0")


def _counted(rate: Rate | None) -> str:
    return "-" if rate is None else f"{percent(rate.share)} ({rate.hits}/{rate.total})"


def _p_value(p: float | None) -> str:
    return "" if p is None else "<0.001" if p < 0.001 else f"{p:.3f}"


def _duration(seconds: float | None) -> str:
    if seconds is None:
        return "-"
    return f"{seconds:.1f} s" if seconds >= 1 else f"{1000 * seconds:.1f} ms"
