"""A recorder's videos are dated rightly, whichever zone it names them in."""

import os
import time
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from gaitpipe.cameras.camera import Setup
from gaitpipe.cameras.recorders.dating import RecorderClock, parse_zone
from gaitpipe.cameras.recorders.listing import Version
from gaitpipe.cameras.recorders.video import Video
from tests.gaitpipe.cameras.recorder import walks_in, watch
from tests.gaitpipe.cameras.rig import empty, one_walk, record
from tests.gaitpipe.fakes import wait_until

pytestmark = pytest.mark.skipif(not hasattr(time, "tzset"), reason="needs to set the time zone")
HOUR = 3600


@pytest.fixture(autouse=True)
def in_utc():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "UTC")
        time.tzset()
        yield
    time.tzset()


@pytest.fixture
def filmed(folder):
    """Write a video that began `ago`, by a clock that is `ahead`, and close it as it ends."""
    now = int(time.time())

    def filmed(ago, ahead, *, copied=False, pictures=None):
        pictures = pictures or empty(50)
        name = f"{datetime.fromtimestamp(now - ago + ahead, UTC):%Y-%m-%d_%H-%M-%S}.mp4"
        path = record(folder / name, pictures)
        os.utime(path, (0, now if copied else now - ago + len(pictures) / 25))
        return Video.of(path, Version.of(path), folder)

    filmed.now = now
    return filmed


def ages(videos, now, clock=None):
    """Return how many seconds before `now` each video is dated."""
    clock = clock or RecorderClock(None, None)
    dates = [clock.date(each, [other for other in videos if other is not each]) for each in videos]
    return [now - date.timestamp() for date in dates]


@pytest.mark.parametrize("hours", [-11, -3.5, 1, 5.75, 14])
def test_one_fresh_video_shows_the_zone(filmed, hours):
    clock = RecorderClock(None, None)
    assert ages([filmed(10, hours * HOUR)], filmed.now, clock) == [10]
    assert clock.remark.code == "other_zone"
    assert clock.learnt_zone is None


@pytest.mark.parametrize("error", [40, -200])
def test_a_video_from_the_future_shows_the_zone_though_its_clock_is_a_little_wrong(filmed, error):
    assert ages([filmed(2, 5.5 * HOUR + error)], filmed.now) == [2 - error]


def test_a_video_shows_the_zone_though_the_next_has_been_begun(filmed):
    closed, begun = filmed(10, 2 * HOUR), filmed(0, 2 * HOUR)
    begun.path.write_bytes(b"no index yet")
    assert ages([closed, begun], filmed.now)[0] == 10


def test_old_videos_show_the_zone_together_even_across_summer_time(filmed):
    agos = [90_600, 90_000, 4000, 3400]
    videos = [filmed(ago, (-5 if ago > 5000 else -4) * HOUR) for ago in agos]
    clock = RecorderClock(None, None)
    assert ages(videos, filmed.now, clock) == agos
    assert clock.learnt_zone == -4 * HOUR


def test_the_first_video_of_summer_time_is_believed(filmed):
    videos = [filmed(130, -5 * HOUR), filmed(70, -5 * HOUR), filmed(10, -4 * HOUR)]
    assert ages(videos, filmed.now) == [130, 70, 10]


@pytest.mark.parametrize(
    "agos", [[2 * HOUR + 40, 2 * HOUR + 5], [3 * HOUR + 5, 2 * HOUR + 5], [24 * HOUR + 5]]
)
def test_footage_that_was_copied_in_just_now_shows_nothing(filmed, agos):
    assert ages([filmed(ago, 0, copied=True) for ago in agos], filmed.now) == agos


def test_a_copy_among_a_recorder_s_own_videos_gets_their_zone(filmed):
    videos = [filmed(700, 2 * HOUR), filmed(100, 2 * HOUR), filmed(HOUR + 5, 2 * HOUR, copied=True)]
    assert ages(videos, filmed.now) == [700, 100, HOUR + 5]


@pytest.mark.parametrize(
    ("ahead", "words"),
    [
        (240, "4 min ahead of"),
        (-600, "10 min behind"),
        (-5 * HOUR - 240, "4 min behind"),
        (20, None),
        (-60, None),
    ],
)
def test_a_clock_that_is_wrong_is_remarked_on(filmed, ahead, words):
    clock = RecorderClock(None, None)
    ages([filmed(600, ahead), filmed(2, ahead)], filmed.now, clock)
    if words:
        assert words in clock.remark
    else:
        assert clock.remark is None


def test_a_clock_that_is_years_behind_shows_once_its_videos_keep_coming(filmed):
    clock = RecorderClock(None, None)
    remarks = []
    for ago in (60, 2):
        video = filmed(ago, -800 * 24 * HOUR)
        clock.date(replace(video, noticed=filmed.now - ago), [])
        remarks.append(clock.remark)
    assert remarks[0] is None
    assert "800 days behind" in remarks[1]


def test_a_clock_that_makes_every_video_too_old_to_be_wanted_is_remarked_on(folder, filmed):
    with watch(folder, since=datetime.now(UTC)) as log:
        log.wait_for_state("connected")

        def is_told():
            filmed(filmed.now - time.time(), -800 * 24 * HOUR)
            time.sleep(1)  # Names count whole seconds.
            return "wrong_clock" in log.codes

        wait_until(is_told)


def test_a_stated_zone_counts_and_is_checked(filmed):
    video = filmed(10, -5 * HOUR)
    right = RecorderClock(parse_zone("-05:00"), None)
    wrong = RecorderClock(parse_zone("UTC+1"), None)
    assert ages([video], filmed.now, right) == [10]
    assert ages([video], filmed.now, wrong) == [6 * HOUR + 10]
    assert right.remark is None
    assert "6 h behind" in wrong.remark


def test_a_named_zone_has_its_summer_time(folder):
    for name in ("20260114_090000.mp4", "20260714_090000.mp4", "20260715T090000Z.mp4"):
        record(folder / name, one_walk())
    with watch(folder, setups={"hall": Setup(zone=parse_zone("America/New_York"))}) as log:
        times = [datetime.fromisoformat(each.walk.time) for each in walks_in(folder, log)]
    assert [each.astimezone(UTC).hour for each in times] == [14, 13, 9]


def test_the_zone_is_remembered_for_footage_that_is_copied_in_later(folder, filmed):
    earlier = [filmed(ago, -5 * HOUR) for ago in (9000, 8000)]
    with watch(folder) as log:
        assert "5 h behind" in log.wait_for_notice("other_zone")
    for video in earlier:
        video.path.unlink()
    filmed(1000, -5 * HOUR, copied=True, pictures=one_walk())
    with watch(folder) as log:
        walk = log.wait_for(1)[0]
    assert datetime.fromisoformat(walk.time).timestamp() == filmed.now - 1000 + 0.4


def test_a_video_that_is_still_growing_shows_the_zone_without_a_stated_length(folder):
    began = int(time.time()) - 100
    name = f"{datetime.fromtimestamp(began + 2 * HOUR, UTC):%Y%m%d%H%M%S}.mkv"
    path = record(folder / name, empty(100), rate=1, container_options={"live": "1"})
    assert ages([Video.of(path, Version.of(path), folder)], began) == [0]
