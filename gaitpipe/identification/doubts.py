"""Why a walk gets no name, and what to do about it. No reason holds a name, since the log keeps reasons."""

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
_SENTENCES: dict[str, str] = {
    "poor_quality": "the walk's quality is too poor for it to be matched. "
    "Film more steps, closer, against a background unlike the clothes",
    "someone_else": "the walk is more like another enrolled person's",
    "too_close": "two people are too close to call. "
    "Add more clips to both, or check that they are two people",
    "other_view": "a stranger, or someone seen from a new angle: {whom} is enrolled only from "
    f"another view. {_TEACH}",
    "near_miss": f"a near miss with {{whom}}. {_TEACH}, or pool several of their walks",
    "other_look": "not enough like {whom}: a stranger, or someone in other clothes, with a bag or "
    f"going the other way. {_TEACH}",
}
_TOO_UNLIKE = ("other_view", "near_miss", "other_look")

POOR_QUALITY = Reason("poor_quality", _SENTENCES["poor_quality"])
TOO_CLOSE = Reason("too_close", _SENTENCES["too_close"])
SOMEONE_ELSE = Reason("someone_else", _SENTENCES["someone_else"])
SEVERAL_PEOPLE = Reason(
    "many_people",
    "these walks are several enrolled people's, so they can't be pooled. Identify them one by one",
)
BELOW_THRESHOLD = Reason(
    "below_threshold",
    f"the score is under the threshold that was given: a stranger, or someone in new conditions. {_TEACH}",
)

_ORDINARY_AREAS = (0.125, 0.3)
"""Of a silhouette's square."""
_ORDINARY_TRUST = (0.58, 0.25)
"""The least, from the side and from the front."""


def reason_for(doubt: Doubt, walk: Walk, evidence: Evidence, *, claimed: bool) -> Reason:
    if walk.trouble in TROUBLES and doubt in (*_TOO_UNLIKE, "poor_quality"):
        trouble = TROUBLES[walk.trouble]
        return Reason(trouble.code, f"a stranger, or someone who was seen too poorly: {trouble}")
    if doubt in _TOO_UNLIKE and (oddity := _oddity(walk, evidence)):
        return Reason(
            "unusual_walk",
            f"it is unlike any ordinary walk: {oddity}. Film the walker without that. {_TEACH}",
        )
    whom = "that person" if claimed else "the first candidate"
    return Reason(doubt, _SENTENCES[doubt].format(whom=whom))


def unconfirmed(networks_reason: Reason) -> Reason:
    """Why another method's choice gets no name."""
    why: str = networks_reason
    if networks_reason.code in _TOO_UNLIKE:
        why = f"the network's score is as low as a stranger's, as it can be in new conditions. {_TEACH}"
    return Reason("unconfirmed", f"the gait network refused this method's choice: {why}")


def _oddity(walk: Walk, evidence: Evidence) -> str | None:
    sample, area = evidence.embedding, walk.silhouettes.mean() / 255
    if walk.real_time and not ORDINARY_PERIODS[0] < walk.period < ORDINARY_PERIODS[1]:
        pace = "slow" if walk.period > ORDINARY_PERIODS[0] else "quick"
        return f"the steps are unusually {pace}, as at a wrong frame rate"
    if area < _ORDINARY_AREAS[0]:
        return "the body is very narrow, as in a picture of the wrong aspect ratio"
    if area > _ORDINARY_AREAS[1]:
        return "the body is very wide, as in a stretched picture or under a cloak"
    if trust_of(sample).mean() < np.interp(sample[-1, VIEW], (0, 1), _ORDINARY_TRUST):
        return (
            "much of the outline is hidden or misshapen, as by a hood, luggage, a shadow or a tilt"
        )
    return None
