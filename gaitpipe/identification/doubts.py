"""The words for why a walk gets no name, and for what to do about it.

The matcher finds the `Doubt`, and `reason_for` words it. No reason holds a person's name, since
the log keeps reasons after that person has been erased.
"""

import numpy as np

from ..models.comparison import VIEW, trust_of
from ..stages.gait.reasons import TROUBLES
from ..stages.reason import Reason
from ..stages.templates.embedding import ORDINARY_PERIODS
from ..stages.walk import Walk
from .evidence import Evidence
from .matcher import Doubt

# Whoever follows the advice must not make a second person of somebody who is enrolled.
_TEACH = "If you know that they are enrolled, add this clip under the name that they already have"

POOR_QUALITY = Reason(
    "poor_quality",
    "the walk's quality is too poor for it to be matched. "
    "Film more steps, closer, against a background unlike the clothes",
)
TOO_CLOSE = Reason(
    "too_close",
    "two people are too close to call. Add more clips to both, or check that they are two people",
)
SOMEONE_ELSE = Reason("someone_else", "the walk is more like another enrolled person's")
SEVERAL_PEOPLE = Reason(
    "many_people",
    "these walks are several enrolled people's, so they can't be pooled. Identify them one by one",
)
BELOW_THRESHOLD = Reason(
    "below_threshold",
    "the score is under the threshold that was given: a stranger, or someone in new conditions. "
    f"{_TEACH}",
)

_LOW_SCORE_SENTENCES = {
    "other_view": (
        "a stranger, or someone seen from a new angle: {whom} is enrolled only from another view. "
        + _TEACH
    ),
    "near_miss": "a near miss with {whom}. " + _TEACH + ", or pool several of their walks",
    "other_look": (
        "not enough like {whom}: a stranger, or someone in other clothes, with a bag or going the "
        "other way. " + _TEACH
    ),
}
"""The doubts that mean a score under the threshold."""

# The share of its square that an ordinary silhouette covers.
_LEAST_ORDINARY_AREA = 0.125
_MOST_ORDINARY_AREA = 0.3
# The network's least mean trust in an ordinary walk.
_LEAST_TRUST_FROM_SIDE = 0.58
_LEAST_TRUST_FROM_FRONT = 0.25


def reason_for(doubt: Doubt, walk: Walk, evidence: Evidence, *, claimed: bool) -> Reason:
    """Word the matcher's doubt.

    If the walk itself shows a likely cause, the reason gives that instead, under the cause's code:
    a trouble such as `weather`, or else `unusual_walk`.

    Args:
        claimed: Whether the question was about one named person.
    """
    if doubt == "too_close":
        return TOO_CLOSE
    if doubt == "someone_else":
        return SOMEONE_ELSE
    if walk.trouble in TROUBLES:
        trouble = TROUBLES[walk.trouble]
        return Reason(trouble.code, f"a stranger, or someone who was seen too poorly: {trouble}")
    if doubt == "poor_quality":
        return POOR_QUALITY

    oddity = _oddity(walk, evidence)
    if oddity:
        return Reason(
            "unusual_walk",
            f"it is unlike any ordinary walk: {oddity}. Film the walker without that. {_TEACH}",
        )
    whom = "that person" if claimed else "the first candidate"
    return Reason(doubt, _LOW_SCORE_SENTENCES[doubt].format(whom=whom))


def unconfirmed(networks_reason: Reason) -> Reason:
    """Word why another method's choice gets no name, given why the gait network refused it."""
    if networks_reason.code in _LOW_SCORE_SENTENCES:
        why = (
            "the network's score is as low as a stranger's, as it can be in new conditions. "
            f"{_TEACH}"
        )
    else:
        why = networks_reason
    return Reason("unconfirmed", f"the gait network refused this method's choice: {why}")


def _oddity(walk: Walk, evidence: Evidence) -> str | None:
    """Say how the walk is unlike any ordinary one, if it is."""
    shortest_period, longest_period = ORDINARY_PERIODS
    if walk.real_time and not shortest_period < walk.period < longest_period:
        pace = "slow" if walk.period > shortest_period else "quick"
        return f"the steps are unusually {pace}, as at a wrong frame rate"

    area = walk.silhouettes.mean() / 255
    if area < _LEAST_ORDINARY_AREA:
        return "the body is very narrow, as in a picture of the wrong aspect ratio"
    if area > _MOST_ORDINARY_AREA:
        return "the body is very wide, as in a stretched picture or under a cloak"

    # The embedding's last row holds the conditions. The view is 0 from the side, 1 from the front.
    view = evidence.embedding[-1, VIEW]
    least_trust = np.interp(view, (0, 1), (_LEAST_TRUST_FROM_SIDE, _LEAST_TRUST_FROM_FRONT))
    if trust_of(evidence.embedding).mean() < least_trust:
        return (
            "much of the outline is hidden or misshapen, as by a hood, luggage, a shadow or a tilt"
        )
    return None
