"""Turn what the user names into sources, and run them all at once.

Nothing else opens a camera's address.
"""

import logging
import math
import os
import re
from collections import Counter
from collections.abc import Callable, Generator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from pathlib import Path
from threading import Event

from ..addresses import Address, public
from ..errors import GaitpipeError
from ..gallery import Retention
from ..identification import DEFAULT_FALSE_MATCH_RATE
from ..methods import AUTO, AnyMethod
from ..pipeline import Pipeline
from ..progress import CancelledError
from ..stages.background.rolling import LIVE_LOOK_AHEAD
from ..stages.reason import Reason, ReasonedError
from .camera import Camera, Setup
from .inbox import CameraWalk, Inbox
from .network import Trust
from .recorders.recordings import Recordings
from .streams.http import open_http, open_tcp
from .streams.local import DEVICE_PREFIXES, open_device, open_standard_input
from .streams.receiver import OpenStream
from .streams.rtmp import open_rtmp
from .streams.rtsp import open_rtsp
from .streams.stream import Stream

PASSWORD_VARIABLE = "GAITPIPE_CAMERA_PASSWORD"
RESTART = 30.0
"""Seconds before a source that has failed is started again."""

Source = Stream | Recordings
_Opener = Callable[[Address, Trust], AbstractContextManager[OpenStream]]

_OPENERS: dict[str, _Opener] = {
    "rtsp": open_rtsp,
    "rtsps": open_rtsp,
    "http": open_http,
    "https": open_http,
    "rtmp": open_rtmp,
    "tcp": open_tcp,
}
_NAMED = re.compile(r"(?P<name>[\w-]+)=(?P<source>.+)", re.DOTALL)
_BADLY_NAMED = re.compile(r"(?P<name>[^=:@]*)=(?P<source>.+)", re.DOTALL)
_LIKE_AN_ADDRESS = re.compile(r"://|:.*@|^[^/\\]{2,}:")


@dataclass(frozen=True, kw_only=True)
class Watching(Retention):
    """What to watch and what to do with each walk. `gaitpipe.watch` describes the fields."""

    sources: Sequence[str] = field(default=(), repr=False)
    setups: Mapping[str, Setup] = field(default_factory=dict)
    """By camera. A folder's cameras are called NAME/CAMERA, and also have the settings of NAME."""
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
    """All the sources of one run. Each has a thread, so that none suffers from another's trouble.

    Mistakes in the settings are raised as it is made, before any source is opened.

    Args:
        gallery: It notes how far each folder has been read.
    """

    def __init__(self, watching: Watching, gallery: Path, pipeline: Pipeline) -> None:
        if not (watching.sources or watching.setups):
            raise _bad_source("There is nothing to watch. Give a camera or a folder.")
        if pipeline.start or pipeline.end is not None:
            raise GaitpipeError("A start or an end can't be set for a live source. Leave them out.")
        self._watching = watching
        self._gallery = gallery
        self._pipeline = pipeline
        self.trust = Trust(watching.trust)
        self._sources = [self._parse(text) for text in watching.sources]
        self._folders = [source for source in self._sources if isinstance(source, Recordings)]
        self.names = [source.name for source in self._sources]
        for name, setup in watching.setups.items():
            self._check_setup(name, setup)
        self._check_none_is_repeated()

    @property
    def cameras(self) -> list[Camera]:
        """Each source has one at first. A recorder's folder may come to hold more."""
        cameras = []
        for source in self._sources:
            cameras += source.cameras
        return cameras

    def check_something_is_there(self) -> None:
        """Raise if every source is a folder that doesn't exist.

        A missing folder is waited for. But if there is nothing else, it is more likely misspelt.
        """
        folders = [source.folder for source in self._folders]
        if len(folders) == len(self._sources) and not any(folder.is_dir() for folder in folders):
            raise _unwatchable(str(folders[0]))

    def walks(self, stop: Event) -> Generator[CameraWalk | None, None, None]:
        """Run the sources and yield each walk, or None a few times a second while there is none.

        Raises:
            GaitpipeError: Every source has ended, and one of them by failing.
        """
        inbox = Inbox()
        with ThreadPoolExecutor(len(self._sources), thread_name_prefix="gaitpipe-source") as pool:
            try:
                runs = [pool.submit(_keep_running, source, inbox) for source in self._sources]
                while not (all(run.done() for run in runs) and inbox.is_empty):
                    if stop.is_set():
                        inbox.stop.set()
                    yield inbox.take()
            finally:
                inbox.stop.set()
                inbox.abandoned.set()
        if not stop.is_set():
            for run in runs:
                run.result()

    def _check_setup(self, name: str, setup: Setup) -> None:
        if not is_from_any(name, self.names):
            raise _bad_source(f"{name} has settings, but needs a source. Check its name.")
        # A mistake in its pipeline must show now, and not when its first video comes.
        self._new_camera(name, name)
        is_folder = any(source.name == name for source in self._folders)
        is_stream = name in self.names and not is_folder
        if setup.pattern and not is_folder:
            raise _bad_source(
                f"{name}: only a whole folder has a pattern. Give it beside the folder's source."
            )
        if setup.zone and is_stream:
            raise _bad_source(
                f"{name}: a stream is dated by this computer's clock, so it has no zone. "
                "Leave that out."
            )

    def _check_none_is_repeated(self) -> None:
        repeated = [name for name, count in Counter(self.names).items() if count > 1]
        # There is only one standard input, whatever it is called.
        pipes = [source.name for source in self._sources if not source.can_restart]
        repeated += pipes[1:]
        if repeated:
            remedy = "Name each camera, as in door=rtsp://camera/live."
            raise _bad_source(f"{repeated[0]} is given more than once. {remedy}")

    def _parse(self, argument: str) -> Source:
        """Make a source of SOURCE or NAME=SOURCE."""
        name, text = _split_name(argument)
        scheme, separator, _ = text.partition("://")
        if separator and scheme.lower() in _OPENERS:
            return self._network_stream(name, text, _OPENERS[scheme.lower()])
        if text == "-":
            return Stream(self._new_live_camera(name or "stdin"), open_standard_input, piped=True)
        if text.startswith(DEVICE_PREFIXES):
            camera = self._new_live_camera(name or text)
            return Stream(camera, partial(open_device, text, camera.pipeline.fps))
        return self._folder(name, text)

    def _network_stream(self, name: str | None, text: str, opener: _Opener) -> Stream:
        suffix = (name or "").upper().replace("-", "_")
        address = Address.parse(text, f"{PASSWORD_VARIABLE}_{suffix}", PASSWORD_VARIABLE)
        camera = self._new_live_camera(name or public(text))
        return Stream(camera, partial(opener, address, self.trust))

    def _folder(self, name: str | None, text: str) -> Recordings:
        # Unlike `Path`, `os.path` doesn't raise at a text that can't be a path.
        if os.path.isfile(text):  # noqa: PTH113
            problem = f"{text} is a file. Watch its folder, or identify it."
            raise GaitpipeError(problem, "file_as_source")
        if not text or (_LIKE_AN_ADDRESS.search(text) and not os.path.isdir(text)):  # noqa: PTH112
            raise _unwatchable(text)
        source_name = name or os.path.realpath(text)
        since = self._watching.since
        return Recordings(
            source_name,
            Path(text),
            new_camera=partial(self._new_camera, source_name),
            setups=self._watching.setups,
            gallery=self._gallery,
            since=since.astimezone() if since else None,
            is_named=bool(name),
        )

    def _new_camera(self, source: str, name: str, *, look_ahead: float = math.inf) -> Camera:
        """Make a camera with its source's settings, and with its own over those."""
        shared = self._watching.setups.get(source, Setup())
        own = self._watching.setups.get(name, Setup())
        look_ahead = min(self._pipeline.look_ahead, look_ahead)
        # Each source has a thread already, and only that thread knows which frames were analysed.
        pipeline = replace(self._pipeline, threads=1, look_ahead=look_ahead)
        try:
            pipeline = replace(pipeline, **{**shared.changes, **own.changes})
        except GaitpipeError as error:
            raise GaitpipeError(error.reason.about(name)) from None
        directions = {**shared.directions, **own.directions}
        return Camera(name, pipeline, directions, portraits=self._watching.keep_pictures)

    def _new_live_camera(self, name: str) -> Camera:
        return self._new_camera(name, name, look_ahead=LIVE_LOOK_AHEAD)


