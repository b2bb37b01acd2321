"""Write self-contained HTML pages from this package's Jinja files, which extend `base.html`."""

import base64
from functools import cache
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from ..output.files import write_text
from ..stages.arrays import Gray
from .pictures import LOOP_FRAMES, encoded


def write_page(path: Path, template: str, /, **context: object) -> None:
    """Fill in `template` and write it to `path`, for its owner only."""
    write_text(path, render(template, **context))


def render(template: str, /, **context: object) -> Markup:
    """Fill in `template`. Text is escaped, unless it is the result of another `render`."""
    return Markup(environment().get_template(template).render(context))


def picture_uri(picture: Gray, *, lossy: bool = False) -> str:
    """Return a grey or RGB picture as the `src` of an image. `lossy` makes it far smaller."""
    return data_uri(encoded(picture, "WEBP", lossless=not lossy), "image/webp")


def data_uri(data: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(data).decode()}"


@cache
def environment() -> Environment:
    templates = Environment(
        loader=PackageLoader("gaitpipe.reports", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["counted"] = _counted
    templates.globals.update(loop_frames=LOOP_FRAMES, data_uri=data_uri, picture_uri=picture_uri)
    return templates


def _counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"
