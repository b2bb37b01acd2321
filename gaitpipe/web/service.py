"""Everything that one running app holds, beside a gallery that others may change."""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path

from ..batch import Runner
from ..errors import GaitpipeError
from ..gallery import Entry, Gallery, normalise_name
from ..identification import Result
from ..identification.description import describe
from ..identification.review import check_gallery
from ..progress import Notice
from ..stages.walk import Walk
from ..usecases.review import Review
from ..usecases.watch import Event, Watching
from . import wording, work
from .cameras import Cameras
from .findings import FoundWalk, Standing
from .jobs import Job, Jobs
from .records import JobRecord
from .roster import Glance, Roster, latest_outfit_lacks

_LATEST_WALKS = 6
"""So many of a person's walks are opened to see which ways their latest outfit goes."""
_TIDY_EVERY = 1
"""Seconds between looks for another program's changes, and for whatever has expired."""


@dataclass(frozen=True, kw_only=True)
class Settings:
    gallery: Path
    runner: Runner = field(default_factory=Runner)
    watching: Watching = field(default_factory=Watching)
    tell: Callable[[Event | Notice], None] = lambda _: None
    """Is given the cameras' events and notices, on their thread."""


class Service:
    def __init__(self, settings: Settings, workspace: Path) -> None:
        self.settings, self.workspace = settings, workspace
        self.jobs = Jobs()
        watching = settings.watching
        self.review = Review(watching.method, false_match_rate=watching.false_match_rate)
        self.unprepared = 0
        """How many kept walks are still to be opened for the review, as after a restart."""
        self.glance = lru_cache(maxsize=10_000)(self._glance)
        self._lock, self._checker = threading.Lock(), ThreadPoolExecutor(1)
        with self.gallery() as gallery:
            self._roster = Roster(gallery)
        self.cameras = Cameras(settings.gallery, watching, settings.runner.pipeline, settings.tell)
        self._closing = threading.Event()
        self._tidier = threading.Thread(target=self._tidy)
        self._tidier.start()

    def close(self) -> None:
        self._closing.set()
        self._tidier.join()
        self.cameras.close()
        self.jobs.close()
        self._checker.shutdown(cancel_futures=True)

    def gallery(self) -> Gallery:
        """A connection for the calling thread, which must close it."""
        return Gallery.open(self.settings.gallery)

    def now(self) -> Roster:
        """Who is enrolled now, having worked out again whatever the results say of the gallery.

        Every change takes effect in the app here, and only here, whichever program made it.
        """
        with self._lock, self.gallery() as gallery:
            if gallery.revision != self._roster.revision:
                earlier, self._roster = self._roster, Roster(gallery)
                if earlier.entries.keys() - self._roster.entries.keys():
                    self.glance.cache_clear()
                # Someone whose enrolment was undone is gone too, but their walks are only unknown again.
                erased = {person_id for person_id, fate in gallery.departed().items() if fate == "erased"}
                for job in self.jobs:
                    if job.drop(erased):
                        self.jobs.remove([job])
                    now = ((name, gallery.person(person)) for name, person in job.people.items())
                    job.people = {name: person for name, person in now if person}
            for job in self.jobs:
                self._work_out(gallery, job)
            return self._roster

    def check(self, roster: Roster) -> None:
        """Have its `reports` made in the background."""
        self._checker.submit(self._check, roster)

    @contextmanager
    def changing(
        self, expected: str | None, *, names: Iterable[str] = (), agreed: bool = False
    ) -> Iterator[Gallery]:
        """Change the gallery, unless it has lost `expected`, the token of what a page showed.

        Consent is checked last, since one of the `names` may be erased while the results are worked out.
        """
        roster = self.now()
        if expected and not roster.has_token(expected.strip('"')):
            raise GaitpipeError(
                "The gallery was changed elsewhere, so nothing was done. Look at the page, and try again.",
                "gallery_changed",
            )
        self.check_consent(names, agreed=agreed)
        with self.gallery() as gallery:
            yield gallery
        self.now()

    def check_consent(self, names: Iterable[str], *, agreed: bool) -> None:
        with self.gallery() as gallery:
            new = sorted(name for name in map(normalise_name, names) if not gallery.person(name))
        if new and not agreed:
            raise GaitpipeError(
                f"Nobody called {new[0]} is enrolled. If they were renamed, give the new name. "
                "If they are new, ask them, and tick that they have agreed.",
                "consent_needed",
            )

    def start(self, job: Job, *, one_person: bool = False) -> None:
        job.check_receiving()
        if job.uploads.receiving or (job.kind != "demo" and not len(job.uploads)):
            raise GaitpipeError("The job's files have not arrived yet. Send them first.", "no_files")
        if job.name and not one_person and len(folders := job.uploads.sibling_folders()) > 1:
            raise GaitpipeError(
                f"These clips lie in several folders, such as {folders[0]} and {folders[1]}, which may be "
                "several people's. Enrol them as several, or say that they all show one person.",
                "several_folders",
            )
        if job.names_by_folder and not job.names_given:
            raise GaitpipeError(wording.NO_NAME, "no_name")
        self.now()
        self.check_consent(job.names_given - job.people.keys(), agreed=job.agreed)
        self.jobs.start(job, partial(self._work, job))

    def record(self, job_id: str) -> JobRecord:
        # The state is read first, so that a job which has ended lacks none of its answers.
        state = self.jobs[job_id].state
        self.now()
        return self.jobs[job_id].record(state)

    def found(self, walk_id: str) -> tuple[Job, FoundWalk]:
        for job in self.jobs:
            for found in job.walks:
                if found.id == walk_id:
                    return job, found
        raise GaitpipeError("That walk has been cleared. Give its clip again.", "no_such_walk")

    def _work(self, job: Job) -> None:
        with self.gallery() as gallery:
            work.do(job, gallery, self.settings.runner.pipeline, self.settings.runner.jobs)

    def _glance(self, entry: Entry) -> Glance:
        with self.gallery() as gallery:
            walk = gallery.walk(entry.id)
        return Glance(walk.direction, describe(walk))

    def _check(self, roster: Roster) -> None:
        if roster is not self._roster or roster.reports is not None:
            return
        try:
            with self.gallery() as gallery:
                roster.reports = {report.name: report for report in check_gallery(gallery)}
        except Exception as error:
            roster.check_error, roster.reports = wording.failure(error), {}

    def _work_out(self, gallery: Gallery, job: Job) -> None:
        for name in job.names_given - job.people.keys():
            # A folder may be called something that no person can be.
            with suppress(GaitpipeError):
                if person := gallery.person(name):
                    job.people = job.people | {name: person}
        for found in job.walks:
            if found.now.revision != self._roster.revision:
                found.now = self._standing(gallery, found, identify=job.kind != "enrol")

    def _standing(self, gallery: Gallery, found: FoundWalk, *, identify: bool) -> Standing:
        roster, entry = self._roster, found.now.entry
        if not entry or roster.entries.get(entry.id) != entry:
            entry = next(iter(gallery.find(found.walk)), None)
        now = Standing(roster.revision, entry, person_id=entry.person if entry else None)
        # One damaged walk must not close the pages on which it can be removed.
        with suppress(GaitpipeError):
            if identify and (identifier := self.review.identifier(gallery)):
                return self._identified(now, found.walk, identifier.identify(found.walk))
        return now

    def _identified(self, now: Standing, walk: Walk, result: Result) -> Standing:
        likeliest = [] if now.entry else self._roster.people.get(result.candidates[0].subject, [])
        if not result.reason:
            return now._replace(result=result, person_id=likeliest[0].person if likeliest else now.person_id)
        latest = list(map(self.glance, likeliest[-_LATEST_WALKS:]))
        other_way = bool(latest) and latest_outfit_lacks(walk.direction, latest)
        doubt = wording.why_unknown(result.reason, result.candidates, other_way=other_way)
        return now._replace(result=result, doubt=doubt)

    def _tidy(self) -> None:
        prepared = None
        while True:
            self.jobs.expire()
            unprepared = 0
            # The pages report a gallery that can't be read.
            with suppress(GaitpipeError), self.gallery() as gallery:
                self.now()
                self.review.changes(gallery)
                if prepared != (prepared := gallery.log_revision) or self.unprepared:
                    unprepared = self.review.prepare(gallery)
            self.unprepared = unprepared
            if self._closing.wait(0 if unprepared else _TIDY_EVERY):
                return
