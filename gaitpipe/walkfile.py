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
from typing import IO, Any, NamedTuple, get_args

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
_BYTES_PER_CHARACTER = 4
_HEADER_BYTES = 256
"""More than the header of an array takes in an archive."""
_LARGEST_NUMBER = np.float64(1e9)
_YEARS = range(100, 9900)
"""Any frame's time can be added to a date in these years without leaving the calendar."""

_Arrays = Mapping[str, Any]


class _Layout(NamedTuple):
    """How one of the arrays is stored."""

    dtype: type
    """The type in which it is written."""
    kinds: str
    """NumPy's letters for the kinds of element that it may have when it is read."""
    dimensions: int


_LAYOUTS = {
    "format": _Layout(np.int64, "iu", 0),
    "extractor": _Layout(np.int64, "iu", 0),
    "times": _Layout(np.float64, "f", 1),
    "boxes": _Layout(np.float64, "fiu", 2),
    "phase": _Layout(np.float64, "f", 1),
    "mask_shapes": _Layout(np.int32, "iu", 2),
    "mask_pixels": _Layout(np.uint8, "u", 1),
    "heading": _Layout(str, "U", 0),
    "mirrored": _Layout(bool, "b", 0),
    "quality": _Layout(np.float64, "f", 0),
    "accompanied": _Layout(bool, "b", 0),
    "source": _Layout(str, "U", 0),
    "digest": _Layout(str, "U", 0),
    "refined": _Layout(bool, "b", 1),
    "real_time": _Layout(bool, "b", 0),
    "to_upright": _Layout(np.float64, "f", 3),
    "picture_size": _Layout(np.int32, "iu", 1),
    "recorded": _Layout(str, "U", 0),
    "stride": _Layout(np.float64, "f", 1),
    "doubt": _Layout(str, "U", 0),
    "outfit": _Layout(np.float32, "f", 2),
    "backdrop": _Layout(np.int8, "i", 2),
    "trouble": _Layout(str, "U", 0),
}
_EMPTY_SHAPES = {0: (), 1: (0,), 2: (0, 2), 3: (0, 2, 2)}
"""The shape that stands for an unknown value, by the number of dimensions."""
_MOST_VALUES = {"refined": 1, "stride": 1, "picture_size": 2}

_ADDED_IN_FORMAT: dict[int, dict[str, object]] = {
    2: {
        "refined": None,
        "real_time": True,
        "to_upright": None,
        "picture_size": None,
        "recorded": "",
    },
    3: {"stride": None, "doubt": "", "outfit": None, "backdrop": None, "trouble": ""},
}
"""The arrays that each format added, and what an older file is taken to hold in them."""

_PARSING_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    tokenize.TokenError,
    EOFError,
    MemoryError,
    OSError,
    OverflowError,
    RuntimeError,  # The archive is encrypted, or its compression is unknown.
    SyntaxError,
    TypeError,
    ValueError,
)
"""What zipfile and NumPy raise on damaged data."""


class WalkFormatError(GaitpipeError):
    """Data is not a walk that this version can read."""


def save_walk(walk: Walk, path: str | PathLike[str]) -> None:
    """Write `walk` to `path`, for its owner only."""
    write_bytes(Path(path), encode_walk(walk))


def load_walk(path: str | PathLike[str]) -> Walk:
    """Read a walk file, which may come from anywhere, or raise `WalkFormatError`."""
    path = Path(path)
    try:
        check_file(path)
        with reading(path), path.open("rb") as file:
            return decode_walk(file, name=path.name, remedy="Make it again from its clip.")
    except UnreadableError as error:
        raise WalkFormatError(str(error)) from error


def encode_walk(walk: Walk) -> bytes:
    """Return the content of a walk's file. It raises if `decode_walk` would refuse that."""
    not_attributes = {
        "format": FORMAT_VERSION,
        "mask_shapes": [mask.shape for mask in walk.masks],
        "mask_pixels": np.concatenate([mask.ravel() for mask in walk.masks]),
    }
    arrays = {}
    for key in _LAYOUTS:
        value = not_attributes[key] if key in not_attributes else getattr(walk, key)
        arrays[key] = _as_array(key, value)
    try:
        _check_unpacked_size(sum(array.nbytes + _HEADER_BYTES for array in arrays.values()))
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
                    f"{name} was written by a newer gaitpipe (walk format {version}). "
                    "Upgrade gaitpipe."
                )
            arrays = _read_arrays(archive, version)
        _check_values(arrays)
        walk = _assemble(arrays)
        if version < 3:
            walk = _with_stride(walk)
        if version < 2:
            walk = _stood_upright(walk)
    except _PARSING_ERRORS as error:
        message = f"{name} is damaged or is not a walk file ({error}). {remedy}"
        raise WalkFormatError(message) from error
    return walk


def _as_array(key: str, value: object) -> Any:
    """Return a value as it is stored. None, for unknown, becomes an empty array."""
    layout = _LAYOUTS[key]
    if value is None:
        value = np.zeros(_EMPTY_SHAPES[layout.dimensions])
    return np.array(value, layout.dtype, ndmin=layout.dimensions)


def _with_stride(walk: Walk) -> Walk:
    """Measure the stride, which formats 1 and 2 lack, as if the camera had stood still."""
    if walk.heading != "sideways":
        return walk
    return replace(walk, stride=stride_length(walk.masks, walk.boxes, walk.phase))


def _stood_upright(walk: Walk) -> Walk:
    """Work out the correction for a tilted camera, which format 1 lacks.

    Without it, an old walk would not match new ones from the same camera.
    """
    as_filmed = walk.silhouettes[:, :, ::-1] if walk.mirrored else walk.silhouettes
    return replace(walk, to_upright=maps_to_upright(as_filmed, walk.phase, walk.boxes, middle=None))


