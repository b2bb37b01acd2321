"""All that an evaluation measured, as data. It knows nothing of how it is presented."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ..stages.reason import Reason
from .method_results import MethodResult, Row, with_leads
from .mistakes import Mistake
from .provenance import provenance


@dataclass(frozen=True, kw_only=True)
class Findings:
    """How well each method did, and on what. Every table, chart and page is made from this."""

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
    """Whether some probe is another walk from a recording that is also enrolled."""
    warnings: Sequence[Reason] = ()
    """Why the figures may not mean what they seem to."""
    training_people: int = 0
    unchecked: int = 0
    """How many sequences of masks were scored although no walk was found in them."""
    mistakes: dict[str, list[Mistake]] = field(default_factory=dict, repr=False)
    """The best method's worst mistakes, by condition."""
    provenance: dict[str, str] = field(default_factory=provenance)

    @property
    def stamp(self) -> str:
        """The provenance as one line of text."""
        return "gaitpipe {version}, weights {weights}".format_map(self.provenance)

    @cached_property
    def conditions(self) -> dict[str, list[Row]]:
        """Each condition's rows, in the order of `methods`. A method that failed has none."""
        rows: dict[str, list[Row]] = {}
        # The method with the most conditions knows their order.
        for result in sorted(self.methods, key=lambda result: -len(result.conditions)):
            for figures in result.conditions:
                rows.setdefault(figures.condition, [])

        for result in self.methods:
            for figures in result.conditions:
                rows[figures.condition].append(Row(result, figures))
        return {condition: with_leads(group) for condition, group in rows.items()}

    @cached_property
    def overview(self) -> dict[str, list[Row | None]]:
        """Each method's rows by its label, in the order of `conditions`. None is a failure."""
        by_label = [{row.result.label: row for row in rows} for rows in self.conditions.values()]
        labels = [result.label for result in self.methods if not result.error]
        return {label: [rows.get(label) for rows in by_label] for label in labels}

    def left_out(self) -> Iterator[tuple[str, Reason]]:
        """Yield what each failure left out, such as `gei+lda under indoors`, with its reason."""
        for result in self.methods:
            if result.error:
                yield result.label, result.error
            for condition, error in result.left_out.items():
                yield f"{result.label} under {condition}", error
