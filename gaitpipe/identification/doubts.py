"""Why a walk gets no name, and what to do about it. No reason holds a name, since the log keeps reasons."""

import numpy as np

from ..models.comparison import VIEW, trust_of
from ..stages.reason import Reason
from ..stages.templates.embedding import ORDINARY_PERIODS
from ..stages.walk import Walk
from .description import describe
from .matcher import Doubt

_SENTENCES: dict[Doubt, str] = {
    "poor_quality": "the walk's quality is too poor for it to be matched. "
    "Film more steps, closer, against a background unlike the clothes",
    "someone_else": "the walk is more like another enrolled person's",
    "too_close": "two people are too close to call. "
    "Enrol more clips of both, or check that they are two people",
    "other_view": "not enough like {whom}, who is enrolled only from another view. "
    "If it is them, enrol a walk from this angle too",
    "near_miss": "a near miss with {whom}. "
    "If it is them, enrol this clip too, or pool several of their walks",
    "other_look": "not enough like {whom}: a stranger, or someone in other clothes, with a bag or going the "
    "other way. If the walker is enrolled, enrol a clip like this one too",
    "stranger": "no more like {whom} than most strangers are. Enrol the walker if they should be known",
}
UNCONFIRMED = Reason(
    "unconfirmed",
    "this method's first candidate is not the person whom the gait network finds. "
    "Use the method auto, or enrol more clips in these conditions",
)

_ORDINARY_AREAS = (0.125, 0.3)
"""Of a silhouette's square."""
_ORDINARY_TRUST = (0.58, 0.25)
"""The least, from the side and from the front."""


def reason_for(doubt: Doubt, walk: Walk, *, claimed: bool) -> Reason:
    falls_short = doubt in ("other_view", "near_miss", "other_look", "stranger")
    if falls_short and (oddity := _oddity(walk)):
        return Reason(
            "unusual_walk",
            f"it is unlike any ordinary walk: {oddity}. "
            "Film the walker without that, or enrol a clip like this one too",
        )
    return Reason(doubt, _SENTENCES[doubt].format(whom="that person" if claimed else "the first candidate"))


def _oddity(walk: Walk) -> str | None:
    sample, area = describe(walk).sample, walk.silhouettes.mean() / 255
    if walk.real_time and not ORDINARY_PERIODS[0] < walk.period < ORDINARY_PERIODS[1]:
        pace = "slow" if walk.period > ORDINARY_PERIODS[0] else "quick"
        return f"the steps are unusually {pace}, as at a wrong frame rate"
    if area < _ORDINARY_AREAS[0]:
        return "the body is very narrow, as in a picture of the wrong aspect ratio"
    if area > _ORDINARY_AREAS[1]:
        return "the body is very wide, as in a stretched picture or under a cloak"
    if trust_of(sample).mean() < np.interp(sample[-1, VIEW], (0, 1), _ORDINARY_TRUST):
        return "much of the outline is hidden or misshapen, as by a hood, luggage, a shadow or a tilt"
    return None
