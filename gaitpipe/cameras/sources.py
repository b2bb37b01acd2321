"""Turn what the user names into sources, and run them all at once. Nothing else opens a camera's address."""

import logging
import math
import os
import re
import sys
from collections import Counter
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from pathlib import Path
from threading import Event
from typing import Any

from ..addresses import Address, public
from ..errors import GaitpipeError
from ..gallery import Retention
from ..identification import DEFAULT_FALSE_MATCH_RATE
from ..methods import AUTO, AnyMethod
from ..pipeline import Pipeline
from ..progress import CancelledError
from ..stages.background.rolling import LIVE_LOOK_AHEAD
from ..stages.decode.video.container import open_container
from ..stages.reason import Reason, ReasonedError
from .camera import Camera, Setup
from .inbox import CameraWalk, Inbox
from .network import Trust
from .recorders.recordings import Recordings
from .streams.http import open_http, open_tcp
from .streams.receiver import PROMPTLY, Opened
from .streams.rtmp import open_rtmp
from .streams.rtsp import open_rtsp
from .streams.stream import Stream

PASSWORD_VARIABLE = "GAITPIPE_CAMERA_PASSWORD"
RESTART = 30.0
"""Seconds before a source that has failed is started again."""

_NAMED = re.compile(r"([\w-]+)=(.+)", re.DOTALL)
_MISNAMED = re.compile(r"([^=:@]*)=(.+)", re.DOTALL)
_OPENERS: dict[str, Callable[[Address, Trust], AbstractContextManager[Opened]]] = {
    "rtsp": open_rtsp,
    "rtsps": open_rtsp,
    "http": open_http,
    "https": open_http,
    "rtmp": open_rtmp,
    "tcp": open_tcp,
}
_DEVICES = ("/dev/video", "/dev/v4l/", "device:")
_LIKE_AN_ADDRESS = re.compile(r"://|:.*@|^[^/\\]{2,}:")
_DEVICE_FORMAT = {"darwin": "avfoundation", "win32": "dshow"}.get(sys.platform, "v4l2")
_MAC_RATE = 30
"""Frames a second. FFmpeg would ask for 29.97, which a Mac's own camera refuses."""


@dataclass(frozen=True, kw_only=True)
class Watching(Retention):
    """What to watch and what to do with each pass. `gaitpipe.watch` describes the fields."""

    sources: Sequence[str] = field(default=(), repr=False)
    setups: Mapping[str, Setup] = field(default_factory=dict)
    """By camera. Those of a recorder's folder are called NAME/CAMERA, and otherwise have the folder's."""
    method: AnyMethod = AUTO
    false_match_rate: float = DEFAULT_FALSE_MATCH_RATE
    top: int = 3
    keep_pictures: bool = False
    since: datetime | None = None
    trust: Sequence[str] = ()
    mqtt: str | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.keep_pictures and not self.keep_days:
            raise GaitpipeError(
                "Pictures are kept with kept walks. Say for how many days to keep those."
            )


