"""Write an evaluation's charts and table as files for a paper."""

import re
from collections.abc import Iterable
from pathlib import Path

from ..output.destinations import check_output_folder
from ..output.files import check_replaceable, write_bytes, write_text
from . import charts
from .latex import details_table, latex_table
from .measurements import Measurements
from .plates import plates

_FORMATS = ("pdf", "svg")
_OUR_NAMES = re.compile(r"(cmc|det|sweep|confusion)(-.*)?\.(pdf|svg)|(table|details)\.tex")
_LONGEST_CONDITION = 60
"""Characters of it in a file's name."""


def check_figures_folder(folder: Path) -> None:
    """Find out before long work whether `write_figures` could replace what is there."""
    check_output_folder(folder)
    for path in folder.glob("*"):
        if _OUR_NAMES.fullmatch(path.name):
            check_replaceable(path)


def write_figures(folder: Path, evaluation: Measurements) -> list[Path]:
    """Write files such as `cmc.pdf`, or `cmc-side.pdf` if there are several conditions, and return them."""
    tables = {folder / "table.tex": latex_table(evaluation)}
    if len(evaluation.conditions) > 1:
        tables[folder / "details.tex"] = details_table(evaluation)
    for path, text in tables.items():
        write_text(path, text)
    written = list(tables)
    for tag, rows in zip(_tags(evaluation.conditions), evaluation.conditions.values(), strict=True):
        for plate in plates(rows, evaluation.people):
            parts = (plate.kind, _plain(plate.parameter), tag, f"part{plate.number}" * (plate.number > 1))
            for file_format in _FORMATS:
                written.append(folder / f"{'-'.join(filter(None, parts))}.{file_format}")
                write_bytes(written[-1], charts.rendered(plate.draw, file_format, evaluation.stamp))
    return written


def _tags(conditions: Iterable[str]) -> list[str]:
    """What tells each condition's files from the others'. Patterns such as `d3-*` and `d3-?` get numbers."""
    tags = [_plain(condition)[-_LONGEST_CONDITION:].lower() for condition in conditions]
    if len(tags) == 1:
        return [""]
    if all(tags) and len(set(tags)) == len(tags):
        return tags
    return [f"{number}-{tag}".strip("-") for number, tag in enumerate(tags, start=1)]


def _plain(text: str) -> str:
    """Keep only what LaTeX takes in a file's name."""
    return re.sub(r"[^A-Za-z0-9_]+", "-", re.sub(r"[\[\]]", "", text)).strip("-")
