"""A protocol says which clips are enrolled and which are probed, and keeps any one walk off both sides."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from ..errors import GaitpipeError
from ..inputs import Clip


class Span(NamedTuple):
    """A walk's seconds in its recording."""

    start: float
    end: float

    def overlaps(self, other: "Span") -> bool:
        return self.start <= other.end and other.start <= self.end


class Content(NamedTuple):
    """What tells a clip from the others, whatever it is called."""

    digest: str
    """Of the file. Once its walks are known, of the recording that they came from."""
    walks: tuple[Span, ...] = ()
    """Empty if the clip has none, or hasn't been read yet."""


Contents = Mapping[Clip, Content]


@dataclass(frozen=True)
class NamedClip:
    clip: Clip
    name: str
    walk: int | None = None
    """The index of the only walk to use, where a recording's passes are kept apart."""
    condition: str = "all"
    """A probe's. Figures are given for each condition."""
    take: str | None = None
    """What a protocol's layout finds in the clip's path, as it does the `view`."""
    view: str | None = None

    @property
    def part(self) -> slice:
        """Which of the clip's walks are meant."""
        return slice(None) if self.walk is None else slice(self.walk, self.walk + 1)

    def content(self, contents: Contents) -> Content:
        return Content(contents[self.clip].digest, contents[self.clip].walks[self.part])


@dataclass(frozen=True, eq=False)
class Split:
    """One gallery, and the probes that are searched for in it."""

    gallery: Sequence[NamedClip]
    probes: Sequence[NamedClip]
    view: str | None = None
    """In a cross-view protocol, the gallery's. Probes in the same view are left out of the figures."""
    expected: frozenset[str] = frozenset()
    """People who count as enrolled even without a clip in the gallery, so that their probes are misses."""

    @cached_property
    def people(self) -> frozenset[str]:
        """Those who are enrolled."""
        return self.expected | {each.name for each in self.gallery}

    def without(self, people: set[str]) -> "Split":
        gallery = [each for each in self.gallery if each.name not in people]
        return replace(self, gallery=gallery, expected=self.expected - people)


@dataclass
class Protocol:
    name: str
    description: str
    fixed: Sequence[Split] = ()
    dealt: Sequence[NamedClip] = ()
    """In cross-validation, the clips that are dealt into `folds` once their walks are known."""
    folds: int = 0
    training: Sequence[NamedClip] = ()
    """Of other people, on whom methods learn."""
    rank_clips: bool = False
    """Whether each gallery clip is ranked by itself, as in retrieval. Otherwise people are."""
    strangers: int = 0
    """How many people, the last by name, are left out of every gallery."""

    @cached_property
    def named(self) -> dict[Clip, NamedClip]:
        """The clips of the galleries and the probes."""
        split = (each for split in self.fixed for each in (*split.gallery, *split.probes))
        return {each.clip: each for each in self.dealt or split}

    def check(self, contents: Contents) -> None:
        """Refuse what is plainly wrong before the clips are read. Their passes may yet give more splits."""
        if self.fixed or self._deal(contents):
            self.splits(contents)

    def splits(self, contents: Contents) -> list[Split]:
        """Return the splits, having checked that each is fair and that there is something to measure."""
        splits = self.fixed or self._deal(contents)
        people = sorted({name for split in splits for name in split.people}, reverse=True)
        splits = [split.without(set(people[: self.strangers])) for split in splits]
        splits = [split for split in splits if split.gallery and split.probes]
        for split in splits:
            _refuse_shared_walks(split.probes, split.gallery, "in the gallery", contents)
            _refuse_shared_walks(split.probes, self.training, "among the training clips", contents)
        if not any(split.people & {each.name for each in split.probes} for split in splits):
            raise GaitpipeError(
                f"Nobody has a clip both in the gallery and among the probes. {self.description}",
                "nothing_to_measure",
            )
        return splits

    def _deal(self, contents: Contents) -> list[Split]:
        """Deal each person's clips into the folds, and probe with each fold against the others."""
        people = defaultdict(list)
        for each in self.dealt:
            people[each.name].append(each)
        # Someone with a single unit has no fold, and is only ever enrolled.
        fold_of: dict[NamedClip, int | None] = {}
        unit_folds: dict[Content, int] = {}
        for clips in people.values():
            units = _units(clips, contents)
            fresh = [unit for unit in dict.fromkeys(units.values()) if unit not in unit_folds]
            unit_folds |= {unit: number % self.folds for number, unit in enumerate(fresh)}
            fold_of |= {
                each: unit_folds[unit] if len(fresh) > 1 else None for each, unit in units.items()
            }
        splits = []
        for fold in sorted({fold for fold in fold_of.values() if fold is not None}):
            gallery = [each for each in fold_of if fold_of[each] != fold]
            splits.append(Split(gallery, [each for each in fold_of if fold_of[each] == fold]))
        return splits


def _units(clips: Sequence[NamedClip], contents: Contents) -> dict[NamedClip, Content]:
    """What stays in one fold: each of a person's recordings, or each pass if there is only one recording.

    Passes of one recording share clothes and light, so separate recordings are the fairer test.
    """
    digests = {contents[each.clip].digest for each in clips}
    passes = sorted({span for each in clips for span in contents[each.clip].walks})
    if (
        len(digests) > 1
        or len(passes) < 2
        or any(one.overlaps(later) for one, later in pairwise(passes))
    ):
        return {each: Content(contents[each.clip].digest) for each in clips}
    apart = [
        replace(each, walk=index)
        for each in clips
        for index in range(len(contents[each.clip].walks))
    ]
    return {each: each.content(contents) for each in apart}


def shared_recordings(
    probes: Sequence[NamedClip], others: Sequence[NamedClip], contents: Contents
) -> Iterator[tuple[NamedClip, NamedClip]]:
    """Yield each probe with each of the `others` that is from the same recording."""
    by_recording = defaultdict(list)
    for each in others:
        by_recording[contents[each.clip].digest].append(each)
    return (
        (probe, other) for probe in probes for other in by_recording[contents[probe.clip].digest]
    )


def _refuse_shared_walks(
    probes: Sequence[NamedClip], others: Sequence[NamedClip], side: str, contents: Contents
) -> None:
    shared = {}
    for probe, other in shared_recordings(probes, others, contents):
        mine, theirs = probe.content(contents).walks, other.content(contents).walks
        if not (mine and theirs) or any(
            one.overlaps(another) for one in mine for another in theirs
        ):
            shared[probe.clip.path] = other.clip.path
    if shared:
        (path, twin), *more = shared.items()
        raise GaitpipeError(
            f"The probe {path} is the same clip as {twin} {side}, or a copy of its walk, and would only "
            "find itself. Remove it from one side"
            + (f", and likewise {len(more):,} more." if more else "."),
            "clip_on_both_sides",
        )
