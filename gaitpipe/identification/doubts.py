"""Why a walk gets no name, and what to do about it."""

import numpy as np

from ..stages.reason import Reason
from .calibration import SAME_VIEW
from .matcher import Candidacy
from .measures import strangest_trait

LOWEST_QUALITY = 0.4
FEWEST_PEOPLE = 8
"""For a method other than the default, which has only the other people's scores to set a threshold by."""

_UNUSUAL = 1.1
"""The oddness beyond which a walk is called unusual. It is three times the usual squared distance."""
_OTHER_VIEW = 25 - SAME_VIEW
"""The view gap at which two walks are said to be from different views."""
_FAR_FROM_ALL = 1.0
"""A walk looks unlike the gallery's if its mean score is this many spreads below the usual."""

SMALL_GALLERY = Reason(
    "small_gallery",
    "the gallery is too small for this method to tell strangers. "
    f"Enrol at least {FEWEST_PEOPLE} people, or use the method auto",
)
SOMEONE_ELSE = Reason("someone_else", "the walk is more like another enrolled person's")


def poor_quality(quality: float) -> Reason:
    return Reason(
        "poor_quality",
        f"the walk's quality is too poor to name anyone ({quality:.2f}, and {LOWEST_QUALITY} is needed). "
        "Film more steps, closer, against a background unlike the clothes",
    )


def too_close(first: str, second: str) -> Reason:
    return Reason(
        "too_close",
        f"{first} and {second} are too close to call. "
        "Enrol more clips of both, or check that they are two people",
    )


def unconfirmed(name: str) -> Reason:
    return Reason(
        "unconfirmed",
        f"this method picks {name}, but the calibrated method auto does not confirm it. "
        "Enrol more clips in these conditions",
    )


def shortfall(candidacy: Candidacy, name: str, *, near: bool, claimed: bool) -> Reason:
    """The likeliest cause of a score below the threshold.

    Args:
        candidacy: Of the person called `name`, who scored best or else was `claimed`.
        near: Whether few strangers score as high.
    """
    comparison = candidacy.comparison
    matcher, whom = comparison.matcher, name if claimed else "anyone enrolled"
    opening = f"a near miss with {name}" if near else f"not enough like {whom}"
    if comparison.conditions.oddness.min() > _UNUSUAL:
        trait = strangest_trait(matcher.calibration.z_scores(comparison.measures).mean(axis=0))
        return Reason(
            "unusual_walk",
            f"{opening}, and unlike any ordinary walk: {trait}. "
            "Film it again without that, or enrol several people in the same conditions",
        )
    if candidacy.view_gap > _OTHER_VIEW:
        who = "who" if near or claimed else f"and {name}, the likest,"
        return Reason(
            "other_view",
            f"{opening}, {who} is enrolled only from another view. Enrol a walk from this angle too",
        )
    if near:
        return Reason(
            "near_miss", f"{opening}. If it is them, enrol this clip too, or pool several of their walks"
        )
    if np.mean(comparison.scores) < matcher.norms.score - _FAR_FROM_ALL * matcher.calibration.spread:
        return Reason(
            "other_look",
            f"{opening}, and unlike all the enrolled walks: a stranger, or other clothes, a bag or another "
            "camera. If the walker is enrolled, enrol a clip like this one too",
        )
    return Reason(
        "stranger",
        f"plainly not {whom}: the score is an ordinary stranger's. Enrol the walker if they should be known",
    )
