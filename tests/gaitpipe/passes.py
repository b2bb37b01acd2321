"""Put events into a gallery's log, without cameras."""

import io
import secrets
from dataclasses import replace
from datetime import date
from pathlib import Path

from PIL import Image

from gaitpipe.gallery import Gallery, Retention
from gaitpipe.identification import Identifier
from gaitpipe.walkfile import load_walk

_file = io.BytesIO()
Image.new("RGB", (30, 40), "teal").save(_file, "JPEG")
JPEG = _file.getvalue()


def another_pass(walk):
    """The same walk, as if it had been filmed again."""
    if isinstance(walk, Path):
        walk = load_walk(walk)
    return replace(walk, digest=secrets.token_hex(32), source="door")


def log_passes(gallery, walks, *, keep=True, day=None, **answer):
    """Log walks or walk files as `watch` would, with any keys of the `answer` overruled."""
    with Gallery.open(gallery) as opened:
        retention = Retention(keep_days=7 if keep else 0)
        identifier = Identifier(opened)
        noon = f"{day or date.today()}T12:00"
        events = []
        for walk in map(another_pass, walks):
            record = identifier.identify(walk).record() | {"time": noon} | answer
            events.append(
                opened.log.add(record, walk, camera="door", retention=retention, picture=JPEG)
            )
        return events
