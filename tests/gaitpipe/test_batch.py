import os
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from gaitpipe.batch import map_clips, read_clips, runner, workers
from gaitpipe.errors import GaitpipeError
from gaitpipe.inputs import find_clips
from gaitpipe.walkfile import encode_walk
from tests.gaitpipe.fakes import FakePipeline, made_up_walk, python, runs, wait_until, write_clips
from tests.gaitpipe.platforms import posix_only

PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
UNGUARDED_SCRIPT = """
import sys
from pathlib import Path
from gaitpipe.batch import read_clips
from gaitpipe.inputs import find_clips
from tests.gaitpipe.fakes import FakePipeline

class Mine(FakePipeline):
    pass

clips = find_clips([Path(sys.argv[1])])
print([len(outcome.walks) for outcome in read_clips(clips, Mine(), jobs=2)])
"""


def read(folder, **options):
    return read_clips(find_clips([folder]), FakePipeline(), **options)


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_any_number_of_jobs_gives_the_same_outcomes_in_order(tmp_path, monkeypatch):
    monkeypatch.chdir(write_clips(tmp_path, [40, "raise", *[0, 1, 2] * 7]))

    def summary(jobs):
        return [
            (outcome.source, outcome.reason, [(walk.source, walk.digest) for walk in outcome.walks])
            for outcome in read(Path(), jobs=jobs)
        ]

    alone = summary(1)
    assert summary(2) == alone
    assert [source for source, _, _ in alone] == [f"{number}.mp4" for number in range(23)]
    _, reason, _ = alone[1]
    assert "ZeroDivisionError: oops" in reason
    assert [pid == os.getpid() for pid in runs(tmp_path / "0.mp4")] == [True, False]


def test_a_function_of_ones_own_is_mapped_and_its_crash_costs_one_item():
    first, failure, last = map_clips(
        lambda number, _: 6 // number, iter([2, 0, 3]), FakePipeline(), jobs=1
    )
    assert (first, failure.reason.code, last) == (3, "crashed", 2)


def test_one_clip_needs_no_pool(tmp_path):
    list(read(write_clips(tmp_path, [1]), jobs=4))
    assert runs(tmp_path / "0.mp4") == [os.getpid()]


def test_walk_files_need_no_pool(tmp_path, monkeypatch):
    monkeypatch.setattr(runner, "usable_cores", lambda: 4)
    monkeypatch.delattr(workers, "LocalWorkers")
    for name in ("a.npz", "b.npz"):
        (tmp_path / name).write_bytes(encode_walk(made_up_walk()))
    assert [len(outcome.walks) for outcome in read(tmp_path)] == [1, 1]


def test_a_dying_worker_costs_one_clip(tmp_path):
    outcomes = list(read(write_clips(tmp_path, [1, "crash", 1, 1]), jobs=2))
    assert [outcome.unreadable for outcome in outcomes] == [False, True, False, False]
    assert "died" in outcomes[1].reason
    assert [len(runs(tmp_path / f"{number}.mp4")) for number in (0, 2, 3)] == [1, 1, 1]


def test_workers_fill_the_cores_with_one_thread_each_and_bounded_work(tmp_path, monkeypatch):
    monkeypatch.setattr(runner, "usable_cores", lambda: 2)
    monkeypatch.setenv("OMP_NUM_THREADS", "8")
    outcomes = read(write_clips(tmp_path, ["threads"] * 40))
    assert next(outcomes).reason == "1 1 1"
    wait_until(lambda: runs(tmp_path / "15.mp4"))
    outcomes.close()
    assert not runs(tmp_path / "16.mp4")


def test_an_error_that_concerns_all_clips_ends_the_run_and_its_workers(tmp_path):
    outcomes = read(write_clips(tmp_path, [1, "stop", "hang"]), jobs=2)
    next(outcomes)
    (worker,) = wait_until(lambda: runs(tmp_path / "2.mp4"))
    with pytest.raises(GaitpipeError, match="background is missing"):
        next(outcomes)
    assert wait_until(lambda: has_ended(worker))


def test_jobs_must_be_positive(tmp_path):
    with pytest.raises(GaitpipeError, match="at least 1"):
        list(read(write_clips(tmp_path, [1]), jobs=0))


def test_a_plain_script_needs_no_main_guard(tmp_path):
    (tmp_path / "script.py").write_text(UNGUARDED_SCRIPT)
    write_clips(tmp_path, [1, 2, 0])
    with python(tmp_path / "script.py", tmp_path, **PIPES) as script:
        assert script.communicate() == ("[1, 2, 0]\n", "")


def test_workers_do_not_outlive_a_killed_parent(tmp_path):
    write_clips(tmp_path, ["hang", 1])
    with python("-c", UNGUARDED_SCRIPT, tmp_path, stderr=subprocess.DEVNULL) as script:
        wait_until(lambda: runs(tmp_path / "0.mp4") and runs(tmp_path / "1.mp4"))
        children = psutil.Process(script.pid).children(recursive=True)
        script.kill()
    assert len(children) >= 2
    wait_until(lambda: all(has_ended(child.pid) for child in children))


@posix_only
def test_workers_that_are_still_starting_leave_ctrl_c_to_their_parent(tmp_path):
    def heed_ctrl_c():
        signal.signal(signal.SIGINT, signal.default_int_handler)

    write_clips(tmp_path, [1, 2])
    with python("-c", UNGUARDED_SCRIPT, tmp_path, preexec_fn=heed_ctrl_c, **PIPES) as script:

        def interrupt_workers():
            with suppress(psutil.NoSuchProcess):
                for child in psutil.Process(script.pid).children():
                    child.send_signal(signal.SIGINT)
            return script.poll() is not None

        wait_until(interrupt_workers)
        assert script.communicate() == ("[1, 2]\n", "")
