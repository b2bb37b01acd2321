"""An evaluation's findings as records of plain values, for JSON, CSV and data frames."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import numpy as np

from ..errors import GaitpipeError
from ..methods.parameters import as_text, with_parameters
from ..stages.reason import code_of
from .accuracy import Figures, Rate, ViewTable
from .findings import Findings
from .method_results import MethodResult, Row, mean_rank1
from .search import Search

Record = dict[str, Any]

_RATES = ("rank1", "rank5", "rank10", "named", "misnamed", "strangers_named")
_RATE_SUFFIXES = ("", "_hits", "_total", "_low", "_high")
_LEAD_KEYS = ("best", "lead", "p_value", "adjusted_p_value", "significant")


def nested_records(findings: Findings) -> Iterator[Record]:
    """Yield one for each method, setting and condition, and one for each method that failed."""
    for result in findings.methods:
        yield from _method_records(findings, result)


def flat_records(findings: Findings) -> Iterator[Record]:
    """Yield the same with nothing nested. Each rate has its count and interval beside it."""
    for result in findings.methods:
        for record in _method_records(findings, result):
            flat = _method_columns(findings, result)
            for key, value in record.items():
                if key in _RATES:
                    flat |= _rate_columns(key, value)
                elif key not in ("views", "unnamed"):
                    flat.setdefault(key, value)
            flat["cross_view_mean"] = record["views"]["mean"] if record["views"] else None
            yield flat


def summary_records(findings: Findings) -> Iterator[Record]:
    """Yield one for each method, with its rank-1 under each condition and their mean."""
    for label, rows in findings.overview.items():
        shares = [row.figures.headline if row else None for row in rows]
        by_condition = dict(zip(findings.conditions, shares, strict=True))
        yield {"label": label, **by_condition, "mean": mean_rank1(rows)}


def curve_records(findings: Findings) -> Iterator[Record]:
    """Yield one for each point of a curve. x is the rank (CMC) or the false match rate (DET)."""
    for result in findings.methods:
        for figures in result.conditions:
            shared = _method_columns(findings, result) | {"condition": figures.condition}
            for point in _curve_points(figures):
                yield shared | point | findings.provenance


def score_records(findings: Findings) -> Iterator[Record]:
    """Yield one for each probe and enrolled person. The score is None where either has no walk."""
    for result in findings.methods:
        for search in result.searches:
            shared = _method_columns(findings, result) | _probe_columns(search)
            for candidate in _candidates(search, findings.people):
                yield shared | candidate | findings.provenance


def _method_records(findings: Findings, result: MethodResult) -> Iterator[Record]:
    for row in findings.overview.get(result.label, []):
        if row:
            yield _record(findings, result, row)
    if result.error:
        yield _record(findings, result, None)
    for condition, error in result.left_out.items():
        failure = {"condition": condition, "error": error, "code": error.code}
        yield _record(findings, result, None) | failure


def _record(findings: Findings, result: MethodResult, row: Row | None) -> Record:
    """Without a `row` the figures are None, so that every record has the same keys."""
    if row:
        figures = {key: _plain_figure(getattr(row.figures, key)) for key in Figures.KEYS}
        lead = {key: getattr(row, key) for key in _LEAD_KEYS}
    else:
        figures = dict.fromkeys(Figures.KEYS)
        lead = dict.fromkeys(_LEAD_KEYS)
    return {
        "protocol": findings.protocol,
        "method": result.method,
        "label": result.label,
        "parameters": {key: _plain_parameter(value) for key, value in result.parameters.items()},
        **figures,
        **lead,
        "people": len(findings.people),
        "false_match_rate": findings.false_match_rate,
        "fit_seconds": result.fit_seconds,
        "search_seconds": result.search_seconds,
        "trained": result.trained,
        "error": result.error,
        "code": code_of(result.error),
        **findings.provenance,
    }


def _plain_figure(value: object) -> Any:
    return asdict(value) if isinstance(value, Rate | ViewTable) else value


def _plain_parameter(value: object) -> object:
    return value if isinstance(value, int | float | str | tuple | None) else repr(value)


def _method_columns(findings: Findings, result: MethodResult) -> Record:
    """The method, its parameters as text, and a column for each parameter that any method set."""
    columns: Record = {
        "method": result.method,
        "label": result.label,
        "parameters": with_parameters("", result.parameters),
    }
    for method in findings.methods:
        for key in method.parameters:
            columns[f"param_{key}"] = None
    for key, value in result.parameters.items():
        columns[f"param_{key}"] = value if isinstance(value, int | float) else as_text(value)
    return columns


def _rate_columns(name: str, rate: Record | None) -> Record:
    keys = [name + suffix for suffix in _RATE_SUFFIXES]
    if not rate:
        return dict.fromkeys(keys)
    low, high = rate["interval"]
    return dict(zip(keys, [rate["share"], rate["hits"], rate["total"], low, high], strict=True))


def _curve_points(figures: Figures) -> Iterator[Record]:
    for rank, share in enumerate(figures.cmc.tolist(), start=1):
        yield {"curve": "cmc", "x": rank, "y": share}
    if figures.det:
        for false_matches, misses in np.transpose(figures.det).tolist():
            yield {"curve": "det", "x": false_matches, "y": misses}


def _probe_columns(search: Search) -> Record:
    probe = search.probe
    return {
        "condition": probe.condition,
        "gallery_view": search.split.view,
        "clip": str(probe.clip.path),
        "pass": None if probe.walk is None else probe.walk + 1,
        "person": probe.name,
        "answer": search.answer,
        "code": code_of(search.reason),
    }


def _candidates(search: Search, people: list[str]) -> Iterator[Record]:
    scores = search.scores
    if len(scores) < len(people):
        raise GaitpipeError("So many scores are kept only if a file is named for them.", "too_many")
    # As in the figures, a tie counts against a candidate.
    ranks = len(scores) - np.searchsorted(np.sort(scores), scores)
    for name, score, rank in zip(people, scores.tolist(), ranks.tolist(), strict=True):
        has_score = score > -np.inf
        yield {
            "candidate": name,
            "genuine": name == search.probe.name,
            "score": score if has_score else None,
            "rank": rank if has_score else None,
        }
