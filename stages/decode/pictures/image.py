"""Read one picture file."""

import struct
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image, ImageChops, ImageOps

from ...arrays import Gray
from ...chroma import Chroma
from ..bit_depth import Levels
from ..footage import DecodedFrame, Footage, UnreadableError, check_file, check_size, too_large

FORMATS = ("PNG", "JPEG", "BMP", "PPM", "TIFF", "WEBP", "GIF")


class Still(Footage):
    """A single photograph, such as one of the empty scene."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def __iter__(self) -> Iterator[DecodedFrame]:
        image = load_image(self._path)
        yield DecodedFrame(0.0, to_luma(image, levels_of([image])), to_chroma(image))


def load_image(path: Path) -> Image.Image:
    """Return the picture, decoded and turned as its EXIF data says."""
    check_file(path)
    with decoding(path), path.open("rb") as file:
        image = Image.open(file, formats=FORMATS)
        check_size(path, *image.size)
        image.load()
        ImageOps.exif_transpose(image, in_place=True)
        return image


@contextmanager
def decoding(path: Path) -> Iterator[None]:
    """Report Pillow's failures as `UnreadableError`."""
    try:
        # Pillow warns of odd metadata, which is harmless, and of huge pictures, which we refuse.
        with warnings.catch_warnings(action="ignore"):
            yield
    except Image.DecompressionBombError as error:
        raise too_large(path) from error
    except (OSError, SyntaxError, ValueError, TypeError, LookupError, struct.error) as error:
        problem = "is damaged or is not a picture. Copy or export it again."
        raise UnreadableError.of(path, problem) from error


def levels_of(images: Iterable[Image.Image]) -> Levels:
    """Return the black and the white of those pictures that have more than 8 bits."""
    return Levels.of(np.asarray(image) for image in images if is_deep(image))


def to_luma(image: Image.Image, levels: Levels) -> Gray:
    if is_deep(image):
        return levels.to_gray(np.asarray(image))
    if image.mode == "P":
        image = image.convert("RGBA")  # A palette may have transparency, which "L" can't take.
    return np.asarray(image.convert("L"))


def to_chroma(image: Image.Image) -> Chroma | None:
    if Image.getmodebase(image.mode) == "L":
        return None
    if image.mode != "RGB":
        image = image.convert("RGBA").convert("RGB")
    return Chroma.of_rgb(np.asarray(image))


def to_rgb(image: Image.Image, levels: Levels) -> Gray:
    if is_deep(image):
        return np.dstack([to_luma(image, levels)] * 3)
    return np.asarray(image.convert("RGBA").convert("RGB"))


def to_strength(image: Image.Image, levels: Levels) -> Gray:
    """Return how strongly each pixel is painted. Unlike luma, that is alike for every colour."""
    if is_deep(image) or image.mode in ("1", "L"):
        return to_luma(image, levels)
    red, green, blue, alpha = image.convert("RGBA").split()
    least_opaque, most_opaque = alpha.getextrema()
    if least_opaque != most_opaque:
        return np.asarray(alpha)
    return np.asarray(ImageChops.lighter(ImageChops.lighter(red, green), blue))


def is_deep(image: Image.Image) -> bool:
    """Whether it has 16 or 32 bits of grey."""
    return image.mode.startswith(("I", "F"))
