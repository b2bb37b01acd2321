import os
import signal

import pytest

from tests.filming import Film


@pytest.fixture
def film(tmp_path):
    """Call it with scenes to get a video file with its truth."""
    return lambda *scenes, **options: Film.of(tmp_path / "clip.mp4", *scenes, **options)


def pytest_configure(config):
    """Set up what the test workers, and the programs that they start, inherit."""
    # Under `nohup`, the programs that the tests hang up on would rightly ignore it.
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:
        signal.signal(signal.SIGHUP, signal.SIG_DFL)

    # The workers already fill the cores, so NumPy's own threads would only wait busily.
    os.environ.setdefault("OMP_NUM_THREADS", "1")

    # Without cached bytecode, each program would compile its libraries anew.
    if os.environ.pop("PYTHONDONTWRITEBYTECODE", None):
        os.environ["PYTHONPYCACHEPREFIX"] = str(config.rootpath / ".pytest_cache" / "bytecode")
