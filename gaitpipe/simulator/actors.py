"""Things that move through a scene: walkers and cyclists."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from ..stages.arrays import Floats
from .camera import place
from .figure import Figure, Material, hulls
from .outfit import Outfit
from .person import Person
from .pose import pedalling, walking
from .skeleton import Footing, pelvis_path, skeleton
from .solids import tube, wheel

Spot = tuple[float, float]
"""Metres on the ground: x to the picture's right, z toward the camera."""


class Actor(Protocol):
    materials: list[Material]
    end: float
    """When it arrives at its last spot."""

    def pieces(self, times: Floats) -> Floats:
        """(n, pieces, points, 3) in the world. Each piece is the convex hull of its points."""
        ...


class Route:
    """Straight lines at one speed through spots. A number among them is that many seconds' rest."""

    def __init__(self, stops: Sequence[Spot | float], *, speed: float, start: float = 0) -> None:
        spots, times = [next(stop for stop in stops if isinstance(stop, tuple))], [start]
        for stop in stops:
            spot = stop if isinstance(stop, tuple) else spots[-1]
            wait = (
                np.hypot(*np.subtract(spot, spots[-1])) / speed if isinstance(stop, tuple) else stop
            )
            if wait:
                spots.append(spot)
                times.append(times[-1] + wait)
        self._times, self._spots = np.array(times), np.array(spots)
        legs = np.diff(self._spots, axis=0)
        lengths = np.hypot(*legs.T)
        self._distances = np.concatenate([[0], lengths.cumsum()])
        self._leg_starts = self._distances[:-1][lengths > 0]
        self._facings = np.degrees(np.unwrap(np.arctan2(-legs[:, 1], legs[:, 0])[lengths > 0]))
        self.speed, self.end = speed, float(times[-1])

    def position(self, times: Floats) -> Floats:
        return np.stack([np.interp(times, self._times, axis) for axis in self._spots.T], axis=1)

    def distance(self, times: Floats) -> Floats:
        distance: Floats = np.interp(times, self._times, self._distances)
        return distance

    def effort(self, times: Floats) -> Floats:
        """From 0 at rest to 1 under way, with a brief change between. A route begins and ends in stride."""
        before, after = (np.clip(times + shift, self._times[0], self.end) for shift in (-0.2, 0.2))
        effort: Floats = (self.distance(after) - self.distance(before)) / self.speed
        return effort / np.maximum(after - before, 1e-9)

    def facing(self, times: Floats) -> Floats:
        nearby = self.distance(times)[:, None] + np.linspace(-0.25, 0.25, 9)
        facing: Floats = self._facings[
            np.maximum(np.searchsorted(self._leg_starts, nearby) - 1, 0)
        ].mean(1)
        return facing


class Walker:
    def __init__(
        self,
        person: Person,
        stops: Sequence[Spot | float],
        *,
        outfit: Outfit | None = None,
        start: float = 0,
        first_phase: float = 0,
    ) -> None:
        self.person, self._outfit, self._first_phase = person, outfit or Outfit(), first_phase
        self._figure, self._footing = Figure(person, self._outfit), Footing.of(person)
        self._stride = self._footing.stride * person.stature
        self.route = Route(stops, speed=self._stride / person.period, start=start)
        self.materials, self.end = self._figure.materials, self.route.end

    def phase(self, times: Floats) -> Floats:
        """The true gait phase, in cycles. A heel strikes at each multiple of 0.5."""
        return self._first_phase + self.route.distance(times) / self._stride

    def pieces(self, times: Floats) -> Floats:
        phase, effort = self.phase(times), self.route.effort(times)
        bones = skeleton(self.person, walking(self.person, self._outfit, phase, effort))
        pieces = hulls(self._figure.rings, bones)
        pieces += pelvis_path(self.person, self._footing, phase, effort)[:, None, None]
        return place(
            pieces * self.person.stature, self.route.position(times), self.route.facing(times)
        )


class Cyclist:
    def __init__(
        self, person: Person, stops: Sequence[Spot | float], *, speed: float = 2.5
    ) -> None:
        self._person, self._figure, self.route = (
            person,
            Figure(person, Outfit()),
            Route(stops, speed=speed),
        )
        rear, crank, saddle, bars, front = (
            (-0.25, 0.34),
            (0.2, 0.3),
            (0, 0.85),
            (0.62, 1.0),
            (0.82, 0.34),
        )
        tubes = [
            (rear, crank),
            (rear, saddle),
            (crank, saddle),
            (crank, bars),
            (saddle, bars),
            (bars, front),
        ]
        self._bicycle = np.array(
            [
                *(tube(*ends) for ends in tubes),
                *wheel(rear, 0.32, 0.025),
                *wheel(front, 0.32, 0.025),
            ]
        )
        self.materials = self._figure.materials + [Material.GEAR] * len(self._bicycle)
        self.end = self.route.end

    def pieces(self, times: Floats) -> Floats:
        rider = (
            hulls(self._figure.rings, skeleton(self._person, pedalling(times)))
            * self._person.stature
        )
        bicycle = np.broadcast_to(self._bicycle, (len(times), *self._bicycle.shape))
        pieces = np.concatenate([rider + np.array([0, 0.95, 0]), bicycle], axis=1)
        return place(pieces, self.route.position(times), self.route.facing(times))
