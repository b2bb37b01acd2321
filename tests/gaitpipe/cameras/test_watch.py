"""`watch` as a whole: who is named, what is logged and kept, and how it starts and stops."""

import io
import json
import signal
import subprocess
import sys
from datetime import UTC, datetime

import av
import numpy as np
import pytest
from PIL import Image

import gaitpipe
from gaitpipe.cameras.camera import Setup
from gaitpipe.cli.watch import teller
from gaitpipe.gallery import Gallery, Retention
from gaitpipe.identification import Result
from gaitpipe.usecases.watch import Event
from tests.gaitpipe.cameras.rig import record
from tests.gaitpipe.fakes import ROOT, clock_off_by, log_pass, python, restore, wait_until
from tests.gaitpipe.platforms import posix_only


def logged_events(gallery):
    with Gallery.open(gallery) as opened:
        return opened.log.events()


def test_it_follows_the_gallery_and_forgets_whoever_is_erased(hall, gallery):
    setups = {"door": Setup(directions={"left": "arrived", "right": "arrived"})}
    with hall.watching(keep_days=7, keep_pictures=True, setups=setups):
        first = hall.next_event()
        assert (first.camera, first.result.subject) == ("door", "walker-a")
        assert first.movement == "arrived"
        (logged,) = logged_events(gallery)
        assert (logged.record(), logged.dated) == (first.record(), False)

        with Gallery.open(gallery) as opened:
            assert opened.log.kept_walk(logged.id).source == str(hall.folder / "0.mp4")
            portrait = Image.open(io.BytesIO(opened.log.kept_picture(logged.id)))
            assert np.asarray(portrait).max() > 200
            enrolled = [opened.walk(entry.id) for entry in opened.entries("walker-a")]
            opened.remove("walker-a")
            assert "walker-a" not in json.dumps(hall.next_event().record())
            assert b"walker-a" not in gallery.read_bytes()
            opened.add_all("again", enrolled)
            assert hall.next_event().result.subject == "again"
            for name in opened.people():
                opened.remove(name)
        assert hall.next_event().result.code == "empty_gallery"


def test_a_walk_waits_for_a_gallery_that_is_away(hall, gallery):
    with hall.watching() as log:
        away = gallery.rename(gallery.with_name("away.db"))
        hall.film()
        log.wait_for_notice("no_gallery")
        wait_until(lambda: hall.watch.cameras[0].state.code == "no_gallery")
        assert not log.of(Event)
        away.rename(gallery)
        assert log.wait_for(1, Event)[0].result.subject == "walker-a"
    assert len(logged_events(gallery)) == 1


def test_a_gallery_that_is_replaced_is_followed_even_if_it_is_empty_or_no_gallery(hall, gallery):
    with hall.watching():
        assert hall.next_event().result.subject == "walker-a"
        empty = gallery.with_name("empty.db")
        Gallery.create_or_open(empty).close()
        restore(empty, gallery)
        assert hall.next_event().result.code == "empty_gallery"
    with hall.watching():
        gallery.write_text("not a gallery" * 100)
        hall.film()
        wait_until(lambda: "is not a gaitpipe gallery" in hall.watch.cameras[0].state)


def test_a_walk_is_named_again_if_its_person_is_erased_as_it_is_named(hall, gallery, monkeypatch):
    def identify_and_erase(*arguments, identify=gaitpipe.Identifier.identify, **options):
        result = identify(*arguments, **options)
        if result.subject == "walker-a":
            with Gallery.open(gallery) as opened:
                opened.remove("walker-a")
        return result

    monkeypatch.setattr(gaitpipe.Identifier, "identify", identify_and_erase)
    with hall.watching():
        assert "walker-a" not in json.dumps(hall.next_event().record())
    assert len(logged_events(gallery)) == 1


def test_a_library_error_in_naming_makes_one_walk_unknown(hall, monkeypatch):
    monkeypatch.setattr(gaitpipe.Identifier, "identify", lambda *_, **__: 1 / 0)
    with hall.watching():
        assert hall.next_event().result.code == "crashed"


