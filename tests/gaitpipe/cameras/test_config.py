import re
import shlex
import textwrap

import pytest

from gaitpipe.usecases import watch
from gaitpipe.web import server
from tests.gaitpipe.fakes import ROOT


class StartedError(Exception):
    """Ends a command as it starts. Its arguments are the cameras, the options and the reach."""


@pytest.fixture
def start(cli, gallery, tmp_path, monkeypatch):
    """Start a command with this configuration, and return what it runs with, or its failure."""

    class StoppedWatch(watch.Watch):
        def __init__(self, watching, *arguments):
            super().__init__(watching, *arguments)
            self.watching = watching

        def run(self, stop):
            raise StartedError(self.cameras, self.watching, None)

    def serve(settings, reach, **_):
        started = watch.Watch(settings.watching, settings.gallery, settings.runner.pipeline)
        raise StartedError(started.cameras, settings.watching, reach)

    def started(text, command, *options):
        monkeypatch.setattr(watch, "Watch", StoppedWatch)
        monkeypatch.setattr(server, "serve", serve)
        (tmp_path / "gaitpipe.toml").write_text(textwrap.dedent(text), encoding="utf-8-sig")
        try:
            return cli(command, "--config", tmp_path / "gaitpipe.toml", *options)
        except StartedError as error:
            return error.args

    return started


@pytest.mark.parametrize("command", ["watch", "serve"])
def test_a_file_gives_the_options_and_each_camera_s_own(start, command, folder):
    text = """
        gallery = "people.db"
        log_days = 2
        keep-days = 3
        since = 2025-03-14T09:00:00Z
        crop = [0, 0, 320, 240]
        json = true
        port = 8000
        watch = ["porch=elsewhere"]
        [cameras.door]
        source = "rtsp://viewer@127.0.0.1/door"
        rotate = 90
        aspect = "16:9"
        directions = { left = "arrived" }
        [cameras.yard]
        source = "recorder"
        crop = "8,8,64,64"
    """
    (porch, door, yard, _), options, _ = start(text, command, "--keep-days", "5", "more=-")
    assert (porch.name, options.sources[0]) == ("porch", f"porch={folder.with_name('elsewhere')}")
    assert (door.name, door.pipeline.rotate, door.pipeline.crop) == ("door", 90, (0, 0, 320, 240))
    assert (door.pipeline.aspect, door.directions) == (16 / 9, {"left": "arrived"})
    assert (yard.pipeline.rotate, yard.pipeline.crop, yard.directions) == (0, (8, 8, 64, 64), {})
    assert (options.log_days, options.keep_days) == (2, 5)
    assert (options.sources[2], options.since.timestamp()) == (f"yard={folder}", 1741942800)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("log-dais = 3", "Did you mean log-days?"),
        ("[cameras.door]\nsource = '-'\ncorp = [0, 0, 99, 99]", "cameras.door.corp is no setting"),
        ("[cameras.door]\nsource = '-'\ndirections.lfet = 'in'", "Did you mean left?"),
        ("[cameras.door]\nrotate = 90", "needs a source"),
        ("[cameras.door]\nsource = '-'\n[cameras.'dor/yard']", "needs a source"),
        ("[cameras.door]\nsource = '-'\nrotate = 45", "door: a picture can be rotated"),
        ("[cameras.door]\nsource = '-'\ncrop = [1, 2]", "cameras.door.crop"),
        ("[[cameras]]\nsource = 'rtsp://a:hunter2@127.0.0.1'", "must be a table"),
        ("[cameras.door]\nsource = 'a:hunter2@127.0.0.1/live'", "can't be watched"),
        ("[cameras.door]\nsource = 'recorder'\nzone = 'Mars/Olympus'", "such as Europe/Berlin"),
        ("[cameras.door]\nsource = 'recorder'\npattern = '{cam}_*'", "write {camera}"),
        (
            "[cameras.door]\nsource = 'recorder'\n[cameras.'door/a']\npattern = '*'",
            "only a whole folder",
        ),
        ("[cameras.door]\nsource = '-'\nzone = 'UTC'", "has no zone"),
        ("top = 'many'", "--top"),
        ("mqtt = mqtt://a:hunter2@127.0.0.1", "not TOML"),
    ],
)
def test_a_mistake_in_the_file_is_an_error_that_names_it(start, gallery, text, cause):
    run = start(text, "watch", "--gallery", gallery)
    assert run.status == 2
    assert cause in run.err
    assert "hunter2" not in run.err


def test_the_manual_s_unit_starts_with_the_manual_s_file(start):
    manual = (ROOT / "docs/cameras.md").read_text(encoding="utf-8")
    (text,) = re.findall(r"```toml\n(.*?)```", manual, re.DOTALL)
    (line,) = re.findall("ExecStart=(.*)", manual)
    _, command, option, _, *others = shlex.split(line)
    cameras, options, reach = start(text.replace("/var/lib/gaitpipe/", ""), command, *others)
    assert (option, [camera.name for camera in cameras]) == ("--config", ["door", "frigate"])
    assert options.mqtt
    assert reach.is_remote


@pytest.mark.parametrize("command", ["watch", "serve"])
def test_a_file_may_ask_for_the_published_stages(start, command, folder):
    text = """
        gallery = "people.db"
        watch = ["recorder"]
        published = true
        mask-threshold = 25
    """
    (camera,), _, _ = start(text, command)
    assert (camera.pipeline.published, camera.pipeline.mask_threshold) == (True, 25)


def test_the_recorders_page_s_file_gives_a_pattern_and_a_zone(start, gallery):
    manual = (ROOT / "docs/recorders.md").read_text(encoding="utf-8")
    (text,) = re.findall(r"```toml\n(.*?)```", manual, re.DOTALL)
    _, options, _ = start(text, "serve")
    shop = options.setups["shop"]
    assert shop.pattern.label("07-2-20260314090000.mkv") == "2"
    assert shop.zone.key == "America/New_York"
