"""What a walker's height says of who they are, before one unmoved camera.

On a level floor, how tall somebody looks depends only on their stature and on where their feet are in the
picture. The enrolled walks teach both, so nothing needs to be measured or set up.
"""

from dataclasses import dataclass

import numpy as np

from .recognizer import Array

_LEAST_CORRELATION = 0.6
"""Between two backdrops of one view. New shadows and furniture leave more than this."""
_MOST_MOVEMENT = 0.004
"""The share of the picture's height by which a camera may have moved. It shifts a height by up to 1%."""

_FLOOR_MEAN = np.array([0, 0, 0.7, 0, 0])
_FLOOR_SPREAD = np.array([1, 0.1, 2, 0.03, 1])
"""What is believed of any floor: log height at the probe's place, and its change with x, y, x² and y².

Places are in body heights. The slope in y is a person's height over the camera's.
"""
_BETWEEN_PEOPLE, _BETWEEN_PASSES = 0.045, 0.01
"""The usual spreads of log height. They count as much as `_USUAL_WEIGHT` of the gallery's own figures."""
_USUAL_WEIGHT = 4
_BETWEEN_DAYS = 0.005
"""What other shoes and hair add, which walks from one day can't show."""
_MISMEASURED = 0.1
"""The share of walks whose height says nothing, as in a hat or in high heels."""
_ROUNDS = 3


def same_view(backdrop: Array, others: Array) -> Array:
    """(others,) whether each backdrop shows this one's view, with the camera unmoved.

    A slightly moved picture is the picture plus a little of its gradients, so least squares tells how far it
    has moved, to well under a pixel. A scene with too few edges to tell that never counts as unmoved.
    """
    picture = backdrop.astype(np.float32)
    rows, columns = picture.shape
    down, across = np.gradient(picture)
    # Each of these moves the middle of the picture's top edge by one pixel.
    y, x = (np.mgrid[:rows, :columns] - np.reshape([rows - 1, columns - 1], (2, 1, 1)) / 2) / (
        rows / 2
    )
    zoom, roll = x * across + y * down, x * down - y * across
    design = np.reshape([picture, across, down, zoom, roll], (5, -1)).astype(np.float32)

    pixels = others.reshape(len(others), -1).astype(np.float32)
    uncertainty = np.linalg.inv(design @ design.T + np.eye(len(design)))
    products = pixels @ design.T
    fitted = products @ uncertainty
    energy = np.einsum("np,np->n", pixels, pixels) + 1
    explained = np.sum(fitted * products, axis=1)
    noise = np.maximum(energy - explained, 1) / picture.size

    gain = np.maximum(fitted[:, 0], 1e-6)
    movement = np.linalg.norm(fitted[:, 1:], axis=1) / gain
    error = np.sqrt(noise * np.trace(uncertainty[1:, 1:])) / gain
    is_alike = explained > _LEAST_CORRELATION**2 * energy
    unmoved: Array = is_alike & (movement + error < _MOST_MOVEMENT * rows)
    return unmoved


def height_ratios(probe: Array, enrolled: Array, people: Array) -> Array:
    """How much likelier the probe's height is for each person than for a stranger.

    Args:
        probe: Where the feet are, as x and y, and how tall the body looks, all in one unit.
        enrolled: (walks, 3) the same of walks from that view.
        people: (walks,) whose each is, numbered from 0 without gaps.
    """
    x, y = ((enrolled[:, :2] - probe[:2]) / probe[2]).T
    places = np.column_stack([np.ones_like(x), x, y, x**2, y**2]).astype(np.float64)
    heights = np.log(enrolled[:, 2] / probe[2])
    floor = _Floor(places, heights, people)
    for _ in range(_ROUNDS):
        floor = floor.with_its_own_spreads()
    ratios: Array = floor.density(floor.reliance) / floor.density(np.zeros_like(floor.reliance))
    return _MISMEASURED + (1 - _MISMEASURED) * ratios


@dataclass
class _Floor:
    """A linear mixed model: log height is a smooth function of the place, plus the person's own stature.

    Places and heights are relative to the probe's. So the further it is from where the enrolled people
    walked, the less sure the floor is there, and the less its height says.
    """

    places: Array
    heights: Array
    people: Array
    between_people: float = _BETWEEN_PEOPLE
    between_passes: float = _BETWEEN_PASSES

    def __post_init__(self) -> None:
        walks = np.bincount(self.people)
        self.reliance = walks / (walks + (self.between_passes / self.between_people) ** 2)
        """(people,) how far each one's stature is known from their walks, from 0 to 1."""
        self._own_places = np.column_stack([self._by_person(each) for each in self.places.T])
        self._own_heights = self._by_person(self.heights)

        # Taking out this share of each person's mean leaves errors that are independent.
        share = (1 - np.sqrt(1 - self.reliance))[self.people]
        places = (
            self.places - share[:, None] * self._own_places[self.people]
        ) / self.between_passes
        heights = (self.heights - share * self._own_heights[self.people]) / self.between_passes
        self._covariance = np.linalg.inv(places.T @ places + np.diag(_FLOOR_SPREAD**-2.0))
        self._shape = self._covariance @ (places.T @ heights + _FLOOR_MEAN / _FLOOR_SPREAD**2)

    def with_its_own_spreads(self) -> "_Floor":
        """Rough masks or a sloping path make heights say less, and so do people who are all of a height."""
        statures = self.heights - self.places @ self._shape
        own = self._by_person(statures)
        between_passes = _spread(
            statures - own[self.people], len(statures) - len(own), _BETWEEN_PASSES
        )
        between_people = _spread(own, len(own) - 1, _BETWEEN_PEOPLE)
        return _Floor(self.places, self.heights, self.people, between_people, between_passes)

    def density(self, reliance: Array) -> Array:
        """(people,) of the probe's height, if it is each one's. With a `reliance` of 0, a stranger's."""
        leverage = np.eye(len(self._shape))[0] - reliance[:, None] * self._own_places
        expected = leverage @ self._shape + reliance * self._own_heights
        of_floor = np.sum(leverage @ self._covariance * leverage, axis=1)
        of_stature = (1 - reliance) * self.between_people**2
        variance = of_floor + of_stature + self.between_passes**2 + _BETWEEN_DAYS**2
        # A height that is far from everyone's must not be divided by zero.
        densities: Array = np.exp(-np.minimum(expected**2 / variance, 100) / 2) / np.sqrt(variance)
        return densities

    def _by_person(self, values: Array) -> Array:
        means: Array = np.bincount(self.people, values) / np.bincount(self.people)
        return means


def _spread(deviations: Array, freedom: int, usual: float) -> float:
    return float(
        np.sqrt((np.sum(deviations**2) + _USUAL_WEIGHT * usual**2) / (freedom + _USUAL_WEIGHT))
    )
