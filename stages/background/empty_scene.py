"""Use a picture or clip of the empty scene as the background.

It enters the stream as a first frame, so that it is trimmed and stabilised like the clip's own.
"""

from collections.abc import Iterable, Iterator
from itertools import islice

from ..chroma import Chroma
from ..decode import DecodedFrame
from ..frame import Frame
from ..reason import StoppedError
from .median import median_background
from .model import BackgroundModel

BEFORE_THE_CLIP = -1.0
"""The time that the empty scene is given."""
PICTURES = 9
SPACING = 3
"""A clip of the empty scene gives this many pictures, this many frames apart."""


def empty_scene(footage: Iterable[DecodedFrame]) -> DecodedFrame:
    """Return the median of a few pictures from the start of the footage."""
    frames = list(islice(footage, 0, PICTURES * SPACING, SPACING))
    alike = [frame for frame in frames if frame.picture.shape == frames[0].picture.shape]
    picture = median_background([frame.picture for frame in alike])
    chromas = [frame.chroma for frame in alike if frame.chroma]
    if not chromas:
        return DecodedFrame(BEFORE_THE_CLIP, picture, None)
    blue = median_background([chroma.blue for chroma in chromas])
    red = median_background([chroma.red for chroma in chromas])
    return DecodedFrame(BEFORE_THE_CLIP, picture, Chroma(blue, red))


def given_background(
    frames: Iterator[Frame], kind: type[BackgroundModel] = BackgroundModel
) -> Iterator[Frame]:
    """Take the first frame for the empty scene, and make it the background of all the others."""
    empty = next(frames)
    model = kind(empty.picture, empty.to_scene, empty.time)
    for frame in frames:
        if frame.shot != empty.shot:
            raise StoppedError(
                f"the background given doesn't show this clip's scene at {frame.time:.1f} s. "
                "Take it from the same camera position and at the same size, or leave it out",
                "wrong_background",
            )
        frame.background = model.behind(frame)
        yield frame
