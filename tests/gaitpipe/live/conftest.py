import pytest

from gaitpipe.live import arrivals, chain, stream


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(arrivals, "SETTLE", 0.2)
    monkeypatch.setattr(chain, "NEXT_FILE_WAIT", 0.2)
    monkeypatch.setattr(stream, "FIRST_RETRY", 0.1)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
