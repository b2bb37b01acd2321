"""Watch a folder that a recorder writes the videos of one camera, or of several, into."""

import math
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import datetime
from functools import cache, partial
from pathlib import Path

from filelock import Timeout

from ...errors import GaitpipeError
from ...progress import check_cancelled
from ...stages.reason import Reason
from ..camera import Camera, Setup
from ..inbox import CameraWalk, Inbox
from ..status import CONNECTED
from .cameras import FolderCameras
from .dating import WIDEST_ZONE_GAP
from .forgetting import forget_old
from .journal import GalleryReplacedError, Journal
from .layout import LayoutStore
from .listing import Listing, Version
from .read_videos import ReadVideos
from .read_walks import ReadWalks
from .reading import Reading
from .reporting import Reporter
from .scheduler import Scheduler
from .video import Video

PAUSE = 0.25
"""Seconds between looks at the folder, at least."""
_PAUSE_FACTOR = 20
"""A large folder is left alone for so many times as long as a look at it takes."""
_LONGEST_PAUSE = 3.0
"""Seconds."""
_HUNG_AFTER = 60.0
"""Seconds without a completed look, after which the folder counts as not answering."""
_FORGET_EVERY = 24 * 3600
"""Seconds."""
_GALLERY_CHECK = 2.0
"""Seconds between checks that the gallery has not been replaced."""

_WATCHING = Reason(CONNECTED, "watching for videos.")
_GONE = Reason(
    "disconnected", "the folder is not there, or its disk is not mounted. Waiting for it."
)
_HUNG = Reason("stalled", "the folder doesn't answer. Check its disk or its network share.")
_STALLED = Reason("stalled", "it was recording all the time, but its videos have stopped coming.")
_ONLY_FRAMES = Reason(
    "only_frames", "the folder holds only pictures. Have the recorder write videos."
)
_TAKEN = Reason(
    "taken", "another gaitpipe is watching this folder, and logs its walks. Waiting for a turn."
)


