"""An evaluation's findings as a page, and as the tables and charts for a paper.

Jinja and Matplotlib are slow to import, so only the functions that use them do so.
"""

import re
from collections.abc import Iterable
from pathlib import Path

from ..output.destinations import check_output_folder
from ..output.files import check_replaceable, write_bytes, write_text
from . import wording
from .findings import Findings
from .method_results import SIGNIFICANCE_LEVEL, best_row, mean_rank1

_OUR_FILE_NAMES = re.compile(r"(cmc|det|sweep|confusion)(-.*)?\.(pdf|svg)|(table|details)\.tex")
_LONGEST_CONDITION = 60
"""The most characters of a condition that go into a file's name."""
_LATEX_ESCAPES = str.maketrans(
    {
        **{character: f"\\{character}" for character in "&%$#_{}"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        # After a row's closing \\, these two would be read as its options.
        "[": "{[}",
        "*": "{*}",
    }
)


def page(template: str, findings: Findings) -> str:
    """Fill in `evaluation.html`, one self-contained page, or `notebook_evaluation.html`."""
    from ..reports.page import render
    from .charts import choose_charts

    return render(
        template,
        evaluation=findings,
        wording=wording,
        best_row=best_row,
        choose_charts=choose_charts,
        significance_level=SIGNIFICANCE_LEVEL,
    )


def latex_table(findings: Findings, *, details: bool = False) -> str:
    """Return a table of rank-1 by method and condition.

    With `details`, or if there is only one condition, it has each method's main figures instead.
    """
    from jinja2 import Environment, PackageLoader, StrictUndefined

    latex = Environment(
        # Jinja's usual marks are full of LaTeX's braces.
        block_start_string="<%",
        block_end_string="%>",
        variable_start_string="<<",
        variable_end_string=">>",
        comment_start_string="<#",
        comment_end_string="#>",
        loader=PackageLoader("gaitpipe.evaluation", "."),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    latex.filters.update(tex=_latex_escaped, mean_rank1=mean_rank1)
    name = f"{findings.protocol}-details" if details else findings.protocol
    return latex.get_template("table.tex").render(
        evaluation=findings,
        details=details or len(findings.conditions) == 1,
        key=re.sub(r"[^A-Za-z0-9]+", "-", name),
        wording=wording,
        significance_level=SIGNIFICANCE_LEVEL,
    )


def check_figures_folder(folder: Path) -> None:
    """Find out before long work whether `write_figures` could replace what is there."""
    check_output_folder(folder)
    for path in folder.glob("*"):
        if _OUR_FILE_NAMES.fullmatch(path.name):
            check_replaceable(path)


def write_figures(folder: Path, findings: Findings) -> list[Path]:
    """Write the tables and the charts, and return the files.

    A chart is called `cmc.pdf`, or `cmc-side.pdf` if there are several conditions.
    """
    return [*_write_tables(folder, findings), *_write_charts(folder, findings)]


def _write_tables(folder: Path, findings: Findings) -> list[Path]:
    tables = {folder / "table.tex": latex_table(findings)}
    if len(findings.conditions) > 1:
        tables[folder / "details.tex"] = latex_table(findings, details=True)
    for path, text in tables.items():
        write_text(path, text)
    return list(tables)


def _write_charts(folder: Path, findings: Findings) -> list[Path]:
    from .charts import choose_charts

    written = []
    tags = _condition_tags(findings.conditions)
    for tag, rows in zip(tags, findings.conditions.values(), strict=True):
        for chart in choose_charts(rows, findings.people):
            words = [chart.kind, _for_file_name(chart.parameter), tag]
            if chart.number > 1:
                words.append(f"part{chart.number}")
            stem = "-".join(word for word in words if word)
            for file_format in ("pdf", "svg"):
                path = folder / f"{stem}.{file_format}"
                write_bytes(path, chart.rendered(file_format, findings.stamp))
                written.append(path)
    return written


def _condition_tags(conditions: Iterable[str]) -> list[str]:
    """Return the words that tell each condition's files from the others'.

    Conditions that would give the same word, as `d3-*` and `d3-?` do, are numbered.
    """
    tags = [_for_file_name(condition)[-_LONGEST_CONDITION:].lower() for condition in conditions]
    if len(tags) == 1:
        return [""]
    if all(tags) and len(set(tags)) == len(tags):
        return tags
    return [f"{number}-{tag}".strip("-") for number, tag in enumerate(tags, start=1)]


def _latex_escaped(text: str) -> str:
    printable = "".join(each if each.isprintable() else " " for each in text)
    return printable.translate(_LATEX_ESCAPES)


def _for_file_name(text: str) -> str:
    """Keep only the characters that LaTeX takes in a file's name."""
    without_brackets = re.sub(r"[\[\]]", "", text)
    return re.sub(r"[^A-Za-z0-9_]+", "-", without_brackets).strip("-")
