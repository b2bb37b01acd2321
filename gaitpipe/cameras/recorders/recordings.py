"""Watch a folder that a recorder writes the videos of one camera, or of several, into."""

import math
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import datetime
from functools import cache
from pathlib import Path

from filelock import Timeout

from ...errors import GaitpipeError
from ...progress import check_cancelled
from ...stages.reason import Reason
from ..camera import Camera, Setup
from ..inbox import CameraWalk, Inbox
from ..status import CONNECTED
from .cameras import FolderCameras
from .journal import Journal, RewoundError
from .layout import Notebook
from .listing import Listing, Version
from .reporting import Desk
from .scheduler import Timeline
from .video import Video

PAUSE = 0.25
"""Seconds between looks at the folder, at least."""
_REST = 20
"""A large folder is left alone for so many times as long as a look at it takes."""
_PATIENCE = 60.0
"""Seconds for which a look at the folder vouches for its state."""
_FORGET_EVERY = 24 * 3600
_GALLERY_CHECK = 2.0
_ZONES = 26 * 3600
"""Seconds by which the time in a path may be wrong, if it is in another zone than it seems."""

_WATCHING = Reason(CONNECTED, "watching for videos.")
_GONE = Reason(
    "disconnected", "the folder is not there, or its disk is not mounted. Waiting for it."
)
_HUNG = Reason("stalled", "the folder doesn't answer. Check its disk or its network share.")
_STOPPED = Reason("stalled", "it was recording all the time, but its videos have stopped coming.")
_ONLY_FRAMES = Reason(
    "only_frames", "the folder holds only pictures. Have the recorder write videos."
)
_TAKEN = Reason(
    "taken", "another gaitpipe is watching this folder, and logs its passes. Waiting for a turn."
)


