"""Any run of changes gives what a plain model gives, and leaves no byte of what was erased."""

import copy
import shutil
import tempfile
from itertools import count
from pathlib import Path

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from gaitpipe.gallery import Gallery
from gaitpipe.walkfile import encode_walk
from tests.gaitpipe.fakes import made_up_walk
from tests.gaitpipe.gallery.model import KINDS, Model, Real


class Boxes:
    def __call__(self, walk):
        return walk.boxes

    def __repr__(self):
        return "Boxes"


def traces_of(seed):
    walk = made_up_walk(seed)
    return [walk.digest.encode(), walk.boxes.tobytes()[:16], encode_walk(walk)[2400:2416]]


class TwoGalleries(RuleBasedStateMachine):
    """One is in use. The other lies aside, with kept walks in the same folders, and may take its place."""

    def __init__(self):
        super().__init__()
        self.folder, self.seeds = Path(tempfile.mkdtemp()).resolve(), count(1)
        self.path, self.aside = self.folder / "people.db", self.folder / "aside.db"
        Gallery.create_or_open(self.aside).close()
        self.real = Real(Gallery.create_or_open(self.path), self.folder)
        self.model, self.other_model, self.other_files = Model(), Model(), set()

    def teardown(self):
        self.real.gallery.close()
        shutil.rmtree(self.folder)

    @rule(data=st.data(), kinds=st.lists(st.sampled_from(KINDS), min_size=1, max_size=3))
    def change(self, data, kinds):
        for kind in ("enrol", "log", *kinds):
            if choices := self.model.changes(kind, next(self.seeds)):
                self.apply(kind, data.draw(st.sampled_from(choices)))

    def apply(self, kind, arguments):
        gallery = self.real.gallery
        before, revision = copy.deepcopy(self.model), gallery.revision
        if kind.startswith("erase"):
            gallery.samples(Boxes())
        getattr(self.real, kind)(*arguments)
        getattr(self.model, kind)(*arguments)
        if kind in ("log", "confirm", "discard", "expire"):
            assert gallery.revision == revision
        elif self.model.walks != before.walks:
            assert gallery.revision != revision
        if kind.startswith("erase"):
            seeds = {*before.walks, *before.events} - {*self.model.walks, *self.model.events}
            self.assert_gone({*before.names} - {*self.model.names}, seeds)

    def assert_gone(self, names, seeds):
        traces = [each.encode() for name in names for each in (name, name.lower(), name.upper())]
        traces += [trace for seed in seeds for trace in traces_of(seed)]
        for path in self.folder.rglob("*"):
            content = bytes(path) + (path.read_bytes() if path.is_file() else b"")
            assert [trace for trace in traces if trace in content] == []

    @rule()
    def restart(self):
        self.real.gallery.close()
        self.real = Real(Gallery.open(self.path), self.folder)

    @rule()
    def replace_the_file(self):
        gallery = self.real.gallery
        before, self.other_files = (gallery.revision, gallery.identity), self.real.files()
        gallery.close()
        spare = self.path.rename(self.folder / "spare.db")
        self.aside.rename(self.path)
        spare.rename(self.aside)
        self.model, self.other_model = self.other_model, self.model
        self.restart()
        assert not {self.real.gallery.revision, self.real.gallery.identity} & set(before)

    @invariant()
    def it_is_as_the_model_says(self):
        assert self.real.model() == self.model
        files = {path for path in self.folder.glob("*/**/*") if path.is_file()}
        assert files == self.real.files() | self.other_files


TestTwoGalleries = TwoGalleries.TestCase
TestTwoGalleries.settings = settings(
    max_examples=10,
    stateful_step_count=20,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
