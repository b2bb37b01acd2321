"""Use a picture or clip of the empty scene as the background.

It enters the stream as a first frame, so that it is trimmed and steadied like the clip's own.
"""

from collections.abc import Iterable, Iterator
from itertools import islice

from .backdrop import Backdrop
from .decode import Shot
from .frame import Frame
from .median import median


class WrongSceneError(Exception):
    def __init__(self, time: float) -> None:
        super().__init__(
            f"the background given doesn't show this clip's scene at {time:.1f} s. "
            "Take it from the same camera position and at the same size, or leave it out"
        )


def empty_scene(shots: Iterable[Shot]) -> Shot:
    """The median of the first few pictures, timed to come before any clip."""
    pictures = [shot.picture for shot in islice(shots, 0, 27, 3)]
    return Shot(-1.0, median([picture for picture in pictures if picture.shape == pictures[0].shape]))


def given_background(frames: Iterator[Frame]) -> Iterator[Frame]:
    empty = next(frames)
    backdrop = Backdrop(empty.picture, empty.to_scene, empty.time)
    for frame in frames:
        if frame.shot != empty.shot:
            raise WrongSceneError(frame.time)
        frame.background = backdrop.behind(frame)
        yield frame
