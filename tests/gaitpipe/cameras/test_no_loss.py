"""Nothing that a recorder writes is passed over in silence."""

import av
import pytest

from gaitpipe.cameras.recorders import broken_videos, scheduler
from tests.gaitpipe.cameras.recorder import WHOLE, before_last, found, watch
from tests.gaitpipe.cameras.rig import CROSSING, crossing, empty, one_walk, put, record
from tests.gaitpipe.platforms import moves_open_files
from tests.stages.decode.clips import cut_video, write_refreshing

FRAGMENTED = {"movflags": "frag_keyframe+empty_moov"}
RENAMINGS = [
    ("1/2026-03-14/7/incomplete.mp4", "7-video.mp4"),
    ("2026-03-14_09-00-00.mp4.part", "2026-03-14_09-00-00.mp4"),
    ("7.mp4_", "7.mp4"),
    ("current.mp4", "2026-03-14_09-00-00.mp4"),
    ("7.tmp.mp4", "7.mp4"),
    ("7.mp4.inprogress", "7.mp4"),
    ("rec0001.mp4", "2026-03-14_09-00-00.mp4"),
]


@pytest.fixture
def refreshing(folder, tmp_path):
    """Four files with intra refresh. A walk begins just before the second and the fourth."""
    turn = empty(40, width=320) + crossing(width=320) + empty(30, width=320)
    parts = cut_video(write_refreshing(tmp_path / "whole.mp4", turn * 2), [50, 100, 150], ".mp4")
    return [
        part.rename(folder / f"2026-03-14_09-00-0{2 * number}.mp4")
        for number, part in enumerate(parts)
    ]


def test_files_with_intra_refresh_are_decoded_on_from_one_to_the_next(folder, refreshing):
    with watch(folder, pipeline=WHOLE) as log:
        assert before_last(folder, log) == [
            (refreshing[index].name, 1.6, CROSSING) for index in (0, 2)
        ]
    assert log.codes == ["connected"]


def test_frames_that_depend_on_a_missing_file_are_reported(folder, refreshing):
    refreshing[0].unlink()
    with watch(folder, pipeline=WHOLE) as log:
        assert f"{refreshing[1].name}: the first" in log.wait_for_notice("damaged_video")
        assert before_last(folder, log) == [(refreshing[2].name, 1.6, CROSSING)]


def test_garbled_frames_in_a_finished_video_are_soon_reported(folder, monkeypatch):
    monkeypatch.setattr(broken_videos, "SHORT_WAIT", 0.1)
    monkeypatch.setattr(broken_videos, "LONG_WAIT", 600)
    path = record(folder / "1.mp4", one_walk())
    with av.open(path) as video:
        packet = list(video.demux())[25]
    with path.open("r+b") as file:
        file.seek(packet.pos)
        file.write(b"\xff" * packet.size)
    with watch(folder) as log:
        assert "1.mp4: the video is damaged" in log.wait_for_notice("damaged_video")


def fragments(folder, pictures):
    data = record(folder.parent / "whole.mp4", pictures, container_options=FRAGMENTED).read_bytes()
    first, *others = data.split(b"moof")
    return [first + b"moof" + others[0], *(b"moof" + each for each in others[1:])]


def append(path, chunks):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        file.write(b"".join(chunks))


@pytest.mark.parametrize(("draft", "final"), RENAMINGS)
@moves_open_files
def test_a_draft_is_read_as_it_grows_and_not_again_under_its_final_name(folder, draft, final):
    chunks = fragments(folder, (one_walk() + empty(90)) * 3)
    path = folder / draft
    with watch(folder) as log:
        for count in (1, 2):
            append(path, chunks[15 * count - 15 : 15 * count])
            log.wait_for(count)
        hidden = path.rename(path.with_name(".closing"))
        append(hidden, chunks[30:])
        hidden.rename(path.with_name(final))
        assert before_last(folder, log) == [
            (path.name, 0.4, 30),
            (path.name, 6.4, 30),
            (final, 12.4, 30),
        ]
    assert log.codes == ["connected"]


@pytest.mark.parametrize(("draft", "final"), RENAMINGS[:3])
def test_a_draft_may_be_renamed_between_two_runs(folder, draft, final):
    chunks = fragments(folder, (one_walk() + empty(90)) * 2)
    path = folder / draft
    append(path, chunks[:15])
    with watch(folder) as log:
        log.wait_for(1)
    append(path, chunks[15:])
    path.rename(path.with_name(final))
    with watch(folder) as log:
        assert [each for each in before_last(folder, log) if each[0] == final] == [
            (final, 6.4, CROSSING)
        ]


@pytest.mark.parametrize("draft", ["tmp/20260314_091000.mp4", "Temp/current.mp4"])
@moves_open_files
def test_a_folder_for_drafts_is_no_camera_and_gives_no_second_event(folder, draft):
    record(folder / "2026-03-14/20260314_090000.mp4", empty(10))
    chunks = fragments(folder, (one_walk() + empty(90)) * 2)
    path = folder / draft
    with watch(folder) as log:
        log.wait_for_state("connected")
        append(path, chunks[:15])
        log.wait_for(1)
        hidden = path.rename(path.with_name(".closing"))
        append(hidden, chunks[15:])
        hidden.rename(folder / "2026-03-14/20260314_091000.mp4")
        assert [start for _, start, _ in before_last(folder, log)] == [0.4, 6.4]
        assert [camera.name for camera in log.cameras()] == ["hall"]


@pytest.mark.parametrize("layout", ["{}.mp4", "20260314_090{}00.mp4"])
@moves_open_files
def test_a_video_that_follows_a_deleted_one_is_new_though_it_begins_alike(folder, layout):
    first = put(folder / layout.format(1), one_walk())
    with watch(folder) as log:
        log.wait_for(1)
        first.unlink()
        put(folder / layout.format(2), one_walk() + empty(10))
        assert len(before_last(folder, log)) == 2


@moves_open_files
def test_a_walk_that_spans_the_renaming_is_whole(folder, monkeypatch):
    monkeypatch.setattr(scheduler, "REST_OF_FILE_WAIT", 600)
    chunks = fragments(folder, one_walk())
    path = folder / "7/incomplete.mp4"
    append(path, chunks[:3])
    with watch(folder) as log:
        log.wait_for_frame_after(1.1)
        hidden = path.rename(path.with_name(".closing"))
        append(hidden, chunks[3:])
        hidden.rename(path.with_name("7-video.mp4"))
        log.wait_for(1)
    assert found(log) == [("7-video.mp4", 0.4, CROSSING)]
