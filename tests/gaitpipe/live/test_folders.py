import time
from contextlib import closing
from pathlib import Path

import pytest

from gaitpipe.live import chain
from gaitpipe.live.journal import Journal
from gaitpipe.live.sources import parse_sources
from gaitpipe.live.together import findings
from gaitpipe.stages.walk import Walk
from tests.gaitpipe.fakes import wait_until
from tests.gaitpipe.live.rig import CROSSING, BlockPipeline, crossing, empty, one_pass, record, watching


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "recorder").mkdir()
    return tmp_path / "recorder"


def watch(folder, **settings):
    return watching(folder, journal=folder.parent / "journal", **settings)


def passes(log):
    return [(Path(walk.source).name, round(walk.start, 2), len(walk.times)) for walk in log.walks]


def add_last(folder, log, name="last.mp4"):
    """Videos are read in order, so once this one's pass has come, no earlier pass is still to come."""
    record(folder.parent / name, one_pass()).rename(folder / name)
    wait_until(lambda: any(walk.source.endswith(name) for walk in log.walks))
    return passes(log)[:-1]


def test_a_pass_that_spans_files_is_one_walk_dated_by_the_first(folder):
    pictures = one_pass()
    for second, part in enumerate([pictures[:20], pictures[20:30], pictures[30:]]):
        record(folder / "today" / f"20250314T09000{second}Z.mp4", part)
    with watch(folder) as log:
        assert add_last(folder, log, "z.mp4") == [("20250314T090000Z.mp4", 0.4, CROSSING)]
    assert log.walks[0].time == "2025-03-14T09:00:00.400+00:00"


def test_files_that_do_not_follow_on_are_not_joined(folder):
    record(folder / "1.mp4", crossing())
    record(folder / "2.mp4", crossing())
    with watch(folder) as log:
        assert add_last(folder, log) == [("1.mp4", 0, CROSSING), ("2.mp4", 0, CROSSING)]


@pytest.mark.parametrize(("cut", "expected"), [(14, [("1.mp4", 0.4, CROSSING)]), (25, [])])
def test_a_pass_that_spans_a_restart_is_reported_once(folder, cut, expected):
    pictures = one_pass() + one_pass()
    record(folder / "0.mp4", pictures[:60])
    record(folder / "1.mp4", pictures[60 : 60 + cut])
    with watch(folder) as log:
        log.wait_for(2 - len(expected))
    record(folder / "2.mp4", pictures[60 + cut :])
    with watch(folder) as log:
        assert add_last(folder, log) == expected


def test_a_run_that_ends_in_mid_file_neither_repeats_nor_misses_a_pass(folder):
    record(folder / "1.mp4", one_pass() * 3)
    work = findings(parse_sources([str(folder)], journal=folder.parent / "journal"), BlockPipeline(), None)
    walks = (found[1] for found in work if found and isinstance(found[1], Walk))
    next(walks)
    next(walks)
    # The second was handed over, but never dealt with.
    work.close()
    with watch(folder) as log:
        assert add_last(folder, log) == [("1.mp4", 2.8, CROSSING), ("1.mp4", 5.2, CROSSING)]


def test_a_renamed_video_is_not_read_again_but_a_replaced_one_is(folder):
    record(folder / "1.mp4", one_pass())
    record(folder / "2.mp4", one_pass())
    with watch(folder) as log:
        log.wait_for(2)
        wait_until(lambda: len(_finished(folder)) == 2)
    (folder / "1.mp4").rename(folder / "0.mp4")
    record(folder / "2.mp4", [picture - 10 for picture in one_pass()])
    with watch(folder) as log:
        assert add_last(folder, log) == [("2.mp4", 0.4, CROSSING)]


def _finished(folder):
    with closing(Journal(folder.parent / "journal", folder)) as journal:
        return journal.read


@pytest.mark.parametrize("name", ["1.mkv", "1.mp4"])
def test_a_file_that_is_still_being_written_is_waited_for(folder, name, monkeypatch):
    monkeypatch.setattr(chain, "REST_OF_FILE_WAIT", 600)
    tries = []

    class Counting(BlockPipeline):
        def open(self, path):
            tries.append(path)
            return super().open(path)

    data = record(folder.parent / name, empty(2) + crossing() + empty(10)).read_bytes()
    (folder / name).write_bytes(data[: len(data) * 6 // 10])
    with watch(folder, pipeline=Counting()) as log:
        wait_until(lambda: tries)
        time.sleep(0.5)
        with (folder / name).open("ab") as file:
            file.write(data[len(data) * 6 // 10 :])
        log.wait_for(1)
    assert passes(log) == [(name, 0.08, CROSSING)]
    assert log.codes == ["connected"]


def test_a_broken_file_is_reported_and_the_next_is_read(folder):
    (folder / "1.mp4").write_bytes(b"not a video")
    with watch(folder) as log:
        assert add_last(folder, log) == []
    assert log.codes == ["connected", "unreadable"]


def test_a_folder_that_goes_away_is_missed_and_taken_up_again(folder):
    record(folder / "1.mp4", one_pass())
    with watch(folder) as log:
        log.wait_for(1)
        away = folder.rename(folder.with_name("away"))
        log.wait_for_notice("disconnected")
        away.rename(folder)
        log.wait_for_notice("connected", 2)
        assert add_last(folder, log) == [("1.mp4", 0.4, CROSSING)]
