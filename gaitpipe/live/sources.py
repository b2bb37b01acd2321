"""Turn what the user names into sources. Nothing else in gaitpipe opens a camera's address."""

import math
import os
import re
import sys
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

from ..addresses import Address, public
from ..errors import GaitpipeError
from ..pipeline import Pipeline
from ..stages.background.rolling import LIVE_LOOK_AHEAD
from ..stages.decode.track import open_container
from .camera import Camera, Setup
from .feed import PROMPTLY, Opened
from .http import open_http
from .network import Trust
from .recordings import Recordings
from .rtsp import open_rtsp
from .source import Source
from .stream import Stream

PASSWORD_VARIABLE = "GAITPIPE_CAMERA_PASSWORD"
STDIN = "stdin"
"""The name of a pipe that was given none."""

_NAMED = re.compile(r"([\w-]+)=(.+)", re.DOTALL)
_OPENERS = {"rtsp": open_rtsp, "rtsps": open_rtsp, "http": open_http, "https": open_http}
_LIKE_AN_ADDRESS = re.compile(r"://|:.*@|^[^/\\]{2,}:")
_DEVICE_FORMAT = {"darwin": "avfoundation", "win32": "dshow"}.get(sys.platform, "v4l2")
_MAC_RATE = 30
"""Frames a second. FFmpeg would ask for 29.97, which a Mac's own camera refuses."""


@dataclass(frozen=True, kw_only=True)
class Sources:
    """Makes sources that share these settings."""

    pipeline: Pipeline
    setups: Mapping[str, Setup]
    """By camera. Those of a recorder's folder are called NAME/CAMERA, and otherwise have the folder's."""
    journal: Path
    since: datetime | None = None
    trust: Trust
    portraits: bool = False

    def parse(self, *texts: str) -> list[Source]:
        """Each text is a source, or NAME=SOURCE."""
        if self.pipeline.start or self.pipeline.end is not None:
            raise GaitpipeError("A start or an end can't be set for a live source. Leave them out.")
        sources = list(map(self._parse, texts))
        # A mistake in a camera's settings must show now, and not when its first video comes.
        for name in self.setups:
            if not any(f"{name}/".startswith(f"{each.name}/") for each in sources):
                raise GaitpipeError(f"{name} has settings, but needs a source. Check its name.", "bad_source")
            self._camera(name, name)
        repeated = [name for name, count in Counter(each.name for each in sources).items() if count > 1]
        pipes = [each.name for each in sources if not each.can_restart]
        if twice := repeated or pipes[1:]:
            remedy = "Name each camera, as in door=rtsp://camera/live."
            raise GaitpipeError(f"{twice[0]} is given more than once. {remedy}", "bad_source")
        return sources

    def _parse(self, text: str) -> Source:
        name = None
        if (named := _NAMED.fullmatch(text)) and not os.path.lexists(text):
            name, text = named.groups()
        if "://" in text and (opener := _OPENERS.get(text.partition("://")[0].lower())):
            own = f"{PASSWORD_VARIABLE}_{(name or '').upper().replace('-', '_')}"
            connect = partial(opener, Address.parse(text, own, PASSWORD_VARIABLE), self.trust)
            return Stream(self._live_camera(name or public(text)), connect)
        if text == "-":
            connect = partial(_open, "fd:", {"protocol_whitelist": "fd"} | PROMPTLY)
            return Stream(self._live_camera(name or STDIN), connect, piped=True)
        if text.startswith(("/dev/video", "/dev/v4l/", "device:")):
            camera, options = self._live_camera(name or text), {"format_whitelist": _DEVICE_FORMAT}
            if _DEVICE_FORMAT == "avfoundation":
                options["framerate"] = f"{camera.pipeline.fps or _MAC_RATE:g}"
            device = text.removeprefix("device:")
            return Stream(camera, partial(_open, device, options, format=_DEVICE_FORMAT))
        if os.path.isfile(text):  # noqa: PTH113
            raise GaitpipeError(f"{text} is a file. Watch its folder, or identify it.", "file_as_source")
        if not text or (_LIKE_AN_ADDRESS.search(text) and not os.path.isdir(text)):  # noqa: PTH112
            raise unwatchable(text)
        name = name or os.path.realpath(text)
        new_camera = partial(self._camera, name)
        return Recordings(name, Path(text), new_camera, self.setups, self.journal, self.since)

    def _camera(self, source: str, name: str, *, look_ahead: float = math.inf) -> Camera:
        shared, own = (self.setups.get(each, Setup()) for each in (source, name))
        # Each source has a thread already, and only on that thread is it known which frames were analysed.
        live = replace(self.pipeline, threads=1, look_ahead=min(self.pipeline.look_ahead, look_ahead))
        try:
            pipeline = replace(live, **{**shared.changes, **own.changes})
        except GaitpipeError as error:
            raise GaitpipeError(error.reason.about(name)) from None
        return Camera(name, pipeline, {**shared.directions, **own.directions}, self.portraits)

    def _live_camera(self, name: str) -> Camera:
        return self._camera(name, name, look_ahead=LIVE_LOOK_AHEAD)


def unwatchable(text: str) -> GaitpipeError:
    return GaitpipeError(
        f"{public(text)} can't be watched. Give an rtsp://, http:// or https:// address, a camera device, "
        "a folder that exists, or - for standard input.",
        "bad_source",
    )


@contextmanager
def _open(url: str, options: dict[str, str], **settings: Any) -> Iterator[Opened]:
    with open_container(url, options, **settings) as container:
        yield Opened(container, is_file=(container.size or 0) > 0)
