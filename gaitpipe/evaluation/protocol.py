"""A protocol says which clips are enrolled and which are probed, and keeps any one walk off both sides."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from ..errors import GaitpipeError
from ..inputs import Clip


class Span(NamedTuple):
    """A walk's seconds in its recording."""

    start: float
    end: float

    def overlaps(self, other: "Span") -> bool:
        return self.start <= other.end and other.start <= self.end


@dataclass(frozen=True)
class Content:
    """What tells a clip from the others, whatever it is called."""

    digest: str
    """Of the file. Once its walks are known, of the recording that they came from."""
    walks: tuple[Span, ...] = ()
    """Empty if the clip has none, or hasn't been read yet."""

    def shares_a_walk(self, other: "Content") -> bool:
        """Whether it may have a walk of `other`, which is from the same recording."""
        known = self.walks and other.walks
        return not known or any(mine.overlaps(theirs) for mine in self.walks for theirs in other.walks)


Contents = Mapping[Clip, Content]


@dataclass(frozen=True)
class NamedClip:
    clip: Clip
    name: str
    walk: int | None = None
    """The index of the only walk to use, where a recording's passes are kept apart."""

    @property
    def part(self) -> slice:
        """Which of the clip's walks are meant."""
        return slice(None) if self.walk is None else slice(self.walk, self.walk + 1)

    def content(self, contents: Contents) -> Content:
        return Content(contents[self.clip].digest, contents[self.clip].walks[self.part])


@dataclass(frozen=True)
class Probe(NamedClip):
    condition: str = "all"
    """Figures are given for each condition."""
    view: str | None = None


@dataclass(frozen=True, eq=False)
class Split:
    """One gallery, and the probes that are searched for in it."""

    gallery: Sequence[NamedClip]
    probes: Sequence[Probe]
    view: str | None = None
    """In a cross-view protocol, the gallery's. Probes in the same view are left out of the figures."""
    expected: frozenset[str] = frozenset()
    """People who count as enrolled even without a clip in the gallery, so that their probes are misses."""

    @cached_property
    def people(self) -> frozenset[str]:
        """Those who are enrolled."""
        return self.expected | {each.name for each in self.gallery}


@dataclass(frozen=True)
class Protocol:
    name: str
    description: str
    named: Sequence[NamedClip]
    """The clips of the galleries and the probes."""
    divide: Callable[[Contents], Sequence[Split]]
    training: Sequence[NamedClip] = field(default=(), kw_only=True)
    """Of other people, on whom methods learn."""
    rank_clips: bool = field(default=False, kw_only=True)
    """Whether each gallery clip is ranked by itself, as in retrieval. Otherwise people are."""

    @classmethod
    def fixed(cls, name: str, description: str, splits: Sequence[Split]) -> "Protocol":
        named = {each.clip: each for split in splits for each in (*split.gallery, *split.probes)}
        return cls(name, description, list(named.values()), lambda _: splits)

    @cached_property
    def clips(self) -> list[Clip]:
        return [each.clip for each in self.named]

    def with_strangers(self, count: int) -> "Protocol":
        """Leave the last `count` people by name out of every gallery, so that their probes are strangers'."""

        def divide(contents: Contents) -> list[Split]:
            splits = self.divide(contents)
            kept = set(sorted({name for split in splits for name in split.people})[:-count])
            return [
                replace(
                    split,
                    gallery=[each for each in split.gallery if each.name in kept],
                    expected=split.expected & kept,
                )
                for split in splits
            ]

        who = "person by name is" if count == 1 else f"{count} people by name are"
        return replace(self, description=f"{self.description} The last {who} never enrolled.", divide=divide)

    def check(self, contents: Contents) -> None:
        """Refuse what is plainly wrong before the clips are read. Their passes may yet give more splits."""
        if self.divide(contents):
            self.splits(contents)

    def splits(self, contents: Contents) -> list[Split]:
        """Return the splits, having checked that each is fair and that there is something to measure."""
        splits = [split for split in self.divide(contents) if split.gallery and split.probes]
        for split in splits:
            _refuse_shared_walks(split.probes, split.gallery, "in the gallery", contents)
            _refuse_shared_walks(split.probes, self.training, "among the training clips", contents)
        if not any(split.people & {each.name for each in split.probes} for split in splits):
            raise GaitpipeError(
                f"Nobody has a clip both in the gallery and among the probes. {self.description}",
                "nothing_to_measure",
            )
        return splits


def shared_recordings(
    probes: Iterable[Probe], others: Iterable[NamedClip], contents: Contents
) -> Iterator[tuple[Probe, NamedClip]]:
    """Yield each probe with each of the `others` that is from the same recording."""
    by_recording = defaultdict(list)
    for each in others:
        by_recording[contents[each.clip].digest].append(each)
    return ((probe, other) for probe in probes for other in by_recording[contents[probe.clip].digest])


def _refuse_shared_walks(
    probes: Iterable[Probe], others: Iterable[NamedClip], side: str, contents: Contents
) -> None:
    shared = {
        probe.clip.path: other.clip.path
        for probe, other in shared_recordings(probes, others, contents)
        if probe.content(contents).shares_a_walk(other.content(contents))
    }
    if shared:
        (probe, other), *more = shared.items()
        raise GaitpipeError(
            f"The probe {probe} is the same clip as {other} {side}, or a copy of its walk, and would only "
            "find itself. Remove it from one side" + (f", and likewise {len(more):,} more." if more else "."),
            "clip_on_both_sides",
        )
