import json
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import dask
import psutil
import pytest

from gaitpipe.batch import Runner, read_clips
from gaitpipe.errors import GaitpipeError
from gaitpipe.inputs import find_clips
from gaitpipe.usecases.process import process
from tests.gaitpipe.fakes import FakePipeline, python, runs, wait_until, write_clips

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


@pytest.fixture
def scheduler(tmp_path_factory):
    """The address of a real scheduler with two workers, each a process of its own."""
    home = tmp_path_factory.mktemp("cluster")
    contact = home / "scheduler.json"
    with ExitStack() as stack:

        def start(program, *options):
            command = ("-m", f"distributed.cli.{program}", *LOOPBACK, "--scheduler-file", contact)
            child = python(*command, *options, cwd=home, stderr=subprocess.DEVNULL)
            stack.enter_context(child)
            stack.callback(child.kill)

        start("dask_scheduler", "--port", "0")
        for _ in range(2):
            start("dask_worker", "--nthreads", "1", "--no-nanny", "--local-directory", home)
        wait_until(lambda: contact.exists() and contact.read_text().endswith("}"))
        yield json.loads(contact.read_text())["address"]


def test_every_clip_is_recorded_once_though_a_worker_is_killed(tmp_path, monkeypatch, scheduler):
    monkeypatch.chdir(write_clips(tmp_path, [1, 2, "hang", "raise", *[1] * 8]))

    def kill_the_worker():
        (pid,) = wait_until(lambda: runs(tmp_path / "2.mp4"))
        psutil.Process(pid).kill()

    with ThreadPoolExecutor(1) as background:
        killing = background.submit(kill_the_worker)
        results = list(process(Path(), Path("out"), Runner(FakePipeline(), scheduler=scheduler)))
        killing.result()

    records = json.loads(Path("out/manifest.json").read_bytes())["inputs"]
    assert [record["source"] for record in records] == [f"{number}.mp4" for number in range(12)]
    assert [len(result.record.walks) for result in results] == [1, 2, 1, 0, *[1] * 8]
    assert len(list(Path("out").rglob("*.npz"))) == 12
    assert len(set(runs(tmp_path / "2.mp4"))) == 2

    (outcome,) = read_clips(find_clips([Path("1.mp4")]), FakePipeline(), scheduler=scheduler)
    assert [walk.source for walk in outcome.walks] == ["1.mp4"] * 2


def test_an_absent_scheduler_is_explained(tmp_path):
    clips = find_clips([write_clips(tmp_path, [1])])
    with socket.socket() as unused, dask.config.set({"distributed.comm.timeouts.connect": "200ms"}):
        unused.bind(("127.0.0.1", 0))
        _, port = unused.getsockname()
        with pytest.raises(GaitpipeError, match="No Dask scheduler answers"):
            list(read_clips(clips, FakePipeline(), scheduler=f"tcp://127.0.0.1:{port}"))
