"""The cameras of one folder: which of them filmed a video, and when."""

import copy
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from ...stages.reason import Reason
from ...stages.walk import Walk
from ..camera import Camera, Setup
from .assignment import CameraAssigner
from .comparison import Span, measure_shift
from .dating import RecorderClock
from .excerpt import Excerpt, Timeline
from .layout import LayoutStore
from .overlaps import OverlapJudge
from .series import Series, SeriesFinder
from .stalls import StallDetector
from .video import Video
from .video_index import VideoIndex

_LONGEST_GAP = 2.0
"""Seconds that may seem to lie between consecutive videos, going by their names."""
_MOST_PRECEDING = 8
"""So many earlier videos are offered to the decoder of the next."""


class FolderCameras:
    """Knows a folder's cameras, and saves what it learns of them in the gallery.

    Args:
        name: The folder's, as a source.
        camera_called: Returns the camera with a name, and always the same one.
        setups: The user's settings, by cameras' names.
    """

    def __init__(
        self,
        name: str,
        camera_called: Callable[[str], Camera],
        setups: Mapping[str, Setup],
        store: LayoutStore,
    ) -> None:
        self._name = name
        self._camera_called = camera_called
        self._folder_setup = setups.get(name, Setup())
        self._setups_by_label = {
            camera.removeprefix(f"{name}/"): setup
            for camera, setup in setups.items()
            if camera.startswith(f"{name}/")
        }

        self._store = store
        self._layout = store.load()
        self._saved_layout = copy.deepcopy(self._layout)

        self.index = VideoIndex()
        self._series = SeriesFinder(
            self.index, self._layout, self._setups_by_label, self._folder_setup.pattern
        )
        self._overlaps = OverlapJudge(self.index, self._series)
        self._assigner = CameraAssigner(self.index, self._layout, self._series, self._overlaps)
        self._clocks_by_series: dict[int, RecorderClock] = {}
        self._stall_detectors: defaultdict[Camera, StallDetector] = defaultdict(StallDetector)

    @property
    def all(self) -> list[Camera]:
        """Every camera. Until a video has come, the folder counts as one."""
        labels = self._layout.camera_labels or [""]
        return [self._camera(label) for label in labels]

    def known_camera(self, video: Video) -> Camera | None:
        """Return a video's camera, if that is known without opening the video."""
        label = self._series.label(video)
        return None if label is None else self._camera(label)

    def is_stalled(self, camera: Camera) -> bool:
        return self._stall_detectors[camera].is_stalled

    def add(self, videos: Sequence[Video]) -> None:
        """Take note of videos that are new or have changed."""
        # An archive is there at the start, or turns up later as its disk is mounted.
        are_old = any(video.backlog or not video.is_fresh for video in videos)
        is_archive = are_old and not self.index
        self.index.add(videos)
        if is_archive:
            for newest in self._assigner.survey():
                self._prepare_camera(newest)
            self._save_layout()
            self._warn_of_unused_settings()

        videos_by_camera = defaultdict(list)
        for video in videos:
            camera = self.known_camera(video)
            if camera:
                videos_by_camera[camera].append(video)
        for camera, own_videos in videos_by_camera.items():
            self._stall_detectors[camera].see(own_videos)

    def forget_old(self, present: Collection[Path]) -> None:
        """Forget the videos that have gone, and the cameras that have long had none."""
        self.index.keep_only(present)
        self._store.note_present({self._series.of(video).id for video in self.index})
        for series_id in self._store.long_gone():
            self._layout.labels.pop(series_id, None)
        self._save_layout()

    def assign(self, video: Video) -> Excerpt:
        """Work out which camera filmed a video, and when."""
        is_first = not self._layout.labels
        label = self._assigner.assign(video)
        recorded = self._date(video, label)
        self._save_layout()
        if is_first:
            self._warn_of_unused_settings()
        return Excerpt(video, self._camera(label), label, recorded, self._preceding(video))

    def reassign(self, excerpt: Excerpt, walk: Walk) -> Excerpt:
        """Decide an excerpt's camera again, at the time of a walk in it.

        Two cameras whose empty scenes look alike differ once somebody walks past one of them.
        """
        label = self._assigner.assign(excerpt.video, walk.start - excerpt.offset)
        self._save_layout()
        return replace(excerpt, camera=self._camera(label), label=label)

    def larger_streams(self, video: Video) -> Iterator[Video]:
        """Yield the videos that its camera may have recorded at once, in larger pictures."""
        label = self._series.label(video)

        def has_same_label(other: Video) -> bool:
            return self._series.label(other) == label

        for overlap in self.index.overlapping(video, has_same_label):
            if overlap.video.header.pixels > video.header.pixels:
                yield overlap.video

    def duplicate_timelines(self, excerpt: Excerpt, walk: Walk) -> Iterator[Timeline]:
        """Yield the timelines of other files that hold the same footage of a walk."""
        video = excerpt.video
        for name in self.index.earlier_names(video):
            yield Timeline(video.timeline(name), -excerpt.offset)
        span = Span(walk.start - excerpt.offset, walk.end - excerpt.offset)
        for overlap in self._overlaps.duplicates(video):
            shift = measure_shift(video, span, overlap)
            if shift is not None:
                self._overlaps.note_same_walk(video, overlap.video)
                yield Timeline(overlap.video.timeline(), shift - excerpt.offset)

    def _camera(self, label: str) -> Camera:
        return self._camera_called(f"{self._name}/{label}" if label else self._name)

    def _prepare_camera(self, newest: Video) -> None:
        """Give a camera its clock and a picture now, since all its videos may have been read."""
        label = self._series.label(newest)
        if label is None:
            return
        recorded = self._date(newest, label)
        camera = self._camera(label)
        if camera.latest is None:
            # Whatever is wrong with the video is reported when it is read.
            with suppress(Exception):
                first_frame = next(iter(camera.pipeline.open(newest.path)))
                camera.see(first_frame, recorded)

    def _date(self, video: Video, label: str) -> datetime | None:
        """Return when a video began, and note what that showed of its recorder's clock."""
        series = self._series.of(video)
        clock = self._clock(series, label)
        began = clock.date(video, self._series.neighbours(video))
        if clock.learnt_zone is None:
            self._layout.zones.pop(series.id, None)
        elif series.id in self._layout.labels:
            self._layout.zones[series.id] = clock.learnt_zone
        self._camera(label).remark_on_clock(clock.remark)
        return began

    def _clock(self, series: Series, label: str) -> RecorderClock:
        clock = self._clocks_by_series.get(series.id)
        if clock is None:
            zone = self._setups_by_label.get(label, Setup()).zone or self._folder_setup.zone
            clock = RecorderClock(zone, self._layout.zones.get(series.id))
        # A series without a label may be one of endlessly many, so its clock is not kept.
        if series.id in self._layout.labels:
            self._clocks_by_series[series.id] = clock
        return clock

    def _preceding(self, video: Video) -> tuple[Path, ...]:
        """Return the videos that come straight before one, as far as their names tell."""
        earlier = [other for other in self._series.neighbours(video) if other.order < video.order]
        earlier.sort(key=lambda other: other.order)
        next_start = video.start
        paths: list[Path] = []
        for other in reversed(earlier[-_MOST_PRECEDING:]):
            if next_start is not None and other.start is not None:
                gap = next_start - other.start - other.header.length
                if other.start == video.start or gap > _LONGEST_GAP:
                    continue
                next_start = other.start
            paths.insert(0, other.path)
        return tuple(paths)

    def _save_layout(self) -> None:
        if self._layout != self._saved_layout:
            self._saved_layout = copy.deepcopy(self._layout)
            self._store.save(self._layout)

    def _warn_of_unused_settings(self) -> None:
        labels = self._layout.camera_labels
        found = ", ".join(label for label in labels if label) or "only one camera"
        for label in self._setups_by_label.keys() - set(labels):
            name = f"{self._name}/{label}"
            problem = f"{name} has settings but no videos so far. Found: {found}."
            self.all[0].warn(Reason("no_such_camera", problem), topic=name)
