"""What a walker's height says of who they are, before one unmoved camera.

On a level floor, how tall somebody looks depends only on their stature and on where their feet are
in the picture. The enrolled walks teach both, so nothing needs to be measured or set up.
"""

from dataclasses import dataclass

import numpy as np

from .recognizer import Array

_LEAST_CORRELATION = 0.6
"""Two backdrops of one view correlate more than this, even with new shadows and furniture."""
_MOST_MOVEMENT = 0.004
"""The share of the picture's height by which a camera may have moved. That shifts heights by 1%
at most."""

_FLOOR_MEAN = np.array([0, 0, 0.7, 0, 0])
_FLOOR_SPREAD = np.array([1, 0.1, 2, 0.03, 1])
"""The prior for any floor: log height at the probe's place, and its change with x, y, x² and y².

Places are in body heights. The slope in y is a person's height over the camera's.
"""
_BETWEEN_PEOPLE = 0.045
"""The usual spread of log height among people."""
_BETWEEN_WALKS = 0.01
"""The usual spread of log height among one person's walks."""
_USUAL_WEIGHT = 4
"""Each usual spread counts as much as this many of the gallery's own measurements."""
_BETWEEN_DAYS = 0.005
"""What other shoes and hair add, which walks from one day can't show."""
_MISMEASURED = 0.1
"""The share of walks whose height says nothing, as in a hat or in high heels."""
_ROUNDS = 3
"""How often the floor and the spreads are each estimated from the other."""
_MOST_SQUARED_ERROR = 100
"""In variances. Without a limit, a height far from everyone's would give 0 over 0."""


def same_view(backdrop: Array, others: Array) -> Array:
    """(others,) whether each backdrop shows this one's view, with the camera unmoved.

    A slightly moved picture is the picture plus a little of its gradients, so least squares tells
    how far it has moved, to well under a pixel. A scene with too few edges to tell that never
    counts as unmoved.
    """
    design = _small_movements(backdrop)
    pixels = others.reshape(len(others), -1).astype(np.float32)

    # Each row of `fitted` has the picture's gain, and then the four movements times that gain.
    inverse_gram = np.linalg.inv(design @ design.T + np.eye(len(design)))
    products = pixels @ design.T
    fitted = products @ inverse_gram

    energy = np.einsum("np,np->n", pixels, pixels) + 1
    explained = np.sum(fitted * products, axis=1)
    is_alike = explained > _LEAST_CORRELATION**2 * energy

    gain = np.maximum(fitted[:, 0], 1e-6)
    movement = np.linalg.norm(fitted[:, 1:], axis=1) / gain
    noise = np.maximum(energy - explained, 1) / backdrop.size
    standard_error = np.sqrt(noise * np.trace(inverse_gram[1:, 1:])) / gain
    unmoved: Array = is_alike & (movement + standard_error < _MOST_MOVEMENT * len(backdrop))
    return unmoved


def _small_movements(backdrop: Array) -> Array:
    """(5, pixels): the picture, and what a pan, a tilt, a zoom and a roll would add to it.

    Each moves the middle of the picture's top edge by one pixel.
    """
    picture = backdrop.astype(np.float32)
    rows, columns = picture.shape
    down, across = np.gradient(picture)
    # Places are measured from the middle, in half heights.
    row, column = np.mgrid[:rows, :columns]
    y = (row - (rows - 1) / 2) / (rows / 2)
    x = (column - (columns - 1) / 2) / (rows / 2)
    zoom = x * across + y * down
    roll = x * down - y * across
    return np.reshape([picture, across, down, zoom, roll], (5, -1)).astype(np.float32)


