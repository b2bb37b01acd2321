"""Whatever is done to an installation, it holds what a plain model does, and no byte of the erased.

Beside every change to the gallery, a recorder is watched, everything is copied, moved or restored,
the disk fills and the clock leaps. The model logs each recorded walk exactly once.
"""

import copy
import shutil
import sqlite3
import tempfile
from contextlib import ExitStack, closing
from itertools import count
from pathlib import Path
from unittest import mock

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from gaitpipe.cameras import inbox
from gaitpipe.cameras.recorders import recordings, scheduler
from gaitpipe.errors import GaitpipeError
from gaitpipe.gallery import Gallery
from gaitpipe.usecases import logbook
from gaitpipe.usecases.watch import Event as Told
from gaitpipe.usecases.watch import Watch, Watching
from tests.gaitpipe.cameras.rig import BlockPipeline, crossing, empty, logged, record
from tests.gaitpipe.fakes import clock_off_by, full_disk, wait_until
from tests.gaitpipe.gallery.model import KINDS, Event, Model, Real, seed_of

QUICKLY = [
    (scheduler, "SETTLE", 0),
    (scheduler, "NEXT_FILE_WAIT", 0),
    (recordings, "PAUSE", 0.02),
    (inbox, "TICK", 0.02),
    # Made-up walks are like nobody's, so the network is spared.
    (logbook.Logbook, "_identifier_for", lambda *_: None),
]


class Boxes:
    def __call__(self, walk):
        return walk.boxes

    def __repr__(self):
        return "Boxes"


def traces_in(path):
    """Return pieces of all that the file holds of each walk and event, by its clip's name."""
    select = """
        SELECT source, data FROM walks JOIN walk_files ON walk = id UNION ALL
        SELECT source, data FROM walks JOIN samples ON walk = id UNION ALL
        SELECT source, data FROM events JOIN kept ON event = id
    """
    traces = {}
    with closing(sqlite3.connect(path)) as database:
        for source, data in database.execute(select):
            name = Path(source).name
            # Each walk file holds its times and its boxes near its start.
            piece = data[:16] if len(data) < 999 else data[2400:2416]
            traces.setdefault(name, [name.encode()]).append(piece)
    return traces


