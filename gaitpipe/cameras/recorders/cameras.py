"""The cameras of one folder: which of them filmed a video, and when."""

import copy
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from ...stages.reason import Reason
from ...stages.walk import Walk
from ..camera import Camera, Setup
from .assignment import Roster, Series
from .comparison import shift_of
from .dating import RecorderClock
from .excerpt import Piece
from .layout import Notebook
from .stalls import Rhythm
from .video import Video
from .video_index import Catalogue

_NAMES_ERROR = 2.0
"""Seconds by which the names of videos that follow on may be at odds."""
_MOST_BEFORE = 8
"""Videos that are offered to the decoder of the next."""


class FolderCameras:
    def __init__(
        self,
        name: str,
        camera_called: Callable[[str], Camera],
        setups: Mapping[str, Setup],
        notebook: Notebook,
    ) -> None:
        """`camera_called` always gives the same camera for a name. `setups` are by those names."""
        self._name = name
        self._camera_called = camera_called
        self._own_setup = setups.get(name, Setup())
        self._setups = {
            each.removeprefix(f"{name}/"): setup
            for each, setup in setups.items()
            if each.startswith(f"{name}/")
        }
        self._notebook = notebook
        self._findings = notebook.read()
        self._noted = copy.deepcopy(self._findings)
        self.catalogue = Catalogue()
        self._roster = Roster(self.catalogue, self._findings, self._setups, self._own_setup.pattern)
        self._clocks: dict[int, RecorderClock] = {}
        """By series."""
        self._rhythms: defaultdict[Camera, Rhythm] = defaultdict(Rhythm)

    @property
    def all(self) -> list[Camera]:
        """Until a video has come, the folder counts as one camera."""
        return list(map(self._camera, self._roster.labels or [""]))

    def known_camera(self, video: Video) -> Camera | None:
        """Return a video's camera, if that is known without looking at it."""
        label = self._roster.label(video)
        return None if label is None else self._camera(label)

    def has_stopped(self, camera: Camera) -> bool:
        return time.time() > self._rhythms[camera].due

    def add(self, videos: Sequence[Video]) -> None:
        """Take note of videos that are new or have changed."""
        # An archive may also turn up after the start, as its disk is mounted.
        are_old = any(each.backlog or not each.is_fresh for each in videos)
        is_archive = are_old and not self.catalogue
        self.catalogue.add(videos)
        if is_archive:
            for video in self._roster.survey():
                self._introduce(video)
            self._note_findings()
            self._warn_of_unused_settings()
        by_camera = defaultdict(list)
        for video in videos:
            by_camera[self.known_camera(video)].append(video)
        for camera, own in by_camera.items():
            if camera:
                self._rhythms[camera].see(own)

    def forget_old(self, present: Collection[Path]) -> None:
        """Forget the videos that have gone, and the cameras that have long had none."""
        self.catalogue.keep_only(present)
        with_videos = {self._roster.series(each).id for each in self.catalogue}
        for series in self._notebook.long_gone(with_videos):
            self._findings.labels.pop(series, None)
        self._note_findings()

    def place(self, video: Video) -> Piece:
        """Work out which camera filmed a video, and when."""
        is_first = not self._roster.labels
        label = self._roster.place(video)
        recorded = self._date(video, label)
        self._note_findings()
        if is_first:
            self._warn_of_unused_settings()
        return Piece(video, self._camera(label), label, recorded, self._leading_into(video))

    def place_again(self, piece: Piece, walk: Walk) -> Piece:
        """Two cameras whose empty scenes look alike differ once somebody passes one of them."""
        label = self._roster.place(piece.video, walk.start - piece.offset)
        self._note_findings()
        return replace(piece, camera=self._camera(label), label=label)

    def larger_streams(self, video: Video) -> Iterator[Video]:
        """Yield the videos that its camera may have recorded at once, in larger pictures."""
        label = self._roster.label(video)
        own = self.catalogue.concurrent(video, lambda other: self._roster.label(other) == label)
        return (other for other, _ in own if other.header.pixels > video.header.pixels)

    def same_footage(self, video: Video, span: tuple[float, float]) -> Iterator[tuple[str, float]]:
        """Yield the timelines of other files that hold a span of a video, with their shifts."""
        for name in self.catalogue.earlier_names(video):
            yield video.timeline(name), 0
        for overlap in self._roster.twins(video):
            shift = shift_of(video, span, overlap)
            if shift is not None:
                self._roster.note_same_walk(video, overlap.video)
                yield overlap.video.timeline(), shift

    def _camera(self, label: str) -> Camera:
        return self._camera_called(f"{self._name}/{label}" if label else self._name)

    def _introduce(self, newest: Video) -> None:
        """Give a camera its clock and a picture now, since all its videos may have been read."""
        label = self._roster.label(newest)
        if label is None:
            return
        recorded = self._date(newest, label)
        camera = self._camera(label)
        # Whatever is wrong with the video is told when its turn comes.
        with suppress(Exception):
            if camera.latest is None:
                camera.see(next(iter(camera.pipeline.open(newest.path))), recorded)

    def _date(self, video: Video, label: str) -> datetime | None:
        series = self._roster.series(video)
        clock = self._clock(series, label)
        began = clock.date(video, self._roster.neighbours(video))
        if clock.learnt is None:
            self._findings.zones.pop(series.id, None)
        elif series.id in self._findings.labels:
            self._findings.zones[series.id] = clock.learnt
        self._camera(label).remark_on_clock(clock.remark)
        return began

    def _clock(self, series: Series, label: str) -> RecorderClock:
        zone = self._setups.get(label, Setup()).zone or self._own_setup.zone
        learnt = self._findings.zones.get(series.id)
        clock = self._clocks.get(series.id) or RecorderClock(zone, learnt)
        if series.id in self._findings.labels:
            self._clocks[series.id] = clock
        return clock

    def _leading_into(self, video: Video) -> tuple[Path, ...]:
        """Return the videos that come straight before one, as far as their names tell."""
        earlier = [each for each in self._roster.neighbours(video) if each.order < video.order]
        earlier.sort(key=lambda each: each.order)
        reach = video.start
        paths: list[Path] = []
        for each in reversed(earlier[-_MOST_BEFORE:]):
            if reach is not None and each.start is not None:
                gap = reach - each.start - each.header.length
                if each.start == video.start or gap > _NAMES_ERROR:
                    continue
                reach = each.start
            paths.insert(0, each.path)
        return tuple(paths)

    def _note_findings(self) -> None:
        if self._findings != self._noted:
            self._noted = copy.deepcopy(self._findings)
            self._notebook.write(self._findings)

    def _warn_of_unused_settings(self) -> None:
        found = ", ".join(filter(None, self._roster.labels)) or "only one camera"
        for label in self._setups.keys() - set(self._roster.labels):
            name = f"{self._name}/{label}"
            problem = f"{name} has settings but no videos so far. Found: {found}."
            self.all[0].warn(Reason("no_such_camera", problem), name)
