"""Why there is no walk: what was seen, and what to change."""

from ..reason import Reason

NOBODY = Reason("nobody", "nobody moved. Film someone walking through the view of a camera that stays still")
NO_BODIES = Reason("empty_masks", "the masks are empty. Bodies must be white on black")
PANNED = Reason(
    "panning",
    "the camera pans, and the walker could not be told from the moving scene. Hold the camera still",
)
OVERLAP = Reason(
    "overlap", "people overlap in the picture. Let them walk one at a time, or a few steps apart"
)
STANDING = Reason(
    "standing", "not walking: someone stands or moves on the spot. Have them walk several steps in a line"
)
NOT_A_PERSON = Reason(
    "not_a_person",
    "not walking: what moves is not shaped like a person on foot. Film someone walking, whole and upright",
)
NO_STEPS = Reason(
    "no_steps", "not walking: the legs show no regular steps. Keep the legs in view, and walk at an even pace"
)
TOO_FAST = Reason(
    "too_fast", "not walking: too fast for a walk. Film an ordinary walking pace, or check the frame rate"
)
BROKEN = Reason(
    "broken_masks",
    "the silhouettes are broken in most frames. Use more light, or a background unlike the clothes",
)
OUT_OF_FRAME = {
    "head": Reason("head_out_of_frame", "the head is out of frame. Move the camera back or tilt it up"),
    "feet": Reason("feet_out_of_frame", "the feet are out of frame. Move the camera back or tilt it down"),
    "side": Reason(
        "side_out_of_frame",
        "the body is cut by the picture's side. Have the walker cross the middle of the view",
    ),
}

NOT_WALKING = {reason.code for reason in (STANDING, NOT_A_PERSON, NO_STEPS, TOO_FAST)}
"""The codes that rule out a walk. The others say only that it wasn't seen well enough."""


def too_small(height: float, needed: float) -> Reason:
    return Reason(
        "too_small",
        f"too small: the walker is {height:.0f} pixels tall, and {needed:.0f} are needed. Film closer",
    )


def too_short(seconds: float) -> Reason:
    return Reason(
        "too_short",
        f"less than one gait cycle: the whole body is seen walking for only {seconds:.1f} s. "
        "Film at least four steps, from farther back if need be",
    )


def too_few_frames(rate: float) -> Reason:
    return Reason(
        "low_frame_rate", f"only {rate:.2g} frames a second. Record at 10 or more, or check the frame rate"
    )
