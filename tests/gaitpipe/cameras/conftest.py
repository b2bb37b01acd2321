import shutil

import pytest

from gaitpipe.cameras import inbox
from gaitpipe.cameras.home_automation import mqtt
from gaitpipe.cameras.recorders import recordings, scheduler
from gaitpipe.cameras.streams import stream
from gaitpipe.walkfile import load_walk
from tests.gaitpipe.cameras.rig import Hall


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(scheduler, "SETTLE", 0.1)
    monkeypatch.setattr(scheduler, "NEXT_FILE_WAIT", 0.1)
    monkeypatch.setattr(recordings, "PAUSE", 0.02)
    monkeypatch.setattr(inbox, "TICK", 0.02)
    monkeypatch.setattr(stream, "FIRST_RETRY", 0.1)
    monkeypatch.setattr(mqtt, "FIRST_RETRY", 0.05)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "recorder").mkdir()
    return tmp_path / "recorder"


@pytest.fixture
def gallery(enrolled, tmp_path):
    return shutil.copy(enrolled, tmp_path / "people.db")


@pytest.fixture
def hall(folder, gallery, walks):
    return Hall(folder, gallery, load_walk(walks / "probes/walker-a/walk-1.npz"))
