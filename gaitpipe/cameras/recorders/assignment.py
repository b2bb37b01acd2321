"""Decide which camera filmed each of a folder's videos.

A word in a file's name never makes a camera by itself, since it may be a counter or a kind of
alarm. So each video takes two steps. First it is checked for signs that its series mixes two
cameras, and the series is split if it does. Then its series gets a label, if it has none yet.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import count

from .comparison import show_one_view
from .layout import Layout
from .overlaps import OverlapJudge
from .series import Series, SeriesFinder
from .video import Video
from .video_index import VideoIndex

_MOST_CAMERAS = 64
_SURVEYED = 100
"""So many of the newest videos are checked before any camera is named."""
_MOST_COMPARISONS = 6
"""For each pair of series in one check or survey. Each decodes some seconds of two videos."""

_Comparisons = Counter[frozenset[Series]]
"""How often each pair of series has been compared."""


class CameraAssigner:
    """Gives each video the label of its camera, and notes what it learns in the `layout`."""

    def __init__(
        self, index: VideoIndex, layout: Layout, series: SeriesFinder, overlaps: OverlapJudge
    ) -> None:
        self._index = index
        self._layout = layout
        self._series = series
        self._overlaps = overlaps
        self._latest_by_label: dict[str, Video] = {}

    def assign(self, video: Video, moment: float = 0) -> str:
        """Return a video's label, after checking its pictures from this moment on."""
        self._split_if_mixed(video, Counter(), moment)
        return self._label(video, self._index.near(video))

    def survey(self) -> list[Video]:
        """Name the cameras that are there at the start, and return each series' newest video."""
        videos = list(self._index)
        self._series.forget_superseded(videos)

        recent = videos[-_SURVEYED:]
        comparisons: _Comparisons = Counter()
        for video in recent:
            if self._series.label(video) is None:
                self._split_if_mixed(video, comparisons)

        newest = {self._series.of(video): video for video in videos}
        # The very newest may still be open, and then can't be compared with any other.
        newest_readable = {self._series.of(video): video for video in recent if video.is_readable}
        examples = list((newest | newest_readable).values())[:_MOST_CAMERAS]

        is_first_survey = not self._layout.labels
        for video in sorted(examples, key=self._naming_order):
            # In later runs an unknown series may only be old videos that were moved. It gets a
            # camera when it brings a new video.
            is_known = self._series.label(video) is not None
            if is_first_survey or is_known or self._series.of(video).is_configured:
                self._label(video, examples)
        return list(newest.values())

    # The first step: split a series that mixes cameras.

    def _split_if_mixed(self, video: Video, comparisons: _Comparisons, moment: float = 0) -> None:
        """Separate a video from those that it is counted with, if it proves another camera's."""
        # A date that is not in the path may be that of a copying or a conversion, which would make
        # any two videos overlap.
        if video.start is None:
            return

        if self._series.of(video).is_configured:
            named_slot = self._series.slot_named_by_settings(video)
            if named_slot is not None:
                self._split(video, named_slot)
            return

        for slot in video.clues.numbered_slots:
            if self._is_folder_reused(video, slot):
                self._split(video, slot)

        for overlap in self._overlaps.candidates(video):
            other = overlap.video
            if not self._is_worth_comparing(video, other):
                continue
            pair = self._overlaps.pair_of_series(video, other)
            comparisons[pair] += 1
            if comparisons[pair] > _MOST_COMPARISONS:
                continue
            if self._overlaps.show_two_cameras(video, overlap, moment):
                self._separate(video, other)

    def _is_folder_reused(self, video: Video, slot: int) -> bool:
        """Whether a numbered folder is written to again, after one beside it was.

        A counter never goes back, so such folders are cameras'.
        """
        *parents, own_folder = video.relative.split("/")[: slot + 1]
        if video.stamp:
            # Hours, days and months come round again too.
            hour_day_and_month = f"{video.stamp.time:%H %d %m}".split()
            if own_folder in hour_day_and_month:
                return False

        written_in_order = []
        for other in self._series.neighbours(video):
            folders = other.relative.split("/")[:-1]
            is_earlier = other.start is not None and other.order < video.order
            if is_earlier and len(folders) > slot and folders[:slot] == parents:
                written_in_order.append(folders[slot])
        if own_folder not in written_in_order:
            return False
        written_since = written_in_order[written_in_order.index(own_folder) :]
        return any(folder != own_folder for folder in written_since)

    def _is_worth_comparing(self, video: Video, other: Video) -> bool:
        """Whether two videos count as one camera's so far, though their paths could part them."""
        if other.start is None or self._overlaps.have_shown_same_walk(video, other):
            return False
        if self._series.of(video) == self._series.of(other):
            return bool(video.clues.slots_that_differ(other.clues))
        return self._series.label(video) == self._series.label(other)

    def _separate(self, video: Video, other: Video) -> None:
        """Stop counting two videos as one camera's."""
        if self._series.of(video) == self._series.of(other):
            self._split(video, self._likeliest_camera_slot(video, other))
            self._overlaps.note_two_cameras(video, other)
        elif self._series.label(video) is not None:
            # The newer series had joined the older one's camera. It will now get one of its own.
            oldest_first = list(self._layout.labels)
            own_id = self._series.of(video).id
            other_id = self._series.of(other).id
            newer_id = max(own_id, other_id, key=oldest_first.index)
            del self._layout.labels[newer_id]

    def _likeliest_camera_slot(self, video: Video, other: Video) -> int:
        """Of the slots in which two cameras' paths differ, return the least like a counter."""
        videos = [video, *self._series.neighbours(video)]

        def likeness_to_a_counter(slot: int) -> tuple[int, bool, int]:
            value_count = len({each.clues.word(slot) for each in videos})
            word = video.clues.word(slot)
            is_padded = word.startswith("0")
            digit_count = len(word) if word.isdigit() else 0
            return value_count, is_padded, digit_count

        return min(video.clues.slots_that_differ(other.clues), key=likeness_to_a_counter)

    def _split(self, video: Video, slot: int) -> None:
        self._series.split(video, slot)
        # A video that has just lost its label no longer shows that camera's view.
        for label, latest in list(self._latest_by_label.items()):
            if self._series.label(latest) != label:
                del self._latest_by_label[label]

    # The second step: give a series its label.

    def _naming_order(self, video: Video) -> tuple[int, Series]:
        """Sort shallow folders first, so that a copy in a subfolder doesn't name the camera."""
        return len(video.clues.lasting_folders), self._series.of(video)

    def _label(self, video: Video, others: Iterable[Video]) -> str:
        """Return a video's label. If it needs a new one, that tells it from the `others`."""
        label = self._series.label(video)
        if label is None:
            cameras = self._layout.camera_labels
            if not video.is_readable or len(cameras) >= _MOST_CAMERAS:
                return cameras[0] if cameras else ""
            label = self._label_new_series(video, others)
        self._latest_by_label[label] = video
        return label

    def _label_new_series(self, video: Video, others: Iterable[Video]) -> str:
        """Put a video's series with a known camera that has the same view, or else make it one."""
        labels = self._layout.labels
        series = self._series.of(video)
        if series.is_configured:
            return labels.setdefault(series.id, series.configured_label)

        same_view = self._series_with_same_view(video)
        for twin in same_view:
            if twin.id in labels:
                return labels.setdefault(series.id, labels[twin.id])

        # This is not noted in the layout, which would otherwise gain a series for each number.
        label = self._camera_whose_counter_went_on(video)
        if label is not None:
            return label

        known = [*others, *self._latest_by_label.values()]
        of_other_cameras = [each for each in known if self._series.of(each) not in same_view]
        return labels.setdefault(series.id, self._unused_label(series, of_other_cameras))

    def _series_with_same_view(self, video: Video) -> set[Series]:
        """Return a video's own series, and those that show the same view at the same time."""
        found = {self._series.of(video)}
        for overlap in self._overlaps.candidates(video):
            series = self._series.of(overlap.video)
            if series not in found and self._overlaps.show_two_cameras(video, overlap) is False:
                found.add(series)
        return found

    def _camera_whose_counter_went_on(self, video: Video) -> str | None:
        """Return the label of a camera in the same folders that has this video's view.

        The word that tells cameras apart may be a counter that they share. Each of its numbers
        then looks like a new series.
        """
        if set(self._series.camera_slots(video)) <= set(video.clues.numbered_slots):
            return None
        for label, latest in self._latest_by_label.items():
            if latest.clues.lasting_folders != video.clues.lasting_folders:
                continue
            if self._overlaps.may_be_one_camera(video, latest) and show_one_view(video, latest):
                return label
        return None

    def _unused_label(self, series: Series, of_other_cameras: Collection[Video]) -> str:
        """Return a label for a new camera. One that is alone gets the folder's own name."""
        if not of_other_cameras and not self._layout.labels:
            return ""
        taken = self._layout.camera_labels
        other_folders = {video.clues.lasting_folders for video in of_other_cameras}
        possible = _possible_labels(series, other_folders)
        return next(label for label in possible if not label or label not in taken)


def _possible_labels(series: Series, other_folders: Collection[tuple[str, ...]]) -> Iterator[str]:
    """Yield ever longer labels. The first leaves out the folders that all cameras share."""

    def is_shared(folder: str) -> bool:
        return all(folder in folders for folders in other_folders)

    own_folders = [folder for folder in series.folders if not is_shared(folder)]
    words = [word for word in series.camera_words if word]
    short = "/".join([*own_folders, *words])
    full = "/".join([*series.folders, *words])
    yield short or full
    yield full
    for number in count(2):
        yield f"{full}-{number}"
