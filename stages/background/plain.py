"""A background that is one picture, used just as it is: the papers', or a user's own."""

from collections.abc import Callable, Sequence

import numpy as np

from ..arrays import Floats, Gray
from ..frame import Background, Frame, Pyramid
from ..geometry import IDENTITY, warp
from .model import BackgroundModel

_SAME_TONES = np.arange(256, dtype=np.uint8)


def plain_background(picture: Pyramid) -> Background:
    """Make a background of a picture that already has the frame's point of view and exposure."""
    return Background(picture, IDENTITY, _SAME_TONES, picture.small)


class PlainModel(BackgroundModel):
    """A model that makes no allowance for changes of light, foliage, or people who linger."""

    def behind(self, frame: Frame) -> Background:
        if frame.to_scene is self.to_scene:
            return plain_background(self.picture)
        return plain_background(Pyramid.of(_seen_from(frame, self.picture.full, self.to_scene)))


def plain_model(
    estimate: Callable[[Gray], Gray],
    frame: Frame,
    nearby: Sequence[Frame],
    previous: BackgroundModel | None,
) -> PlainModel:
    """Model the scene as `estimate` makes it of the nearby frames. `previous` is not needed."""
    pictures = [_seen_from(frame, other.picture.full, other.to_scene) for other in nearby]
    return PlainModel(Pyramid.of(estimate(np.stack(pictures))), frame.to_scene, frame.time)


def _seen_from(frame: Frame, picture: Gray, to_scene: Floats) -> Gray:
    """Warp a picture, whose own view is `to_scene`, into the view of `frame`."""
    return warp(picture, np.linalg.solve(to_scene, frame.to_scene), picture.shape)
