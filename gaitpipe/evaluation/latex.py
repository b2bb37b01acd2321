"""An evaluation's main figures as a LaTeX table that fits one column."""

from collections.abc import Iterator

from .measurements import Measurements, Row
from .significance import SIGNIFICANCE_LEVEL
from .wording import interval, percent

_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        # After a row's closing \\, these would be read as its options.
        "[": "{[}",
        "*": "{*}",
    }
)
_HEADER = r"Method & Rank-1 & 95\% CI & Rank-5 & EER \\"


def latex_table(evaluation: Measurements) -> str:
    lines = [
        r"% Needs \usepackage{booktabs}.",
        r"\begin{table}",
        r"\centering\footnotesize\setlength{\tabcolsep}{3pt}",
        rf"\caption{{{_caption(evaluation)}}}",
        rf"\label{{tab:{evaluation.protocol}}}\smallskip",
        r"\begin{tabular}{@{}lrrrr@{}}",
        r"\toprule",
        _HEADER,
        *(line for condition, rows in evaluation.conditions.items() for line in _block(condition, rows)),
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _caption(evaluation: Measurements) -> str:
    caption = f"Accuracy in percent, with {len(evaluation.people)} people enrolled. "
    caption += _escaped(evaluation.description)
    if any(row.lead for rows in evaluation.conditions.values() for row in rows):
        caption += (
            r" The best rank-1 is bold. $^\dagger$ marks one significantly below it (paired sign-flip test"
            rf" over people, Holm-adjusted $p < {SIGNIFICANCE_LEVEL:g}$)."
        )
    return caption


def _block(condition: str, rows: list[Row]) -> Iterator[str]:
    yield r"\midrule"
    heading = rf"\emph{{{_escaped(condition)}}} ({rows[0].figures.rank1.total} probes)"
    yield rf"\multicolumn{{5}}{{@{{}}l}}{{{heading}}} \\"
    for row in rows:
        figures, rank1 = row.figures, percent(row.figures.rank1.share, sign="")
        if row.lead and row.lead.significant:
            rank1 += r"\rlap{$^\dagger$}"
        elif len(rows) > 1 and not (row.lead and row.lead.lead):
            rank1 = rf"\textbf{{{rank1}}}"
        rest = (interval(figures.rank1), percent(figures.rank5.share, sign=""), percent(figures.eer, sign=""))
        cells = (_escaped(row.result.label), rank1, *(cell.replace("-", "--") for cell in rest))
        yield " & ".join(cells) + r" \\"


def _escaped(text: str) -> str:
    return "".join(each if each.isprintable() else " " for each in text).translate(_ESCAPES)
