"""Everyday words for the library's codes, with the app's own buttons as remedies."""

import logging
import re
from collections.abc import Sequence
from datetime import date
from pathlib import Path

from ..errors import GaitpipeError
from ..identification import Candidate
from ..identification.gallery_check import PersonReport
from ..stages.reason import Reason

DIRECTIONS = {
    "right": "Walking right",
    "left": "Walking left",
    "toward": "Toward the camera",
    "away": "Away from the camera",
}

BAD_ADDRESS = "There is no such page. Check the address: a day is written as 2026-03-14."
NO_NAME = "Nothing says who this is. Put each person's clips in a folder with their name."

_POORLY_SEEN = (
    "The walker wasn't seen well enough. Film more steps, closer, against a plain background."
)
_UNKNOWN = {
    "near_miss": "This is much like {first}, but not enough to be sure.",
    "other_view": "This may be a stranger, or {first} from an angle that is not enrolled yet.",
    "unusual_walk": "The outline is unusual, as with a long coat, a load or a partly hidden body.",
    "other_look": "This is unlike the enrolled walks. It may be other clothes, another camera or a stranger.",
    "stranger": "This is a stranger, or someone enrolled who wears other clothes or carries a bag.",
    "too_close": "This is too much like both {first} and {second} to choose between them.",
    "many_people": "These seem to be several people's walks. Untick those that don't belong.",
    "unconfirmed": "The chosen method picks {first}, but the gait network, which checks it, refused.",
    "poor_quality": _POORLY_SEEN,
    "empty_gallery": "Nobody was enrolled yet.",
}
_OTHER_WAY = (
    " {first}'s latest outfit seems enrolled only going another way. Each way is learnt apart."
)
_REFUSALS = {
    "too_short": "The whole body is seen for too few steps. Film at least six, from farther back if need be.",
    "standing": "Someone stands or moves on the spot. Have them walk several steps in a line.",
    "broken_masks": "Parts of the body can't be told from the scene. Use more light, or a plainer scene.",
    "too_fast": "This is too fast for a walk. Film an ordinary pace, and not as a time-lapse.",
    "missing": "It was deleted before it could be read. Give it again.",
    "poor_quality": _POORLY_SEEN,
    "second_person": "Two people walk at once in this clip. Check who is marked in the picture.",
    "many_people": "Several people seem to walk in this clip. The Sort page can tell them apart.",
    "someone_else": "This seems to be somebody else: it is unlike this person's other walks.",
    "unlike_their_walks": "This seems to be somebody else: it is unlike this person's walk from the same "
    "hour. If they only changed clothes, enrol it anyway.",
    "no_name": NO_NAME,
    "enrolled_as_another": "Its clip has a walk that is enrolled as someone else. Check whose clip it is.",
}
_IN_A_GROUP = {
    "many_people": "This group seems to hold several people. Tick the walks that don't belong, "
    "make them a new group, and name it again.",
}
_ADVICE = {
    "look_alike": "Walks much like {nearest}. Check that no walk is under the wrong name.",
    "odd_walk": "Has a walk that is unlike their others. Check that it is really them.",
    "poor_quality": "Has a walk that wasn't seen well. Replace it with a clearer one.",
    "one_walk": "Has only one walk. Add another, going the other way.",
    "walks_differ": "Their walks differ from each other. Add more of each direction and outfit.",
}


def day(when: date) -> str:
    return "Today" if when == date.today() else f"{when:%a} {when.day} {when:%b %Y}"


def clock(seconds: float) -> str:
    """A moment in a clip, as a video player shows it."""
    minutes, second = divmod(int(seconds), 60)
    return (
        f"{minutes // 60}:{minutes % 60:02}:{second:02}"
        if minutes >= 60
        else f"{minutes}:{second:02}"
    )


def sentence(text: str) -> str:
    """The library's reasons start in lower case and lack a full stop. A file's name keeps its case."""
    starts_with_word = text.partition(" ")[0].rstrip(":,").isalpha()
    return (text[0].upper() + text[1:] if starts_with_word else text).rstrip(".") + "."


def evidence(kinds: Sequence[str]) -> str:
    """Such as "walk and outfit"."""
    *others, last = ["walk" if kind == "gait" else kind for kind in kinds]
    return f"{', '.join(others)} and {last}" if others else last


def why_refused(reason: Reason | None, *, in_a_group: bool = False) -> Reason | None:
    if not reason:
        return None
    own_words = _REFUSALS | _IN_A_GROUP if in_a_group else _REFUSALS
    return Reason(reason.code, own_words.get(reason.code) or sentence(reason))


def without_path(reason: Reason, gallery: Path) -> Reason:
    """The library names the gallery's file, which means nothing to someone at a phone."""
    spellings = "|".join(re.escape(str(path)) for path in (gallery.absolute(), gallery))
    text = re.sub(rf"^({spellings})(?= )", "The gallery", reason)
    return Reason(reason.code, re.sub(rf"(?<= )({spellings})(?=[ .,:]|$)", "the gallery", text))


def why_unknown(
    reason: Reason, likeliest: Sequence[Candidate] = (), *, other_way: bool = False
) -> Reason:
    """Without the `likeliest` people, as in the log, the words suggest nobody."""
    if reason.code not in _UNKNOWN:
        return Reason(reason.code, sentence(reason))
    first, second, *_ = [*(each.subject for each in likeliest), "an enrolled person", "another"]
    hint = _OTHER_WAY if other_way and reason.code != "poor_quality" else ""
    return Reason(reason.code, (_UNKNOWN[reason.code] + hint).format(first=first, second=second))


def advice(report: PersonReport) -> Reason | None:
    if not (reason := report.advice):
        return None
    own_words = _ADVICE.get(reason.code, "").format(nearest=report.nearest)
    return Reason(reason.code, own_words or sentence(reason))


def crash(error: Exception) -> Reason:
    return Reason("crashed", f"Something went wrong ({error!r}). Please report this as a bug.")


def failure(error: Exception) -> Reason:
    """Why work in the background failed. A bug is also logged, since its thread would keep it quiet."""
    if isinstance(error, GaitpipeError):
        return error.reason
    logging.getLogger(__name__).error("Work in the background failed", exc_info=error)
    return crash(error)
