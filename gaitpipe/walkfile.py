"""Store one walk as a NumPy `.npz` archive of plain arrays. docs/formats.md describes it."""

import io
import tokenize
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from os import PathLike
from pathlib import Path
from typing import IO, Any, get_args

import numpy as np
from numpy.typing import NDArray

from .errors import GaitpipeError
from .output.files import write_bytes
from .stages.decode.footage import UnreadableError, check_file, reading
from .stages.gait.measures import stride_length
from .stages.gait.upright import maps_to_upright
from .stages.walk import MAX_MASK_SIDE, Heading, Walk

FORMAT_VERSION = 3
MAX_BYTES = 256 * 2**20
"""The most that a walk file may unpack to."""
MAX_FRAMES = 20_000

_LONGEST_TEXT = 32_768
_LARGEST_NUMBER = np.float64(1e9)
_YEARS = range(100, 9900)
"""Any frame's time can be added to a date in these years without leaving the calendar."""
# The type in which each array is written, the kinds of element that it may have, and its dimensions.
_ARRAYS: dict[str, tuple[type, str, int]] = {
    "format": (np.int64, "iu", 0),
    "extractor": (np.int64, "iu", 0),
    "times": (np.float64, "f", 1),
    "boxes": (np.float64, "fiu", 2),
    "phase": (np.float64, "f", 1),
    "mask_shapes": (np.int32, "iu", 2),
    "mask_pixels": (np.uint8, "u", 1),
    "heading": (str, "U", 0),
    "mirrored": (bool, "b", 0),
    "quality": (np.float64, "f", 0),
    "accompanied": (bool, "b", 0),
    "source": (str, "U", 0),
    "digest": (str, "U", 0),
    "refined": (bool, "b", 1),
    "real_time": (bool, "b", 0),
    "to_upright": (np.float64, "f", 3),
    "picture_size": (np.int32, "iu", 1),
    "recorded": (str, "U", 0),
    "stride": (np.float64, "f", 1),
    "doubt": (str, "U", 0),
    "outfit": (np.float32, "f", 2),
    "backdrop": (np.int8, "i", 2),
    "trouble": (str, "U", 0),
}
# The arrays that each format added, and what an older file is taken to hold in them.
_ADDED: dict[int, dict[str, object]] = {
    2: {
        "refined": None,
        "real_time": True,
        "to_upright": None,
        "picture_size": None,
        "recorded": "",
    },
    3: {"stride": None, "doubt": "", "outfit": None, "backdrop": None, "trouble": ""},
}
# What zipfile and NumPy raise on damaged data. RuntimeError covers encryption and unknown compression.
_PARSING_ERRORS = (
    *(zipfile.BadZipFile, zlib.error, tokenize.TokenError, EOFError, MemoryError, OSError),
    *(OverflowError, RuntimeError, SyntaxError, TypeError, ValueError),
)


class WalkFormatError(GaitpipeError):
    """Data is not a walk that this version can read."""


def save_walk(walk: Walk, path: str | PathLike[str]) -> None:
    """Write `walk` to `path`, for its owner only."""
    write_bytes(Path(path), encode_walk(walk))


def load_walk(path: str | PathLike[str]) -> Walk:
    """Read a walk file, which may come from anywhere. Raises `WalkFormatError` if that can't be done."""
    path = Path(path)
    try:
        check_file(path)
        with reading(path), path.open("rb") as file:
            return decode_walk(file, name=path.name, remedy="Make it again from its clip.")
    except UnreadableError as error:
        raise WalkFormatError(str(error)) from error


def encode_walk(walk: Walk) -> bytes:
    values = {key: getattr(walk, key, None) for key in _ARRAYS} | {
        "format": FORMAT_VERSION,
        "mask_shapes": [mask.shape for mask in walk.masks],
        "mask_pixels": np.concatenate([mask.ravel() for mask in walk.masks]),
    }
    arrays = {key: _as_array(key, value) for key, value in values.items()}
    try:
        # Never write what would be refused when it is read.
        _check_unpacked_size(sum(array.nbytes + 256 for array in arrays.values()))
        _check_values(arrays)
    except ValueError as error:
        raise WalkFormatError(f"{walk!r} can't be stored: {error}. Use a shorter clip.") from error
    buffer = io.BytesIO()
    np.savez_compressed(buffer, **arrays)
    return buffer.getvalue()


def decode_walk(file: IO[bytes], *, name: str, remedy: str) -> Walk:
    """Read and validate a walk. Errors call it `name`, and suggest `remedy` if it is damaged."""
    try:
        with zipfile.ZipFile(file) as archive:
            _check_unpacked_size(sum(member.file_size for member in archive.infolist()))
            version = int(_read_array(archive, "format"))
            if version > FORMAT_VERSION:
                raise WalkFormatError(
                    f"{name} was written by a newer gaitpipe (walk format {version}). Upgrade gaitpipe."
                )
            later = [added for since, added in _ADDED.items() if since > version]
            implied = {
                key: _as_array(key, value) for added in later for key, value in added.items()
            }
            arrays = implied | {
                key: _read_array(archive, key) for key in _ARRAYS if key not in implied
            }
        _check_values(arrays)
        walk = _assemble(arrays)
        if version < 3:
            walk = _with_stride(walk)
        return _stood_upright(walk) if version == 1 else walk
    except _PARSING_ERRORS as error:
        raise WalkFormatError(
            f"{name} is damaged or is not a walk file ({error}). {remedy}"
        ) from error