def height_ratios(probe: Array, enrolled: Array, people: Array) -> Array:
    """How much likelier the probe's height is for each person than for a stranger.

    Args:
        probe: Where the feet are, as x and y, and how tall the body looks, all in one unit.
        enrolled: (walks, 3) the same of walks from that view.
        people: (walks,) whose each is, numbered from 0 without gaps.
    """
    probe_height = probe[2]
    x, y = ((enrolled[:, :2] - probe[:2]) / probe_height).T
    places = np.column_stack([np.ones_like(x), x, y, x**2, y**2]).astype(np.float64)
    heights = np.log(enrolled[:, 2] / probe_height)

    floor = _Floor(places, heights, people)
    for _ in range(_ROUNDS):
        floor = floor.with_its_own_spreads()

    if_theirs = floor.density(floor.reliance)
    if_stranger = floor.density(np.zeros_like(floor.reliance))
    ratios: Array = if_theirs / if_stranger
    return _MISMEASURED + (1 - _MISMEASURED) * ratios


@dataclass
class _Floor:
    """A linear mixed model: log height is a smooth function of place, plus the person's stature.

    Places and heights are relative to the probe's. So the further it is from where the enrolled
    people walked, the less sure the floor is there, and the less its height says.
    """

    places: Array
    heights: Array
    people: Array
    between_people: float = _BETWEEN_PEOPLE
    between_walks: float = _BETWEEN_WALKS

    def __post_init__(self) -> None:
        walks = np.bincount(self.people)
        self.reliance = walks / (walks + (self.between_walks / self.between_people) ** 2)
        """(people,) how far each one's stature is known from their walks, from 0 to 1."""
        self._mean_places = np.column_stack([self._by_person(each) for each in self.places.T])
        self._mean_heights = self._by_person(self.heights)

        # Taking out this share of each person's mean leaves errors that are independent.
        share = (1 - np.sqrt(1 - self.reliance))[self.people]
        places = self.places - share[:, None] * self._mean_places[self.people]
        heights = self.heights - share * self._mean_heights[self.people]
        places /= self.between_walks
        heights /= self.between_walks

        # Bayesian linear regression then gives the floor's coefficients and their covariance.
        precision = places.T @ places + np.diag(_FLOOR_SPREAD**-2.0)
        self._covariance = np.linalg.inv(precision)
        weighted_sum = places.T @ heights + _FLOOR_MEAN / _FLOOR_SPREAD**2
        self._coefficients = self._covariance @ weighted_sum

    def with_its_own_spreads(self) -> "_Floor":
        """Fit the floor again, with the spreads that this fit leaves.

        Rough masks or a sloping path make heights say less, and so do people all of one height.
        """
        statures = self.heights - self.places @ self._coefficients
        means = self._by_person(statures)
        residuals = statures - means[self.people]
        between_walks = _spread(residuals, len(statures) - len(means), _BETWEEN_WALKS)
        between_people = _spread(means, len(means) - 1, _BETWEEN_PEOPLE)
        return _Floor(self.places, self.heights, self.people, between_people, between_walks)

    def density(self, reliance: Array) -> Array:
        """(people,) the density of the probe's height if it is each one's, up to a constant.

        With a `reliance` of 0, it is the density for a stranger.
        """
        # The probe stands at the origin, where only the constant term counts. Its log height is 0.
        probe_place = np.eye(len(self._coefficients))[0]
        leverage = probe_place - reliance[:, None] * self._mean_places
        expected = leverage @ self._coefficients + reliance * self._mean_heights

        floor_variance = np.sum(leverage @ self._covariance * leverage, axis=1)
        stature_variance = (1 - reliance) * self.between_people**2
        variance = floor_variance + stature_variance + self.between_walks**2 + _BETWEEN_DAYS**2

        squared_error = np.minimum(expected**2 / variance, _MOST_SQUARED_ERROR)
        densities: Array = np.exp(-squared_error / 2) / np.sqrt(variance)
        return densities

    def _by_person(self, values: Array) -> Array:
        means: Array = np.bincount(self.people, values) / np.bincount(self.people)
        return means


def _spread(deviations: Array, freedom: int, usual: float) -> float:
    """The standard deviation with so many degrees of `freedom`, drawn toward the `usual` one."""
    sum_of_squares = np.sum(deviations**2) + _USUAL_WEIGHT * usual**2
    return float(np.sqrt(sum_of_squares / (freedom + _USUAL_WEIGHT)))
