"""Group a folder's videos into series by their paths. Each series belongs to one camera.

At first only the lasting folders of a path count. Another of its words comes to count once two
videos that differ in it prove to be from two cameras, and then `split` is called. The user can also
say which videos are a camera's, by giving that camera settings, or by a pattern.
"""

from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import NamedTuple

from ...gallery import derived_id
from ..pattern import Pattern
from .layout import Layout
from .path_clues import find_label
from .video import Video
from .video_index import VideoIndex


class Series(NamedTuple):
    """What the paths of a group of videos have in common."""

    folders: tuple[str, ...]
    """Their lasting folders. A configured series has its label here instead."""
    camera_words: tuple[str, ...] = ()
    """The words that tell it from other cameras' series in the same folders."""
    is_configured: bool = False
    """Whether the user's settings name its camera."""

    @classmethod
    def configured(cls, label: str) -> "Series":
        return cls((label,), is_configured=True)

    @property
    def configured_label(self) -> str:
        assert self.is_configured
        return self.folders[0]

    @property
    def id(self) -> int:
        """What stands for it in the gallery."""
        return _series_id(self)


class SeriesFinder:
    """Says which series a video is in, without opening the video.

    Args:
        layout: What has been learnt so far. It is changed in place.
        labels_with_settings: Those of the cameras that the user has given settings of their own.
    """

    def __init__(
        self,
        index: VideoIndex,
        layout: Layout,
        labels_with_settings: Collection[str],
        pattern: Pattern | None,
    ) -> None:
        self._index = index
        self._layout = layout
        self._pattern = pattern
        # A camera that was discovered keeps its videos if the user gives it settings later.
        discovered = {
            label
            for series_id, label in layout.labels.items()
            if series_id != Series.configured(label).id
        }
        self._configured_labels = [
            label for label in labels_with_settings if label not in discovered
        ]
        self._configured_label = lru_cache(maxsize=4096)(self._find_configured_label)

    def of(self, video: Video) -> Series:
        label = self._configured_label(video)
        if label is None:
            return self._ignoring_settings(video)
        return Series.configured(label)

    def label(self, video: Video) -> str | None:
        """Return the label of a video's camera, or None if its series has no camera yet."""
        return self._layout.labels.get(self.of(video).id)

    def neighbours(self, video: Video) -> list[Video]:
        """Return the other videos of its series around one."""
        series = self.of(video)
        return [other for other in self._index.near(video) if self.of(other) == series]

    def camera_slots(self, video: Video) -> list[int]:
        """Return the slots of the words that tell cameras apart in a video's folders."""
        return self._layout.camera_slots.get(_folders_id(video), [])

    def slot_named_by_settings(self, video: Video) -> int | None:
        """Return the slot in which a configured camera's video has its label, if that is news.

        The word in that slot tells the other cameras in the same folders apart too.
        """
        if self._pattern or self.camera_slots(video):
            return None
        label = self.of(video).configured_label
        # In a label such as `NVR_001`, the number may be a word of its own.
        _, _, last_part = label.rpartition("_")
        for slot, word in enumerate(video.clues.words):
            if word and word in (label, last_part):
                return slot
        return None

    def split(self, video: Video, slot: int) -> None:
        """Tell the series in a video's folders apart by the word in this slot too, from now on.

        A camera's label stays with the part of its series that was written first.
        """
        folders = video.clues.lasting_folders
        affected = [other for other in self._index if other.clues.lasting_folders == folders]
        affected.sort(key=lambda other: other.version.modified)
        old_ids = [self.of(other).id for other in affected]

        self._layout.camera_slots.setdefault(_folders_id(video), []).append(slot)

        new_ids: dict[int, int] = {}
        for old_id, other in zip(old_ids, affected, strict=True):
            new_ids.setdefault(old_id, self.of(other).id)
        self._layout.labels = {
            new_ids.get(old_id, old_id): label for old_id, label in self._layout.labels.items()
        }

    def forget_superseded(self, videos: Sequence[Video]) -> None:
        """Drop the series whose videos a change of the settings has given to other series."""
        labels = self._layout.labels
        for series_id, label in list(labels.items()):
            was_configured = series_id == Series.configured(label).id
            is_configured = self._pattern is not None or label in self._configured_labels
            if was_configured and not is_configured:
                del labels[series_id]

        without_settings = {self._ignoring_settings(video).id for video in videos}
        with_settings = {self.of(video).id for video in videos}
        for series_id in without_settings - with_settings:
            labels.pop(series_id, None)

    def _ignoring_settings(self, video: Video) -> Series:
        words = tuple(video.clues.word(slot) for slot in self.camera_slots(video))
        return Series(video.clues.lasting_folders, words)

    def _find_configured_label(self, video: Video) -> str | None:
        """Return the label that the user's settings give a video, if they give it one."""
        if self._pattern:
            return self._pattern.label(video.relative) or ""
        positions = {}
        for label in self._configured_labels:
            position = find_label(label, video.relative_without_time)
            if position is not None:
                positions[label] = position
        # The label that comes first in the path wins, and then the longest.
        return min(
            positions, key=lambda label: (positions[label], -len(label), label), default=None
        )


def _folders_id(video: Video) -> int:
    return Series(video.clues.lasting_folders).id


@lru_cache(maxsize=1024)
def _series_id(series: Series) -> int:
    # Galleries store this id, so it must not follow the names or the order of the fields.
    return derived_id([series.folders, series.camera_words, series.is_configured])
