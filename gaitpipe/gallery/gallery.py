"""The gallery as its users see it. Each method hands its work to one of the parts."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from os import PathLike
from pathlib import Path
from typing import Self

from ..models.recognizer import Array
from ..stages.reason import Reason
from ..stages.templates.template import Template
from ..stages.walk import Walk
from . import expiry, older, store
from .backup import drafting_backup
from .database import Database
from .editor import Editor
from .log import Log
from .mixing import mixed_masks_notice
from .opening import open_database
from .people import People
from .records import Entry, Fate, Person, Who
from .samples import Samples
from .walks import Walks


class Gallery:
    """People, their walks and the log of events.

    Get one from `open`, `create_or_open` or `in_memory`. Each change is one transaction, so it is
    safe against kills and against other processes.
    """

    def __init__(self, path: Path | None, *, create: bool) -> None:
        self.path = path
        self._database = open_database(path, create=create)
        self._people = People(self._database)
        self._walks = Walks(self._database)
        self._samples = Samples(self._database, self._walks)
        self._editor = Editor(self._database, self._people, self._walks)
        self.log = Log(self._database, self._people)
        """The events, and the walks that are kept with them."""
        with self._database.if_possible():
            older.upgrade_if_it_has_files(self._database)
            self.expire()

    # Opening and closing

    @classmethod
    def open(cls, path: str | PathLike[str]) -> Self:
        """Open an existing gallery. A read-only one serves for everything but changes."""
        return cls(Path(path), create=False)

    @classmethod
    def create_or_open(cls, path: str | PathLike[str]) -> Self:
        return cls(Path(path), create=True)

    @classmethod
    def in_memory(cls) -> Self:
        return cls(None, create=True)

    def close(self) -> None:
        self._database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    # Telling whether it has changed

    @property
    def revision(self) -> str:
        """A random token that every change to the people or walks replaces, in any process."""
        return str(self._database.state("revision"))

    @property
    def log_revision(self) -> str:
        """Likewise, for every change to the events, their kept walks or the names in them."""
        return str(self._database.state("log_revision"))

    @property
    def identity(self) -> str:
        """A token that only this gallery and its copies have. Elsewhere, ids mean other walks."""
        return str(self._database.state("identity"))

    # Reading people and walks

    def people(self) -> list[str]:
        """Return the names, sorted."""
        return self._people.names()

    def roster(self) -> list[Person]:
        """Return the people, sorted by name."""
        return self._people.roster()

    def person(self, who: Who | int) -> Person | None:
        """Return someone as they are now, given their name or id. None if they are not enrolled."""
        return self._people.find(who)

    def departed(self) -> dict[int, Fate]:
        """Return what became of everyone who has left, by id. Nothing else of them is kept."""
        return self._people.departed()

    def entries(self, name: Who | None = None) -> list[Entry]:
        """Return every walk's entry, or one person's, in order of enrolment."""
        if name is None:
            return self._walks.entries()
        person = self._people.find(name)
        return self._walks.entries_of(person.id) if person else []

    def walk(self, walk_id: int) -> Walk:
        """Load an enrolled walk, with its masks."""
        return self._walks.load(walk_id)

    def find(self, walk: Walk) -> list[Entry]:
        """Return the entries that are this very walk: of its clip, at its time and place."""
        return self._walks.same_as(walk)

    def samples(self, template: Template) -> list[tuple[Entry, Array]]:
        """Return every entry with its walk's sample, which is computed only the first time."""
        return self._samples.of_all_walks(template)

    def store_samples(self, template: Template, samples: dict[int, Array]) -> None:
        """Cache the samples of the walks with these ids, so that `samples` needn't compute them."""
        self._samples.store(template, samples)

    # Changing people and walks

    def add(self, name: Who, walk: Walk, *, camera: str = "", learnt: bool = False) -> int | None:
        """Enrol a walk and return its id, or None if this person has it already.

        It warns if the gallery then holds both refined masks and plain ones.

        Raises:
            AlreadyEnrolledError: The same walk is enrolled under another name.
        """
        for notice in mixed_masks_notice([*self._walks.kinds_of_masks(), walk.refined]):
            warnings.warn(notice, stacklevel=2)
        (walk_id,) = self.add_all(name, [walk], camera=camera, learnt=learnt)
        return walk_id

    def add_all(
        self, name: Who, walks: Sequence[Walk], *, camera: str = "", learnt: bool = False
    ) -> list[int | None]:
        """Like `add` for each walk, but all or none, and the caller must warn of mixed masks."""
        return self._editor.add_all(name, walks, camera=camera, learnt=learnt)

    def rename(self, old: Who, new: str) -> None:
        """Rename a person. A name that is taken is refused, since that would merge two people."""
        self._editor.rename(old, new)

    def move(self, walk_id: int, name: Who) -> Entry:
        """Give one walk to another person, who may be new, and return its entry as it was."""
        return self._editor.move(walk_id, name)

    def merge(self, name: Who, into: Who) -> list[Entry]:
        """Give one person's walks and events to another, and return the entries as they were."""
        return self._editor.merge(name, into)

    def withdraw(self, walk_ids: Iterable[int]) -> None:
        """Undo enrolments. If a person goes with them, their events stay, and become unknown."""
        self._editor.withdraw(walk_ids)

    def remove(self, name: Who) -> int:
        """Erase a person with their events and kept walks, and return how many walks they had."""
        return self._editor.erase_person(name)

    def remove_walk(self, walk_id: int) -> Entry:
        """Erase one walk, and return what it was. With their last walk, the person is erased."""
        return self._editor.erase_walk(walk_id)

    # Transactions

    def transaction(self) -> AbstractContextManager[None]:
        """Make several changes all together or not at all."""
        return store.transaction(self._database)

    @contextmanager
    def reading_journal(self) -> Iterator[Database]:
        """Read the tables that note which recordings have been read, as they are at one moment."""
        with self._database.snapshot():
            yield self._database

    @contextmanager
    def writing_journal(self) -> Iterator[Database]:
        """Change those tables, in a transaction that may also log an event."""
        with store.writing(self._database, "bookkeeping"):
            yield self._database

    # Upkeep

    def expire(self) -> None:
        """Delete the events and kept walks whose time is up. Opening a gallery does this too."""
        expiry.expire(self._database)

    @property
    def clock_notice(self) -> Reason | None:
        """Says that the computer's clock has leapt, for the day that this is doubted."""
        return expiry.clock_notice(self._database)

    def backup(self, target: str | PathLike[str]) -> None:
        """Write a copy of all but the kept walks, even while others write.

        Only an earlier, unchanged backup is replaced.
        """
        with drafting_backup(self._database, Path(target)) as draft, Gallery.open(draft) as copy:
            # Any damage came from this gallery, so an error must name it and not the draft.
            copy._database.label = self._database.label
            copy.check_integrity()

    def check_integrity(self) -> None:
        """Read the whole file, and raise if any of it is damaged."""
        self._database.check_pages()
        self._walks.check_files()
