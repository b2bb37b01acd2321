"""An evaluation as flat records, for CSV files and data frames."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import GaitpipeError
from ..methods.parameters import as_text, with_parameters
from ..output.files import writing
from ..output.tables import csv_line
from ..stages.reason import code_of
from .measurements import Measurements, MethodResult, mean_rank1

Record = dict[str, object]

_RATES = ("rank1", "rank5", "rank10", "named", "misnamed", "strangers_named")
_NESTED = ("method", "label", "parameters", "views", "unnamed")


def table_records(evaluation: Measurements) -> Iterator[Record]:
    """One for each method, setting and condition. Each rate has its count and interval beside it."""
    records: list[dict[str, Any]] = evaluation.records()
    settings = {result.label: _setting(evaluation, result) for result in evaluation.methods}
    for record in records:
        flat = dict(settings[record["label"]])
        for key, value in record.items():
            if key in _RATES:
                flat |= _rate_columns(key, value)
            elif key not in _NESTED:
                flat[key] = value
        yield flat | {"cross_view_mean": record["views"] and record["views"]["mean"]}


def overview_records(evaluation: Measurements) -> Iterator[Record]:
    """One for each method: its rank-1 under each condition, and their mean."""
    for label, rows in evaluation.overview.items():
        shares = {row.figures.condition: row.figures.headline for row in rows}
        yield {"label": label, **shares, "mean": mean_rank1(rows)}


def curve_records(evaluation: Measurements) -> Iterator[Record]:
    """One for each point of each CMC curve (x is the rank) and DET curve (x is the false match rate)."""
    for result in evaluation.methods:
        setting = _setting(evaluation, result)
        for figures in result.conditions:
            curves = {
                "cmc": (np.arange(len(figures.cmc)) + 1, figures.cmc),
                "det": figures.det or np.empty((2, 0)),
            }
            for curve, (xs, ys) in curves.items():
                for x, y in zip(xs.tolist(), ys.tolist(), strict=True):
                    yield (
                        setting
                        | {"condition": figures.condition, "curve": curve, "x": x, "y": y}
                        | evaluation.provenance
                    )


def score_records(evaluation: Measurements) -> Iterator[Record]:
    """One for each probe and enrolled person. The score is None where either has no walk."""
    for result in evaluation.methods:
        setting = _setting(evaluation, result)
        for search in result.searches:
            probe, scores = search.probe, search.scores
            if len(scores) < len(evaluation.people):
                raise GaitpipeError("So many scores are kept only if a file is named for them.", "too_many")
            shared = setting | {
                "condition": probe.condition,
                "gallery_view": search.split.view,
                "clip": str(probe.clip.path),
                "pass": None if probe.walk is None else probe.walk + 1,
                "person": probe.name,
                "answer": search.answer,
                "code": code_of(search.reason),
            }
            # As in the figures, a tie counts against a candidate.
            ranks = len(scores) - np.searchsorted(np.sort(scores), scores)
            for name, score, rank in zip(evaluation.people, scores, ranks, strict=True):
                scored = np.isfinite(score)
                yield shared | {
                    "candidate": name,
                    "genuine": name == probe.name,
                    "score": float(score) if scored else None,
                    "rank": int(rank) if scored else None,
                    **evaluation.provenance,
                }


def write_records(path: Path, records: Iterable[Record]) -> None:
    """Write a header, then the `records`, which all have the same keys."""
    write_csv(path, _with_header(records))


def write_csv(path: Path, rows: Iterable[Iterable[object]]) -> None:
    # File names that aren't valid Unicode reach text as lone surrogates.
    with (
        writing(path) as draft,
        draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        file.writelines(f"{csv_line(row)}\n" for row in rows)


def _with_header(records: Iterable[Record]) -> Iterator[Iterable[object]]:
    for number, record in enumerate(records):
        if number == 0:
            yield record.keys()
        yield record.values()


def _setting(evaluation: Measurements, result: MethodResult) -> Record:
    """The method, its parameters as text, and a column for each parameter that any method has set."""
    keys = dict.fromkeys(key for each in evaluation.methods for key in each.parameters)
    values = {
        key: value if isinstance(value, int | float) else as_text(value)
        for key, value in result.parameters.items()
    }
    return {
        "method": result.method,
        "label": result.label,
        "parameters": with_parameters("", result.parameters),
        **{f"param_{key}": values.get(key) for key in keys},
    }


def _rate_columns(name: str, rate: dict[str, Any] | None) -> Record:
    values = (rate["share"], rate["hits"], rate["total"], *rate["interval"]) if rate else (None,) * 5
    return dict(zip((name + end for end in ("", "_hits", "_total", "_low", "_high")), values, strict=True))
