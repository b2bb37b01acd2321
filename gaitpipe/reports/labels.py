"""Draw a name as a picture, so that it can't be taken for another name."""

import os
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
from matplotlib import ft2font, get_data_path
from PIL import Image, ImageDraw, ImageFont, features

from ..stages.arrays import Gray

Colour = tuple[int, int, int]

_BUNDLED_FONT = str(Path(get_data_path(), "fonts", "ttf", "DejaVuSans.ttf"))


def draw_label(text: str, *, size: int, colour: Colour, widest: int) -> Gray:
    """Return black `text` on `colour`, in RGB. It is wrapped to `widest` pixels rather than cut short."""
    text, font_file = legible(text)
    font = ImageFont.truetype(font_file, size)
    margin = max(size // 4, 2)
    lines = [""]
    for character in text:
        if lines[-1] and font.getlength(lines[-1] + character) > widest - 2 * margin:
            lines.append("")
        lines[-1] += character
    height = sum(font.getmetrics())
    width = round(max(map(font.getlength, lines))) + 2 * margin
    label = Image.new("RGB", (width, height * len(lines) + margin), colour)
    for number, line in enumerate(lines):
        ImageDraw.Draw(label).text((margin, margin // 2 + number * height), line, "black", font)
    return np.asarray(label)


@cache
def legible(text: str) -> tuple[str, str]:
    """Return the text to draw and a font that has all of it.

    What can't be shown faithfully becomes a code point, as in `[U+674E]`: as empty boxes, names look alike.
    """
    text = "".join(each if _is_drawable(each) else _code_point(each) for each in text)
    for font_file in _font_files():
        with suppress(OSError, RuntimeError):
            if not _missing(text, font_file):
                return text, font_file
    missing = _missing(text, _BUNDLED_FONT)
    return "".join(_code_point(each) if each in missing else each for each in text), _BUNDLED_FONT


def _is_drawable(character: str) -> bool:
    # Without Raqm, Pillow would write Arabic and Hebrew backward.
    backward = unicodedata.bidirectional(character) in ("R", "AL") and not features.check("raqm")
    return character.isprintable() and not backward


def _code_point(character: str) -> str:
    return f"[U+{ord(character):04X}]"


def _missing(text: str, font_file: str) -> set[str]:
    font = ft2font.FT2Font(font_file)
    return {each for each in text if not (font.scalable and font.get_char_index(ord(each)))}


def _font_files() -> Iterator[str]:
    yield _BUNDLED_FONT
    # Importing this lists the system's fonts, which is slow the first time.
    from matplotlib.font_manager import findSystemFonts

    # A last-resort font has the same placeholder for every character of a script.
    files = (
        os.fspath(file) for file in findSystemFonts() if "lastresort" not in Path(file).name.lower()
    )
    yield from sorted(files, key=lambda file: ("regular" not in Path(file).name.lower(), file))
