"""A protocol says which clips are enrolled and which are probed, and keeps any one walk off both sides."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from ..errors import GaitpipeError
from ..gallery import Entry, Gallery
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
    """Of the file. Once a walk file has been read, of the recording that it came from."""
    walks: Sequence[Span] = ()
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

    def content(self, contents: Contents) -> Content:
        whole = contents[self.clip]
        return whole if self.walk is None else replace(whole, walks=[whole.walks[self.walk]])


@dataclass(frozen=True)
class Probe(NamedClip):
    condition: str = "all"
    """Figures are given for each condition."""
    view: str | None = None


@dataclass(frozen=True)
class Split:
    """One gallery, and the probes that are searched for in it."""

    gallery: Sequence[NamedClip]
    probes: Sequence[Probe]
    view: str | None = None
    """In a cross-view protocol, the gallery's. Probes in the same view are left out of the figures."""
    stored: Sequence[Entry] = ()
    """The walks that the gallery takes from the protocol's `source`."""

    @property
    def people(self) -> set[str]:
        """Those who are enrolled."""
        return {each.name for each in self.gallery} | {entry.name for entry in self.stored}

    def shared_recordings(self, contents: Contents) -> Iterator[tuple[Probe, str, Content]]:
        """Yield each probe whose recording the gallery draws on too, with where and what it draws."""
        enrolled = defaultdict(list)
        for each in self.gallery:
            enrolled[contents[each.clip].digest].append((str(each.clip.path), each.content(contents)))
        for entry in self.stored:
            content = Content(entry.digest, [Span(entry.start, entry.end)])
            enrolled[entry.digest].append((f"walk {entry.id}", content))
        for probe in self.probes:
            for place, content in enrolled[contents[probe.clip].digest]:
                yield probe, place, content


@dataclass(frozen=True)
class Protocol:
    name: str
    description: str
    clips: Sequence[Clip]
    divide: Callable[[Contents], Sequence[Split]]
    source: Gallery | None = None
    """An existing gallery, if the splits take walks from one."""

    @classmethod
    def fixed(
        cls, name: str, description: str, splits: Sequence[Split], source: Gallery | None = None
    ) -> "Protocol":
        clips = dict.fromkeys(each.clip for split in splits for each in (*split.gallery, *split.probes))
        return cls(name, description, list(clips), lambda _: splits, source)

    def with_strangers(self, count: int) -> "Protocol":
        """Leave the last `count` people by name out of every gallery, so that their probes are strangers'."""

        def divide(contents: Contents) -> list[Split]:
            splits = self.divide(contents)
            kept = set(sorted({name for split in splits for name in split.people})[:-count])
            return [
                replace(
                    split,
                    gallery=[each for each in split.gallery if each.name in kept],
                    stored=[entry for entry in split.stored if entry.name in kept],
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
        splits = [split for split in self.divide(contents) if split.people and split.probes]
        for split in splits:
            _refuse_shared_walks(split, contents)
        if not any(split.people & {each.name for each in split.probes} for split in splits):
            raise GaitpipeError(
                f"Nobody has a clip both in the gallery and among the probes. {self.description}",
                "nothing_to_measure",
            )
        return splits


def _refuse_shared_walks(split: Split, contents: Contents) -> None:
    shared = {
        probe.clip.path: place
        for probe, place, enrolled in split.shared_recordings(contents)
        if probe.content(contents).shares_a_walk(enrolled)
    }
    if shared:
        (path, place), *others = shared.items()
        raise GaitpipeError(
            f"The probe {path} is the same clip as {place} in the gallery, and would only find itself. "
            "Remove it from one side" + (f", and likewise {len(others):,} more." if others else "."),
            "clip_on_both_sides",
        )
