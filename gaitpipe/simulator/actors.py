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

_EFFORT_REACH = 0.2
"""Seconds before and after a start or a stop over which the stride grows or fades."""
_SADDLE_HEIGHT = 0.95
"""Metres from the ground to a rider's pelvis."""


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
        self.speed = speed
        self._times, self._spots = _timetable(stops, speed, start)
        self.end = float(self._times[-1])

        legs = np.diff(self._spots, axis=0)
        lengths = np.hypot(legs[:, 0], legs[:, 1])
        is_walked = lengths > 0
        bearings = np.arctan2(-legs[:, 1], legs[:, 0])
        self._distances = np.concatenate([[0], lengths.cumsum()])
        self._leg_starts = self._distances[:-1][is_walked]
        self._facings = np.degrees(np.unwrap(bearings[is_walked]))

    def position(self, times: Floats) -> Floats:
        return np.stack([np.interp(times, self._times, axis) for axis in self._spots.T], axis=1)

    def distance(self, times: Floats) -> Floats:
        distance: Floats = np.interp(times, self._times, self._distances)
        return distance

    def effort(self, times: Floats) -> Floats:
        """From 0 at rest to 1 under way, with a brief change between.

        A route begins and ends in full stride.
        """
        before = np.clip(times - _EFFORT_REACH, self._times[0], self.end)
        after = np.clip(times + _EFFORT_REACH, self._times[0], self.end)
        seconds_under_way: Floats = (self.distance(after) - self.distance(before)) / self.speed
        return seconds_under_way / np.maximum(after - before, 1e-9)

    def facing(self, times: Floats) -> Floats:
        """Degrees, averaged over half a metre of the route so that turns are smooth."""
        nearby = self.distance(times)[:, None] + np.linspace(-0.25, 0.25, 9)
        legs = np.maximum(np.searchsorted(self._leg_starts, nearby) - 1, 0)
        facing: Floats = self._facings[legs].mean(axis=1)
        return facing


def _timetable(stops: Sequence[Spot | float], speed: float, start: float) -> tuple[Floats, Floats]:
    """The times at which a route reaches or leaves a spot, and those spots."""
    times = [start]
    spots = [next(stop for stop in stops if isinstance(stop, tuple))]
    for stop in stops:
        if isinstance(stop, tuple):
            spot = stop
            seconds = np.hypot(*np.subtract(spot, spots[-1])) / speed
        else:
            spot = spots[-1]
            seconds = stop
        if seconds:
            spots.append(spot)
            times.append(times[-1] + seconds)
    return np.array(times), np.array(spots)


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
        self.person = person
        self._outfit = outfit or Outfit()
        self._first_phase = first_phase
        self._figure = Figure(person, self._outfit)
        self._footing = Footing.of(person)
        self._stride = self._footing.stride * person.stature
        self.route = Route(stops, speed=self._stride / person.period, start=start)
        self.materials = self._figure.materials
        self.end = self.route.end

    def phase(self, times: Floats) -> Floats:
        """The true gait phase, in cycles. A heel strikes at each multiple of 0.5."""
        return self._first_phase + self.route.distance(times) / self._stride

    def pieces(self, times: Floats) -> Floats:
        phase = self.phase(times)
        effort = self.route.effort(times)
        bones = skeleton(self.person, walking(self.person, self._outfit, phase, effort))
        pieces = hulls(self._figure.rings, bones)
        pieces += pelvis_path(self.person, self._footing, phase, effort)[:, None, None]
        in_metres = pieces * self.person.stature
        return place(in_metres, self.route.position(times), self.route.facing(times))


class Cyclist:
    def __init__(
        self, person: Person, stops: Sequence[Spot | float], *, speed: float = 2.5
    ) -> None:
        self._person = person
        self._figure = Figure(person, Outfit())
        self._bicycle = _bicycle()
        self.route = Route(stops, speed=speed)
        self.materials = self._figure.materials + [Material.GEAR] * len(self._bicycle)
        self.end = self.route.end

    def pieces(self, times: Floats) -> Floats:
        bones = skeleton(self._person, pedalling(times))
        rider = hulls(self._figure.rings, bones) * self._person.stature
        seated = rider + np.array([0, _SADDLE_HEIGHT, 0])
        bicycle = np.broadcast_to(self._bicycle, (len(times), *self._bicycle.shape))
        pieces = np.concatenate([seated, bicycle], axis=1)
        return place(pieces, self.route.position(times), self.route.facing(times))


def _bicycle() -> Floats:
    rear_hub = (-0.25, 0.34)
    front_hub = (0.82, 0.34)
    crank = (0.2, 0.3)
    saddle = (0, 0.85)
    handlebar = (0.62, 1.0)
    frame = [
        tube(rear_hub, crank),
        tube(rear_hub, saddle),
        tube(crank, saddle),
        tube(crank, handlebar),
        tube(saddle, handlebar),
        tube(handlebar, front_hub),
    ]
    wheels = wheel(rear_hub, 0.32, 0.025) + wheel(front_hub, 0.32, 0.025)
    return np.array(frame + wheels)
