"""What an evaluation found, before it is presented."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean

from ..methods.parameters import Parts
from ..stages.reason import Reason, code_of
from . import significance
from .figures import Figures, Search
from .mistakes import Mistake
from .provenance import provenance
from .significance import Lead


@dataclass(frozen=True, kw_only=True)
class MethodResult:
    """One method, with one setting of its parameters."""

    method: str
    label: str
    """The user's, or else the name and the parameters, such as `fourier+gpca k=8`."""
    parameters: Mapping[str, object] = field(default_factory=dict)
    """Those that were set. The others have their defaults."""
    conditions: Sequence[Figures] = ()
    fit_seconds: float | None = None
    """For one gallery whose templates are made, on average."""
    search_seconds: float | None = None
    """To make one probe's template and score it, on average."""
    error: Reason | None = None
    """Why there are no figures."""
    trained: bool = False
    """Whether it learnt from the protocol's training people."""
    parts: Parts = field(default_factory=dict, repr=False)
    searches: Sequence[Search] = field(default=(), repr=False)


@dataclass(frozen=True)
class Row:
    """One method and setting under one condition."""

    result: MethodResult
    figures: Figures
    lead: Lead | None
    """The best method's lead over this one. None for the best itself."""


@dataclass(frozen=True, kw_only=True)
class Measurements:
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
        """Each condition's rows, in the order of `methods`."""
        measured: defaultdict[str, dict[str, Figures]] = defaultdict(dict)
        for result in self.methods:
            for figures in result.conditions:
                measured[figures.condition][result.label] = figures
        results = {result.label: result for result in self.methods}
        leads = {condition: significance.leads(methods) for condition, methods in measured.items()}
        return {
            condition: [
                Row(results[name], each, leads[condition].get(name)) for name, each in methods.items()
            ]
            for condition, methods in measured.items()
        }

    @cached_property
    def overview(self) -> dict[str, list[Row]]:
        """Each method's rows by its label, in the order of `conditions`."""
        return {rows[0].result.label: list(rows) for rows in zip(*self.conditions.values(), strict=True)}

    def records(self) -> list[dict[str, object]]:
        """Plain values for JSON: one record for each method, setting and condition, or failed method."""
        return [record for result in self.methods for record in self._records(result)]

    def _records(self, result: MethodResult) -> Iterator[dict[str, object]]:
        rows = [row for rows in self.conditions.values() for row in rows if row.result is result]
        for figures, lead in [(row.figures.record(), row.lead) for row in rows] or [
            (Figures.blank_record(), None)
        ]:
            yield {
                "protocol": self.protocol,
                "method": result.method,
                "label": result.label,
                "parameters": {key: _plain(value) for key, value in result.parameters.items()},
                **figures,
                "best": lead and lead.best,
                "lead": lead and lead.lead,
                "p_value": lead and lead.p_value,
                "adjusted_p_value": lead and lead.adjusted_p_value,
                "significant": lead and lead.significant,
                "people": len(self.people),
                "false_match_rate": self.false_match_rate,
                "fit_seconds": result.fit_seconds,
                "search_seconds": result.search_seconds,
                "trained": result.trained,
                "error": result.error,
                "code": code_of(result.error),
                **self.provenance,
            }


def _plain(value: object) -> object:
    return value if isinstance(value, int | float | str | tuple | None) else repr(value)


def mean_rank1(rows: Sequence[Row]) -> float:
    """Over conditions, each of which counts the same."""
    return fmean(row.figures.headline for row in rows)


def best_row(rows: Sequence[Row]) -> Row:
    by_label = {row.result.label: row for row in rows}
    return by_label[significance.best_of({label: row.figures for label, row in by_label.items()})]
