"""A table of features, with a row for each sample."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...inputs import Clip
from ...stages.reason import Reason
from ..features import FailedClip
from ..protocol import Content, Span
from .columns import Columns, bad_results
from .results import Results, WalkSamples


@dataclass(frozen=True)
class _RowFacts:
    """What the table says of each row. A column that it lacks has empty texts."""

    people: list[str]
    recordings: list[str]
    sources: list[str]
    """The `clip` column, or made-up paths if there is none."""
    paths: list[str]
    """Each clip's path within its data set, which only our own files have."""
    starts: list[str]
    ends: list[str]
    accompanied: list[str]
    templates: list[str]


class _Recording(NamedTuple):
    """Our own files number all recordings in one run. Others may start again for each person."""

    number: str | Clip
    person: str | None


class FeatureTable(Results):
    """Samples in the form that `features` writes. Only `X`, and `y` or `clip`, must be there."""

    def __init__(self, columns: Columns) -> None:
        super().__init__(columns.name)
        self._X = columns.numbers("X", (2, 3), "(samples, features) or (samples, rows, columns)")
        facts = _read_facts(columns, len(self._X))
        failed = _read_failures(columns)
        if len(set(facts.templates)) == 1:
            self.template = facts.templates[0]

        has_paths = all(facts.paths)
        paths = facts.paths if has_paths else facts.sources
        clips = self._add_clips(
            paths + [each.path for each in failed],
            facts.people + [each.person for each in failed],
            are_relative=has_paths,
        )
        self._rows: dict[Clip, dict[Span, list[int]]] = defaultdict(lambda: defaultdict(list))
        """The rows of each walk of each clip."""
        self._gather_walks(clips[: len(paths)], facts)
        for clip, failure in zip(clips[len(paths) :], failed, strict=True):
            self.contents[clip] = Content(str(clip.path))
            self.failures[clip] = Reason(failure.code, failure.message)

    def walks(self, clip: Clip) -> list[WalkSamples]:
        ours = self.find(clip)
        if ours is None:
            return []
        return [WalkSamples(span, self._X[rows]) for span, rows in self._rows[ours].items()]

    def check_apart(self, clips: Sequence[Clip]) -> None:
        """Refuse two `clips` that would get the same samples, since a probe would find itself."""
        taken_by: dict[Clip, Clip] = {}
        for clip in clips:
            ours = self.find(clip)
            if ours is None:
                continue
            first = taken_by.setdefault(ours, clip)
            if first != clip:
                raise bad_results(
                    self.name,
                    f"its clip {ours.relative} could be {first.path} or {clip.path}. "
                    "Give it both, under paths that tell them apart",
                )

    def _gather_walks(self, clips: Sequence[Clip], facts: _RowFacts) -> None:
        """Group the rows, whose clips are `clips`, into walks and recordings."""
        digests: dict[_Recording, str] = {}
        for row, clip in enumerate(clips):
            try:
                span = Span(float(facts.starts[row] or 0), float(facts.ends[row] or 0))
            except ValueError as error:
                problem = f"row {row + 1} has a start or an end that is no number"
                raise bad_results(self.name, problem) from error
            self._rows[clip][span].append(row)

            person = None if facts.paths[row] else clip.first_folder
            recording = _Recording(facts.recordings[row] or clip, person)
            if recording not in digests:
                # Its number means nothing in another file, but its name and first sample do.
                name = f"{facts.people[row]} {facts.sources[row]!a}".encode()
                digests[recording] = hashlib.sha256(name + self._X[row].tobytes()).hexdigest()
            self.contents[clip] = Content(digests[recording], tuple(self._rows[clip]))
            if facts.accompanied[row] == "True":
                self.accompanied.add(clip)


def _read_facts(columns: Columns, rows: int) -> _RowFacts:
    people = columns.texts(rows, "y", "person")
    recordings = columns.texts(rows, "recording", "groups")
    sources = columns.texts(rows, "clip")
    facts = _RowFacts(
        people=people,
        recordings=recordings,
        sources=sources if any(sources) else _made_up_paths(people, recordings),
        paths=columns.texts(rows, "path"),
        starts=columns.texts(rows, "start"),
        ends=columns.texts(rows, "end"),
        accompanied=columns.texts(rows, "accompanied"),
        templates=columns.texts(rows, "template"),
    )
    for row in range(rows):
        if not (people[row] or sources[row]):
            raise bad_results(columns.name, f"row {row + 1} has neither a person, in y, nor a clip")
    return facts


def _read_failures(columns: Columns) -> list[FailedClip]:
    """Another program's key `failures` may mean anything, so one of another shape is ignored."""
    failures = np.asarray(columns.arrays.get("failures", ()), str)
    if failures.shape[1:] != (len(FailedClip._fields),):
        return []
    return [FailedClip(*row) for row in failures.tolist()]


def _made_up_paths(people: Sequence[str], recordings: Sequence[str]) -> list[str]:
    """Return paths such as `alice/2`: a clip for each recording, or else for each row."""
    numbers: defaultdict[str, dict[object, int]] = defaultdict(dict)
    paths = []
    for row, (person, recording) in enumerate(zip(people, recordings, strict=True)):
        theirs = numbers[person]
        number = theirs.setdefault(recording or row, len(theirs) + 1)
        paths.append(f"{person}/{number}")
    return paths
