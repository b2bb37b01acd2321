"""Watch a folder that a recorder writes the videos of one camera, or of several, into."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from datetime import datetime
from itertools import pairwise
from pathlib import Path

from filelock import Timeout

from ..errors import GaitpipeError
from ..progress import check_cancelled
from ..stages.reason import Reason
from .camera import Camera
from .inbox import Inbox, Pass
from .journal import Journal, RewoundError
from .listing import Listing
from .reading import Desk
from .status import CONNECTED
from .timeline import Timeline
from .video import Video

PAUSE = 0.25
_REST = 20
"""The seconds between looks at the folder, and at least how many times a look's own time they are."""
_PATIENCE = 60.0
"""Seconds for which a look at the folder vouches for its state."""
_FORGET_EVERY = 24 * 3600
_GALLERY_CHECK = 2.0
_MOST_CAMERAS = 64
_ZONES = 26 * 3600
"""Seconds by which the time in a path may be wrong, if it is in another zone than it seems."""
_BEAT_SECONDS, _BEAT_VIDEOS = 600.0, 5
"""A recorder that has kept its beat for so long is expected to go on."""
_REMEMBERED = 400
_OFF_BEAT = 0.25
"""The share by which a video's length may differ from the last, since cuts wait for a key frame."""
_GRACE = 60.0

_WATCHING = Reason(CONNECTED, "watching for videos.")
_GONE = Reason("disconnected", "the folder is not there, or its disk is not mounted. Waiting for it.")
_HUNG = Reason("stalled", "the folder doesn't answer. Check its disk or its network share.")
_STOPPED = Reason("stalled", "it was recording all the time, but its videos have stopped coming.")
_ONLY_FRAMES = Reason("only_frames", "the folder holds only pictures. Have the recorder write videos.")
_TAKEN = Reason("taken", "another gaitpipe is watching this folder, and logs its passes. Waiting for a turn.")


