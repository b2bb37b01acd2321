"""Fourier-weighted templates (Ben and others, 2013): one cycle, summed with complex weights."""

import math
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from ..walk import Walk
from .lines import FUNCTIONALS, fan_beam, hough, trace
from .phase import fold

CYCLE_LENGTH = 25
"""Frames in the folded cycle: about what the paper's 25 fps gave, whatever the clip's own rate."""


def fourier_weights(frames: int, k: float) -> Floats:
    """Return each frame's complex weight in (1/N) ∫ F(t) (1 + j + exp(jwt)) dt, from t = 1 to N.

    N is `frames`, w is kπ / 16N, and F is interpolated linearly between frames.
    """
    w = k * np.pi / (16 * frames)
    turns = np.exp(1j * w * np.arange(1, frames + 1))
    # A frame's share of F rises from 0 to 1 over the interval before it, and falls over the next.
    # `falling` is ∫ (1 - s) exp(jws) ds from 0 to 1. The rising integral is its mirror image.
    falling = (1 + 1j * w - np.exp(1j * w)) / w**2
    weights = np.zeros(frames, complex)
    weights[:-1] += (1 + 1j) / 2 + turns[:-1] * falling
    weights[1:] += (1 + 1j) / 2 + turns[1:] * np.conj(falling)
    return weights / frames


def fourier_template(features: Floats, phase: Floats, k: float = 5) -> Floats:
    """Return the frames' features summed over one gait cycle, each with its complex weight.

    The weight is 1 + cos(wt) + j(1 + sin(wt)). Its constants keep the body's shape, and its
    sinusoids the order of the poses. It is halved, so that no part of it exceeds 1.

    Args:
        features: (n, ...): the silhouettes themselves, or some transform of each.
        phase: (n,) each frame's place in the gait, in cycles.
        k: Over one cycle the weight turns by k times 11.25°.
    """
    weights = fourier_weights(CYCLE_LENGTH, k) @ fold(phase, length=CYCLE_LENGTH)
    return np.tensordot(weights / 2, features, axes=1)


@dataclass(frozen=True, kw_only=True)
class Fourier:
    """Fourier-weighted sum of the silhouettes.

    Gives (1, 64, 128): the real part, and beside it the imaginary part.
    """

    k: float = 5
    """Over one cycle the weight turns by k times 11.25°. More keeps more motion."""

    def __post_init__(self) -> None:
        if not (_is_number(self.k) and 0.01 <= self.k <= 128):
            raise ValueError(f"k must be a number from 0.01 to 128, not {self.k!r}")

    def __call__(self, walk: Walk) -> Floats:
        frames = walk.silhouettes / np.float32(255)
        if self.linear:
            # A linear feature commutes with the sum, so it is taken once, and not of each frame.
            total = fourier_template(frames, walk.phase, self.k)
            parts = [self.feature(total.real), self.feature(total.imag)]
        else:
            features = np.array([self.feature(frame) for frame in frames])
            total = fourier_template(features, walk.phase, self.k)
            parts = [total.real, total.imag]
        return np.hstack(parts, dtype=np.float32)[np.newaxis]

    @property
    def linear(self) -> bool:
        """Whether `feature` is linear in the picture."""
        return True

    def feature(self, picture: Floats) -> Floats:
        """Return the matrix F of one square picture whose values run from 0 to 1."""
        return picture


@dataclass(frozen=True, kw_only=True)
class FourierProjection(Fourier):
    """Fourier-weighted projections of the silhouettes in a few directions.

    Gives (1, directions, 184).
    """

    degrees: tuple[float, ...] = (0, 45, 90, 135)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (1 <= len(self.degrees) <= 360 and all(map(_is_number, self.degrees))):
            raise ValueError(f"degrees must be from 1 to 360 numbers, not {self.degrees!r}")

    def feature(self, picture: Floats) -> Floats:
        return trace(picture, self.degrees)


@dataclass(frozen=True, kw_only=True)
class FourierHough(Fourier):
    """Fourier-weighted Hough line accumulator.

    Gives (1, angles, 366).
    """

    angles: int = 36

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_angles(self.angles)

    @property
    def linear(self) -> bool:
        return False  # Each pixel votes once or not at all.

    def feature(self, picture: Floats) -> Floats:
        radians = np.linspace(-np.pi / 2, np.pi / 2, self.angles, endpoint=False)
        return hough(picture > 0.5, radians) / len(picture)


@dataclass(frozen=True, kw_only=True)
class FourierTrace(Fourier):
    """Fourier-weighted trace transform: a functional along every line.

    Gives (1, angles, 184).
    """

    angles: int = 36
    functional: str = "sum"
    """`sum` (the Radon transform), `max`, `variation` or `spread`."""

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_angles(self.angles)
        if self.functional not in FUNCTIONALS:
            names = ", ".join(FUNCTIONALS)
            raise ValueError(f"functional must be one of {names}, not {self.functional!r}")

    @property
    def linear(self) -> bool:
        return self.functional == "sum"

    def feature(self, picture: Floats) -> Floats:
        degrees = tuple(180 * step / self.angles for step in range(self.angles))
        return trace(picture, degrees, functional=self.functional)


@dataclass(frozen=True, kw_only=True)
class FourierFanBeam(Fourier):
    """Fourier-weighted sums along rays that fan out from a source circling the silhouette.

    Gives (1, angles, 184).
    """

    angles: int = 72
    distance: float = 1.5
    """From the source to the centre, in body heights. A farther one's rays are more parallel."""

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_angles(self.angles)
        if not (_is_number(self.distance) and self.distance >= 0.75):
            raise ValueError(
                f"distance must be at least 0.75, to clear the picture, not {self.distance!r}"
            )

    def feature(self, picture: Floats) -> Floats:
        return fan_beam(picture, angles=self.angles, distance=self.distance)


def _check_angles(angles: object) -> None:
    if not (isinstance(angles, int) and 1 <= angles <= 360):
        raise ValueError(f"angles must be a whole number from 1 to 360, not {angles!r}")


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and math.isfinite(value)
