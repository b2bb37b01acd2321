"""What the colours of their clothes say of two walks from one day.

An outfit is (bands, quantiles + 2): each band's log brightness at a few quantiles, and then its two
colours.
"""

import numpy as np

from .recognizer import Array

_NOISE = 0.01
_LEVEL_WEIGHT = 0.3
"""A cloud or a lamp changes all the brightnesses together, so such a difference counts for less."""
_COLOUR_WEIGHT = 2
"""Between one person's walks, brightness changes about this many times as much as colour."""
_UNDECIDED = 0.125
"""At this distance, one outfit and two different ones are equally likely."""
_STEEPNESS = 5.3
"""The odds go by this power of the distance."""
_MOST_ALIKE = 100
"""Plain dark clothes are common, so no likeness is rarer than one in this many."""
_CHANGED = 0.3
"""The share of a day's pairs of one person's walks between which a coat or the light changed."""
_UNSEEN = 0.5
"""The mean likeness to all the people who haven't been seen. It is added to that of the few who
have, since they seldom include a look-alike."""
_RARITY_A_PERSON = 6
"""An outfit may count as one in this many more for each person seen dressed otherwise that day."""


def likeness(outfit: Array, others: Array) -> Array:
    """(others,) how much likelier each is the same clothes than another's, at an ordinary site."""
    differences = others - outfit
    brightness = differences[..., :-2]
    colour = differences[..., -2:]
    level = np.median(brightness, axis=(1, 2), keepdims=True)
    # Averaging roots lets a few bands differ, as a scarf or an open coat does from the other side.
    pattern = np.sqrt(np.abs(brightness - level) + _NOISE).mean(axis=(1, 2)) ** 2
    in_grey = pattern + _LEVEL_WEIGHT * np.abs(level[:, 0, 0])
    in_colour = _COLOUR_WEIGHT * np.abs(colour).mean(axis=(1, 2))
    distances = np.hypot(in_grey, in_colour)
    ratios: Array = 1 / ((distances / _UNDECIDED) ** _STEEPNESS + 1 / _MOST_ALIKE)
    return ratios


def weighed(own: Array, others: Array, others_today: Array | int) -> Array:
    """How much likelier an outfit makes it that a walk is some person's, given how others dress.

    Args:
        own: Its `likeness` to that person's outfit of the day.
        others: Its mean `likeness` to other people's. Under a uniform this is as high as `own`.
        others_today: How many other people's outfits are known on that day.
    """
    most_rarity = _RARITY_A_PERSON * (1 + others_today)
    rarity = np.minimum(own / (_UNSEEN + others), most_rarity)
    ratios: Array = _CHANGED + (1 - _CHANGED) * rarity
    return ratios
