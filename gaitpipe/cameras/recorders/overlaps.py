"""Compare videos that were filmed at the same time, and remember what that showed of their series.

Two such videos are either from two cameras, or duplicates: a copy, a camera's second stream, or
clips that overlap.
"""

from collections.abc import Iterator
from typing import NamedTuple

from .comparison import are_two_cameras
from .series import Series, SeriesFinder
from .video import Video
from .video_index import Overlap, VideoIndex


class _Stream(NamedTuple):
    """A series' videos of one picture size."""

    series: Series
    pixels: int


class OverlapJudge:
    """Says whether overlapping videos may be from one camera."""

    def __init__(self, index: VideoIndex, series: SeriesFinder) -> None:
        self._index = index
        self._series = series
        self._two_cameras: set[frozenset[Series]] = set()
        """The pairs of series that have shown different things at the same time."""
        self._one_camera: set[frozenset[_Stream]] = set()
        """The pairs of streams that have shown the same walk."""

    def pair_of_series(self, video: Video, other: Video) -> frozenset[Series]:
        """Return the series of two videos. That is only one if they are in the same."""
        return frozenset([self._series.of(video), self._series.of(other)])

    def may_be_one_camera(self, video: Video, other: Video) -> bool:
        """Whether neither the settings nor earlier comparisons say that they are two cameras'."""
        pair = self.pair_of_series(video, other)
        if len(pair) == 1:
            return True
        return pair not in self._two_cameras and not _any_configured(pair)

    def have_shown_same_walk(self, video: Video, other: Video) -> bool:
        """Whether their streams have. If those differ later, it is only because of a glitch."""
        return self._pair_of_streams(video, other) in self._one_camera

    def note_same_walk(self, video: Video, other: Video) -> None:
        streams = self._pair_of_streams(video, other)
        if len(streams) == 2:
            self._one_camera.add(streams)

    def note_two_cameras(self, video: Video, other: Video) -> None:
        pair = self.pair_of_series(video, other)
        if len(pair) == 2:
            self._two_cameras.add(pair)

    def show_two_cameras(self, video: Video, overlap: Overlap, moment: float = 0) -> bool | None:
        """Compare the pictures from a moment of the video on. Return None if they don't tell."""
        verdict = are_two_cameras(video, overlap, moment)
        if verdict:
            self.note_two_cameras(video, overlap.video)
        return verdict

    def candidates(self, video: Video) -> Iterator[Overlap]:
        """Yield the overlapping videos that may be the same camera's, without comparing any."""
        return self._index.overlapping(video, lambda other: self.may_be_one_camera(video, other))

    def duplicates(self, video: Video) -> Iterator[Overlap]:
        """Yield the overlapping videos whose pictures don't show another camera's view."""

        def may_be_duplicate(other: Video) -> bool:
            # A folder of copies may hold those of several cameras, and so have differed from each.
            is_like_a_copy = other.version.size == video.version.size
            if is_like_a_copy and not _any_configured(self.pair_of_series(video, other)):
                return True
            return self.may_be_one_camera(video, other)

        for overlap in self._index.overlapping(video, may_be_duplicate):
            is_proven = self.have_shown_same_walk(video, overlap.video)
            if is_proven or not self.show_two_cameras(video, overlap):
                yield overlap

    def _pair_of_streams(self, video: Video, other: Video) -> frozenset[_Stream]:
        return frozenset(
            _Stream(self._series.of(each), each.header.pixels) for each in (video, other)
        )


def _any_configured(pair: frozenset[Series]) -> bool:
    return any(series.is_configured for series in pair)