class Recordings:
    can_restart = True

    def __init__(
        self,
        name: str,
        folder: Path,
        new_camera: Callable[[str], Camera],
        setups: Mapping[str, Setup],
        gallery: Path,
        since: datetime | None,
        *,
        is_named: bool,
    ) -> None:
        self.name = name
        self.folder = folder
        self._camera_called = cache(new_camera)
        self._setups = setups
        self._gallery = gallery
        self._since = since
        self._is_named = is_named
        self.cameras = [self._camera_called(name)]
        """It holds all that the gallery knows of, before any has left the state `connecting`."""

    def run(self, inbox: Inbox) -> None:
        self._inbox = inbox
        journal_name = self.name if self._is_named else ""
        self._journal = Journal(self._gallery, self.folder, journal_name, self._wait_for_gallery)
        while not inbox.stop.is_set():
            try:
                with suppress(RewoundError), self._journal.turn(timeout=PAUSE):
                    self._go_through()
            except Timeout:
                self._recall_cameras()
                self._set_states(_TAKEN)

    def _go_through(self) -> None:
        """Read what the folder holds, and then whatever comes."""
        self._recall_cameras()
        self._listing = Listing(self.folder)
        desk = Desk(self._journal, self._folder_cameras, self._report, self._look_unless_stopped)
        self._timeline = Timeline(desk, self._listing)
        self._next_look = self._next_check = self._next_forgetting = -math.inf
        self._device: int | None = None
        self._is_backlog = True
        while True:
            self._look_unless_stopped()
            if not self._timeline.step():
                self._forget_if_due()
                self._inbox.stop.wait(PAUSE)

    def _forget_if_due(self) -> None:
        """Only once the backlog has been read is it known which of its passes may come again."""
        if self._timeline.has_backlog or not self._listing.has_videos:
            return
        if time.monotonic() >= self._next_forgetting:
            present = set(self._listing.paths())
            self._journal.forget_old(present)
            self._folder_cameras.forget_old(present)
            self._next_forgetting = time.monotonic() + _FORGET_EVERY
        self._folder_cameras.catalogue.trim()

    def _recall_cameras(self) -> None:
        notebook = Notebook(self._journal, self.name)
        self._folder_cameras = FolderCameras(self.name, self._camera_called, self._setups, notebook)
        self.cameras = self._folder_cameras.all

    def _wait_for_gallery(self, trouble: GaitpipeError) -> None:
        self._set_states(Reason(trouble.code, f"{trouble} Its videos wait until then."))
        self._inbox.stop.wait(PAUSE)
        check_cancelled(self._inbox.stop)

    def _set_states(self, state: Reason) -> None:
        for camera in self.cameras:
            camera.set_state(state)

    def _report(self, found: CameraWalk) -> bool:
        began = found.walk.time
        if self._since and began and datetime.fromisoformat(began) < self._since:
            return False
        if found.camera not in self.cameras:
            # A new camera must be listed before its first pass is.
            self._next_look = -math.inf
            self._look_if_due()
        self._inbox.report(found, self._look_if_due)
        return True

    def _look_unless_stopped(self) -> None:
        check_cancelled(self._inbox.stop)
        self._look_if_due()

    def _look_if_due(self) -> None:
        began = time.monotonic()
        if began < self._next_look:
            return
        if began >= self._next_check:
            self._journal.check()
            self._next_check = began + _GALLERY_CHECK
        state = self._look()
        pause = max(PAUSE, min(_REST * (time.monotonic() - began), _PATIENCE / _REST))
        self._next_look = time.monotonic() + pause
        self.cameras = self._folder_cameras.all
        for camera in self.cameras:
            own_state = self._state_of(camera) if state is _WATCHING else state
            camera.set_state(own_state, _PATIENCE, _HUNG)

    def _state_of(self, camera: Camera) -> Reason:
        if self._folder_cameras.has_stopped(camera):
            return _STOPPED
        return self._timeline.complaints.lasting_problem(camera) or _WATCHING

    def _look(self) -> Reason:
        try:
            changed = self._listing.look()
            device = self.folder.stat().st_dev
        except (FileNotFoundError, NotADirectoryError):
            return _GONE
        except OSError as error:
            return Reason(
                "disconnected", f"the folder can't be read ({error.strerror}). Waiting for it."
            )
        if changed:
            self._take(changed)
        self._is_backlog = False
        refused = self._listing.refused
        if refused:
            problem = f"{refused.filename} can't be read ({refused.strerror})."
            self.cameras[0].warn(Reason("unreadable", problem))
        if not self._listing.has_videos:
            # Unmounting a disk leaves an empty folder of another disk under the same name.
            if self._device not in (None, device):
                return _GONE
            return _ONLY_FRAMES if self._listing.has_frames else _WATCHING
        self._device = device
        return _WATCHING

    def _take(self, changed: dict[Path, Version]) -> None:
        videos = [
            Video.of(path, version, self.folder, backlog=self._is_backlog)
            for path, version in changed.items()
        ]
        self._folder_cameras.add(videos)
        wanted = [each for each in videos if not self._is_too_old(each)]
        self._check_clock_of_skipped(videos)
        versions = {each.path: each.version for each in wanted}
        unread = self._journal.unread(versions, self._listing.paths)
        self._timeline.add(each for each in wanted if each.path in unread)

    def _check_clock_of_skipped(self, videos: list[Video]) -> None:
        """A clock that is days behind makes every video too old, and that must not go unsaid."""
        skipped = [each for each in videos if each.is_fresh and self._is_too_old(each)]
        if skipped:
            self._folder_cameras.place(max(skipped, key=lambda each: each.order))

    def _is_too_old(self, video: Video) -> bool:
        """Any that its path and its last change leave in doubt is read, and judged pass by pass."""
        if self._since is None:
            return False
        since = self._since.timestamp()
        if video.start is not None and abs(video.start - since) > _ZONES:
            return video.start < since
        return max(video.version.seconds, video.start or 0) < since
