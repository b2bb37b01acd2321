"""An evaluation's figures as text, the same in the terminal, the report and a notebook."""

from collections import Counter
from collections.abc import Iterator

from .accuracy import Figures, Rate
from .findings import Findings
from .method_results import Row, best_row, mean_rank1

_ANSWER_COLUMNS = ["Decided by", "Named", "Misnamed", "Strangers named"]


def cells(row: Row) -> dict[str, str]:
    """Return a row's figures as text, by the title of their column."""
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


def tables(findings: Findings) -> dict[str, list[str]]:
    """Return each table's columns by its title, without those that have nothing to show."""
    rows = [row for group in findings.conditions.values() for row in group]
    texts = [cells(row) for row in rows]
    filled = [column for column in texts[0] if any(text[column] for text in texts)]
    by_title = {"Who is most alike": [column for column in filled if column not in _ANSWER_COLUMNS]}
    if any(row.figures.named for row in rows):
        by_title["Who gets a name"] = _ANSWER_COLUMNS
    return by_title


def overview(findings: Findings) -> list[list[str]]:
    """Return rank-1 by method and condition, under a row of titles. One condition needs none."""
    if len(findings.conditions) == 1:
        return []
    lines = [["Method", *findings.conditions, "Mean"]]
    for label, rows in findings.overview.items():
        shares = [row.figures.headline if row else None for row in rows]
        shares.append(mean_rank1(rows))
        lines.append([label, *(percent(share) for share in shares)])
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


def notes(findings: Findings) -> Iterator[str]:
    """Yield what a reader needs to know about the tables."""
    yield from _notes_on_thresholds(findings)
    methods = findings.methods
    if any(figures.no_walk for figures in _all_figures(findings)):
        yield "A tested clip without a usable walk counts as a miss."
    if len(findings.overview) > 1:
        yield "p is from a paired test over people. Adjusted p allows for the number of methods."
    settings = Counter(result.method for result in methods if result.parameters)
    if any(count > 1 for count in settings.values()):
        yield "The best of several settings looks better here than it will on new clips."
    if findings.shares_recordings:
        yield (
            "Some tested walks come from a recording that is also enrolled, "
            "which makes them easier."
        )
    trained = [result.label for result in methods if result.trained]
    if trained:
        yield f"{', '.join(trained)} learnt from {findings.training_people} other people."
    if findings.unchecked:
        yield f"Sequences that are scored although no walk was found in them: {findings.unchecked}."


def _notes_on_thresholds(findings: Findings) -> Iterator[str]:
    rate = findings.false_match_rate
    figures = _all_figures(findings)
    yield (
        f"Threshold is set with hindsight, to name at most {100 * rate:g}% of strangers' walks by "
        "the method's own scores, and gives Missed. On new clips it will do a little worse."
    )
    if not all(each.hindsight for each in figures):
        yield (
            "auto names by its own rule, with that aim but no hindsight. Compare methods by Missed."
        )
    if any(each.strangers * rate < 1 for each in figures):
        yield (
            "There are too few strangers to set Threshold, "
            "so each walk stands in against the other people."
        )
    if any(each.named for each in figures) and not any(each.strangers_named for each in figures):
        yield "Everyone who was tested is enrolled, so Strangers named is not measured."


def _all_figures(findings: Findings) -> list[Figures]:
    return [figures for result in findings.methods for figures in result.conditions]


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
    if p is None:
        return ""
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def _duration(seconds: float | None) -> str:
    if seconds is None:
        return "-"
    return f"{seconds:.1f} s" if seconds >= 1 else f"{1000 * seconds:.1f} ms"
