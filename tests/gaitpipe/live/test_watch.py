"""`watch` as a whole: who is named, what is kept, and how the command starts and stops."""

import json
import os
import shutil
import signal
import subprocess
import time
from dataclasses import dataclass, replace
from datetime import datetime

import av
import numpy as np
import pytest

from gaitpipe.cli.watch import DEFAULT_KEEP_DAYS
from gaitpipe.gallery import Gallery
from gaitpipe.live.keeping import DEFAULT_DAYS, KeptWalks
from gaitpipe.stages.walk import Walk
from gaitpipe.usecases.watch import Event, watch
from gaitpipe.walkfile import load_walk
from tests.gaitpipe.fakes import ROOT, made_up_walk, python, wait_until
from tests.gaitpipe.live.rig import BlockPipeline, logged, one_pass, record
from tests.gaitpipe.platforms import posix_only


@pytest.fixture
def gallery(enrolled, tmp_path):
    return shutil.copy(enrolled, tmp_path / "people.db")


@dataclass(frozen=True, kw_only=True)
class Casting(BlockPipeline):
    """Each crossing of the block stands for one real walk."""

    walk: Walk

    def stream(self, footage):
        for found in super().stream(footage):
            yield replace(self.walk, times=self.walk.times - self.walk.start + found.start)


def test_it_follows_the_gallery_and_forgets_whoever_is_erased(gallery, walks, tmp_path):
    folder, keep = tmp_path / "recorder", tmp_path / "kept"
    folder.mkdir()
    pipeline = Casting(walk=load_walk(walks / "probes/walker-a/walk-1.npz"))

    def next_event():
        count = len(log.of(Event))
        record(tmp_path / "new.mp4", one_pass()).rename(folder / f"{count}.mp4")
        return log.wait_for(count + 1, Event)[-1]

    with logged(
        lambda stop: watch([f"door={folder}"], gallery, pipeline=pipeline, keep=keep, stop=stop)
    ) as log:
        first = next_event()
        assert (first.camera, first.result.subject) == ("door", "walker-a")
        assert load_walk(first.kept).source == str(folder / "0.mp4")

        with Gallery.open(gallery) as opened:
            enrolled = [opened.walk(entry.id) for entry in opened.entries("walker-a")]
            opened.remove("walker-a")
            assert "walker-a" not in json.dumps(next_event().record())
            wait_until(lambda: not list(keep.rglob("walker-a")))
            opened.add_all("again", enrolled)
            assert next_event().result.subject == "again"
            for name in opened.people():
                opened.remove(name)
        assert next_event().result.code == "empty_gallery"


def test_kept_walks_expire_but_the_user_s_own_files_stay(tmp_path):
    kept = KeptWalks(tmp_path)
    old, fresh, named = (kept.add(made_up_walk(), name) for name in (None, None, "../José"))
    own = old.with_name("mine.npz")
    own.write_bytes(old.read_bytes())
    for path in (old, named, own):
        os.utime(path, (0, time.time() - 7.1 * 24 * 3600))
    kept.expire()
    assert kept.unknown() == [fresh, own]
    assert not list(tmp_path.rglob("named"))
    assert DEFAULT_KEEP_DAYS == DEFAULT_DAYS


def as_stream(clip, path, *, quiet):
    """The clip as MPEG-TS, and then its empty scene for `quiet` frames."""
    with av.open(clip) as video:
        pictures = [frame.to_ndarray(format="gray") for frame in video.decode(video=0)]
    scene = np.median(pictures[::8], axis=0).astype(np.uint8)
    return record(path, pictures + [scene] * quiet).read_bytes()


@posix_only
def test_the_command_names_a_walker_on_an_open_pipe_and_stops_cleanly(gallery, tmp_path):
    data = as_stream(ROOT / "sample_videos/probes/walker-b.mp4", tmp_path / "stream.ts", quiet=75)
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with python(
        "-m", "gaitpipe", "watch", "-", "--gallery", gallery, "--json", cwd=tmp_path, **pipes
    ) as process:
        process.stdin.buffer.write(data)
        process.stdin.flush()
        event = json.loads(process.stdout.readline())
        process.send_signal(signal.SIGTERM)
        assert process.wait(timeout=120) == 0
        assert not process.stdout.read()
        assert "Traceback" not in process.stderr.read()
    assert (event["source"], event["subject"], event["kept"]) == ("stdin", "walker-b", None)
    assert event["direction"] in ("left", "right")
    assert datetime.fromisoformat(event["time"]).utcoffset() is not None
    assert sorted(path.name for path in tmp_path.iterdir()) == ["people.db", "stream.ts"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["ftp://a:hunter2@127.0.0.1/x"], "can't be watched"),
        (["-", "--start", "5"], "live source"),
        (["-", "--keep", "kept", "--keep-days", "0"], "positive"),
    ],
)
def test_mistakes_are_refused_before_anything_is_opened(cli, gallery, arguments, cause):
    run = cli("watch", *arguments, "--gallery", gallery)
    assert run.status == 2
    assert cause in run.err
    assert "hunter2" not in run.err


def test_kept_walks_follow_a_renaming_but_not_an_erasure(tmp_path):
    with Gallery.in_memory() as gallery:
        ids = [gallery.add(name, made_up_walk(seed)) for seed, name in enumerate("aabb")]
        kept = KeptWalks(tmp_path)
        kept.follow(gallery.entries())
        first, _ = (kept.add(made_up_walk(), name) for name in "ab")
        os.utime(first, (0, 1000))
        gallery.rename("a", "Anna")
        gallery.move(ids[2], "Anna")
        gallery.remove("b")
        # As after a restart.
        KeptWalks(tmp_path).follow(gallery.entries())
    assert [path.name for path in tmp_path.glob("*/named/*")] == ["Anna"]
    (moved,) = tmp_path.rglob("*.npz")
    assert (moved.name, moved.stat().st_mtime) == (first.name, 1000)
