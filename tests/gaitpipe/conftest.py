import json
from dataclasses import dataclass
from pathlib import Path

import pytest

import gaitpipe
from gaitpipe.cli import main
from gaitpipe.inputs import content_digest
from gaitpipe.pipeline import Pipeline
from tests.gaitpipe.fakes import ROOT

_find_walks = Pipeline.run
_outcomes = {}


def _find_walks_once(pipeline, path):
    """Stand in for `Pipeline.run`, and remember each video's walks for the later tests."""
    file = Path(path)
    is_video = file.suffix == ".mp4" and file.is_file() and file.stat().st_size > 0
    if not is_video:
        return _find_walks(pipeline, path)
    key = pipeline.fingerprint, content_digest(file)
    if key not in _outcomes or not _outcomes[key].walks:
        _outcomes[key] = _find_walks(pipeline, path)
    return _outcomes[key].credited_to(str(path))


def _hurry(monkeypatch):
    monkeypatch.setattr(Pipeline, "run", _find_walks_once)
    monkeypatch.setattr("gaitpipe.batch.runner.usable_cores", lambda: 1)


@pytest.fixture
def quick(monkeypatch, tmp_path):
    """Work in an empty folder and by default in one process, and decode each video only once."""
    _hurry(monkeypatch)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def nothing_is_read(quick, monkeypatch):
    def read_clip(path, pipeline):
        pytest.fail(f"{path} was read")

    monkeypatch.setattr("gaitpipe.batch.runner.read_clip", read_clip)


@pytest.fixture(scope="session")
def walks(tmp_path_factory):
    """The sample videos as walk files, in `people/` and `probes/`."""
    out = tmp_path_factory.mktemp("walks")
    with pytest.MonkeyPatch.context() as monkeypatch:
        _hurry(monkeypatch)
        gaitpipe.process(ROOT / "sample_videos", out)
    return out


@pytest.fixture(scope="session")
def enrolled(walks, tmp_path_factory):
    """A gallery of the sample people. Copy it before changing it."""
    path = tmp_path_factory.mktemp("gallery") / "people.db"
    gaitpipe.enroll(walks / "people", path, jobs=1)
    return path


@dataclass(frozen=True)
class Run:
    status: int
    out: str
    err: str

    @property
    def records(self):
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture
def cli(quick, capsys):
    """Call it with the arguments of a `gaitpipe` command."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        return Run(stop.value.code, printed.out, printed.err)

    return run
