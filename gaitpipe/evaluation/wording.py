"""An evaluation's figures as text, the same in the terminal, the report and a notebook."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from .figures import Rate
from .measurements import Measurements, Row, best_row, mean_rank1
from .significance import SIGNIFICANCE_LEVEL


@dataclass(frozen=True)
class Column:
    title: str
    meaning: str
    """In words for a newcomer."""
    cell: Callable[[Row], str]


RANKING: tuple[Column, ...] = (
    Column(
        "Rank-1",
        "The share of tested walks whose own person is the most alike of all who are enrolled.",
        lambda row: _counted(row.figures.rank1),
    ),
    Column(
        "95% CI",
        "The confidence interval: the range in which Rank-1 would probably lie with other such people.",
        lambda row: interval(row.figures.rank1) + "%",
    ),
    Column(
        "p",
        "The chance that luck alone would put two equally good methods as far apart at Rank-1 as this one "
        "and the best are. It compares them person by person.",
        lambda row: _p_value(row.lead.p_value) if row.lead else "",
    ),
    Column(
        "Adjusted p",
        "The same, allowing for luck having more tries when more methods are compared. "
        f"Under {SIGNIFICANCE_LEVEL:g}, the gap is called significant.",
        lambda row: _p_value(row.lead.adjusted_p_value) if row.lead else "",
    ),
    Column(
        "Rank-5",
        "The share whose own person is among the five most alike.",
        lambda row: percent(row.figures.rank5.share),
    ),
    Column(
        "mAP",
        "The mean average precision: how near the top all of the right person's enrolled clips come.",
        lambda row: "" if row.figures.map is None else percent(row.figures.map),
    ),
    Column(
        "EER",
        "The equal error rate: how often a walk is matched to the wrong person, at the strictness where it "
        "is just as often not matched to the right one. Lower is better.",
        lambda row: percent(row.figures.eer),
    ),
    Column(
        "Missed",
        "The share not rightly named if the strictness is chosen afterwards, to keep strangers out.",
        lambda row: percent(row.figures.miss_rate),
    ),
    Column(
        "No walk",
        "Tested clips in which no usable walk was found.",
        lambda row: str(row.figures.no_walk),
    ),
    Column(
        "Fit",
        "The time that the method takes to learn the enrolled people.",
        lambda row: _duration(row.result.fit_seconds),
    ),
    Column(
        "Search",
        "The time to compare one walk with all of them.",
        lambda row: _duration(row.result.search_seconds),
    ),
)
ANSWERS = (
    Column(
        "Named",
        "The share of enrolled people's walks that get the right name in real use.",
        lambda row: _counted(row.figures.named),
    ),
    Column(
        "Misnamed",
        "The share that get somebody else's name. The rest get no name.",
        lambda row: _counted(row.figures.misnamed),
    ),
    Column(
        "Strangers named",
        "The share of walks by people who aren't enrolled that get a name all the same.",
        lambda row: _counted(row.figures.strangers_named),
    ),
)


def tables(evaluation: Measurements) -> dict[str, list[Column]]:
    """The columns of each table by its title, without those that have nothing to show."""
    rows = [row for rows in evaluation.conditions.values() for row in rows]
    titled = {"Who is most alike": RANKING}
    if any(row.figures.named for row in rows):
        titled["What identification really answers"] = ANSWERS
    return {title: [each for each in titled[title] if any(map(each.cell, rows))] for title in titled}


def overview(evaluation: Measurements) -> list[list[str]]:
    """Rank-1 by method and condition, under a row of titles. Empty if there is only one condition."""
    if len(evaluation.conditions) == 1:
        return []
    return [["Method", *evaluation.conditions, "Mean"]] + [
        [label, *(percent(row.figures.headline) for row in rows), percent(mean_rank1(rows))]
        for label, rows in evaluation.overview.items()
    ]


def verdict(rows: list[Row]) -> str | None:
    """Say over which of one condition's other methods the best one's lead is significant."""
    leads = [row.lead for row in rows if row.lead]
    if not leads:
        return None
    best, beaten = best_row(rows).result.label, [lead.other for lead in leads if lead.significant]
    level = [lead.other for lead in leads if lead.lead == 0]
    opening = f"{best} has the {'joint ' if level else ''}highest rank-1."
    if not beaten:
        return f"{opening} It has no significant lead over any other method."
    if len(beaten) == len(leads):
        return f"{opening} Its lead over every other method is significant."
    return f"{opening} Its lead is significant only over {', '.join(beaten)}."


def notes(evaluation: Measurements) -> list[str]:
    """What a reader needs to know about the tables."""
    rate = evaluation.false_match_rate
    figures = [each for result in evaluation.methods for each in result.conditions]
    named = any(each.named for each in figures)
    lines = [
        f"Missed sets its strictness with hindsight, to name at most {100 * rate:g}% of strangers' walks."
        + " Named has the same aim, and sets it beforehand." * named
    ]
    if any(each.strangers * rate < 1 for each in figures):
        lines.append(
            "There are too few strangers for Missed, so each walk stands in against the other people."
        )
    if named and not any(each.strangers_named for each in figures):
        lines.append("Everyone who was tested is enrolled, so Strangers named is not measured.")
    if any(each.no_walk for each in figures):
        lines.append("A tested clip without a usable walk counts as a miss.")
    if any(row.lead for rows in evaluation.conditions.values() for row in rows):
        lines.append("p is from a paired test over people. Adjusted p allows for the number of methods.")
    if any(
        times > 1 for times in Counter(each.method for each in evaluation.methods if each.parameters).values()
    ):
        lines.append("The best of several settings looks better here than it will on new clips.")
    if evaluation.shares_recordings:
        lines.append(
            "Some tested walks come from a recording that is also enrolled, which makes them easier."
        )
    if trained := [result.label for result in evaluation.methods if result.trained]:
        lines.append(f"{', '.join(trained)} learnt from {evaluation.training_people} other people.")
    if evaluation.unchecked:
        lines.append(f"Sequences that are scored although no walk was found in them: {evaluation.unchecked}.")
    return lines


def percent(share: float | None, *, sign: str = "%") -> str:
    return "-" if share is None else f"{100 * share:.1f}{sign}"


def interval(rate: Rate) -> str:
    low, high = rate.interval
    return f"{100 * low:.0f}-{100 * high:.0f}"


def _counted(rate: Rate | None) -> str:
    return "-" if rate is None else f"{percent(rate.share)} ({rate.hits}/{rate.total})"


def _p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def _duration(seconds: float | None) -> str:
    if seconds is None:
        return "-"
    return f"{seconds:.1f} s" if seconds >= 1 else f"{1000 * seconds:.1f} ms"
