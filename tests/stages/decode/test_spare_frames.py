"""Frames that nothing needs are not decoded, and the others are as they would be."""

from types import SimpleNamespace

import numpy as np
import pytest

from gaitpipe.simulator import Camera, Scene, write_video
from gaitpipe.stages.decode import open_footage
from gaitpipe.stages.decode.framing import Framing
from gaitpipe.stages.decode.video.spare_frames import SpareFrames
from tests.filming import walker


def pictures_by_number(footage):
    return {round(frame.time * 30): frame.picture.copy() for frame in footage}


@pytest.mark.parametrize("threads", [1, 3])
def test_every_needed_frame_is_kept_unchanged(tmp_path, threads):
    scene = Scene([walker(0, [(-1.0, 0.0), (1.0, 0.0)])], Camera((400, 260)))
    write_video((take.picture for take in scene.film(30)), tmp_path / "a.mp4", fps=30)
    thinned = open_footage(tmp_path / "a.mp4", threads=threads, analysed=Framing())
    every = pictures_by_number(open_footage(tmp_path / "a.mp4"))
    some = pictures_by_number(thinned)
    assert set(range(0, len(every), 2)) <= some.keys()
    assert len(some) < 0.9 * len(every)
    assert all(np.array_equal(picture, every[number]) for number, picture in some.items())
    assert thinned.damage is None


def test_a_large_video_falls_into_step_with_the_frames_that_are_decoded_anyway():
    frames = SpareFrames(1920 * 1080, 1 / 30, time_base=1 / 30, first_tick=0)
    # Frame 1 is no B-frame, which puts the groups after it on odd numbers.
    order = [0, 1, 5, 3, 2, 4, 9, 7, 6, 8]
    spare = [number for number in order if frames.is_spare(SimpleNamespace(pts=number, duration=1))]
    assert spare == [1, 2, 4, 6, 8]