def _check_unpacked_size(size: int) -> None:
    if size > MAX_BYTES:
        raise ValueError(f"it unpacks to more than {MAX_BYTES // 2**20} MB")


def _read_arrays(archive: zipfile.ZipFile, version: int) -> _Arrays:
    """Return all the arrays of the current format, with defaults for those that came later."""
    arrays: dict[str, Any] = {}
    for added_in, defaults in _ADDED_IN_FORMAT.items():
        if added_in > version:
            arrays |= {key: _as_array(key, value) for key, value in defaults.items()}
    for key in _LAYOUTS:
        if key not in arrays:
            arrays[key] = _read_array(archive, key)
    return arrays


def _read_array(archive: zipfile.ZipFile, key: str) -> NDArray[Any]:
    """Read one array. Unlike `np.load`, this trusts nothing that the file says of its size."""
    if f"{key}.npy" not in archive.namelist():
        raise ValueError(f"it has no `{key}`")
    member = archive.getinfo(f"{key}.npy")
    # With any other compression, zipfile may unpack without bound before it checks the size.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError("it is not compressed as NumPy does it")
    with archive.open(member) as file:
        # Later versions of .npy allow headers of gigabytes.
        if np.lib.format.read_magic(file) != (1, 0):
            raise ValueError(f"`{key}` is not a plain array")
        shape, fortran_order, dtype = np.lib.format.read_array_header_1_0(file)
        layout = _LAYOUTS[key]
        if dtype.kind not in layout.kinds or len(shape) != layout.dimensions:
            raise ValueError(f"`{key}` has the wrong type or shape")
        # The size is that of the data that is there, whatever the header claims.
        values = np.frombuffer(file.read(member.file_size), dtype)
    return values.reshape(shape, order="F" if fortran_order else "C")


def _check_values(arrays: _Arrays) -> None:
    """Check what `Walk` doesn't: that the parts agree, and that none is large enough to do harm."""
    for key in ("mask_shapes", "times", "boxes", "phase"):
        if not 2 <= len(arrays[key]) <= MAX_FRAMES:
            raise ValueError(f"it must have 2 to {MAX_FRAMES} frames")
    _check_masks(arrays["mask_shapes"], arrays["mask_pixels"])
    _check_text(arrays)
    _check_numbers(arrays)
    recorded = str(arrays["recorded"])
    if recorded and datetime.fromisoformat(recorded).year not in _YEARS:
        raise ValueError("its time of recording is out of range")


def _check_masks(shapes: NDArray[Any], pixels: NDArray[Any]) -> None:
    if shapes.shape[1] != 2 or shapes.min() < 1 or shapes.max() > MAX_MASK_SIDE:
        raise ValueError(f"its masks must be 1 to {MAX_MASK_SIDE} pixels a side")
    areas = shapes.prod(axis=1, dtype=np.int64)
    if pixels.dtype != np.uint8 or areas.sum() != pixels.size:
        raise ValueError("its masks don't match their shapes")


def _check_text(arrays: _Arrays) -> None:
    for key, layout in _LAYOUTS.items():
        if layout.dtype is str and arrays[key].nbytes > _BYTES_PER_CHARACTER * _LONGEST_TEXT:
            raise ValueError("its text is too long")
    if str(arrays["heading"]) not in get_args(Heading):
        raise ValueError("its heading is unknown")


def _check_numbers(arrays: _Arrays) -> None:
    for key in ("format", "extractor"):
        if not 0 < int(arrays[key]) < _LARGEST_NUMBER:
            raise ValueError("its versions are impossible")
    for key in ("times", "boxes", "phase"):
        if not (np.abs(arrays[key]) < _LARGEST_NUMBER).all():
            raise ValueError("its times, boxes or phases are out of range")
    phase = arrays["phase"]
    cycles = float(phase[-1]) - float(phase[0])
    if cycles > len(phase):
        raise ValueError("it has more cycles than frames")
    for key, most in _MOST_VALUES.items():
        if len(arrays[key]) > most:
            raise ValueError(f"`{key}` has too many values")


def _assemble(arrays: _Arrays) -> Walk:
    """Make a walk of arrays that have been checked. An empty one stands for None."""
    scalars = {key: array.item() for key, array in arrays.items() if array.ndim == 0}
    del scalars["format"]
    return Walk(
        **scalars,
        times=arrays["times"].astype(np.float64),
        boxes=arrays["boxes"].astype(np.float64),
        phase=arrays["phase"].astype(np.float64),
        masks=_split_masks(arrays["mask_pixels"], arrays["mask_shapes"].astype(np.int64)),
        refined=arrays["refined"].item() if arrays["refined"].size else None,
        stride=arrays["stride"].item() if arrays["stride"].size else None,
        to_upright=arrays["to_upright"].astype(np.float64) if arrays["to_upright"].size else None,
        outfit=arrays["outfit"] if arrays["outfit"].size else None,
        backdrop=arrays["backdrop"].astype(np.int8) if arrays["backdrop"].size else None,
        picture_size=tuple(arrays["picture_size"].tolist()) or None,
    )


def _split_masks(pixels: NDArray[Any], shapes: NDArray[Any]) -> tuple[NDArray[Any], ...]:
    ends = shapes.prod(axis=1).cumsum()
    pieces = np.split(pixels, ends[:-1])
    return tuple(piece.reshape(shape) for piece, shape in zip(pieces, shapes, strict=True))