class Recordings:
    """A source that is a recorder's folder.

    Args:
        new_camera: Makes the camera with a name.
        setups: The user's settings, by cameras' names.
        since: Walks before this time are not reported.
        is_named: Whether the user chose the `name`. Otherwise it is the folder's path.
    """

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
        """All that the gallery knows of are added before any has left the state `connecting`."""

    def run(self, inbox: Inbox) -> None:
        """Report the walks in the folder's videos, old and new, until asked to stop."""
        self._inbox = inbox
        journal_name = self.name if self._is_named else ""
        self._journal = Journal(self._gallery, self.folder, journal_name, self._wait_for_gallery)
        while not inbox.stop.is_set():
            try:
                with suppress(GalleryReplacedError), self._journal.exclusive(timeout=PAUSE):
                    self._start_afresh()
                    self._read_for_ever()
            except Timeout:
                self._load_cameras()
                self._set_states(_TAKEN)

    def _start_afresh(self) -> None:
        """Forget all that is not in the gallery, so that the whole folder is gone through."""
        self._load_cameras()
        self._listing = Listing(self.folder)
        self._read_videos = ReadVideos(self._journal)
        reporter = Reporter(ReadWalks(self._journal), self._folder_cameras, self._deliver)
        new_reading = partial(Reading, reporter=reporter, on_frame=self._look_unless_stopped)
        self._scheduler = Scheduler(
            self._listing, self._folder_cameras, self._read_videos, new_reading
        )
        self._next_look = -math.inf
        self._next_gallery_check = -math.inf
        self._next_forgetting = -math.inf
        self._device: int | None = None
        """That of the disk on which the folder last held videos."""
        self._is_first_look = True

    def _load_cameras(self) -> None:
        store = LayoutStore(self._journal, self.name)
        self._folder_cameras = FolderCameras(self.name, self._camera_called, self._setups, store)
        self.cameras = self._folder_cameras.all

    def _read_for_ever(self) -> None:
        while True:
            self._look_unless_stopped()
            has_read = self._scheduler.step()
            if not has_read:
                self._forget_if_due()
                self._inbox.stop.wait(PAUSE)

    def _forget_if_due(self) -> None:
        # Only once the backlog has been read is it known which of its walks may come again.
        if self._scheduler.has_backlog or not self._listing.has_videos:
            return
        if time.monotonic() >= self._next_forgetting:
            present = set(self._listing.paths())
            forget_old(self._journal, present)
            self._folder_cameras.forget_old(present)
            self._next_forgetting = time.monotonic() + _FORGET_EVERY
        self._folder_cameras.index.trim()

    def _wait_for_gallery(self, trouble: GaitpipeError) -> None:
        self._set_states(Reason(trouble.code, f"{trouble} Its videos wait until then."))
        self._inbox.stop.wait(PAUSE)
        check_cancelled(self._inbox.stop)

    def _set_states(self, state: Reason) -> None:
        for camera in self.cameras:
            camera.set_state(state)

    def _deliver(self, found: CameraWalk) -> bool:
        """Hand on a walk and wait until it is dealt with. Return False if it is too old."""
        began = found.walk.time
        if self._since and began and datetime.fromisoformat(began) < self._since:
            return False
        if found.camera not in self.cameras:
            # A new camera must be listed before its first walk is.
            self._next_look = -math.inf
            self._look_if_due()
        self._inbox.report_and_wait(found, meanwhile=self._look_if_due)
        return True

    def _look_unless_stopped(self) -> None:
        check_cancelled(self._inbox.stop)
        self._look_if_due()

    def _look_if_due(self) -> None:
        """Queue the folder's new videos, and bring its cameras and their states up to date."""
        began = time.monotonic()
        if began < self._next_look:
            return
        if began >= self._next_gallery_check:
            self._journal.check()
            self._next_gallery_check = began + _GALLERY_CHECK

        trouble = self._look()
        duration = time.monotonic() - began
        pause = max(PAUSE, min(_PAUSE_FACTOR * duration, _LONGEST_PAUSE))
        self._next_look = time.monotonic() + pause

        self.cameras = self._folder_cameras.all
        for camera in self.cameras:
            camera.set_state(trouble or self._state_of(camera), _HUNG_AFTER, then=_HUNG)

    def _state_of(self, camera: Camera) -> Reason:
        if self._folder_cameras.is_stalled(camera):
            return _STALLED
        return self._scheduler.broken_videos.lasting_problem(camera) or _WATCHING

    def _look(self) -> Reason | None:
        """Queue the new videos, and return what is wrong with the whole folder, if anything."""
        try:
            changed = self._listing.look()
            device = self.folder.stat().st_dev
        except (FileNotFoundError, NotADirectoryError):
            return _GONE
        except OSError as error:
            problem = f"the folder can't be read ({error.strerror}). Waiting for it."
            return Reason("disconnected", problem)
        if changed:
            self._queue_unread(changed)
        self._is_first_look = False

        refused = self._listing.subfolder_error
        if refused:
            problem = f"{refused.filename} can't be read ({refused.strerror})."
            self.cameras[0].warn(Reason("unreadable", problem))

        if self._listing.has_videos:
            self._device = device
            return None
        # Unmounting a disk leaves an empty folder of another disk under the same name.
        if self._device is not None and self._device != device:
            return _GONE
        return _ONLY_FRAMES if self._listing.has_frames else None

    def _queue_unread(self, changed: dict[Path, Version]) -> None:
        videos = [
            Video.of(path, version, self.folder, backlog=self._is_first_look)
            for path, version in changed.items()
        ]
        self._folder_cameras.add(videos)
        self._check_clock_of_skipped(videos)
        wanted = [video for video in videos if not self._is_too_old(video)]
        versions = {video.path: video.version for video in wanted}
        unread = self._read_videos.unread(versions, self._listing.paths)
        self._scheduler.add(video for video in wanted if video.path in unread)

    def _check_clock_of_skipped(self, videos: list[Video]) -> None:
        """Date the newest video that is skipped, so that a wrong clock is remarked on.

        A clock that is days behind makes every video seem too old, and none would be read.
        """
        skipped = [video for video in videos if video.is_fresh and self._is_too_old(video)]
        if skipped:
            self._folder_cameras.assign(max(skipped, key=lambda video: video.order))

    def _is_too_old(self, video: Video) -> bool:
        """Whether a video is surely before `since`. In doubt, each of its walks is judged."""
        if self._since is None:
            return False
        since = self._since.timestamp()
        # The time in the path may be in any zone, so it decides only if it is far off.
        if video.start is not None and abs(video.start - since) > WIDEST_ZONE_GAP:
            return video.start < since
        return max(video.version.seconds, video.start or 0) < since
