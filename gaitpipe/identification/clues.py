"""What a walk shows besides its gait, and when that counts: the outfit on one day, and height in one view."""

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
        ("time", "<f8"),
        ("has_outfit", "?"),
        ("outfit", "<f4", OUTFIT_SHAPE),
        ("has_backdrop", "?"),
        ("backdrop", "i1", BACKDROP_SHAPE),
        ("stance", "<f4", 3),
    ]
)
"""`time` is a timestamp, or 0 if it is unknown. `stance` is x and y of the feet and the body's
height, as shares of the picture's height, so that it is the same in a camera's every resolution."""
_LEAST_HEIGHT, _FURTHEST = 0.01, 10
_LATEST = datetime.fromisoformat("3000-01-01T00:00Z").timestamp()
"""Windows has no local time after this, nor before 1970."""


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
        left, top, width, height = walk.boxes.mean(axis=0) / walk.picture_size[1]
        stance = np.array([left + width / 2, top + height, height])
        # A walk file may come from anywhere, with boxes that no camera gave.
        if height > _LEAST_HEIGHT and np.abs(stance).max() < _FURTHEST:
            clues["has_backdrop"] = True
            clues["backdrop"] = walk.backdrop
            clues["stance"] = stance
    return clues


def _outfit_day(clues: Array) -> int:
    """The day on which a walk's outfit counts, or 0. It is this computer's, as clips are often in UTC."""
    if not clues["has_outfit"] or not 0 < clues["time"] < _LATEST:
        return 0
    return date.fromtimestamp(float(clues["time"])).toordinal()


@dataclass(frozen=True)
class PackedClues:
    """A template of plain bytes, under which a gallery keeps each walk's clues."""

    size: int = _CLUES.itemsize
    """Ties what a gallery has stored to this layout."""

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
        dressed = [number for number, each in enumerate(clues) if each["has_outfit"]]
        self._outfits = np.array([clues[number]["outfit"] for number in dressed])
        self._days = np.array([_outfit_day(clues[number]) for number in dressed])
        self._wearers = labels[dressed]
        placed = [number for number, each in enumerate(clues) if each["has_backdrop"]]
        self._backdrops = np.array([clues[number]["backdrop"] for number in placed])
        self._stances = np.array([clues[number]["stance"] for number in placed])
        self._walkers = labels[placed]

    def ratios(self, probe: Array) -> dict[EvidenceKind, Array]:
        """By kind, (people,) how much likelier the probe is each one's. NaN where that kind doesn't apply."""
        return {"outfit": self._by_outfit(probe), "height": self._by_height(probe)}

    def _by_outfit(self, probe: Array) -> Array:
        ratios = np.full(self._people, np.nan)
        today = (self._days == _outfit_day(probe)) & (self._days > 0)
        if not today.any():
            return ratios
        likeness = outfit.likeness(probe["outfit"], self._outfits)
        own, others_today = self._means(likeness[today], self._wearers[today])
        # What the others wore on any day shows a uniform before a second person is confirmed in it.
        _, others_ever = self._means(likeness, self._wearers)
        seen = np.unique(self._wearers[today])
        # With nobody else's clothes to go by, these could be a uniform.
        is_alone = len(np.unique(self._wearers)) == 1
        others = own if is_alone else np.maximum(others_today, others_ever)
        ratios[seen] = outfit.weighed(own[seen], others[seen], len(seen) - 1)
        return ratios

    def _by_height(self, probe: Array) -> Array:
        ratios = np.full(self._people, np.nan)
        if not probe["has_backdrop"] or not len(self._backdrops):
            return ratios
        here = same_view(probe["backdrop"], self._backdrops)
        if here.any():
            seen, people = np.unique(self._walkers[here], return_inverse=True)
            ratios[seen] = height_ratios(probe["stance"], self._stances[here], people)
        return ratios

    def _means(self, values: Array, labels: Array) -> tuple[Array, Array]:
        """(people,) each one's mean value, and the mean of the other people's means, or else 0."""
        counts = np.bincount(labels, minlength=self._people)
        own = np.bincount(labels, values, minlength=self._people) / np.maximum(counts, 1)
        others = (own.sum() - own) / max(np.count_nonzero(counts) - 1, 1)
        return own, others


def outfit_ratios(clues: Sequence[Array]) -> Array:
    """(n, n), symmetric: how much likelier their outfits make it that two walks are one person's.

    It is 1 unless they are of one day. Each pair is weighed against the rest of that day's walks.
    """
    ratios = np.ones((len(clues), len(clues)))
    days = np.array([_outfit_day(each) for each in clues])
    for day in np.unique(days[days > 0]):
        walks = np.flatnonzero(days == day)
        outfits = np.array([clues[number]["outfit"] for number in walks.tolist()])
        likeness = np.array([outfit.likeness(each, outfits) for each in outfits])
        np.fill_diagonal(likeness, 0)
        rest = max(len(walks) - 2, 0)
        others = (likeness.sum(axis=1, keepdims=True) - likeness) / max(rest, 1)
        ratios[np.ix_(walks, walks)] = outfit.weighed(likeness, np.maximum(others, others.T), rest)
    return ratios