class Installation(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.patches = ExitStack()
        for where, name, value in QUICKLY:
            self.patches.enter_context(mock.patch.object(where, name, value))
        self.root = Path(self.patches.enter_context(tempfile.TemporaryDirectory())).resolve()
        self.seeds = count(1)
        self.home = self.root / "home"
        (self.home / "recorder").mkdir(parents=True)
        self.real = Real(Gallery.create_or_open(self.path))
        self.model = Model()
        self.recorded = []
        self.backed_up = None

    @property
    def path(self):
        return self.home / "people.db"

    def teardown(self):
        self.real.gallery.close()
        self.patches.close()

    def restart(self, meanwhile=lambda: None):
        self.real.gallery.close()
        meanwhile()
        self.real = Real(Gallery.open(self.path))

    @rule(data=st.data(), kinds=st.lists(st.sampled_from(KINDS), min_size=1, max_size=3))
    def change(self, data, kinds):
        for kind in ("enrol", "log", *kinds):
            choices = self.model.changes(kind, next(self.seeds))
            if choices:
                self.apply(kind, data.draw(st.sampled_from(choices)))

    def apply(self, kind, arguments):
        gallery = self.real.gallery
        if kind.startswith("erase"):
            gallery.samples(Boxes())
        before = copy.deepcopy(self.model)
        revision = gallery.revision
        traces = traces_in(self.path)
        getattr(self.real, kind)(*arguments)
        getattr(self.model, kind)(*arguments)
        if kind in ("log", "confirm", "discard", "expire"):
            assert gallery.revision == revision
        elif self.model.walks != before.walks:
            assert gallery.revision != revision
        if kind.startswith("erase"):
            self.assert_gone(before, traces)

    def assert_gone(self, before, traces):
        names = {*before.names} - {*self.model.names}
        seeds = {*before.walks, *before.events} - {*self.model.walks, *self.model.events}
        gone = set()
        for name in names:
            gone.update(spelling.encode() for spelling in (name, name.lower(), name.upper()))
        for seed in seeds:
            gone.update(traces.get(f"clip-{seed}.mp4", []))
        # The recorder's walks are all of the same block, so they are partly alike.
        for remaining in traces_in(self.path).values():
            gone.difference_update(remaining)
        for path in filter(Path.is_file, self.home.iterdir()):
            assert [trace for trace in gone if trace in path.read_bytes()] == []

    @rule(ends_abruptly=st.booleans())
    def record(self, ends_abruptly=False):
        """A video that ends as its walker leaves stays unfinished, so each start reads it again."""
        seed = next(self.seeds)
        pictures = empty(10) + crossing() + empty(0 if ends_abruptly else 70)
        record(
            self.home / f"recorder/clip-{seed}.mp4",
            [picture - seed % 50 // 2 for picture in pictures],
        )
        self.recorded.append(seed)

    def run_watch(self, *, until):
        watching = Watching(sources=[f"door={self.home / 'recorder'}"], keep_days=7)
        watch = Watch(watching, self.path, BlockPipeline())
        with logged(watch.run) as log:
            wait_until(lambda: until(watch, [seed_of(each.walk) for each in log.of(Told)]))

    @rule()
    def watch(self):
        """Videos are read in order, so once a new walk is reported, none is still to come."""
        self.record()
        self.run_watch(until=lambda _, told: self.recorded[-1] in told)
        self.note_read(self.recorded)

    def note_read(self, seeds):
        for seed in set(seeds) - self.model.read:
            self.model.read.add(seed)
            self.model.events[seed] = Event(None, "door")

    @rule()
    def watch_with_the_disk_full(self):
        """Pages that were freed take a few more events. None after those may be lost."""

        def is_stuck_or_done(watch, told):
            states = [each.state.code for each in (watch.logbook, *watch.cameras)]
            return "disk_full" in states or self.recorded[-1] in told

        for _ in range(3):
            self.record()
        with full_disk():
            self.run_watch(until=is_stuck_or_done)
        self.watch()

    @rule(data=st.data(), kind=st.sampled_from(["enrol", "log"]))
    def change_with_the_disk_full(self, data, kind):
        arguments = data.draw(st.sampled_from(self.model.changes(kind, next(self.seeds))))
        with full_disk():
            self.restart()
        try:
            self.apply(kind, arguments)
        except GaitpipeError as error:
            if error.code != "disk_full":
                raise
        self.restart()

    @rule(days=st.sampled_from([-8, 8, 31, 365]))
    def watch_with_the_clock_wrong(self, days):
        """Only kept walks are lost, and only to a clock that says that their time is up."""
        with clock_off_by(days):
            self.restart()
            if days > 7:
                for event in self.model.events.values():
                    event.kept = False
            self.watch()
        self.restart()

    @rule(how=st.sampled_from(["move", "copy", "copy without times"]))
    def go_elsewhere(self, how):
        old = self.home
        new = self.root / f"place {next(self.seeds)}"

        def go():
            if how == "move":
                old.rename(new)
            else:
                copy_file = shutil.copy2 if how == "copy" else shutil.copy
                shutil.copytree(old, new, copy_function=copy_file)
                shutil.rmtree(old)
            self.home = new

        self.restart(go)

    @rule()
    def back_up(self):
        self.real.gallery.backup(self.root / "backup.db")
        self.backed_up = copy.deepcopy(self.model)
        for event in self.backed_up.events.values():
            event.kept = False

    @precondition(lambda self: self.backed_up)
    @rule()
    def restore(self):
        self.restart(lambda: shutil.copyfile(self.root / "backup.db", self.path))
        self.model = copy.deepcopy(self.backed_up)
        self.watch()

    @invariant()
    def it_is_as_the_model_says(self):
        held = self.real.model()
        assert (held.walks, held.events) == (self.model.walks, self.model.events)
        assert len(self.real.gallery.log.events()) == len(self.model.events)


TestInstallation = Installation.TestCase
TestInstallation.settings = settings(
    max_examples=10,
    stateful_step_count=15,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
