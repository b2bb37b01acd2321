"""Everything that one running app holds, beside a gallery that other programs may change."""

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
from . import wording
from .cameras import Cameras
from .job_kinds import do_job
from .job_results import FoundWalk
from .jobs import Job, Jobs
from .recognition import recognise
from .records import JobRecord
from .snapshot import GallerySnapshot

_UPKEEP_SECONDS = 1
"""How often the app looks for another program's changes, and for whatever has expired."""
_MOST_SITTINGS = 32
"""The number of open Review pages whose groups are remembered."""

_log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Settings:
    gallery: Path
    runner: Runner = field(default_factory=Runner)
    watching: Watching = field(default_factory=Watching)
    tell: Callable[[Event | Notice], None] = lambda _: None
    """Is called with each of the cameras' events and notices, on the cameras' thread."""


class Service:
    """The app's jobs, cameras and review, and the thread that keeps them up to date."""

    def __init__(self, settings: Settings, workspace: Path) -> None:
        watching = settings.watching
        self.settings = settings
        self.workspace = workspace
        self.jobs = Jobs()

        self.review = Review(watching.method, false_match_rate=watching.false_match_rate)
        self.sitting: Callable[[str], Sitting] = lru_cache(_MOST_SITTINGS)(_new_sitting)
        """Gives the sitting of the Review page with this id, which keeps its groups unchanged."""
        self.unprepared = 0
        """How many kept walks are still to be opened for the review, as after a restart."""
        self._prepared_log_revision = ""

        with self.gallery() as gallery:
            self.snapshot = GallerySnapshot(gallery)
            """The gallery as the last `catch_up` found it."""
        self._catch_up_lock = threading.Lock()
        self._action_lock = threading.Lock()
        self._checker = ThreadPoolExecutor(1)

        self.cameras = Cameras(settings.gallery, watching, settings.runner.pipeline, settings.tell)
        self._closing = threading.Event()
        self._upkeep = threading.Thread(target=self._keep_up)
        self._upkeep.start()

    def close(self) -> None:
        self._closing.set()
        self._upkeep.join()
        self.cameras.close()
        self.jobs.close()
        self._checker.shutdown(cancel_futures=True)

    def gallery(self) -> Gallery:
        """Open a connection for the calling thread, which must close it."""
        return Gallery.open(self.settings.gallery)

    def catch_up(self) -> GallerySnapshot:
        """Bring the snapshot and the jobs' results up to date, and return the snapshot.

        Every change to the gallery takes effect in the app here, and only here, whichever program
        made it.
        """
        with self._catch_up_lock, self.gallery() as gallery:
            if gallery.revision != self.snapshot.revision:
                self._take_snapshot(gallery)
            for job in self.jobs:
                self._update_results(job, gallery)
            return self.snapshot

    @contextmanager
    def changing(self) -> Iterator[Gallery]:
        """Let one action at a time change the gallery or the results. Catch up before and after."""
        with self._action_lock:
            self.catch_up()
            with self.gallery() as gallery:
                yield gallery
            self.catch_up()

    def start_check(self, snapshot: GallerySnapshot) -> None:
        """Check in the background how well the people are told apart, to fill in `reports`."""
        self._checker.submit(self._check_people, snapshot)

    def start_job(self, job: Job, *, one_person: bool = False) -> None:
        job.check_ready(one_person=one_person)
        self.catch_up()
        with self.gallery() as gallery:
            check_consent(gallery, job.unknown_names, agreed=job.agreed)
        self.jobs.start(job, partial(self._do_job, job))

    def job_record(self, job_id: str) -> JobRecord:
        # The state is read first, so that a job which has ended lacks none of its answers.
        state = self.jobs[job_id].state
        snapshot = self.catch_up()
        return self.jobs[job_id].record(state, snapshot)

    def found(self, found_id: str) -> tuple[Job, FoundWalk]:
        """Return the walk with this id, and the job that found it."""
        for job in self.jobs:
            for found in job.results.walks:
                if found.id == found_id:
                    return job, found
        raise GaitpipeError("That walk has been cleared. Give its clip again.", "no_such_walk")

    def _do_job(self, job: Job) -> None:
        try:
            with self.gallery() as gallery:
                do_job(job, gallery, self.settings.runner)
        except GaitpipeError as error:
            reason = wording.without_path(error.reason, self.settings.gallery)
            raise GaitpipeError(reason) from error

    def _check_people(self, snapshot: GallerySnapshot) -> None:
        if snapshot is not self.snapshot or snapshot.reports is not None:
            return
        try:
            with self.gallery() as gallery:
                snapshot.reports = {report.name: report for report in check_gallery(gallery)}
        except Exception as error:
            reason = wording.failure(error)
            snapshot.check_error = wording.without_path(reason, self.settings.gallery)
            snapshot.reports = {}

    def _take_snapshot(self, gallery: Gallery) -> None:
        """Replace the snapshot, and let go of everything about whoever has been erased."""
        earlier = self.snapshot
        snapshot = GallerySnapshot(gallery, earlier)
        removed_walks = earlier.entries.keys() - snapshot.entries.keys()
        if removed_walks:
            self.review.forget_identifier()

        erasure = snapshot.erasure_since(earlier)
        if erasure:
            self.cameras.forget(erasure)
            self.jobs.remove(job for job in self.jobs if job.is_all_about(erasure))
            for job in self.jobs:
                job.forget_people(erasure)
        for job in self.jobs:
            job.release_names(snapshot)
        self.snapshot = snapshot

    def _update_results(self, job: Job, gallery: Gallery) -> None:
        """Recognise the walks that are new or out of date, and apply erasures to them too."""
        job.look_up_names(gallery)
        job.blank_erased_names()
        review = None if job.kind == "enrol" else self.review
        for found in job.results.walks:
            if found.recognition.revision != self.snapshot.revision:
                found.recognition = recognise(
                    found.walk, found.recognition, gallery, self.snapshot, review
                )
        job.results.forget_clips_named_after_the_erased()
        if job.was_emptied:
            self.jobs.remove([job])

    def _keep_up(self) -> None:
        """Do the upkeep until the app closes.

        It goes on whatever fails, since it is what deletes results when their time is up.
        """
        logged_kinds = set()
        while True:
            for step in (self.jobs.expire, self.catch_up, self._prepare_review):
                try:
                    step()
                except GaitpipeError:
                    pass  # The pages report a gallery that can't be read.
                except Exception as error:
                    if type(error) not in logged_kinds:
                        _log.exception("Tidying up failed")
                    logged_kinds.add(type(error))
            pause = 0 if self.unprepared else _UPKEEP_SECONDS
            if self._closing.wait(pause):
                return

    def _prepare_review(self) -> None:
        """Open some of the kept walks ahead of time, so that the Review page needn't wait."""
        unprepared = 0
        try:
            with self.gallery() as gallery:
                self.review.changes(gallery)  # Listing the changes forgets those that have expired.
                log_revision = gallery.log_revision
                if log_revision != self._prepared_log_revision or self.unprepared:
                    self._prepared_log_revision = log_revision
                    unprepared = self.review.prepare(gallery)
        finally:
            self.unprepared = unprepared


def _new_sitting(page_id: str) -> Sitting:
    return Sitting()


def check_consent(gallery: Gallery, names: Iterable[str], *, agreed: bool) -> None:
    """Raise if any of the names is new to the gallery, unless those people have `agreed`."""
    new_names = [name for name in map(normalise_name, names) if not gallery.person(name)]
    if new_names and not agreed:
        raise GaitpipeError(
            f"Nobody called {min(new_names)} is enrolled. If they were renamed, give the new name. "
            "If they are new, ask them, and tick that they have agreed.",
            "consent_needed",
        )
