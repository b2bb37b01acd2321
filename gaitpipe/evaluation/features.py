"""Walks as a table of features, for the user's own classifiers and statistics."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..errors import GaitpipeError
from ..models.recognizer import Array
from ..output.destinations import check_output_file
from ..output.files import writing
from ..stages.reason import Reason
from ..stages.templates.template import NamesFeatures, Template
from ..stages.walk import Walk
from .provenance import provenance
from .tables import write_csv

if TYPE_CHECKING:
    from pandas import DataFrame

FACTS = ("person", "clip", "recording", "start", "end", "heading", "cadence", "quality", "template", "sample")


@dataclass(frozen=True, eq=False, kw_only=True)
class Features:
    """One template's samples of many walks."""

    template: str
    """Its name, with the parameters that were set."""
    X: Array = field(repr=False)
    """(samples, features) or (samples, rows, columns), float32."""
    feature_names: list[str] = field(repr=False)
    """A name for each number of a flattened sample."""
    facts: dict[str, Array] = field(repr=False)
    """What `facts_of` says of each sample, as (samples,) columns."""
    failures: dict[str, Reason]
    """The clips that gave no walk, and why."""
    extras: dict[str, Array] = field(repr=False)
    """What else an evaluation needs to give the figures that the clips would."""
    provenance: dict[str, str] = field(default_factory=provenance, repr=False)

    @property
    def y(self) -> Array:
        """(samples,) the walkers' names, empty where nothing says who it is."""
        return self.facts["person"]

    @property
    def groups(self) -> Array:
        """(samples,) a number for each recording, whose samples a fair split keeps together."""
        return self.facts["recording"]

    def table(self) -> DataFrame:
        """Return a row for each sample: the facts, then the flattened features."""
        from pandas import DataFrame

        numbers = DataFrame(self.X.reshape(len(self.X), -1), columns=self.feature_names)
        return DataFrame(self.facts).join(numbers)

    def arrays(self) -> dict[str, Array]:
        """Return what a `.npz` file holds."""
        others = {"feature_names": self.feature_names, **self.provenance}
        return {"X": self.X, "y": self.y, **self.facts, **self.extras} | {
            k: np.array(others[k]) for k in others
        }

    def save(self, path: Path | str) -> None:
        """Write a `.csv` file like `table()`, or a `.npz` file of `arrays()`."""
        check_features_file(path := Path(path))
        if path.suffix.lower() == ".csv":
            write_csv(path, self._lines())
            return
        with writing(path) as draft, draft.open("wb") as file:
            np.savez_compressed(file, **self.arrays())  # type: ignore[arg-type]

    def _lines(self) -> Iterator[Sequence[object]]:
        yield [*self.facts, *self.feature_names]
        for *facts, sample in zip(*(column.tolist() for column in self.facts.values()), self.X, strict=True):
            yield [*facts, *sample.flat]


def check_features_file(path: Path) -> None:
    if path.suffix.lower() not in (".csv", ".npz"):
        raise GaitpipeError(f"{path} must end in .csv or .npz, which sets its format.", "wrong_suffix")
    check_output_file(path)


def facts_of(walk: Walk, *, person: str, recording: int, template: str, sample: int) -> dict[str, object]:
    cadence = walk.cadence if walk.real_time else np.nan
    of_walk = (walk.start, walk.end, walk.heading, cadence, walk.quality)
    return dict(zip(FACTS, (person, walk.source, recording, *of_walk, template, sample), strict=True))


def feature_names(template: Template, shape: tuple[int, ...]) -> list[str]:
    """Return the template's own names, or else each number's place: `f7`, or `f0_7` in a matrix."""
    own = getattr(template, "function", template)
    if isinstance(own, NamesFeatures):
        return own.feature_names()
    return ["f" + "_".join(map(str, place)) for place in np.ndindex(shape)]
