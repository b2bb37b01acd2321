"""Everything that one running app holds, kept in step with a gallery that others may change."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path

from ..batch import Runner
from ..errors import GaitpipeError
from ..gallery import Gallery, normalise_name
from ..stages.walk import Walk
from . import wording, work
from .cameras import Cameras
from .checking import Checker
from .coverage import Glance
from .directory import Directory, NewNames, renamed
from .findings import FoundWalk
from .jobs import Job, Jobs
from .reading import JobRunner

_TIDY_EVERY = 1
"""Seconds between looks for another program's erasures, and for results that have expired."""


@dataclass(frozen=True, kw_only=True)
class Settings:
    gallery: Path
    runner: Runner = field(default_factory=Runner)
    watch: Sequence[str] = ()
    """The sources whose events make the live log."""
    keep: Path | None = None
    """Where those sources' unknown walks are kept. By default they are not."""


class Service:
    def __init__(self, settings: Settings, workspace: Path) -> None:
        self.settings, self.workspace = settings, workspace
        self.jobs = Jobs(workspace)
        self.checker = Checker(settings.gallery)
        self.glance = lru_cache(maxsize=10_000)(lambda walk_id: Glance.of(self.walk(walk_id)))
        self._lock = threading.RLock()
        with self.gallery() as gallery:
            self._directory = Directory(gallery)
        self.cameras = Cameras(settings.watch, settings.gallery, settings.runner.pipeline, keep=settings.keep)
        self._closing = threading.Event()
        self._tidier = threading.Thread(target=self._tidy)
        self._tidier.start()

    def close(self) -> None:
        self._closing.set()
        self._tidier.join()
        self.cameras.close()
        self.jobs.close()

    def gallery(self) -> Gallery:
        """A connection for the calling thread, which must close it."""
        return Gallery.open(self.settings.gallery)

    def walk(self, walk_id: int) -> Walk:
        with self.gallery() as gallery:
            return gallery.walk(walk_id)

    def directory(self) -> Directory:
        """Who is enrolled now. Changes take effect in the app here, whichever program made them."""
        with self._lock:
            if None in self._catch_up().values():
                self._forget_footage()
            return self._directory

    @contextmanager
    def changing(self, *, undoing: bool = False) -> Iterator[Gallery]:
        """Change the gallery. Someone whose only enrolment is being undone doesn't count as erased."""
        with self._lock, self.gallery() as gallery:
            self.directory()
            try:
                yield gallery
            finally:
                if undoing:
                    self._catch_up()
                self.directory()

    def erase(self, names: Sequence[str]) -> None:
        with self.changing() as gallery:
            if missing := [name for name in names if not gallery.entries(name)]:
                raise GaitpipeError(
                    f"Nobody called {missing[0]!r} is enrolled. Check the name.", "no_such_person"
                )
            # Work in progress could otherwise enrol them again.
            self.jobs.remove(self.jobs)
            for name in set(names):
                gallery.remove(name)

    def check_consent(self, names: Iterable[str], *, agreed: bool) -> None:
        new = sorted({normalise_name(name) for name in names} - self.directory().people.keys())
        if new and not agreed:
            raise GaitpipeError(
                f"{new[0]} is not enrolled yet. Ask them, and tick that they have agreed.", "consent_needed"
            )

    def start(self, job: Job) -> None:
        job.check_receiving()
        if job.uploads.receiving or (job.takes_files and not len(job.uploads)):
            raise GaitpipeError("The job's files have not arrived yet. Send them first.", "no_files")
        if job.kind == "enrol" and not job.name:
            clips = self.settings.runner.clips(job.uploads.folder)
            if not (names := {clip.first_folder for clip in clips if clip.first_folder}):
                raise GaitpipeError(wording.NO_NAME, "no_name")
            self.check_consent(names, agreed=job.agreed)
        self.jobs.start(job, partial(self._work, job))

    def found(self, walk_id: str) -> FoundWalk:
        for found in self._found_walks():
            if found.id == walk_id:
                return found
        raise GaitpipeError("That walk has been cleared. Give its clip again.", "no_such_walk")

    def _work(self, job: Job) -> None:
        given = self.settings.runner
        with self.gallery() as gallery:
            if job.kind == "sort_kept":
                work.sort_kept(gallery, job, self.cameras.kept_files())
            else:
                work.WITH_FOOTAGE[job.kind](gallery, JobRunner(given.pipeline, given.jobs, job=job))

    def _found_walks(self) -> list[FoundWalk]:
        return [found for job in self.jobs for found in job.walks] + self.cameras.walks()

    def _catch_up(self) -> NewNames:
        with self.gallery() as gallery:
            if gallery.revision == self._directory.revision:
                return {}
            earlier, self._directory = self._directory, Directory(gallery)
        if earlier.entries.keys() - self._directory.entries.keys():
            self.glance.cache_clear()
        if names := self._directory.new_names(earlier):
            self.checker.forget()
            self.cameras.rename(names)
            for found in self._found_walks():
                found.result = found.result and renamed(found.result, names)
                found.meant_for = found.meant_for and names.get(found.meant_for, found.meant_for)
        return names

    def _forget_footage(self) -> None:
        """Any walk that got no name may be the erased person's, so all of them go."""
        self.jobs.remove(self.jobs)
        self.cameras.forget_walks()

    def _tidy(self) -> None:
        while not self._closing.wait(_TIDY_EVERY):
            self.jobs.expire()
            self.cameras.expire()
            # The pages report a gallery that can't be read.
            with suppress(GaitpipeError):
                self.directory()