class Recordings:
    can_restart = True

    def __init__(
        self,
        name: str,
        folder: Path,
        new_camera: Callable[[str], Camera],
        set_up: Collection[str],
        gallery: Path,
        since: datetime | None,
        *,
        is_named: bool,
    ) -> None:
        """`set_up` has the names of the cameras that have settings of their own."""
        self.name, self.folder = name, folder
        self._new_camera, self._set_up, self._gallery, self._since = new_camera, set_up, gallery, since
        self._is_named = is_named
        self._own = new_camera(name)
        self.cameras = [self._own]
        self._cameras: dict[str, Camera] = {}
        self._rhythms: defaultdict[str, _Rhythm] = defaultdict(_Rhythm)
        """Both by what the paths call a camera."""

    def run(self, inbox: Inbox) -> None:
        def wait(trouble: GaitpipeError) -> None:
            for camera in self.cameras:
                camera.set_state(Reason(trouble.code, f"{trouble} Its videos wait until then."))
            inbox.stop.wait(PAUSE)
            check_cancelled(inbox.stop)

        self._journal = Journal(self._gallery, self.folder, self.name if self._is_named else "", wait)
        while not inbox.stop.is_set():
            try:
                with suppress(RewoundError), self._journal.turn(timeout=PAUSE):
                    self._go_through(inbox)
            except Timeout:
                for camera in self.cameras:
                    camera.set_state(_TAKEN)

    def _go_through(self, inbox: Inbox) -> None:
        """Read what the folder holds, and then whatever comes."""

        def report(found: Pass) -> bool:
            began = found.walk.time
            if self._since and began and datetime.fromisoformat(began) < self._since:
                return False
            inbox.report(found, self._look_if_due)
            return True

        def look() -> None:
            check_cancelled(inbox.stop)
            self._look_if_due()

        self._listing = Listing(self.folder)
        self._timeline = Timeline(Desk(self._journal, report, look), self._listing, self._camera_of)
        self._next_look = self._next_check = self._next_forgetting = -math.inf
        self._device: int | None = None
        self._is_backlog = True
        while True:
            look()
            if not self._timeline.step():
                inbox.stop.wait(PAUSE)

    def _look_if_due(self) -> None:
        if (began := time.monotonic()) < self._next_look:
            return
        if began >= self._next_check:
            self._journal.check()
            self._next_check = began + _GALLERY_CHECK
        state = self._look()
        pause = max(PAUSE, min(_REST * (time.monotonic() - began), _PATIENCE / _REST))
        self._next_look = time.monotonic() + pause
        for camera in self.cameras:
            problems = [self._problem(label) for label, each in self._cameras.items() if each is camera]
            own = problems[0] if state is _WATCHING and problems and all(problems) else None
            camera.set_state(own or state, _PATIENCE, _HUNG)

    def _problem(self, label: str) -> Reason | None:
        return _STOPPED if time.time() > self._rhythms[label].due else self._timeline.problem(label)

    def _look(self) -> Reason:
        try:
            changed, device = self._listing.look(), self.folder.stat().st_dev
        except (FileNotFoundError, NotADirectoryError):
            return _GONE
        except OSError as error:
            return Reason("disconnected", f"the folder can't be read ({error.strerror}). Waiting for it.")
        if changed:
            self._take([Video.of(*each, self.folder, backlog=self._is_backlog) for each in changed.items()])
        self._is_backlog = False
        if refused := self._listing.refused:
            problem = f"{refused.filename} can't be read ({refused.strerror})."
            self.cameras[0].warn(Reason("unreadable", problem))
        if not self._listing.has_videos:
            # Unmounting a disk leaves an empty folder of another disk under the same name.
            if self._device not in (None, device):
                return _GONE
            return _ONLY_FRAMES if self._listing.has_frames else _WATCHING
        self._device = device
        if time.monotonic() >= self._next_forgetting:
            self._journal.forget_old(self._listing.paths())
            self._next_forgetting = time.monotonic() + _FORGET_EVERY
        return _WATCHING

    def _take(self, videos: list[Video]) -> None:
        newest = {video.camera: video for video in sorted(videos, key=lambda each: each.version.modified)}
        self._name_cameras([*self._cameras, *sorted(newest.keys() - self._cameras.keys())][:_MOST_CAMERAS])
        for label in newest.keys() & self._cameras.keys():
            self._rhythms[label].see(each for each in videos if each.camera == label)
            self._show(newest[label])
        wanted = [each for each in videos if not self._is_too_old(each)]
        unread = self._journal.unread({each.path: each.version for each in wanted}, self._listing.paths)
        self._timeline.add(each for each in wanted if each.path in unread)

    def _name_cameras(self, labels: list[str]) -> None:
        """The folder's name serves for its only camera. Several are called NAME/door, NAME/yard and so on."""
        known, several = {camera.name: camera for camera in self.cameras}, len(set(labels) - {""}) > 1
        cameras = dict.fromkeys(labels, self._own)
        for label in filter(None, labels):
            if several or f"{self.name}/{label}" in self._set_up:
                cameras[label] = known.get(name := f"{self.name}/{label}") or self._new_camera(name)
        self._cameras, self.cameras = cameras, list(dict.fromkeys(cameras.values()))
        for name in self._set_up:
            if name.startswith(f"{self.name}/") and name.removeprefix(f"{self.name}/") not in cameras:
                found = ", ".join(filter(None, labels)) or "only one camera"
                problem = f"{name} has settings but no videos. Found: {found}."
                self.cameras[0].warn(Reason("no_such_camera", problem), name)

    def _camera_of(self, video: Video) -> Camera:
        return self._cameras.get(video.camera) or self.cameras[0]

    def _show(self, video: Video) -> None:
        """Give a camera a picture at once, since all its videos may have been read before."""
        camera = self._camera_of(video)
        if camera.latest is None:
            # Whatever is wrong with the video is told when its turn comes.
            with suppress(Exception):
                footage = camera.pipeline.open(video.path)
                camera.see(next(iter(footage)), footage.recorded)

    def _is_too_old(self, video: Video) -> bool:
        """Any that its path and its last change leave in doubt is read, and judged pass by pass."""
        if self._since is None:
            return False
        since = self._since.timestamp()
        if video.start is not None and abs(video.start - since) > _ZONES:
            return video.start < since
        return max(video.version.modified / 1e9, video.start or 0) < since


class _Rhythm:
    """Tells a camera that has stopped from one that records only when something moves."""

    def __init__(self) -> None:
        self._starts: list[float] = []
        self._changed = 0.0
        self.due = math.inf

    def see(self, videos: Iterable[Video]) -> None:
        """The beat goes by the camera's clock, and what is due by this computer's."""
        dated = {each.start: each.version.modified / 1e9 for each in videos if each.start is not None}
        self._starts = sorted({*self._starts, *dated})[-_REMEMBERED:]
        self._changed, self.due = max([self._changed, *dated.values()]), math.inf
        lengths = [later - earlier for earlier, later in pairwise(self._starts)][::-1]
        for count, length in enumerate(lengths, 1):
            if abs(length - lengths[0]) > _OFF_BEAT * lengths[0] + 1:
                return
            if count >= _BEAT_VIDEOS and count * lengths[0] >= _BEAT_SECONDS:
                self.due = self._changed + 2 * lengths[0] + _GRACE
                return
