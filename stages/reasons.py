"""Why there is no walk: what was seen, and what to change."""

NOT_WALKING = "not walking"
"""How each reason begins that rules out a walk, as opposed to a good view of one."""

NOBODY = "nobody moved. Film someone walking through the view of a camera that stays still"
NO_BODIES = "the masks are empty. Bodies must be white on black"
PANNED = "the camera pans, and the walker could not be told from the moving scene. Hold the camera still"
OVERLAP = "people overlap in the picture. Let them walk one at a time, or a few steps apart"
STANDING = "not walking: someone stands or moves on the spot. Have them walk several steps in a line"
NOT_A_PERSON = (
    "not walking: what moves is not shaped like a person on foot. Film someone walking, whole and upright"
)
NO_STEPS = "not walking: the legs show no regular steps. Keep the legs in view, and walk at an even pace"
TOO_FAST = "not walking: too fast for a walk. Film an ordinary walking pace, or check the frame rate"
BROKEN = "the silhouettes are broken in most frames. Use more light, or a background unlike the clothes"
OUT_OF_FRAME = {
    "head": "the head is out of frame. Move the camera back or tilt it up",
    "feet": "the feet are out of frame. Move the camera back or tilt it down",
    "side": "the body is cut by the picture's side. Have the walker cross the middle of the view",
}


def too_small(height: float, needed: float) -> str:
    return f"too small: the walker is {height:.0f} pixels tall, and {needed:.0f} are needed. Film closer"


def too_short(seconds: float) -> str:
    return (
        f"less than one gait cycle: the whole body is seen walking for only {seconds:.1f} s. "
        "Film at least four steps, from farther back if need be"
    )


def too_few_frames(rate: float) -> str:
    return f"only {rate:.2g} frames a second. Record at 10 or more, or check the frame rate"