def _as_array(key: str, value: object) -> Any:
    """What is unknown becomes an empty array."""
    dtype, _, dimensions = _ARRAYS[key]
    return np.array(
        np.zeros((0, 2, 2)[:dimensions]) if value is None else value, dtype, ndmin=dimensions
    )


def _with_stride(walk: Walk) -> Walk:
    """Older formats don't tell how the camera moved, so it is taken to have stood still."""
    if walk.heading != "sideways":
        return walk
    return replace(walk, stride=stride_length(walk.masks, walk.boxes, walk.phase))


def _stood_upright(walk: Walk) -> Walk:
    """Format 1 has no correction for a tilted camera. Its walks need one to match new walks from there."""
    as_filmed = walk.silhouettes[:, :, ::-1] if walk.mirrored else walk.silhouettes
    return replace(walk, to_upright=maps_to_upright(as_filmed, walk.phase, walk.boxes, middle=None))


def _check_unpacked_size(size: int) -> None:
    if size > MAX_BYTES:
        raise ValueError(f"it unpacks to more than {MAX_BYTES >> 20} MB")


def _read_array(archive: zipfile.ZipFile, key: str) -> NDArray[Any]:
    if f"{key}.npy" not in archive.namelist():
        raise ValueError(f"it has no `{key}`")
    member = archive.getinfo(f"{key}.npy")
    # zipfile stops at a member's stated size, but unpacks other methods without bound before it does.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError("it is not compressed as NumPy does it")
    with archive.open(member) as file:
        # Later versions of .npy allow headers of gigabytes.
        if np.lib.format.read_magic(file) != (1, 0):
            raise ValueError(f"`{key}` is not a plain array")
        shape, fortran_order, dtype = np.lib.format.read_array_header_1_0(file)
        _, kinds, dimensions = _ARRAYS[key]
        if dtype.kind not in kinds or len(shape) != dimensions:
            raise ValueError(f"`{key}` has the wrong type or shape")
        # Sized by the data that is there, not by what the header claims.
        values = np.frombuffer(file.read(member.file_size), dtype)
    return values.reshape(shape, order="F" if fortran_order else "C")


def _check_values(arrays: Mapping[str, Any]) -> None:
    """Check what `Walk` doesn't: that the parts agree, and that nothing is large enough to do harm."""
    shapes, pixels, phase = arrays["mask_shapes"], arrays["mask_pixels"], arrays["phase"]
    if not all(
        2 <= len(arrays[key]) <= MAX_FRAMES for key in ("mask_shapes", "times", "boxes", "phase")
    ):
        raise ValueError(f"it must have 2 to {MAX_FRAMES} frames")
    if shapes.shape[1] != 2 or shapes.min() < 1 or shapes.max() > MAX_MASK_SIDE:
        raise ValueError(f"its masks must be 1 to {MAX_MASK_SIDE} pixels a side")
    if pixels.dtype != np.uint8 or shapes.prod(axis=1, dtype=np.int64).sum() != pixels.size:
        raise ValueError("its masks don't match their shapes")
    if any(arrays[key].nbytes > 4 * _LONGEST_TEXT for key in _ARRAYS if _ARRAYS[key][0] is str):
        raise ValueError("its text is too long")
    if str(arrays["heading"]) not in get_args(Heading):
        raise ValueError("its heading is unknown")
    if not all(0 < int(arrays[key]) < _LARGEST_NUMBER for key in ("format", "extractor")):
        raise ValueError("its versions are impossible")
    if not all(
        (np.abs(arrays[key]) < _LARGEST_NUMBER).all() for key in ("times", "boxes", "phase")
    ):
        raise ValueError("its times, boxes or phases are out of range")
    if float(phase[-1]) - float(phase[0]) > len(phase):
        raise ValueError("it has more cycles than frames")
    for key, most in {"refined": 1, "stride": 1, "picture_size": 2}.items():
        if len(arrays[key]) > most:
            raise ValueError(f"`{key}` has too many values")
    if (recorded := str(arrays["recorded"])) and datetime.fromisoformat(
        recorded
    ).year not in _YEARS:
        raise ValueError("its time of recording is out of range")


def _assemble(arrays: Mapping[str, Any]) -> Walk:
    shapes = arrays["mask_shapes"].astype(np.int64)
    pieces = np.split(arrays["mask_pixels"], shapes.prod(axis=1).cumsum()[:-1])
    return Walk(
        **{
            key: array.item() for key, array in arrays.items() if not array.ndim and key != "format"
        },
        **{key: arrays[key].astype(np.float64) for key in ("times", "boxes", "phase")},
        masks=tuple(piece.reshape(shape) for piece, shape in zip(pieces, shapes, strict=True)),
        refined=arrays["refined"].item() if arrays["refined"].size else None,
        stride=arrays["stride"].item() if arrays["stride"].size else None,
        to_upright=arrays["to_upright"].astype(np.float64) if arrays["to_upright"].size else None,
        outfit=arrays["outfit"] if arrays["outfit"].size else None,
        backdrop=arrays["backdrop"].astype(np.int8) if arrays["backdrop"].size else None,
        picture_size=tuple(arrays["picture_size"].tolist()) or None,
    )
