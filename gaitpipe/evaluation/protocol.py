"""A protocol says which clips are enrolled and which are probed, and keeps the two apart."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise, product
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
    """The file's digest. Once its walks are known, that of the recording that they came from."""
    walks: tuple[Span, ...] = ()
    """Empty if the clip has none, or hasn't been read yet."""


Contents = Mapping[Clip, Content]


@dataclass(frozen=True)
class NamedClip:
    """A clip, with the name of its walker and its place in a protocol."""

    clip: Clip
    name: str
    walk: int | None = None
    """The index of the only walk to use, where a recording's walks go into different folds."""
    condition: str = "all"
    """For a probe, the condition under whose figures it counts."""
    take: str | None = None
    """The take and the view are what a protocol's layout finds in the clip's path."""
    view: str | None = None

    @property
    def part(self) -> slice:
        """Which of the clip's walks are meant."""
        return slice(None) if self.walk is None else slice(self.walk, self.walk + 1)

    def content(self, contents: Contents) -> Content:
        """Return the clip's content, with only the walks that are meant."""
        whole = contents[self.clip]
        return Content(whole.digest, whole.walks[self.part])


@dataclass(frozen=True, eq=False)
class Split:
    """One gallery, and the probes that are searched for in it."""

    gallery: Sequence[NamedClip]
    probes: Sequence[NamedClip]
    view: str | None = None
    """The gallery's view in a cross-view protocol. Probes in that view are not counted."""
    expected: frozenset[str] = frozenset()
    """People who count as enrolled even without a clip in the gallery, so their probes miss."""

    @cached_property
    def people(self) -> frozenset[str]:
        """Those who are enrolled."""
        return self.expected | {each.name for each in self.gallery}

    def without(self, people: set[str]) -> "Split":
        gallery = [each for each in self.gallery if each.name not in people]
        return replace(self, gallery=gallery, expected=self.expected - people)


@dataclass
class Protocol:
    """Either `fixed` splits, or clips that are `dealt` into folds."""

    name: str
    description: str
    fixed: Sequence[Split] = ()
    dealt: Sequence[NamedClip] = ()
    """In cross-validation, the clips that are dealt into `folds` once their walks are known."""
    folds: int = 0
    training: Sequence[NamedClip] = ()
    """Clips of other people, from whom methods learn."""
    rank_clips: bool = False
    """Whether each gallery clip is ranked by itself, as in retrieval. Otherwise people are."""
    strangers: int = 0
    """How many people, the last by name, are left out of every gallery."""

    @cached_property
    def named(self) -> dict[Clip, NamedClip]:
        """The clips of the galleries and the probes."""
        clips = list(self.dealt)
        for split in self.fixed:
            clips += [*split.gallery, *split.probes]
        return {each.clip: each for each in clips}

    def check(self, contents: Contents) -> None:
        """Refuse what is plainly wrong before the clips are read.

        Cross-validation without any split passes, since the clips' walks may yet give some.
        """
        if self.fixed or self._deal(contents):
            self.splits(contents)

    def splits(self, contents: Contents) -> list[Split]:
        """Return the splits, having checked that each is fair and there is something to measure."""
        splits = self.fixed or self._deal(contents)
        last_first = sorted({name for split in splits for name in split.people}, reverse=True)
        strangers = set(last_first[: self.strangers])
        splits = [split.without(strangers) for split in splits]
        splits = [split for split in splits if split.gallery and split.probes]

        for split in splits:
            _refuse_shared_walks(split.probes, split.gallery, "in the gallery", contents)
            _refuse_shared_walks(split.probes, self.training, "among the training clips", contents)
        if not any(probe.name in split.people for split in splits for probe in split.probes):
            raise GaitpipeError(
                f"Nobody has a clip both in the gallery and among the probes. {self.description}",
                "nothing_to_measure",
            )
        return splits

    def _deal(self, contents: Contents) -> list[Split]:
        """Return a split for each fold, in which it is probed and the other folds are enrolled."""
        fold_of = self._assign_folds(contents)
        used_folds = {fold for fold in fold_of.values() if fold is not None}
        splits = []
        for fold in sorted(used_folds):
            gallery = [each for each in fold_of if fold_of[each] != fold]
            probes = [each for each in fold_of if fold_of[each] == fold]
            splits.append(Split(gallery, probes))
        return splits

    def _assign_folds(self, contents: Contents) -> dict[NamedClip, int | None]:
        """Deal each person's units into the folds in turn.

        Someone with a single unit gets no fold, and is only ever enrolled.
        """
        by_person = defaultdict(list)
        for each in self.dealt:
            by_person[each.name].append(each)

        fold_of: dict[NamedClip, int | None] = {}
        fold_of_unit: dict[Content, int] = {}
        for clips in by_person.values():
            units = _units(clips, contents)
            # A recording that also lies in an earlier person's folder keeps the fold it has.
            new_units = [unit for unit in dict.fromkeys(units.values()) if unit not in fold_of_unit]
            for number, unit in enumerate(new_units):
                fold_of_unit[unit] = number % self.folds
            for each, unit in units.items():
                fold_of[each] = fold_of_unit[unit] if len(new_units) > 1 else None
        return fold_of


def _units(clips: Sequence[NamedClip], contents: Contents) -> dict[NamedClip, Content]:
    """Return the unit of each of a person's clips. All of one unit goes into one fold.

    A unit is a recording, since its walks share clothes and light. Only for a person with a single
    recording is each walk a unit.
    """
    recordings = {contents[each.clip].digest for each in clips}
    spans = sorted({span for each in clips for span in contents[each.clip].walks})
    any_overlap = any(span.overlaps(later) for span, later in pairwise(spans))
    if len(recordings) > 1 or len(spans) < 2 or any_overlap:
        return {each: Content(contents[each.clip].digest) for each in clips}

    units = {}
    for each in clips:
        for index in range(len(contents[each.clip].walks)):
            one_walk = replace(each, walk=index)
            units[one_walk] = one_walk.content(contents)
    return units


def shared_recordings(
    probes: Sequence[NamedClip], others: Sequence[NamedClip], contents: Contents
) -> Iterator[tuple[NamedClip, NamedClip]]:
    """Yield each probe with each of the `others` that is from the same recording."""
    by_recording = defaultdict(list)
    for other in others:
        by_recording[contents[other.clip].digest].append(other)
    for probe in probes:
        for other in by_recording[contents[probe.clip].digest]:
            yield probe, other


def _may_share_a_walk(first: Content, second: Content) -> bool:
    """Whether two parts of one recording overlap. While their walks are unknown, they may."""
    if not first.walks or not second.walks:
        return True
    return any(one.overlaps(other) for one, other in product(first.walks, second.walks))


def _refuse_shared_walks(
    probes: Sequence[NamedClip], others: Sequence[NamedClip], side: str, contents: Contents
) -> None:
    twins = {}
    for probe, other in shared_recordings(probes, others, contents):
        if _may_share_a_walk(probe.content(contents), other.content(contents)):
            twins[probe.clip.path] = other.clip.path
    if not twins:
        return
    path, twin = next(iter(twins.items()))
    more = f", and likewise {len(twins) - 1:,} more" if len(twins) > 1 else ""
    raise GaitpipeError(
        f"The probe {path} is the same clip as {twin} {side}, or a copy of its walk, and would "
        f"only find itself. Remove it from one side{more}.",
        "clip_on_both_sides",
    )
