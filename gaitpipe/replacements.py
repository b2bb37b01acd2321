"""Fit a user's own stages in: check what they give, name them in errors, and notice edits."""

import hashlib
import inspect
import math
import secrets
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from .errors import GaitpipeError
from .stages.arrays import Floats, Gray, as_gray, as_mask
from .stages.background.plain import plain_background
from .stages.frame import Background, Frame, Pyramid

ARRAY_STAGES = ("gray", "period")
"""These can be replaced only by a function of arrays."""
FRAME_STAGES = ("bars", "steady")
"""These can be replaced only by a generator of frames. The remaining stages take either."""
LONGEST_PERIOD = 10
"""Seconds. A period beyond this, and beyond twice its pass, must have been counted in frames."""


@dataclass(frozen=True)
class Replacement:
    """A user's function that replaces a stage.

    A generator of frames is run by `frames`. A function of arrays is run by `gray`, `background`,
    `mask` or `period`, whichever fits its stage.
    """

    name: str
    """The name of the stage that it replaces."""
    function: Callable[..., Any]

    @property
    def takes_frames(self) -> bool:
        """Whether it is a generator of frames, rather than a function of arrays."""
        if self.name in ARRAY_STAGES:
            return False
        if self.name in FRAME_STAGES:
            return True
        if inspect.isgeneratorfunction(self.function):
            return True
        # It may be an object that is called like a function.
        return inspect.isgeneratorfunction(type(self.function).__call__)

    def gray(self, picture: Gray) -> Gray:
        if picture.ndim == 2:
            picture = cv2.cvtColor(picture, cv2.COLOR_GRAY2RGB)
        return as_gray(self._checked(self._call(picture), picture.shape[:2]))

    def background(self, frames: Gray) -> Gray:
        return as_gray(self._checked(self._call(frames), frames.shape[1:]))

    def mask(self, *given: Gray) -> Gray:
        return as_mask(self._checked(self._call(*given), given[0].shape))

    def period(self, silhouettes: Gray, times: Floats) -> float:
        seconds = float(self._checked(self._call(silhouettes, times), ()))
        shortest = 2 * np.median(np.diff(times))
        longest = max(LONGEST_PERIOD, 2 * np.ptp(times))
        if not (math.isnan(seconds) or shortest <= seconds <= longest):
            raise self._error(f"gave {seconds:g}. It must give the seconds of a cycle, or NaN")
        return seconds

    def frames(self, frames: Iterator[Frame]) -> Iterator[Frame]:
        """Run it as a generator. Errors of earlier stages pass through, and aren't blamed on it."""
        earlier_errors: list[Exception] = []

        def noting_errors() -> Iterator[Frame]:
            try:
                yield from frames
            except Exception as error:
                earlier_errors.append(error)
                raise

        def blaming_errors() -> Iterator[Frame]:
            try:
                yield from self.function(noting_errors())
            except Exception as error:
                if error in earlier_errors:
                    raise
                raise self._raised(error) from error

        return map(self._completed, blaming_errors())

    @property
    def digest(self) -> str:
        """A hash that changes with its file, its code, and the values that it holds or uses."""
        import cloudpickle

        routine = _inside_partial(self.function)
        # A function that can be imported is pickled by its name alone, without its globals.
        used = inspect.getclosurevars(routine).globals if inspect.isfunction(routine) else {}
        try:
            state = cloudpickle.dumps((self.function, sorted(used.items())))
        except Exception:  # Other people's objects can raise anything.
            state = secrets.token_bytes()  # Then no earlier result can be trusted.
        return hashlib.sha256(source_of(self.function) + state).hexdigest()[:16]

    def _call(self, *arrays: Gray) -> object:
        try:
            # The arrays are used again, so it may change only copies.
            return self.function(*(array.copy() for array in arrays))
        except Exception as error:
            raise self._raised(error) from error

    def _completed(self, frame: object) -> Frame:
        """Check a frame that it yielded, and bring plain arrays into the form later stages need."""
        if not isinstance(frame, Frame):
            raise self._error(f"yielded {_kind(frame)}. It must yield the frames that it gets")
        if self.name == "background" and not isinstance(frame.background, Background):
            frame.background = plain_background(self._scene(frame.background, frame.picture))
        if self.name in ("subtract", "morphology"):
            frame.motion = as_mask(self._checked(frame.motion, frame.picture.small.shape))
        return frame

    def _scene(self, given: Any, like: Pyramid) -> Pyramid:
        """Return the empty scene in both of a frame's sizes. It may be given in either."""
        shape = like.small.shape if np.shape(given) == like.small.shape else like.full.shape
        picture = as_gray(self._checked(given, shape))
        height, width = like.full.shape
        return Pyramid.of(cv2.resize(picture, (width, height)))

    def _checked(self, result: Any, shape: tuple[int, ...]) -> Floats:
        """Return what it gave as an array, or raise unless that is numbers of this shape."""
        is_numbers = isinstance(result, np.ndarray | np.number | int | float)
        if not is_numbers or np.shape(result) != shape:
            wanted = f"an array of the shape {shape}" if shape else "a number"
            raise self._error(f"gave {_kind(result)}. It must give {wanted}")
        return np.asarray(result)

    def _raised(self, error: Exception) -> GaitpipeError:
        return self._error(f"raised {type(error).__name__}: {error}")

    def _error(self, problem: str) -> GaitpipeError:
        own_name = getattr(self.function, "__qualname__", type(self.function).__name__)
        return GaitpipeError(f"Your {self.name!r} stage, {own_name}, {problem}.", "bad_stage")


def source_of(function: Any) -> bytes:
    """Return the content of the file that defines a callable, or nothing if it was typed in."""
    function = _inside_partial(function)
    definition = function if inspect.isroutine(function) else type(function)
    try:
        return Path(inspect.getfile(definition)).read_bytes()
    except (OSError, TypeError):
        return b""


def _inside_partial(function: Any) -> Any:
    return getattr(function, "func", function)


def _kind(value: object) -> str:
    if isinstance(value, np.ndarray):
        return f"an array of the shape {value.shape}"
    return "nothing" if value is None else f"a {type(value).__name__}"
