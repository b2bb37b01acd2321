"""The whole of `watch`, on simulated walkers whom a recorder stores in its own way."""

import time
from datetime import UTC, datetime, timedelta, timezone
from fractions import Fraction
from functools import cache

import cv2
import pytest

from gaitpipe.pipeline import Pipeline
from gaitpipe.stages.decode import open_footage
from gaitpipe.usecases.watch import Event, Watch, Watching
from tests.gaitpipe.cameras.rig import logged
from tests.gaitpipe.fakes import ROOT, wait_until
from tests.stages.decode.clips import write_video


@cache
def pictures_of(name):
    """A sample probe, and then the empty scene for long enough to end the walk."""
    pictures = [
        frame.picture.copy() for frame in open_footage(ROOT / f"sample_videos/probes/{name}.mp4")
    ]
    return pictures + pictures[-1:] * 75


def film(path, pictures, **settings):
    path.parent.mkdir(parents=True, exist_ok=True)
    return write_video(
        path, pictures, options={"preset": "ultrafast", "g": "25", "crf": "16"}, **settings
    )


@pytest.fixture
def watching(folder, gallery):
    watch = Watch(Watching(sources=[f"door={folder}"]), gallery, Pipeline())
    return logged(watch.run)


def seen(log, count):
    return [(event.camera, event.result.subject) for event in log.wait_for(count, Event)]


def test_a_recorder_in_another_zone_is_logged_at_the_true_time(folder, watching):
    pictures = pictures_of("walker-a")
    path = film(folder / "clip.mp4", pictures)
    began = datetime.fromtimestamp(path.stat().st_mtime - len(pictures) / 25, UTC)
    elsewhere = timezone(
        began.astimezone().utcoffset() + timedelta(hours=-1 if time.timezone < 0 else 1)
    )
    path.rename(folder / f"{began.astimezone(elsewhere):%Y-%m-%d_%H-%M-%S}.mp4")
    with watching as log:
        assert seen(log, 1) == [("door", "walker-a")]
        assert "its clock is 1 h" in log.wait_for_notice("other_zone")
    walk = log.of(Event)[0].walk
    assert datetime.fromisoformat(walk.time).timestamp() == pytest.approx(
        began.timestamp() + walk.start, abs=1
    )


def test_two_streams_summer_time_and_counters_are_one_camera(folder, watching):
    small = [cv2.resize(each, (240, 136)) for each in pictures_of("walker-a")[::2]]
    film(
        folder / "RecM0A_20260314_090000_090009_0_5514C080000000_108CE9.mp4",
        pictures_of("walker-a"),
    )
    film(
        folder / "RecS0A_20260314_090000_090009_0_5514C080000000_2A41F.mp4",
        small,
        rate=Fraction(25, 2),
    )
    film(
        folder / "RecM0A_DST20260330_090000_090009_0_5514C080000000_F08CE9.mp4",
        pictures_of("walker-b"),
    )
    film(folder / "02-1-20260331090000.mkv", pictures_of("walker-c"))
    with watching as log:
        assert seen(log, 3) == [("door", f"walker-{letter}") for letter in "abc"]


def test_cameras_that_are_named_by_their_addresses_stay_apart(folder, watching):
    mirrored = [cv2.flip(each, 1) for each in pictures_of("walker-b")]
    film(folder / "192.168.1.21_01_20260314090000.mp4", pictures_of("walker-a"))
    film(folder / "192.168.1.22_01_20260314090000.mp4", mirrored)
    with watching as log:
        assert sorted(seen(log, 2)) == [
            ("door/192.168.1.21", "walker-a"),
            ("door/192.168.1.22", "walker-b"),
        ]


def test_zoneminder_s_event_is_logged_while_it_is_incomplete_and_only_then(
    folder, watching, tmp_path
):
    pictures = pictures_of("walker-a") + pictures_of("walker-a")[::-1]
    fragmented = {"movflags": "frag_keyframe+empty_moov"}
    data = film(tmp_path / "whole.mp4", pictures, container_options=fragmented).read_bytes()
    path = folder / f"1/{datetime.now():%Y-%m-%d}/7/incomplete.mp4"
    path.parent.mkdir(parents=True)
    path.write_bytes(data[: len(data) // 2])
    with watching as log:
        assert seen(log, 1) == [("door", "walker-a")]
        hidden = path.rename(path.with_name(".closing"))
        hidden.write_bytes(data)
        hidden.rename(path.with_name("7-video.mp4"))
        wait_until(lambda: "7-video" in log.of(Event)[-1].walk.source)
    first, second = (event.walk for event in log.of(Event))
    assert first.direction != second.direction
    assert first.time is not None
