"""Files that were cut from one stream are decoded on from one to the next."""

import av
import numpy as np
import pytest

from gaitpipe.stages.decode import open_footage
from gaitpipe.stages.decode.framing import Framing
from tests.stages.decode.clips import cut_video, scene, write_refreshing, write_video

PICTURES = [scene(index, width=320) for index in range(100)]


def pictures_of(footage):
    return {round(25 * frame.time): frame.picture for frame in footage}


@pytest.fixture
def whole(tmp_path):
    return write_refreshing(tmp_path / "whole.mp4", PICTURES)


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".ts"])
@pytest.mark.parametrize("threads", [1, 3])
def test_a_file_with_intra_refresh_gives_every_frame_after_those_before_it(whole, suffix, threads):
    *before, last = cut_video(whole, [40, 60], suffix)
    footage = open_footage(last, after=before, threads=threads, analysed=Framing())
    got = pictures_of(footage)
    expected = pictures_of(open_footage(whole))
    assert list(got) == list(range(40))
    assert all(np.array_equal(got[index], expected[60 + index]) for index in got)
    assert footage.damage is None


def test_alone_it_says_what_is_lost_and_the_rest_keeps_its_times(whole):
    footage = open_footage(cut_video(whole, [60], ".mp4")[1])
    got = pictures_of(footage)
    assert (min(got), max(got)) in [(18, 39), (19, 39), (20, 39)]
    assert f"the first {min(got) / 25:.1f} s" in footage.damage


def test_a_video_of_another_stream_is_passed_over(whole, tmp_path):
    first, second = cut_video(whole, [60], ".mp4")
    others = [write_video(tmp_path / "small.mp4"), tmp_path / "gone.mp4"]
    assert len(pictures_of(open_footage(second, after=[first, *others]))) == 40


def test_leaping_into_it_loses_no_frame(whole):
    got = pictures_of(open_footage(whole, skip=2.5))
    expected = pictures_of(open_footage(whole))
    assert min(got) == 60
    assert all(np.array_equal(got[index], expected[index]) for index in range(60, 100))


def test_a_file_that_begins_with_a_whole_picture_opens_no_other(tmp_path, monkeypatch):
    first, second = (write_video(tmp_path / name) for name in ("1.mp4", "2.mp4"))
    opened = []
    open_file = av.open

    def noting(url, **settings):
        opened.append(url)
        return open_file(url, **settings)

    monkeypatch.setattr(av, "open", noting)
    assert len(pictures_of(open_footage(second, after=[first]))) == 20
    assert set(opened) == {f"file:{second}"}
