import os
import time
from datetime import datetime
from pathlib import Path

import pytest

from gaitpipe.stages.decode.wall_clock import recorded_at, time_in_path

pytestmark = pytest.mark.skipif(not hasattr(time, "tzset"), reason="needs to set the time zone")
at = datetime.fromisoformat


@pytest.fixture(autouse=True)
def in_berlin():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("recordings/2025-03-14/08/door/02.17.mp4", "08:02:17Z"),
        ("Camera1/2025-03-14/08-02-17.mp4", "08:02:17+01:00"),
        ("2025/03/14/door/080217.mp4", "08:02:17+01:00"),
        ("CAM1_07-20250314080217.mkv", "08:02:17+01:00"),
        ("door/2025-03-14_08-02-17-250000.mp4", "08:02:17.25+01:00"),
        ("door/2025-03-14_08-02-17-050000-0500.mp4", "08:02:17.05-05:00"),
        ("2025-03-14T08:02:17-05:00.mp4", "08:02:17-05:00"),
        ("20250314T080217-0500.mp4", "08:02:17-05:00"),
        ("20250314-080217-0130.mp4", "08:02:17+01:00"),
        ("20250314-080217-080230.mp4", "08:02:17+01:00"),
        ("2025-03-14 08:02:17-08:05:00.mp4", "08:02:17+01:00"),
        ("door-1741939337.mp4", "08:02:17Z"),
        ("1741939337500.mp4", "08:02:17.5Z"),
        ("2025-03-14/001/dav/08/08.02.17-08.05.00[M][0@0][0].dav", "08:02:17+01:00"),
        ("record/20250314/08/02.mp4", "08:02:00+01:00"),
        ("record/2025Y03M14D08H/02M17S60.mp4", "08:02:17+01:00"),
        ("20250314/record000/A250314_080217_080230.264", "08:02:17+01:00"),
        ("events/1/25/03/14/08/02/17/7-video.mp4", "08:02:17+01:00"),
        ("2025-03-14/000123.mp4", None),
        ("2025-03-14/IMG_1204.mp4", None),
        ("2025-03-14/GX010123.MP4", None),
        ("2025-03-14/101112/101112-video.mp4", None),
        ("2025-03-14_08-02-17/2.mp4", None),
        ("IMG_2934567890.mp4", None),
        ("3f1741939337ab.mp4", None),
    ],
)
def test_the_time_in_a_recorder_s_path(path, expected):
    expected_time = at(f"2025-03-14T{expected}") if expected else None
    assert time_in_path(Path("/srv", path)) == expected_time


@pytest.mark.parametrize(
    ("name", "tag", "closed", "expected"),
    [
        ("20250314_090000.mp4", "2025-03-14T14:00:00Z", None, "2025-03-14T14:00Z"),
        ("20250314_090000.mp4", "2025-03-20T11:23:45Z", None, "2025-03-14T09:00+01:00"),
        (
            "20250314_090000.mp4",
            "2025-03-14T09:00:00Z",
            "2025-03-14T09:01+01:00",
            "2025-03-14T09:00+01:00",
        ),
        ("20250314_090000.mp4", None, "2025-03-14T09:01Z", "2025-03-14T09:00Z"),
        ("07-20250314090000.mkv", None, "2025-03-14T09:02Z", "2025-03-14T09:00Z"),
        ("20251026_023000.mp4", None, "2025-10-26T02:31+01:00", "2025-10-26T02:30+01:00"),
        ("20251026_023000.mp4", None, "2025-10-26T02:31+02:00", "2025-10-26T02:30+02:00"),
        ("1/2025-03-14/7/7-video.mp4", None, "2025-03-14T09:01Z", "2025-03-14T09:00Z"),
        ("1/2025-03-14/7/7-video.mp4", None, "2025-03-15T09:01Z", None),
        ("2025-03-14/clip.mp4", None, "2025-03-14T09:01Z", None),
    ],
)
def test_the_name_the_metadata_and_the_last_change_are_weighed(
    tmp_path, name, tag, closed, expected
):
    path = tmp_path / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()
    if closed:
        os.utime(path, (0, at(closed).timestamp()))
    metadata = {"creation_time": tag} if tag else {}
    expected_time = at(expected) if expected else None
    assert recorded_at(path, metadata, 60) == expected_time
