"""Everyday words for the library's codes, with the app's own buttons as remedies."""

from collections.abc import Sequence

from ..identification import Candidate
from ..identification.review import PersonReport
from ..stages.reason import Reason

DIRECTIONS = {
    "right": "Walking right",
    "left": "Walking left",
    "toward": "Toward the camera",
    "away": "Away from the camera",
}
STATES = {
    "receiving": "Copying",
    "waiting": "Waiting",
    "working": "Working",
    "done": "Done",
    "cancelled": "Cancelled",
    "failed": "Failed",
}
ADVICE_IN_SHORT = {
    "look_alike": "Has a look-alike",
    "odd_walk": "Has an odd walk",
    "poor_quality": "Has a poor walk",
    "one_walk": "Needs more",
    "walks_differ": "Needs more",
}

NO_NAME = "Nothing says who this is. Put each person's clips in a folder with their name."

_POORLY_SEEN = "The walker wasn't seen well enough. Film more steps, closer, against a plain background."
_UNKNOWN = {
    "near_miss": "This is much like {first}, but not enough to be sure.",
    "other_view": "The closest is {first}, who has been enrolled only from another angle.",
    "other_look": "This is unlike the enrolled walks. It may be a stranger, other clothes or another camera.",
    "stranger": "This doesn't look like anyone who is enrolled.",
    "too_close": "This is too much like both {first} and {second} to choose between them.",
    "poor_quality": _POORLY_SEEN,
}
_REFUSALS = {
    "too_short": "The whole body is seen for too few steps. Film at least six, from farther back if need be.",
    "broken_masks": "Parts of the body can't be told from the scene. Use more light, or a plainer scene.",
    "poor_quality": _POORLY_SEEN,
    "second_person": "Two people walk at once in this clip. Check who is marked in the picture.",
    "many_people": "Several people seem to walk in this clip. The Sort page can tell them apart.",
    "someone_else": "This seems to be somebody else: it is unlike this person's other walks.",
    "no_name": NO_NAME,
    "enrolled_as_another": "This walk is already enrolled as someone else. You can move it on their page.",
}
_ADVICE = {
    "look_alike": "Walks much like {nearest}. Check that no walk is under the wrong name.",
    "odd_walk": "Has a walk that is unlike their others. Check that it is really them.",
    "poor_quality": "Has a walk that wasn't seen well. Replace it with a clearer one.",
    "one_walk": "Has only one walk. Add another, going the other way.",
    "walks_differ": "Their walks differ from each other. Add more of each direction and outfit.",
}


def clock(seconds: float) -> str:
    """A moment in a clip, as a video player shows it."""
    minutes, second = divmod(int(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{second:02}" if minutes >= 60 else f"{minutes}:{second:02}"


def sentence(text: str) -> str:
    """The library's reasons start in lower case and lack a full stop. A file's name keeps its case."""
    starts_with_word = text.partition(" ")[0].rstrip(":,").isalpha()
    return (text[0].upper() + text[1:] if starts_with_word else text).rstrip(".") + "."


def why_refused(reason: Reason) -> str:
    return _REFUSALS.get(reason.code) or sentence(reason)


def why_unknown(reason: Reason, candidates: Sequence[Candidate]) -> str:
    if reason.code not in _UNKNOWN:
        return sentence(reason)
    first, second, *_ = [*(each.subject for each in candidates), "someone", "someone else"]
    return _UNKNOWN[reason.code].format(first=first, second=second)


def advice(report: PersonReport) -> str:
    if report.code in _ADVICE:
        return _ADVICE[report.code].format(nearest=report.nearest)
    return sentence(report.advice or "nothing to mend")
