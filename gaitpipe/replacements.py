"""Make a user's own stages fit in: check what they give, name them in errors, and notice edits."""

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
FRAME_STAGES = ("bars", "steady")
"""These have only one form. Any other stage is a function of arrays, unless it is a generator."""
LONGEST_PERIOD = 10
"""Seconds. A period beyond this, and beyond twice its pass, was counted in frames."""


@dataclass(frozen=True)
class Replacement:
    name: str
    """That of the stage that it replaces."""
    function: Callable[..., Any]

    @property
    def takes_frames(self) -> bool:
        if self.name in ARRAY_STAGES + FRAME_STAGES:
            return self.name in FRAME_STAGES
        return any(map(inspect.isgeneratorfunction, (self.function, type(self.function).__call__)))

    def gray(self, picture: Gray) -> Gray:
        if picture.ndim == 2:
            picture = cv2.cvtColor(picture, cv2.COLOR_GRAY2RGB)
        return as_gray(self._of_shape(self._call(picture), picture.shape[:2]))

    def background(self, frames: Gray) -> Gray:
        return as_gray(self._of_shape(self._call(frames), frames.shape[1:]))

    def mask(self, *given: Gray) -> Gray:
        return as_mask(self._of_shape(self._call(*given), given[0].shape))

    def period(self, silhouettes: Gray, times: Floats) -> float:
        seconds = float(self._of_shape(self._call(silhouettes, times), ()))
        shortest = 2 * np.median(np.diff(times))
        longest = max(LONGEST_PERIOD, 2 * np.ptp(times))
        if not (math.isnan(seconds) or shortest <= seconds <= longest):
            raise self._error(f"gave {seconds:g}. It must give the seconds of a cycle, or NaN")
        return seconds

    def frames(self, frames: Iterator[Frame]) -> Iterator[Frame]:
        """Run it as a generator. Earlier stages' errors pass through it, and aren't its own."""
        earlier_errors: list[Exception] = []

        def watched() -> Iterator[Frame]:
            try:
                yield from frames
            except Exception as error:
                earlier_errors.append(error)
                raise

        def made() -> Iterator[Frame]:
            try:
                yield from self.function(watched())
            except Exception as error:
                if error in earlier_errors:
                    raise
                raise self._raised(error) from error

        return map(self._completed, made())

    @property
    def digest(self) -> str:
        """Changes with its file, its code, and the values that it holds or refers to."""
        import cloudpickle

        routine = getattr(self.function, "func", self.function)
        # A function that can be imported is pickled by its name alone, without its globals.
        referred = inspect.getclosurevars(routine).globals if inspect.isfunction(routine) else {}
        try:
            state = cloudpickle.dumps((self.function, sorted(referred.items())))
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
        """The frame that it yielded, with any plain array in the form that later stages need."""
        if not isinstance(frame, Frame):
            raise self._error(f"yielded {_kind(frame)}. It must yield the frames that it gets")
        if self.name == "background" and not isinstance(frame.background, Background):
            frame.background = plain_background(self._scene(frame.background, frame.picture))
        if self.name in ("subtract", "morphology"):
            frame.motion = as_mask(self._of_shape(frame.motion, frame.picture.small.shape))
        return frame

    def _scene(self, given: Any, like: Pyramid) -> Pyramid:
        """A picture of either of the frame's two sizes, in both."""
        shape = like.small.shape if np.shape(given) == like.small.shape else like.full.shape
        picture = as_gray(self._of_shape(given, shape))
        return Pyramid.of(cv2.resize(picture, like.full.shape[::-1]))

    def _of_shape(self, result: Any, shape: tuple[int, ...]) -> Floats:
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
    """The file that defines it, or nothing for code that was typed in."""
    function = getattr(function, "func", function)
    try:
        return Path(
            inspect.getfile(function if inspect.isroutine(function) else type(function))
        ).read_bytes()
    except (OSError, TypeError):
        return b""


def _kind(value: object) -> str:
    if isinstance(value, np.ndarray):
        return f"an array of the shape {value.shape}"
    return "nothing" if value is None else f"a {type(value).__name__}"
