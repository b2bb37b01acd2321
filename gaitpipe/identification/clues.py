"""What a walk shows besides its gait, and when that counts.

An outfit counts between walks of one day, and a height between walks in one view. Each gives a
likelihood ratio: how much likelier the walk is a certain person's than a stranger's.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Literal

import numpy as np

from ..models import outfit
from ..models.height import height_ratios, same_view
from ..models.recognizer import Array
from ..stages.appearance.backdrop import BACKDROP_SHAPE
from ..stages.appearance.outfit import OUTFIT_SHAPE
from ..stages.walk import Walk

EvidenceKind = Literal["gait", "outfit", "height"]

_CLUES = np.dtype(
    [
        # A timestamp, or 0 if the time is unknown.
        ("time", "<f8"),
        ("has_outfit", "?"),
        ("outfit", "<f4", OUTFIT_SHAPE),
        ("has_backdrop", "?"),
        ("backdrop", "i1", BACKDROP_SHAPE),
        # The x and y of the feet, and the body's height. They are shares of the picture's height,
        # so that they are the same at each of a camera's resolutions.
        ("stance", "<f4", 3),
    ]
)
"""One walk's clues, as a record that a gallery can store as bytes."""

# The limits of a believable stance, in heights of the picture.
_LEAST_HEIGHT = 0.01
_FURTHEST = 10

_LATEST_TIME = datetime.fromisoformat("3000-01-01T00:00Z").timestamp()
"""Windows has no local time after this, nor before 1970."""
_NO_DAY = 0


def no_clues() -> Array:
    return np.zeros((), _CLUES)


def clues_of(walk: Walk) -> Array:
    clues = no_clues()
    if walk.time:
        clues["time"] = datetime.fromisoformat(walk.time).timestamp()
    if walk.outfit is not None:
        clues["has_outfit"] = True
        clues["outfit"] = walk.outfit
    if walk.backdrop is not None and walk.picture_size:
        _, picture_height = walk.picture_size
        left, top, width, height = walk.boxes.mean(axis=0) / picture_height
        stance = np.array([left + width / 2, top + height, height])
        # A walk file may come from anywhere, with boxes that no camera gave.
        if height > _LEAST_HEIGHT and np.abs(stance).max() < _FURTHEST:
            clues["has_backdrop"] = True
            clues["backdrop"] = walk.backdrop
            clues["stance"] = stance
    return clues


def _outfit_day(clues: Array) -> int:
    """Return the ordinal of the day on which a walk's outfit counts, or `_NO_DAY`.

    The day is reckoned in this computer's time zone, since clips are often dated in UTC.
    """
    if not clues["has_outfit"] or not 0 < clues["time"] < _LATEST_TIME:
        return _NO_DAY
    return date.fromtimestamp(float(clues["time"])).toordinal()


@dataclass(frozen=True)
class PackedClues:
    """A template whose sample is a walk's clues as plain bytes, so that a gallery can keep them."""

    size: int = _CLUES.itemsize
    """Part of the key under which samples are stored, so those of another layout are not used."""

    def __call__(self, walk: Walk) -> Array:
        return clues_of(walk).reshape(1, 1).view(np.uint8)

    @staticmethod
    def unpack(packed: Array) -> Array:
        return packed.view(_CLUES).reshape(())


class EnrolledClues:
    """Weighs a probe's clues against those of the enrolled walks.

    Args:
        labels: Whose each walk is, numbered from 0 without gaps.
    """

    def __init__(self, clues: Sequence[Array], labels: Array) -> None:
        self._people = int(labels.max()) + 1

        with_outfit = [index for index, each in enumerate(clues) if each["has_outfit"]]
        self._outfits = np.array([clues[index]["outfit"] for index in with_outfit])
        self._outfit_days = np.array([_outfit_day(clues[index]) for index in with_outfit])
        self._outfit_labels = labels[with_outfit]

        with_stance = [index for index, each in enumerate(clues) if each["has_backdrop"]]
        self._backdrops = np.array([clues[index]["backdrop"] for index in with_stance])
        self._stances = np.array([clues[index]["stance"] for index in with_stance])
        self._stance_labels = labels[with_stance]

    def ratios(self, probe: Array) -> dict[EvidenceKind, Array]:
        """Return (people,) likelihood ratios by each kind of clue, NaN where it doesn't apply."""
        return {"outfit": self._by_outfit(probe), "height": self._by_height(probe)}

    def _by_outfit(self, probe: Array) -> Array:
        ratios = np.full(self._people, np.nan)
        today = (self._outfit_days == _outfit_day(probe)) & (self._outfit_days != _NO_DAY)
        if not today.any():
            return ratios

        labels = self._outfit_labels
        likeness = outfit.likeness(probe["outfit"], self._outfits)
        own, others_today = self._means(likeness[today], labels[today])
        if len(np.unique(labels)) == 1:
            # With nobody else's clothes to go by, these could be a uniform.
            others = own
        else:
            # What the others wore on any day shows a uniform before anyone else is confirmed in it.
            _, others_ever = self._means(likeness, labels)
            others = np.maximum(others_today, others_ever)
        seen_today = np.unique(labels[today])
        rivals = len(seen_today) - 1
        ratios[seen_today] = outfit.weighed(own[seen_today], others[seen_today], rivals)
        return ratios

    def _by_height(self, probe: Array) -> Array:
        ratios = np.full(self._people, np.nan)
        if not probe["has_backdrop"] or not len(self._backdrops):
            return ratios
        here = same_view(probe["backdrop"], self._backdrops)
        if here.any():
            seen_here, labels = np.unique(self._stance_labels[here], return_inverse=True)
            ratios[seen_here] = height_ratios(probe["stance"], self._stances[here], labels)
        return ratios

    def _means(self, values: Array, labels: Array) -> tuple[Array, Array]:
        """Return each person's mean value, and the mean of the other people's means.

        Both are (people,), and 0 where there is nothing to take the mean of.
        """
        counts = np.bincount(labels, minlength=self._people)
        own = np.bincount(labels, values, minlength=self._people) / np.maximum(counts, 1)
        others = (own.sum() - own) / max(np.count_nonzero(counts) - 1, 1)
        return own, others


def outfit_ratios(clues: Sequence[Array]) -> Array:
    """Return how much likelier their outfits make it that two walks are one person's.

    The result is (n, n) and symmetric. It is 1 for walks of different days. Each other pair is
    weighed against the rest of that day's walks.
    """
    ratios = np.ones((len(clues), len(clues)))
    days = np.array([_outfit_day(each) for each in clues])
    for day in np.unique(days[days != _NO_DAY]):
        walks = np.flatnonzero(days == day)
        outfits = np.array([clues[index]["outfit"] for index in walks.tolist()])
        likeness = np.array([outfit.likeness(each, outfits) for each in outfits])
        np.fill_diagonal(likeness, 0)
        # For each pair, how like the rest of the day's walks its first is, and then either is.
        rest = max(len(walks) - 2, 0)
        first_to_rest = (likeness.sum(axis=1, keepdims=True) - likeness) / max(rest, 1)
        either_to_rest = np.maximum(first_to_rest, first_to_rest.T)
        ratios[np.ix_(walks, walks)] = outfit.weighed(likeness, either_to_rest, rest)
    return ratios