def is_from_any(camera: str, sources: Sequence[str]) -> bool:
    """Whether a camera's name is one of the sources', or is SOURCE/LABEL."""
    return any(camera == source or camera.startswith(f"{source}/") for source in sources)


def _keep_running(source: Source, inbox: Inbox) -> None:
    """Run a source, and start it again whenever it fails. Raise only if it can't start again."""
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
            message = f"watching it failed ({error!r}). Please report this as a bug."
            problem = Reason("crashed", message)
        for camera in source.cameras:
            camera.set_state(problem)
        if not source.can_restart:
            raise GaitpipeError(problem.about(source.name))
        inbox.stop.wait(RESTART)


def _split_name(text: str) -> tuple[str | None, str]:
    """Return the camera's name, if the text begins with one, and its source."""
    if os.path.lexists(text):
        return None, text
    named = _NAMED.fullmatch(text)
    if named:
        return named["name"], named["source"]
    badly_named = _BADLY_NAMED.fullmatch(text)
    if badly_named and _is_clearly_a_source(badly_named["source"]):
        remedy = "Use only letters, digits, - and _."
        raise _bad_source(f"{badly_named['name']!r} can't name a camera. {remedy}")
    return None, text


def _is_clearly_a_source(text: str) -> bool:
    return "://" in text or text == "-" or text.startswith(DEVICE_PREFIXES) or os.path.lexists(text)


def _unwatchable(text: str) -> GaitpipeError:
    if "://" in text:
        remedy = (
            f"An address must begin with one of {', '.join(_OPENERS)}. If FFmpeg plays it, "
            "pipe it in: ffmpeg -i ADDRESS -c copy -f matroska - | gaitpipe watch -"
        )
    else:
        remedy = (
            "Give an rtsp://, http:// or https:// address, a camera device, a folder that exists, "
            "or - for standard input."
        )
    return _bad_source(f"{public(text)} can't be watched. {remedy}")


def _bad_source(message: str) -> GaitpipeError:
    return GaitpipeError(message, "bad_source")