@pytest.mark.parametrize(("log_days", "count"), [(7, 1), (0, 0)])
def test_a_walk_that_was_logged_but_not_printed_is_printed_again_and_logged_once(
    hall, gallery, log_days, count
):
    hall.film()
    for _ in range(2):
        events = gaitpipe.watch(hall.folder, gallery, pipeline=hall.pipeline, log_days=log_days)
        assert next(events).result.subject == "walker-a"
        events.close()
    assert len(logged_events(gallery)) == count


@pytest.mark.parametrize(("options", "count"), [({}, 2), ({"log_days": 7}, 1)])
def test_a_long_log_is_cut_short_only_when_that_is_asked_for(hall, gallery, options, count):
    with Gallery.open(gallery) as opened:
        log_pass(opened, hall.pipeline.walk, None, camera="door", retention=Retention(365))
    with clock_off_by(30), hall.watching(**options):
        hall.next_event()
        assert len(logged_events(gallery)) == count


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
        process.send_signal(signal.SIGHUP)
        assert process.wait(timeout=120) == 0
        assert not process.stdout.read()
        assert "Traceback" not in process.stderr.read()
    assert (event["source"], event["subject"], event["kept"]) == ("stdin", "walker-b", None)
    assert event["direction"] == "left"
    assert datetime.fromisoformat(event["time"]).utcoffset() is not None
    assert sorted(path.name for path in tmp_path.iterdir()) == ["people.db", "stream.ts"]


@posix_only
def test_half_a_line_is_taken_back_when_the_disk_is_full(tmp_path):
    program = """
import resource, signal, types
from gaitpipe.cli.watch import teller
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20))
tell = teller("json")
for number in range(3):
    tell(types.SimpleNamespace(record=lambda: {"walk": number}))
"""
    with (
        (tmp_path / "log").open("a") as file,
        python("-B", "-c", program, stdout=file, stderr=subprocess.PIPE) as run,
    ):
        assert "can't be printed" in run.stderr.read()
    assert (tmp_path / "log").read_text() == '{"walk": 0}\n'


def test_a_closed_output_is_refused_before_any_walk_is_used_up(monkeypatch):
    monkeypatch.setattr(sys, "stdout", None)
    with pytest.raises(gaitpipe.GaitpipeError, match="closed"):
        teller("json")


def test_the_table_gives_local_times_and_marks_the_undated(capsys):
    filmed = datetime(2025, 3, 14, 9, tzinfo=UTC)
    for time in ("2025-03-14T14:30:00+05:30", None):
        result = Result(
            source="a.mp4",
            start=1,
            end=2,
            time=time,
            direction="left",
            decision="match",
            subject="Ann",
            method="",
        )
        teller("table")(Event("door", None, result))
    assert capsys.readouterr().out.splitlines() == [
        f"{filmed.astimezone():%Y-%m-%d %H:%M:%S}  door  left    Ann",
        "undated              door  left    Ann  a.mp4 1.00-2.00",
    ]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["ftp://a:hunter2@127.0.0.1/x"], "can't be watched"),
        (["no-such-folder"], "can't be watched"),
        ([], "nothing to watch"),
        (["-", "--start", "5"], "live source"),
        (["-", "--keep-days", "-1"], "must be kept for 0 to"),
        (["-", "--log-days", "-1"], "0 days or more"),
        (["-", "--keep-pictures"], "how many days"),
        (["-", "--since", "yesterday"], "not a time"),
        (["-", "--trust", "none.pem"], "neither"),
        (["-", "--trust", __file__], "neither"),
        (["-", "--mqtt", "tcp://a:hunter2@127.0.0.1"], "no broker"),
    ],
)
def test_mistakes_are_refused_before_anything_is_opened(cli, gallery, arguments, cause):
    run = cli("watch", *arguments, "--gallery", gallery)
    assert run.status == 2
    assert cause in run.err
    assert "hunter2" not in run.err
