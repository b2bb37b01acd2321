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
    "other_look": (
        "This is unlike the enrolled walks. It may be other clothes, another camera or a stranger."
    ),
    "stranger": (
        "This is a stranger, or someone enrolled who wears other clothes or carries a bag."
    ),
    "too_close": "This is too much like both {first} and {second} to choose between them.",
    "many_people": "These seem to be several people's walks. Untick those that don't belong.",
    "unconfirmed": (
        "The chosen method picks {first}, but the gait network, which checks it, refused."
    ),
    "poor_quality": _POORLY_SEEN,
    "empty_gallery": "Nobody was enrolled yet.",
}
_OTHER_WAY = (
    " {first}'s latest outfit seems enrolled only going another way. Each way is learnt apart."
)
_REFUSALS = {
    "too_short": (
        "The whole body is seen for too few steps. Film at least six, from farther back if need be."
    ),
    "standing": "Someone stands or moves on the spot. Have them walk several steps in a line.",
    "broken_masks": (
        "Parts of the body can't be told from the scene. Use more light, or a plainer scene."
    ),
    "too_fast": "This is too fast for a walk. Film an ordinary pace, and not as a time-lapse.",
    "missing": "It was deleted before it could be read. Give it again.",
    "poor_quality": _POORLY_SEEN,
    "second_person": "Two people walk at once in this clip. Check who is marked in the picture.",
    "many_people": "Several people seem to walk in this clip. The Sort page can tell them apart.",
    "someone_else": "This seems to be somebody else: it is unlike this person's other walks.",
    "unlike_their_walks": (
        "This seems to be somebody else: it is unlike this person's walk from the same hour. "
        "If they only changed clothes, enrol it anyway."
    ),
    "no_name": NO_NAME,
    "enrolled_as_another": (
        "Its clip has a walk that is enrolled as someone else. Check whose clip it is."
    ),
}
_IN_A_GROUP = {
    "many_people": (
        "This group seems to hold several people. Tick the walks that don't belong, "
        "make them a new group, and name it again."
    ),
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
    """Write a moment in a clip as a video player shows it."""
    minutes, second = divmod(int(seconds), 60)
    hours, minute = divmod(minutes, 60)
    if hours > 0:
        return f"{hours}:{minute:02}:{second:02}"
    return f"{minutes}:{second:02}"


def sentence(text: str) -> str:
    """Give one of the library's reasons a capital and a full stop. A file's name keeps its case."""
    first_word, _, _ = text.partition(" ")
    if first_word.rstrip(":,").isalpha():
        text = text[0].upper() + text[1:]
    return text.rstrip(".") + "."


def evidence(kinds: Sequence[str]) -> str:
    """List the kinds of evidence, as in "walk, outfit and height"."""
    words = ["walk" if kind == "gait" else kind for kind in kinds]
    if len(words) == 1:
        return words[0]
    return f"{', '.join(words[:-1])} and {words[-1]}"


def why_refused(reason: Reason | None, *, in_a_group: bool = False) -> Reason | None:
    """Say in the app's words why a clip gave no walk, or why a walk was not enrolled."""
    if not reason:
        return None
    if in_a_group and reason.code in _IN_A_GROUP:
        return Reason(reason.code, _IN_A_GROUP[reason.code])
    return Reason(reason.code, _REFUSALS.get(reason.code) or sentence(reason))


def without_path(reason: Reason, gallery: Path) -> Reason:
    """Say "the gallery" in place of its file's path, which means nothing to someone at a phone."""
    spellings = "|".join(re.escape(str(path)) for path in (gallery.absolute(), gallery))
    text = re.sub(rf"^({spellings})(?= )", "The gallery", reason)
    text = re.sub(rf"(?<= )({spellings})(?=[ .,:]|$)", "the gallery", text)
    return Reason(reason.code, text)


def why_unknown(
    reason: Reason, likeliest: Sequence[Candidate] = (), *, other_way: bool = False
) -> Reason:
    """Say in the app's words why a walk got no name.

    Args:
        likeliest: The people whom the words may suggest. The log gives none.
        other_way: Whether the first one's latest outfit is enrolled only in other directions.
    """
    if reason.code not in _UNKNOWN:
        return Reason(reason.code, sentence(reason))
    text = _UNKNOWN[reason.code]
    if other_way and reason.code != "poor_quality":
        text += _OTHER_WAY
    names = [candidate.subject for candidate in likeliest] + ["an enrolled person", "another"]
    return Reason(reason.code, text.format(first=names[0], second=names[1]))


def advice(report: PersonReport) -> Reason | None:
    """Say in the app's words how a person could be recognised better."""
    reason = report.advice
    if not reason:
        return None
    if reason.code in _ADVICE:
        return Reason(reason.code, _ADVICE[reason.code].format(nearest=report.nearest))
    return Reason(reason.code, sentence(reason))


def crash(error: Exception) -> Reason:
    return Reason("crashed", f"Something went wrong ({error!r}). Please report this as a bug.")


def failure(error: Exception) -> Reason:
    """Say why work in the background failed. A bug is logged too, or its thread would hide it."""
    if isinstance(error, GaitpipeError):
        return error.reason
    logging.getLogger(__name__).error("Work in the background failed", exc_info=error)
    return crash(error)
