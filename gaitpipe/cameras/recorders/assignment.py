"""Decide which camera filmed each of a folder's videos. A name alone never makes a camera.

Videos whose paths agree in all that matters are a series, and each series belongs to one camera.
At first only the folders that are sure to last matter. Another word of the path comes to matter
once videos that differ in it prove to be two cameras'.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import count
from typing import NamedTuple

from ...gallery import derived_id
from ..pattern import Pattern
from .comparison import are_two_cameras, show_one_view
from .layout import Findings
from .path_clues import mention
from .video import Video
from .video_index import Catalogue, Overlap

_MOST_CAMERAS = 64
_SURVEYED = 100
"""So many of the newest videos are searched for evidence before any camera is named."""
_MOST_COMPARISONS = 6
"""Of two series, in that search. Each decodes some seconds of two videos."""


class Series(NamedTuple):
    place: tuple[str, ...]
    marks: tuple[str, ...] = ()
    """The words that tell the cameras of this place apart."""
    is_stated: bool = False
    """Whether the user named its camera. The label is then its place."""

    @property
    def id(self) -> int:
        return _id(self)


_Pair = frozenset[Series]
_Stream = tuple[Series, int]
"""A series' videos with so many pixels."""


class Roster:
    def __init__(
        self,
        catalogue: Catalogue,
        findings: Findings,
        set_up: Collection[str],
        pattern: Pattern | None,
    ) -> None:
        """`set_up` has the labels of the cameras with settings. `findings` is kept up to date."""
        self._catalogue = catalogue
        self._labels = findings.labels
        self._slots = findings.slots
        self._pattern = pattern
        # Settings for a camera that was found by evidence don't make its label a pattern.
        found = {label for key, label in self._labels.items() if key != _stated(label).id}
        self._stated_labels = [label for label in set_up if label not in found]
        self._stated_label = lru_cache(maxsize=4096)(self._find_stated_label)
        self._apart: set[_Pair] = set()
        """The pairs of series that have shown different things at once."""
        self._together: set[frozenset[_Stream]] = set()
        """The pairs of streams that have shown one walk. If they differ later, one has glitched."""
        self._latest: dict[str, Video] = {}
        """By label."""

    @property
    def labels(self) -> list[str]:
        return list(dict.fromkeys(self._labels.values()))

    def series(self, video: Video) -> Series:
        label = self._stated_label(video)
        return self._found_series(video) if label is None else _stated(label)

    def label(self, video: Video) -> str | None:
        """Return a video's camera, if that is known without looking at it."""
        return self._labels.get(self.series(video).id)

    def survey(self) -> list[Video]:
        """Name the cameras that are there at the start, and return each series' newest video."""
        videos = list(self._catalogue)
        self._forget_superseded(videos)
        compared: Counter[_Pair] = Counter()
        recent = videos[-_SURVEYED:]
        for video in recent:
            if self.label(video) is None:
                self._examine(video, compared)
        newest = {self.series(video): video for video in videos}
        # The last may still be open, and then can't be compared with any other.
        readable = {self.series(video): video for video in recent if video.header.opening}
        samples = list((newest | readable).values())[:_MOST_CAMERAS]
        is_first_time = not self._labels
        for video in sorted(samples, key=self._precedence):
            # Later, a new series must bring a new video, since old ones may only have been moved.
            if is_first_time or self.label(video) is not None or self.series(video).is_stated:
                self._name(video, samples)
        return list(newest.values())

    def place(self, video: Video, moment: float = 0) -> str:
        """Weigh what a video shows of the folder's cameras at a moment, and return its label."""
        self._examine(video, Counter(), moment)
        return self._name(video, self._catalogue.near(video))

    def neighbours(self, video: Video) -> list[Video]:
        """Return the other videos of its series around one."""
        series = self.series(video)
        return [each for each in self._catalogue.near(video) if self.series(each) == series]

    def twins(self, video: Video) -> Iterator[Overlap]:
        """Yield the videos of the same moments that don't show another camera's view."""

        def may_be_twin(other: Video) -> bool:
            # A folder of copies may hold those of several cameras, and so prove unlike each.
            is_like_a_copy = other.version.size == video.version.size
            if is_like_a_copy and not any(each.is_stated for each in self._pair(video, other)):
                return True
            return self._may_be_one(video, other)

        for overlap in self._catalogue.concurrent(video, may_be_twin):
            if self._are_together(video, overlap.video) or not self._compare(video, overlap):
                yield overlap

    def note_same_walk(self, video: Video, other: Video) -> None:
        streams = self._streams(video, other)
        if len(streams) == 2:
            self._together.add(streams)

    def _possible_twins(self, video: Video) -> Iterator[Overlap]:
        return self._catalogue.concurrent(video, lambda other: self._may_be_one(video, other))

    def _find_stated_label(self, video: Video) -> str | None:
        if self._pattern:
            return self._pattern.label(video.relative) or ""
        mentions = [
            (start, -len(label), label)
            for label in self._stated_labels
            if (start := mention(label, video.timeless)) is not None
        ]
        return min(mentions)[-1] if mentions else None

    def _found_series(self, video: Video) -> Series:
        return Series(video.clues.place, tuple(map(video.clues.word, self._slots_of(video))))

    def _slots_of(self, video: Video) -> list[int]:
        return self._slots.get(Series(video.clues.place).id, [])

    def _forget_superseded(self, videos: Sequence[Video]) -> None:
        """Drop the series whose videos a change of the settings has given to others."""
        formerly = {self._found_series(video).id for video in videos}
        for key, label in list(self._labels.items()):
            was_stated = key == _stated(label).id
            if was_stated and not self._pattern and label not in self._stated_labels:
                del self._labels[key]
        for key in formerly - {self.series(video).id for video in videos}:
            self._labels.pop(key, None)

    def _examine(self, video: Video, compared: Counter[_Pair], moment: float = 0) -> None:
        """Look for evidence that a video is another camera's than those that it is counted with."""
        # Other dates may be those of a copying or a conversion, and so make any two videos overlap.
        if video.start is None:
            return
        if self.series(video).is_stated:
            self._follow_the_settings(video)
            return
        for slot in video.clues.numbered:
            if self._outlasts_a_sibling(video, slot):
                self._split(video, slot)
        for overlap in self._possible_twins(video):
            other = overlap.video
            pair = self._pair(video, other)
            if other.start is None or self._are_together(video, other):
                continue
            if self._are_lumped(video, other):
                compared[pair] += 1
                if compared[pair] <= _MOST_COMPARISONS and self._compare(video, overlap, moment):
                    self._part(video, other)

    def _part(self, video: Video, other: Video) -> None:
        if self.series(video) == self.series(other):
            self._split(video, self._telling_slot(video, other))
            self._apart.add(self._pair(video, other))
        elif self.label(video) is not None:
            # The younger series had joined the elder's camera, and now gets one of its own.
            keys = self.series(video).id, self.series(other).id
            del self._labels[max(keys, key=list(self._labels).index)]

    def _follow_the_settings(self, video: Video) -> None:
        """The word by which the settings call one camera tells its neighbours apart too."""
        (label,) = self.series(video).place
        names = label, label.rpartition("_")[2]
        slots = [slot for slot, word in enumerate(video.clues.words) if word and word in names]
        if slots and not self._pattern and not self._slots_of(video):
            self._split(video, slots[0])

    def _are_lumped(self, video: Video, other: Video) -> bool:
        """Whether nothing parts two videos yet, though their paths could."""
        if self.series(video) == self.series(other):
            return bool(_differing_slots(video, other))
        return self.label(video) == self.label(other)

    def _compare(self, video: Video, overlap: Overlap, moment: float = 0) -> bool | None:
        are_two = are_two_cameras(video, overlap, moment)
        pair = self._pair(video, overlap.video)
        if are_two and len(pair) == 2:
            self._apart.add(pair)
        return are_two

    def _outlasts_a_sibling(self, video: Video, slot: int) -> bool:
        """Whether one of a video's folders is written to again, after one beside it was."""
        *parents, own = video.relative.split("/")[: slot + 1]
        if video.stamp and own in f"{video.stamp.time:%H %d %m}".split():
            return False  # Hours, days and months come round again too.
        turns = []
        for other in self.neighbours(video):
            folders = other.relative.split("/")[:-1]
            is_earlier = other.start is not None and other.order < video.order
            if is_earlier and len(folders) > slot and folders[:slot] == parents:
                turns.append(folders[slot])
        return own in turns and set(turns[turns.index(own) :]) != {own}

    def _telling_slot(self, video: Video, other: Video) -> int:
        """Of the words in which two cameras' paths differ, return the least like a counter."""
        videos = [video, *self.neighbours(video)]

        def likeness_to_a_counter(slot: int) -> tuple[int, bool, int]:
            values = {each.clues.word(slot) for each in videos}
            word = video.clues.word(slot)
            return len(values), word.startswith("0"), len(word) if word.isdigit() else 0

        return min(_differing_slots(video, other), key=likeness_to_a_counter)

    def _split(self, video: Video, slot: int) -> None:
        """Make a word a mark. A camera's name stays with the series that was written first."""
        place = video.clues.place
        videos = [each for each in self._catalogue if each.clues.place == place]
        videos.sort(key=lambda each: each.version.modified)
        before = [self.series(each).id for each in videos]
        self._slots.setdefault(Series(place).id, []).append(slot)
        heirs: dict[int, int] = {}
        for key, each in zip(before, videos, strict=True):
            heirs.setdefault(key, self.series(each).id)
        labels = {heirs.get(key, key): label for key, label in self._labels.items()}
        self._labels.clear()
        self._labels.update(labels)
        # A video that has just lost its label no longer shows that camera's view.
        for label, latest in list(self._latest.items()):
            if self.label(latest) != label:
                del self._latest[label]

    def _precedence(self, video: Video) -> tuple[int, Series]:
        """A copy in a subfolder mustn't give the camera its name."""
        return len(video.clues.place), self.series(video)

    def _name(self, video: Video, company: Iterable[Video]) -> str:
        """Return a video's label. A new one tells it from the videos in its `company`."""
        label = self.label(video)
        if label is None:
            if not video.header.opening or len(self.labels) >= _MOST_CAMERAS:
                return next(iter(self.labels), "")
            label = self._first_label(video, company)
        self._latest[label] = video
        return label

    def _first_label(self, video: Video, company: Iterable[Video]) -> str:
        series = self.series(video)
        if series.is_stated:
            return self._labels.setdefault(series.id, series.place[0])
        alike = self._alike(video)
        for each in alike:
            if each.id in self._labels:
                return self._labels.setdefault(series.id, self._labels[each.id])
        lookalike = self._lookalike(video)
        if lookalike is not None:
            return lookalike
        known = [*company, *self._latest.values()]
        others = [each for each in known if self.series(each) not in alike]
        is_alone = not others and not self._labels
        labels = [""] if is_alone else _labels_for(series, {each.clues.place for each in others})
        label = next(each for each in labels if not each or each not in self.labels)
        return self._labels.setdefault(series.id, label)

    def _alike(self, video: Video) -> set[Series]:
        """Return a video's own series, and those that show the same view at the same time."""
        alike = {self.series(video)}
        for overlap in self._possible_twins(video):
            series = self.series(overlap.video)
            if series not in alike and self._compare(video, overlap) is False:
                alike.add(series)
        return alike

    def _lookalike(self, video: Video) -> str | None:
        """A new mark may be a counter's next number, so a camera with its view gets the video."""
        if set(self._slots_of(video)) <= set(video.clues.numbered):
            return None
        for label, latest in self._latest.items():
            is_sibling = latest.clues.place == video.clues.place and self._may_be_one(video, latest)
            if is_sibling and show_one_view(video, latest):
                return label
        return None

    def _are_together(self, video: Video, other: Video) -> bool:
        return self._streams(video, other) in self._together

    def _may_be_one(self, video: Video, other: Video) -> bool:
        pair = self._pair(video, other)
        return len(pair) == 1 or not (pair in self._apart or any(each.is_stated for each in pair))

    def _pair(self, video: Video, other: Video) -> _Pair:
        return frozenset([self.series(video), self.series(other)])

    def _streams(self, video: Video, other: Video) -> frozenset[_Stream]:
        return frozenset((self.series(each), each.header.pixels) for each in (video, other))


def _labels_for(series: Series, places: Collection[tuple[str, ...]]) -> Iterator[str]:
    """Yield ever longer labels. The first leaves out the folders that all cameras share."""
    own = [folder for folder in series.place if any(folder not in place for place in places)]
    marks = list(filter(None, series.marks))
    whole = "/".join([*series.place, *marks])
    yield "/".join([*own, *marks]) or whole
    yield whole
    yield from (f"{whole}-{number}" for number in count(2))


def _differing_slots(one: Video, other: Video) -> list[int]:
    slots = range(max(len(one.clues.words), len(other.clues.words)))
    return [slot for slot in slots if one.clues.word(slot) != other.clues.word(slot)]


def _stated(label: str) -> Series:
    return Series((label,), is_stated=True)


@lru_cache(maxsize=1024)
def _id(series: Series) -> int:
    return derived_id(list(series))