class Sources:
    """Each has a thread, so that none is held up or stopped by another's trouble."""

    def __init__(self, watching: Watching, gallery: Path, pipeline: Pipeline) -> None:
        """The gallery notes how far each folder has been read."""
        if not (watching.sources or watching.setups):
            raise GaitpipeError(
                "There is nothing to watch. Give a camera or a folder.", "bad_source"
            )
        if pipeline.start or pipeline.end is not None:
            raise GaitpipeError("A start or an end can't be set for a live source. Leave them out.")
        self._watching, self._gallery, self._pipeline = watching, gallery, pipeline
        self._trust = Trust(watching.trust)
        self._sources = list(map(self._parse, watching.sources))
        self.names = [each.name for each in self._sources]
        # A mistake in a camera's settings must show now, and not when its first video comes.
        for name in watching.setups:
            if not any(f"{name}/".startswith(f"{each}/") for each in self.names):
                raise GaitpipeError(
                    f"{name} has settings, but needs a source. Check its name.", "bad_source"
                )
            self._camera(name, name)
            self._check_folder_settings(name)
        repeated = [name for name, count in Counter(self.names).items() if count > 1]
        pipes = [each.name for each in self._sources if not each.can_restart]
        if twice := repeated or pipes[1:]:
            remedy = "Name each camera, as in door=rtsp://camera/live."
            raise GaitpipeError(f"{twice[0]} is given more than once. {remedy}", "bad_source")

    @property
    def cameras(self) -> list[Camera]:
        """Each source has one at first. A recorder's folder may come to hold more."""
        return [camera for source in self._sources for camera in source.cameras]

    def check_something_is_there(self) -> None:
        """A missing folder is waited for, but one with nothing beside it is more likely a slip of the pen."""
        folders = [each.folder for each in self._sources if isinstance(each, Recordings)]
        if len(folders) == len(self._sources) and not any(map(Path.is_dir, folders)):
            raise _unwatchable(str(folders[0]))

    def passes(self, stop: Event) -> Generator[CameraWalk | None, None, None]:
        """Yield each pass, and None a few times a second while there is none.

        Raises:
            GaitpipeError: Every source has ended, and one of them by failing.
        """
        inbox = Inbox()
        with ThreadPoolExecutor(
            len(self._sources), thread_name_prefix="gaitpipe-source"
        ) as threads:
            try:
                runs = [threads.submit(_keep_running, source, inbox) for source in self._sources]
                while not (all(each.done() for each in runs) and inbox.waiting.empty()):
                    if stop.is_set():
                        inbox.stop.set()
                    yield inbox.take()
            finally:
                inbox.stop.set()
                inbox.abandoned.set()
        if not stop.is_set():
            for each in runs:
                each.result()

    def _check_folder_settings(self, name: str) -> None:
        setup = self._watching.setups[name]
        folders = [each.name for each in self._sources if isinstance(each, Recordings)]
        if setup.pattern and name not in folders:
            problem = "only a whole folder has a pattern. Give it beside the folder's source."
            raise GaitpipeError(f"{name}: {problem}", "bad_source")
        if setup.zone and name in self.names and name not in folders:
            problem = (
                "a stream is dated by this computer's clock, so it has no zone. Leave that out."
            )
            raise GaitpipeError(f"{name}: {problem}", "bad_source")

    def _parse(self, text: str) -> Stream | Recordings:
        """The text is a source, or NAME=SOURCE."""
        name, text = _split_name(text)
        if "://" in text and (opener := _OPENERS.get(text.partition("://")[0].lower())):
            own = f"{PASSWORD_VARIABLE}_{(name or '').upper().replace('-', '_')}"
            address = Address.parse(text, own, PASSWORD_VARIABLE)
            return Stream(
                self._live_camera(name or public(text)), partial(opener, address, self._trust)
            )
        if text == "-":
            connect = partial(_open, "fd:", {"protocol_whitelist": "fd"} | PROMPTLY)
            return Stream(self._live_camera(name or "stdin"), connect, piped=True)
        if text.startswith(_DEVICES):
            camera, options = self._live_camera(name or text), {"format_whitelist": _DEVICE_FORMAT}
            if _DEVICE_FORMAT == "avfoundation":
                options["framerate"] = f"{camera.pipeline.fps or _MAC_RATE:g}"
            device = text.removeprefix("device:")
            return Stream(camera, partial(_open, device, options, format=_DEVICE_FORMAT))
        if os.path.isfile(text):  # noqa: PTH113
            raise GaitpipeError(
                f"{text} is a file. Watch its folder, or identify it.", "file_as_source"
            )
        if not text or (_LIKE_AN_ADDRESS.search(text) and not os.path.isdir(text)):  # noqa: PTH112
            raise _unwatchable(text)
        is_named, name = bool(name), name or os.path.realpath(text)
        new_camera, setups, since = (
            partial(self._camera, name),
            self._watching.setups,
            self._watching.since,
        )
        since = since and since.astimezone()
        return Recordings(
            name, Path(text), new_camera, setups, self._gallery, since, is_named=is_named
        )

    def _camera(self, source: str, name: str, *, look_ahead: float = math.inf) -> Camera:
        shared, own = (self._watching.setups.get(each, Setup()) for each in (source, name))
        # Each source has a thread already, and only on that thread is it known which frames were analysed.
        live = replace(
            self._pipeline, threads=1, look_ahead=min(self._pipeline.look_ahead, look_ahead)
        )
        try:
            pipeline = replace(live, **{**shared.changes, **own.changes})
        except GaitpipeError as error:
            raise GaitpipeError(error.reason.about(name)) from None
        return Camera(
            name, pipeline, {**shared.directions, **own.directions}, self._watching.keep_pictures
        )

    def _live_camera(self, name: str) -> Camera:
        return self._camera(name, name, look_ahead=LIVE_LOOK_AHEAD)


def _keep_running(source: Stream | Recordings, inbox: Inbox) -> None:
    """Raises only if a source that can't start again has failed."""
    while not inbox.stop.is_set():
        try:
            source.run(inbox)
            return
        except CancelledError:
            return
        except ReasonedError as error:
            problem = error.reason
        except Exception as error:
            logging.getLogger(__name__).exception("Watching %s failed", source.name)
            problem = Reason(
                "crashed", f"watching it failed ({error!r}). Please report this as a bug."
            )
        for camera in source.cameras:
            camera.set_state(problem)
        if not source.can_restart:
            raise GaitpipeError(problem.about(source.name))
        inbox.stop.wait(RESTART)


def _split_name(text: str) -> tuple[str | None, str]:
    """Return the camera's name, if the text begins with one, and its source."""
    if os.path.lexists(text):
        return None, text
    if named := _NAMED.fullmatch(text):
        return named[1], named[2]
    if misnamed := _MISNAMED.fullmatch(text):
        name, source = misnamed.groups()
        if (
            "://" in source
            or source == "-"
            or source.startswith(_DEVICES)
            or os.path.lexists(source)
        ):
            remedy = "Use only letters, digits, - and _."
            raise GaitpipeError(f"{name!r} can't name a camera. {remedy}", "bad_source")
    return None, text


def _unwatchable(text: str) -> GaitpipeError:
    if "://" in text:
        return GaitpipeError(
            f"{public(text)} can't be watched. An address must begin with one of {', '.join(_OPENERS)}. "
            "If FFmpeg plays it, pipe it in: ffmpeg -i ADDRESS -c copy -f matroska - | gaitpipe watch -",
            "bad_source",
        )
    return GaitpipeError(
        f"{public(text)} can't be watched. Give an rtsp://, http:// or https:// address, a camera device, "
        "a folder that exists, or - for standard input.",
        "bad_source",
    )


@contextmanager
def _open(url: str, options: dict[str, str], **settings: Any) -> Iterator[Opened]:
    with open_container(url, options, **settings) as container:
        yield Opened(container, is_file=(container.size or 0) > 0)
