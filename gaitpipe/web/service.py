"""Everything that one running app holds, beside a gallery that others may change."""

import logging
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path

from ..batch import Runner
from ..errors import GaitpipeError
from ..gallery import Gallery, normalise_name
from ..identification.gallery_check import check_gallery
from ..progress import Notice
from ..usecases.review import Review, Sitting
from ..usecases.watch import Event, Watching
from . import wording, work
from .cameras import Cameras
from .findings import FoundWalk
from .jobs import Job, Jobs
from .records import JobRecord
from .roster import Roster
from .standing import standing_of

_TIDY_EVERY = 1
"""Seconds between looks for another program's changes, and for whatever has expired."""
_SITTINGS = 32
"""So many open Review pages keep their groups still."""

_log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Settings:
    gallery: Path
    runner: Runner = field(default_factory=Runner)
    watching: Watching = field(default_factory=Watching)
    tell: Callable[[Event | Notice], None] = lambda _: None
    """Is given the cameras' events and notices, on their thread."""


class Service:
    def __init__(self, settings: Settings, workspace: Path) -> None:
        self.settings = settings
        self.workspace = workspace
        self.jobs = Jobs()
        watching = settings.watching
        self.review = Review(watching.method, false_match_rate=watching.false_match_rate)
        self.sitting: Callable[[str], Sitting] = lru_cache(_SITTINGS)(lambda page_id: Sitting())
        self.unprepared = 0
        """How many kept walks are still to be opened for the review, as after a restart."""
        self._prepared_log = ""
        self._following = threading.Lock()
        self._acting = threading.Lock()
        self._checker = ThreadPoolExecutor(1)
        with self.gallery() as gallery:
            self._roster = Roster(gallery)
        self.cameras = Cameras(settings.gallery, watching, settings.runner.pipeline, settings.tell)
        self._closing = threading.Event()
        self._tidier = threading.Thread(target=self._keep_tidy)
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
        with self._following, self.gallery() as gallery:
            if gallery.revision != self._roster.revision:
                self._follow_change(gallery)
            for job in self.jobs:
                self._work_out(gallery, job)
            return self._roster

    @contextmanager
    def changing(self) -> Iterator[Gallery]:
        """Act on the gallery or the results, which are up to date before and after."""
        with self._acting:
            self.now()
            with self.gallery() as gallery:
                yield gallery
            self.now()

    def check(self, roster: Roster) -> None:
        """Have its `reports` made in the background."""
        self._checker.submit(self._check, roster)

    def start(self, job: Job, *, one_person: bool = False) -> None:
        job.check_ready(one_person=one_person)
        self.now()
        with self.gallery() as gallery:
            check_consent(gallery, job.names_given - job.people.keys(), agreed=job.agreed)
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
        runner = self.settings.runner
        try:
            with self.gallery() as gallery:
                work.do(job, gallery, runner.pipeline, runner.jobs)
        except GaitpipeError as error:
            reason = wording.without_path(error.reason, self.settings.gallery)
            raise GaitpipeError(reason) from error

    def _check(self, roster: Roster) -> None:
        if roster is not self._roster or roster.reports is not None:
            return
        try:
            with self.gallery() as gallery:
                roster.reports = {report.name: report for report in check_gallery(gallery)}
        except Exception as error:
            roster.check_error = wording.without_path(wording.failure(error), self.settings.gallery)
            roster.reports = {}

    def _follow_change(self, gallery: Gallery) -> None:
        """Take a new roster, and let go of everything about whoever has been erased."""
        roster = Roster(gallery, self._roster)
        erasure = roster.erasure_since(self._roster)
        if self._roster.entries.keys() - roster.entries.keys():
            self.review.forget_identifier()
        if erasure:
            self.cameras.forget(erasure)
            self.jobs.remove([job for job in self.jobs if job.is_all_about(erasure)])
        for job in self.jobs:
            if erasure:
                job.forget_people(erasure)
            job.follow_people(gallery)
        self._roster = roster

    def _work_out(self, gallery: Gallery, job: Job) -> None:
        job.look_up_names(gallery)
        job.blank_erased_names()
        review = None if job.kind == "enrol" else self.review
        for found in job.walks:
            if found.now.revision != self._roster.revision:
                found.now = standing_of(found.walk, found.now, gallery, self._roster, review)
        job.forget_unclaimed()
        if job.was_emptied:
            self.jobs.remove([job])

    def _keep_tidy(self) -> None:
        """Whatever fails, this goes on, since it is what deletes results when their time is up."""
        reported = set()
        while True:
            for step in (self.jobs.expire, self.now, self._prepare_review):
                try:
                    step()
                except GaitpipeError:
                    pass  # The pages report a gallery that can't be read.
                except Exception as error:
                    if type(error) not in reported:
                        _log.exception("Tidying up failed")
                    reported.add(type(error))
            if self._closing.wait(0 if self.unprepared else _TIDY_EVERY):
                return

    def _prepare_review(self) -> None:
        left = 0
        try:
            with self.gallery() as gallery:
                self.review.changes(gallery)  # This forgets those that have expired.
                log_revision = gallery.log_revision
                if log_revision != self._prepared_log or self.unprepared:
                    self._prepared_log = log_revision
                    left = self.review.prepare(gallery)
        finally:
            self.unprepared = left


def check_consent(gallery: Gallery, names: Iterable[str], *, agreed: bool) -> None:
    new = sorted(name for name in map(normalise_name, names) if not gallery.person(name))
    if new and not agreed:
        raise GaitpipeError(
            f"Nobody called {new[0]} is enrolled. If they were renamed, give the new name. "
            "If they are new, ask them, and tick that they have agreed.",
            "consent_needed",
        )
