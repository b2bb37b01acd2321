"""Draw a name as a picture, so that it can't be taken for another name."""

import os
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib import ft2font, get_data_path
from PIL import Image, ImageDraw, ImageFont, features

from ..stages.arrays import Gray

Colour = tuple[int, int, int]

BUNDLED_FONT = str(Path(get_data_path(), "fonts", "ttf", "DejaVuSans.ttf"))


class LegibleText(NamedTuple):
    """Text to draw, and a font that has all of it."""

    text: str
    font_file: str


def draw_label(text: str, *, size: int, colour: Colour, widest: int) -> Gray:
    """Return black `text` on `colour`, in RGB. It is wrapped to `widest` pixels, not cut short."""
    shown = legible(text)
    font = ImageFont.truetype(shown.font_file, size)
    margin = max(size // 4, 2)
    lines = _wrapped(shown.text, font, widest - 2 * margin)

    ascent, descent = font.getmetrics()
    line_height = ascent + descent
    width = round(max(font.getlength(line) for line in lines)) + 2 * margin
    label = Image.new("RGB", (width, line_height * len(lines) + margin), colour)
    for number, line in enumerate(lines):
        top = margin // 2 + number * line_height
        ImageDraw.Draw(label).text((margin, top), line, "black", font)
    return np.asarray(label)


@cache
def legible(text: str) -> LegibleText:
    """Find a font for `text`. What can't be shown faithfully becomes a code point, as `[U+674E]`.

    Drawn as empty boxes, different names would look alike.
    """
    text = "".join(each if _is_drawable(each) else _code_point(each) for each in text)
    for font_file in _font_files():
        with suppress(OSError, RuntimeError):
            if not _missing(text, font_file):
                return LegibleText(text, font_file)
    missing = _missing(text, BUNDLED_FONT)
    text = "".join(_code_point(each) if each in missing else each for each in text)
    return LegibleText(text, BUNDLED_FONT)


def _wrapped(text: str, font: ImageFont.FreeTypeFont, width: int) -> list[str]:
    lines = [""]
    for character in text:
        if lines[-1] and font.getlength(lines[-1] + character) > width:
            lines.append("")
        lines[-1] += character
    return lines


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
    """Yield the bundled font, and then the system's, with regular ones before bold or italic."""
    yield BUNDLED_FONT
    # Importing this lists the system's fonts, which is slow the first time.
    from matplotlib.font_manager import findSystemFonts

    names = {os.fspath(file): Path(file).name.lower() for file in findSystemFonts()}
    # A last-resort font has the same placeholder for every character of a script.
    files = sorted(file for file, name in names.items() if "lastresort" not in name)
    yield from (file for file in files if "regular" in names[file])
    yield from (file for file in files if "regular" not in names[file])
