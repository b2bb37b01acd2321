"""Read one picture file."""

import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image, ImageChops, ImageOps

from ..arrays import Gray
from .footage import DecodedFrame, Footage, UnreadableError, check_file, check_size, too_large

_FORMATS = ("PNG", "JPEG", "BMP", "PPM", "TIFF", "WEBP")


class Still(Footage):
    """A single photograph, such as one of the empty scene."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def __iter__(self) -> Iterator[DecodedFrame]:
        image = load_image(self._path)
        yield DecodedFrame(0.0, to_luma(image, white=white_level([image])))


def load_image(path: Path) -> Image.Image:
    """Return the picture, decoded and turned as its EXIF data says."""
    check_file(path)
    try:
        # Pillow warns of odd metadata, which is harmless, and of huge pictures, which are refused here.
        with warnings.catch_warnings(action="ignore"), path.open("rb") as file:
            image = Image.open(file, formats=_FORMATS)
            check_size(path, *image.size)
            image.load()
            ImageOps.exif_transpose(image, in_place=True)
            return image
    except Image.DecompressionBombError as error:
        raise too_large(path) from error
    except (OSError, SyntaxError, ValueError) as error:
        raise UnreadableError.of(path, "is damaged or is not a picture. Copy or export it again.") from error


def white_level(images: list[Image.Image]) -> float:
    """Return the value to show as white in deep pictures, which seldom fill their 16 or 32 bits."""
    return max((float(np.max(np.asarray(image))) for image in images if _is_deep(image)), default=0) or 1


def to_luma(image: Image.Image, *, white: float) -> Gray:
    if _is_deep(image):
        scaled = np.nan_to_num(np.asarray(image, np.float32) * (255 / white))
        return np.asarray(scaled.clip(0, 255).round(), np.uint8)
    return np.asarray((image.convert("RGBA") if image.mode == "P" else image).convert("L"))


def to_rgb(image: Image.Image, *, white: float) -> Gray:
    if _is_deep(image):
        return np.dstack([to_luma(image, white=white)] * 3)
    return np.asarray(image.convert("RGBA").convert("RGB"))


def to_strength(image: Image.Image, *, white: float) -> Gray:
    """Return how strongly each pixel is painted. Unlike luma, this is the same for every colour of mask."""
    if _is_deep(image) or image.mode in ("1", "L"):
        return to_luma(image, white=white)
    red, green, blue, alpha = image.convert("RGBA").split()
    if alpha.getextrema()[0] != alpha.getextrema()[1]:
        return np.asarray(alpha)
    return np.asarray(ImageChops.lighter(ImageChops.lighter(red, green), blue))


def _is_deep(image: Image.Image) -> bool:
    return image.mode.startswith(("I", "F"))
