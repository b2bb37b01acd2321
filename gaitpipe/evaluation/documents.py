"""An evaluation as a page, and as the tables and charts for a paper."""

import re
from collections.abc import Iterable
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from ..output.destinations import check_output_folder
from ..output.files import check_replaceable, write_bytes, write_text
from ..reports.page import render
from . import accuracy, wording
from .charts import plates
from .evaluation import Evaluation

_OUR_NAMES = re.compile(r"(cmc|det|sweep|confusion)(-.*)?\.(pdf|svg)|(table|details)\.tex")
_LONGEST_CONDITION = 60
"""Characters of it in a file's name."""
_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    # After a row's closing \\, these would be read as its options.
    | {"[": "{[}", "*": "{*}"}
)
_HELPERS = {"wording": wording, "accuracy": accuracy, "plates": plates}


def page(template: str, evaluation: Evaluation) -> str:
    """Return `evaluation.html`, which is one self-contained page, or `notebook_evaluation.html`."""
    return render(template, evaluation=evaluation, **_HELPERS)


def latex_table(evaluation: Evaluation, *, details: bool = False) -> str:
    """Methods by conditions, or with `details` or only one condition, each one's main figures."""
    latex = Environment(
        # Jinja's usual marks are full of LaTeX's braces.
        *("<%", "%>", "<<", ">>", "<#", "#>"),
        loader=PackageLoader("gaitpipe.evaluation", "."),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    latex.filters.update(tex=_escaped, mean_rank1=accuracy.mean_rank1)
    key = re.sub(r"[^A-Za-z0-9]+", "-", evaluation.protocol + "-details" * details)
    details = details or len(evaluation.conditions) == 1
    return latex.get_template("table.tex").render(
        evaluation=evaluation, details=details, key=key, **_HELPERS
    )


def check_figures_folder(folder: Path) -> None:
    """Find out before long work whether `write_figures` could replace what is there."""
    check_output_folder(folder)
    for path in folder.glob("*"):
        if _OUR_NAMES.fullmatch(path.name):
            check_replaceable(path)


def write_figures(folder: Path, evaluation: Evaluation) -> list[Path]:
    """Write files such as `cmc.pdf`, or `cmc-side.pdf` if there are several conditions, and return them."""
    written = [folder / "table.tex", *[folder / "details.tex"] * (len(evaluation.conditions) > 1)]
    for path in written:
        write_text(path, latex_table(evaluation, details=path.stem == "details"))
    for tag, rows in zip(_tags(evaluation.conditions), evaluation.conditions.values(), strict=True):
        for plate in plates(rows, evaluation.people):
            parts = (
                plate.kind,
                _plain(plate.parameter),
                tag,
                f"part{plate.number}" * (plate.number > 1),
            )
            for file_format in ("pdf", "svg"):
                written.append(folder / f"{'-'.join(filter(None, parts))}.{file_format}")
                write_bytes(written[-1], plate.rendered(file_format, evaluation.stamp))
    return written


def _tags(conditions: Iterable[str]) -> list[str]:
    """What tells each condition's files from the others'. Patterns such as `d3-*` and `d3-?` get numbers."""
    tags = [_plain(condition)[-_LONGEST_CONDITION:].lower() for condition in conditions]
    if len(tags) == 1:
        return [""]
    if all(tags) and len(set(tags)) == len(tags):
        return tags
    return [f"{number}-{tag}".strip("-") for number, tag in enumerate(tags, start=1)]


def _escaped(text: str) -> str:
    return "".join(each if each.isprintable() else " " for each in text).translate(_ESCAPES)


def _plain(text: str) -> str:
    """Keep only what LaTeX takes in a file's name."""
    return re.sub(r"[^A-Za-z0-9_]+", "-", re.sub(r"[\[\]]", "", text)).strip("-")
