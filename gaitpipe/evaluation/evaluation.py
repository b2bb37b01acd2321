"""The result of `gaitpipe.evaluate`. pandas and Matplotlib are imported only when they are needed."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from importlib.metadata import version
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..errors import GaitpipeError
from ..methods.parameters import as_text, with_parameters
from ..output.files import writing
from ..output.tables import csv_line
from ..stages.network import weights_digest
from ..stages.reason import Reason, code_of
from ..stages.templates.embedding import weights_in_use
from .accuracy import Figures, MethodResult, Rate, Row, ViewTable, mean_rank1, with_leads
from .mistakes import Mistake

if TYPE_CHECKING:
    from pandas import DataFrame

Record = dict[str, Any]

_RATES = ("rank1", "rank5", "rank10", "named", "misnamed", "strangers_named")
_OF_THE_LEAD = ("best", "lead", "p_value", "adjusted_p_value", "significant")


def provenance() -> dict[str, str]:
    """What it takes to get the same figures again: the release, and the start of each network's SHA-256."""
    weights = f"embedding:{weights_in_use().digest} refiner:{weights_digest('refiner')}"
    return {"version": version("gaitpipe"), "weights": weights}


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    """How well each method did, as figures, tables and charts."""

    protocol: str
    description: str
    people: list[str]
    """Everyone in a gallery, in the order of a confusion matrix."""
    clips: int
    false_match_rate: float
    methods: list[MethodResult]
    failures: dict[str, Reason]
    """The clips that gave no walk or couldn't be enrolled, and why."""
    damage: dict[str, str]
    shares_recordings: bool
    """Whether some probe is another pass of a recording that is also enrolled."""
    warnings: Sequence[Reason] = ()
    """Why the figures may not mean what they seem to."""
    training_people: int = 0
    unchecked: int = 0
    """Sequences of masks that were scored although no walk was found in them."""
    mistakes: dict[str, list[Mistake]] = field(default_factory=dict, repr=False)
    """The best method's worst, by condition."""
    provenance: dict[str, str] = field(default_factory=provenance)

    @property
    def stamp(self) -> str:
        return "gaitpipe {version}, weights {weights}".format_map(self.provenance)

    @cached_property
    def conditions(self) -> dict[str, list[Row]]:
        """Each condition's rows, in the order of `methods`. Those that failed have none."""
        # The method with the most conditions knows their order.
        fullest_first = sorted(self.methods, key=lambda result: -len(result.conditions))
        rows: dict[str, list[Row]] = {
            figures.condition: [] for result in fullest_first for figures in result.conditions
        }
        for result in self.methods:
            for figures in result.conditions:
                rows[figures.condition].append(Row(result, figures))
        return {condition: with_leads(own) for condition, own in rows.items()}

    @cached_property
    def overview(self) -> dict[str, list[Row | None]]:
        """Each method's rows by its label, in the order of `conditions`. None is a failure."""
        by_label = [{row.result.label: row for row in rows} for rows in self.conditions.values()]
        labels = [result.label for result in self.methods if not result.error]
        return {label: [rows.get(label) for rows in by_label] for label in labels}

    def left_out(self) -> Iterator[tuple[str, Reason]]:
        """Each failure, with the words for what it cost, such as `gei+lda under indoors`."""
        for result in self.methods:
            if result.error:
                yield result.label, result.error
            for condition, error in result.left_out.items():
                yield f"{result.label} under {condition}", error

    def records(self) -> list[Record]:
        """Plain values for JSON: one record for each method, setting and condition, or failed method."""
        return [record for result in self.methods for record in self._records(result)]

    def table(self) -> DataFrame:
        """Return a row for each method, setting and condition."""
        return data_frame(self.table_records())

    def summary(self) -> DataFrame:
        """Return rank-1 with a row for each method, and a column for each condition and for their mean."""
        records = []
        for label, rows in self.overview.items():
            shares = [row.figures.headline if row else None for row in rows]
            by_condition = dict(zip(self.conditions, shares, strict=True))
            records.append({"label": label, **by_condition, "mean": mean_rank1(rows)})
        return data_frame(records).set_index("label")

    def curves(self) -> DataFrame:
        """Return a row for each point of each CMC and DET curve."""
        return data_frame(self.curve_records())

    def scores(self) -> DataFrame:
        """Return a row for each method, probe and enrolled person."""
        return data_frame(self.score_records())

    def latex(self) -> str:
        """Return the main figures as a LaTeX table, which needs the booktabs package."""
        from .documents import latex_table

        return latex_table(self)

    def save_figures(self, folder: str | PathLike[str]) -> list[Path]:
        """Write the charts as PDF and SVG, and the table as `table.tex`. Return the files."""
        from .documents import write_figures

        return write_figures(Path(folder), self)

    def _repr_html_(self) -> str:
        from .documents import page

        return str(page("notebook_evaluation.html", self))

    def table_records(self) -> Iterator[Record]:
        """The `records` without anything nested. Each rate has its count and interval beside it."""
        for result in self.methods:
            for record in self._records(result):
                flat = self._setting(result)
                for key, value in record.items():
                    if key in _RATES:
                        flat |= _rate_columns(key, value)
                    elif key not in ("views", "unnamed"):
                        flat.setdefault(key, value)
                yield flat | {"cross_view_mean": record["views"] and record["views"]["mean"]}

    def curve_records(self) -> Iterator[Record]:
        """One for each point of each CMC curve (x is the rank) and DET curve (x is the false match rate)."""
        for result in self.methods:
            for figures in result.conditions:
                shared = self._setting(result) | {"condition": figures.condition}
                det = np.transpose(figures.det or np.empty((2, 0))).tolist()
                for curve, points in (
                    ("cmc", enumerate(figures.cmc.tolist(), start=1)),
                    ("det", det),
                ):
                    for x, y in points:
                        yield shared | {"curve": curve, "x": x, "y": y} | self.provenance

    def score_records(self) -> Iterator[Record]:
        """One for each probe and enrolled person. The score is None where either has no walk."""
        for result in self.methods:
            for search in result.searches:
                probe, scores = search.probe, search.scores
                if len(scores) < len(self.people):
                    message = "So many scores are kept only if a file is named for them."
                    raise GaitpipeError(message, "too_many")
                shared = self._setting(result) | {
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
                for name, score, rank in zip(
                    self.people, scores.tolist(), ranks.tolist(), strict=True
                ):
                    own = (
                        {"score": score, "rank": rank}
                        if score > -np.inf
                        else {"score": None, "rank": None}
                    )
                    candidate = {"candidate": name, "genuine": name == probe.name}
                    yield shared | candidate | own | self.provenance

    def _records(self, result: MethodResult) -> Iterator[Record]:
        for row in filter(None, self.overview.get(result.label, [])):
            yield self._record(result, row)
        if result.error:
            yield self._record(result, None)
        for condition, error in result.left_out.items():
            failure = {"condition": condition, "error": error, "code": error.code}
            yield self._record(result, None) | failure

    def _record(self, result: MethodResult, row: Row | None) -> Record:
        figures = {key: row and getattr(row.figures, key) for key in Figures.KEYS}
        figures |= {
            key: asdict(each) for key, each in figures.items() if isinstance(each, Rate | ViewTable)
        }
        return {
            "protocol": self.protocol,
            "method": result.method,
            "label": result.label,
            "parameters": {key: _plain(value) for key, value in result.parameters.items()},
            **figures,
            **{key: row and getattr(row, key) for key in _OF_THE_LEAD},
            "people": len(self.people),
            "false_match_rate": self.false_match_rate,
            **{
                key: getattr(result, key)
                for key in ("fit_seconds", "search_seconds", "trained", "error")
            },
            "code": code_of(result.error),
            **self.provenance,
        }

    def _setting(self, result: MethodResult) -> Record:
        """The method, its parameters as text, and a column for each parameter that any method has set."""
        columns: Record = {f"param_{key}": None for each in self.methods for key in each.parameters}
        for key, value in result.parameters.items():
            columns[f"param_{key}"] = value if isinstance(value, int | float) else as_text(value)
        parameters = with_parameters("", result.parameters)
        return {"method": result.method, "label": result.label, "parameters": parameters, **columns}


def data_frame(data: Iterable[Any], columns: Sequence[str] | None = None) -> DataFrame:
    from pandas import DataFrame

    return DataFrame(data, columns=columns)


def write_csv(path: Path, header: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    with writing(path) as draft, draft.open("wb") as file:
        for row in chain([header], rows):
            # File names that aren't valid Unicode reach text as lone surrogates.
            file.write(f"{csv_line(row)}\n".encode(errors="backslashreplace"))


def _plain(value: object) -> object:
    return value if isinstance(value, int | float | str | tuple | None) else repr(value)


def _rate_columns(name: str, rate: Record | None) -> Record:
    values = (
        (rate["share"], rate["hits"], rate["total"], *rate["interval"]) if rate else (None,) * 5
    )
    return dict(
        zip((name + end for end in ("", "_hits", "_total", "_low", "_high")), values, strict=True)
    )
