"""What goes along with walkers, and is no part of them: dogs, prams, trolleys and suitcases."""

from collections.abc import Sequence

import numpy as np

from ..stages.arrays import Floats
from .actors import Route
from .camera import place
from .figure import Material
from .solids import block, tube, wheel

HANDLE_HEIGHT = 1.0
"""Metres. A vehicle's axes begin under its handle, so one that is pushed lies ahead of them."""


class Companion:
    """Keeps to a walker's route, so many metres `ahead` of them and `aside` to their right."""

    def __init__(
        self, route: Route, *, ahead: float = 0.4, aside: float = 0, size: float = 1
    ) -> None:
        self._route = route
        self._offset = np.array([ahead, 0, aside])
        self._size = size
        self.end = route.end
        self.materials = [material for material, _ in self._parts(0)]

    def pieces(self, times: Floats) -> Floats:
        distances = self._route.distance(times) / self._size
        shapes = np.array([[piece for _, piece in self._parts(each)] for each in distances])
        shapes = shapes * self._size + self._offset
        return place(shapes, self._route.position(times), self._route.facing(times))

    def _parts(self, distance: float) -> list[tuple[Material, Floats]]:
        """Its pieces, once it has gone so many metres."""
        raise NotImplementedError


class Dog(Companion):
    """Trots. At a `size` of 1 its back is knee-high."""

    STRIDE = 0.7

    def _parts(self, distance: float) -> list[tuple[Material, Floats]]:
        beat = 2 * np.pi * distance / self.STRIDE
        nod = 0.04 * np.sin(beat / 5)
        pieces = [
            tube((-0.22, 0.42), (0.2, 0.4), 0.09),
            tube((0.24, 0.45), (0.36, 0.56 + nod), 0.06),
            tube((0.38, 0.57 + nod), (0.52, 0.53 + nod), 0.04),
            tube((-0.31, 0.47), (-0.47, 0.55 + 3 * nod), 0.018),
        ]
        for hip, side, lag in ((0.22, 1, 0), (0.22, -1, 1), (-0.25, 1, 1), (-0.25, -1, 0)):
            paw = hip + 0.14 * np.sin(beat + np.pi * lag)
            pieces.append(tube((hip, 0.36), (paw, 0.03), 0.026) + np.array([0, 0, 0.07 * side]))
        return [(Material.HAIR, piece) for piece in pieces]


class Pram(Companion):
    def _parts(self, distance: float) -> list[tuple[Material, Floats]]:
        cot = block([(0.25, 0.8), (0.3, 0.52), (0.95, 0.52), (1.02, 0.8)], width=0.42)
        hood = block([(0.68, 0.8), (0.66, 1.08), (0.9, 1.03), (1.02, 0.8)], width=0.42)
        frame = [
            tube((0, HANDLE_HEIGHT), (0.9, 0.13), 0.015),
            tube((0.8, 0.55), (0.3, 0.16), 0.015),
        ]
        frame += wheel((0.3, 0.16), 0.14, 0.02) + wheel((0.9, 0.13), 0.11, 0.02)
        return [(Material.TOP, cot), (Material.SLEEVE, hood), *_on_both_sides(frame, width=0.5)]


class Trolley(Companion):
    """A shop's wire trolley, half full."""

    def _parts(self, distance: float) -> list[tuple[Material, Floats]]:
        load = block([(0.2, 0.75), (0.22, 0.5), (0.75, 0.53), (0.7, 0.8)], width=0.4)
        frame = [
            tube((0, HANDLE_HEIGHT), (0.25, 0.15), 0.015),
            tube((0.1, 0.12), (0.9, 0.12), 0.015),
        ]
        frame += [tube((0.1, level), (0.95, level), 0.007) for level in (0.52, 0.72, 0.92)]
        frame += [tube((x, 0.52), (x, 0.92), 0.005) for x in np.linspace(0.25, 0.95, 6)]
        frame += [tube((x, 0.05), (x, 0.06), 0.045) for x in (0.12, 0.88)]
        return [(Material.TOP, load), *_on_both_sides(frame, width=0.5)]


class Suitcase(Companion):
    """It is pulled on its wheels, so it lies behind its handle."""

    def _parts(self, distance: float) -> list[tuple[Material, Floats]]:
        case = block([(-0.3, 0.5), (-0.68, 0.02), (-0.86, 0.16), (-0.48, 0.64)], width=0.4)
        return [
            (Material.TOP, case),
            *_on_both_sides([tube((0, 0.85), (-0.3, 0.5), 0.012)], width=0.2),
        ]


def _on_both_sides(frame: Sequence[Floats], *, width: float) -> list[tuple[Material, Floats]]:
    shifts = [np.array([0, 0, side * width / 2]) for side in (1, -1)]
    return [(Material.GEAR, piece + shift) for piece in frame for shift in shifts]
