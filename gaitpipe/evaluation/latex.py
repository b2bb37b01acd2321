"""An evaluation's main figures as a LaTeX table that fits one column."""

import re

from .measurements import Measurements, Row, mean_rank1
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


def latex_table(evaluation: Measurements) -> str:
    """Methods by conditions, or for one condition, its `details_table`."""
    if len(evaluation.conditions) == 1:
        return details_table(evaluation)
    lines = [r"\midrule"]
    best = max(map(mean_rank1, evaluation.overview.values()))
    for label, rows in evaluation.overview.items():
        several = len(evaluation.overview) > 1
        cells = [_marked(row.figures.headline, row, several=several) for row in rows]
        mean = _number(mean_rank1(rows))
        lines.append(
            _line(_escaped(label), *cells, _bold(mean) if several and mean_rank1(rows) == best else mean)
        )
    titles = [*map(_escaped, evaluation.conditions), "Mean"]
    return _table(evaluation, "Rank-1", evaluation.protocol, titles, lines)


def details_table(evaluation: Measurements) -> str:
    has_map = any(row.figures.map is not None for rows in evaluation.conditions.values() for row in rows)
    titles = ["Rank-1", r"95\% CI", "Rank-5", *["mAP"] * has_map, "EER"]
    lines = []
    for condition, rows in evaluation.conditions.items():
        heading = rf"\emph{{{_escaped(condition)}}} ({rows[0].figures.rank1.total} probes)"
        lines += [r"\midrule", _line(rf"\multicolumn{{{len(titles) + 1}}}{{@{{}}l}}{{{heading}}}")]
        for row in rows:
            figures = row.figures
            rank1 = _marked(figures.rank1.share, row, several=len(rows) > 1)
            rest = map(_number, [figures.rank5.share, *[figures.map] * has_map, figures.eer])
            lines.append(
                _line(_escaped(row.result.label), rank1, interval(figures.rank1).replace("-", "--"), *rest)
            )
    key = evaluation.protocol + "-details" * (len(evaluation.conditions) > 1)
    return _table(evaluation, "Accuracy", key, titles, lines)


def _table(evaluation: Measurements, subject: str, key: str, titles: list[str], body: list[str]) -> str:
    caption = f"{subject} in percent, with {len(evaluation.people)} people enrolled. "
    caption += _escaped(evaluation.description)
    if len(evaluation.overview) > 1:
        caption += (
            r" The best rank-1 is bold. $^\dagger$ marks one significantly below it (paired sign-flip test"
            rf" over people, Holm-adjusted $p < {SIGNIFICANCE_LEVEL:g}$)."
        )
    lines = [
        rf"% Made by {evaluation.stamp}. Needs \usepackage{{booktabs}}.",
        r"\begin{table}",
        r"\centering\footnotesize\setlength{\tabcolsep}{3pt}",
        rf"\caption{{{caption}}}",
        rf"\label{{tab:{re.sub(r'[^A-Za-z0-9]+', '-', key)}}}\smallskip",
        rf"\begin{{tabular}}{{@{{}}l{'r' * len(titles)}@{{}}}}",
        r"\toprule",
        _line("Method", *titles),
        *body,
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _marked(share: float, row: Row, *, several: bool) -> str:
    if row.lead and row.lead.significant:
        return _number(share) + r"\rlap{$^\dagger$}"
    return _bold(_number(share)) if several and not (row.lead and row.lead.lead) else _number(share)


def _number(share: float | None) -> str:
    return percent(share, sign="").replace("-", "--")


def _bold(text: str) -> str:
    return rf"\textbf{{{text}}}"


def _line(*cells: str) -> str:
    return " & ".join(cells) + r" \\"


def _escaped(text: str) -> str:
    return "".join(each if each.isprintable() else " " for each in text).translate(_ESCAPES)
