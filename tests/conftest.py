import pytest

from tests.filming import Film


@pytest.fixture
def film(tmp_path):
    """Call it with scenes to get a video file with its truth."""
    return lambda *scenes, **options: Film.of(tmp_path / "clip.mp4", *scenes, **options)
