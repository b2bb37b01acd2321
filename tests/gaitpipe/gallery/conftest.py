import pytest

from gaitpipe.gallery import Gallery
from tests.gaitpipe.fakes import made_up_walk


@pytest.fixture
def gallery(tmp_path, monkeypatch):
    """Alma and Bert, in people.db in the working folder."""
    monkeypatch.chdir(tmp_path)
    with Gallery.create_or_open("people.db") as gallery:
        gallery.add("Alma", made_up_walk(0))
        gallery.add("Bert", made_up_walk(1))
        yield gallery
