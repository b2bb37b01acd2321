import cv2
import numpy as np
import pytest

from gaitpipe.stages.walk import Walk


def stick_figure(phase, stride):
    mask = np.zeros((128, 128), np.uint8)
    cv2.circle(mask, (66, 10), 10, 255, -1)
    cv2.rectangle(mask, (54, 20), (74, 70), 255, -1)
    for side in (-1, 1):
        foot = round(64 + side * stride * np.cos(2 * np.pi * phase))
        cv2.line(mask, (64, 68), (foot, 124), 255, 9)
    return mask


@pytest.fixture
def make_walk():
    """Return a maker of a stick figure's walk, seen at the given phases."""

    def make(phase, stride=30):
        phase = np.asarray(phase, float)
        return Walk(
            times=phase - phase[0],
            boxes=np.tile([0.0, 0, 128, 128], (len(phase), 1)),
            masks=tuple(stick_figure(each, stride) for each in phase),
            phase=phase,
            heading="sideways",
            mirrored=False,
            quality=1,
        )

    return make
