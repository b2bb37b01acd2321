import signal

import pytest

from tests.filming import Film


@pytest.fixture
def film(tmp_path):
    """Call it with scenes to get a video file with its truth."""
    return lambda *scenes, **options: Film.of(tmp_path / "clip.mp4", *scenes, **options)


def pytest_configure():
    """Under `nohup`, the programs that the tests hang up on would rightly ignore it."""
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:
        signal.signal(signal.SIGHUP, signal.SIG_DFL)
