"""The reasons why a walk has no cadence, speed or step length."""

from .reason import Reason

NO_CLOCK = Reason(
    "no_clock",
    "no cadence or speed: the clip states no frame rate, or plays at a pace at which nobody walks, "
    "as in slow motion. Read it with its true frame rate",
)
NOT_ACROSS = Reason(
    "not_across",
    "no speed or step length: the walker doesn't cross the picture, as in a view from the front or "
    "at a slant, in cropped masks or on a treadmill. Film from the side",
)
NEITHER = Reason(NO_CLOCK.code, f"{NO_CLOCK}. Also {NOT_ACROSS}")


def doubtful(code: str) -> Reason:
    return Reason(
        "doubtful_walk",
        f"no measures: the masks fail a check of shape or pace ({code}). Try refined masks",
    )
