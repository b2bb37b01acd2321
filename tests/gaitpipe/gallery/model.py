"""A plain model of a gallery, and the same changes made to a real one.

Walks and events are known by the seed of their walk.
"""

import os
import shutil
from dataclasses import dataclass, field
from itertools import permutations, product

from gaitpipe.gallery import Retention
from tests.gaitpipe.fakes import ROOT, log_pass, made_up_walk

CAMERAS = ("door", "yard")
KINDS = (
    "enrol",
    "log",
    "rename",
    "merge",
    "move",
    "undo",
    "erase",
    "erase_walk",
    "confirm",
    "discard",
    "expire",
)


@dataclass
class Event:
    name: str | None
    camera: str
    confirmed: bool = False
    kept: bool = True


@dataclass
class Model:
    walks: dict = field(default_factory=dict)
    events: dict = field(default_factory=dict)
    read: set = field(default_factory=set)
    """The recorder's videos that have been read."""

    @property
    def names(self):
        return sorted(set(self.walks.values()))

    def changes(self, kind, fresh):
        """Return the arguments that this kind of change can have now, given an unused seed."""
        names = self.names
        new = f"Zoë{fresh}x"
        respelt = [name.upper() for name in names[:1]]
        anyone = [*names, *respelt, new]
        # Clips lie in this person's folder too, so that names get into other people's paths.
        last_name = names[-1:]
        return {
            "enrol": [(name, fresh, folder) for name in anyone for folder in [name, *last_name]],
            "log": list(product([*names, None], [fresh], CAMERAS, [last_name])),
            "rename": [(name, new) for name in names],
            "merge": list(permutations(names, 2)),
            "move": list(product(self.walks, anyone)),
            "undo": [(seed,) for seed in self.walks],
            "erase": [(name,) for name in names],
            "erase_walk": [(seed,) for seed in self.walks],
            "confirm": list(product(self.events, [*names, None])),
            "discard": [(seed,) for seed in self.events],
            "expire": [(camera,) for camera in CAMERAS if self.events],
        }[kind]

    def enrol(self, name, seed, _folder=None):
        spellings = {known.lower(): known for known in self.names}
        self.walks[seed] = spellings.get(name.lower(), name)

    def log(self, name, seed, camera, _folders):
        self.events[seed] = Event(name, camera)

    def rename(self, old, new):
        self.walks = {seed: new if name == old else name for seed, name in self.walks.items()}
        for event in self.events.values():
            event.name = new if event.name == old else event.name

    merge = rename

    def move(self, seed, name):
        self.enrol(name, seed)
        self._unname()

    def undo(self, seed):
        del self.walks[seed]
        self._unname()

    def erase(self, name):
        for seed in [seed for seed, whose in self.walks.items() if whose == name]:
            self.erase_walk(seed)

    def erase_walk(self, seed):
        del self.walks[seed]
        self.events = {
            seed: each for seed, each in self.events.items() if each.name in (None, *self.names)
        }

    def confirm(self, seed, name):
        self.events[seed].name = name
        self.events[seed].confirmed = True

    def discard(self, seed):
        self.events[seed].kept = False

    def expire(self, camera):
        self.events = {seed: each for seed, each in self.events.items() if each.camera != camera}

    def _unname(self):
        """Make unknown the events of anyone who has no walk left."""
        for event in self.events.values():
            if event.name not in (None, *self.names):
                event.name = None
                event.confirmed = False


class Real:
    """A gallery, with the methods of `Model`."""

    def __init__(self, gallery):
        self.gallery = gallery
        self.rename = gallery.rename
        self.merge = gallery.merge
        self.erase = gallery.remove

    def model(self):
        """What the gallery holds. Each walk, enrolled or kept, is loaded."""
        gallery = self.gallery
        for entry in gallery.entries():
            walk = gallery.walk(entry.id)
            assert (walk.source, walk.digest) == (entry.source, entry.digest)
        events = {}
        for event in gallery.log.events():
            seed = seed_of(event)
            events[seed] = Event(event.subject, event.camera, event.confirmed, bool(event.kept))
            if event.kept:
                picture = b"%d" % seed if event.pictured else None
                assert gallery.log.kept_walk(event.id).source == event.source
                assert gallery.log.kept_picture(event.id) == picture
        model = Model({seed_of(entry): entry.name for entry in gallery.entries()}, events)
        assert gallery.people() == model.names
        return model

    def enrol(self, name, seed, folder):
        self.gallery.add(name, made_up_walk(seed, source=f"{folder}/clip-{seed}.mp4"))

    def log(self, name, seed, camera, folders):
        walk = made_up_walk(seed, source="/".join([*folders, f"clip-{seed}.mp4"]))
        retention = Retention(keep_days=7)
        log_pass(self.gallery, walk, name, camera=camera, retention=retention, picture=b"%d" % seed)

    def move(self, seed, name):
        self.gallery.move(_id_of(seed, self.gallery.entries()), name)

    def undo(self, seed):
        self.gallery.withdraw([_id_of(seed, self.gallery.entries())])

    def erase_walk(self, seed):
        self.gallery.remove_walk(_id_of(seed, self.gallery.entries()))

    def confirm(self, seed, name):
        self.gallery.log.confirm([_id_of(seed, self.gallery.log.events())], name)

    def discard(self, seed):
        self.gallery.log.discard([_id_of(seed, self.gallery.log.events())])

    def expire(self, camera):
        self.gallery.log.retain(Retention(0, 0), [camera])


def unpack_format_3(folder):
    """Return the gallery of the installation that test_migration.py describes."""
    shutil.unpack_archive(ROOT / "tests/gaitpipe/formats/installation-3.zip", folder)
    for number in range(2):
        os.utime(folder / f"recorder/{number}.mp4", (1773478800 + number,) * 2)
    return folder / "people.db"


def seed_of(entry_or_event):
    _, _, ending = entry_or_event.source.rpartition("-")
    return int(ending.removesuffix(".mp4"))


def _id_of(seed, entries_or_events):
    return next(each.id for each in entries_or_events if seed_of(each) == seed)
