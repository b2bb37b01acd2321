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


def empty_scene(footage: Iterable[DecodedFrame]) -> DecodedFrame:
    """The median of the first few pictures."""
    frames = list(islice(footage, 0, 27, 3))
    alike = [each for each in frames if each.picture.shape == frames[0].picture.shape]
    picture = median_background([each.picture for each in alike])
    colours = [each.chroma for each in alike if each.chroma]
    chroma = Chroma(*map(median_background, zip(*colours, strict=True))) if colours else None
    return DecodedFrame(BEFORE_THE_CLIP, picture, chroma)


def given_background(
    frames: Iterator[Frame], kind: type[BackgroundModel] = BackgroundModel
) -> Iterator[Frame]:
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
