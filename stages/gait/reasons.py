"""Why there is no walk: what was seen, and what to change."""

from ..reason import Reason
from ..tracking.tracker import MOST_WALKERS

NOBODY = Reason(
    "nobody", "nobody moved. Film someone walking through the view of a camera that stays still"
)
NO_BODIES = Reason("empty_masks", "the masks are empty. Bodies must be white on black")
PANNED = Reason(
    "panning",
    "the camera pans, and the walker could not be told from the moving scene. "
    "Hold the camera still",
)
OVERLAP = Reason(
    "overlap", "people overlap in the picture. Let them walk one at a time, or a few steps apart"
)
TOO_CROWDED = Reason(
    "too_crowded",
    f"more than {MOST_WALKERS} things move at once, which is past gaitpipe's limit, "
    "so that stretch was skipped. "
    "Film a quieter place, or crop the video to the path of interest",
)
STANDING = Reason(
    "standing",
    "not walking: someone stands or moves on the spot. Have them walk several steps in a line. "
    "On a treadmill, film from the side and give a picture of the empty scene as the background",
)
NOT_A_PERSON = Reason(
    "not_a_person",
    "not walking: what moves is not shaped like a person on foot. "
    "Film someone walking, whole and upright",
)
NO_STEPS = Reason(
    "no_steps",
    "not walking: the legs show no regular steps. "
    "See that they aren't hidden, and walk at an even pace",
)
TOO_FAST = Reason(
    "too_fast",
    "not walking: too fast for a walk. Film an ordinary walking pace, or check the frame rate",
)
BROKEN = Reason(
    "broken_masks",
    "the silhouettes are broken in most frames. "
    "Use more light, or a background unlike the clothes. "
    "For a treadmill, give a picture of the empty scene as the background",
)
WEATHER = Reason(
    "weather",
    "snow or rain fills the picture, and blurs the outline of anyone in it. "
    "Shelter the camera, or light the scene from somewhere other than the camera",
)
COMPANION = Reason(
    "companion",
    "something moves with the walker, such as a dog, a pram or a suitcase, "
    "and hides their outline. Film them without it",
)
CAMOUFLAGE = Reason(
    "camouflage",
    "the clothes look so like the background that a part of the outline can't be seen. "
    "Film in colour, with more light, or before another background. "
    "For a treadmill, give a picture of the empty scene as the background",
)
TROUBLES = {reason.code: reason for reason in (WEATHER, COMPANION, CAMOUFLAGE)}
"""What may spoil the masks of an ordinary walk, by the code in `Walk.trouble`."""
LEGS_HIDDEN = Reason(
    "legs_hidden",
    "the legs or feet are hidden: the body moves along, but its steps don't show in full. "
    "Film where no desk, wall or long garment covers them",
)
SQUEEZED = Reason(
    "squeezed",
    "the walker is too thin, as in video that is squeezed to half its width. "
    "Correct the picture's aspect",
)
ON_ITS_SIDE = Reason(
    "on_its_side", "the picture seems to lie on its side. Rotate it by 90 or 270 degrees"
)
UPSIDE_DOWN = Reason("upside_down", "the picture seems to be upside down. Rotate it by 180 degrees")
OUT_OF_FRAME = {
    "head": Reason(
        "head_out_of_frame", "the head is out of frame. Move the camera back or tilt it up"
    ),
    "feet": Reason(
        "feet_out_of_frame", "the feet are out of frame. Move the camera back or tilt it down"
    ),
    "side": Reason(
        "side_out_of_frame",
        "the body is cut by the picture's side. Have the walker cross the middle of the view",
    ),
}

NOT_WALKING = {reason.code for reason in (STANDING, NOT_A_PERSON, NO_STEPS, TOO_FAST, UPSIDE_DOWN)}
"""The codes that rule out a walk. The others say only that it wasn't seen well enough."""
OF_THE_MASKS = (NOT_A_PERSON, NO_STEPS, TOO_FAST, BROKEN, LEGS_HIDDEN)
"""What spoilt masks of an ordinary walk may be refused for."""


def in_plain_masks(reason: Reason) -> Reason:
    """Reword a reason for masks that weren't refined, since their own faults may be the cause."""
    advice = "A shadow or faint clothes may have spoilt the plain masks. Try the refiner"
    if reason in OF_THE_MASKS:
        return Reason("plain_masks", f"the masks don't show someone walking. {advice}")
    return Reason(reason.code, f"{reason}. {advice}")


def too_small(height: float, needed: float) -> Reason:
    return Reason(
        "too_small",
        f"too small: the walker is {height:.0f} pixels tall, and {needed:.0f} are needed. "
        "Film closer",
    )


def too_short(seconds: float) -> Reason:
    return Reason(
        "too_short",
        f"too few steps: the whole body is seen walking for {seconds:.1f} s, "
        "which shows too little of the gait cycle. "
        "Film six steps or more, from farther back if need be",
    )


def too_few_frames(rate: float) -> Reason:
    return Reason(
        "low_frame_rate",
        f"only {rate:.2g} frames a second. Record at 10 or more, or check the frame rate",
    )
